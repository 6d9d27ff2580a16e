//! The workspace's `retention_days`.

use errand_privacy::retention;
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Map, Value, json};

use super::{DAY, MARK, PHONE, World, id};

const SHOP: &str = "
{kind: delivery_rules, name: default, frequency_caps: [{medium: webhook, messages: 1, days: 30}]}
---
{kind: segment, name: ever, where: {field: events.go.count, op: equals, value: 1}}
---
{kind: segment, name: lately, where: {field: events.go.count_2d, op: equals, value: 1}}
---
{kind: journey, name: j, state: live, entry: {type: event, event: go}, conversions: [{event: bought, within: 1d}], steps: [
  {id: ask, type: agent, agent: lead, input: {text: '{{ context.text }}'}, save_as: said},
  {id: say, type: message, channel: out, body: \"We promise {{ context.said | default: 'nothing' }}\"}]}
---
{kind: journey, name: again, state: live, entry: {type: event, event: again}, reentry: {after: 20d}, steps: [{id: say, type: message, channel: out, body: Hi}]}
---
{kind: standard, name: s, model: mock/m, rulesets: [{name: Voice, scope: message_step, rules: [{id: calm, rule: Be calm.}]}]}
---
{kind: test_set, name: s, agent: echo, cases: [{input: {text: typed}, expected: x}]}";

fn all(days: u32) -> Value {
    json!({"runs": days, "events": days, "messages": days, "journey_entries": days, "evaluations": days, "tests": days})
}

impl World {
    async fn keep(&self, periods: Value) {
        self.apply(&json!({"kind": "workspace", "name": "default", "retention_days": periods}).to_string())
            .await;
    }

    async fn estimate(&self, periods: Value) -> Value {
        counts(&self.api.post("/retention/estimate", periods).await.ok()["removes"])
    }

    async fn sweep(&self) -> Value {
        counts(&json!(retention::apply(self.api.app.db()).await.unwrap()))
    }

    async fn totals(&self) -> Value {
        let db = self.api.app.db();
        let sum =
            async |sql: &'static str| sqlx::query_scalar::<_, i64>(sql).fetch_one(db.reader()).await.unwrap();
        json!([
            self.api.get("/journeys/j").await.ok(),
            sum("SELECT CAST(SUM(runs + credits) AS BIGINT) FROM usage_totals").await,
            sum("SELECT CAST(SUM(amount) AS BIGINT) FROM chat_totals").await,
        ])
    }
}

/// Those that are not 0.
fn counts(list: &Value) -> Value {
    let some = list.as_array().unwrap().iter().filter(|it| it["count"] != 0);
    some.map(|it| (id(&it["what"]), it["count"].clone())).collect::<Map<_, _>>().into()
}

on_both_databases! {
    async fn old_data_goes_as_estimated_and_totals_caps_and_reentry_hold(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.apply(SHOP).await;
        world.api.record(json!({"attributes": [{"external_id": "ada", "phone": PHONE}]})).await;
        world.does("ada", "go", "zq-entry").await;
        world.does("bob", "again", "zq-entry").await;
        world.text("zq-text").await;
        world.ask("lead", "zq-objective", json!({})).await;
        for _ in 0..2 {
            world.api.post("/journeys/again/evaluations", json!({})).await.ok();
            world.api.post("/test-sets/s/tests", json!({})).await.ok();
        }
        // As format 1 wrote them.
        sqlx::query("UPDATE evaluations SET created_at = NULL").execute(world.api.app.db().writer()).await.unwrap();
        world.pass(3 * DAY).await;
        world.pass(7 * DAY).await;
        let (totals, runs) = (world.totals().await, world.count("runs").await);
        world.invoke("echo", "young", None).await;
        world.does("cy", "browsed", "young").await;

        assert_eq!([world.sweep().await, world.estimate(all(11)).await], [json!({}), json!({})]);
        let expected = json!({"runs": runs, "events": 6, "deliveries": 3, "conversations": 1, "chats": 1, "journey_entries": 2, "evaluations": 1, "tests": 1});
        assert_eq!(world.estimate(all(5)).await, expected);
        assert_eq!(world.api.post("/retention/estimate", all(5)).await.ok()["segments"], json!(["ever"]));
        let totals_before = world.totals().await;
        assert_eq!(totals_before[0], totals[0]);
        world.keep(all(5)).await;
        assert_eq!(world.sweep().await, expected);
        assert_eq!([world.sweep().await, world.estimate(all(5)).await], [json!({}), json!({})]);
        world.assert_nowhere(MARK).await;
        assert_eq!([world.count("runs").await, world.count("activity").await, world.count("tests").await], [1, 1, 1]);
        assert_eq!(world.totals().await, totals_before);
        let sent = world.list("/deliveries?journey=j").await.remove(0);
        assert_eq!([&sent["state"], &sent["has_expired"], &sent["summary"]], [&json!("sent"), &json!(true), &Value::Null]);

        // Ada has been through `j`, and so has whoever she is merged into. Bob entered `again` ten days ago.
        let merge = json!({"identifier_to_merge": {"external_id": "ada"}, "identifier_to_keep": {"external_id": "cy"}});
        world.api.braze(Method::POST, "/users/merge", json!({"merge_updates": [merge]})).await.ok();
        world.does("cy", "go", "").await;
        world.does("bob", "again", "").await;
        assert_eq!(world.count("entries").await, 0);
        world.pass(10 * DAY).await;
        world.does("bob", "again", "").await;
        world.settle().await;
        assert_eq!(world.list("/deliveries?journey=again").await[0]["state"], "skipped");
        let export = world.api.post("/people/export", json!({"external_id": "cy"})).await.ok();
        assert_eq!(export["past_entries"][0]["journey"], "j");
        world.erase("cy").await;
        assert_eq!(world.count("past_entries").await, 1);
    }

    async fn unfinished_work_is_left_whole_and_goes_once_it_has_been_over_for_the_period(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.apply("{kind: agent, name: boss, model: mock/m, instructions: Use asker, team: [asker]}\n---
            {kind: journey, name: j, state: live, entry: {type: event, event: go}, steps: [{id: wait, type: delay, for: 4d},
              {id: say, type: message, channel: out, body: '{{ context.text }}'}]}").await;
        world.keep(json!({"run_payloads": 1, "messages": 1, "journey_entries": 1, "events": 1})).await;
        let (conversation, run) = world.ask("boss", "zq-objective", json!({})).await;
        world.does("ada", "go", "zq-entry").await;
        world.pass(3 * DAY).await;
        assert_eq!([world.count("activity").await, world.count("retention_leftovers").await], [0, 4]);

        world.api.post(&format!("/runs/{run}/respond"), json!({"text": "zq-because"})).await.ok();
        world.pass(DAY / 2).await;
        assert_eq!(world.sweep().await, json!({}));
        assert!(id(&world.api.get(&format!("/runs/{run}")).await.ok()["output"]).contains("zq-because"));
        world.pass(DAY / 2).await;
        assert_eq!(world.list("/deliveries").await[0]["summary"], "zq-entry");
        world.pass(2 * DAY).await;
        world.api.get(&format!("/conversations/{conversation}")).await.refused(404);
        world.assert_nowhere(MARK).await;
        assert_eq!(world.count("retention_leftovers").await, 0);
    }

    async fn a_run_without_its_payload_says_so_and_what_points_to_a_run_outlives_it(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.apply(SHOP).await;
        let run = format!("/runs/{}", id(&world.invoke("echo", "zq-a", None).await["id"]));
        let (conversation, _) = world.ask("echo", "kept", json!({})).await;
        let ruling = async |route: &str| {
            let report = world.api.post(&format!("/journeys/j/{route}"), json!({})).await.ok();
            let found = report["results"].as_array().unwrap().iter().find(|it| it["rule"] == "calm").unwrap();
            [found["status"].clone(), found["unjudged"].clone(), found["key"].clone()]
        };
        let ruled = ruling("evaluations").await;
        assert_eq!(ruled[0], "fail");
        world.keep(json!({"run_payloads": 2, "runs": 4})).await;

        world.pass(3 * DAY).await;
        world.assert_nowhere(MARK).await;
        let read = world.api.get(&run).await.ok();
        assert_eq!([&read["payload_dropped"], &read["state"], &read["input"]], [&json!("retention"), &json!("succeeded"), &Value::Null]);
        assert!(world.api.post(&format!("{run}/replay"), json!({})).await.refused(409).contains("retention_days.run_payloads"));
        world.api.post("/test-sets/s/cases", json!({"run": read["id"]})).await.refused(409);
        assert_eq!(ruling("check").await, ruled);

        world.pass(2 * DAY).await;
        world.api.get(&run).await.refused(404);
        let detail = world.api.get(&format!("/conversations/{conversation}")).await.ok();
        assert_eq!((&detail["plans"], detail["messages"].as_array().unwrap().len()), (&json!([]), 2));
        assert_eq!(ruling("check").await, ruled);
    }

    async fn events_go_by_their_own_time_in_chunks_however_late_they_come(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.settle().await;
        world.keep(json!({"events": 30})).await;
        let event = |time: &str| json!({"external_id": "ada", "name": "go", "time": time});
        for time in ["2026-06-01T00:00:00Z", "2025-01-01T00:00:00Z"] {
            for _ in 0..15 {
                let events = [vec![event(time); 74], vec![event("2027-01-01T00:00:00Z")]].concat();
                world.api.record(json!({"events": events})).await;
            }
            assert_eq!(world.sweep().await, json!({"events": 15 * 74}));
        }
        assert_eq!(world.count("activity").await, 30);

        assert!(world.api.post("/retention/estimate", json!({"runs": 0})).await.refused(422).contains("from 1 to"));
        let yaml = "{kind: workspace, name: default, retention_days: {events: 0}}";
        assert!(world.api.post("/definitions/apply", json!({"yaml": yaml})).await.refused(422).contains("retention_days.events"));
    }
}
