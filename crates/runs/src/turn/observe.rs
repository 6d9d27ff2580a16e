//! What an operator's tools are told of a turn: metrics, a line of the log, and spans that follow OpenTelemetry's
//! conventions for generative AI. None of it holds what was said, nor an error's message, which may quote that.

use std::time::{Duration, SystemTime};

use errand_model::{Ending, ModelError, ProviderType, Reply, Request, ToolCall, Usage};
use errand_telemetry::traces::{self, Array, KeyValue, Span, SpanId, SpanKind, TraceId, Tracer, Value};

use super::{Lineage, Work};
use crate::{
    Failure, Runner,
    log::{Record, RunId},
    models::{BUILT_IN, Endpoint},
    tools::ToolError,
    usage,
};

/// The trace of a root run and all below it. Its ids follow from the runs', so nodes need not pass them on.
pub(super) struct Trace {
    tracer: &'static Tracer,
    workspace: i64,
    id: TraceId,
}

impl Trace {
    /// `None` unless traces are on, and this one is sampled.
    pub(super) async fn of(runner: &Runner, run: RunId, lineage: Option<&Lineage>) -> Option<Box<Self>> {
        let tracer = traces::tracer()?;
        // Two workspaces may share a collector. The time of its first definition tells one from the other.
        let first = || {
            let sql = "SELECT created_at FROM definition_versions ORDER BY created_at LIMIT 1";
            Box::pin(sqlx::query_scalar(sql).fetch_one(runner.db.reader()))
        };
        let workspace = runner.founded.get_or_try_init(first).await.map_or(0, |at| *at);
        let id = TraceId::from_bytes(hash("trace", workspace, lineage.map_or(run, |lineage| lineage.root)));
        tracer.samples(id).then(|| Box::new(Self { tracer, workspace, id }))
    }

    fn span_of(&self, run: RunId) -> SpanId {
        SpanId::from_bytes(hash("span", self.workspace, run))
    }

    /// A span of `operation` on `target`, below the run `parent`.
    fn span(&self, operation: &'static str, target: &str, parent: Option<RunId>, start: SystemTime) -> Span {
        Span {
            trace: self.id,
            id: None,
            parent: parent.map(|run| self.span_of(run)),
            name: format!("{operation} {target}"),
            kind: SpanKind::Internal,
            start,
            attributes: vec![KeyValue::new("gen_ai.operation.name", operation)],
            error: None,
        }
    }
}

fn hash<const N: usize>(purpose: &str, workspace: i64, run: RunId) -> [u8; N] {
    let hash = blake3::hash(format!("{purpose} {workspace} {run}").as_bytes());
    std::array::from_fn(|n| hash.as_bytes()[n])
}

