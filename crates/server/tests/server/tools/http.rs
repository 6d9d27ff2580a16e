//! HTTP tools: what is sent, with which credential, and what comes back.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use errand_testkit::{PageServer, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{allowing, assert_fails, attempt, call, fault, relaying};
use crate::harness::Api;

async fn define(api: &Api, service: &PageServer, yaml: &str) {
    api.apply(&yaml.replace("SITE", &service.url()).replace("HOST", &service.address())).await;
}

on_both_databases! {
    async fn an_agent_posts_its_arguments_with_a_key_and_reads_what_is_extracted(scratch: &Scratch) {
        let service = PageServer::start(|_| (200, json!({"refund": {"state": "paid", "card": "4242"}}).to_string()));
        let (api, model) = (allowing(scratch, &service).await, relaying("refund", json!({"order": "A1"})));
        api.connect(&model).await;
        define(&api, &service, "
{kind: tool, name: refund, type: http, description: Refunds one order., method: POST, url: 'SITE/refund',
 parameters: {fields: {order: {type: string}}}, extract: refund.state}
---
{kind: agent, name: clerk, model: mock/m, instructions: Help., tools: [refund]}").await;

        assert_eq!(api.post("/agents/clerk/invoke", json!({"input": {"text": "A1"}})).await.ok()["output"], "paid");
        let [request] = &service.requests()[..] else { panic!("{:?}", service.requests()) };
        assert_eq!((&*request.method, &*request.path, &*request.body), ("POST", "/refund", r#"{"order":"A1"}"#));
        assert_eq!(request.header("content-type"), Some("application/json"));
        assert_eq!(request.header("idempotency-key").map(str::len), Some(32));
        api.stop().await;
    }

    async fn a_post_that_a_gateway_loses_is_not_left_to_the_model(scratch: &Scratch) {
        let service = PageServer::start(|request| (request.path[1..].parse().unwrap(), String::new()));
        let (api, model) = (allowing(scratch, &service).await, relaying("t", json!({})));
        api.connect(&model).await;
        for (status, reason) in [(502, json!("effect_unknown")), (504, json!("effect_unknown")), (500, Value::Null)] {
            define(&api, &service, &format!("
{{kind: tool, name: t, type: http, method: POST, url: 'SITE/{status}'}}
---
{{kind: agent, name: clerk, model: mock/m, instructions: Help., tools: [t]}}")).await;
            let run = api.post("/agents/clerk/invoke", json!({"input": {"text": status}})).await.ok();
            assert_eq!(run["reason"], reason, "{run:#}");
        }
        assert_eq!(service.requests().len(), 3);
        api.stop().await;
    }

    async fn arguments_stay_text_wherever_they_land(scratch: &Scratch) {
        let service = PageServer::start(|_| (204, String::new()));
        let api = allowing(scratch, &service).await;
        define(&api, &service, r#"
{kind: tool, name: put, type: http, method: PUT, url: 'SITE/notes/{{ input.text }}/own', headers: {X-Note: '{{ input.text }}'},
 body: '{"quoted": "{{ input.text }}", "whole": {{ input | json }}}', parameters: {fields: {text: string}}}
---
{kind: tool, name: form, type: http, method: POST, url: 'SITE/', headers: {content-type: application/x-www-form-urlencoded},
 body: 'text={{ input.text }}', parameters: {fields: {text: string}}}
---
{kind: tool, name: find, type: http, url: 'SITE/{{ input.kind }}?by={{${user_id}}}',
 parameters: {fields: {kind: string, by: string, tags: list}}}"#).await;

        let (mut random, signs) = (fastrand::Rng::with_seed(1), ["/", "?", "#", "&", "=", "\"", "\\", "\r\n", "%2e", "{{ 1 }}", "é", " "]);
        for _ in 0..15 {
            let text = format!("a{}z", (0..5).map(|_| random.choice(signs).unwrap()).collect::<String>());
            assert_eq!(call(&api, "put", json!({"text": text})).await, "It succeeded (status 204).");
            let request = service.requests().pop().unwrap();
            let segment = request.path.strip_prefix("/notes/").unwrap().strip_suffix("/own").unwrap();
            assert!(!segment.contains(['/', '?', '#']), "{segment}");
            assert_eq!(percent_encoding::percent_decode_str(segment).decode_utf8_lossy(), text);
            assert_eq!(request.header("x-note").unwrap(), text.replace(['\r', '\n'], " "));
            assert_eq!(serde_json::from_str::<Value>(&request.body).unwrap(), json!({"quoted": text, "whole": {"text": text}}));
        }
        call(&api, "form", json!({"text": "a&b=c"})).await;
        assert_eq!(service.requests().pop().unwrap().body, "text=a%26b%3Dc");

        let sent = service.requests().len();
        assert_fails(&call(&api, "put", json!({"text": ".."})).await, "`..` segment");
        assert_fails(&call(&api, "put", json!({"text": ""})).await, "input.text, which is blank");
        assert!(api.post("/tools/put/try", json!({"arguments": {"text": 1}})).await.refused(422).contains("arguments: text: "));
        let arguments = json!({"kind": "orders", "by": "someone-else", "tags": ["a b", "c"]});
        assert_fails(&call(&api, "find", arguments.clone()).await, "it has no profile");
        assert_eq!(service.requests().len(), sent);

        api.record(json!({"attributes": [{"external_id": "ada"}]})).await;
        let profile = api.get("/profiles").await.ok()["items"][0]["id"].clone();
        attempt(&api, "find", json!({"arguments": arguments, "profile": profile})).await;
        assert_eq!(service.requests().pop().unwrap().path, "/orders?by=ada&tags=a+b&tags=c");
        api.stop().await;
    }

    async fn only_listed_private_hosts_are_reached_even_by_redirect(scratch: &Scratch) {
        let unlisted = PageServer::start(|_| (200, "private".into()));
        let elsewhere = unlisted.url();
        let service = PageServer::start(move |request| match &*request.path {
            "/away" => (307, elsewhere.clone()),
            "/moved" => (302, "/here".into()),
            "/here" => (200, "found".into()),
            _ => (404, "no such order".into()),
        });
        let api = allowing(scratch, &service).await;
        let get = async |method: &str, url: String| {
            api.apply(&format!("{{kind: tool, name: t, type: http, method: {method}, url: '{url}'}}")).await;
            call(&api, "t", json!({})).await
        };
        assert_fails(&get("GET", unlisted.url()).await, &format!("--allow-host {}", unlisted.address()));
        assert_fails(&get("GET", service.url() + "/away").await, "not a public address");
        assert_fails(&get("POST", service.url() + "/away").await, "a redirect, which is refused");
        assert_eq!(get("GET", service.url() + "/moved").await, "found");
        assert_fails(&get("GET", service.url() + "/lost").await, "404: no such order");

        api.apply(&format!("{{kind: tool, name: t, type: mcp, url: '{}'}}", unlisted.url())).await;
        assert!(api.post("/tools/t/offers", json!({})).await.refused(422).contains("not a public address"));
        assert!(unlisted.requests().is_empty());
        api.stop().await;
    }

    async fn credentials_go_to_their_hosts_alone_and_never_come_back(scratch: &Scratch) {
        let issued = AtomicUsize::new(0);
        let service = PageServer::start(move |request| match (&*request.path, request.header("authorization")) {
            ("/token", _) => {
                let token = format!("sample-token-{}", issued.fetch_add(1, SeqCst));
                (200, json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600}).to_string())
            }
            ("/strict", Some("Bearer sample-token-0")) => (401, "revoked".into()),
            (_, given) => (200, format!("got {}", given.or(request.header("x-api-key")).unwrap())),
        });
        let api = allowing(scratch, &service).await;
        let with = async |credential: &str, path: &str| {
            define(&api, &service, &format!("
{{kind: credential, name: c, secret: 'sample secret', {credential}}}
---
{{kind: tool, name: t, type: http, url: 'SITE{path}', credential: c}}")).await;
            call(&api, "t", json!({})).await
        };
        let last = |header: &str| service.requests().pop().unwrap().header(header).unwrap().to_owned();

        assert_eq!(with("hosts: ['HOST']", "/").await, "got Bearer [secret]");
        assert_eq!(last("authorization"), "Bearer sample secret");
        assert_eq!(with("hosts: ['HOST'], username: shop", "/").await, "got Basic [secret]");
        assert_eq!(last("authorization"), "Basic c2hvcDpzYW1wbGUgc2VjcmV0");
        assert_eq!(with("hosts: ['HOST'], header: X-Api-Key", "/").await, "got [secret]");
        assert_eq!(last("x-api-key"), "sample secret");
        assert_fails(&with("hosts: [api.example.com]", "/").await, "not among the hosts");
        assert_eq!(service.requests().len(), 3);

        let oauth = "hosts: ['HOST'], token_url: 'SITE/token', client_id: shop, scope: read write";
        for path in ["/", "/", "/strict", "/"] {
            assert_eq!(with(oauth, path).await, "got Bearer [secret]");
        }
        let requests = &service.requests()[3..];
        let paths: Vec<_> = requests.iter().map(|request| &*request.path).collect();
        assert_eq!(paths, ["/token", "/", "/", "/strict", "/token", "/strict", "/"]);
        assert_eq!(requests[0].body, "grant_type=client_credentials&scope=read+write");
        assert_eq!(requests[0].header("authorization"), Some("Basic c2hvcDpzYW1wbGUrc2VjcmV0"));
        assert_eq!(last("authorization"), "Bearer sample-token-1");
        api.stop().await;
    }

    async fn a_faulty_tool_is_refused_at_its_field(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let http = "type: http, url: 'https://example.com/'";
        for (fields, expected) in [
            ("type: http", "url: a tool of type http needs url"),
            ("type: http, url: '{{ input.url }}'", "url: expected an address"),
            ("type: http, url: 'https://example.com/{{ order }}'", "is read as input.order"),
            ("type: http, url: 'https://example.com/{{ input.id }}'", "not among the parameters"),
            (&format!("{http}, method: FETCH"), "method: expected one of"),
            (&format!("{http}, body: x"), "body: a GET has no body"),
            (&format!("{http}, extract: 'a[?'"), "extract: not JMESPath"),
            (&format!("{http}, extract: '{}'", "(".repeat(400)), "extract: at most"),
            (&format!("{http}, extract: {}a", "a.".repeat(240)), "extract: at most"),
            (&format!("{http}, parameters: string"), "parameters: expected named arguments"),
            (&format!("{http}, catalog: shop"), "catalog: a tool of type http takes only"),
            (&format!("{http}, credential: lost"), "unknown credential \"lost\""),
            ("type: mcp", "either a url or a server"),
            ("type: mcp, command: sh", "unknown field `command`"),
            ("type: log_event, event: purchase", "choose another"),
        ] {
            let message = fault(&api, fields).await;
            assert!(message.contains(expected), "{fields}: {message}");
        }
        api.stop().await;
    }
}
