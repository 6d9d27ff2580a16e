//! The job that walks a fill's cells and keeps a few thousand of them queued.

use std::sync::Arc;

use errand_runs::{Runner, log::RunId};
use errand_store::{
    Result, Writes,
    jobs::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, Queues, Task},
};
use serde::{Deserialize, Serialize};

use super::{Fill, cell};

pub const CURSOR_JOB: &str = "fill";

/// Cells to keep queued, besides those that the provider can be working on.
const QUEUED: usize = 4096;
const WORTH_A_TURN: usize = 1024;
const SHORTEST_REST_MILLIS: i64 = 10;
const LONGEST_REST_MILLIS: i64 = 320;

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The last item queued.
    after: i64,
    /// How long it rests, which follows how fast the cells are worked.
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
    if let Some(halt) = fill.halt(db).await? {
        return Ok(Outcome::Snooze { until: Some(halt.until.as_millisecond()), payload: None, writes });
    }

    let mut cursor: Cursor = serde_json::from_str(&job.payload)?;
    let queue = &fill.plan.queue;
    let room =
        (QUEUED + runner.models.capacity(queue).jobs).saturating_sub(job.batch.size(db).await? as usize);
    if room < WORTH_A_TURN {
        cursor.rest_millis = (cursor.rest_millis * 2).min(LONGEST_REST_MILLIS);
    } else {
        let query = sqlx::query_as::<_, (i64, i64, Option<i64>)>(
            "SELECT item, answer, (SELECT run FROM answers WHERE id = answer) FROM cells
             WHERE fill = $1 AND item > $2 AND asks = 1 ORDER BY item LIMIT $3",
        );
        let query = query.bind(fill.id.0).bind(cursor.after).bind(room as i64);
        let cells = query.fetch_all(db.reader()).await?;
        let runs = RunId::take(&mut *db.writer().acquire().await?, cells.len()).await?;
        let (due, batch, owner) = (db.clock.millis(), job.batch, job.owner);
        for (&(item, answer, failed_run), run) in cells.iter().zip(runs) {
            let payload = serde_json::to_string(&cell::Payload(item, answer, run.0, failed_run.is_some()))?;
            writes.enqueue(NewJob {
                kind: cell::CELL_JOB,
                queue,
                lane: Lane::Bulk,
                due,
                payload,
                batch,
                owner,
            });
            cursor.after = item;
        }
        if cells.len() < room {
            return Ok(Outcome::Done(writes));
        }
        cursor.rest_millis = (cursor.rest_millis * (QUEUED / 2) as i64 / room as i64)
            .clamp(SHORTEST_REST_MILLIS, LONGEST_REST_MILLIS);
    }
    let until = Some(db.clock.millis() + cursor.rest_millis);
    Ok(Outcome::Snooze { until, payload: Some(serde_json::to_string(&cursor)?), writes })
}
