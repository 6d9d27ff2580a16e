//! Filters over people, and segments.

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::Api;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

async fn at_a_standstill(scratch: &Scratch) -> Api {
    Api::start_with(scratch, Options::default(), Clock::new(|| NOW)).await
}

fn hours_ago(hours: i64) -> Timestamp {
    NOW - SignedDuration::from_hours(hours)
}

/// A person as the test knows them, apart from the product.
struct Known {
    score: Option<i64>,
    plan: Option<&'static str>,
    /// How many hours ago.
    visits: Vec<i64>,
}

type Rule = Box<dyn Fn(&Known) -> bool>;

fn random_filter(random: &mut fastrand::Rng, depth: usize) -> (String, Rule) {
    let (n, plan) = (random.i64(0..5), ["free", "gold"][random.usize(..2)]);
    let within = |one: &Known, hours| one.visits.iter().filter(|&&ago| ago <= hours).count() as i64;
    match random.u8(if depth == 0 { 0..8 } else { 5..14 }) {
        0 => (format!("score < {n}"), Box::new(move |one| one.score.is_some_and(|score| score < n))),
        1 => (format!("score != {n}"), Box::new(move |one| one.score != Some(n))),
        2 => (format!("plan = {plan}"), Box::new(move |one| one.plan == Some(plan))),
        3 => ("plan is blank".into(), Box::new(|one| one.plan.is_none())),
        4 => (format!("events.visit.count >= {n}"), Box::new(move |one| one.visits.len() as i64 >= n)),
        5 => (format!("events.visit.count_2d < {n}"), Box::new(move |one| within(one, 48) < n)),
        6 => ("events.visit.last within last 24 hours".into(), Box::new(move |one| within(one, 24) > 0)),
        7 => ("segment = high".into(), Box::new(|one| one.score.is_some_and(|score| score > 2))),
        8 | 9 => {
            let (text, rule) = random_filter(random, depth - 1);
            (format!("not ({text})"), Box::new(move |one| !rule(one)))
        }
        joint => {
            let ((left, first), (right, second)) =
                (random_filter(random, depth - 1), random_filter(random, depth - 1));
            if joint < 12 {
                (format!("({left}) and ({right})"), Box::new(move |one| first(one) && second(one)))
            } else {
                (format!("({left}) or ({right})"), Box::new(move |one| first(one) || second(one)))
            }
        }
    }
}

