//! Sends spans over OTLP/HTTP, as the standard `OTEL_*` variables say.
//!
//! A run's steps may be days apart and on different nodes, so no span stays open. Each is reported whole when it
//! ends, under ids that any node can work out. That is why this feeds the SDK's processor, and has no use for its tracer.

use std::{
    sync::OnceLock,
    time::{Duration, SystemTime},
};

pub use opentelemetry::{
    Array, KeyValue, Value,
    trace::{SpanId, SpanKind, TraceId},
};
use opentelemetry::{
    InstrumentationScope,
    trace::{SpanContext, Status, TraceFlags, TraceState},
};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::{
        BatchSpanProcessor, Config, IdGenerator, RandomIdGenerator, SamplingDecision, ShouldSample, SpanData,
        SpanExporter, SpanProcessor,
    },
};
use tokio::runtime::Handle;

/// How long an ending process waits for a collector.
const LAST_CALL: Duration = Duration::from_secs(5);

static TRACER: OnceLock<Tracer> = OnceLock::new();

pub struct Tracer {
    processor: BatchSpanProcessor,
    sampler: Box<dyn ShouldSample>,
    scope: InstrumentationScope,
}

/// Something that ends now.
pub struct Span {
    pub trace: TraceId,
    /// Needed only by a span that has children.
    pub id: Option<SpanId>,
    pub parent: Option<SpanId>,
    pub name: String,
    pub kind: SpanKind,
    pub start: SystemTime,
    pub attributes: Vec<KeyValue>,
    /// A word from a short list, if it failed.
    pub error: Option<&'static str>,
}

/// `None` while traces are off.
pub fn tracer() -> Option<&'static Tracer> {
    TRACER.get()
}

/// Starts sending, if the environment names a collector. `runtime` must outlive [`stop`].
pub fn start(runtime: &Handle) -> Result<(), String> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    if !is_wanted(variable)? {
        return Ok(());
    }
    let otlp = opentelemetry_otlp::SpanExporter::builder().with_http().build();
    let otlp = otlp.map_err(|error| error.to_string())?;
    let mut processor = BatchSpanProcessor::builder(Exporter { otlp, runtime: runtime.clone() }).build();

    let version = env!("CARGO_PKG_VERSION");
    let resource = Resource::builder_empty()
        .with_service_name("errand")
        .with_attribute(KeyValue::new("service.version", version))
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)));
    processor.set_resource(&resource.build());
    let scope = InstrumentationScope::builder("errand").with_version(version).build();
    let _ = TRACER.set(Tracer { processor, sampler: Config::default().sampler, scope });
    Ok(())
}

/// Sends what is left. It blocks.
pub fn stop() {
    if let Some(tracer) = tracer() {
        // The SDK logs what it could not send.
        let _ = tracer.processor.shutdown_with_timeout(LAST_CALL);
    }
}

fn is_wanted(variable: impl Fn(&str) -> Option<String>) -> Result<bool, String> {
    let otlp = |setting| {
        variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{setting}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{setting}")))
    };
    let word = |name| variable(name).map(|word| word.to_lowercase());
    if otlp("ENDPOINT").is_none() || word("OTEL_SDK_DISABLED").as_deref() == Some("true") {
        return Ok(false);
    }
    if word("OTEL_TRACES_EXPORTER").is_some_and(|names| !names.split(',').any(|name| name.trim() == "otlp")) {
        return Ok(false);
    }
    match otlp("PROTOCOL") {
        Some(other) if !other.eq_ignore_ascii_case("http/protobuf") => {
            Err(format!("the OTLP protocol is set to {other:?}, and Errand speaks only http/protobuf"))
        }
        _ => Ok(true),
    }
}

impl Tracer {
    /// It follows from the id, so every node keeps the same traces.
    pub fn samples(&self, trace: TraceId) -> bool {
        let sampled = self.sampler.should_sample(None, trace, "", &SpanKind::Internal, &[], &[]);
        sampled.decision == SamplingDecision::RecordAndSample
    }

    pub fn report(&self, span: Span) {
        let Span { trace, id, parent, name, kind, start, mut attributes, error } = span;
        let id = id.unwrap_or_else(|| RandomIdGenerator::default().new_span_id());
        attributes.extend(error.map(|error| KeyValue::new("error.type", error)));
        self.processor.on_end(SpanData {
            span_context: SpanContext::new(trace, id, TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent.unwrap_or(SpanId::INVALID),
            parent_span_is_remote: false,
            span_kind: kind,
            name: name.into(),
            start_time: start,
            end_time: SystemTime::now().max(start),
            attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            status: error.map_or(Status::Unset, Status::error),
            instrumentation_scope: self.scope.clone(),
        });
    }
}

/// The processor has a thread of its own, and the HTTP client needs the runtime.
#[derive(Debug)]
struct Exporter {
    otlp: opentelemetry_otlp::SpanExporter,
    runtime: Handle,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.runtime.block_on(self.otlp.export(batch))
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traces_are_on_only_with_a_collector_that_can_be_spoken_to() {
        let on = "OTEL_EXPORTER_OTLP_ENDPOINT=x";
        for (variables, expected) in [
            (vec![], Some(false)),
            (vec!["OTEL_SERVICE_NAME=x"], Some(false)),
            (vec![on], Some(true)),
            (vec!["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=x"], Some(true)),
            (vec![on, "OTEL_SDK_DISABLED=TRUE"], Some(false)),
            (vec![on, "OTEL_TRACES_EXPORTER=none"], Some(false)),
            (vec![on, "OTEL_TRACES_EXPORTER=console,otlp"], Some(true)),
            (vec![on, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"], None),
            (
                vec![
                    on,
                    "OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
                    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
                ],
                Some(true),
            ),
        ] {
            let variable = |name: &str| {
                variables.iter().find_map(|set| Some(set.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
            };
            assert_eq!(is_wanted(variable).ok(), expected, "{variables:?}");
        }
    }
}
