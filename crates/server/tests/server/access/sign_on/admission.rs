//! Who gets in, as whom, and what becomes of passwords.

use errand_access::{Caller, Scope, links, users};
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    EVERYONE, Office, assert_refused, cookies, from_console, post,
    provider::{SECRET, changed},
};
use crate::{
    access::{PASSWORD, join, sign_in},
    harness::send,
};

const NO_ACCESS: &str = "has no access here";
const UNVERIFIED: &str = "no verified email address";

fn person(email: &str, more: Value) -> Value {
    changed(json!({"sub": email, "email": email}), &more)
}

async fn invite(office: &Office, email: &str, role: &str) -> String {
    let link = office.api.post("/invitations", json!({"email": email, "role": role})).await.ok();
    link["url"].as_str().unwrap().split_once('#').unwrap().1.into()
}

fn path_of(me: &Value) -> String {
    format!("/users/{}", me["id"].as_str().unwrap().trim_start_matches("user:"))
}

on_both_databases! {
    async fn by_default_only_the_invited_get_in_and_each_try_is_in_the_audit_log(scratch: &Scratch) {
        let office = Office::open(scratch, "").await;
        office.refuses(json!({}), NO_ACCESS).await;
        let token = invite(&office, "ada@example.com", "editor").await;
        invite(&office, "late@example.com", "admin").await;
        assert_eq!(office.enter(json!({})).await["role"], "editor");
        post(&office.api, "/links/inspect", "", json!({"token": token})).await.refused(404);

        let log = office.api.get("/audit?search=Sample%20ID").await.ok();
        let entries = log["items"].as_array().unwrap().iter().rev();
        assert_eq!(
            entries.map(|it| ["actor_name", "action", "target"].map(|part| it[part].as_str().unwrap())).collect::<Vec<_>>(),
            [
                ["Sample ID", "Refuse a sign-in", "ada@example.com"],
                ["Sample Ada", "Accept an invitation", "ada@example.com"],
                ["Sample Ada", "Sign in", "ada@example.com"],
            ]
        );
        office.wait_minutes(8 * 24 * 60);
        office.refuses(person("late@example.com", json!({})), NO_ACCESS).await;
        office.api.stop().await;
    }

    async fn the_first_rule_that_fits_gives_a_newcomers_role(scratch: &Scratch) {
        let rules = "groups_claim: teams, admit: [{domain: example.com, group: ops, role: admin}, \
                     {group: helpers, role: support}, {domain: Example.COM, role: viewer}]";
        let office = Office::open(scratch, rules).await;
        for (email, teams, role) in [
            ("a@example.com", json!(["x", "ops"]), Some("admin")),
            ("b@example.com", json!(["Ops"]), Some("viewer")),
            ("c@other.example", json!("helpers"), Some("support")),
            ("d@other.example", json!(["ops"]), None),
            ("e@mail.example.com", json!([]), None),
            ("f@notexample.com", json!([]), None),
            ("\"g@example.com\"@other.example", json!([]), None),
        ] {
            let claims = person(email, json!({"teams": teams}));
            match role {
                Some(role) => assert_eq!(office.enter(claims).await["role"], role, "{email}"),
                None => assert_eq!(office.sign_on(claims).await.status, 403, "{email}"),
            }
        }
        assert_eq!(office.enter(person("b@example.com", json!({"teams": ["ops"]}))).await["role"], "viewer");
        office.api.stop().await;
    }

    async fn only_a_verified_address_claims_an_account_and_then_the_subject_holds_it(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        let admin = join(&office.api, "admin").await.ok();
        invite(&office, "kim@example.com", "admin").await;
        for email in ["admin@example.com", "kim@example.com", "new@example.com"] {
            for verified in [json!(false), json!("false"), json!(null)] {
                office.refuses(json!({"email": email, "email_verified": verified}), UNVERIFIED).await;
            }
        }
        office.refuses(json!({"email": "\u{212a}im@example.com"}), UNVERIFIED).await;

        let by_entra = json!({"email": "admin@example.com", "email_verified": null, "xms_edov": true});
        assert_eq!(office.enter(by_entra).await["id"], admin["id"]);
        assert_eq!(office.enter(json!({"email": "kim@example.com"})).await["id"], admin["id"]);
        office.refuses(json!({"sub": "successor", "email": "admin@example.com"}), "belongs to another account").await;

        // The same subject at another issuer is someone else.
        let moved = Office { provider: super::Provider::start(), ..office };
        moved.set("").await.ok();
        moved.refuses(json!({}), NO_ACCESS).await;
        moved.api.stop().await;
    }

    async fn user_info_fills_in_what_the_token_lacks_but_verifies_only_its_own_address(scratch: &Scratch) {
        let office = Office::open(scratch, "admit: [{group: ops, role: editor}]").await;
        join(&office.api, "admin").await.ok();
        let says = |info| office.provider.script.lock().unwrap().user_info = info;
        let doubtful = || json!({"email": "admin@example.com", "email_verified": null});
        says(json!({"sub": "other", "email": "own@example.com", "email_verified": true}));
        assert_refused(&office.sign_on(doubtful()).await, 424, "about someone else");
        says(json!({"sub": "ada", "email_verified": true}));
        office.refuses(doubtful(), UNVERIFIED).await;
        says(json!({"sub": "ada", "email": "own@example.com", "email_verified": "true", "groups": ["ops"]}));
        let me = office.enter(doubtful()).await;
        assert_eq!([&me["email"], &me["role"]], ["own@example.com", "editor"]);
        office.api.stop().await;
    }

    async fn someone_who_was_removed_stays_out_until_invited_again(scratch: &Scratch) {
        let office = Office::open(scratch, EVERYONE).await;
        for me in [office.enter(json!({})).await, join(&office.api, "editor").await.ok()] {
            office.api.delete(&path_of(&me)).await.ok();
        }
        for claims in [json!({}), json!({"email": "renamed@example.com"}), json!({"sub": "anew"}), person("editor@example.com", json!({}))] {
            office.refuses(claims, NO_ACCESS).await;
        }
        invite(&office, "ada@example.com", "support").await;
        assert_eq!(office.enter(json!({})).await["role"], "support");
        office.api.stop().await;
    }

    async fn passwords_go_off_once_an_admin_has_come_through_and_the_operator_can_still_get_in(scratch: &Scratch) {
        const OFF: &str = "passwords are switched off; sign in through Sample ID";
        let office = Office::open(scratch, "").await;
        let (api, by_password) = (&office.api, join(&office.api, "admin").await);
        assert!(office.set("passwords: false").await.refused(422).contains("until an admin has signed in"));
        let admin = office.enter(json!({"email": "admin@example.com"})).await;
        let earlier = api.post(&format!("{}/reset", path_of(&admin)), json!({})).await.ok();
        office.set("passwords: false").await.ok();

        assert_eq!(api.get("/sign-on").await.ok()["passwords"], false);
        assert_refused(&send(sign_in(api, "admin", PASSWORD)).await, 403, OFF);
        assert_refused(&api.post(&format!("{}/reset", path_of(&admin)), json!({})).await, 403, OFF);
        let change = from_console(api, Method::PUT, "/account/password").header("cookie", cookies(&by_password));
        assert_refused(&send(change.json(&json!({"current_password": PASSWORD, "password": PASSWORD}))).await, 403, OFF);
        let earlier = earlier["url"].as_str().unwrap().split_once('#').unwrap().1.to_owned();
        for token in [earlier, invite(&office, "new@example.com", "viewer").await] {
            let form = json!({"token": token, "name": "Sample", "password": PASSWORD});
            assert_refused(&post(api, "/links/use", "", form).await, 403, OFF);
        }
        office.session(&by_password).await.ok();
        office.wait_minutes(12 * 60 + 1);
        office.session(&by_password).await.refused(401);

        let user = users::find(api.app.db(), "admin@example.com").await.unwrap();
        let link = links::reset(api.app.db(), &Caller::operator("test"), user.id).await.unwrap();
        assert_eq!(post(api, "/links/use", "", json!({"token": link.token})).await.ok()["id"], admin["id"]);
        api.put("/definitions/single_sign_on/default/state", json!({"state": "archived"})).await.ok();
        send(sign_in(api, "admin", PASSWORD)).await.ok();
        post(api, "/sign-on/start", "", json!({})).await.refused(404);
        office.api.stop().await;
    }

    async fn the_settings_are_checked_take_every_scope_and_keep_their_secret(scratch: &Scratch) {
        let office = Office::open(scratch, "").await;
        let api = &office.api;
        for lacking in [Scope::AccessAdmin, Scope::PeopleRead] {
            let key = api.key_with(&Scope::ALL.into_iter().filter(|&it| it != lacking).collect::<Vec<_>>()).await;
            send(api.bare(Method::POST, "/definitions/apply").bearer_auth(key).json(&office.yaml(EVERYONE))).await.refused(403);
        }
        let exported = api.get("/definitions/export").await.text();
        assert!(exported.contains("client_secret") && !exported.contains(SECRET), "{exported}");
        for (changes, because) in [
            (json!({"issuer": "http://id.example"}), "issuer: expected"),
            (json!({"admit": [{"role": "admin"}]}), "name a domain, a group or both"),
            (json!({"admit": [{"domain": "*.example.com", "role": "viewer"}]}), "expected a domain"),
        ] {
            let body = changed(json!({"issuer": office.provider.server.url(), "client_id": "errand"}), &changes);
            let saved = api.put("/definitions/single_sign_on/default", json!({"body": body, "publish": true})).await;
            assert_refused(&saved, 422, because);
        }
        office.api.stop().await;
    }
}
