//! A stream's definition, and what publishing, pausing and archiving it do.

use std::ops::RangeInclusive;

use errand_channels::webhook::{SigningKey, Webhook};
use errand_store::{
    Conn, Problem, Result, Secret, Spec,
    definitions::{self, State},
    outbox::Topic,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sender;

const BATCH_SIZES: RangeInclusive<u32> = 1..=5000;
const BACKLOGS: RangeInclusive<u32> = 100..=1_000_000_000;

/// Posts run and message events to a webhook, in signed batches, each event at least once.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "EventStreamSpec")]
pub struct StreamSpec {
    pub url: String,
    /// What requests are signed with: `whsec_` and 24 to 64 bytes in base64.
    pub secret: Secret,
    /// All when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Topic>>,
    /// Whether events also carry inputs, outputs, addresses and the text of messages.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub payloads: bool,
    /// The most events in one request; 1,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_size: Option<u32>,
    /// The most events that wait for the receiver, beyond which the oldest are dropped; 10,000,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_backlog: Option<u32>,
}

impl StreamSpec {
    pub(crate) fn batch_size(&self) -> usize {
        self.batch_size.unwrap_or(1000) as usize
    }

    fn topic_bits(&self) -> i64 {
        self.events.as_deref().unwrap_or(&Topic::ALL).iter().fold(0, |bits, &topic| bits | topic as i64)
    }
}

impl Spec for StreamSpec {
    const KIND: &'static str = "event_stream";
    const IS_SETTING: bool = true;
    const CAN_PAUSE: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let outside = |number: Option<u32>, range: RangeInclusive<u32>| {
            (!range.contains(&number?)).then(|| format!("from {} to {}", range.start(), range.end()))
        };
        let faults = [
            ("url", Webhook::check_url(&self.url).err()),
            ("secret", self.secret.typed().and_then(|text| SigningKey::parse(text).err())),
            ("events", (self.topic_bits() == 0).then(|| "choose at least one kind of event".into())),
            ("batch_size", outside(self.batch_size, BATCH_SIZES)),
            ("max_backlog", outside(self.max_backlog, BACKLOGS)),
        ];
        faults.into_iter().filter_map(|(field, fault)| Some(Problem::at(&[field], fault?))).collect()
    }

    /// A stream that is paused still collects its events. An archived one's job deletes them.
    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        let state = definitions::head(tx, &Self::key(name)).await?.state;
        // First, since the commit of that job holds its row before the stream's.
        sender::batch(name).cancel(tx).await?;
        let query = if state == State::Archived {
            sqlx::query("DELETE FROM streams WHERE name = $1").bind(name)
        } else {
            let sql = "INSERT INTO streams (name, topics, max_backlog) VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE
                       SET topics = $2, max_backlog = $3, failing_since = CASE WHEN $4 = 0 THEN streams.failing_since END";
            let (most, is_paused) = (self.max_backlog.unwrap_or(10_000_000), state == State::Paused);
            sqlx::query(sql)
                .bind(name)
                .bind(self.topic_bits())
                .bind(i64::from(most))
                .bind(i64::from(is_paused))
        };
        query.execute(&mut *tx).await?;
        if state == State::Paused { Ok(()) } else { sender::start(tx, name, now).await }
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        vec![("secret", &mut self.secret)]
    }

    /// Its secret signs, and is sent nowhere.
    fn audience(&self) -> String {
        "signatures".into()
    }
}
