//! `errand test` and `errand import cases`.

use std::{collections::HashMap, fs, process::Stdio, thread::sleep, time::Duration};

use errand_testkit::{Call, Latch, Play, data::outside, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{LABELLER, Workspace, table};

/// Shouts only if it is told to.
fn labels(call: &Call) -> Play {
    let text = call.input.trim_start_matches("text: ");
    Play::json(
        json!({"label": if call.instructions.contains("Shout") { text.to_uppercase() } else { text.into() }}),
    )
}

on_both_databases!(
    fn a_change_is_tested_from_its_file_and_only_then_applied(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, labels);
        workspace.errand(&["test"]).exits(1).says("no test set");
        workspace.apply("{kind: test_set, name: s, agent: a, required: true}").exits(0);
        workspace.write("cases.csv", "text,label\nyes,YES\nno\u{1},NO\u{1}\n42,42\n");
        workspace.errand(&["import", "cases", "s", "cases.csv"]).exits(0).prints("3 cases stored");
        workspace.errand(&["test", "--dry-run"]).exits(0).prints("s: 3 cases; at least 3 runs");

        let failed = workspace.errand(&["test", "--junit", "junit.xml"]);
        failed.exits(3).prints("1 of 3 passed: 33.3%").prints(r#"case 1: label: expected "YES", got "yes""#);
        let junit = workspace.read("junit.xml");
        assert!(junit.contains(r#"<testsuite name="s" tests="3" failures="2" errors="0""#), "{junit}");
        assert!(!junit.contains('\u{1}'));
        workspace.errand(&["test", "s", "--pass-rate", "0.3"]).exits(0).prints("Passed: it needs 30.0%");

        let louder = LABELLER.replace("Label it.", "Shout.");
        workspace.write("a.yaml", format!("kind: agent\nname: a\nmodel: mock/m\n{louder}"));
        workspace.errand(&["apply", "a.yaml"]).exits(1).says("a.yaml:1").says("errand test s --agent FILE");
        let passed = workspace.errand(&["test", "--agent", "a.yaml", "--against", "published"]);
        passed
            .exits(0)
            .prints("unsaved, on mock/m")
            .prints("2 better, 0 worse, 1 the same (p = 0.500; this could be chance)");
        workspace.errand(&["apply", "a.yaml"]).exits(0).prints("updated, version 2");
    }

    fn a_server_finishes_the_test_of_a_command_that_was_killed(scratch: &Scratch) {
        let latch = Latch::default();
        let held = latch.clone();
        let workspace = Workspace::new(scratch, LABELLER, move |call| labels(call).behind(&held));
        workspace.write(
            "cases.csv",
            (0..20).fold("text,label\n".to_owned(), |file, n| file + &format!("t{n},t{}\n", n % 15)),
        );
        latch.shut();
        let mut command = workspace.command(&["test", "--agent", "a", "--cases", "cases.csv"]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        while workspace.server.call_count() == 0 {
            sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        latch.open();

        let test = workspace.serve(&workspace.key(), &[]).get("/tests/1?wait=100s");
        assert_eq!(
            json!([test["state"], test["done"], test["sides"][0]["score"]["passed"]]),
            json!(["done", 20, 15])
        );
        assert_eq!(workspace.runs().len(), 20);
    }

    fn the_accuracy_on_banking77_is_that_of_its_exported_results(scratch: &Scratch) {
        let Some(folder) = outside("intent-banking77") else { return };
        let file = folder.join("test.csv");
        let intents: Vec<String> =
            serde_json::from_slice(&fs::read(folder.join("categories.json")).unwrap()).unwrap();
        // It picks the intent with the most words in the message, and some messages make it babble.
        let choices = intents.clone();
        let guess = move |text: &str| {
            let text = text.to_lowercase();
            let shared = |intent: &&String| intent.split('_').filter(|word| text.contains(word)).count();
            choices.iter().max_by_key(shared).filter(|_| !text.contains("please")).cloned()
        };
        let (output, model) =
            (json!({"fields": {"intent": {"type": "string", "enum": intents}}}), guess.clone());
        let workspace =
            Workspace::new(scratch, &format!("instructions: Classify.\noutput: {output}"), move |call| {
                let text = call.messages[0].strip_prefix("text: ").unwrap();
                model(text).map_or(Play::text("Hm."), |intent| Play::json(json!({"intent": intent})))
            });
        let given = ["--cases", file.to_str().unwrap(), "--expect", "category"];
        let ran =
            workspace.errand(&[&["test", "--agent", "a", "--out", "out.csv", "--json"], &given[..]].concat());
        let report = ran.exits(3).json();

        let (source, exported) = (table(&file), table(&workspace.path("out.csv")));
        let column = |name: &str| exported[0].iter().position(|header| header == name).unwrap();
        let (mut counts, mut right) = (HashMap::<_, u64>::new(), 0);
        for (row, original) in exported.iter().zip(&source).skip(1) {
            let (expected, actual) = (&row[column("expected.intent")], &row[column("output.intent")]);
            assert_eq!((expected, actual), (&original[1], &guess(&original[0]).unwrap_or_default()));
            assert_eq!(row[column("status")] == "passed", expected == actual);
            *counts.entry((expected.as_str(), actual.as_str())).or_default() += 1;
            right += u32::from(expected == actual);
        }
        let (accuracy, matrix) = (f64::from(right) / 3080.0, &report["sides"][0]["matrices"][0]);
        assert!(exported.len() == 3081 && (0.1..0.9).contains(&accuracy), "{accuracy}");
        assert_eq!(
            (&report["test"]["sides"][0]["score"]["rate"], &matrix["accuracy"]),
            (&json!(accuracy), &json!(accuracy))
        );
        assert_eq!(matrix["labels"].as_array().map(Vec::len), Some(77));
        fn cell(it: &Value) -> ((&str, &str), u64) {
            (
                (it["expected"].as_str().unwrap(), it["actual"].as_str().unwrap_or_default()),
                it["count"].as_u64().unwrap(),
            )
        }
        assert_eq!(matrix["cells"].as_array().unwrap().iter().map(cell).collect::<HashMap<_, _>>(), counts);
    }
);

#[test]
fn a_test_on_the_real_built_in_model_names_the_model_that_auto_turned_out_to_be() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::empty(&scratch, labels);
    let agent = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/review-sentiment.yaml");
    let cases = "review,sentiment\nWonderful. I love it.,positive\nTerrible. It broke at once.,negative\n";
    workspace.write("cases.csv", cases);
    let report =
        workspace.errand(&["test", "--agent", agent, "--cases", "cases.csv", "--json"]).exits(0).json();
    assert_eq!(report["test"]["sides"][0]["model"], workspace.runs()[0]["model"]);
}
