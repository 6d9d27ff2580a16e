//! The limits of docs/input-limits.md that belong to no one feature: at each, and just past it.

use std::time::Duration;

use errand_server::Options;
use errand_store::{
    Clock,
    definitions::{self, Key, Save},
};
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Map, Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::harness::{Api, send};

fn nested(depth: usize, inside: &str) -> String {
    format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth))
}

fn named(count: usize, value: impl Fn(usize) -> Value) -> Map<String, Value> {
    (0..count).map(|n| (format!("d{n}"), value(n))).collect()
}

/// `count` definitions, each made from a reference to the next.
fn chained(count: usize, link: impl Fn(Value) -> Value) -> Value {
    let mut all = named(count, |n| link(json!({"$ref": format!("#/$defs/d{}", n + 1)})));
    all.insert(format!("d{count}"), json!({"type": "string"}));
    json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": all})
}

/// All that the server says until it hangs up.
async fn exchange(api: &Api, sent: &str) -> String {
    let (mut stream, mut said) = (TcpStream::connect(api.app.address).await.unwrap(), Vec::new());
    stream.write_all(sent.as_bytes()).await.unwrap();
    // It may hang up on what it has not read, which is an error here.
    let _ = tokio::time::timeout(Duration::from_secs(60), stream.read_to_end(&mut said)).await.unwrap();
    String::from_utf8_lossy(&said).into_owned()
}

/// Publishes without any check, as a release with other limits may have.
async fn store(api: &Api, kind: &str, names: &[&str], body: &Value) {
    let db = api.app.db();
    let mut tx = definitions::begin(db).await.unwrap();
    for &name in names {
        let key = &Key::new(kind, name);
        let save = Save { key, body, author: "test", at: db.clock.now(), after: None };
        let version = definitions::save(&mut tx, save).await.unwrap();
        definitions::publish(&mut tx, key, version, &[]).await.unwrap();
    }
    tx.commit().await.unwrap();
}

/// The stored definition has no fault, and can be restored and saved unchanged; as new input it is refused.
async fn is_only_spared_as_stored(api: &Api, kind: &str, name: &str, body: &Value) {
    let path = format!("/definitions/{kind}/{name}");
    assert_eq!(api.get(&path).await.ok()["problems"], json!([]), "{name}");
    api.put(&path, json!({"body": body, "publish": true})).await.ok();
    api.post(&format!("{path}/restore"), json!({"version": 1})).await.ok();
    for publish in [false, true] {
        api.put(&format!("{path}-new"), json!({"body": body, "publish": publish})).await.refused(422);
    }
}

