//! Questions and approvals, with and without someone to answer them.

use std::sync::atomic::Ordering::SeqCst;

use errand_testkit::{Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{Desk, assert_failed, moves, order, path};

fn ask() -> Play {
    Play::tool_call("ask_user", json!({"question": "Which order?"}))
}

fn refund(id: &str) -> Play {
    Play::tool_call("refund", order(id))
}

on_both_databases!(
    async fn each_approval_is_of_its_own_arguments_and_a_rejection_goes_back_to_the_model(scratch: &Scratch) {
        let both = Play::tool_calls([("refund", order("7")), ("refund", order("8")), ("look", order("9"))]);
        let desk = Desk::new(scratch, moves(vec![ask(), both])).await;
        let run = desk.start("interactive").await;
        assert_eq!(
            (&run["state"], &run["mode"], &run["question"]["text"]),
            (&json!("waiting"), &json!("interactive"), &json!("Which order?"))
        );
        desk.api.post(&path(&run, "/respond"), json!({"approve": true})).await.refused(422);

        let first = desk.respond(&run, json!({"text": "7 and 8"})).await;
        assert_eq!(
            (&first["question"]["arguments"], desk.hits()),
            (&order("7"), vec!["/look?order=9".into()])
        );
        desk.api.post(&path(&run, "/respond"), json!({"text": "yes"})).await.refused(422);
        let approval = json!({"approve": true, "question": first["question"]["id"]});
        assert_eq!(desk.respond(&run, approval.clone()).await["question"]["arguments"], order("8"));
        desk.api.post(&path(&run, "/respond"), approval).await.refused(409);

        let ended = desk.respond(&run, json!({"approve": false, "text": "Too late."})).await;
        assert_eq!((&ended["state"], &ended["question"]), (&json!("succeeded"), &Value::Null));
        assert_eq!(desk.hits()[1..], [r#"/refund {"order":"7"}"#]);
        let results = &desk.model.calls()[2].tool_results;
        assert!(
            results[0] == "7 and 8" && results[2].contains("rejected") && results[2].contains("Too late."),
            "{results:?}"
        );
    }

    async fn with_nobody_there_it_is_told_once_to_go_on_without(scratch: &Scratch) {
        let give_up = Play::tool_call("report_missing", json!({"missing": "the order's number"}));
        let script = vec![
            ask(),
            Play::text("Done."),
            ask(),
            ask(),
            refund("7"),
            refund("7"),
            give_up.clone(),
            refund("7"),
            give_up,
        ];
        let desk = Desk::new(scratch, moves(script)).await;
        let managed = desk.start("non_interactive").await;
        assert_eq!(
            (&managed["output"], &managed["warnings"]),
            (&json!("Done."), &json!(["it went on without an answer from the user"]))
        );
        assert_failed(&desk.start("non_interactive").await, "missing_information", "Which order?");
        assert_failed(
            &desk.start("non_interactive").await,
            "approval_required",
            r#"refund with {"order":"7"}"#,
        );
        assert_failed(&desk.start("non_interactive").await, "missing_information", "the order's number");
        assert_failed(&desk.start("non_interactive").await, "approval_required", "the order's number");

        let first = &desk.model.calls()[0];
        assert!(
            first.instructions.contains("Nobody can answer") && !first.tools.contains(&"ask_user".into())
        );
        assert_eq!(desk.hits().len(), 0);
    }

    async fn waiting_uses_up_no_time_but_ends_after_a_week(scratch: &Scratch) {
        let desk = Desk::new(scratch, moves(vec![ask(), ask()])).await;
        let (answered, forgotten) = (desk.start("interactive").await, desk.start("interactive").await);
        desk.skipped.store(6 * 86_400_000, SeqCst);
        assert_eq!(desk.respond(&answered, json!({"text": "7"})).await["output"], "7");
        desk.skipped.store(7 * 86_400_000, SeqCst);
        assert_failed(
            &desk.api.until(&path(&forgotten, ""), |run| run["state"] != "waiting").await,
            "no_activity",
            "7 days",
        );
    }

    async fn a_run_keeps_the_versions_that_it_began_with(scratch: &Scratch) {
        let desk = Desk::new(scratch, moves(vec![refund("7")])).await;
        let run = desk.start("interactive").await;
        let changed = format!(
            "{{kind: tool, name: refund, type: http, description: New., method: POST, url: '{}/new'}}",
            desk.shop.url()
        );
        desk.api.apply(&changed).await;
        desk.agent("a", "tools: [look]").await;
        assert_eq!(desk.respond(&run, json!({"approve": true})).await["version"], 1);
        assert_eq!(desk.hits(), [r#"/refund {"order":"7"}"#]);
    }
);
