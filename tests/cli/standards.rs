//! `errand check`, and what required standards do to `apply`.

use errand_testkit::{Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Workspace, echo};

const JOURNEY: &str = "\
{kind: channel, name: out, type: sandbox, medium: webhook}
---
kind: journey
name: j
state: live
entry: {type: api}
steps:
  - {id: hello, type: message, channel: out, body: Hello, next: end}
  - {id: lost, type: message, channel: out, body: Bye}
";

on_both_databases! {
    async fn check_needs_no_set_up_and_exits_with_3_on_a_fail(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        workspace.apply(JOURNEY).exits(0);
        let ran = workspace.errand(&["check", "j", "--json"]);
        let first = &ran.json()["results"][0];
        assert_eq!([&first["rule"], &first["status"], &first["step"]], ["unreachable_step", "fail", "lost"]);
        assert_eq!(first["message"], "no way from the entry leads here");
        ran.exits(3);
        assert!(workspace.errand(&["check", "j"]).stdout.starts_with("Fail     unreachable_step at lost: "));

        workspace.apply(&JOURNEY.replace(", next: end", "")).exits(0);
        workspace.errand(&["check", "j", "--json"]).exits(0);
        workspace.errand(&["check", "nothing"]).exits(1);
    }

    async fn a_file_is_judged_and_waived_before_it_is_applied(scratch: &Scratch) {
        let pass = json!({"evidence": "", "reason": "Kind.", "verdict": "pass", "fix": ""});
        let workspace = Workspace::new(scratch, LABELLER, move |_| Play::json(pass.clone()));
        let standard = "{kind: standard, name: s, required: true, model: mock/m, rulesets: [{use: structure}, {name: Voice, rules: [{rule: Be kind.}]}]}";
        workspace.apply(standard).exits(0);
        let refused = workspace.apply(JOURNEY);
        assert!(refused.stderr.contains("definitions.yaml:9: steps.1: the step \"lost\" fails unreachable_step"), "{refused:?}");
        assert!(refused.stderr.contains("voice-1"));
        refused.exits(1);

        let check = ["check", "definitions.yaml", "--waive", "unreachable_step", "--reason", "For later"];
        workspace.errand(&check).exits(1);
        let waived = workspace.errand(&[&check[..], &["--step", "lost"]].concat());
        assert!(waived.stdout.contains("waived by sample: For later"), "{waived:?}");
        waived.exits(0);
        workspace.apply(JOURNEY).exits(0);
        assert_eq!(workspace.server.call_count(), 1);
    }
}
