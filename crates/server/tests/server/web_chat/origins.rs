//! Which pages may call.

use errand_testkit::on_both_databases;

use super::*;

const ROUTES: [(Method, &str); 7] = [
    (Method::GET, ""),
    (Method::GET, "/events"),
    (Method::POST, "/sessions"),
    (Method::POST, "/codes"),
    (Method::POST, "/messages"),
    (Method::POST, "/handoff"),
    (Method::DELETE, "/session"),
];

on_both_databases! {
    async fn only_the_channels_origins_and_the_servers_own_get_anything_done(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let session = shop.stranger().await;
        let from = |origin: &str, method, path: &str| {
            let request = shop.api.client.request(method, format!("{}/web_chat/site{path}", shop.api.url));
            request.header("origin", origin).header("x-errand-session", &session).json(&json!({}))
        };
        for (method, path) in ROUTES {
            for other in ["https://shop.example.other.example", "http://shop.example", "https://shop.example:8443", "null"] {
                for method in [method.clone(), Method::OPTIONS] {
                    let answer = send(from(other, method, path)).await;
                    assert!(answer.refused(403).contains(other));
                    assert!(!answer.headers.contains_key("access-control-allow-origin"));
                }
            }
            let preflight = send(from(ORIGIN, Method::OPTIONS, path)).await;
            assert_eq!(preflight.status, 204);
            assert_eq!(preflight.headers["access-control-allow-origin"], ORIGIN);
            assert!(preflight.headers["access-control-allow-methods"].to_str().unwrap().contains(method.as_str()));
            assert!(!preflight.headers.contains_key("access-control-allow-credentials"));
        }
        assert_eq!(shop.rows("web_sessions").await, 1);
        send(from(&shop.api.url, Method::GET, "")).await.ok();

        // The page can read a refusal, and is never given a cookie.
        for answer in [shop.say("made-up", "Hello").await, shop.knock(json!({})).await] {
            assert_eq!(answer.headers["access-control-allow-origin"], ORIGIN);
            assert!(!answer.headers.contains_key("set-cookie"));
        }
    }

    async fn the_look_holds_only_what_a_visitor_may_see(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let more = format!("{SECRET}, codes_by: mail, title: Ask us, color: '#0b7285', suggestions: [Track it]");
        shop.api.apply(&channel("site", &more)).await;
        assert_eq!(
            send(shop.request(Method::GET, "site")).await.ok(),
            json!({"title": "Ask us", "color": "#0b7285", "opening": null, "suggestions": ["Track it"],
                   "anonymous": true, "codes_to": "email"})
        );
        for other in ["mail", "nowhere"] {
            assert!(send(shop.request(Method::GET, other)).await.refused(404).contains("no web channel"));
        }
    }
}
