//! Each way in which a run can end.

use std::time::Duration;

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{LABELLER, Workspace, echo};

fn with_fallback(limits: &str) -> String {
    format!(
        "{LABELLER}fallback: {{label: 'No label for {{{{ input.text | default: \"this\" }}}}'}}\nlimits: {{{limits}}}\n"
    )
}

/// Plays what the input names, to the first call and to a repair.
fn play_by_name(call: &Call) -> Play {
    match call.messages[0].trim_start_matches("text: ") {
        "hang" => Play::hang(),
        "bad key" => Play::bad_key(),
        "no money" => Play::out_of_money(),
        "unknown model" => Play::unknown_model(),
        "server error" => Play::server_error(),
        "off schema" => Play::json(json!({"label": 7})),
        "cut short" => Play::cut_short("{\"label\": \"a\"}"),
        "empty" => Play::text(""),
        "refusal" => Play::refusal(),
        "long pause" => Play::rate_limited(Some(Duration::from_secs(600))),
        _ => echo(call),
    }
}

on_both_databases!(
    fn each_failure_has_its_reason_its_retries_its_credits_and_the_fallback(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &with_fallback("timeout: 2s"), play_by_name);
        for (text, reason, calls, credits) in [
            ("hang", "timeout", 1, 1.0),
            ("bad key", "provider_auth", 1, 0.0),
            ("no money", "provider_quota", 1, 0.0),
            ("unknown model", "model_unavailable", 1, 0.0),
            ("server error", "model_unavailable", 1, 0.0),
            ("off schema", "invalid_output", 2, 1.0),
            ("cut short", "invalid_output", 2, 1.0),
            ("empty", "invalid_output", 2, 1.0),
            ("refusal", "refused", 1, 1.0),
            ("long pause", "rate_limited", 1, 0.0),
            ("", "missing_input", 0, 0.0),
        ] {
            let before = workspace.server.call_count();
            let run = workspace.run(json!({"text": text}));
            let found = json!([
                run["state"],
                run["reason"],
                workspace.server.call_count() - before,
                run["usage"]["credits"],
                run["used_fallback"]
            ]);
            assert_eq!(found, json!(["failed", reason, calls, credits, true]), "{text}");
            assert_eq!(
                run["output"]["label"],
                format!("No label for {}", if text.is_empty() { "this" } else { text })
            );
        }
    }

    fn a_run_has_the_documented_shape_and_a_failure_without_a_fallback_is_null(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |call| play_by_name(call).usage(100, 20, 60));
        let run = workspace.run(json!({"text": "hi"}));
        let expected = json!({
            "agent": "a", "version": 1, "state": "succeeded", "reason": null, "output": {"label": "text: hi"},
            "used_fallback": false, "warnings": [], "mode": "non_interactive", "model": "mock/m",
            "usage": {"input_tokens": 100, "output_tokens": 20, "cached_tokens": 60, "reasoning_tokens": 0, "credits": 1.0, "cost": 0.0},
        });
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&run[key], value, "{key}"));
        let failed = workspace.run(json!({"text": "refusal"}));
        assert_eq!((&failed["output"], &failed["used_fallback"]), (&Value::Null, &json!(false)));
    }

    fn a_repair_is_told_the_fault_and_both_calls_are_one_run(scratch: &Scratch) {
        let script = |call: &Call| {
            Play::json(if call.number == 0 { json!({"label": 7}) } else { json!({"label": "ok"}) })
                .usage(10, 1, 0)
        };
        let workspace = Workspace::new(scratch, LABELLER, script);
        let run = workspace.run(json!({"text": "hi"}));
        assert_eq!(
            json!([run["output"]["label"], run["usage"]["input_tokens"], run["usage"]["credits"]]),
            json!(["ok", 20, 1.0])
        );
        assert!(workspace.server.calls()[1].input.contains("label: 7 is not of type"));
        let types: Vec<_> = workspace.events(&run).iter().map(|event| event["type"].clone()).collect();
        assert_eq!(types, ["request", "reply", "rejected", "request", "reply"]);
    }

    fn a_rate_limit_is_waited_out_off_the_timeout_and_charged_once(scratch: &Scratch) {
        let pause = Duration::from_secs(2);
        let script = move |call: &Call| {
            if call.number.is_multiple_of(2) { Play::rate_limited(Some(pause)) } else { echo(call) }
        };
        let workspace = Workspace::new(scratch, &with_fallback("daily_runs: 2"), script);
        let run = workspace.run(json!({"text": "hi"}));
        assert_eq!(json!([run["state"], run["usage"]["credits"]]), json!(["succeeded", 1.0]));
        assert_eq!(workspace.events(&run)[1]["reason"], "rate_limited");

        // A cell outwaits even its timeout.
        workspace.agent(&with_fallback("daily_runs: 2, timeout: 1500ms"));
        workspace.rows(1);
        workspace.enrich(&[]).exits(0);
        let calls = workspace.server.calls();
        assert!(calls.len() == 4 && calls.chunks(2).all(|pair| pair[1].at - pair[0].at >= pause));
        assert_eq!(workspace.runs().len(), 2);
    }

    fn a_waiting_caller_is_retried_until_the_timeout(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &with_fallback("timeout: 4s"), |_| Play::overloaded());
        assert_eq!(workspace.run(json!({"text": "hi"}))["reason"], "rate_limited");
        assert!(workspace.server.call_count() > 1);
    }

    fn backups_are_tried_in_order_while_models_are_unavailable(scratch: &Scratch) {
        let script = |call: &Call| match call.model.as_str() {
            "m" if call.input == "text: hi" => Play::unknown_model(),
            "second" => Play::server_error(),
            _ => play_by_name(call),
        };
        let workspace =
            Workspace::new(scratch, &format!("{LABELLER}backup_models: [mock/second, mock/third]"), script);
        assert_eq!(workspace.run(json!({"text": "hi"}))["model"], "mock/third");
        assert_eq!(workspace.run(json!({"text": "refusal"}))["reason"], "refused");
        assert_eq!(
            workspace.server.calls().iter().map(|call| &call.model).collect::<Vec<_>>(),
            ["m", "second", "third", "m"]
        );
    }

    fn a_paused_agent_falls_back_and_its_cells_wait(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &with_fallback(""), echo);
        workspace.rows(3);
        workspace.errand(&["agents", "pause", "a"]).exits(0);
        let run = workspace.run(json!({"text": "hi"}));
        assert_eq!(
            json!([run["reason"], run["used_fallback"], run["usage"]["credits"]]),
            json!(["paused", true, 0.0])
        );
        workspace.enrich(&[]).exits(3).says("errand agents resume a");
        assert_eq!((workspace.server.call_count(), workspace.runs().len()), (0, 1));
        workspace.errand(&["agents", "resume", "a"]).exits(0);
        workspace.enrich(&[]).exits(0);
    }

    fn a_fill_pauses_with_the_cause_instead_of_failing_every_row(scratch: &Scratch) {
        let script = |call: &Call| match call.model.as_str() {
            "key" => Play::bad_key(),
            "money" => Play::out_of_money(),
            _ => Play::server_error(),
        };
        let workspace = Workspace::new(scratch, LABELLER, script);
        workspace.provider("max_concurrency: 8");
        workspace.rows(6000);
        for (model, cause, most_calls) in [
            ("key", "provider_auth", 16),
            ("money", "provider_quota", 16),
            ("down", "model_unavailable", 100),
        ] {
            let before = workspace.server.call_count();
            workspace.apply(&format!("kind: agent\nname: a\nmodel: mock/{model}\n{LABELLER}")).exits(0);
            workspace.enrich(&[]).exits(3).says(&format!("Stopped ({cause})"));
            assert!(workspace.server.call_count() - before <= most_calls, "{model}");
        }
        assert!(
            workspace
                .runs()
                .iter()
                .all(|run| run["state"] == "cancelled" || run["reason"] == "model_unavailable")
        );
    }

    fn a_fallback_is_typed_by_the_schema_and_dropped_if_it_renders_off_it(scratch: &Scratch) {
        let agent = "instructions: Rate it.\noutput: {fields: {stars: integer, code: string}}\nfallback: {stars: '{{ input.n }}', code: '{{ input.n }}'}";
        let workspace = Workspace::new(scratch, agent, |_| Play::refusal());
        assert_eq!(workspace.run(json!({"n": 4}))["output"], json!({"stars": 4, "code": "4"}));
        let run = workspace.run(json!({"n": "many"}));
        assert_eq!(json!([run["output"], run["used_fallback"]]), json!([null, false]));
        assert!(run["warnings"][0].as_str().unwrap().starts_with("the fallback was not used"));
    }

    fn a_rate_limit_during_the_repair_does_not_start_the_run_over(scratch: &Scratch) {
        let script = |call: &Call| {
            if call.number == 1 {
                Play::rate_limited(Some(Duration::from_millis(100)))
            } else {
                Play::text("no")
            }
        };
        let workspace = Workspace::new(scratch, LABELLER, script);
        assert_eq!(workspace.run(json!({"text": "hi"}))["reason"], "invalid_output");
        assert_eq!(
            workspace.server.calls().iter().map(|call| call.messages.len()).collect::<Vec<_>>(),
            [1, 3, 3]
        );
    }
);
