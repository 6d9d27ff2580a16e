//! Finding, changing and erasing people, and the order of their events.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Row};

use super::{Ear, GROUPS};
use crate::harness::Api;

/// The tables in which any text column holds `text`.
async fn tables_holding(api: &Api, scratch: &Scratch, text: &str) -> Vec<String> {
    let columns = if scratch.is_postgres() {
        "SELECT CAST(table_name AS TEXT), CAST(column_name AS TEXT) FROM information_schema.columns
         WHERE table_schema = 'public' AND data_type = 'text'"
    } else {
        "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
         WHERE t.type = 'table' AND c.type = 'TEXT'"
    };
    let (db, mut tables) = (api.app.db().reader(), Vec::new());
    for row in sqlx::query(columns).fetch_all(db).await.unwrap() {
        let (table, column): (String, String) = (row.get(0), row.get(1));
        let sql = format!("SELECT 1 FROM {table} WHERE \"{column}\" LIKE $1");
        let found =
            sqlx::query(AssertSqlSafe(sql)).bind(format!("%{text}%")).fetch_optional(db).await.unwrap();
        tables.extend(found.map(|_| table));
    }
    tables
}

async fn walk(api: &Api, path: &str, field: &str) -> Vec<Value> {
    let (mut all, mut page) = (Vec::new(), api.get(path).await.ok());
    loop {
        all.extend(page["items"].as_array().unwrap().iter().map(|item| item[field].clone()));
        let Some(cursor) = page["next_cursor"].as_str() else { return all };
        page = api.get(&format!("{path}&cursor={cursor}")).await.ok();
    }
}

