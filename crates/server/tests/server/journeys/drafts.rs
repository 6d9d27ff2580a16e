//! Estimates, test runs and previews.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{World, outcomes};

fn draft() -> Value {
    json!({
        "entry": {"type": "event", "event": "go"},
        "audience": "plan = gold",
        "steps": [
            {"id": "judge", "type": "agent", "agent": "triage", "input": {"text": "{{ context.text }}"}, "save_as": "verdict"},
            {"id": "note", "type": "profile_update", "set": {"mood": "{{ context.verdict.sentiment }}"}},
            {"id": "wait", "type": "delay", "for": "3d"},
            {"id": "watch", "type": "action_paths", "paths": [{"name": "Bought", "event": "purchase"}], "else": "end"},
            {"id": "angry", "type": "decision", "if": "mood = negative", "else": "end"},
            {"id": "sorry", "type": "message", "channel": "out", "body": "Sorry, {{${first_name}}}.", "next": "end"},
            {"id": "lost", "type": "delay", "for": "1d"},
        ],
    })
}

on_both_databases!(
    async fn a_test_run_walks_one_person_through_and_neither_waits_sends_nor_writes(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("a", json!({"first_name": "Ada"})).await;
        let test = json!({"body": draft(), "profile": world.profile_id("a").await, "context": {"text": "awful"}, "paths": {"watch": "Bought"}});
        let run = world.api.post("/journeys/j/test", test).await.ok();

        assert_eq!(
            (&run["enters"], &run["why"]),
            (&json!(false), &json!("they are not in the audience: plan is blank"))
        );
        let path =
            ["judge succeeded", "note updated", "wait waited", "watch Bought", "angry then", "sorry sent"];
        assert_eq!(outcomes(&run["steps"]), path);
        assert_eq!(run["steps"][2]["at"], "2027-01-08T12:00:00Z");
        assert_eq!(run["steps"][5]["message"]["content"]["body"], "Sorry, Ada.");
        assert_eq!(world.model.calls()[0].input, "text: awful");
        assert_eq!(world.api.person("a").await["attributes"], json!({"first_name": "Ada"}));
        for table in ["entries", "deliveries", "journey_tallies", "activity"] {
            assert_eq!(world.count(table).await, 0, "{table}");
        }
    }

    async fn an_estimate_gives_the_audience_its_cost_and_what_is_amiss(scratch: &Scratch) {
        let world = World::new(scratch).await;
        for (id, plan) in [("a", "gold"), ("b", "gold"), ("c", "free")] {
            world.person(id, json!({"plan": plan})).await;
        }
        let estimate = async || world.api.post("/journeys/j/estimate", json!({"body": draft()})).await.ok();
        let unpriced = estimate().await;
        assert_eq!(unpriced["audience"], json!({"people": 2, "of": 3, "exact": true}));
        assert_eq!((&unpriced["cost"], &unpriced["credits"]), (&Value::Null, &json!(2.0)));
        assert_eq!(unpriced["warnings"], json!(["nothing leads to the step \"lost\""]));

        world
            .api
            .apply("{kind: workspace, name: default, models: {mock/m: {price: {input: 10, output: 10}}}}")
            .await;
        let priced = estimate().await;
        let each = priced["agents"][0]["cost"].as_f64().unwrap();
        assert!(each > 0.0 && priced["cost"] == 2.0 * each, "{priced}");
    }

    async fn a_preview_and_a_test_send_are_as_the_chosen_person_would_get_it(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("a", json!({"first_name": "Ada"})).await;
        let message = json!({"channel": "out", "body": "{{${first_name}}}: {{ context.copy }}"});
        let mut sample =
            json!({"message": message, "profile": world.profile_id("a").await, "context": {"copy": null}});
        let preview = world.api.post("/journeys/j/preview", sample.clone()).await.ok();
        assert!(preview["stopped"].as_str().unwrap().contains("without a default"));

        sample["context"]["copy"] = "Hello".into();
        let send = async |to: &str| {
            world.api.post("/journeys/j/test-send", json!({"sample": sample, "to": to})).await
        };
        assert!(send("stranger@example.com").await.refused(400).contains("sign in"));
        assert_eq!(send("+15005550001").await.ok()["state"], "sent");
        assert_eq!(world.inbox("a").await, ["Ada: Hello"]);
    }
);
