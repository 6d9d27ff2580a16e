//! How long a workspace keeps what grows without end.

use errand_store::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_DAYS: u32 = 36_500;

/// In days. What has no period is kept for ever.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetentionDays {
    /// A run's input, output and events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_payloads: Option<u32>,
    /// Whole runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<u32>,
    /// What people did. No filter sees further back than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<u32>,
    /// The content of deliveries; and conversations and chats, with their runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<u32>,
    /// Finished entries in journeys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journey_entries: Option<u32>,
    /// Evaluations against standards, but for each journey's latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluations: Option<u32>,
    /// Tests with their results, but for each set's latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<u32>,
}

impl RetentionDays {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each setting's name and period.
    pub fn periods(&self) -> [(&'static str, Option<u32>); 7] {
        let &Self { run_payloads, runs, events, messages, journey_entries, evaluations, tests } = self;
        [
            ("run_payloads", run_payloads),
            ("runs", runs),
            ("events", events),
            ("messages", messages),
            ("journey_entries", journey_entries),
            ("evaluations", evaluations),
            ("tests", tests),
        ]
    }

    /// A day is the least, since idempotency keys and WhatsApp's window for replies last that long.
    pub fn problems(&self) -> Vec<Problem> {
        let amiss = self
            .periods()
            .into_iter()
            .filter(|(_, days)| days.is_some_and(|days| !(1..=MOST_DAYS).contains(&days)));
        let advice = format!("from 1 to {MOST_DAYS} days; leave it out to keep them for ever");
        amiss.map(|(name, _)| Problem::at(&["retention_days", name], advice.clone())).collect()
    }
}
