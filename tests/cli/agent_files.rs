//! `run` and `enrich` with a file in place of an agent's name.

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{LABELLER, Ran, Workspace};

const JOURNEY: &str = "{kind: journey, name: j, state: live, entry: {type: api},
  steps: [{id: ask, type: agent, agent: a, input: {text: hi}, save_as: answer}]}";

/// Answers with which wording it was given.
fn wording(call: &Call) -> Play {
    Play::json(json!({"label": if call.instructions.contains("Tag it") { "new" } else { "old" }}))
}

/// Writes `a.yaml`, with the provider and the agent `a` in its new wording.
fn write(workspace: &Workspace<'_>, provider_keys: &str) {
    let (url, agent) =
        (workspace.server.base_url("openai-compatible"), LABELLER.replace("Label it", "Tag it"));
    let provider =
        format!("kind: provider\nname: mock\ntype: openai-compatible\nbase_url: {url}\n{provider_keys}");
    workspace.write("a.yaml", format!("{provider}\n---\nkind: agent\nname: a\nmodel: mock/m\n{agent}"));
}

fn run(workspace: &Workspace<'_>, more: &[&str]) -> Ran {
    workspace.errand(&[&["run", "a.yaml", "--json", "--input", r#"{"text": "hi"}"#], more].concat())
}

fn published_label(workspace: &Workspace<'_>) -> Value {
    workspace.run(json!({"text": "hi"}))["output"]["label"].clone()
}

on_both_databases!(
    fn a_changed_file_is_published_while_nothing_at_work_uses_it(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, wording);
        workspace.apply("{kind: agent, name: other, model: mock/m, instructions: Hi.}").exits(0);
        write(&workspace, "max_concurrency: 3");
        run(&workspace, &[]).exits(0).says("provider/mock: updated").says("agent/a: updated");
        assert_eq!(published_label(&workspace), "new");
    }

    fn an_agent_in_use_runs_as_a_draft(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, wording);
        workspace.apply(JOURNEY).exits(0);
        write(&workspace, "");
        for more in [&[][..], &["--objective", "Go"]] {
            let run = run(&workspace, more).exits(0).says("draft, version 2, since journey/j uses").json();
            assert_eq!((&run["output"]["label"], &run["version"]), (&json!("new"), &json!(2)));
        }
        workspace.rows(2);
        workspace.errand(&["enrich", "in.csv", "--agent", "a.yaml", "--out", "out.csv"]).exits(0);
        assert_eq!(workspace.column("label"), ["new", "new"]);
        assert_eq!(published_label(&workspace), "old");

        workspace.errand(&["apply", "a.yaml"]).exits(0).prints("agent/a: updated, version 2");
        assert!(!run(&workspace, &[]).exits(0).stderr.contains("draft"));
    }

    fn a_file_leaves_the_alert_rules_alone(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, wording);
        workspace.apply("{kind: alert_rules, name: default, limit_percent: 70}").exits(0);
        write(&workspace, "---\n{kind: alert_rules, name: default, limit_percent: 90}");
        run(&workspace, &[]).exits(1).says("this file would change alert_rules/default, which is in use");
    }

    fn a_file_changes_nothing_else_that_is_in_use(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &format!("description: Labels.\n{LABELLER}"), wording);
        let team = "{kind: agent, name: lead, model: mock/m, instructions: Lead., team: [a]}";
        let settings = "---\n{kind: workspace, name: default, auto: mock/m}";
        let launch = format!("---\n{}", JOURNEY.replace("live", "paused"));
        for (user, yaml, last) in [("agent/lead", team, settings), ("journey/j", JOURNEY, &launch)] {
            workspace.apply(yaml).exits(0);
            let before = workspace.errand(&["versions", "list", "--json"]).stdout;
            for change in ["max_concurrency: 3", "api_key: sample", last] {
                write(&workspace, change);
                run(&workspace, &[]).exits(1).says("this file would change").says(user);
            }
            assert_eq!(workspace.errand(&["versions", "list", "--json"]).stdout, before);
            workspace.errand(&["versions", "archive", user]).exits(0);
        }
        assert_eq!(workspace.server.call_count(), 0);
    }
);