on_both_databases! {
    async fn a_person_is_added_changed_and_found_by_any_name(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let attributes = json!({
            "first_name": "<b>O'Neil & Co</b>", "email": " Ada@Example.com", "country": "GB",
            "phone": "020 7946 0018", "time_zone": "London", "plan": "gold", "note": "a\u{0}b\tc\nd",
        });
        let added = api.post("/profiles", json!({"external_id": "a-1", "attributes": attributes})).await.ok();
        assert_eq!(
            added["attributes"],
            json!({
                "first_name": "<b>O'Neil & Co</b>", "email": "Ada@Example.com", "country": "GB",
                "phone": "+442079460018", "time_zone": "Europe/London", "plan": "gold", "note": "a\u{0}b\tc\nd",
            })
        );
        api.post("/profiles", json!({"external_id": "a-1"})).await.refused(409);
        api.post("/profiles", json!({"external_id": "b-2"})).await.ok();
        for search in ["a-1", "ada@example.COM", "+44 20 7946 0018", "neil ada"] {
            assert_eq!(api.person(search).await["id"], added["id"], "{search}");
        }
        assert_eq!(api.members("note contains c").await, ["a-1"]);

        let path = api.person_path("a-1").await;
        let bad = api.patch(&path, json!({"attributes": {"plan": "lead", "email": "nobody"}})).await;
        assert!(bad.refused(422).contains("\"nobody\" is not an email address"));
        assert_eq!(api.person("a-1").await["attributes"]["plan"], "gold");
        let changed = api.patch(&path, json!({"attributes": {"plan": null, "email": "new@example.com"}})).await.ok();
        assert_eq!(changed["attributes"].get("plan"), None);
        assert_eq!(api.get("/profiles?search=ada@example.com").await.ok()["items"], json!([]));
        api.patch("/profiles/99", json!({"attributes": {}})).await.refused(404);
        api.stop().await;
    }

    async fn pages_of_people_and_of_a_timeline_miss_and_repeat_nothing(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let people: Vec<_> = (0..200).map(|n| json!({"external_id": n.to_string(), "rare": n % 23 == 0})).collect();
        // Several share each time, and they arrive out of order.
        let day = |n: usize| 1 + n * 7 % 5;
        let event = |n| json!({"external_id": "0", "name": format!("e{n}"), "time": format!("2024-01-0{}T00:00:00Z", day(n))});
        api.record(json!({"attributes": people, "events": (0..20).map(event).collect::<Vec<_>>()})).await;

        let ids = |step| (0..200).step_by(step).rev().map(|n| json!(n.to_string())).collect::<Vec<_>>();
        assert_eq!(walk(&api, "/profiles?limit=33", "external_id").await, ids(1));
        assert_eq!(walk(&api, "/profiles?limit=2&where=rare%3Dtrue", "external_id").await, ids(23));
        let mut order: Vec<_> = (0..20).collect();
        order.sort_by_key(|&n| std::cmp::Reverse((day(n), n)));
        let timeline = format!("{}/timeline?limit=3", api.person_path("0").await);
        assert_eq!(walk(&api, &timeline, "name").await, order.iter().map(|n| json!(format!("e{n}"))).collect::<Vec<_>>());
        api.stop().await;
    }

    async fn changes_apply_and_are_heard_in_the_order_accepted(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let ear = Ear::on(&api);
        api.record(json!({
            "purchases": [{"external_id": "a", "product_id": "mug", "currency": "USD", "price": 2.5}],
            "events": [{"external_id": "a", "name": "first"}, {"external_id": "a", "name": "backdated", "time": "2020-01-01"}],
            "attributes": [{"external_id": "a", "n": 1}, {"external_id": "a", "n": {"inc": 2}}, {"external_id": "a", "n": 3}],
        }))
        .await;
        let heard: Vec<_> = ear.take().into_iter().map(|(name, _)| name).collect();
        assert_eq!(heard, ["changed", "changed", "first", "backdated", "purchase"]);
        api.stop().await;
    }

    async fn two_nodes_make_one_profile_of_each_person_and_lose_no_increment(scratch: &Scratch) {
        let nodes = [Api::start(scratch).await, Api::start(scratch).await];
        let mut random = fastrand::Rng::with_seed(5);
        let requests = (0..24).map(|request| {
            let mut objects: Vec<_> = (0..30).map(|n| json!({"external_id": format!("p{n}"), "n": {"inc": 1}})).collect();
            random.shuffle(&mut objects);
            nodes[request % 2].record(json!({"attributes": objects}))
        });
        futures_util::future::join_all(requests).await;
        assert_eq!(nodes[0].size("count", "n = 24").await, json!({"people": 30, "of": 30, "exact": true}));
        for node in nodes {
            node.stop().await;
        }
    }

    async fn erasing_leaves_nothing_but_the_opt_out(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(GROUPS).await;
        api.record(json!({
            "attributes": [
                {"external_id": "zq-id", "email": "zq@example.com", "first_name": "zq", "email_subscribe": "unsubscribed",
                 "push_tokens": [{"token": "zq-token"}], "phone": "+14155550123", "sms_subscribe": "opted_in"},
                {"external_id": "other"},
            ],
            "events": [{"external_id": "zq-id", "name": "searched", "properties": {"for": "zq"}}],
        }))
        .await;
        assert!(tables_holding(&api, scratch, "zq").await.contains(&"activity".into()));
        let path = api.person_path("zq-id").await;
        api.delete(&path).await.ok();
        api.delete(&path).await.refused(404);
        for trace in ["zq", "4155550123"] {
            assert_eq!(tables_holding(&api, scratch, trace).await, [""; 0]);
        }
        assert_eq!(api.post("/audiences/count", json!({})).await.ok()["people"], 1);

        api.record(json!({"attributes": [{"external_id": "back", "email": "ZQ@example.com", "phone": "+14155550123"}]})).await;
        let back = api.person("back").await;
        assert_eq!((&back["reachable"], &back["consent"][0]["state"]), (&json!([]), &json!("unsubscribed")));
        assert_ne!(api.person_path("back").await, path);
        api.stop().await;
    }
}
