//! Running a set, and what its results say.

use errand_access::Scope;
use errand_testkit::{Call, Latch, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{MOOD, World, each, moods};
use crate::harness::send;

const CASES: &str = "
kind: test_set
name: s
agent: mood
pass_rate: 0.6
cases:
  - {input: {text: lovely}, expected: {mood: good}, language: en}
  - {input: {text: awful}, expected: {mood: bad}, language: English}
  - {input: {text: not nice}, expected: {mood: bad}, language: de}
  - {input: {text: not good}, expected: {mood: bad}, language: de}
  - {name: praise <&>, input: {text: not bad}, expected: {mood: good}}
  - {input: {text: garble}, expected: {mood: good}}";

on_both_databases! {
    async fn a_draft_is_compared_with_the_published_version_case_by_case(scratch: &Scratch) {
        let world = World::new(scratch, &format!("{MOOD}\n---{CASES}"), moods).await;
        world.draft("instructions", "Be sour.".into()).await;
        let sides = json!({"sides": [{"version": 1}, {"model": "mock/other"}]});
        let estimate = world.api.post("/test-sets/s/estimate", sides.clone()).await.ok();
        assert_eq!(estimate, json!({"cases": 6, "runs": 12, "credits": 12.0, "cost": null, "has_simulations": false}));
        assert_eq!(world.model.call_count(), 0);

        let test = world.test(sides).await;
        let report = world.api.get(&format!("{test}/report")).await.ok();
        let sides = &report["test"]["sides"];
        assert_eq!((each(sides, "/version"), each(sides, "/model")), (json!([1, 2]), json!(["mock/m", "mock/other"])));
        assert_eq!((each(sides, "/score/passed"), &report["test"]["passes"]), (json!([3, 4]), &json!(true)));
        assert_eq!(report["comparison"], json!({"better": 2, "worse": 1, "same": 3, "p_value": 1.0}));
        let [before, after] = [0, 1].map(|side| &report["sides"][side]);
        assert_eq!(each(&before["languages"], "/language"), json!([null, "de", "en"]));
        assert_eq!(each(&before["languages"], "/score/passed"), json!([1, 0, 2]));
        // The fallback would have been right, but it is no answer.
        assert_eq!(after["matrices"][0]["cells"], json!([
            {"expected": "bad", "actual": "bad", "count": 3},
            {"expected": "good", "actual": null, "count": 1},
            {"expected": "good", "actual": "bad", "count": 1},
            {"expected": "good", "actual": "good", "count": 1},
        ]));
        // One answer was repaired.
        assert_eq!((&after["usage"]["input_tokens"], &after["usage"]["credits"]), (&json!(700), &json!(6.0)));

        for (query, places) in [
            ("change=worse", json!([5])),
            ("status=failed&side=0", json!([3, 4, 6])),
            ("language=de&limit=1", json!([3])),
            ("language=de&cursor=3", json!([4])),
            ("field=mood&expected=good&actual=bad", json!([5])),
            ("field=mood&actual=", json!([6])),
        ] {
            assert_eq!(each(&world.results(&test, query).await, "/place"), places, "{query}");
        }
        let worse = &world.results(&test, "change=worse").await[0]["sides"][1];
        assert_eq!(worse["grades"][0]["reason"], r#"expected "good", got "bad""#);
        let run = world.api.get(&format!("/runs/{}", worse["run"].as_str().unwrap())).await.ok();
        assert_eq!((&run["source"], &run["version"], &run["output"]), (&json!("test:s"), &json!(2), &worse["output"]));

        assert_eq!(world.api.get(&format!("{test}/export")).await.text().lines().count(), 13);
        let junit = world.api.get(&format!("{test}/junit")).await.text();
        assert!(junit.contains(r#"tests="6" failures="2" errors="0""#) && junit.contains("praise &lt;&amp;&gt;"), "{junit}");
        assert_eq!(world.api.get("/test-sets").await.ok()["items"][0]["last"], report["test"]);
        world.api.delete(&test).await.ok();
        world.api.get(&test).await.refused(404);
        world.api.stop().await;
    }

    async fn what_could_not_be_judged_never_passes_until_a_person_says_so(scratch: &Scratch) {
        let set = "{kind: test_set, name: s, agent: mood, rubric: [Is not_applicable], cases: [
            {input: {text: a}, rubric: [Says good]}, {input: {text: b}, rubric: [Says bad, Is unsure]},
            {input: {text: c}, rubric: [Is broken]}, {input: {text: d}, rubric: [Is not_applicable]},
            {input: {text: outage}}, {input: {text: e}, expected: {mood: bad}}]}";
        let world = World::new(scratch, &format!("{MOOD}\n---\n{set}"), moods).await;
        let test = world.test(json!({})).await;
        let statuses = json!(["passed", "failed", "inconclusive", "inconclusive", "inconclusive", "failed"]);
        assert_eq!(each(&world.results(&test, "").await, "/sides/0/status"), statuses);

        let overrule = async |place: u8, grade: u8, status| {
            let body = json!({"status": status, "note": "I read it."});
            world.api.put(&format!("{test}/results/{place}/sides/0/grades/{grade}"), body).await
        };
        assert_eq!(overrule(2, 1, Some("passed")).await.ok()["sides"][0]["status"], "inconclusive");
        let attempt = overrule(2, 2, Some("passed")).await.ok()["sides"][0].take();
        assert_eq!((&attempt["status"], &attempt["grades"][1]["status"]), (&json!("passed"), &json!("failed")));
        assert_eq!(attempt["grades"][1]["overruled"]["note"], "I read it.");
        assert_eq!(world.api.get(&test).await.ok()["sides"][0]["score"]["passed"], 2);
        assert_eq!(overrule(2, 1, None).await.ok()["sides"][0]["status"], "failed");
        assert!(overrule(6, 0, Some("passed")).await.refused(422).contains("only a model's grade"));
        overrule(1, 9, Some("passed")).await.refused(404);
        world.api.stop().await;
    }

    async fn exact_checks_look_at_one_field_or_at_all(scratch: &Scratch) {
        let yaml = r"
{kind: agent, name: w, model: mock/m, instructions: Write., output: {fields: {title: string, body: string}}}
---
{kind: test_set, name: s, agent: w, cases: [
  {checks: {required_words: [tents, SALE], pattern: '^See', max_length: 40, allowed_links: [shop.example]}},
  {checks: {field: title, max_length: 5}}, {checks: {field: title, required_words: [tents]}},
  {checks: {forbidden_words: [sale]}}, {checks: {allowed_links: []}}, {checks: {field: other, max_length: 5}}]}";
        let answer = json!({"title": "Big sale", "body": "See tents at https://shop.example/a"});
        let world = World::new(scratch, yaml, move |_| Play::json(answer.clone())).await;
        let results = world.results(&world.test(json!({})).await, "").await;
        assert_eq!(each(&results, "/sides/0/status"), json!(["passed", "failed", "failed", "failed", "failed", "failed"]));
        assert_eq!(results[1]["sides"][0]["grades"][0]["reason"], "it has 8 characters, and may have 5");
        world.api.stop().await;
    }

    async fn a_cancelled_test_keeps_what_was_graded_and_passes_nothing(scratch: &Scratch) {
        let latch = Latch::default();
        // Whichever case comes first: a given one might wait at the provider's gate behind those that are held.
        let (held, first) = (latch.clone(), std::sync::OnceLock::new());
        let script = move |call: &Call| match moods(call) {
            play if call.input.contains("garble") => play.behind(&held),
            play if *first.get_or_init(|| call.input.clone()) == call.input => play,
            play => play.behind(&held),
        };
        let world = World::new(scratch, &format!("{MOOD}\n---{CASES}"), script).await;
        latch.shut();
        let test = world.start(json!({})).await;
        world.api.until(&test, |test| test["done"] == 1).await;
        world.api.post(&format!("{test}/cancel"), json!({})).await.ok();
        latch.open();
        world.test(json!({})).await;
        let ended = world.api.get(&test).await.ok();
        assert_eq!(json!([ended["state"], ended["done"], ended["passes"]]), json!(["cancelled", 1, null]));
        world.api.stop().await;
    }

    async fn a_key_that_only_starts_runs_cannot_choose_what_the_agent_is(scratch: &Scratch) {
        let world = World::new(scratch, &format!("{MOOD}\n---{CASES}"), moods).await;
        let key = world.api.key_with(&[Scope::RunsStart]).await;
        let start = |body| {
            let request = world.api.bare(Method::POST, "/test-sets/s/tests").bearer_auth(&key);
            send(request.header("idempotency-key", "once").json(&body))
        };
        start(json!({"sides": [{"model": "mock/other"}]})).await.refused(403);
        start(json!({"sides": [{"spec": {"instructions": "Mine."}}]})).await.refused(403);
        start(json!({"sides": [{}, {}, {}]})).await.refused(422);
        assert_eq!(start(json!({})).await.ok()["id"], start(json!({})).await.ok()["id"]);
        world.api.stop().await;
    }
}
