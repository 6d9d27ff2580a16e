//! Runs that someone starts by name and waits for.

use std::{collections::HashMap, sync::Arc, time::Duration};

use errand_store::{
    Db, Error, Result, Writes, batch,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Task, Worker},
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Assignment, Caller, Order, Runner, Verdict,
    log::{self, Queued, Run, RunId},
    reuse,
};

pub const JOB: &str = "run";

/// Requests for one agent.
pub struct Requests<'a> {
    pub assignment: &'a Assignment,
    pub inputs: &'a [Map<String, Value>],
    pub source: &'a str,
    pub subject: Option<&'a str>,
    /// Whether to call the model even if an identical request was answered just now.
    pub fresh: bool,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    run: RunId,
    fresh: bool,
    limited_since: Option<Timestamp>,
}

/// Runs that were accepted together.
pub struct Started {
    batch: Batch,
    ids: Vec<RunId>,
}

/// Queues a run for each input. They are durable once this returns.
pub async fn start(runner: &Runner, worker: &Worker, requests: Requests<'_>) -> Result<Started> {
    let Requests { assignment, inputs, source, subject, fresh } = requests;
    let now = runner.db.clock.millis();
    let mut tx = runner.db.begin().await?;
    let batch = Batch::new(&mut tx).await?;
    let ids: Vec<_> = RunId::take(&mut tx, inputs.len()).await?.collect();
    let mut writes = Writes::default();
    for (&id, input) in ids.iter().zip(inputs) {
        log::queue(&mut writes, Queued { id, assignment, source, batch, subject, input, at: now })?;
        let payload = serde_json::to_string(&Payload { run: id, fresh, limited_since: None })?;
        let (queue, owner) = (assignment.model.queue(), worker.owner());
        writes.enqueue(NewJob { kind: JOB, queue, lane: Lane::Chat, due: now, payload, batch, owner });
    }
    writes.apply(&mut tx).await?;
    reuse::forget_expired(&mut tx, now).await?;
    worker.commit(tx).await?;
    Ok(Started { batch, ids })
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
        worker.wait_for(Duration::ZERO, ended).await?;
        if let Some(fault) = self.batch.fault(db).await? {
            return Err(Error::Stopped(fault));
        }
        // Their ids are consecutive.
        let after = self.ids.first().map(|first| RunId(first.0 - 1));
        log::list(db, &log::RunQuery { after, limit: self.ids.len(), ..Default::default() }).await
    }
}

pub struct DirectRuns(pub Arc<Runner>);

#[async_trait::async_trait]
impl Handler for DirectRuns {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let payloads: Vec<Payload> =
            jobs.iter().map(|job| serde_json::from_str(&job.payload)).collect::<Result<_, _>>()?;
        let ids: Vec<_> = payloads.iter().map(|payload| payload.run.0.into()).collect();
        let sql = "SELECT id, agent, version, source, subject, input FROM runs WHERE id IN ({list})";
        let rows: Vec<Stored> =
            batch::fetch(&mut *self.0.db.reader().acquire().await?, sql, &[], 1, &ids).await?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.0, row)).collect();
        let task = |(job, payload): (Job, Payload)| -> Task {
            Box::pin(work(self.0.clone(), job, rows.remove(&payload.run.0), payload))
        };
        Ok(jobs.into_iter().zip(payloads).map(task).collect())
    }
}

type Stored = (i64, String, i64, String, Option<String>, String);

async fn work(
    runner: Arc<Runner>,
    job: Job,
    stored: Option<Stored>,
    mut payload: Payload,
) -> Result<Outcome> {
    // A run that is gone was erased with its subject.
    let Some((_, agent, version, source, subject, request)) = stored else {
        return Ok(Outcome::Done(Writes::default()));
    };
    let assignment = runner.assignment(&agent, version).await?;
    let (input, fault) = assignment.agent.select(&serde_json::from_str(&request)?);
    let caller = Caller::Waiting { limited_since: payload.limited_since, reuse: !payload.fresh };
    let order = Order {
        job: &job,
        id: payload.run,
        source: &source,
        subject: subject.as_deref(),
        input,
        fault,
        caller,
    };
    let turn = runner.run(&assignment, order).await?;
    let Verdict::Later { until, rate_limited } = turn.verdict else { return Ok(Outcome::Done(turn.writes)) };
    if rate_limited {
        payload.limited_since.get_or_insert(runner.db.clock.now());
    }
    let (until, payload) = (until.map(Timestamp::as_millisecond), Some(serde_json::to_string(&payload)?));
    Ok(Outcome::Snooze { until, payload, writes: turn.writes })
}
