//! A hosted provider: its definition, its gate, and whether bulk work should leave it alone.

use std::sync::{Arc, Mutex, PoisonError};

use errand_model::{Connection, GateLimits, Hosted, ModelError, ProviderType, Reply};
use errand_store::{Problem, Secret, Spec, jobs::INTERNAL};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BUILT_IN, share::SharedGate};
use crate::{Failure, Halt};

/// How long bulk work leaves a provider alone after a bad key or an outage.
const REST: SignedDuration = SignedDuration::from_secs(60);

/// A service that answers model calls.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderSpec {
    #[serde(rename = "type")]
    pub provider_type: ProviderType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// A ceiling on calls in flight, from all nodes together. Below it, concurrency adapts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_concurrency: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests_per_minute: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_per_minute: Option<u64>,
}

impl ProviderSpec {
    pub(super) fn implied(provider_type: ProviderType, base_url: Option<String>) -> Self {
        Self {
            provider_type,
            base_url,
            api_key: provider_type.key_variable().map(|env| Secret::Env { env: env.into() }),
            api_version: None,
            max_concurrency: None,
            requests_per_minute: None,
            tokens_per_minute: None,
        }
    }

    /// Where its calls go.
    pub fn address(&self) -> &str {
        self.base_url.as_deref().or(self.provider_type.default_base_url()).unwrap_or_default()
    }

    fn connect(&self, api_key: Option<String>) -> Result<Hosted, String> {
        let Self { provider_type, base_url, api_version, .. } = self.clone();
        Hosted::new(Connection { provider_type, base_url, api_key, api_version })
    }
}

impl Spec for ProviderSpec {
    const KIND: &'static str = "provider";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        if [BUILT_IN, INTERNAL].contains(&name) {
            problems.push(Problem::at(&["name"], format!("{name:?} is reserved")));
        }
        if let Err(fault) = self.connect(None) {
            problems.push(Problem::at(&["base_url"], fault));
        }
        let limits = [
            ("max_concurrency", self.max_concurrency.map(u64::from)),
            ("requests_per_minute", self.requests_per_minute.map(u64::from)),
            ("tokens_per_minute", self.tokens_per_minute),
        ];
        let zeros = limits.into_iter().filter(|(_, limit)| *limit == Some(0));
        problems
            .extend(zeros.map(|(field, _)| Problem::at(&[field], "at least 1; leave it out for no limit")));
        problems
    }

    fn audience(&self) -> String {
        url::Url::parse(self.address())
            .map_or_else(|_| self.address().to_owned(), |url| url.origin().ascii_serialization())
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        self.api_key.iter_mut().map(|key| ("api_key", key)).collect()
    }
}

pub struct Provider {
    pub spec: ProviderSpec,
    /// The key, or why it could not be had.
    pub(super) key: Result<Option<String>, String>,
    pub hosted: Result<Hosted, ModelError>,
    pub(crate) gate: Arc<SharedGate>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    failures_in_a_row: usize,
    has_answered: bool,
    halt: Option<Halt>,
}

impl Provider {
    pub(super) fn new(
        spec: ProviderSpec,
        key: Result<Option<String>, String>,
        gate: Arc<SharedGate>,
    ) -> Self {
        let hosted = key
            .clone()
            .map_err(ModelError::Auth)
            .and_then(|key| spec.connect(key).map_err(ModelError::Unavailable));
        let ProviderSpec { max_concurrency, requests_per_minute, tokens_per_minute, .. } = spec;
        gate.restart(GateLimits { max_concurrency, requests_per_minute, tokens_per_minute });
        Self { spec, key, hosted, gate, health: Mutex::default() }
    }

    /// Why bulk work should not call it now.
    pub(crate) fn halt(&self, now: Timestamp) -> Option<Halt> {
        self.health
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .halt
            .clone()
            .filter(|halt| halt.until > now)
    }

    /// A request that `failed_before` may be at fault itself, so failing again is no sign of an outage.
    pub(crate) fn observe(&self, result: &Result<Reply, ModelError>, failed_before: bool, now: Timestamp) {
        let mut health = self.health.lock().unwrap_or_else(PoisonError::into_inner);
        let Err(error) = result else {
            (health.failures_in_a_row, health.has_answered) = (0, true);
            return;
        };
        // Failures come back sooner than answers, so a busy provider that fails some rows shows
        // long streaks too. An outage is a streak longer than that could explain.
        let streak = match error {
            ModelError::Auth(_) | ModelError::Quota(_) => 1,
            ModelError::RateLimited { .. } | ModelError::TooLong { .. } => return,
            _ if failed_before => return,
            ModelError::Rejected(_) if health.has_answered => return,
            ModelError::Forbidden(_) if !health.has_answered => 8,
            _ => 32 + 2 * self.gate.demand(),
        };
        health.failures_in_a_row += 1;
        if health.failures_in_a_row >= streak {
            health.halt = Some(Halt { failure: Failure::from(error), until: now + REST });
        }
    }
}
