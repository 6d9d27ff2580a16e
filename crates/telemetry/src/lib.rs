//! What a process tells an operator's tools: Prometheus metrics and OpenTelemetry traces. Both hold names
//! of definitions, ids and numbers, and never what was said.

mod metrics;
pub mod traces;

pub use metrics::{Metrics, Scrape, TEXT_FORMAT};
