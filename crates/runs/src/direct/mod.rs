//! Runs that someone starts by name and waits for.

mod handler;
mod trial;

use errand_store::{
    Db, Error, Once, Result, Writes,
    jobs::{Batch, Lane, NewJob, Worker},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::{
    handler::DirectRuns,
    trial::{Trial, replay},
};
use crate::{
    Assignment, Mandate, Mode, Runner,
    log::{self, Queued, Run, RunId},
};

pub const JOB: &str = "run";

const LONGEST_SUBJECT: usize = 512;

/// Requests for one agent.
pub struct Requests<'a> {
    pub assignment: &'a Assignment,
    pub inputs: &'a [Map<String, Value>],
    pub source: &'a str,
    pub subject: Option<&'a str>,
    /// Whether to call the model even if an identical request was answered just now.
    pub fresh: bool,
    pub once: Once,
    /// Nobody is there to be asked, whatever its mode.
    pub mandate: Mandate,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    run: RunId,
    fresh: bool,
    limited_since: Option<Timestamp>,
    /// The definitions' pulse that the caller saw, so that no node runs it on older ones.
    pulse: i64,
    /// The hash of the draft that it tries.
    trial: Option<String>,
    mandate: Mandate,
}

/// Runs that were accepted together. Their ids are consecutive.
pub struct Started {
    batch: Batch,
    pub first: RunId,
    count: usize,
    /// Whether the same request may come for them again.
    may_repeat: bool,
}

/// Queues a run for each input. They are durable once this returns.
pub async fn start(runner: &Runner, worker: &Worker, requests: Requests<'_>) -> Result<Started> {
    let Requests { assignment, inputs, source, subject, fresh, once, mandate } = requests;
    let scopes = mandate.scopes.filter(|_| assignment.agent.spec.has_tools());
    let mandate = Mandate { mode: Mode::NonInteractive, scopes, ..mandate };
    if subject.is_some_and(|id| id.is_empty() || id.len() > LONGEST_SUBJECT || id.contains('\0')) {
        return Err(Error::Invalid(format!(
            "a subject is an id of 1 to {LONGEST_SUBJECT} bytes, with no NUL"
        )));
    }
    let (db, count, mut writes) = (&runner.db, inputs.len(), Writes::default());
    let now = db.clock.millis();
    let trial =
        assignment.is_trial.then(|| trial::keep(&mut writes, &assignment.agent.spec, now)).transpose()?;
    let (fresh, pulse) = (fresh || trial.is_some(), runner.pulse());

    let mut tx = db.begin().await?;
    let first = RunId(errand_store::take_ids(&mut tx, "runs", count).await?);
    if let Some(first) = once.earlier(&mut tx, first.0, now).await?.map(RunId) {
        tx.rollback().await?;
        return Ok(Started { batch: batch_of(first), first, count, may_repeat: true });
    }
    let batch = batch_of(first);
    for (id, input) in (first.0..).map(RunId).zip(inputs) {
        log::queue(
            &mut writes,
            Queued { id, assignment, source, batch, subject, input, mode: mandate.mode, at: now },
        )?;
        let payload = Payload {
            run: id,
            fresh,
            limited_since: None,
            pulse,
            trial: trial.clone(),
            mandate: mandate.clone(),
        };
        let (payload, queue, owner) =
            (serde_json::to_string(&payload)?, assignment.model.queue(), worker.owner());
        writes.enqueue(NewJob { kind: JOB, queue, lane: Lane::Chat, due: now, payload, batch, owner });
    }
    writes.apply(&mut tx).await?;
    worker.commit(tx).await?;
    Ok(Started { batch, first, count, may_repeat: once.has_key() })
}

/// Other batches are numbered from 1, so these need no number of their own.
fn batch_of(first: RunId) -> Batch {
    Batch(-first.0)
}

impl Started {
    pub async fn cancel(&self, db: &Db) -> Result<()> {
        let mut tx = db.begin().await?;
        log::cancel(&mut tx, self.batch).await?;
        Ok(tx.commit().await?)
    }

    /// Waits until every run has ended, and returns them in the order of their inputs.
    pub async fn wait(&self, runner: &Runner, worker: &Worker) -> Result<Vec<Run>> {
        let db = &runner.db;
        let ended = || async { Ok((!self.batch.is_busy_before(db, i64::MAX).await?).then_some(())) };
        worker.wait_on(self.batch, ended).await?;
        let runs = log::consecutive(db, self.first, self.count).await?;
        if runs.iter().any(|run| !run.state.has_ended())
            && let Some(fault) = self.batch.fault(&mut *db.reader().acquire().await?).await?
        {
            return Err(Error::Stopped(fault));
        }
        if !self.may_repeat
            && let Err(error) = log::paid(db, &runs).await
        {
            tracing::warn!("an answer that was to be dropped is left to expire: {error}");
        }
        Ok(runs)
    }
}