on_both_databases! {
    async fn a_stored_filter_past_the_limits_still_works(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let conditions = (0..17).map(|n| json!({"field": "code", "op": "matches", "value": format!("^\\w{{8}}-{n}$")}));
        let body = json!({"where": {"any": Vec::from_iter(conditions)}});
        store(&api, "segment", &["s"], &body).await;
        api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "ada", "code": "abcdefgh-16"}]})).await.ok();
        let members = api.get("/profiles?where=segment%20%3D%20s").await.ok();
        assert_eq!(members["items"].as_array().unwrap().len(), 1);
        api.get("/profiles/1").await.ok();
        assert_eq!(api.get("/definitions/segment/s").await.ok()["problems"], json!([]));
        assert!(api.post("/audiences/count", body).await.refused(422).contains("more than 64 MB"));
        api.stop().await;
    }

    async fn a_stored_agent_past_the_limits_still_works(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let model = ModelServer::start(|_| Play::text(r#"{"a": "x-xa"}"#));
        api.connect(&model).await;
        let blocks = Vec::from_iter((0..2001).map(|n| format!("b{n}")));
        store(&api, "content_block", &Vec::from_iter(blocks.iter().map(String::as_str)), &json!({"content": "Hi"})).await;
        let naming: String = blocks.iter().map(|name| format!("{{{{content_blocks.${{{name}}}}}}}")).collect();
        let object = |properties, defs| json!({"type": "object", "properties": properties, "$defs": defs});
        let mut patterns = named(1000, |n| json!({"pattern": n.to_string()}));
        patterns.insert("a".into(), json!({"pattern": "^\\p{L}{1,9}-\\p{L}+[a-c]"}));
        let labels: Vec<_> = (0..20_000).map(|n| n.to_string()).chain(["x-xa".into()]).collect();
        for (name, field, value) in [
            ("wide", "output", json!({"fields": {"a": {"enum": labels}}})),
            ("deep", "output", chained(1000, |next| next)),
            ("branching", "output", chained(16, |next| json!({"anyOf": [next, next]}))),
            ("anchors", "output", object(named(50, |_| json!({"$ref": "#it"})), json!({"it": {"$anchor": "it", "type": "string"}}))),
            ("patterns", "output", object(patterns, json!({}))),
            ("names", "instructions", format!("Hi{{% if false %}}{naming}{{% endif %}}").into()),
        ] {
            let mut body = json!({"model": "mock/m", "instructions": "Hi"});
            body[field] = value;
            store(&api, "agent", &[name], &body).await;
            let run = api.post(&format!("/agents/{name}/invoke"), json!({"input": {"n": 1}})).await.ok();
            assert_eq!(run["state"], "succeeded", "{name}: {}", run["message"]);
            is_only_spared_as_stored(&api, "agent", name, &body).await;
        }
        store(&api, "agent", &["fatal"], &json!({"instructions": "Hi", "output": chained(5000, |next| next)})).await;
        assert!(api.get("/definitions/agent/fatal").await.ok()["problems"].to_string().contains("more than 1024 deep"));
        api.stop().await;
    }

    async fn every_way_in_has_a_largest_body(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply("{kind: agent, name: a, instructions: Hi}\n---\n{kind: channel, name: site, type: web, agent: a, origins: ['https://shop.example']}").await;
        for (path, largest, said) in [
            ("/api/v1/filters/check", 10_000_000, "a JSON body holds at most 10 MB"),
            ("/api/v1/session", 64_000, "a JSON body holds at most 64 KB"),
            ("/api/v1/sign-on/finish", 64_000, "a JSON body holds at most 64 KB"),
            ("/api/v1/mcp", 4 << 20, "a message of MCP holds at most 4 MB"),
            ("/users/track", 4 << 20, "a body holds at most 4 MB"),
            ("/channels/any", 100_000, "a webhook holds at most 100 KB"),
            ("/web_chat/site/messages", 64_000, "a request to a web chat holds at most 64 KB"),
        ] {
            let post = |bytes| {
                let request = api.client.post(format!("{}{path}", api.url)).bearer_auth(&api.key);
                send(request.header("x-requested-with", "errand").header("content-type", "application/json").body("x".repeat(bytes)))
            };
            assert_ne!(post(largest).await.status, 413, "{path}");
            assert_eq!(post(largest + 1).await.refused(413), said);
        }
        let upload = format!(
            "POST /api/v1/catalogs/a/imports?file=a.csv HTTP/1.1\r\nhost: a\r\nconnection: close\r\nauthorization: Bearer {}\r\ncontent-length: 2000000001\r\n\r\n",
            api.key
        );
        let said = exchange(&api, &upload).await;
        assert!(said.contains("a file holds at most 2 GB"), "{said}");
        api.stop().await;
    }

    async fn json_is_measured_before_it_is_built(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for path in ["/api/v1/filters/check", "/api/v1/mcp", "/users/track"] {
            for (body, said) in [
                (nested(100, r#""\\", "[[\"[[""#), None),
                (nested(101, ""), Some("JSON nests at most 100 deep")),
                (nested(1, &format!("{}0", "0,".repeat(1_000_000))), Some("JSON holds at most 1000000 values")),
            ] {
                let request = api.client.post(format!("{}{path}", api.url)).bearer_auth(&api.key);
                let answer = send(request.header("content-type", "application/json").body(body)).await.text();
                assert_eq!(answer.contains(said.unwrap_or("at most")), said.is_some(), "{path}: {answer}");
            }
        }
        api.stop().await;
    }

    async fn a_client_that_dawdles_or_overfills_its_headers_is_dropped(scratch: &Scratch) {
        let patient = Api::start(scratch).await;
        let asking = |more: &str| format!("GET /healthz HTTP/1.1\r\nhost: a\r\nconnection: close\r\n{more}\r\n");
        for (more, status) in [
            (format!("a: {}\r\n", "x".repeat(65_000)), "200"),
            (format!("a: {}\r\n", "x".repeat(65_536)), "431"),
            ("a: x\r\n".repeat(98), "200"),
            ("a: x\r\n".repeat(99), "431"),
        ] {
            assert_eq!(exchange(&patient, &asking(&more)).await.get(9..12), Some(status), "{}", more.len());
        }
        patient.stop().await;

        let mut options = Options::default();
        options.guard.idle_timeout = Duration::from_secs(2);
        let api = Api::start_with(scratch, options, Clock::default()).await;
        let form = "POST /api/v1/session HTTP/1.1\r\nhost: a\r\nx-requested-with: errand\r\ncontent-length: 60000\r\n\r\n{";
        let dripping = async {
            let mut stream = TcpStream::connect(api.app.address).await.unwrap();
            stream.write_all(form.as_bytes()).await.unwrap();
            for _ in 0..600 {
                tokio::time::sleep(Duration::from_millis(100)).await;
                if stream.write_all(b" ").await.is_err() {
                    return;
                }
            }
            panic!("a drip kept its connection");
        };
        let (silent, half, idle, stalled, ()) = tokio::join!(
            exchange(&api, ""),
            exchange(&api, "GET /healthz HTTP/1.1\r\nhost"),
            exchange(&api, "GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n"),
            exchange(&api, form),
            dripping,
        );
        assert_eq!([silent, half], ["", ""]);
        assert!(idle.starts_with("HTTP/1.1 200"), "{idle}");
        assert!(stalled.starts_with("HTTP/1.1 408") && stalled.contains("the body stalled"), "{stalled}");
        api.stop().await;
    }

    async fn what_is_small_to_send_and_large_to_read_is_refused(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let agent = |field: &str, value: Value| json!({"kind": "agent", "name": "a", "instructions": "Hi", field: value}).to_string();
        let tool = |schema: Value| json!({"kind": "tool", "name": "t", "type": "http", "description": "A", "method": "GET", "url": "https://shop.example", "parameters": schema}).to_string();
        let segment = |filter: Value| json!({"kind": "segment", "name": "s", "where": filter}).to_string();
        let laughs: String = (1..9).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
        let patterns = |count| json!({"fields": named(count, |n| json!({"pattern": if n == 0 { "^\\p{L}{1,9}-\\p{L}+[a-c]".into() } else { n.to_string() }}))});
        let large = json!({"field": "a", "op": "matches", "value": "\\w{7}"});
        for (yaml, said) in [
            (format!("a0: &a0 x\n{laughs}"), Some("100000")),
            (format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a, ".repeat(201)), Some("too large or too complex")),
            (nested(48, ""), Some("needs a `kind`")),
            (nested(49, ""), Some("too large or too complex")),
            (agent("instructions", (0..2001).map(|n| format!("{{{{content_blocks.${{b{n}}}}}}}")).collect::<String>().into()), Some("more than 2000 times")),
            (agent("output", chained(100, |next| next)), None),
            (agent("output", chained(130, |next| next)), Some("nests more than 128 deep")),
            (tool(chained(130, |next| next)), Some("nests more than 128 deep")),
            (agent("output", chained(10, |next| json!({"anyOf": [next, next]}))), None),
            (agent("output", chained(20, |next| json!({"anyOf": [next, next]}))), Some("more than 200000 values")),
            (agent("output", json!({"enum": (0..20_000).collect::<Vec<_>>()})), Some("more than 20000 values")),
            (agent("output", json!({"anyOf": vec![json!({"$ref": "#a"}); 13]})), Some("more than 12 references")),
            (agent("output", patterns(2)), None),
            (agent("output", patterns(1000)), Some("each pattern here may compile to 51 KB")),
            (segment(json!({"any": vec![&large; 2]})), None),
            (segment(json!({"any": vec![&large; 17]})), Some("compile to more than 64 MB")),
            (segment(nested(17, "a = 1").replace('[', "(").replace(']', ")").into()), Some("more than 16 deep")),
            (agent("instructions", ("{% if a %}".repeat(101) + &"{% endif %}".repeat(101)).into()), Some("the limit of 100 levels")),
        ] {
            let answer = send(api.request(Method::POST, "/definitions/apply").json(&json!({"yaml": yaml, "dry_run": true}))).await;
            match said {
                Some(said) => assert!(answer.refused(422).contains(said), "{said}: {:.500}", answer.text()),
                None => drop(answer.ok()),
            }
        }
        api.stop().await;
    }

    async fn an_answer_to_a_recursive_schema_is_judged_however_deep_it_is(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let list = json!({"type": "array", "items": {"$ref": "#/$defs/tree"}});
        let output = json!({"fields": {"a": {"$ref": "#/$defs/tree"}}, "$defs": {"tree": {"anyOf": [list, list, list]}}});
        let mut long = chained(108, |next| next);
        long["$defs"]["d108"] = json!({"type": "array", "items": {"$ref": "#/$defs/d0"}});
        for (n, (output, tree, said)) in [
            (&output, nested(31, ""), None),
            (&output, nested(2, "1"), Some("a: [[1]] is not valid")),
            (&output, nested(31, "1"), Some("does not match the schema")),
            (&output, nested(32, ""), Some("nested more than 32 deep")),
            (&long, nested(8, "1"), Some("is not of type")),
            (&long, nested(31, "1"), Some("nested more than 9 deep")),
        ].into_iter().enumerate() {
            api.apply(&json!({"kind": "agent", "name": "a", "instructions": "Hi", "output": output}).to_string()).await;
            let model = ModelServer::start(move |_| Play::text(&format!("{{\"a\": {tree}}}")));
            api.connect(&model).await;
            api.apply("{kind: workspace, name: default, auto: mock/m}").await;
            let run = api.post("/agents/a/invoke", json!({"input": {"n": n}})).await.ok();
            match said {
                Some(said) => assert!(run["message"].as_str().unwrap().contains(said), "{run}"),
                None => assert_eq!(run["state"], "succeeded"),
            }
        }
        api.stop().await;
    }
}
