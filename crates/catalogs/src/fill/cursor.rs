//! Keeps a few thousand of a fill's questions queued. For a file, a job of its own does that.

use std::sync::Arc;

use errand_runs::{Runner, log::RunId};
use errand_store::{
    Conn, Result, Writes,
    jobs::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, Queues, Task},
};
use serde::{Deserialize, Serialize};

use super::{Fill, cell, halt_of};
use crate::places::Place;

pub const CURSOR_JOB: &str = "fill";

/// Questions to keep queued, besides those that the provider can be working on.
const QUEUED: usize = 4096;
const WORTH_A_TURN: usize = 1024;
pub(crate) const SHORTEST_REST_MILLIS: i64 = 10;
pub(crate) const LONGEST_REST_MILLIS: i64 = 320;

/// Where a fill's jobs go.
pub(crate) struct Feed<'a> {
    pub batch: Batch,
    pub queue: &'a str,
    pub owner: Owner,
}

impl Feed<'_> {
    /// Queues questions from after the id `after`, which it moves on. Returns how many, or `None` once there
    /// are no more.
    pub async fn top_up(
        &self,
        tx: &mut Conn,
        runner: &Runner,
        after: &mut i64,
        writes: &mut Writes,
    ) -> Result<Option<usize>> {
        let &Self { batch, queue, owner } = self;
        let room =
            (QUEUED + runner.models.capacity(queue).jobs).saturating_sub(batch.size(tx).await? as usize);
        if room < WORTH_A_TURN {
            return Ok(Some(0));
        }
        let room = runner.db.chunk(room);
        let query = sqlx::query_as::<_, (i64, i64, i64, i64)>(
            "SELECT id, place, hash_low, failed_before FROM answers WHERE fill = $1 AND id > $2 AND run IS NULL ORDER BY id LIMIT $3",
        );
        let questions = query.bind(batch.0).bind(*after).bind(room as i64).fetch_all(&mut *tx).await?;
        if questions.is_empty() {
            return Ok(None);
        }
        let due = runner.db.clock.millis();
        for (&(answer, place, hash, failed_before), run) in
            questions.iter().zip(RunId::take(tx, questions.len()).await?)
        {
            let payload = serde_json::to_string(&cell::Payload(
                place as Place,
                answer,
                run.0,
                hash,
                failed_before == 1,
            ))?;
            writes.enqueue(NewJob {
                kind: cell::CELL_JOB,
                queue,
                lane: Lane::Bulk,
                due,
                payload,
                batch,
                owner,
            });
            *after = answer;
        }
        Ok((questions.len() == room).then_some(room))
    }
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The last question queued.
    after: i64,
    /// How long it rests, which follows how fast the questions are worked.
    rest_millis: i64,
}

pub(super) fn enqueue(writes: &mut Writes, batch: Batch, owner: Owner, due: i64) -> Result<()> {
    let payload = serde_json::to_string(&Cursor { after: 0, rest_millis: SHORTEST_REST_MILLIS })?;
    writes.enqueue(NewJob {
        kind: CURSOR_JOB,
        queue: INTERNAL,
        lane: Lane::Bulk,
        due,
        payload,
        batch,
        owner,
    });
    Ok(())
}

pub struct Cursors(pub Arc<Runner>);

#[async_trait::async_trait]
impl Handler for Cursors {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(advance(self.0.clone(), job)) }).collect())
    }
}

async fn advance(runner: Arc<Runner>, job: Job) -> Result<Outcome> {
    let (db, mut writes) = (&runner.db, Writes::default());
    let Some((fill, _)) = Fill::of(db, &job).await? else { return Ok(Outcome::Done(writes)) };
    if let Some(halt) = halt_of(&mut *db.reader().acquire().await?, fill.id, db.clock.now()).await? {
        return Ok(Outcome::Snooze { until: Some(halt.until.as_millisecond()), payload: None, writes });
    }

    let mut cursor: Cursor = serde_json::from_str(&job.payload)?;
    let feed = Feed { batch: job.batch, queue: &fill.plan.queue, owner: job.owner };
    let queued =
        feed.top_up(&mut *db.writer().acquire().await?, &runner, &mut cursor.after, &mut writes).await?;
    let rest = match queued {
        None => return Ok(Outcome::Done(writes)),
        Some(0) => cursor.rest_millis * 2,
        Some(_) if db.is_awaited() => SHORTEST_REST_MILLIS,
        Some(queued) => cursor.rest_millis * (QUEUED / 2) as i64 / queued as i64,
    };
    cursor.rest_millis = rest.clamp(SHORTEST_REST_MILLIS, LONGEST_REST_MILLIS);
    let until = Some(db.clock.millis() + cursor.rest_millis);
    Ok(Outcome::Snooze { until, payload: Some(serde_json::to_string(&cursor)?), writes })
}
