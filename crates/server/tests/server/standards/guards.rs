//! Guards on an agent's output.

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{Shop, is_judge, judge};

/// Answers with what the input says after `first: `, and in a repair with what it says after `then: `.
fn parrot(call: &Call) -> Play {
    if is_judge(call) {
        return judge(call);
    }
    let whole = call.body.to_string();
    let label = if whole.contains("That was not accepted") { "then: " } else { "first: " };
    Play::text(whole.split_once(label).unwrap().1.split(['\\', '"']).next().unwrap())
}

async fn agent(shop: &Shop, more: &str) {
    shop.api.apply(&format!("{{kind: agent, name: a, model: mock/m, instructions: Say it., {more}}}")).await;
}

async fn run(shop: &Shop, first: &str, then: &str) -> Value {
    shop.api.post("/agents/a/invoke", json!({"input": {"first": first, "then": then}})).await.ok()
}

on_both_databases! {
    async fn output_that_breaks_a_guard_gets_one_repair_and_then_the_fallback(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, parrot).await;
        agent(&shop, "fallback: Sorry., guards: [{max_length: 30, forbidden_words: [cheap], allowed_links: [shop.example]}]").await;
        assert_eq!((&run(&shop, "See shop.example/a", "-").await["output"], shop.model.call_count()), (&json!("See shop.example/a"), 1));
        for bad in ["So CHEAP", "See https://other.example", &"long ".repeat(9)] {
            let before = shop.model.call_count();
            let mended = run(&shop, bad, "Fine.").await;
            assert_eq!([&mended["state"], &mended["output"]], ["succeeded", "Fine."]);
            let failed = run(&shop, bad, bad).await;
            assert_eq!([&failed["reason"], &failed["output"]], ["guard", "Sorry."]);
            assert_eq!(shop.model.call_count(), before + 4);
        }
        assert!(shop.model.calls()[2].body.to_string().contains("which is forbidden"));
        shop.api.stop().await;
    }

    async fn neither_an_earlier_answer_nor_the_fallback_gets_round_a_guard(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, parrot).await;
        agent(&shop, "fallback: '{{ input.first }}'").await;
        assert_eq!(run(&shop, "cheap", "cheap").await["output"], "cheap");
        agent(&shop, "fallback: '{{ input.first }}', guards: [{forbidden_words: [cheap]}]").await;
        assert_eq!(run(&shop, "cheap", "cheap").await["output"], Value::Null);

        for (more, fault) in [
            ("fallback: Cheap, guards: [{forbidden_words: [cheap]}]", "fallback: breaks a guard"),
            ("output: {fields: {a: string}}, guards: [{field: b, max_length: 3}]", "guards.0.field: the output has no field"),
            ("guards: [{max_lenght: 3}]", "max_lenght"),
            ("guards: [{}]", "give a length"),
        ] {
            let answer = shop.try_apply(&format!("{{kind: agent, name: b, instructions: Hi., {more}}}")).await;
            assert!(answer.refused(422).contains(fault), "{}", answer.text());
        }
        shop.api.stop().await;
    }

    async fn a_brands_forbidden_words_guard_its_agents(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, parrot).await;
        shop.api.apply("{kind: brand, name: shop, forbidden_words: [' ', cheap]}").await;
        agent(&shop, "brand: shop, fallback: Sorry.").await;
        assert_eq!(run(&shop, "Cheaper", "-").await["output"], "Cheaper");
        assert_eq!(run(&shop, "So CHEAP", "Fine.").await["output"], "Fine.");
        let failed = run(&shop, "cheap", "cheap").await;
        assert_eq!([&failed["reason"], &failed["output"]], ["guard", "Sorry."]);
        shop.api.stop().await;
    }

    async fn a_brands_words_spare_the_values_of_an_enum(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, |_: &Call| Play::json(json!({"tier": "cheap"}))).await;
        shop.api.apply("{kind: brand, name: shop, forbidden_words: [cheap]}").await;
        agent(&shop, "brand: shop, output: {fields: {tier: {type: string, enum: [cheap, dear]}}}").await;
        assert_eq!(run(&shop, "a", "b").await["output"], json!({"tier": "cheap"}));
        assert_eq!(shop.model.calls().len(), 1);
        shop.api.stop().await;
    }

    async fn a_fallback_and_its_brand_cannot_be_published_against_each_other(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, parrot).await;
        shop.api.apply("{kind: brand, name: shop, forbidden_words: [cheap]}").await;
        agent(&shop, "brand: shop, fallback: Sorry.").await;
        for yaml in [
            "{kind: agent, name: b, model: mock/m, instructions: Hi., brand: shop, fallback: Cheap}",
            "{kind: brand, name: shop, forbidden_words: [sorry]}",
        ] {
            let answer = shop.try_apply(yaml).await;
            assert!(answer.refused(422).contains("fallback: breaks the brand"), "{}", answer.text());
        }
        shop.api.stop().await;
    }

    async fn a_guard_on_a_field_leaves_the_others_alone(scratch: &Scratch) {
        let answer = |call: &Call| Play::json(json!({"note": "cheap", "tags": ["fine", if call.number == 0 { "cheap" } else { "good" }]}));
        let shop = Shop::with_model(scratch, answer).await;
        agent(&shop, "output: {fields: {note: string, tags: list}}, guards: [{field: tags, forbidden_words: [cheap]}]").await;
        assert_eq!(run(&shop, "a", "b").await["output"], json!({"note": "cheap", "tags": ["fine", "good"]}));
        assert!(shop.model.calls()[1].body.to_string().contains("tags.1: it says"));
        shop.api.stop().await;
    }

    async fn a_rule_is_judged_by_a_child_run_and_one_that_cannot_be_lets_nothing_through(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, parrot).await;
        agent(&shop, "fallback: Sorry., guards: [{rule: No guarantees.}]").await;
        let mended = run(&shop, "We promise", "We hope").await;
        assert_eq!(mended["output"], "We hope");
        let plan = shop.api.get(&format!("/runs/{}/plan", mended["id"].as_str().unwrap())).await.ok();
        let verdicts: Vec<_> = plan["runs"].as_array().unwrap()[1..].iter().map(|child| &child["run"]["output"]["verdict"]).collect();
        assert_eq!(verdicts, ["fail", "pass"]);
        for (first, then) in [("We promise", "We do promise"), ("Well, perhaps", "Fine")] {
            let failed = run(&shop, first, then).await;
            assert_eq!([&failed["reason"], &failed["output"]], ["guard", "Sorry."]);
        }
        shop.api.stop().await;
    }

    async fn a_judge_that_is_turned_away_is_asked_again_without_paying_for_the_answer_again(scratch: &Scratch) {
        let limited = |call: &Call| if call.number == 1 { Play::rate_limited(Some(std::time::Duration::from_millis(50))) } else { parrot(call) };
        let shop = Shop::with_model(scratch, limited).await;
        agent(&shop, "guards: [{rule: No guarantees.}]").await;
        assert_eq!((&run(&shop, "Hello", "-").await["output"], shop.model.call_count()), (&json!("Hello"), 3));
        assert_eq!(shop.api.get("/runs?state=queued").await.ok()["items"], json!([]));
        shop.api.stop().await;
    }

    async fn a_question_that_breaks_a_guard_is_not_asked(scratch: &Scratch) {
        let script = |call: &Call| match ["Is it cheap?", "Shall we promise?", "Which size?"].get(call.tool_results.len()) {
            _ if is_judge(call) => judge(call),
            question => Play::tool_call("ask_user", json!({"question": question})),
        };
        let shop = Shop::with_model(scratch, script).await;
        let guards = "guards: [{field: note, max_length: 3, forbidden_words: [cheap], rule: No guarantees.}]";
        agent(&shop, &format!("output: {{fields: {{note: string}}}}, {guards}")).await;
        let request = json!({"agent": "a", "objective": "Help", "mode": "interactive"});
        let started = shop.api.post("/background/conversations", request).await.ok();
        let run = shop.api.until(&format!("/runs/{}", started["run_id"].as_str().unwrap()), |run| run["state"] == "waiting").await;
        assert_eq!(run["question"]["text"], "Which size?");
        shop.api.stop().await;
    }

    async fn the_plain_answer_of_an_agent_with_tools_is_guarded(scratch: &Scratch) {
        let script = |call: &Call| match call.number {
            _ if is_judge(call) => judge(call),
            0 => Play::tool_call("mood", json!({"objective": "Feel"})),
            1 => Play::json(json!({"tone": "glad"})),
            2 => Play::text("So cheap"),
            _ => Play::text("We promise"),
        };
        let shop = Shop::with_model(scratch, script).await;
        agent(&shop, "team: [mood], fallback: Sorry., guards: [{forbidden_words: [cheap], rule: No guarantees.}]").await;
        let run = run(&shop, "a", "b").await;
        assert_eq!([&run["reason"], &run["output"]], ["guard", "Sorry."]);
        assert_eq!(shop.model.call_count(), 5);
        shop.api.stop().await;
    }
}
