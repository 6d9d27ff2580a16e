//! Totals by time, agent, model, outcome and speed. The committer keeps them, so reading them never
//! scans the runs.

mod health;
mod overview;
mod report;
mod standing;

use errand_store::{Db, Result, Statement, Writes, batch::Param, params};
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Row};

pub(crate) use self::health::{add_failure, forget_failures};
pub use self::{
    health::{ProviderHealth, ProviderState, providers},
    overview::{AgentSummary, overview},
    report::{Report, Tally, Total, UsageQuery, report, totals},
    standing::{AgentStanding, agents, budgets},
};
use crate::{
    State,
    log::{Record, Spent},
};

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// The `speed` of runs in which no model took any time.
const NO_CALL: i64 = -1;

static ADD: Statement = Statement::deltas(
    5,
    "INSERT INTO usage_totals AS t (start, agent, model, outcome, speed, runs, input_tokens, output_tokens,
         cached_tokens, reasoning_tokens, credits, cost, duration_ms)
     VALUES {rows} ON CONFLICT (start, agent, model, outcome, speed) DO UPDATE SET
         runs = t.runs + excluded.runs, input_tokens = t.input_tokens + excluded.input_tokens,
         output_tokens = t.output_tokens + excluded.output_tokens,
         cached_tokens = t.cached_tokens + excluded.cached_tokens,
         reasoning_tokens = t.reasoning_tokens + excluded.reasoning_tokens, credits = t.credits + excluded.credits,
         cost = t.cost + excluded.cost, duration_ms = t.duration_ms + excluded.duration_ms",
);

pub(crate) fn outcome(record: &Record<'_>) -> &'static str {
    match (record.state, record.failure) {
        (State::Failed, Some(failure)) => failure.reason.as_str(),
        _ if record.reused_from.is_some() => "reused",
        (state, _) if !state.has_ended() => State::Queued.as_str(),
        (state, _) => state.as_str(),
    }
}

pub(crate) fn add(writes: &mut Writes, record: &Record<'_>, now: Timestamp) {
    let (Spent { tokens, credits, cost }, millis) = (record.spent, record.duration.as_millis() as i64);
    // Three classes to each doubling, so that the times in one differ by about a quarter at most.
    let speed = if record.elapsed.is_zero() {
        NO_CALL
    } else {
        (3.0 * (record.elapsed.as_millis().max(1) as f64).log2()) as i64
    };
    let row = params![
        now.as_millisecond() / MINUTE * MINUTE,
        &*record.assignment.agent.name,
        record.model,
        outcome(record),
        speed,
        record.state.has_ended(),
        tokens.input_tokens,
        tokens.output_tokens,
        tokens.cached_tokens,
        tokens.reasoning_tokens,
        credits.0,
        cost.0,
        millis,
    ];
    writes.add(&ADD, row);
}

/// A number that differs when runs have been accepted or have ended.
pub async fn pulse(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar(
        "SELECT COALESCE((SELECT next FROM sequences WHERE name = 'runs'), 0)
              + (SELECT COALESCE(CAST(SUM(runs) AS BIGINT), 0) FROM usage_totals WHERE start >= $1)",
    );
    Ok(query.bind(db.clock.millis() - 2 * MINUTE).fetch_one(db.reader()).await?)
}

/// Merges minutes into hours after three hours, and hours into days after eight days, so that a chart
/// of any period reads few rows.
pub(crate) async fn coarsen(db: &Db) -> Result<()> {
    for (step, after) in [(HOUR, 3 * HOUR), (DAY, 8 * DAY)] {
        let before = (db.clock.millis() - after) / step * step;
        let periods = format!(
            "SELECT DISTINCT start / {step} * {step} FROM usage_totals WHERE start < $1 AND start % {step} <> 0"
        );
        for start in sqlx::query_scalar(AssertSqlSafe(periods)).bind(before).fetch_all(db.reader()).await? {
            merge(db, start, start + step).await?;
        }
    }
    Ok(())
}

async fn merge(db: &Db, start: i64, end: i64) -> Result<()> {
    let (mut tx, mut writes) = (db.begin().await?, Writes::default());
    let finer = sqlx::query("DELETE FROM usage_totals WHERE start > $1 AND start < $2 RETURNING *");
    for row in finer.bind(start).bind(end).fetch_all(&mut *tx).await? {
        let mut merged = std::array::from_fn::<_, 13, _>(|_| Param::from(start));
        for (column, value) in merged.iter_mut().enumerate().skip(1) {
            let is_text = column < 4;
            *value = if is_text {
                row.try_get::<String, _>(column)?.into()
            } else {
                row.try_get::<i64, _>(column)?.into()
            };
        }
        writes.add(&ADD, merged);
    }
    writes.apply(&mut tx).await?;
    Ok(tx.commit().await?)
}
