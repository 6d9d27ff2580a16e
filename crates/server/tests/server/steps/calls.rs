//! Calls of tools, and what bounds them.

use std::{sync::atomic::Ordering::SeqCst, time::Duration};

use errand_testkit::{PageServer, Play, database::Scratch, on_both_databases};
use serde_json::json;

use super::{Desk, assert_failed, moves, order};

async fn with_catalog(desk: &Desk) {
    let fields = json!([{"name": "id", "type": "string"}, {"name": "text", "type": "string"}]);
    desk.api
        .braze(
            reqwest::Method::POST,
            "/catalogs",
            json!({"catalogs": [{"name": "c", "description": "", "fields": fields}]}),
        )
        .await
        .ok();
    desk.api
        .braze(reqwest::Method::POST, "/catalogs/c/items", json!({"items": [{"id": "1", "text": "x"}]}))
        .await
        .ok();
}

on_both_databases!(
    async fn results_and_errors_go_back_to_the_model_and_the_log_has_what_was_sent(scratch: &Scratch) {
        let first = [
            ("look", order("7")),
            ("look", order("lost")),
            ("look", json!({"order": 7})),
            ("fly", json!({})),
        ];
        let desk =
            Desk::new(scratch, moves(vec![Play::tool_calls(first), Play::tool_call("ship", order("7"))]))
                .await;
        desk.agent("a", "tools: [look, ship], limits: {daily_runs: 1}").await;
        let run = desk.invoke().await;
        assert_eq!(
            (&run["output"], &run["usage"]["credits"], desk.shop.requests().len()),
            (&json!("fine"), &json!(1.0), 3)
        );

        let calls = desk.model.calls();
        assert_eq!(calls[0].tools, ["look", "ship", "report_missing"]);
        for (result, expected) in calls[1].tool_results.iter().zip([
            "fine",
            "404",
            "arguments were not accepted",
            "no tool \"fly\"",
        ]) {
            assert!(result.contains(expected), "{result}");
        }
        let events = desk.events(&run).await;
        let last = events.iter().rfind(|event| event["type"] == "request").unwrap();
        let results = last["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["role"] == "tool")
            .map(|it| it["content"].as_str().unwrap());
        assert!(
            results.eq(&calls[2].tool_results)
                && calls[2].tool_results.len() == 5
                && last["tools"][1]["name"] == "ship"
        );
        assert_eq!(desk.invoke().await["reason"], "daily_limit");
    }

    async fn a_model_that_never_stops_calling_is_stopped_and_its_cost_recorded(scratch: &Scratch) {
        let desk = Desk::new(scratch, |_| Play::tool_call("look", order("7")).usage(10, 1, 0)).await;
        desk.agent("a", "tools: [look], limits: {steps: 4, repeats: 2}, fallback: Sorry.").await;
        let run = desk.invoke().await;
        assert_failed(&run, "step_limit", "4 steps");
        assert_eq!((desk.model.call_count(), desk.hits().len()), (4, 2));
        assert!(desk.model.calls()[3].tool_results[2].contains("has been made 2 times"));
        assert_eq!((&run["usage"]["input_tokens"], &run["output"]), (&json!(40), &json!("Sorry.")));
    }

    async fn a_long_result_is_cut_and_a_bad_answer_after_it_is_mended(scratch: &Scratch) {
        let script = vec![
            Play::tool_call("look", order("long")),
            Play::text("no JSON"),
            Play::json(json!({"ok": true})),
        ];
        let desk = Desk::new(scratch, moves(script)).await;
        desk.agent("a", "tools: [look], output: {fields: {ok: boolean}}, limits: {tool_result: 1001}").await;
        let run = desk.invoke().await;
        assert_eq!(
            (&run["output"], &run["warnings"]),
            (&json!({"ok": true}), &json!(["the result of look was cut (limits.tool_result)"]))
        );
        assert!(desk.model.calls()[2].tool_results[0].starts_with(&format!("{}\n[cut", "é".repeat(500))));
    }

    async fn a_rate_limit_in_mid_run_repeats_no_call(scratch: &Scratch) {
        let script =
            vec![Play::tool_call("ship", order("7")), Play::rate_limited(Some(Duration::from_millis(30)))];
        let desk = Desk::new(scratch, moves(script)).await;
        assert_eq!(desk.invoke().await["output"], "fine");
        assert_eq!((desk.hits().len(), desk.model.calls()[2].tool_results.len()), (1, 1));
    }

    async fn a_tool_that_outlasts_the_deadline_is_a_timeout_or_an_unknown_effect(scratch: &Scratch) {
        let shop = PageServer::slow(Duration::from_secs(30), |_| (200, "late".into()));
        let script = |call: &errand_testkit::Call| Play::tool_call(["look", "ship"][call.number], order("7"));
        let desk = Desk::with_shop(scratch, shop, script).await;
        desk.agent("a", "tools: [look, ship], limits: {timeout: 2s}").await;
        assert_failed(&desk.invoke().await, "timeout", "limits.timeout");
        assert_failed(&desk.invoke().await, "effect_unknown", "ship may or may not");
    }

    async fn a_preview_reads_but_changes_nothing(scratch: &Scratch) {
        let desk =
            Desk::new(scratch, moves(vec![Play::tool_calls([("look", order("7")), ("ship", order("7"))])]))
                .await;
        let draft = json!({"body": {"model": "mock/m", "instructions": "Try.", "tools": ["look", "ship"]}});
        let run = desk.settled(&desk.api.post("/agents/a/preview", draft).await.ok()["id"]).await;
        assert!(run["output"].as_str().unwrap().contains("the call was not made"));
        assert_eq!(desk.hits(), ["/look?order=7"]);
    }

    async fn a_catalog_cell_and_a_journey_step_can_use_tools(scratch: &Scratch) {
        let script = |call: &errand_testkit::Call| match call.tool_results.first() {
            None => Play::tool_call("look", order("7")),
            Some(result) => Play::text(result),
        };
        let desk = Desk::new(scratch, script).await;
        let steps = "[{id: ask, type: agent, agent: a, save_as: found}]";
        desk.api
            .apply(&format!(
                "{{kind: journey, name: j, state: live, entry: {{type: event, event: go}}, steps: {steps}}}"
            ))
            .await;
        desk.api.record(json!({"events": [{"external_id": "u", "name": "go"}]})).await;
        desk.api.until("/journeys/j", |figures| figures["completed"] == 1).await;
        assert_eq!(desk.api.get("/journeys/j/entries/1").await.ok()["context"]["found"], "fine");

        with_catalog(&desk).await;
        desk.api.put("/catalogs/c/fields/a", json!({"agent": "a"})).await.ok();
        desk.api.until("/catalogs/c/items/1", |item| item["values"]["a"] == "fine").await;
    }

    async fn a_call_that_makes_up_for_a_lost_one_has_its_key(scratch: &Scratch) {
        let is_first = std::sync::atomic::AtomicBool::new(true);
        let shop =
            PageServer::start(move |_| (if is_first.swap(false, SeqCst) { 504 } else { 200 }, "fine".into()));
        let desk = Desk::with_shop(scratch, shop, moves(vec![Play::tool_call("pay", json!({})); 3])).await;
        let url = desk.shop.url();
        desk.api.apply(&format!("{{kind: tool, name: pay, type: http, description: Pays., method: POST, url: '{url}', idempotent: true}}")).await;
        desk.agent("a", "tools: [pay]").await;
        desk.invoke().await;
        let requests = desk.shop.requests();
        let keys: Vec<_> =
            requests.iter().map(|request| request.header("idempotency-key").unwrap()).collect();
        assert!(keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
    }

    async fn a_cells_run_cannot_change_the_catalog_that_would_run_it_again(scratch: &Scratch) {
        let desk = Desk::new(
            scratch,
            moves(vec![Play::tool_call("edit", json!({"id": "1", "values": {"text": "y"}}))]),
        )
        .await;
        with_catalog(&desk).await;
        desk.api.apply("{kind: tool, name: edit, type: update_record, catalog: c, fields: [text]}").await;
        desk.agent("a", "tools: [edit]").await;
        desk.api.put("/catalogs/c/fields/a", json!({"agent": "a"})).await.ok();
        let item = desk.api.until("/catalogs/c/items/1", |item| item["values"]["a"].is_string()).await;
        assert!(
            item["values"]["text"] == "x"
                && item["values"]["a"].as_str().unwrap().contains("cannot also change"),
            "{item}"
        );
    }
);
