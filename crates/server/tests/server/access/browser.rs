//! Cookies and security headers.

use errand_server::{Assets, Options};
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{PASSWORD, cookies, from_console, join, set_cookies, sign_in};
use crate::harness::{Api, send};

on_both_databases! {
    async fn a_session_cookie_is_hidden_from_scripts_and_replaced_at_each_sign_in(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let joined = join(&api, "editor").await;
        let session = set_cookies(&joined)[0];
        assert!(session.starts_with(&format!("errand_session_{}=", api.app.address.port())), "{session}");
        assert!(session.ends_with("; HttpOnly; SameSite=Strict; Path=/; Max-Age=2592000"), "{session}");
        assert!(!joined.headers.contains_key("strict-transport-security"));

        let first = cookies(&joined);
        let who = async |cookie: &str| send(api.bare(Method::GET, "/session").header("cookie", cookie.as_bytes())).await;
        assert_eq!(who(&format!("other=é; {first}")).await.ok()["email"], "editor@example.com");
        let second = cookies(&send(sign_in(&api, "editor", PASSWORD).header("cookie", &first)).await);
        who(&first).await.refused(401);

        let out = send(from_console(&api, Method::DELETE, "/session").header("cookie", &second)).await;
        assert!(set_cookies(&out)[0].ends_with("Max-Age=0"));
        assert_eq!(who(&second).await.headers["www-authenticate"], "Bearer");
        api.stop().await;
    }

    async fn under_https_cookies_are_secure_and_plain_http_is_another_origin(scratch: &Scratch) {
        let options = Options { public_url: "https://errand.example".parse().ok(), ..Options::default() };
        let api = Api::start_with(scratch, options, Clock::default()).await;
        let joined = join(&api, "viewer").await;
        let lines = set_cookies(&joined);
        assert_eq!(lines.len(), 2);
        assert!(lines.iter().all(|line| line.starts_with("__Host-errand_") && line.contains("; Secure")), "{lines:?}");
        assert_eq!(joined.headers["strict-transport-security"], "max-age=31536000");

        let from = |origin| {
            let request = api.bare(Method::GET, "/session").header("cookie", cookies(&joined));
            send(request.header("host", "errand.example").header("origin", origin))
        };
        from("https://errand.example").await.ok();
        from("http://errand.example").await.refused(403);
        api.stop().await;
    }

    async fn a_page_under_a_rebound_name_cannot_try_passwords(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        join(&api, "admin").await.ok();
        let under = |name: &str| {
            let host = format!("{name}:{}", api.app.address.port());
            let request = api.bare(Method::POST, "/session").header("x-requested-with", "errand");
            let request = request.header("origin", format!("http://{host}")).header("host", host);
            send(request.json(&json!({"email": "admin@example.com", "password": PASSWORD})))
        };
        assert!(under("rebound.example").await.refused(403).contains("--public-url"));
        under("localhost").await.ok();
        api.stop().await;
    }

    async fn every_answer_has_the_security_headers_and_only_the_consoles_files_are_cached(scratch: &Scratch) {
        let console = Assets::new(|_| Some(b"file"[..].into()));
        let api = Api::start_with(scratch, Options { console, ..Options::default() }, Clock::default()).await;
        let other_site = api.bare(Method::OPTIONS, "/keys").header("origin", "https://other.example");
        for (request, status, caching) in [
            (api.request(Method::GET, "/keys"), 200, "no-store"),
            (api.bare(Method::GET, "/keys"), 401, "no-store"),
            (api.bare(Method::GET, "/nothing"), 404, "no-store"),
            (other_site.header("access-control-request-method", "POST"), 405, "no-store"),
            (api.client.get(format!("{}/index.html", api.url)), 200, "no-cache"),
        ] {
            let answer = send(request).await;
            let header = |name| answer.headers[name].to_str().unwrap();
            assert_eq!((answer.status, header("cache-control")), (status, caching));
            assert_eq!(header("x-content-type-options"), "nosniff");
            let policy = header("content-security-policy");
            assert!(policy.starts_with("default-src 'self';") && policy.ends_with("frame-ancestors 'none'"));
            assert!(!policy.contains("script-src"), "{policy}");
            assert!(!answer.headers.keys().any(|name| name.as_str().starts_with("access-control-")));
        }
        api.stop().await;
    }
}
