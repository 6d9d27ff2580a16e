use std::{fs, path::Path};

use errand_testkit::{Play, data::outside, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Workspace, echo, table};

/// Enriches a file, and checks that the copy is that file and one more column.
fn comes_through_whole(workspace: &Workspace<'_>, file: &Path) {
    workspace.errand(&["enrich", file.to_str().unwrap(), "--agent", "a", "--out", "out.csv"]).exits(0);
    let mut copy = table(&workspace.path("out.csv"));
    let added: Vec<_> = copy.iter_mut().map(|row| row.pop().unwrap()).collect();
    assert!(copy == table(file), "{}", file.display());
    assert!(added[0] == "verdict" && added[1..].iter().all(|answer| answer == "seen"), "{added:?}");
}

on_both_databases!(
    fn public_files_come_through_whole(scratch: &Scratch) {
        let (Some(spectrum), Some(magento)) =
            (outside("csv-spectrum/csvs"), outside("catalog-magento/products.csv"))
        else {
            return;
        };
        let workspace =
            Workspace::new(scratch, "instructions: Look.\noutput: {fields: {verdict: string}}", |_| {
                Play::json(json!({"verdict": "seen"}))
            });
        let files: Vec<_> =
            fs::read_dir(spectrum).unwrap().map(|entry| entry.unwrap().path()).chain([magento]).collect();
        assert_eq!(files.len(), 12);
        files.iter().for_each(|file| comes_through_whole(&workspace, file));
    }

    fn a_spreadsheets_csv_keeps_its_form_and_its_cells(scratch: &Scratch) {
        let agent = "instructions: Price it.\ninputs: {zip: required, price: required, ean: required}\noutput: {fields: {label: string, half: number}}";
        let workspace = Workspace::new(scratch, agent, |call| {
            Play::json(json!({"label": call.input.replace('\n', " "), "half": 0.5}))
        });
        let top = "\u{feff}Sample price list;;;;\r\nzip;price;ean;note;note";
        workspace
            .write("in.csv", format!("{top}\r\n01234;12,50;12345678901234567890;\"a\nb\";x\r\n;;;;\r\n"));
        workspace.enrich(&[]).exits(0);
        let row = "01234;12,50;12345678901234567890;\"a\nb\";x;zip: 01234 price: 12,50 ean: 12345678901234567890;0,5\r\n";
        let written = workspace.read("out.csv");
        assert!(written.starts_with("\u{feff}Sample price list;"), "{written:?}");
        assert!(written.ends_with(&format!("zip;price;ean;note;note;label;half\r\n{row}")), "{written:?}");
    }

    fn a_workbook_and_json_lines_go_in_and_out(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.write("in.jsonl", "{\"text\":\"one\",\"n\":1}\n{\"text\":\"nul \\u0000\",\"n\":2}\n");
        workspace.errand(&["enrich", "in.jsonl", "--agent", "a"]).exits(0);
        assert!(
            workspace
                .read("in.enriched.jsonl")
                .ends_with("{\"text\":\"nul \\u0000\",\"n\":2,\"label\":\"text: nul \\u0000\"}\n")
        );

        workspace.rows(2);
        workspace
            .errand(&["enrich", "in.csv", "--agent", "a", "--limit", "1", "--out", "half.xlsx"])
            .exits(0);
        workspace
            .errand(&["enrich", "half.xlsx", "--agent", "a", "--into", "label=label", "--out", "half.xlsx"])
            .exits(0);
        workspace
            .errand(&["enrich", "half.xlsx", "--agent", "a", "--into", "label=label", "--out", "out.csv"])
            .says("2 already filled");
        assert_eq!(workspace.column("label"), ["text: row 0", "text: row 1"]);
    }

    fn bytes_that_are_not_utf8_name_their_line_and_leave_the_output_alone(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.write("in.csv", b"text\nfine\nCaf\xe9\n");
        workspace.write("out.csv", "earlier");
        workspace.enrich(&[]).exits(1).says("in.csv, line 3").says("--encoding");
        assert_eq!((workspace.read("out.csv").as_str(), workspace.server.call_count()), ("earlier", 0));
        workspace.enrich(&["--encoding", "windows-1252"]).exits(0);
        assert_eq!(workspace.column("label"), ["text: fine", "text: Café"]);
    }
);
