//! The exact checks.

use std::collections::BTreeSet;

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{NOTHING, Shop, broken, journey, result};

const PLANTED: &str = include_str!("planted.yaml");
/// Those that [`PLANTED`] has no room for. Each is the journey's other keys, its steps, and what must be found.
const OTHERS: &[(&str, &str, &str)] = &[
    ("entry: {type: schedule, at: '2020-01-01T09:00'}", "SAY", "schedule_over"),
    (
        "entry: {type: schedule, at: '2020-01-01T09:00', every: day}, once: true",
        "SAY",
        "repeat_without_reentry",
    ),
    ("entry: {type: schedule}, audience: orders > 99", "SAY", "empty_audience"),
    ("entry: {type: api}", "{id: a, type: message, channel: gone, body: Hi}", "valid_definition at a"),
    ("entry: {type: api}", "SAY, {id: a, type: delay, for: 1d}", "trailing_delay at a"),
    (
        "entry: {type: api}",
        "{id: a, type: agent, agent: asleep, save_as: x}, {id: b, type: context, set: {y: '{{ context.x }}'}}",
        "paused_agent at a",
    ),
    (
        "entry: {type: api}, conversions: [{event: purchase}]",
        "{id: a, type: experiment, paths: [{name: A, share: 100, next: say}, {name: B, share: 0, next: end}]}, SAY",
        "empty_variant at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: push, body: Hi}, {id: b, type: message, channel: push, body: Hi}",
        "back_to_back at b",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: text, group: offers, body: Reply STOP.}",
        "unreachable_audience at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: push, subject: LONG, body: Hi}",
        "subject_length at a",
    ),
    ("entry: {type: api}", "{id: a, type: message, channel: push, body: LONG}", "push_length at a"),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: push, body: Hi, ignore_caps: true}",
        "ignores_caps at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: mail, subject: Hi, body: '<img src=\"cid:a\"> FOOT'}",
        "image_without_alt at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: out, body: '{{ 1 | divided_by: 0 }}'}",
        "render_failure at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: message, channel: out, body: '{% if custom_attribute.orders == 99 %}Hi{% endif %}'}",
        "empty_message at a",
    ),
    (
        "entry: {type: event, event: go}",
        "{id: a, type: message, channel: out, body: 'A {{ context.prodcut }}'}",
        "unknown_property at a",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: decision, if: orders > 1, else: c}, {id: b, type: context, set: {x: 1}}, {id: c, type: message, channel: out, body: 'A {{ context.x }}'}",
        "context_on_some_paths at c",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: agent, agent: pitch, save_as: x}, {id: b, type: decision, if: context.x.line = hi, else: end}, SAY",
        "unguarded_branch at b",
    ),
    (
        "entry: {type: api}",
        "{id: a, type: agent, agent: pitch, save_as: x}, {id: b, type: context, set: {y: 'So {{ context.x.line }}'}}, {id: c, type: message, channel: out, body: 'A {{ context.y }}'}",
        "unguarded_answer at c",
    ),
];
const OPTIONAL: &str = "
kind: standard
name: strict
rulesets:
  - name: Strict
    rules:
      - {check: no_conversion}
      - {check: sandbox_channel}
      - {check: message_length, max: 5}
      - {check: allowed_links, links: [shop.example]}
      - {check: no_subscription_group}
      - {check: required_words, words: [1 Sample Street]}
";

fn spelt_out(yaml: &str) -> String {
    let yaml = yaml
        .replace("SAY", "{id: say, type: message, channel: out, body: Hi}")
        .replace("LONG", &"Long ".repeat(40));
    yaml.replace("FOOT", "{{content_blocks.${foot}}}")
}

/// With the first or the second side of each `«…¦…»`.
fn planted(side: usize) -> String {
    let mut parts = PLANTED.split(['«', '»']);
    let mut yaml = parts.next().unwrap().to_owned();
    while let Some((choice, rest)) = parts.next().zip(parts.next()) {
        yaml.extend([choice.split('¦').nth(side).unwrap(), rest]);
    }
    spelt_out(&yaml.replace("body: Hello. FOOT", "body: 'Hello. FOOT'"))
}

fn plantings() -> Vec<String> {
    let planting = |line: &str| {
        let id = line.strip_prefix("  - {id: ")?.split_once(',')?.0;
        Some(format!("{} at {id}", line.rsplit_once("} # ")?.1))
    };
    let mut all: Vec<_> = PLANTED.lines().filter_map(planting).collect();
    all.sort();
    all
}

async fn stocked(scratch: &Scratch) -> Shop {
    let shop = Shop::new(scratch).await;
    let consent = json!({"external_id": "a", "orders": 3, "first_name": "Wren", "phone": "+14155550123", "sms_subscribe": "opted_in"});
    shop.people(json!([consent, {"external_id": "b", "orders": 0}])).await;
    shop
}

async fn check_unsaved(shop: &Shop, yaml: &str) -> Value {
    let body = errand_definitions::from_yaml(yaml).unwrap();
    shop.api.post("/journeys/j/check", json!({"body": body})).await.ok()
}

