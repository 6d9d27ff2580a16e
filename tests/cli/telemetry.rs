//! Traces as a collector gets them, and the log as JSON.

use std::{
    collections::BTreeSet,
    fs::File,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use axum::{body::Bytes, http::HeaderMap, routing::post};
use errand_testkit::{Call, PageServer, Play, database::Scratch, on_both_databases};
use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::{KeyValue, any_value},
    trace::v1::{Span, span::SpanKind, status::StatusCode},
};
use prost::Message;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    harness::{ENRICH, LABELLER, Ran, Workspace, echo},
    served::Served,
};

/// Receives OTLP over HTTP.
struct Collector {
    url: String,
    received: Arc<Mutex<Vec<(HeaderMap, Bytes)>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Collector {
    fn start() -> Self {
        let (runtime, received) = (tokio::runtime::Runtime::new().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, kept) = (format!("http://{}", listener.local_addr().unwrap()), received.clone());
        let receive = async move |headers: HeaderMap, body: Bytes| kept.lock().unwrap().push((headers, body));
        runtime.spawn(
            axum::serve(listener, axum::Router::new().route("/v1/traces", post(receive))).into_future(),
        );
        Self { url, received, _runtime: runtime }
    }

    fn hear(&self, mut command: Command, service: &str) -> Command {
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url).env("OTEL_SERVICE_NAME", service);
        command.env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=sample").env("NO_PROXY", "127.0.0.1");
        command
    }

    /// Each span with its service's name, by when it ended. None may name the customer.
    fn spans(&self) -> Vec<(String, Span)> {
        let mut spans = Vec::new();
        for (headers, body) in self.received.lock().unwrap().iter() {
            assert!(headers["content-type"] == "application/x-protobuf" && headers["x-team"] == "sample");
            assert!(!String::from_utf8_lossy(body).contains("Lovelace"));
            for from in ExportTraceServiceRequest::decode(&**body).unwrap().resource_spans {
                let service = attribute(&from.resource.unwrap().attributes, "service.name");
                let all = from.scope_spans.into_iter().flat_map(|scope| scope.spans);
                spans.extend(all.map(|span| (service.as_str().unwrap().to_owned(), span)));
            }
        }
        spans.sort_by_key(|(_, span)| span.end_time_unix_nano);
        spans
    }
}

fn attribute(attributes: &[KeyValue], key: &str) -> Value {
    fn plain(value: &Option<any_value::Value>) -> Value {
        match value {
            Some(any_value::Value::StringValue(text)) => json!(text),
            Some(any_value::Value::IntValue(number)) => json!(number),
            Some(any_value::Value::ArrayValue(list)) => {
                list.values.iter().map(|it| plain(&it.value)).collect()
            }
            other => panic!("{other:?}"),
        }
    }
    attributes
        .iter()
        .find(|it| it.key == key)
        .map_or(Value::Null, |it| plain(&it.value.as_ref().unwrap().value))
}

#[track_caller]
fn has(span: &Span, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&attribute(&span.attributes, key), value, "{key} of {}", span.name);
    }
}

/// `a` hands the task to `clerk`, who refunds.
fn team(call: &Call) -> Play {
    match call.tool_results.is_empty() {
        true if call.tools.contains(&"clerk".into()) => {
            Play::tool_call("clerk", json!({"objective": "Lovelace"}))
        }
        true => Play::tool_call("refund", json!({"name": "Lovelace"})),
        false => Play::text("Lovelace is refunded."),
    }
    .usage(100, 10, 40)
}

