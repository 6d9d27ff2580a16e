//! Messages as real people would get them, with what agents have really answered.

use errand_testkit::{Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{NOTHING, Shop, broken, journey, result};

on_both_databases! {
    async fn a_link_that_breaks_only_for_someone_with_missing_data_is_found(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let whole = (0..40).map(|n| json!({"external_id": format!("p{n}"), "store": "north"}));
        shop.people(whole.collect()).await;
        shop.api.apply(&journey("draft", &[("a", "https://{{ custom_attribute.${store} }}.shop.example/?utm_source=e")])).await;
        assert_eq!(broken(&shop.check().await), ["missing_default at a"]);

        shop.people(json!([{"external_id": "odd", "store": "north.."}, {"external_id": "x", "store": "a"}, {"external_id": "y", "store": "b"}])).await;
        shop.api.skip_profile_ids().await;
        let report = shop.check().await;
        assert_eq!(broken(&report), ["malformed_link at a", "missing_default at a"]);
        assert_eq!(result(&report, "malformed_link")["profile"], shop.api.person("odd").await["id"]);
        shop.api.stop().await;
    }

    async fn what_an_agent_has_answered_is_checked_until_it_changes(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, |_| Play::json(json!({"line": "So cheap"}))).await;
        shop.api.apply("{kind: journey, name: j, entry: {type: api}, steps: [{id: ask, type: agent, agent: pitch, save_as: it},
            {id: say, type: message, channel: out, body: \"{{ context.it.line | default: 'Hi' }}\"}]}").await;
        assert_eq!(broken(&shop.check().await), NOTHING);
        shop.api.post("/agents/pitch/invoke", json!({"input": {"a": 1}})).await.ok();
        assert_eq!(result(&shop.check().await, "forbidden_words")["evidence"], "So cheap");

        let guarded = "{kind: agent, name: pitch, model: mock/m, instructions: Sell., output: {fields: {line: string}}";
        shop.api.apply(&format!("{guarded}, guards: [{{forbidden_words: [cheap]}}]}}")).await;
        assert_eq!(broken(&shop.check().await), NOTHING);
        shop.api.apply(&format!("{guarded}, fallback: {{line: Cheap today}}}}")).await;
        assert_eq!(broken(&shop.check().await), ["forbidden_words at say"]);
        shop.api.stop().await;
    }

    async fn text_that_nobody_in_the_sample_gets_is_checked_too(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply("{kind: standard, name: s, model: mock/m, rulesets: [{name: Voice, scope: message_step,
            rules: [{id: calm, rule: No guarantees.}, {check: allowed_links, links: [shop.example]}]}]}").await;
        let rarely = |text: &str| format!("Hi {{% if context.plan == 'vip' %}}{text}{{% endif %}}");
        for (body, expected) in [
            (rarely("We promise"), &["calm at a"][..]),
            (rarely("<a href='https://other.example/{{ context.id }}'>Go</a>"), &["allowed_links at a"]),
            (rarely("https://{{ context.store }}.shop.example or https://shop{{ context.ending }}"), &[]),
            (rarely("{{ context.it.line }}"), &["unguarded_answer at a"]),
            (rarely("{% if context.it %}{{ context.it.line }}{% endif %}"), &[]),
            ("{% if context.total > 5 %}htp://shop.example{% endif %}".into(), &["malformed_link at a"]),
            ("{{ context.ti.line }}".into(), &["unset_context at a"]),
        ] {
            let steps = json!([
                {"id": "ask", "type": "agent", "agent": "pitch", "save_as": "it"},
                {"id": "a", "type": "message", "channel": "out", "body": body},
            ]);
            shop.api.apply(&json!({"kind": "journey", "name": "j", "entry": {"type": "api"}, "steps": steps}).to_string()).await;
            let found: Vec<_> = broken(&shop.evaluate().await).into_iter().filter(|it| it.ends_with(" at a")).collect();
            assert_eq!(found, expected, "{body}");
        }
        shop.api.apply(&journey("draft", &[("a", "{% abort_message('No') %}Hi")])).await;
        assert_eq!(result(&shop.check().await, "allowed_links")["status"], "warning");
        shop.api.apply("{kind: journey, name: j, entry: {type: api}, steps: [{id: a, type: message, channel: mail, body: '<p>We promise</p>', text: Hi}]}").await;
        assert_eq!(result(&shop.evaluate().await, "calm")["status"], "fail");
        shop.api.stop().await;
    }

    async fn erasing_a_person_takes_their_words_from_history_and_leaves_the_fail(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.people(json!([{"external_id": "a", "first_name": "Dunlin cheap"}])).await;
        shop.api.apply("{kind: standard, name: s, required: true, model: mock/m, rulesets: [{name: Voice, scope: message_step, rules: [{id: calm, rule: No promises.}]}]}").await;
        let messages = [("a", "We promise, {{ ${first_name} | default: 'you' }}")];
        shop.api.apply(&journey("draft", &messages)).await;
        let path = format!("/evaluations/{}", shop.evaluate().await["id"].as_str().unwrap());
        let kept = shop.api.get(&path).await.ok();
        assert_eq!(result(&kept, "forbidden_words")["evidence"], "We promise, Dunlin cheap");
        assert!(!shop.try_apply(&journey("live", &messages)).await.refused(422).contains("Dunlin"));

        shop.api.braze(Method::POST, "/users/delete", json!({"external_ids": ["a"]})).await.ok();
        let kept = shop.api.get(&path).await;
        assert_eq!(broken(&kept.json), ["calm at a", "forbidden_words at a"]);
        for answer in [kept.text(), shop.api.get("/runs").await.text(), shop.check().await.to_string()] {
            assert!(!answer.contains("Dunlin"), "{answer}");
        }
        assert_eq!(broken(&shop.check().await), ["calm at a"]);
        shop.api.stop().await;
    }
}
