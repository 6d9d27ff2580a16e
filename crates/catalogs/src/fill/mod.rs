//! Asking an agent about a catalog's items, for a field or for an enriched file.
//!
//! Each item that needs an answer is pointed at a question, which items with the same inputs share. A few
//! thousand of the questions are kept queued as jobs, and each job is one run, or the runs of rows that share a call.

mod answers;
mod cell;
mod cursor;
mod estimate;
mod field;
mod packs;
mod planner;
mod tally;

use std::{collections::HashMap, time::Duration};

use errand_runs::{Assignment, Halt, Reason, quantity::Amount};
use errand_store::{
    Conn, Db, Result, Writes,
    jobs::{Batch, Job, Owner, Worker},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::{
    answers::{Answers, Ending, Question, WITHDRAW, endings},
    cursor::{Feed, LONGEST_REST_MILLIS, SHORTEST_REST_MILLIS},
    estimate::Blanks,
    field::{Column, Target},
    packs::Packer,
};
pub use self::{
    cell::{CELL_JOB, Cells},
    cursor::{CURSOR_JOB, Cursors},
    estimate::Estimate,
    field::AgentField,
};
use crate::{
    Catalog,
    places::{Place, Span, Table, lines},
};

/// A fill whose every job waits longer than this has stopped, as far as a command is concerned.
const PATIENCE_MILLIS: i64 = 10_000;

/// One pass of one agent version over a file.
pub struct Fill {
    id: Batch,
    pub(crate) plan: Plan,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    agent: String,
    version: i64,
    queue: String,
    /// What its runs give as their source.
    source: String,
    attended: bool,
    /// Whether its agent packs rows.
    #[serde(default)]
    packs: bool,
    pub targets: Vec<Target>,
    pub overwrite: bool,
}

/// How far a fill has come.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    pub succeeded: u64,
    pub failed: Vec<(Reason, u64)>,
    /// Runs that carry a warning.
    pub warned: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost: Amount,
    /// Why it has stopped for now.
    pub halt: Option<Halt>,
}

impl Progress {
    pub fn ended(&self) -> u64 {
        self.succeeded + self.failed.iter().map(|(_, runs)| runs).sum::<u64>()
    }

    pub(crate) async fn of(conn: &mut Conn, fill: Batch, now: Timestamp) -> Result<Self> {
        let sql = "SELECT outcome, runs, warned, input_tokens, output_tokens, cost FROM fill_totals WHERE fill = $1 ORDER BY runs DESC";
        let rows: Vec<(String, i64, i64, i64, i64, i64)> =
            sqlx::query_as(sql).bind(fill.0).fetch_all(&mut *conn).await?;
        let mut progress = Self { halt: halt_of(conn, fill, now).await?, ..Self::default() };
        for (outcome, runs, warned, input_tokens, output_tokens, cost) in rows {
            match outcome.parse() {
                Ok(reason) => progress.failed.push((reason, runs.unsigned_abs())),
                Err(_) => progress.succeeded += runs.unsigned_abs(),
            }
            progress.warned += warned.unsigned_abs();
            progress.input_tokens += input_tokens.unsigned_abs();
            progress.output_tokens += output_tokens.unsigned_abs();
            progress.cost += Amount(cost);
        }
        Ok(progress)
    }
}