on_both_databases!(
    fn a_run_is_one_trace_whichever_nodes_take_its_steps(scratch: &Scratch) {
        let (collector, shop) = (Collector::start(), PageServer::start(|_| (200, "Lovelace".into())));
        let workspace = Workspace::empty(scratch, team);
        workspace.provider("");
        workspace.apply(&format!(
            "{{kind: tool, name: refund, type: http, description: Refunds., method: POST, url: '{}', supervised: true,
               parameters: {{fields: {{name: string}}}}}}\n---
{{kind: agent, name: clerk, model: mock/m, instructions: Refund Lovelace., tools: [refund]}}\n---
{{kind: agent, name: a, model: mock/m, instructions: Lead., team: [clerk]}}",
            shop.url()
        )).exits(0);
        let key = workspace.key();
        let serve = ["serve", "--listen", "127.0.0.1:0", "--allow-host", &shop.address()];
        let node = |name| {
            let mut command = collector.hear(workspace.command(&serve), name);
            command.stderr(Stdio::null());
            Served::start(command, &key)
        };

        let first = node("first");
        let request = json!({"agent": "a", "objective": "Refund Lovelace.", "mode": "interactive"});
        let id = first.call(Method::POST, "/api/v1/background/conversations", Some(request))["run_id"].take();
        let run = format!("/runs/{}", id.as_str().unwrap());
        assert_eq!(first.get(&format!("{run}?wait=60s"))["state"], "waiting");
        first.stop();
        let second = node("second");
        second.call(Method::POST, &format!("/api/v1{run}/respond"), Some(json!({"approve": true})));
        assert_eq!(second.get(&format!("{run}?wait=60s"))["state"], "succeeded");
        second.stop();

        let spans = collector.spans();
        let parent =
            |span: &Span| spans.iter().map(|(_, it)| it).find(|it| it.span_id == span.parent_span_id);
        let told = spans.iter().map(|(node, span)| {
            format!("{node}: {} < {}", span.name, parent(span).map_or("", |parent| &parent.name))
        });
        assert_eq!(
            Vec::from_iter(told),
            [
                "first: chat m < invoke_agent a",
                "first: chat m < invoke_agent clerk",
                "second: execute_tool refund < invoke_agent clerk",
                "second: chat m < invoke_agent clerk",
                "second: invoke_agent clerk < invoke_agent a",
                "second: chat m < invoke_agent a",
                "second: invoke_agent a < ",
            ]
        );
        let (chat, tool, root) = (&spans[0].1, &spans[2].1, &spans[6].1);
        assert!(root.parent_span_id.is_empty());
        for (_, span) in &spans {
            assert_eq!(span.trace_id, root.trace_id);
            assert!(
                parent(span).is_none_or(|parent| parent.start_time_unix_nano <= span.start_time_unix_nano)
            );
        }
        assert_eq!(
            [chat, tool, root].map(Span::kind),
            [SpanKind::Client, SpanKind::Internal, SpanKind::Internal]
        );
        has(
            chat,
            json!({
                "gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai-compatible", "gen_ai.request.model": "m",
                "gen_ai.usage.input_tokens": 100, "gen_ai.usage.cache_read.input_tokens": 40,
                "gen_ai.response.finish_reasons": ["tool_call"], "server.address": "127.0.0.1", "error.type": null,
            }),
        );
        has(tool, json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "refund"}));
        has(
            root,
            json!({
                "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "a", "gen_ai.agent.version": "1",
                "gen_ai.usage.input_tokens": 200, "gen_ai.usage.output_tokens": 20, "errand.run.id": id,
            }),
        );
    }

    fn a_sampled_trace_is_whole_and_a_failure_has_only_its_reason(scratch: &Scratch) {
        let collector = Collector::start();
        let workspace = Workspace::new(scratch, LABELLER, |call| match call.input.contains("fail") {
            true => Play::bad_request("Lovelace is not allowed"),
            false => echo(call),
        });
        collector
            .hear(workspace.command(&["run", "a", "--input", r#"{"text": "fail"}"#]), "cli")
            .output()
            .unwrap();
        let spans = collector.spans();
        assert_eq!(spans.len(), 2);
        for (_, span) in &spans {
            assert_eq!(span.status.as_ref().unwrap().code(), StatusCode::Error);
            has(span, json!({"error.type": "model_unavailable"}));
        }

        workspace.rows(100);
        let mut enrich = collector.hear(workspace.command(&ENRICH), "cli");
        enrich.env("OTEL_TRACES_SAMPLER", "parentbased_traceidratio").env("OTEL_TRACES_SAMPLER_ARG", "0.5");
        Ran::from(enrich.output().unwrap()).exits(0);
        let spans = collector.spans().split_off(2);
        let traces: BTreeSet<_> = spans.iter().map(|(_, span)| &span.trace_id).collect();
        assert!((10..=90).contains(&traces.len()) && spans.len() == 2 * traces.len(), "{}", spans.len());
    }

    fn a_json_log_has_an_object_on_each_line_and_no_secret_or_customer(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |_| Play::bad_request("Lovelace is not allowed"));
        workspace.provider("api_key: sk-sample");
        let key = workspace.key();
        let mut serve = workspace.command(&["serve", "--listen", "127.0.0.1:0", "--log-format", "json"]);
        serve.env("ERRAND_LOG", "errand=debug").stderr(File::create(workspace.path("log")).unwrap());
        let server = Served::start(serve, &key);
        let run = server.call(
            Method::POST,
            "/api/v1/agents/a/invoke",
            Some(json!({"input": {"text": "Lovelace"}})),
        );
        server.get("/runs?subject=Lovelace");
        server.call(Method::GET, "/readyz", None);
        server.stop();

        let log = workspace.read("log");
        assert!(
            ["Lovelace", "sk-sample", "/readyz", "/join#", &key].iter().all(|text| !log.contains(text)),
            "{log}"
        );
        let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for expected in [
            json!({"level": "INFO", "message": "this node has started", "role": "all"}),
            json!({"message": "a run failed", "run": run["id"], "agent": "a", "outcome": "model_unavailable"}),
            json!({"method": "POST", "route": "/api/v1/agents/{name}/invoke", "status": 200}),
            json!({"message": "this node has stopped"}),
        ] {
            let fits =
                |line: &Value| expected.as_object().unwrap().iter().all(|(key, value)| &line[key] == value);
            assert!(
                lines.iter().any(|line| fits(line) && line["timestamp"].is_string()),
                "no {expected} in {log}"
            );
        }

        let taken = workspace.server.base_url("openai-compatible").split('/').nth(2).unwrap().to_owned();
        let refused = workspace.errand(&["serve", "--listen", &taken, "--log-format", "json"]);
        assert_eq!(serde_json::from_str::<Value>(&refused.exits(1).stderr).unwrap()["level"], "ERROR");
    }
);