on_both_databases! {
    async fn each_of_25_planted_faults_is_found_at_its_step_and_the_mended_twin_has_none(scratch: &Scratch) {
        let shop = stocked(scratch).await;
        shop.api.apply(&planted(0)).await;
        let report = shop.check().await;
        assert_eq!(plantings().len(), 25);
        assert_eq!(broken(&report), plantings());
        assert!(result(&report, "forbidden_words")["evidence"].as_str().unwrap().contains("Cheap tents"));
        assert_eq!(result(&report, "unknown_enum_value")["message"], r#"context.mood.tone is never "furious"; it is one of "glad", "sad""#);
        assert_eq!(result(&report, "push_length")["status"], "not_applicable");
        assert_eq!(report["blocks_launch"], false);

        shop.api.apply(&planted(1)).await;
        assert_eq!(broken(&shop.check().await), NOTHING);
        assert_eq!(shop.model.call_count(), 0);
        shop.api.stop().await;
    }

    async fn every_other_check_can_fail(scratch: &Scratch) {
        let shop = stocked(scratch).await;
        shop.api.apply("{kind: agent, name: asleep, instructions: Rest.}\n---\n{kind: subscription_group, name: offers, medium: sms}").await;
        shop.api.put("/definitions/agent/asleep/state", json!({"state": "paused"})).await.ok();
        shop.api.record(json!({"events": [{"external_id": "a", "name": "go", "properties": {"product": "Tent"}}]})).await;
        let mut seen = plantings();
        for (more, steps, expected) in OTHERS {
            let found = broken(&check_unsaved(&shop, &spelt_out(&format!("{{{more}, steps: [{steps}]}}"))).await);
            assert_eq!(found, [*expected], "{steps}");
            seen.extend(found);
        }
        shop.api.apply(OPTIONAL).await;
        let push = "{entry: {type: api}, steps: [{id: a, type: message, channel: push, body: 'https://other.example/?utm_source=a'}]}";
        seen.extend(broken(&check_unsaved(&shop, push).await));

        let catalogue = shop.api.get("/standards/checks").await.ok();
        let ids: BTreeSet<_> = catalogue["checks"].as_array().unwrap().iter().map(|check| check["id"].as_str().unwrap()).collect();
        assert_eq!(seen.iter().map(|found| found.split(' ').next().unwrap()).collect::<BTreeSet<_>>(), ids);
        let docs = include_str!("../../../../../docs/standards.md");
        assert_eq!(ids.iter().find(|id| !docs.contains(&format!("`{id}`"))), None);
        shop.api.stop().await;
    }

    async fn values_that_only_an_entry_will_bring_raise_no_alarm(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let body = "{% if context.total > 50 %}Thanks{% endif %} <a href=\"{{ context.url }}\">a</a> {{ context.total | plus: 1 }} \
                    https://shop.example/p/{{ context.item.id }}?utm_source=e {% for it in context.items %}{{ it.name }}{% endfor %} FOOT";
        let message = json!({"id": "a", "type": "message", "channel": "mail", "subject": "{{ context.title }}", "body": spelt_out(body)});
        let count = json!({"id": "b", "type": "context", "set": {"total": "{{ context.total | plus: 1 }}"}, "types": {"total": "number"}});
        let yaml = json!({"entry": {"type": "api"}, "steps": [count, message]}).to_string();
        assert_eq!(broken(&check_unsaved(&shop, &yaml).await), NOTHING);
        shop.api.stop().await;
    }

    async fn any_half_typed_journey_gets_an_answer(scratch: &Scratch) {
        let (shop, mut random) = (stocked(scratch).await, fastrand::Rng::with_seed(25));
        let unreadable = shop.api.post("/journeys/j/check", json!({"body": {"steps": 3}})).await.ok();
        assert_eq!(broken(&unreadable), ["valid_definition"]);
        let mut whole = errand_definitions::from_yaml(&planted(0)).unwrap();
        whole.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "name");
        let all = whole["steps"].as_array().unwrap().clone();
        for _ in 0..25 {
            // Repeats, circles and links to nowhere.
            let mut steps: Vec<_> = (0..random.usize(..12)).map(|_| random.choice(&all).unwrap().clone()).collect();
            for index in 0..steps.len() / 2 {
                steps[2 * index + 1]["next"] = random.choice(&steps).unwrap()["id"].clone();
            }
            whole["steps"] = steps.into();
            let report = shop.api.post("/journeys/j/check", json!({"body": whole})).await.ok();
            assert!(report["results"].as_array().unwrap().len() > 25);
        }
        shop.api.stop().await;
    }

    async fn a_standard_changes_a_check_within_its_scope(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply(&journey("draft", &[("a", "A bargain at http://shop.example"), ("b", "Hi")])).await;
        assert_eq!(broken(&shop.check().await), ["insecure_link at a", "untracked_link at a"]);
        shop.api.apply("{kind: standard, name: s, rulesets: [
            {use: links, rules: [{check: untracked_link, severity: off}, {check: insecure_link, severity: fail}]},
            {name: Campaigns, scope: campaign, rules: [{id: word, check: forbidden_words, words: [bargain]}]}]}").await;
        let report = shop.check().await;
        assert_eq!(broken(&report), ["insecure_link at a"]);
        assert_eq!([&result(&report, "insecure_link")["status"], &result(&report, "word")["status"]], ["fail", "not_applicable"]);
        shop.api.apply(&journey("draft", &[("a", "A bargain")])).await;
        assert_eq!(broken(&shop.check().await), ["word at a"]);

        for (rule, fault) in [
            ("{check: spelling}", "rulesets.0.rules.0.check: unknown check \"spelling\""),
            ("{check: allowed_links}", "links: this check needs it"),
            ("{check: shouting, max: 3}", "max: this rule does not take it"),
            ("{check: allowed_links, links: ['a b']}", "is not a host"),
            ("{check: shouting, rule: Be calm.}", "give either"),
        ] {
            let answer = shop.try_apply(&format!("{{kind: standard, name: s, rulesets: [{{name: A, rules: [{rule}]}}]}}")).await;
            assert!(answer.refused(422).contains(fault), "{}", answer.text());
        }
        shop.api.stop().await;
    }
}
