//! Tracking, exporting, identifying, merging and deleting people.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{harness::Api, people::GROUPS};

async fn call(api: &Api, path: &str, body: Value) -> Value {
    api.braze(Method::POST, path, body).await.ok()
}

async fn export(api: &Api, id: &str, fields: &[&str]) -> Value {
    call(api, "/users/export/ids", json!({"external_ids": [id], "fields_to_export": fields})).await["users"]
        [0]
    .clone()
}

fn alias(name: &str) -> Value {
    json!({"alias_name": name, "alias_label": "device"})
}

on_both_databases! {
    async fn operators_edit_attributes_and_an_export_sums_up_events(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let pet = |id, kind| json!({"id": id, "kind": kind});
        let picked = |id| json!({"$identifier_key": "id", "$identifier_value": id, "$new_object": {"kind": "fox"}});
        let bought = |time| json!({"external_id": "a", "product_id": "mug", "currency": "USD", "price": 0.1, "quantity": 3, "time": time});
        api.record(json!({
            "attributes": [
                {"external_id": "a", "dob": "01/31/1990", "gone": 1, "tags": ["x", "y"], "pets": [pet(1, "cat"), pet(2, "dog")], "car": {"make": "A", "year": 1}},
                {"external_id": "a", "gone": null, "n": {"inc": -2}, "tags": {"add": ["z", "x"], "remove": ["y"]},
                 "pets": {"$add": [pet(3, "eel")], "$remove": [picked(1)], "$update": [picked(2)]}},
                {"external_id": "a", "_merge_objects": true, "car": {"year": 2}},
            ],
            "events": [{"external_id": "a", "name": "seen", "time": "2024-01-01T10:00:00:500+01:00"}],
            "purchases": [bought("2024-02-01T00:00:00Z"), bought("2024-01-01T00:00:00")],
        }))
        .await;
        assert_eq!(
            export(&api, "a", &["dob", "email", "custom_attributes", "custom_events", "purchases", "total_revenue"]).await,
            json!({
                "dob": "1990-01-31",
                "custom_attributes": {"tags": ["z", "x"], "pets": [pet(2, "fox"), pet(3, "eel")], "car": {"make": "A", "year": 2}, "n": -2},
                "custom_events": [{"name": "seen", "first": "2024-01-01T09:00:00.5Z", "last": "2024-01-01T09:00:00.5Z", "count": 1}],
                "purchases": [{"name": "mug", "first": "2024-01-01T00:00:00Z", "last": "2024-02-01T00:00:00Z", "count": 2}],
                "total_revenue": 0.6,
            })
        );
        assert_eq!(call(&api, "/users/export/ids", json!({"external_ids": ["b"]})).await["invalid_user_ids"], json!(["b"]));
        api.stop().await;
    }

    async fn a_bad_object_or_value_is_named_and_costs_neither_the_others_nor_an_opt_out(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let answer = call(&api, "/users/track", json!({
            "attributes": [
                {"external_id": "a", "email": "a@example.com", "time_zone": "Mars", "plan": "gold"},
                {"first_name": "Nobody"},
                {"external_id": "a", "plan": {"inc": 1}, "email_subscribe": "unsubscribed"},
                {"external_id": "ghost", "_update_existing_only": true},
                {"user_alias": alias("ghost")},
            ],
            "events": [{"external_id": "b", "name": "seen", "time": "soon"}, {"email": "A@example.com", "name": "seen"}],
        }))
        .await;
        let places = answer["errors"].as_array().unwrap().iter().map(|fault| format!("{} {}", fault["input_array"].as_str().unwrap(), fault["index"]));
        assert_eq!(places.collect::<Vec<_>>(), ["attributes 0", "attributes 1", "attributes 2", "attributes 4", "events 0"]);
        assert_eq!((&answer["attributes_processed"], &answer["events_processed"]), (&json!(2), &json!(1)));
        assert_eq!(api.members("").await, ["a"]);
        assert_eq!(api.members("plan = gold and email_subscribe = unsubscribed and events.seen.count = 1").await, ["a"]);
        api.stop().await;
    }

    async fn identifying_names_a_profile_or_merges_it_into_the_named_one(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        call(&api, "/users/alias/new", json!({"user_aliases": [alias("one"), alias("two")]})).await;
        api.record(json!({
            "attributes": [{"external_id": "known", "plan": "gold"}, {"user_alias": alias("two"), "plan": "free", "cart": 2}],
            "events": [{"user_alias": alias("two"), "name": "seen"}],
        }))
        .await;
        let order = |id, name| json!({"external_id": id, "user_alias": alias(name)});
        let orders = [order("new", "one"), order("known", "two"), order("known", "one"), order("x", "none"), order("new", "one")];
        let answer = call(&api, "/users/identify", json!({"aliases_to_identify": orders})).await;
        assert_eq!((&answer["aliases_processed"], &answer["errors"][0]["index"]), (&json!(3), &json!(2)));

        api.record(json!({"events": [{"user_alias": alias("two"), "name": "seen"}]})).await;
        assert_eq!(api.members("").await, ["new", "known"]);
        assert_eq!(api.members("plan = gold and cart = 2 and events.seen.count = 2").await, ["known"]);
        let taken = json!({"external_id": "known", "alias_name": "one", "alias_label": "device"});
        assert_eq!(call(&api, "/users/alias/new", json!({"user_aliases": [taken]})).await["aliases_processed"], 0);
        api.stop().await;
    }

    async fn a_merge_keeps_an_opt_out_and_carries_an_opt_in_only_with_its_number(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.record(json!({"attributes": [
            {"external_id": "a", "email": "a@example.com", "email_subscribe": "unsubscribed", "phone": "+14155550101", "sms_subscribe": "opted_in"},
            {"external_id": "b", "email": "b@example.com", "phone": "+14155550102"},
            {"external_id": "c", "phone": "+14155550103", "sms_subscribe": "opted_in", "push_tokens": [{"token": "t"}]},
            {"external_id": "d"},
        ]}))
        .await;
        let merge = |from, into| json!({"identifier_to_merge": {"external_id": from}, "identifier_to_keep": {"external_id": into}});
        let merges = json!({"merge_updates": [merge("a", "b"), merge("c", "d"), merge("a", "d"), merge("d", "d")]});
        let answer = api.braze(Method::POST, "/users/merge", merges).await;
        assert_eq!((answer.status, answer.json["errors"].as_array().unwrap().len()), (202, 1));
        assert_eq!(api.members("").await, ["b", "d"]);
        assert_eq!(api.person("b").await["reachable"], json!([]));
        assert_eq!(api.person("+14155550103").await["reachable"], json!(["sms", "push"]));
        api.stop().await;
    }

    async fn a_shared_address_deletes_one_person_or_nobody(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let email = "home@example.com";
        api.record(json!({"attributes": [{"email": email}, {"external_id": "a", "email": email}, {"external_id": "b", "email": email}]})).await;
        let delete = async |priorities: &[&str]| {
            call(&api, "/users/delete", json!({"email_addresses": [{"email": email, "prioritization": priorities}]})).await["deleted"].clone()
        };
        assert_eq!([delete(&[]).await, delete(&["identified"]).await, delete(&["unidentified"]).await], [0, 0, 1]);
        assert_eq!(call(&api, "/users/delete", json!({"external_ids": ["a", "a", "nobody"]})).await["deleted"], 1);
        assert_eq!(delete(&["unidentified"]).await, 0);
        assert_eq!(api.members("").await, ["b"]);
        api.braze(Method::POST, "/users/delete", json!({"external_ids": vec!["b"; 51]})).await.refused(400);
        api.stop().await;
    }

    async fn a_subscription_is_set_by_id_or_for_everyone_at_an_address(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(GROUPS).await;
        let at_home = |id| json!({"external_id": id, "email": "home@example.com"});
        api.record(json!({"attributes": [at_home("a"), at_home("b"), {"external_id": "c"}]})).await;
        let set = async |group: &str, state: &str, by: &str, who: Value| {
            let body = json!({"subscription_group_id": group, "subscription_state": state, by: who});
            api.braze(Method::POST, "/subscription/status/set", body).await
        };
        set("7f3c-news", "subscribed", "email", json!("Home@example.com")).await.ok();
        set("news", "subscribed", "external_id", json!(["c"])).await.ok();
        set("alerts", "subscribed", "phone", json!(["+1 415 555 0123"])).await.ok();
        assert_eq!(api.members("groups contains news").await, ["a", "b", "c"]);
        assert_eq!(api.members("groups contains alerts").await, ["+14155550123"]);
        set("news", "unsubscribed", "external_id", json!("a")).await.ok();
        assert_eq!(api.members("groups contains news").await, ["c"]);
        assert!(set("gossip", "subscribed", "external_id", json!("a")).await.refused(400).contains("gossip"));
        api.stop().await;
    }
}
