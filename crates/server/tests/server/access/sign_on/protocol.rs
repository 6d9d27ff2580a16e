//! What the provider and the browser must prove.

use aws_lc_rs::hmac;
use errand_store::Clock;
use errand_testkit::{database::Scratch, on_both_databases};
use jiff::Timestamp;
use serde_json::json;

use super::{
    EVERYONE, Office, assert_refused, behind_one_address, cookies, post,
    provider::{Key, changed, encode, unsigned},
};
use crate::harness::Api;

on_both_databases! {
    async fn a_sign_in_begins_on_one_node_and_ends_on_another(scratch: &Scratch) {
        let office = Office::open(scratch, &format!("scopes: [groups], {EVERYONE}")).await;
        let other = Api::start_with(scratch, behind_one_address(), Clock::default()).await;
        let begun = office.begin("/agents/triage?tab=versions", "").await;
        assert_eq!(
            ["tenant", "response_type", "scope", "redirect_uri", "code_challenge_method"].map(|it| &begun.asked[it]),
            ["1", "code", "openid email profile groups", "https://errand.example/sign-in/callback", "S256"]
        );
        assert!(begun.cookie.starts_with("__Host-errand_sign_on="));
        let entered = post(&other, "/sign-on/finish", &begun.cookie, office.grant_to(&begun, json!({}))).await;
        assert_eq!(entered.json["url"], "/agents/triage?tab=versions");
        let me = office.session(&entered).await.ok();
        assert_eq!([&me["email"], &me["name"], &me["role"]], ["ada@example.com", "Sample Ada", "viewer"]);

        office.wait_minutes(12 * 60 + 1);
        office.session(&entered).await.refused(401);
        other.stop().await;
        office.api.stop().await;
    }

    async fn a_token_that_is_not_for_this_client_and_moment_is_refused(scratch: &Scratch) {
        let (office, now) = (Office::open(scratch, EVERYONE).await, Timestamp::now().as_second());
        let other = office.begin("", "").await;
        for (changes, because) in [
            (json!({"aud": "another"}), "is for another client"),
            (json!({"aud": ["errand", "another"]}), "is for another client"),
            (json!({"azp": "another"}), "is for another client"),
            (json!({"aud": null}), "aud"),
            (json!({"iss": "https://other.example"}), "has another issuer"),
            (json!({"iss": null}), "iss"),
            (json!({"nonce": other.asked["nonce"]}), "is for another sign-in"),
            (json!({"nonce": null}), "is for another sign-in"),
            (json!({"exp": now - 120}), "has expired"),
            (json!({"exp": null}), "exp"),
            (json!({"nbf": now + 3600}), "is not valid yet"),
            (json!({"sub": ""}), "no usable subject"),
            (json!({"sub": null}), "sub"),
        ] {
            office.refuses(changes, because).await;
        }
        assert_eq!(office.api.get("/users").await.ok()["items"], json!([]));
        office.enter(json!({"aud": ["errand", "another"], "azp": "errand"})).await;
        office.api.stop().await;
    }

    async fn only_a_key_that_the_provider_lists_now_can_sign(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        let signed_by = async |sign: &dyn Fn(&serde_json::Value) -> String| {
            let begun = office.begin("", "").await;
            office.finish(&begun, office.grant(&begun, sign(&office.claims(&begun, &json!({}))))).await
        };
        let (impostor, next) = (Key::new("first"), Key::new("next"));
        assert_refused(&signed_by(&|claims| impostor.sign(claims)).await, 403, "not signed by any of its keys");
        assert_refused(&signed_by(&|claims| next.sign(claims)).await, 403, "not signed by any of its keys");
        let bare = signed_by(&|claims| unsigned(json!({"alg": "none"}), claims) + ".").await;
        assert_refused(&bare, 403, "not signed with a public key");

        office.provider.script.lock().unwrap().keys.push(json!({"kty": "oct", "kid": "open", "k": encode("known")}));
        let shared = signed_by(&|claims| {
            let text = unsigned(json!({"alg": "HS256", "kid": "open"}), claims);
            format!("{text}.{}", encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"known"), text.as_bytes())))
        });
        assert_refused(&shared.await, 403, "not signed with a public key");

        office.enter(json!({})).await;
        office.provider.script.lock().unwrap().keys = vec![next.public()];
        signed_by(&|claims| next.sign(claims)).await.ok();
        office.refuses(json!({}), "not signed by any of its keys").await;
        office.api.stop().await;
    }

    async fn a_state_works_once_in_its_own_browser_for_a_quarter_of_an_hour(scratch: &Scratch) {
        const STALE: &str = "has expired, was used, or began in another browser";
        let office = Office::open(scratch, EVERYONE).await;
        let (mine, theirs) = (office.begin("", "").await, office.begin("", "").await);
        let (second_tab, late) = (office.begin("", &mine.cookie).await, office.begin("", "").await);
        let back = office.grant_to(&mine, json!({}));
        assert_refused(&office.finish(&theirs, back.clone()).await, 403, STALE);
        assert_refused(&post(&office.api, "/sign-on/finish", "", back.clone()).await, 403, STALE);
        let stolen = changed(back.clone(), &json!({"state": theirs.asked["state"]}));
        assert_refused(&office.finish(&theirs, stolen).await, 424, "answered 400: invalid_grant");

        office.finish(&second_tab, back.clone()).await.ok();
        assert_refused(&office.finish(&mine, back).await, 403, STALE);
        office.finish(&second_tab, office.grant_to(&second_tab, json!({}))).await.ok();
        office.wait_minutes(16);
        assert_refused(&office.finish(&late, office.grant_to(&late, json!({}))).await, 403, STALE);
        office.api.stop().await;
    }

    async fn the_way_back_stays_on_this_site(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        let long = "/a".repeat(1001);
        for next in ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example", "/a/..//other.example", "javascript:1", "/a\0", &long] {
            let begun = office.begin(next, "").await;
            assert_eq!(office.finish(&begun, office.grant_to(&begun, json!({}))).await.ok()["url"], "/", "{next}");
        }
        office.api.stop().await;
    }

    async fn a_providers_faults_are_named(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        for (more, because) in [
            (json!({"error": "access_denied", "error_description": "Not assigned"}), "did not sign you in: Not assigned"),
            (json!({"iss": "https://other.example"}), "another issuer"),
        ] {
            let begun = office.begin("", "").await;
            assert_refused(&office.finish(&begun, changed(office.grant_to(&begun, json!({})), &more)).await, 403, because);
        }
        for (discovery, because) in [
            (json!({"issuer": "https://other.example"}), "its issuer is https://other.example"),
            (json!({"authorization_endpoint": "javascript:1"}), "has no https:// address"),
            (json!({"jwks_uri": null}), "missing field `jwks_uri`"),
            (json!({"padding": "x".repeat(1_000_000)}), "more than 1000000 bytes"),
        ] {
            office.provider.script.lock().unwrap().discovery = discovery;
            assert_refused(&post(&office.api, "/sign-on/start", "", json!({})).await, 424, because);
        }
        office.provider.script.lock().unwrap().discovery = json!({"token_endpoint_auth_methods_supported": ["client_secret_post"]});
        office.enter(json!({})).await;
        office.api.stop().await;
    }

    async fn unfinished_sign_ins_are_counted_across_nodes_and_spare_a_known_browser(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        let other = Api::start_with(scratch, behind_one_address(), Clock::default()).await;
        let known = cookies(&office.sign_on(json!({})).await);
        let start = async |api, cookie| post(api, "/sign-on/start", cookie, json!({})).await;
        for _ in 0..100 {
            start(&office.api, "").await.ok();
            start(&other, "").await.ok();
        }
        start(&office.api, "").await.refused(429);
        start(&other, "").await.refused(429);
        start(&other, &known).await.ok();
        other.stop().await;
        office.api.stop().await;
    }
}
