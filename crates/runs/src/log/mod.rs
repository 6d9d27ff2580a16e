//! The run log: one record for each run, and its events in order.

mod calls;
mod event;
mod export;
mod payload;
mod plan;
mod query;
mod read;
mod recall;
mod shared;
mod write;

use std::fmt;

use errand_model::Usage;
use errand_store::{Conn, Result, take_ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    calls::{Called, calls},
    event::ToolOutcome,
    export::export,
    payload::{Dropper, expire_payloads},
    plan::{Plan, plan},
    query::{Place, RunFilter, RunQuery, list},
    read::{Run, RunEvent, events, get, get_each, many, settled},
    write::{Queued, abandon, call_off, cancel, cancel_waiting, queue},
};
pub(crate) use self::{
    event::{Child, Entry, Event, Sent},
    payload::{drop_events_below, expire_owed, paid},
    read::{consecutive, missing},
    recall::Recaller,
    write::{Record, append, call_off_below, mark_running, part, store_head, write},
};
use crate::quantity::Amount;

/// A run's id. In JSON it is a string, so that clients treat it as a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct RunId(pub i64);

impl RunId {
    /// Takes `count` consecutive ids.
    pub async fn take(conn: &mut Conn, count: usize) -> Result<impl Iterator<Item = Self> + use<>> {
        Ok((take_ids(conn, "runs", count).await?..).take(count).map(Self))
    }

    /// Locks the counter of ids, for a transaction that may take some after it has locked another row that everyone
    /// shares: the counter of conversations, a count of chat turns, or a journey's tallies. Others take ids first, and on
    /// PostgreSQL two orders would have every node deadlock, over and over.
    pub async fn hold(tx: &mut Conn) -> Result<()> {
        if tx.backend_name() == "PostgreSQL" {
            take_ids(tx, "runs", 0).await?;
        }
        Ok(())
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<RunId> for String {
    fn from(id: RunId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RunId {
    type Error = std::num::ParseIntError;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        id.parse().map(Self)
    }
}

/// What runs have used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spent {
    #[serde(flatten)]
    pub tokens: Usage,
    pub credits: Amount,
    /// In dollars; zero for a model without a price.
    pub cost: Amount,
}

impl Spent {
    /// From a row that has a column for each part.
    pub(crate) fn from_row(row: &sqlx::any::AnyRow) -> sqlx::Result<Self> {
        let number = |column| sqlx::Row::try_get::<i64, _>(row, column);
        let count = |column| number(column).map(i64::unsigned_abs);
        let tokens = Usage {
            input_tokens: count("input_tokens")?,
            output_tokens: count("output_tokens")?,
            cached_tokens: count("cached_tokens")?,
            reasoning_tokens: count("reasoning_tokens")?,
            ..Usage::default()
        };
        Ok(Self { tokens, credits: Amount(number("credits")?), cost: Amount(number("cost")?) })
    }
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.credits += other.credits;
        self.cost += other.cost;
    }
}
