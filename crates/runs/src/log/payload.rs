//! Dropping payloads: a run's input, output, message, warnings and events. Its outcome and usage stay.
//!
//! A feature takes a run's answer from the turn that ends it. A caller who reads the log instead, perhaps on another
//! node, finds it in `owed_answers`.

use errand_store::{
    Conn, Db, Error, Result, Statement, Writes,
    batch::{self, Param},
    params,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Record, Run, RunId};

/// Longer than the time between two clean-ups, each of which renews those that are still awaited.
const OWED_MILLIS: i64 = 15 * 60_000;

static OWE: Statement = Statement::rows(
    "INSERT INTO owed_answers (run, batch, ending, expires_at) VALUES {rows} ON CONFLICT DO NOTHING",
);

macro_rules! delete_events_by {
    ($column:literal) => {
        // As with counters, each is applied after the commit's inserts.
        Statement::deltas(
            1,
            concat!(
                "DELETE FROM run_events WHERE run IN (SELECT id FROM runs WHERE dropped IS NOT NULL AND ",
                $column,
                " IN ({list}))"
            ),
        )
    };
}

/// What dropped a run's payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PayloadDropper")]
pub enum Dropper {
    /// The `drop_payloads` of its agent, or of one above it.
    Agent,
    /// The workspace's `retention_days.run_payloads`.
    Retention,
}

/// Its output, message and warnings.
type Ending = (Value, Option<String>, Vec<String>);

/// What the column `dropped` starts with.
pub(super) fn mark(drops: bool) -> Option<&'static str> {
    drops.then_some("agent")
}

/// For a run that ends in this commit. It does nothing to one that keeps its payload.
pub(super) fn drop_events(writes: &mut Writes, run: RunId) {
    static OWN: Statement = delete_events_by!("id");
    writes.add(&OWN, params![run.0]);
}

pub(crate) fn drop_events_below(writes: &mut Writes, root: RunId) {
    static BELOW: Statement = delete_events_by!("root");
    writes.add(&BELOW, params![root.0]);
}

/// Only a run that was started by itself has a batch below zero, and a caller who reads the log.
pub(super) fn owe(writes: &mut Writes, record: &Record<'_>) -> Result<()> {
    let &Record { order, assignment, output, failure, warnings, lineage, at, .. } = record;
    if assignment.drops_payloads && lineage.is_none() && order.job.batch.0 < 0 {
        let ending = serde_json::to_string(&(output, failure.map(|it| &it.message), warnings))?;
        writes.add(&OWE, params![order.id.0, order.job.batch.0, ending, at.as_millisecond() + OWED_MILLIS]);
    }
    Ok(())
}

/// Gives these runs, which are in the order of their ids, the endings that are still owed.
pub(super) async fn add_owed(db: &Db, runs: &mut [Run]) -> Result<()> {
    let ids = owing(runs);
    if ids.is_empty() {
        return Ok(());
    }
    let sql = "SELECT run, ending FROM owed_answers WHERE run IN ({list})";
    let owed: Vec<(i64, String)> =
        batch::fetch(&mut *db.reader().acquire().await?, sql, &[], 1, &ids).await?;
    for (id, ending) in owed {
        if let Ok(place) = runs.binary_search_by_key(&id, |run| run.id.0) {
            let run = &mut runs[place];
            (run.output, run.message, run.warnings) = serde_json::from_str::<Ending>(&ending)?;
        }
    }
    Ok(())
}

/// Their caller has had these runs' endings.
pub(crate) async fn paid(db: &Db, runs: &[Run]) -> Result<()> {
    let ids = owing(runs);
    if ids.is_empty() {
        return Ok(());
    }
    batch::execute(
        &mut *db.writer().acquire().await?,
        "DELETE FROM owed_answers WHERE run IN ({list})",
        1,
        &ids,
    )
    .await
}

fn owing(runs: &[Run]) -> Vec<Param> {
    runs.iter().filter(|run| run.payload_dropped == Some(Dropper::Agent)).map(|run| run.id.0.into()).collect()
}

/// Runs that were started together are collected together, however long the last one takes.
pub(crate) async fn expire_owed(db: &Db) -> Result<()> {
    let renew = sqlx::query(
        "UPDATE owed_answers SET expires_at = $1 WHERE EXISTS (SELECT 1 FROM jobs WHERE jobs.batch = owed_answers.batch)",
    );
    renew.bind(db.clock.millis() + OWED_MILLIS).execute(db.writer()).await?;
    db.delete_expired("owed_answers").await
}

/// For runs that have ended, and have outlived the period of payloads.
pub async fn expire_payloads(tx: &mut Conn, runs: &[Param]) -> Result<()> {
    batch::execute(tx, "DELETE FROM run_events WHERE run IN ({list})", 1, runs).await?;
    let sql = "UPDATE runs SET input = 'null', output = NULL, message = NULL, warnings = NULL, dropped = 'retention'
               WHERE id IN ({list})";
    batch::execute(tx, sql, 1, runs).await
}

impl Run {
    /// Fails if its payload is gone. `deed` is what needs it, such as `replayed`.
    pub fn check_payload(&self, deed: &str) -> Result<()> {
        let why = match self.payload_dropped {
            None => return Ok(()),
            Some(Dropper::Agent) => "its input was dropped when it ended (the agent's drop_payloads)",
            Some(Dropper::Retention) => "its input has expired (the workspace's retention_days.run_payloads)",
        };
        Err(Error::Conflict(format!("the run {} cannot be {deed}: {why}", self.id)))
    }
}
