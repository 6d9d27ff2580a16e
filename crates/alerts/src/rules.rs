//! When alerts open, and where they go: one definition, `alert_rules/default`.

use std::time::Duration;

use errand_channels::webhook::{SigningKey, Webhook};
use errand_runs::quantity::Span;
use errand_store::{Conn, Problem, Result, Secret, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AlertKind, Watch};

/// When alerts open, and where they are sent. Without it, all are on, and show in the console only.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AlertRulesSpec {
    /// A webhook, such as one of Slack's. It is kept as a secret, since Slack's addresses are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Secret>,
    /// What requests are signed with: `whsec_` and 24 to 64 bytes in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
    /// The kinds of alert that never open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub muted: Vec<AlertKind>,
    /// The share of a budget or of a daily limit from which it is near; 80 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit_percent: Option<u8>,
    /// The fewest calls that a failing provider has failed in five minutes; 1 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_failures: Option<u32>,
    /// The share of an agent's runs in five minutes whose failing is a spike; 25 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spike_percent: Option<u8>,
    /// The fewest failed runs that make a spike; 10 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spike_failures: Option<u32>,
    /// For how long an event stream has been failing; 5m when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_failing_for: Option<Span>,
}

/// The rules' numbers, with the usual ones filled in.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds {
    pub limit_percent: u64,
    pub provider_failures: u64,
    pub spike_percent: u64,
    pub spike_failures: u64,
    pub stream_failing_for: Duration,
}

impl AlertRulesSpec {
    pub const NAME: &str = "default";

    pub(crate) async fn load(conn: &mut Conn) -> Result<Self> {
        Ok(Self::published(conn, Self::NAME).await?.unwrap_or_default())
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        Thresholds {
            limit_percent: self.limit_percent.unwrap_or(80).into(),
            provider_failures: self.provider_failures.unwrap_or(1).into(),
            spike_percent: self.spike_percent.unwrap_or(25).into(),
            spike_failures: self.spike_failures.unwrap_or(10).into(),
            stream_failing_for: self.stream_failing_for.map_or(Duration::from_secs(300), |span| span.0),
        }
    }
}

impl Spec for AlertRulesSpec {
    const KIND: &'static str = "alert_rules";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let percent = |n: Option<u8>| (!(1..=100).contains(&n?)).then(|| "from 1 to 100".to_owned());
        let count = |n: Option<u32>| (n == Some(0)).then(|| "at least 1".to_owned());
        let (url, secret) = (self.url.as_ref(), self.secret.as_ref());
        let faults = [
            (
                "name",
                (name != Self::NAME).then(|| format!("the alert rules are always named {:?}", Self::NAME)),
            ),
            ("url", url.and_then(Secret::typed).and_then(|text| Webhook::check_url(text).err())),
            ("secret", secret.and_then(Secret::typed).and_then(|text| SigningKey::parse(text).err())),
            ("limit_percent", percent(self.limit_percent)),
            ("provider_failures", count(self.provider_failures)),
            ("spike_percent", percent(self.spike_percent)),
            ("spike_failures", count(self.spike_failures)),
        ];
        faults.into_iter().filter_map(|(field, fault)| Some(Problem::at(&[field], fault?))).collect()
    }

    /// The watch goes by new rules at once.
    async fn take_effect(&self, tx: &mut Conn, _name: &str, now: i64) -> Result<()> {
        Watch::batch().hasten(tx, now).await
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        let fields = [("url", &mut self.url), ("secret", &mut self.secret)];
        fields.into_iter().filter_map(|(field, secret)| Some((field, secret.as_mut()?))).collect()
    }

    fn audience(&self) -> String {
        "alerts".into()
    }
}
