//! Every route in the OpenAPI document, tried by every kind of caller.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use errand_access::{Caller, Scope, keys};
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::{behind_a_proxy, cookies, from_console, join};
use crate::harness::{Api, DOCUMENT, send};

const PUBLIC: [&str; 9] = [
    "get_sign_on",
    "start_sign_on",
    "finish_sign_on",
    "get_readiness",
    "get_health",
    "get_openapi",
    "inspect_link",
    "sign_in",
    "use_link",
];
/// For those who get messages. A signature in the request lets them in, from any site, and no cookie is read.
const SIGNED: [&str; 6] =
    ["follow_link", "list_own_feed", "mark_own_read", "offer_unsubscribe", "receive_webhook", "unsubscribe"];
/// For a web chat's visitors, from its channel's origins. No cookie is read.
const WEB_CHAT: [&str; 7] = [
    "get_web_chat",
    "ask_for_code",
    "start_web_session",
    "end_web_session",
    "send_web_message",
    "call_for_person",
    "follow_web_chat",
];
const ANY_KEY: [&str; 5] = ["check_filter", "get_session", "get_status", "list_languages", "stream_events"];
const ANY_PERSON: [&str; 3] = ["change_name", "change_password", "sign_out"];
/// They are sent a body, and change nothing but what the caller has read.
const READS_BY_POST: &[&str] = &[
    "check_definition",
    "check_journey",
    "mark_assistant_read",
    "estimate_field",
    "estimate_rerun",
    "estimate_audience",
    "count_audience",
    "sample_audience",
    "export_users",
    "export_profile",
    "export_person",
    "estimate_journey",
    "estimate_test",
    "search_source",
];
/// They also read, run or send what another scope guards.
const ALSO_NEED: &[(&str, Scope)] = &[
    ("replay_run", Scope::RunsRead),
    ("export_profile", Scope::RunsRead),
    ("export_profile", Scope::InboxRead),
    ("export_profile", Scope::DefinitionsRead),
    ("export_person", Scope::RunsRead),
    ("export_person", Scope::InboxRead),
    ("export_person", Scope::DefinitionsRead),
    ("respond_to_run", Scope::RunsRead),
    ("cancel_run", Scope::RunsRead),
    ("send_utterance", Scope::RunsRead),
    ("assign_chat", Scope::InboxRead),
    ("take_over_chat", Scope::InboxRead),
    ("reply_in_chat", Scope::InboxRead),
    ("note_in_chat", Scope::InboxRead),
    ("resolve_chat", Scope::InboxRead),
    ("hand_back_chat", Scope::InboxRead),
    ("start_chat_preview", Scope::PeopleRead),
    ("say_in_chat_preview", Scope::PeopleRead),
    ("check_journey", Scope::PeopleRead),
    ("get_evaluation", Scope::PeopleRead),
    ("evaluate_journey", Scope::PeopleRead),
    ("evaluate_journey", Scope::RunsStart),
    ("preview_standard", Scope::PeopleRead),
    ("preview_standard", Scope::RunsStart),
    ("try_tool", Scope::RunsStart),
    ("test_journey", Scope::PeopleRead),
    ("preview_message", Scope::PeopleRead),
    ("send_test_message", Scope::PeopleRead),
    ("send_test_message", Scope::PeopleWrite),
    ("ship_path", Scope::PeopleWrite),
    ("ship_path", Scope::RunsStart),
];

const SUPPORT: &[&str] = &["inbox:read", "inbox:write"];
const VIEWER: &[&str] =
    &["definitions:read", "runs:read", "catalogs:read", "people:read", "inbox:read", "system:read"];
const EDITOR: &[&str] = &["definitions:write", "runs:start", "catalogs:write", "people:write", "inbox:write"];

struct Route {
    id: &'static str,
    method: Method,
    /// With made-up parameters, so that a caller who is let in finds nothing to change.
    path: String,
    public: bool,
    scope: Option<Scope>,
}

fn routes() -> Vec<Route> {
    let mut routes = Vec::new();
    for (template, methods) in DOCUMENT["paths"].as_object().unwrap() {
        let parts = template.split('/').map(|part| if part.starts_with('{') { "987654321" } else { part });
        let path = parts.collect::<Vec<_>>().join("/");
        routes.extend(methods.as_object().unwrap().iter().map(|(method, operation)| Route {
            id: operation["operationId"].as_str().unwrap(),
            method: method.to_uppercase().parse().unwrap(),
            path: path.clone(),
            public: operation["security"] == json!([]),
            scope: operation["security"][0]["key"][0].as_str().map(|scope| scope.parse().unwrap()),
        }));
    }
    // It ends the sessions that the other routes are tried with.
    routes.sort_by_key(|route| route.id == "sign_out");
    routes
}

impl Route {
    /// Each request comes from another address, to stay clear of the limit on failures.
    fn request(&self, api: &Api) -> RequestBuilder {
        let request = api.client.request(self.method.clone(), format!("{}{}", api.url, self.path));
        request.header("x-forwarded-for", format!("192.0.2.{}", fastrand::u8(..)))
    }

    fn as_console(&self, api: &Api, cookie: &str, origin: &str) -> RequestBuilder {
        self.request(api)
            .header("cookie", cookie)
            .header("x-requested-with", "errand")
            .header("origin", origin)
    }

    /// Reads no body, since the event stream has no end.
    async fn refuses(&self, who: &str, status: u16, request: RequestBuilder) {
        assert_eq!(request.send().await.unwrap().status(), status, "{} as {who}", self.id);
    }

