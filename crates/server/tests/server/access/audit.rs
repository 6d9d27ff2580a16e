//! The entries that routes leave in the audit log.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{cookies, from_console, join};
use crate::harness::{Api, send};

fn column<'a>(page: &'a Value, name: &str) -> Vec<&'a str> {
    page["items"].as_array().unwrap().iter().map(|entry| entry[name].as_str().unwrap()).collect()
}

on_both_databases! {
    async fn a_change_is_logged_by_name_and_nothing_else_is(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let joined = join(&api, "admin").await;
        let provider = json!({"type": "openai-compatible", "base_url": api.url, "api_key": "sample-secret"});
        let save = |after: u8| {
            let request = from_console(&api, Method::PUT, "/definitions/provider/shop").header("cookie", cookies(&joined));
            send(request.json(&json!({"body": provider, "after": after, "publish": true})))
        };
        save(0).await.ok();
        save(7).await.refused(409);
        api.post("/definitions/apply", json!({"yaml": "{kind: agent, name: a, instructions: Hi}", "dry_run": true})).await.ok();
        api.get("/definitions/provider/shop").await.ok();

        let log = api.get("/audit").await;
        assert!(!log.text().contains("sample-secret"));
        let log = log.ok();
        assert_eq!(column(&log, "target")[..3], ["provider/shop", "admin@example.com", "admin@example.com"]);
        assert_eq!(column(&log, "action")[1..], ["Accept an invitation", "Invite a person", "Create an API key"]);
        assert_eq!((&log["items"][0]["actor"], column(&log, "actor_name")[0]), (&joined.json["id"], "Sample admin"));
        api.stop().await;
    }

    async fn the_log_is_paged_within_its_filter(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for name in ["shop 1", "other", "shop 2", "shop 3"] {
            api.post("/keys", json!({"name": name})).await.ok();
        }
        let first = api.get("/audit?search=SHOP&limit=2").await.ok();
        assert_eq!(column(&first, "target"), ["shop 3", "shop 2"]);
        let cursor = first["next_cursor"].as_str().unwrap();
        let second = api.get(&format!("/audit?search=SHOP&limit=2&cursor={cursor}")).await.ok();
        assert_eq!((column(&second, "target"), &second["next_cursor"]), (vec!["shop 1"], &Value::Null));
        assert_eq!(column(&api.get("/audit?actor=cli").await.ok(), "actor_name"), ["test"]);
        api.stop().await;
    }
}