impl Fill {
    /// Decides what each cell needs, and says what that would take. Nothing is spent yet.
    /// `progress` is told how many items have been looked at.
    pub async fn plan(
        db: &Db,
        catalog: &Catalog,
        assignment: &Assignment,
        field: &AgentField,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<(Self, Estimate)> {
        let plan = Plan {
            agent: assignment.agent.name.clone(),
            version: assignment.version,
            queue: assignment.model.queue().to_owned(),
            source: field.source.clone(),
            attended: field.attended,
            packs: assignment.packing.is_some(),
            targets: field.targets(catalog, &assignment.agent)?,
            overwrite: field.overwrite,
        };
        let mut tx = db.begin().await?;
        let id = Batch::new(&mut tx).await?;
        let insert = sqlx::query("INSERT INTO fills (id, import, plan) VALUES ($1, $2, $3)");
        insert.bind(id.0).bind(catalog.import).bind(serde_json::to_string(&plan)?).execute(&mut *tx).await?;
        tx.commit().await?;

        let fill = Self { id, plan };
        let estimate = planner::plan(db, &fill, catalog, assignment, field, progress).await?;
        Ok((fill, estimate))
    }

    /// The fill that `job` belongs to, and its import; `None` if nobody wants it any more.
    async fn of(db: &Db, job: &Job) -> Result<Option<(Self, i64)>> {
        let query = sqlx::query_as("SELECT plan, import FROM fills WHERE id = $1 AND plan IS NOT NULL")
            .bind(job.batch.0);
        let Some((plan, import)): Option<(String, i64)> = query.fetch_optional(db.reader()).await? else {
            return Ok(None);
        };
        let plan: Plan = serde_json::from_str(&plan)?;
        let is_abandoned = plan.attended && job.owner == Owner::SHARED;
        Ok((!is_abandoned).then_some((Self { id: job.batch, plan }, import)))
    }

    pub fn new_columns(&self) -> impl Iterator<Item = &str> {
        self.plan.targets.iter().filter_map(|target| {
            if let Column::New(name) = &target.column { Some(name.as_str()) } else { None }
        })
    }

    pub async fn start(&self, db: &Db, worker: &Worker) -> Result<()> {
        let mut writes = Writes::default();
        cursor::enqueue(&mut writes, self.id, worker.owner(), db.clock.millis())?;
        let mut tx = db.begin().await?;
        writes.apply(&mut tx).await?;
        worker.commit(tx).await
    }

    /// Waits until it has finished or is halted, telling `watch` how it goes.
    pub async fn wait(&self, db: &Db, worker: &Worker, watch: &(dyn Fn(&Progress) + Sync)) -> Result<()> {
        let check = || async {
            let busy = self.id.is_busy_before(db, db.clock.millis() + PATIENCE_MILLIS).await?;
            watch(&self.progress(db).await?);
            Ok((!busy).then_some(()))
        };
        worker.wait_for(Duration::from_millis(40), check).await
    }

    /// Why one of its jobs had to be set aside, if any was.
    pub async fn fault(&self, db: &Db) -> Result<Option<String>> {
        self.id.fault(&mut *db.reader().acquire().await?).await
    }

    pub async fn progress(&self, db: &Db) -> Result<Progress> {
        Progress::of(&mut *db.reader().acquire().await?, self.id, db.clock.now()).await
    }

    /// The batch that its runs and jobs belong to.
    pub fn batch(&self) -> Batch {
        self.id
    }

    /// The output, if there is one yet, for each item between two places that should get one.
    pub(crate) async fn answers_between(
        &self,
        db: &Db,
        after: Place,
        last: Place,
    ) -> Result<HashMap<Place, Option<Value>>> {
        let columns = ["answer", "(SELECT output FROM answers WHERE answers.id = answer)"];
        let text = planned_rows(self.id)
            .read(&mut *db.reader().acquire().await?, &columns, Span::Between(after, last))
            .await?;
        let parse = |output: &str| (!output.is_empty()).then(|| serde_json::from_str(output)).transpose();
        lines(&text)
            .filter(|(_, [answer, _])| !answer.is_empty())
            .map(|(place, [_, output])| Ok((place, parse(output)?)))
            .collect()
    }
}

fn planned_rows(fill: Batch) -> Table {
    Table::new("planned_rows", fill.0)
}

pub(crate) async fn halt_of(conn: &mut Conn, fill: Batch, now: Timestamp) -> Result<Option<Halt>> {
    let query = sqlx::query_scalar("SELECT halt FROM fills WHERE id = $1 AND halt IS NOT NULL").bind(fill.0);
    let halt: Option<String> = query.fetch_optional(conn).await?;
    let halt: Option<Halt> = halt.as_deref().map(serde_json::from_str).transpose()?;
    Ok(halt.filter(|halt| halt.until > now))
}

/// One field of an output, or with `None` the whole. An answer of nothing never wipes a cell.
pub(crate) fn part<'a>(output: &'a Value, field: Option<&str>) -> Option<&'a Value> {
    let value = field.map_or(Some(output), |field| output.get(field));
    value.filter(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()))
}

/// Cancels and deletes a fill. The answers that it got stay.
pub(crate) async fn discard(db: &Db, fill: Batch) -> Result<()> {
    let mut tx = db.begin().await?;
    errand_runs::log::cancel(&mut tx, fill).await?;
    tx.commit().await?;
    planned_rows(fill).delete_all(db).await?;
    answers::withdraw_all(db, fill).await?;
    for sql in ["DELETE FROM fill_totals WHERE fill = $1", "DELETE FROM fills WHERE id = $1"] {
        sqlx::query(sql).bind(fill.0).execute(db.writer()).await?;
    }
    Ok(())
}