on_both_databases! {
    async fn an_unset_value_matches_only_is_blank_and_the_negative_operators(scratch: &Scratch) {
        let api = at_a_standstill(scratch).await;
        api.record(json!({"attributes": [{"external_id": "unset"}, {"external_id": "removed", "x": 1}, {"external_id": "removed", "x": null}]})).await;
        for (operators, people) in [
            (&["= 0", "< 5", "<= 0", "> -1", "= false", "in (0, a)", "contains a", "starts with a", "matches .*",
               "before now", "after 1970-01-01", "within last 5 days", "is not blank"][..], 0),
            (&["is blank", "!= 0", "not in (0, a)", "does not contain a", "does not start with a", "does not match .*"], 2),
        ] {
            for (field, operator) in ["x", "first_name", "x.y", "sms_subscribe", "events.visit.last"].iter().flat_map(|field| operators.iter().map(move |operator| (field, operator))) {
                assert_eq!(api.size("count", &format!("{field} {operator}")).await["people"], people, "{field} {operator}");
            }
        }
        assert_eq!(api.size("count", "events.visit.count = 0").await["people"], 2);
        api.stop().await;
    }

    async fn today_is_the_persons_or_else_the_workspaces(scratch: &Scratch) {
        // It is 08:00 on January 15 in UTC, and still the 14th in Honolulu.
        let api = at_a_standstill(scratch).await;
        api.apply("{kind: workspace, name: default, time_zone: Pacific/Honolulu}").await;
        api.record(json!({"attributes": [
            {"external_id": "a", "dob": "1990-01-14"},
            {"external_id": "b", "dob": "1990-01-15"},
            {"external_id": "c", "dob": "1990-01-14", "time_zone": "Europe/Oslo"},
            {"external_id": "d", "dob": "1990-01-15", "time_zone": "Europe/Oslo"},
        ]}))
        .await;
        assert_eq!(api.members("dob anniversary today").await, ["a", "d"]);
        assert_eq!(api.size("count", "created_at = 2027-01-15").await["people"], 2);
        let found = api.get("/profiles?search=a&where=dob+anniversary+today").await.ok();
        assert_eq!(found["items"][0]["external_id"], "a", "{found}");

        let fields = json!([{"name": "id", "type": "string"}, {"name": "due", "type": "time"}]);
        let catalogs = json!({"catalogs": [{"name": "bills", "description": "", "fields": fields}]});
        api.braze(Method::POST, "/catalogs", catalogs).await.ok();
        let items = json!({"items": [{"id": "now", "due": "2027-01-14"}, {"id": "next", "due": "2027-01-15"}]});
        api.braze(Method::POST, "/catalogs/bills/items", items).await.ok();
        let due = api.get("/catalogs/bills/items?filter=due+%3D+today").await.ok();
        assert_eq!(due["items"][0]["id"], "now", "{due}");
        api.stop().await;
    }

    async fn revenue_follows_the_exchange_rates_and_a_purchase_keeps_its_own_price(scratch: &Scratch) {
        let api = at_a_standstill(scratch).await;
        api.apply("{kind: workspace, name: default, exchange_rates: {JPY: 0.0067}}").await;
        let bought = |currency, price| json!({"external_id": "a", "product_id": "mug", "currency": currency, "price": price});
        api.record(json!({"purchases": [bought("USD", 10), bought("jpy", 3000)]})).await;
        assert_eq!(api.members("events.purchase.revenue = 30.1 and events.purchase.count = 2").await, ["a"]);
        let kept = sqlx::query_scalar("SELECT COUNT(*) FROM activity WHERE properties LIKE '%\"price\":3000%'");
        assert_eq!(kept.fetch_one(api.app.db().reader()).await.ok(), Some(1_i64));
        let typo = json!({"yaml": "{kind: workspace, name: default, exchange_rates: {yen: 0.0067}}"});
        assert!(api.post("/definitions/apply", typo).await.refused(422).contains("such as EUR"));
        api.stop().await;
    }

    async fn filters_read_revenue_nested_values_and_attributes_with_reserved_names(scratch: &Scratch) {
        let api = at_a_standstill(scratch).await;
        let bought = |id, price, hours| json!({"external_id": id, "product_id": "mug", "currency": "USD", "price": price, "quantity": 3, "time": hours_ago(hours)});
        api.record(json!({
            "attributes": [{"external_id": "a", "pets": [{"kind": "cat"}], "segment": "retail", "created_at": "2020-01-01"}],
            "purchases": [bought("a", 0.1, 1), bought("a", 50.0, 25), bought("b", 20.0, 2)],
        }))
        .await;
        for (filter, members) in [
            ("events.purchase.revenue = 150.3", "a"),
            ("events.purchase.revenue_1d > 1", "b"),
            ("events.purchase.first before 1 day ago", "a"),
            ("pets.kind = cat", "a"),
            ("custom_attribute.segment = retail and custom_attribute.created_at before 2021-01-01", "a"),
        ] {
            assert_eq!(api.members(filter).await, [members], "{filter}");
        }
        let fields = api.get("/profile-fields").await.ok();
        let names: Vec<_> = fields["attributes"].as_array().unwrap().iter().map(|one| &one["field"]).collect();
        assert_eq!(names, ["custom_attribute.created_at", "pets", "custom_attribute.segment"]);
        let typo = api.post("/audiences/count", json!({"where": "events.purchase.total > 1"})).await;
        assert!(typo.refused(422).contains("count, revenue, first or last"));
        api.stop().await;
    }

    async fn a_segment_may_use_others_but_not_itself(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.record(json!({"attributes": [{"external_id": "a", "n": 1}, {"external_id": "b", "n": 2}, {"external_id": "c"}]})).await;
        api.apply("{kind: segment, name: some, where: n > 0}\n---\n{kind: segment, name: one, where: segment = some and n != 2}").await;
        assert_eq!(api.members("segment != one").await, ["b", "c"]);
        assert_eq!(api.person("a").await["segments"], json!(["one", "some"]));
        for (filter, fault) in [("segment = one", "depend on itself"), ("segment = nope", "nope"), ("context.x = 1", "only in a journey")] {
            let yaml = format!("{{kind: segment, name: some, where: {filter}}}");
            assert!(api.post("/definitions/apply", json!({"yaml": yaml})).await.refused(422).contains(fault), "{filter}");
        }
        api.put("/definitions/segment/some/state", json!({"state": "archived"})).await.refused(409);
        api.stop().await;
    }

    async fn random_filters_pick_the_same_people_by_list_by_count_and_one_by_one(scratch: &Scratch) {
        let (api, mut random) = (at_a_standstill(scratch).await, fastrand::Rng::with_seed(11));
        api.apply("{kind: segment, name: high, where: score > 2}").await;
        let people: Vec<_> = (0..40)
            .map(|_| Known {
                score: random.bool().then(|| random.i64(0..5)),
                plan: [None, Some("free"), Some("gold")][random.usize(..3)],
                visits: (0..random.usize(..5)).map(|_| random.i64(0..8) * 12).collect(),
            })
            .collect();
        let each = || people.iter().enumerate();
        let attributes: Vec<_> = each().map(|(n, one)| json!({"external_id": n, "score": one.score, "plan": one.plan})).collect();
        let visit = |n, ago| json!({"external_id": n, "name": "visit", "time": hours_ago(ago)});
        let events: Vec<_> = each().flat_map(|(n, one)| one.visits.iter().map(move |&ago| visit(n, ago))).collect();
        api.record(json!({"attributes": attributes, "events": events})).await;

        for _ in 0..40 {
            let (filter, rule) = random_filter(&mut random, 3);
            let wanted: Vec<_> = each().filter(|(_, one)| rule(one)).map(|(n, _)| n.to_string()).collect();
            assert_eq!(api.members(&filter).await, wanted, "{filter}");
            assert_eq!(api.size("estimate", &filter).await, json!({"people": wanted.len(), "of": 40, "exact": true}));
            api.apply(&json!({"kind": "segment", "name": "drawn", "where": filter}).to_string()).await;
            let n = random.usize(..40);
            let segments = api.person(&n.to_string()).await["segments"].clone();
            assert_eq!(segments.as_array().unwrap().contains(&json!("drawn")), rule(&people[n]), "{n}: {filter}");
        }
        api.stop().await;
    }

    async fn a_large_audience_is_estimated_from_a_fair_sample(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for start in [0, 7000, 14_000] {
            let person = |n| json!({"external_id": n, "n": n, "even": n % 2 == 0});
            api.record(json!({"attributes": (start..start + 7000).map(person).collect::<Vec<Value>>()})).await;
        }
        for (filter, people) in [("n < 3000", 3000), ("even = true", 10_500), ("n >= 0", 21_000)] {
            assert_eq!(api.size("count", filter).await, json!({"people": people, "of": 21_000, "exact": true}));
            let estimate = api.size("estimate", filter).await;
            assert_eq!(estimate["exact"], false);
            assert!((estimate["people"].as_i64().unwrap() - people).abs() <= 300, "{filter}: {estimate}");
        }
        assert_eq!(api.members("n < 2").await, ["0", "1"]);
        api.stop().await;
    }
}
