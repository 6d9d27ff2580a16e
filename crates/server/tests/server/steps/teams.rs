//! Agents that hand work to other agents.

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{Desk, order, path};

/// `a` hands a task to each of `finder` and `clerk`, and the clerk refunds.
fn team(call: &Call) -> Play {
    let task = |text| json!({"objective": text});
    match (&call.instructions[8..9], call.tool_results.is_empty()) {
        ("a", true) => Play::tool_calls([("finder", task("Find it.")), ("clerk", task("Refund it."))]),
        ("c", true) => Play::tool_call("refund", order("7")),
        ("f", _) => Play::text("found"),
        _ => Play::text(&call.tool_results.join(" and ")),
    }
    .usage(1000, 0, 0)
}

async fn with_team(scratch: &Scratch, more: &str) -> Desk {
    let desk = Desk::new(scratch, team).await;
    desk.agent("finder", "description: Finds orders.").await;
    desk.agent("clerk", "tools: [refund]").await;
    desk.agent("a", &format!("team: [finder, clerk], {more}")).await;
    desk
}

async fn states(desk: &Desk, run: &Value) -> Vec<String> {
    let plan = desk.api.get(&path(run, "/plan")).await.ok();
    let state = |it: &Value| {
        format!("{} {}", it["run"]["agent"].as_str().unwrap(), it["run"]["state"].as_str().unwrap())
    };
    plan["runs"].as_array().unwrap().iter().map(state).collect()
}

on_both_databases!(
    async fn a_plan_tells_each_result_once_however_many_requests_carried_it(scratch: &Scratch) {
        let looks = (0..5).map(|n| Play::tool_call("look", order(&format!("lost{n}"))));
        let desk = Desk::new(scratch, super::moves(looks.chain([Play::text("Done.")]).collect())).await;
        let run = desk.invoke().await;
        let plan = desk.api.get(&path(&run, "/plan")).await;
        assert_eq!(plan.text().matches("no such order").count(), 5, "{}", plan.text());
        let (told, whole) = (&plan.json["runs"][0]["events"], desk.events(&run).await);
        assert_eq!(told.as_array().unwrap().len(), whole.len());
        assert!(whole[1]["messages"].is_array());
        for part in ["instructions", "messages"] {
            assert_eq!(told[1][part], whole[1][part]);
        }
        desk.api.stop().await;
    }

    async fn a_members_approval_is_asked_through_the_root_which_assembles_the_result(scratch: &Scratch) {
        let desk = with_team(scratch, "").await;
        let run = desk.start("interactive").await;
        assert_eq!(states(&desk, &run).await, ["a waiting", "finder succeeded", "clerk waiting"]);
        let child = desk.settled(&run["question"]["run"]).await;
        assert_eq!(
            (&child["parent"], &child["mode"], &child["input"]),
            (&run["id"], &run["mode"], &json!({"objective": "Refund it."}))
        );
        assert!(
            desk.api
                .post(&path(&child, "/respond"), json!({"approve": true}))
                .await
                .refused(409)
                .contains("asks through")
        );

        assert_eq!(desk.respond(&run, json!({"approve": true})).await["output"], "found and fine");
        assert!(desk.model.calls()[0].instructions.contains("base plan"));
    }

    async fn cancelling_the_root_cancels_its_members(scratch: &Scratch) {
        let desk = with_team(scratch, "").await;
        let run = desk.start("interactive").await;
        desk.api.post(&path(&run, "/cancel"), json!({})).await.ok();
        assert_eq!(states(&desk, &run).await, ["a cancelled", "finder succeeded", "clerk cancelled"]);
        desk.api.post(&path(&run, "/respond"), json!({"approve": true})).await.refused(409);
    }

    async fn members_spend_the_roots_budget(scratch: &Scratch) {
        let desk = with_team(scratch, "limits: {budget: {daily: 5}}").await;
        desk.api
            .apply("{kind: workspace, name: default, models: {mock/m: {price: {input: 10, output: 0}}}}")
            .await;
        assert_eq!(desk.start("non_interactive").await["state"], "succeeded");
        let sql = "SELECT agent, runs, cost FROM allowances WHERE agent <> '' AND LENGTH(period) = 10";
        let spent: Vec<(String, i64, i64)> =
            sqlx::query_as(sql).fetch_all(desk.api.app.db().reader()).await.unwrap();
        assert_eq!(spent, [("a".into(), 1, 10_000_000 * desk.model.call_count() as i64)]);
    }

    async fn two_agents_cannot_hand_work_to_each_other_for_ever(scratch: &Scratch) {
        let script = |call: &Call| match call.tool_results.first() {
            None => Play::tool_call(&call.tools[0], json!({"objective": "You do it."})),
            Some(result) => Play::text(result),
        };
        let desk = Desk::new(scratch, script).await;
        desk.agent("b", "team: [a]").await;
        desk.agent("a", "team: [b]").await;
        let run = desk.invoke().await;
        assert!(run["output"].as_str().unwrap().contains("cannot be handed on any further"));
        assert_eq!(states(&desk, &run).await.len(), 5);
    }

    async fn a_team_has_a_most_number_of_runs(scratch: &Scratch) {
        let script = |call: &Call| match call.tool_results.first() {
            None => Play::tool_calls(
                (0..5).map(|n| (&*call.tools[0], json!({"objective": format!("Part {n}.")}))),
            ),
            Some(_) => Play::text("Done."),
        };
        let desk = Desk::new(scratch, script).await;
        desk.agent("b", "team: [a]").await;
        desk.agent("a", "team: [b]").await;
        let run = desk.start("non_interactive").await;
        assert_eq!((&run["output"], desk.model.call_count()), (&json!("Done."), 2 * 101));
    }
);
