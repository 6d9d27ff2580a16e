//! The job that works a direct run.

use std::{collections::HashMap, sync::Arc};

use errand_store::{
    Result, Writes, batch,
    jobs::{Handler, Job, Outcome, Task},
};
use jiff::Timestamp;

use super::{Payload, trial};
use crate::{Caller, Order, Runner, Verdict, log};

pub struct DirectRuns(pub Arc<Runner>);

type Stored = (i64, String, i64, String, Option<String>, String);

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
    runner.notice(payload.pulse).await;
    let load = || async {
        match &payload.trial {
            Some(hash) => runner.trial(&agent, version, trial::kept(&runner.db, hash).await?).await,
            None => runner.briefed(&agent, Some(version), None).await,
        }
    };
    let (assignment, unready) = match runner.ready(load).await? {
        Ok(ready) => ready,
        Err(failure) => return Ok(Outcome::Done(log::abandon(payload.run, &failure))),
    };
    let (input, fault) = assignment.agent.select(&serde_json::from_str(&request)?);
    let caller = Caller::Waiting { limited_since: payload.limited_since, reuse: !payload.fresh };
    let order = Order {
        job: &job,
        id: payload.run,
        source: &source,
        subject: subject.as_deref(),
        input,
        fault: fault.or(unready),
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
