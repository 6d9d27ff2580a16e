//! Who is let in, and what the guard adds to each answer.

mod audit;
mod browser;
mod limits;
mod sign_on;
mod walk;

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::database::Scratch;
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::harness::{Answer, Api, send};

const PASSWORD: &str = "a sample password";

/// A server that believes `X-Forwarded-For`, so that a test can call from several addresses.
async fn behind_a_proxy(scratch: &Scratch) -> Api {
    let mut options = Options::default();
    options.guard.trusted_proxies = vec!["127.0.0.1".parse().unwrap()];
    Api::start_with(scratch, options, Clock::default()).await
}

/// A request as the console makes it, still without a cookie.
fn from_console(api: &Api, method: Method, path: &str) -> RequestBuilder {
    api.bare(method, path).header("x-requested-with", "errand").header("origin", api.app.url())
}

/// Invites `ROLE@example.com`, and accepts.
async fn join(api: &Api, role: &str) -> Answer {
    let link =
        api.post("/invitations", json!({"email": format!("{role}@example.com"), "role": role})).await.ok();
    let token = link["url"].as_str().unwrap().strip_prefix(&format!("{}/join#", api.app.url())).unwrap();
    let form = json!({"token": token, "name": format!("Sample {role}"), "password": PASSWORD});
    send(from_console(api, Method::POST, "/links/use").json(&form)).await
}

fn sign_in(api: &Api, role: &str, password: &str) -> RequestBuilder {
    let typed = json!({"email": format!("{role}@example.com"), "password": password});
    from_console(api, Method::POST, "/session").json(&typed)
}

fn set_cookies(answer: &Answer) -> Vec<&str> {
    answer.headers.get_all("set-cookie").iter().map(|line| line.to_str().unwrap()).collect()
}

/// What a browser would send back.
#[track_caller]
fn cookies(answer: &Answer) -> String {
    assert_eq!(answer.status, 200, "{}", answer.text());
    set_cookies(answer).iter().filter_map(|line| line.split(';').next()).collect::<Vec<_>>().join("; ")
}