    async fn admits(&self, who: &str, request: RequestBuilder) {
        let status = request.send().await.unwrap().status().as_u16();
        assert!(status < 500 && ![401, 403, 405, 429].contains(&status), "{} as {who}: {status}", self.id);
    }
}

#[test]
fn routes_that_ask_little_of_their_callers_are_the_listed_ones() {
    let routes = routes();
    let ids = |test: fn(&Route) -> bool| {
        routes.iter().filter(|it| test(it)).map(|it| it.id).collect::<BTreeSet<_>>()
    };
    assert_eq!(ids(|_| true).len(), routes.len(), "two routes share a name");
    assert_eq!(ids(|route| route.public), PUBLIC.into_iter().chain(SIGNED).chain(WEB_CHAT).collect());
    assert_eq!(
        ids(|route| !route.public && route.scope.is_none()),
        ANY_KEY.into_iter().chain(ANY_PERSON).collect()
    );
    assert_eq!(
        ids(|route| !route.method.is_safe()
            && route.scope.is_some_and(|scope| VIEWER.contains(&scope.as_str()))),
        READS_BY_POST.iter().copied().collect()
    );
}

on_both_databases! {
    async fn every_route_refuses_the_wrong_key_and_admits_the_right_one(scratch: &Scratch) {
        let api = behind_a_proxy(scratch).await;
        let (db, operator) = (api.app.db(), Caller::operator("test"));
        let revoked = keys::NewKey { name: "revoked".into(), scopes: Some(Scope::ALL.into()), expires_at: None };
        let revoked = keys::create(db, &operator, &revoked).await.unwrap();
        send(api.bare(Method::GET, "/session").bearer_auth(&revoked.secret)).await.ok();
        api.delete(&format!("/keys/{}", revoked.key.id)).await.ok();
        let mut made = HashMap::new();
        let mut key = async |scopes: Vec<Scope>| match made.entry(format!("{scopes:?}")) {
            Entry::Occupied(known) => String::clone(known.get()),
            Entry::Vacant(new) => new.insert(api.key_with(&scopes).await).clone(),
        };

        for route in routes() {
            let with = |key: &str| route.request(&api).bearer_auth(key);
            if route.public {
                route.admits("nobody", route.request(&api).header("x-requested-with", "errand")).await;
                continue;
            }
            route.refuses("nobody", 401, route.request(&api)).await;
            route.refuses("a made-up key", 401, with(&format!("errand_{}", "0".repeat(64)))).await;
            route.refuses("a revoked key", 401, with(&revoked.secret)).await;
            if ANY_PERSON.contains(&route.id) {
                continue;
            }

            let also = ALSO_NEED.iter().filter(|(id, _)| *id == route.id).map(|&(_, scope)| scope);
            let needed: Vec<_> = route.scope.into_iter().chain(also).collect();
            for &lacking in &needed {
                let others = key(Scope::ALL.into_iter().filter(|&scope| scope != lacking).collect()).await;
                route.refuses(&format!("a key with all but {lacking}"), 403, with(&others)).await;
            }
            let just_enough = key(if needed.is_empty() { vec![Scope::RunsRead] } else { needed }).await;
            route.admits("a key with just its scopes", with(&just_enough)).await;
        }
        api.stop().await;
    }

    async fn every_route_refuses_the_wrong_person_or_page_and_admits_the_right_one(scratch: &Scratch) {
        let api = behind_a_proxy(scratch).await;
        let ended = cookies(&join(&api, "admin").await);
        send(from_console(&api, Method::DELETE, "/session").header("cookie", &ended)).await.ok();
        let admin = cookies(&send(super::sign_in(&api, "admin", super::PASSWORD)).await);
        let (editor, viewer) = (cookies(&join(&api, "editor").await), cookies(&join(&api, "viewer").await));
        let support = cookies(&join(&api, "support").await);

        for route in routes().into_iter().filter(|route| !SIGNED.contains(&route.id) && !WEB_CHAT.contains(&route.id)) {
            if !route.method.is_safe() {
                route.refuses("a cookie with no header", 403, route.request(&api).header("cookie", &admin)).await;
            }
            if !(route.public && route.method.is_safe()) {
                for origin in ["https://other.example", "http://127.0.0.1:1", "null"] {
                    route.refuses(origin, 403, route.as_console(&api, &admin, origin)).await;
                }
            }
            if !route.public {
                route.refuses("an ended session", 401, route.as_console(&api, &ended, &api.url)).await;
            }

            let among = |scopes: &[&str]| route.scope.is_none_or(|scope| scopes.contains(&scope.as_str()));
            for (role, cookie, may) in [
                ("support", &support, among(SUPPORT)),
                ("a viewer", &viewer, among(VIEWER)),
                ("an editor", &editor, among(VIEWER) || among(EDITOR)),
                ("an admin", &admin, true),
            ] {
                let request = route.as_console(&api, cookie, &api.url);
                if may { route.admits(role, request).await } else { route.refuses(role, 403, request).await }
            }
        }
        api.stop().await;
    }

    async fn a_key_has_no_account_and_a_bad_one_is_not_saved_by_a_cookie(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.put("/account/name", json!({"name": "Sample"})).await.refused(403);
        let change = from_console(&api, Method::PUT, "/account/password").json(&json!({"password": super::PASSWORD}));
        assert!(send(change.bearer_auth(&api.key)).await.refused(403).contains("not a key"));

        let admin = cookies(&join(&api, "admin").await);
        let as_admin = || api.bare(Method::GET, "/session").header("cookie", &admin);
        send(as_admin().bearer_auth("errand_wrong")).await.refused(401);
        assert_eq!(send(as_admin().basic_auth("proxy", Some("its own"))).await.ok()["role"], "admin");
        api.stop().await;
    }
}
