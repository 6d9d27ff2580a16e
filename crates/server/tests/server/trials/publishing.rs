//! A set's own faults, and an agent that must pass it.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{MOOD, World, moods};

const REQUIRED: &str = "{kind: test_set, name: s, agent: mood, required: true, cases: [
    {input: {text: awful}, expected: {mood: bad}}, {input: {text: not nice}, expected: {mood: bad}}]}";

on_both_databases! {
    async fn only_a_version_that_passed_its_required_set_is_published(scratch: &Scratch) {
        // The two may arrive together, as an export does.
        let both = format!("{MOOD}\n---\n{REQUIRED}");
        let world = World::new(scratch, &both, moods).await;
        let api = &world.api;
        api.apply(&both).await;
        let publish = async |version: u8| api.post("/definitions/agent/mood/publish", json!({"version": version})).await;
        let required = async || api.get("/agents/mood/required-tests").await.ok()["items"].take();

        world.draft("limits", json!({"daily_runs": 500})).await;
        assert_eq!(required().await, json!([]));
        publish(2).await.ok();

        world.draft("instructions", "Judge it well.".into()).await;
        assert!(publish(3).await.refused(422).contains("must first pass the required test set \"s\""));
        let yaml = MOOD.replace("Judge it.", "Other.");
        api.post("/definitions/apply", json!({"yaml": yaml})).await.refused(422);
        let saved = json!({"body": {"instructions": "Other.", "model": "mock/m", "output": {"fields": {"mood": "string"}}}, "publish": true});
        assert!(api.put("/definitions/agent/mood", saved).await.refused(422).contains("must first pass"));
        world.test(json!({})).await;
        assert!(publish(3).await.refused(422).contains("passed 1 of 2 cases"));

        // None of these shows that this version passes.
        world.draft("instructions", "Be sour.".into()).await;
        world.test(json!({"limit": 1})).await;
        world.test(json!({"sides": [{"model": "mock/other"}]})).await;
        publish(4).await.refused(422);
        world.test(json!({"sides": [{"version": 2}, {}]})).await;
        assert_eq!(required().await[0]["is_met"], true);

        // Nor does a test of the set as it was.
        api.post("/test-sets/s/cases", json!({"case": {"input": {"text": "fine"}, "expected": {"mood": "good"}}})).await.ok();
        publish(4).await.refused(422);
        world.test(json!({})).await;
        publish(4).await.ok();
        publish(3).await.refused(422);
        world.api.stop().await;
    }

    async fn a_draft_agent_is_held_to_its_set_from_its_first_publication(scratch: &Scratch) {
        let world = World::new(scratch, "{kind: brand, name: b, voice: Calm.}", moods).await;
        let body = json!({"model": "mock/m", "instructions": "Be sour.", "output": {"fields": {"mood": "string"}}});
        world.api.put("/definitions/agent/mood", json!({"body": body})).await.ok();
        world.api.apply(REQUIRED).await;
        world.api.post("/definitions/agent/mood/publish", json!({"version": 1})).await.refused(422);
        world.test(json!({})).await;
        world.api.post("/definitions/agent/mood/publish", json!({"version": 1})).await.ok();
        world.api.stop().await;
    }

    async fn a_fault_in_a_set_is_told_with_its_place(scratch: &Scratch) {
        let world = World::new(scratch, MOOD, moods).await;
        for (rest, fault) in [
            ("agent: nobody", "agent: unknown agent \"nobody\""),
            ("agent: mood, pass_rate: 90", "pass_rate: from 0 to 1"),
            ("agent: mood, cases: [{expected: {mod: good}}]", "cases.0.expected: the agent has no output \"mod\""),
            ("agent: mood, cases: [{expected: {mood: Good}}]", "it chooses from good, bad"),
            ("agent: mood, cases: [{}, {checks: {pattern: '('}}]", "cases.1.checks.pattern"),
            ("agent: mood, checks: {max_lenght: 3}", "max_lenght"),
            ("agent: mood, checks: {field: mood}", "at least one check"),
            ("agent: mood, cases: [{name: a}, {name: a}]", "cases.1.name"),
            ("agent: mood, cases: [{scenario: Complain.}]", "expected outcomes"),
            ("agent: mood, cases: [{message: Hello}]", "give the case a scenario"),
        ] {
            let yaml = format!("{{kind: test_set, name: s, {rest}}}");
            let answer = world.api.post("/definitions/apply", json!({"yaml": yaml})).await;
            assert!(answer.refused(422).contains(fault), "{rest}: {}", answer.text());
        }
        world.api.apply("{kind: test_set, name: s, agent: mood}").await;
        assert!(world.api.post("/test-sets/s/tests", json!({})).await.refused(422).contains("has no cases"));
        world.api.stop().await;
    }
}