impl Work<'_> {
    pub(super) fn observe_call(
        &mut self,
        request: &Request,
        result: Result<&Reply, &ModelError>,
        took: Duration,
    ) {
        let (runner, endpoint) = (self.runner, self.model);
        let error = result.err().map(|error| Failure::from(error).reason);
        if let Some(reason) = error {
            usage::add_failure(&mut self.writes, endpoint.queue(), reason, runner.db.clock.millis());
        }
        let used = result.map(|reply| reply.usage).unwrap_or_default();
        let tokens = [
            ("input", used.input_tokens),
            ("output", used.output_tokens),
            ("cached", used.cached_tokens),
            ("reasoning", used.reasoning_tokens),
        ];
        let error = error.map(|reason| reason.as_str());
        let outcome = error.unwrap_or("answered");
        runner.metrics.model_called(&self.assignment.agent.name, &endpoint.name, outcome, took, &tokens);

        let Some(trace) = &self.trace else { return };
        let span = trace.span("chat", model_name(endpoint), Some(self.order.id), SystemTime::now() - took);
        let kind = if endpoint.provider.is_some() { SpanKind::Client } else { SpanKind::Internal };
        let mut span = Span { kind, error, ..span };
        span.attributes
            .extend(about_model(endpoint).into_iter().chain(about_server(endpoint).into_iter().flatten()));
        span.attributes.extend(about_request(request));
        if let Ok(reply) = result {
            span.attributes.extend(about_usage(reply.usage).chain([about_ending(reply)]));
        }
        trace.tracer.report(span);
    }

    /// `result` is `None` if the time ran out.
    pub(super) fn observe_tool(
        &self,
        call: &ToolCall,
        result: Option<&Result<serde_json::Value, ToolError>>,
        took: Duration,
    ) {
        let error = match result {
            Some(Ok(_)) => None,
            Some(Err(ToolError::Failed(_))) => Some("failed"),
            Some(Err(ToolError::Unknown(_))) => Some("unknown"),
            None => Some("timeout"),
        };
        self.runner.metrics.tool_called(&call.name, error.unwrap_or("succeeded"));

        let Some(trace) = &self.trace else { return };
        let span = trace.span("execute_tool", &call.name, Some(self.order.id), SystemTime::now() - took);
        let mut span = Span { error, ..span };
        span.attributes.extend([
            KeyValue::new("gen_ai.tool.name", call.name.clone()),
            KeyValue::new("gen_ai.tool.call.id", call.id.clone()),
        ]);
        trace.tracer.report(span);
    }

    pub(super) async fn observe_turn(&self, record: &Record<'_>) {
        let (agent, metrics) = (&*self.assignment.agent.name, &self.runner.metrics);
        metrics.spent(agent, record.spent.cost.0 as f64 / 1e9, record.spent.credits.0 as f64 / 1e9);
        if !record.state.has_ended() {
            return;
        }
        let (run, outcome, ms) = (
            tracing::field::display(self.order.id),
            usage::outcome(record),
            record.elapsed.as_millis() as u64,
        );
        metrics.run_ended(agent, outcome, record.elapsed);
        let trace_id = self.trace.as_ref().map(|trace| tracing::field::display(trace.id));
        match record.failure {
            Some(_) => {
                tracing::info!(run, agent, model = record.model, outcome, ms, trace_id, "a run failed")
            }
            None => {
                tracing::debug!(run, agent, model = record.model, outcome, ms, trace_id, "a run succeeded")
            }
        }
        if let Some(trace) = &self.trace {
            Box::pin(self.report_run(trace, record)).await;
        }
    }

    async fn report_run(&self, trace: &Trace, record: &Record<'_>) {
        let (agent, run) = (&self.assignment.agent.name, self.order.id);
        let (began, mut used) = self.earlier_turns().await.unwrap_or((i64::MAX, Usage::default()));
        used += record.spent.tokens;
        let began = self.progress.began_at.unwrap_or(began).min(began).min(self.started.as_millisecond());
        let start = SystemTime::UNIX_EPOCH + Duration::from_millis(began.unsigned_abs());
        let span = trace.span("invoke_agent", agent, record.lineage.map(|above| above.parent), start);
        let error = record.failure.map(|failure| failure.reason.as_str());
        let mut span = Span { id: Some(trace.span_of(run)), error, ..span };
        span.attributes.extend(about_model(self.model).into_iter().chain(about_usage(used)).chain([
            KeyValue::new("gen_ai.agent.name", agent.to_string()),
            KeyValue::new("gen_ai.agent.version", self.assignment.version.to_string()),
            KeyValue::new("errand.run.id", run.to_string()),
            KeyValue::new("errand.run.outcome", usage::outcome(record)),
        ]));
        trace.tracer.report(span);
    }

    /// When the run was first logged, and what it has used before this turn.
    async fn earlier_turns(&self) -> Option<(i64, Usage)> {
        if self.order.job.turn() == 1 {
            return None;
        }
        let row = sqlx::query(
            "SELECT created_at, input_tokens, output_tokens, cached_tokens, reasoning_tokens, credits, cost
             FROM runs WHERE id = $1",
        );
        let row = row.bind(self.order.id.0).fetch_optional(self.runner.db.reader()).await.ok()??;
        Some((sqlx::Row::try_get(&row, "created_at").ok()?, crate::log::Spent::from_row(&row).ok()?.tokens))
    }
}

fn model_name(endpoint: &Endpoint) -> &str {
    endpoint.name.split_once('/').map_or(&endpoint.name, |(_, model)| model)
}

fn about_model(endpoint: &Endpoint) -> [KeyValue; 2] {
    // The conventions' own name, where they have one.
    let provider =
        endpoint.provider.as_ref().map_or(BUILT_IN, |provider| match provider.spec.provider_type {
            ProviderType::Azure => "azure.ai.openai",
            ProviderType::Gemini => "gcp.gemini",
            other => other.as_str(),
        });
    [
        KeyValue::new("gen_ai.provider.name", provider),
        KeyValue::new("gen_ai.request.model", model_name(endpoint).to_owned()),
    ]
}

fn about_server(endpoint: &Endpoint) -> Option<[KeyValue; 2]> {
    let url = url::Url::parse(endpoint.provider.as_ref()?.spec.address()).ok()?;
    Some([
        KeyValue::new("server.address", url.host_str()?.to_owned()),
        KeyValue::new("server.port", i64::from(url.port_or_known_default()?)),
    ])
}

fn about_request(request: &Request) -> impl Iterator<Item = KeyValue> {
    [
        Some(KeyValue::new("gen_ai.request.max_tokens", i64::from(request.max_output_tokens))),
        request.temperature.map(|temperature| KeyValue::new("gen_ai.request.temperature", temperature)),
        request.sink.as_ref().map(|_| KeyValue::new("gen_ai.request.stream", true)),
        request.schema.as_ref().map(|_| KeyValue::new("gen_ai.output.type", "json")),
    ]
    .into_iter()
    .flatten()
}

fn about_ending(reply: &Reply) -> KeyValue {
    let reason = match reply.ending {
        Ending::Complete if reply.tool_calls.is_empty() => "stop",
        Ending::Complete => "tool_call",
        Ending::CutShort => "length",
        Ending::Refused => "content_filter",
    };
    KeyValue::new("gen_ai.response.finish_reasons", Value::Array(Array::String(vec![reason.into()])))
}

fn about_usage(used: Usage) -> impl Iterator<Item = KeyValue> {
    [
        ("gen_ai.usage.input_tokens", used.input_tokens),
        ("gen_ai.usage.output_tokens", used.output_tokens),
        ("gen_ai.usage.cache_read.input_tokens", used.cached_tokens),
        ("gen_ai.usage.reasoning.output_tokens", used.reasoning_tokens),
    ]
    .into_iter()
    .map(|(name, count)| KeyValue::new(name, count as i64))
}
