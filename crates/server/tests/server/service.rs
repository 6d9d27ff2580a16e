//! The server itself: errors, limits, live updates, files and shutdown.

use std::time::Duration;

use errand_server::{Assets, Options};
use errand_store::Clock;
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    agents::{invoke, judge, with_triage},
    harness::{Api, DOCUMENT, send},
};

#[test]
fn the_committed_document_is_current() {
    let committed: Value = serde_json::from_str(include_str!("../../../../docs/openapi.json")).unwrap();
    assert!(committed == *DOCUMENT, "docs/openapi.json is stale: run scripts/api-types");
}

#[test]
fn names_in_the_document_are_unique() {
    let routes =
        DOCUMENT["paths"].as_object().unwrap().values().flat_map(|path| path.as_object().unwrap().values());
    let mut ids: Vec<_> = routes.map(|route| route["operationId"].as_str().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None);
    // Where two types have one name, the generator numbers the second.
    let mut schemas = DOCUMENT["components"]["schemas"].as_object().unwrap().keys();
    assert_eq!(schemas.find(|name| name.ends_with(|c: char| c.is_ascii_digit())), None);
}

async fn hears(events: &mut reqwest::Response, topic: &str) {
    let mut heard = String::new();
    while !heard.contains(&format!("event: {topic}\n")) {
        let chunk = tokio::time::timeout(Duration::from_secs(30), events.chunk()).await;
        assert!(chunk.is_ok(), "no {topic} event came");
        heard += std::str::from_utf8(&chunk.unwrap().unwrap().unwrap()).unwrap();
    }
}

on_both_databases!(
    async fn every_refusal_has_the_one_shape(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let check = |body: String| {
            send(
                api.request(Method::POST, "/definitions/check")
                    .header("content-type", "application/json")
                    .body(body),
            )
        };
        let answers = [
            ("not_found", api.get("/nothing").await),
            ("method_not_allowed", api.delete("/agents").await),
            ("bad_request", check("{".into()).await),
            ("invalid", check("{\"kind\": 1}".into()).await),
            ("bad_request", check(format!("{{\"body\": {{\"a\": {}", "[".repeat(100_000))).await),
            ("too_large", check(" ".repeat(10_000_001)).await),
            (
                "unsupported_media_type",
                send(api.request(Method::POST, "/definitions/check").body("{}")).await,
            ),
            ("bad_request", api.get("/definitions/agent/a%00").await),
        ];
        for (code, answer) in answers {
            assert_eq!(answer.json["error"]["code"], code, "{}", answer.text());
        }
        assert_eq!(send(api.client.get(format!("{}/healthz", api.url))).await.ok(), json!({"ok": true}));
    }

    async fn changes_are_announced_from_any_node(scratch: &Scratch) {
        let model = judge();
        let (api, other_node) = (with_triage(scratch, &model).await, Api::start(scratch).await);
        let mut events = api.request(Method::GET, "/events").send().await.unwrap();
        hears(&mut events, "definitions").await;
        invoke(&other_node, "Good").await;
        hears(&mut events, "runs").await;
        other_node.apply("{kind: brand, name: b}").await;
        hears(&mut events, "definitions").await;
        api.stop().await;
        events.bytes().await.unwrap();
    }

    async fn a_shutdown_answers_the_requests_in_flight(scratch: &Scratch) {
        let model =
            ModelServer::start(|_| Play::json(json!({"mood": "glad"})).after(Duration::from_millis(400)));
        let api = with_triage(scratch, &model).await;
        let waiting = tokio::spawn(send(
            api.request(Method::POST, "/agents/triage/invoke").json(&json!({"input": {"text": "a"}})),
        ));
        api.post("/agents/b/preview", json!({"body": {"model": "mock/m", "instructions": "Hi"}})).await.ok();
        while model.call_count() < 2 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        api.stop().await;
        assert_eq!(waiting.await.unwrap().ok()["state"], "succeeded");

        let ended = Api::start(scratch).await.get("/runs?state=succeeded").await.ok();
        assert_eq!((ended["items"].as_array().unwrap().len(), model.call_count()), (2, 2));
    }

    async fn the_console_is_one_page_and_its_files(scratch: &Scratch) {
        let console = Assets::new(|path| {
            assert!(!path.contains(".."), "{path}");
            ["index.html", "assets/a-1.js"].contains(&path).then(|| path.as_bytes().to_vec().into())
        });
        let api = Api::start_with(scratch, Options { console, ..Options::default() }, Clock::default()).await;
        let get = |path: &str| send(api.client.get(format!("{}{path}", api.url)));
        for page in ["/", "/agents/a.b", "/%2E%2E%2Fsecret", "//etc/passwd"] {
            let answer = get(page).await;
            assert_eq!(
                (&*answer.text(), answer.headers["cache-control"].to_str().unwrap()),
                ("index.html", "no-cache")
            );
        }
        let script = get("/assets/a-1.js").await;
        assert_eq!(script.headers["content-type"], "text/javascript");
        assert!(script.headers["cache-control"].to_str().unwrap().contains("immutable"));
        get("/assets/a-0.js").await.refused(404);
    }
);
