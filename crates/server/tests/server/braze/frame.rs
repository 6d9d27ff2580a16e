//! What all of Braze's routes share.

use errand_server::{Assets, Options};
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use crate::harness::{Api, send};

on_both_databases! {
    async fn errors_have_brazes_statuses_and_shape(scratch: &Scratch) {
        let mut options = Options::default();
        options.guard.rate_limit = 5.try_into().unwrap();
        let api = Api::start_with(scratch, options, Clock::default()).await;
        let track = || api.client.post(format!("{}/users/track", api.url));
        let keyed = send(track().json(&json!({"api_key": api.key, "events": []}))).await;
        assert_eq!((keyed.status, &keyed.json), (201, &json!({"message": "success", "events_processed": 0})));
        assert_eq!(["limit", "remaining"].map(|name| keyed.headers[format!("x-ratelimit-{name}")].clone()), ["5", "4"]);

        send(track().json(&json!({"api_key": "wrong", "events": []}))).await.refused(401);
        send(track().bearer_auth(&api.key).body("events")).await.refused(415);
        assert!(api.braze(Method::POST, "/users/track", json!({"events": 1})).await.refused(400).contains("events"));
        api.braze(Method::POST, "/users/track", json!({"x": "x".repeat(4 << 20)})).await.refused(413);
        api.braze(Method::PUT, "/users/track", json!({})).await.refused(405);
        let limited = loop {
            let answer = track().bearer_auth(&api.key).json(&json!({})).send().await.unwrap();
            if answer.status() != 400 {
                break answer;
            }
        };
        assert_eq!((limited.status().as_u16(), limited.headers().contains_key("x-ratelimit-reset")), (429, true));
        api.stop().await;
    }

    async fn a_browser_gets_the_console_at_an_address_that_braze_has_too(scratch: &Scratch) {
        let console = Assets::new(|path| (path == "index.html").then(|| b"the console"[..].into()));
        let api = Api::start_with(scratch, Options { console, ..Options::default() }, Clock::default()).await;
        let visit = |path| api.client.get(format!("{}{path}", api.url)).header("accept", "text/html,*/*");
        for path in ["/catalogs", "/catalogs/shop", "/catalogs/shop/fields/tone"] {
            assert_eq!(send(visit(path)).await.text(), "the console");
        }
        assert_eq!(send(visit("/catalogs").bearer_auth(&api.key)).await.ok()["catalogs"], json!([]));
        api.stop().await;
    }
}
