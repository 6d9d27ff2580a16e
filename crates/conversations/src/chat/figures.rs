//! What each workflow comes to, by day.

use errand_runs::quantity::Amount;
use errand_store::{Result, Statement, Writes, params};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::record::ChatOutcome;
use crate::Conversations;

const DAY_MILLIS: i64 = 24 * 3_600_000;

static ADD: Statement = Statement::deltas(
    3,
    "INSERT INTO chat_totals (day, workflow, measure, amount) VALUES {rows}
     ON CONFLICT (day, workflow, measure) DO UPDATE SET amount = chat_totals.amount + excluded.amount",
);

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Started,
    Completed,
    HandedOff,
    Abandoned,
    Turns,
    Cost,
    Credits,
}

/// As they are stored, in the order of [`Measure`].
const NAMES: [&str; 7] = ["started", "completed", "handed_off", "abandoned", "turns", "cost", "credits"];

/// Previews are not counted.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "ChatFigures")]
pub struct Figures {
    /// Empty for the chats that ended without one, and the turns outside any.
    pub workflow: String,
    pub started: u64,
    pub completed: u64,
    pub handed_off: u64,
    /// The customer fell silent, or moved to another workflow.
    pub abandoned: u64,
    pub turns: u64,
    /// In dollars.
    pub cost: Amount,
    pub credits: Amount,
}

impl From<ChatOutcome> for Measure {
    fn from(outcome: ChatOutcome) -> Self {
        match outcome {
            ChatOutcome::Completed => Self::Completed,
            ChatOutcome::HandedOff => Self::HandedOff,
            ChatOutcome::Abandoned => Self::Abandoned,
        }
    }
}

pub(super) fn add(writes: &mut Writes, now: i64, workflow: Option<&str>, measure: Measure, amount: i64) {
    if amount != 0 {
        writes.add(
            &ADD,
            params![now / DAY_MILLIS, workflow.unwrap_or_default(), NAMES[measure as usize], amount],
        );
    }
}

impl Conversations {
    /// Over so many UTC days, today included.
    pub async fn chat_figures(&self, days: u16) -> Result<Vec<Figures>> {
        let query = sqlx::query_as(
            "SELECT workflow, measure, CAST(SUM(amount) AS BIGINT) FROM chat_totals WHERE day > $1
             GROUP BY workflow, measure ORDER BY workflow",
        );
        let since = self.db.clock.millis() / DAY_MILLIS - i64::from(days);
        let rows: Vec<(String, String, i64)> = query.bind(since).fetch_all(self.db.reader()).await?;
        let mut totals = IndexMap::<String, [i64; 7]>::new();
        for (workflow, measure, amount) in rows {
            if let Some(place) = NAMES.iter().position(|name| *name == measure) {
                totals.entry(workflow).or_default()[place] = amount;
            }
        }
        let figures = |(workflow, [counts @ .., cost, credits]): (String, [i64; 7])| {
            let [started, completed, handed_off, abandoned, turns] = counts.map(i64::unsigned_abs);
            Figures {
                workflow,
                started,
                completed,
                handed_off,
                abandoned,
                turns,
                cost: Amount(cost),
                credits: Amount(credits),
            }
        };
        Ok(totals.into_iter().map(figures).collect())
    }
}
