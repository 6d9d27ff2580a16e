//! Counts of what this process has done, and the text of a scrape.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    sync::{PoisonError, RwLock},
    time::Duration,
};

pub use prometheus::TEXT_FORMAT;
use prometheus::{
    CounterVec, GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder,
    core::Collector,
};

/// Previews may be of any name, so the sets of names that get series of their own are limited.
const MOST_NAMED: usize = 1000;
/// No definition can have this name.
const OTHER: &str = "(other)";

const WORK_SECONDS: &[f64] = &[0.05, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 60.0, 300.0];
const REQUEST_SECONDS: &[f64] = &[0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 30.0];

pub struct Metrics {
    registry: Registry,
    named: Named,
    runs: IntCounterVec,
    run_seconds: HistogramVec,
    model_calls: IntCounterVec,
    model_seconds: HistogramVec,
    tokens: IntCounterVec,
    dollars: CounterVec,
    credits: CounterVec,
    tool_calls: IntCounterVec,
    deliveries: IntCounterVec,
    requests: IntCounterVec,
    request_seconds: HistogramVec,
}

impl Default for Metrics {
    fn default() -> Self {
        let registry = Registry::new();
        let count = |name, labels: &[&str], help| {
            enlist(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let sum =
            |name, labels: &[&str], help| enlist(&registry, CounterVec::new(Opts::new(name, help), labels));
        let time = |name, labels: &[&str], buckets: &[f64], help| {
            enlist(
                &registry,
                HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.into()), labels),
            )
        };
        Self {
            runs: count("errand_runs_total", &["agent", "outcome"], "Runs that ended on this node."),
            run_seconds: time(
                "errand_run_duration_seconds",
                &["agent"],
                WORK_SECONDS,
                "The time in models and tools of runs that ended on this node.",
            ),
            model_calls: count("errand_model_calls_total", &["model", "outcome"], "This node's model calls."),
            model_seconds: time(
                "errand_model_call_duration_seconds",
                &["model"],
                WORK_SECONDS,
                "The time of this node's model calls.",
            ),
            tokens: count(
                "errand_tokens_total",
                &["agent", "model", "type"],
                "Tokens of this node's model calls.",
            ),
            dollars: sum("errand_cost_dollars_total", &["agent"], "The cost of this node's model calls."),
            credits: sum("errand_credits_total", &["agent"], "Credits of runs that ended on this node."),
            tool_calls: count("errand_tool_calls_total", &["tool", "outcome"], "This node's calls of tools."),
            deliveries: count(
                "errand_deliveries_total",
                &["channel", "outcome"],
                "This node's tries at sending a message.",
            ),
            requests: count(
                "errand_http_requests_total",
                &["method", "route", "status"],
                "Requests that this node answered.",
            ),
            request_seconds: time(
                "errand_http_request_duration_seconds",
                &["method", "route"],
                REQUEST_SECONDS,
                "The time until this node began its answer.",
            ),
            named: Named::default(),
            registry,
        }
    }
}

impl Metrics {
    pub fn run_ended(&self, agent: &str, outcome: &str, took: Duration) {
        let [agent] = self.named.labels([agent]);
        self.runs.with_label_values(&[agent, outcome]).inc();
        self.run_seconds.with_label_values(&[agent]).observe(took.as_secs_f64());
    }

    pub fn spent(&self, agent: &str, dollars: f64, credits: f64) {
        let [agent] = self.named.labels([agent]);
        self.dollars.with_label_values(&[agent]).inc_by(dollars);
        self.credits.with_label_values(&[agent]).inc_by(credits);
    }

    /// `tokens` has a count for each type.
    pub fn model_called(
        &self,
        agent: &str,
        model: &str,
        outcome: &str,
        took: Duration,
        tokens: &[(&str, u64)],
    ) {
        let [agent, model] = self.named.labels([agent, model]);
        self.model_calls.with_label_values(&[model, outcome]).inc();
        self.model_seconds.with_label_values(&[model]).observe(took.as_secs_f64());
        for &(kind, count) in tokens.iter().filter(|(_, count)| *count > 0) {
            self.tokens.with_label_values(&[agent, model, kind]).inc_by(count);
        }
    }

    pub fn tool_called(&self, tool: &str, outcome: &str) {
        let [tool] = self.named.labels([tool]);
        self.tool_calls.with_label_values(&[tool, outcome]).inc();
    }

    pub fn delivery_tried(&self, channel: &str, outcome: &str) {
        let [channel] = self.named.labels([channel]);
        self.deliveries.with_label_values(&[channel, outcome]).inc();
    }

    /// `route` is a pattern, never a path.
    pub fn request_answered(&self, method: &str, route: &str, status: &str, took: Duration) {
        self.requests.with_label_values(&[method, route, status]).inc();
        self.request_seconds.with_label_values(&[method, route]).observe(took.as_secs_f64());
    }

    pub fn scrape(&self) -> Scrape<'_> {
        Scrape { counted: &self.registry, read: Registry::new() }
    }
}

/// The process's counts, and what is read for this one scrape.
pub struct Scrape<'a> {
    counted: &'a Registry,
    read: Registry,
}

impl Scrape<'_> {
    pub fn gauges<'v, const N: usize>(
        &self,
        name: &str,
        help: &str,
        labels: [&str; N],
        series: impl IntoIterator<Item = ([&'v str; N], f64)>,
    ) {
        let gauges = enlist(&self.read, GaugeVec::new(Opts::new(name, help), &labels));
        series.into_iter().for_each(|(values, value)| gauges.with_label_values(&values).add(value));
    }

    pub fn gauge(&self, name: &str, help: &str, value: f64) {
        self.gauges(name, help, [], [([], value)]);
    }

    pub fn counter(&self, name: &str, help: &str, value: f64) {
        enlist(&self.read, prometheus::Counter::new(name, help)).inc_by(value);
    }

    /// In [`TEXT_FORMAT`].
    pub fn text(self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&[self.counted.gather(), self.read.gather()].concat())
    }
}

#[expect(clippy::expect_used, reason = "names and labels are constants, and tests scrape them all")]
fn enlist<T: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<T>) -> T {
    let enlisted = metric.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric));
    enlisted.expect("a metric has a valid name of its own")
}

#[derive(Default)]
struct Named {
    hasher: RandomState,
    seen: RwLock<HashSet<u64>>,
}

impl Named {
    fn labels<'a, const N: usize>(&self, names: [&'a str; N]) -> [&'a str; N] {
        let hash = self.hasher.hash_one(names);
        if self.seen.read().unwrap_or_else(PoisonError::into_inner).contains(&hash) {
            return names;
        }
        let mut seen = self.seen.write().unwrap_or_else(PoisonError::into_inner);
        if seen.len() >= MOST_NAMED {
            return [OTHER; N];
        }
        seen.insert(hash);
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_past_the_limit_share_one_series() {
        let metrics = Metrics::default();
        for n in (0..MOST_NAMED + 50).chain([0]) {
            metrics.run_ended(&format!("a{n}"), "succeeded", Duration::ZERO);
        }
        let text = metrics.scrape().text().unwrap();
        assert_eq!(
            text.lines().filter(|line| line.starts_with("errand_runs_total{")).count(),
            MOST_NAMED + 1
        );
        assert!(text.contains("errand_runs_total{agent=\"(other)\",outcome=\"succeeded\"} 50\n"));
        assert!(text.contains("errand_runs_total{agent=\"a0\",outcome=\"succeeded\"} 2\n"));
    }
}
