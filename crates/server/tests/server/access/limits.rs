//! Rate limits, and the throttle on passwords as a browser meets it.

use errand_access::Scope;
use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::{PASSWORD, behind_a_proxy, cookies, from_console, join, sign_in};
use crate::harness::{Api, send};

/// How many requests get `usual` before the first 429, which must say how long to wait.
async fn until_limited(usual: u16, request: impl Fn(u32) -> RequestBuilder) -> u32 {
    for passed in 0..20_000 {
        let response = request(passed).send().await.unwrap();
        if response.status() == 429 {
            assert!(response.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap() >= 1);
            return passed;
        }
        assert_eq!(response.status(), usual);
    }
    panic!("never limited");
}

on_both_databases! {
    async fn each_caller_has_a_rate_limit_of_their_own(scratch: &Scratch) {
        let mut options = Options::default();
        options.guard.rate_limit = 2.try_into().unwrap();
        let api = Api::start_with(scratch, options, Clock::default()).await;
        assert!(until_limited(200, |_| api.request(Method::GET, "/status")).await >= 2);
        send(api.bare(Method::GET, "/status").bearer_auth(api.key_with(&[Scope::RunsRead]).await)).await.ok();
        api.stop().await;
    }

    async fn failures_limit_an_address_whatever_it_claims_but_not_a_good_key_there(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let claiming = |n| api.bare(Method::GET, "/status").header("x-forwarded-for", format!("2001:db8:{n:x}::1"));
        assert!(until_limited(401, claiming).await >= 300);
        api.get("/status").await.ok();
        join(&api, "viewer").await.ok();

        let guess = |_| from_console(&api, Method::POST, "/links/inspect").json(&json!({"token": "guess"}));
        assert!(until_limited(404, guess).await >= 299);
        send(api.client.get(format!("{}/healthz", api.url))).await.ok();
        api.stop().await;
    }

    async fn behind_a_trusted_proxy_each_client_has_its_own_address(scratch: &Scratch) {
        let api = behind_a_proxy(scratch).await;
        let from = |hops: String| api.bare(Method::GET, "/status").header("x-forwarded-for", hops);
        until_limited(401, |n| from(format!("2001:db8:{n:x}::1, 192.0.2.1"))).await;
        send(from("192.0.2.2".into())).await.refused(401);
        api.stop().await;
    }

    async fn more_nodes_allow_no_more_guesses(scratch: &Scratch) {
        let nodes = [Api::start(scratch).await, Api::start(scratch).await];
        assert_eq!(until_limited(401, |n| sign_in(&nodes[n as usize % 2], "admin", "a guess")).await, 10);
        for node in nodes {
            node.stop().await;
        }
    }

    async fn wrong_passwords_shut_out_strangers_but_not_the_owners_browser(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let browser = cookies(&join(&api, "admin").await);
        assert_eq!(until_limited(401, |_| sign_in(&api, "admin", "a guess")).await, 10);
        assert!(send(sign_in(&api, "admin", PASSWORD)).await.refused(429).contains("reset link"));
        send(sign_in(&api, "admin", PASSWORD).header("cookie", browser)).await.ok();
        api.stop().await;
    }
}
