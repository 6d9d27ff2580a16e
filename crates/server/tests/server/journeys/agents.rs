//! Agent steps.

use std::time::Duration;

use errand_testkit::{Latch, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{A_DAY, NOTHING, World, judge, say};

const JUDGE: &str =
    "{id: judge, type: agent, agent: triage, input: {text: '{{ context.text }}'}, save_as: verdict}";
const ANGRY: &str =
    "{id: angry, type: decision, if: context.verdict.sentiment = negative, then: sorry, else: end}";

async fn review(world: &World, id: &str) {
    world
        .api
        .record(json!({"events": [{"external_id": id, "name": "go", "properties": {"text": "awful"}}]}))
        .await;
}

async fn with_held_model(scratch: &Scratch) -> (World, Latch) {
    let latch = Latch::default();
    latch.shut();
    let held = latch.clone();
    (World::with_model(scratch, move |call| judge(call).behind(&held)).await, latch)
}

async fn is_called(world: &World) {
    while world.model.call_count() == 0 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

on_both_databases!(
    async fn an_answer_picks_the_path_and_each_turn_has_its_reason(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let sorry = "{id: sorry, type: message, channel: out, body: \"Sorry, {{${first_name} | default: 'friend'}}.\"}";
        world.launch("", &[JUDGE, ANGRY, sorry]).await;
        world.does_with("a", "go", json!({"text": "It is awful."})).await;
        world.does_with("b", "go", json!({"text": "It is fine."})).await;

        assert_eq!(world.inbox("a").await, ["Sorry, friend."]);
        assert_eq!(world.path("b").await, ["judge succeeded", "angry else"]);
        let entry = world.entry("a").await;
        assert_eq!(entry["path"][1]["reason"], "context.verdict.sentiment is \"negative\"");
        let run = world.api.get(&format!("/runs/{}", entry["path"][0]["run"].as_str().unwrap())).await.ok();
        assert_eq!((&run["source"], &run["input"]), (&json!("journey:j"), &json!({"text": "It is awful."})));
        let figures = world.figures().await;
        assert_eq!((&figures["completed"], &figures["credits"]), (&json!(2), &json!(2.0)));
        assert_eq!(
            figures["steps"]["angry"],
            json!({"entered": 2, "waiting": 0, "outcomes": {"else": 1, "then": 1}})
        );
    }

    async fn an_agent_sees_what_the_step_gives_it_and_nothing_else(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: brand, name: calm, voice: Unhurried.}\n---\n{kind: segment, name: gold, where: plan = gold}").await;
        let rich = "{id: rich, type: agent, agent: triage, input: {text: hello}, save_as: second, brand: calm,
            instructions: 'Call them {{ ${first_name} }}.', include: {context: true, segments: [gold], interactions: 1}}";
        world.launch("", &[JUDGE, rich]).await;
        world
            .person(
                "a",
                json!({"first_name": "Ada", "plan": "gold", "product": "secret", "email": "a@example.com"}),
            )
            .await;
        world.does_with("a", "go", json!({"text": "{{ 1 | plus: 1 }}", "product": "kayak"})).await;

        let [plain, rich] = &world.model.calls()[..] else { panic!("two calls") };
        assert_eq!(plain.input, "text: {{ 1 | plus: 1 }}");
        assert!(!["Ada", "kayak", "Unhurried"].iter().any(|word| plain.body.to_string().contains(word)));
        assert!(
            rich.instructions.contains("Voice: Unhurried.")
                && rich.instructions.contains("review.\n\nCall them Ada.")
        );
        for line in [
            "text: hello\ncontext: {",
            r#""verdict":{"sentiment":"positive"}"#,
            r#"segments: {"gold":true}"#,
            r#""name":"go""#,
        ] {
            assert!(rich.input.contains(line), "no {line} in {}", rich.input);
        }
        assert!(!["secret", "a@example.com"].iter().any(|word| rich.body.to_string().contains(word)));
    }

    async fn a_failed_agent_gives_its_fallback_or_a_null_that_no_message_prints(scratch: &Scratch) {
        let world = World::with_model(scratch, |_| Play::bad_key()).await;
        world.api.apply("{kind: agent, name: safe, model: mock/m, instructions: Greet., fallback: 'Hi {{ ${first_name} }}'}").await;
        let steps = [
            JUDGE,
            "{id: greet, type: agent, agent: safe, save_as: hello}",
            "{id: copy, type: context, set: {line: 'It is {{ context.verdict.sentiment }}'}}",
            "{id: bare, type: message, channel: out, body: 'So {{ context.verdict.sentiment }}'}",
            "{id: copied, type: message, channel: out, body: 'So {{ context.line }}'}",
            "{id: note, type: profile_update, set: {mood: '{{ context.verdict.sentiment }}'}}",
            "{id: covered, type: message, channel: out, body: '{{ context.hello }}, {{ context.line | default: 1 }}'}",
        ];
        world.launch("", &steps).await;
        world.person("a", json!({"first_name": "Ada", "mood": "calm"})).await;
        world.does_with("a", "go", json!({"text": "x"})).await;

        let path = [
            "judge failed",
            "greet fallback",
            "copy incomplete",
            "bare skipped",
            "copied skipped",
            "note skipped",
            "covered sent",
        ];
        assert_eq!(world.path("a").await, path);
        assert_eq!(world.inbox("a").await, ["Hi Ada, 1"]);
        assert_eq!(world.api.person("a").await["attributes"]["mood"], "calm");
    }

    async fn a_rate_limit_is_waited_out_for_max_wait(scratch: &Scratch) {
        let limited = |call: &_| match call {
            errand_testkit::Call { number, input, .. } if *number < 2 || input.contains("never") => {
                Play::rate_limited(Some(Duration::from_millis(50)))
            }
            call => judge(call),
        };
        let world = World::with_model(scratch, limited).await;
        world.launch("", &[JUDGE]).await;
        world.does_with("a", "go", json!({"text": "x"})).await;
        assert_eq!(world.path("a").await, ["judge succeeded"]);

        world
            .api
            .record(json!({"events": [{"external_id": "b", "name": "go", "properties": {"text": "never"}}]}))
            .await;
        world.api.until("/runs?state=queued", |page| page["items"][0] != Value::Null).await;
        world.wait("61m").await;
        assert_eq!(world.path("b").await, ["judge failed"]);
        let runs = world.api.get("/runs").await.ok();
        let reasons: Vec<_> = runs["items"].as_array().unwrap().iter().map(|run| &run["reason"]).collect();
        assert_eq!(reasons, [&json!("rate_limited"), &Value::Null]);
    }

    async fn someone_who_is_erased_while_the_model_thinks_leaves_nothing_behind(scratch: &Scratch) {
        let (world, latch) = with_held_model(scratch).await;
        world.launch("", &[JUDGE, &say("sorry")]).await;
        review(&world, "a").await;
        is_called(&world).await;
        world.erase("a").await;
        latch.open();
        world.settle().await;
        for table in ["runs", "run_events", "entries", "deliveries"] {
            assert_eq!(world.count(table).await, 0, "{table}");
        }
    }

    async fn an_exit_while_the_model_thinks_stops_the_message_and_keeps_the_run(scratch: &Scratch) {
        let (world, latch) = with_held_model(scratch).await;
        world.launch("exit: {events: [refunded]}", &[JUDGE, &say("sorry")]).await;
        review(&world, "a").await;
        is_called(&world).await;
        world.api.record(json!({"events": [{"external_id": "a", "name": "refunded"}]})).await;
        latch.open();
        world.settle().await;
        assert_eq!(world.path("a").await, ["judge exited"]);
        assert_eq!(world.inbox("a").await, NOTHING);
        assert_eq!(world.count("runs WHERE state = 'succeeded'").await, 1);
    }

    async fn a_pause_while_the_model_thinks_keeps_the_answer(scratch: &Scratch) {
        let (world, latch) = with_held_model(scratch).await;
        world.launch("", &[JUDGE, ANGRY, &say("sorry")]).await;
        review(&world, "a").await;
        is_called(&world).await;
        world.api.put("/definitions/journey/j/state", json!({"state": "paused"})).await.ok();
        latch.open();
        world.settle().await;
        assert_eq!(world.path("a").await, ["judge succeeded"]);
        world.set_state("active").await;
        assert_eq!((world.inbox("a").await, world.model.call_count()), (vec!["sorry".into()], 1));
    }

    async fn an_answer_that_was_never_asked_for_is_not_printed_under_any_name(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY]).await;
        world.does("a", "go").await;
        let print = |root| {
            format!(
                "{{id: {root}, type: message, channel: out, body: 'So {{{{ {root}.verdict.sentiment }}}}'}}"
            )
        };
        world.launch("", &[JUDGE, A_DAY, &print("context"), &print("event_properties")]).await;
        world.wait("1d").await;
        assert_eq!(world.path("a").await, ["wait waited", "context skipped", "event_properties skipped"]);
    }

    async fn an_agent_that_comes_to_require_more_takes_none_of_it_from_the_profile(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, JUDGE]).await;
        world.person("a", json!({"first_name": "Ada"})).await;
        world.does_with("a", "go", json!({"text": "x"})).await;
        world.launch("waiting: keep", &[A_DAY]).await;
        world.api.apply("{kind: agent, name: triage, model: mock/m, instructions: Hi., inputs: {first_name: required}}").await;
        world.wait("1d").await;
        assert_eq!((&*world.path("a").await[1], world.model.call_count()), ("judge failed", 0));
    }

    async fn a_direct_run_about_someone_who_is_erased_meanwhile_leaves_nothing_behind(scratch: &Scratch) {
        let (world, latch) = with_held_model(scratch).await;
        world.person("a", json!({})).await;
        let request =
            json!({"input": {"text": "x"}, "subject": format!("profile:{}", world.profile_id("a").await)});
        let erase = async {
            is_called(&world).await;
            world.erase("a").await;
            latch.open();
        };
        tokio::join!(world.api.post("/agents/triage/invoke", request), erase).0.refused(404);
        world.api.app.worker.halt().await;
        assert_eq!((world.count("runs").await, world.count("run_events").await), (0, 0));
    }
);
