use std::time::Duration;

use errand_testkit::{Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Workspace, echo};

on_both_databases!(
    fn each_row_gets_its_own_answer_in_order_and_a_logged_run(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |call| {
            echo(call).after(Duration::from_millis(call.number as u64 % 7))
        });
        workspace.rows(300);
        workspace.enrich(&[]).exits(0).says("300 of 300 rows filled").says("tokens in");
        assert_eq!(workspace.column("label"), (0..300).map(|n| format!("text: row {n}")).collect::<Vec<_>>());
        let runs = workspace.runs();
        assert_eq!(runs.len(), 300);
        let seventh = runs.iter().find(|run| run["input"] == json!({"text": "row 7"})).unwrap();
        assert_eq!(seventh["output"], json!({"label": "text: row 7"}));
    }

    fn typed_fields_become_columns_and_cannot_run_as_formulas(scratch: &Scratch) {
        let agent = "instructions: Judge it.\noutput: {fields: {stars: integer, ok: boolean, tags: list, note: string}}";
        let answer = json!({"stars": -4, "ok": true, "tags": ["a", "b"], "note": "=cmd()"});
        let workspace = Workspace::new(scratch, agent, move |_| Play::json(answer.clone()));
        workspace.write("in.csv", "text\n=own()\n");
        workspace.enrich(&[]).exits(0);
        assert_eq!(
            workspace.read("out.csv"),
            "text,stars,ok,tags,note\n=own(),-4,true,\"[\"\"a\"\",\"\"b\"\"]\",'=cmd()\n"
        );

        workspace.errand(&["enrich", "in.csv", "--agent", "a", "--out", "out.jsonl"]).exits(0);
        assert_eq!(
            workspace.read("out.jsonl"),
            "{\"text\":\"=own()\",\"stars\":-4,\"ok\":true,\"tags\":[\"a\",\"b\"],\"note\":\"=cmd()\"}\n"
        );
    }

    fn an_output_without_fields_is_one_column_named_after_the_agent(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, "instructions: Count.\noutput: number", |_| {
            Play::json(json!({"value": 2.5}))
        });
        workspace.rows(1);
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.read("out.csv"), "text,a\nrow 0,2.5\n");
    }

    fn identical_inputs_are_asked_once_however_far_apart(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.write(
            "in.csv",
            (0..9000).fold("id,text\n".to_owned(), |file, n| file + &format!("{n},kind {}\n", n % 3)),
        );
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.server.call_count(), 3);
        assert_eq!(
            workspace.column("label"),
            (0..9000).map(|n| format!("text: kind {}", n % 3)).collect::<Vec<_>>()
        );
    }

    fn a_second_run_asks_only_what_has_no_answer_for_this_agent_and_these_inputs(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        let calls_after = |file: &str| {
            workspace.write("in.csv", file);
            workspace.enrich(&[]).exits(0);
            workspace.server.call_count()
        };
        assert_eq!(calls_after("text,other\none,1\ntwo,2\n"), 2);
        assert_eq!(calls_after("other,Text\n9,two\n8,new\n7,one\n"), 3);
        assert_eq!(workspace.column("label"), ["text: two", "text: new", "text: one"]);

        workspace.agent(&format!(
            "{LABELLER}description: Only limits change.\nlimits: {{daily_runs: 900, timeout: 5s}}"
        ));
        assert_eq!(calls_after("text\none\ntwo\n"), 3);
        workspace.agent(&LABELLER.replace("Label it.", "Label it well."));
        assert_eq!(calls_after("text\none\ntwo\n"), 5);
    }

    fn a_column_that_only_the_instructions_read_tells_rows_apart(scratch: &Scratch) {
        let agent = LABELLER.replace("Label it.", "In {{ input.language }}.");
        let workspace = Workspace::new(scratch, &agent, |call| {
            Play::json(json!({"label": format!("{} {}", call.instructions, call.input)}))
        });
        workspace.write("in.csv", "text,language,secret\nhi,French,x\nhi,Dutch,y\n");
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.column("label"), ["In French. text: hi", "In Dutch. text: hi"]);
    }

    fn a_failed_row_stays_blank_without_the_fallback_and_is_asked_again(scratch: &Scratch) {
        let agent = format!("{LABELLER}fallback: {{label: unknown}}");
        let script = |call: &errand_testkit::Call| {
            if call.input == "text: row 1" && call.number < 3 { Play::server_error() } else { echo(call) }
        };
        let workspace = Workspace::new(scratch, &agent, script);
        workspace.rows(3);
        workspace.enrich(&[]).exits(3).says("1 run failed with model_unavailable");
        assert_eq!(workspace.column("label"), ["text: row 0", "", "text: row 2"]);
        workspace.enrich(&[]).exits(0);
        assert_eq!((workspace.labelled(), workspace.server.call_count()), (3, 4));
    }

    fn a_limit_tries_the_first_rows_and_keeps_the_others(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.rows(4);
        for _ in 0..2 {
            workspace.enrich(&["--limit", "2"]).exits(0);
            assert_eq!(workspace.column("label"), ["text: row 0", "text: row 1", "", ""]);
        }
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.server.call_count(), 4);
    }

    fn a_dry_run_estimates_and_changes_nothing(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.write("in.csv", "text,email\none,a@example.com\none,b@example.com\ntwo,\n,c@example.com\n");
        workspace.write("new.yaml", format!("kind: agent\nname: a\nmodel: mock/other\n{LABELLER}"));
        let dry =
            workspace.errand(&["enrich", "in.csv", "--agent", "new.yaml", "--out", "out.csv", "--dry-run"]);
        dry.exits(0).prints("4 rows: 2 to ask, 1 sharing").prints("mock/other").prints("/v1): text.");
        assert_eq!(workspace.server.call_count(), 0);
        assert!(!workspace.path("out.csv").exists());
        assert_eq!(workspace.errand(&["versions", "list", "a", "--json"]).lines().len(), 1);

        workspace.enrich(&["--dry-run"]).exits(0);
        workspace.enrich(&[]).exits(0);
        assert_eq!((workspace.labelled(), workspace.server.call_count()), (3, 2));
    }

    fn nothing_is_spent_when_the_command_cannot_work(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.rows(2);
        workspace
            .errand(&["enrich", "in.csv", "--agent", "a", "--out", "absent/out.csv"])
            .exits(1)
            .says("absent/out.csv");
        workspace
            .errand(&["enrich", "in.csv", "--agent", "b"])
            .exits(1)
            .says("unknown agent \"b\"; defined: a");
        workspace
            .enrich(&["--where", "colour = red"])
            .exits(1)
            .says("\"colour\"")
            .says("the columns are: text");
        workspace.enrich(&["--into", "lable=text"]).exits(1).says("fields are: label");
        workspace.enrich(&["--overwrite"]).exits(2);
        workspace.write("in.csv", "body\nhello\n");
        workspace.enrich(&[]).exits(1).says("\"text\"").says("the columns are: body");
        assert_eq!(workspace.server.call_count(), 0);
    }

    fn fresh_asks_again_and_the_newer_answer_stands(scratch: &Scratch) {
        let workspace =
            Workspace::new(scratch, LABELLER, |call| Play::json(json!({"label": call.number.to_string()})));
        workspace.write("in.csv", "text\nsame\nsame\n");
        for (more, label) in [(&[][..], "0"), (&["--fresh"], "1"), (&[], "1")] {
            workspace.enrich(more).exits(0);
            assert_eq!(workspace.column("label"), [label, label]);
        }
    }

    fn rows_that_always_fail_never_hold_up_the_others(scratch: &Scratch) {
        let script = |call: &errand_testkit::Call| match call.input.chars().last() {
            _ if call.input == "text: row 0" => Play::raw(403, "<html>Blocked</html>"),
            Some('1') => Play::bad_request("unsuitable"),
            Some('3' | '5') => Play::server_error(),
            _ => echo(call),
        };
        let workspace = Workspace::new(scratch, &format!("{LABELLER}limits: {{daily_runs: 300}}"), script);
        workspace.provider("max_concurrency: 2");
        workspace.rows(400);
        workspace.enrich(&[]).exits(3).says("Stopped (daily_limit)");
        workspace.agent(LABELLER);
        assert!(!workspace.enrich(&[]).exits(3).stderr.contains("Stopped"));
        assert_eq!(workspace.labelled(), 279);
    }

    fn the_model_gets_cells_as_written_and_templates_get_their_meaning(scratch: &Scratch) {
        let agent = LABELLER.replace("Label it.", "'{% if input.price > 9 %}Dear{% endif %}.'");
        let workspace = Workspace::new(scratch, &agent, |call| {
            Play::json(json!({"label": format!("{} {}", call.instructions, call.input)}))
        });
        workspace.write("in.csv", "text,price\n1.10,10.50\n1.1,10.50\n");
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.column("label"), ["Dear. text: 1.10", "Dear. text: 1.1"]);
        workspace.write("in.csv", "text,price\n1.10,10.50\n1.1,10.50\nn/a,1\n");
        workspace.enrich(&[]).exits(0).says("1 to ask");
    }

    fn a_file_enriched_in_place_goes_on_in_its_own_columns(scratch: &Scratch) {
        let agent = "instructions: Label it.\noutput: {fields: {label: string}}\n";
        let workspace = Workspace::new(scratch, &format!("{agent}limits: {{daily_runs: 1}}"), echo);
        let in_place = ["enrich", "in.csv", "--agent", "a", "--out", "./in.csv"];
        workspace.rows(2);
        workspace.errand(&in_place).exits(3);
        workspace.agent(agent);
        workspace.errand(&in_place).exits(0);
        assert_eq!(workspace.read("in.csv"), "text,label\nrow 0,text: row 0\nrow 1,text: row 1\n");
        assert_eq!(workspace.server.call_count(), 2);
    }

    fn an_edit_made_meanwhile_is_not_overwritten(scratch: &Scratch) {
        let file = scratch.folder().join("in.csv");
        let workspace = Workspace::new(scratch, LABELLER, move |call| {
            std::fs::write(&file, "text\nedited meanwhile\n").unwrap();
            echo(call)
        });
        workspace.rows(1);
        workspace
            .errand(&["enrich", "in.csv", "--agent", "a", "--out", "in.csv"])
            .exits(1)
            .says("changed meanwhile");
        assert_eq!(workspace.read("in.csv"), "text\nedited meanwhile\n");
    }

    fn the_output_may_be_standard_output_but_not_the_database_or_another_format(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        let to = |out| workspace.errand(&["enrich", "in.csv", "--agent", "a", "--out", out]);
        workspace.rows(1);
        assert_eq!(to("-").exits(0).stdout, "text,label\nrow 0,text: row 0\n");
        to("out.json").exits(1).says(".jsonl");
        if !scratch.is_postgres() {
            to("errand.db-wal").exits(1).says("the workspace's database");
        }
    }
);
