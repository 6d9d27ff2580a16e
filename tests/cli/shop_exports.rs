use errand_testkit::{database::Scratch, on_both_databases};

use crate::harness::{Workspace, echo};

const EXPORT: &str = "Handle,Title,Body (HTML),Price,SEO Description
mug,Mug,<p>Steel</p>,9.50,
mug,,,12.00,
tent,Tent,,200,Written by a person
tent,,,250,
lamp,Lamp,<p>Bright</p>,30,
";
const WHOLE_ROW: &str = "instructions: 'Describe {{ input.Title }}.'\noutput: {fields: {label: string}}\n";
const TITLED: &str = "instructions: Describe it.\ninputs: {Title: required, Body (HTML): optional}\noutput: {fields: {label: string}}\n";
const MUG: &str = "Title: Mug\nBody (HTML): <p>Steel</p>";
const LAMP: &str = "Title: Lamp\nBody (HTML): <p>Bright</p>";

fn shop<'a>(scratch: &'a Scratch, agent: &str) -> Workspace<'a> {
    let workspace = Workspace::new(scratch, agent, echo);
    workspace.write("in.csv", EXPORT);
    workspace
}

on_both_databases!(
    fn rows_without_a_required_input_are_skipped_and_blank_cells_are_not_sent(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.enrich(&[]).exits(0).says("2 skipped for a blank required input");
        assert_eq!(workspace.column("label"), [MUG, "", "Title: Tent", "", LAMP]);
        assert_eq!(workspace.runs().len(), 3);
    }

    fn into_fills_blanks_and_only_overwrite_replaces(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.enrich(&["--into", "label=seo description"]).exits(0);
        assert_eq!(workspace.column("SEO Description"), [MUG, "", "Written by a person", "", LAMP]);
        assert_eq!(workspace.server.call_count(), 2);
        assert_eq!(workspace.read("out.csv").lines().next(), EXPORT.lines().next());

        workspace.enrich(&["--into", "label=SEO Description", "--overwrite"]).exits(0);
        assert_eq!(workspace.column("SEO Description"), [MUG, "", "Title: Tent", "", LAMP]);
    }

    fn a_field_named_like_a_column_never_replaces_it(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.write("in.csv", "Title,Label\nMug,own\n");
        workspace.enrich(&[]).exits(0).says("--into label=label");
        assert_eq!(workspace.read("out.csv"), "Title,Label,label_2\nMug,own,Title: Mug\n");
    }

    fn where_compares_numbers_as_numbers(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.enrich(&["--where", "Price > 10 and Price < 100"]).exits(0);
        assert_eq!(workspace.column("label"), ["", "", "", "", LAMP]);
    }

    fn once_per_shares_the_first_rows_answer_and_leaves_a_filled_product_alone(scratch: &Scratch) {
        let workspace = shop(scratch, &TITLED.replace("required", "optional"));
        workspace.enrich(&["--once-per", "Handle", "--into", "label=SEO Description"]).exits(0);
        assert_eq!(workspace.column("SEO Description"), [MUG, MUG, "Written by a person", "", LAMP]);
        assert_eq!(workspace.server.call_count(), 2);
    }

    fn once_per_holds_across_a_long_file(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.write(
            "in.csv",
            (0..9000).fold("Handle,Title\n".to_owned(), |file, n| file + &format!("h{},t{n}\n", n % 2)),
        );
        workspace.enrich(&["--once-per", "Handle"]).exits(0);
        assert_eq!(
            workspace.column("label"),
            (0..9000).map(|n| format!("Title: t{}", n % 2)).collect::<Vec<_>>()
        );
    }

    fn a_column_that_the_instructions_read_and_is_often_blank_is_a_warning(scratch: &Scratch) {
        let workspace = shop(scratch, WHOLE_ROW);
        workspace.enrich(&["--dry-run"]).exits(0).says("\"Title\", which is blank in 2 of 5 rows");
        assert_eq!(workspace.enrich(&["--dry-run", "--once-per", "Handle"]).exits(0).stderr, "");
    }

    fn where_compares_the_numbers_of_a_mixed_column_and_warns_of_the_rest(scratch: &Scratch) {
        let workspace = shop(scratch, TITLED);
        workspace.write("in.csv", "Title;Price\na;5,50\nb;20,50 €\nc;n/a\nd;1.299,90\n");
        let estimate = workspace.enrich(&["--where", "price > 10", "--dry-run"]);
        estimate.exits(0).prints("2 to ask").says("cannot read 1 of its cells as one, the first on line 4");
    }
);
