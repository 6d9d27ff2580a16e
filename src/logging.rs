//! The log, on standard error: plain lines for a person, or JSON for a collector.

use std::{io, sync::OnceLock};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    EnvFilter,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    registry::LookupSpan,
};

use crate::terminal;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Warnings and errors
    #[default]
    Text,
    /// An object on each line, also for each request and each failed run
    Json,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

/// `ERRAND_LOG` asks for more, or less.
pub fn start(format: Format) {
    let usual = if format == Format::Json { "errand=info" } else { "errand=warn" };
    let usual = || EnvFilter::new(format!("{usual},opentelemetry=warn"));
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_env("ERRAND_LOG").unwrap_or_else(|_| usual()));
    match FORMAT.get_or_init(|| format) {
        Format::Text => log.with_writer(io::sink).event_format(Plain).init(),
        Format::Json => {
            log.json()
                .flatten_event(true)
                .with_current_span(false)
                .with_span_list(false)
                .with_writer(io::stderr)
                .init();
            // A panic's own message may quote data.
            std::panic::set_hook(Box::new(|panic| {
                tracing::error!(place = panic.location().map(tracing::field::display), "a task panicked");
            }));
        }
    }
}

/// If so, nothing else may be written to standard error.
pub fn is_json() -> bool {
    FORMAT.get() == Some(&Format::Json)
}

/// Shows the libraries' warnings like the command's own.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Plain
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        _: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        match *event.metadata().level() {
            Level::WARN => terminal::warn(message),
            level => terminal::say(format_args!("{}: {message}", level.as_str().to_lowercase())),
        }
        Ok(())
    }
}
