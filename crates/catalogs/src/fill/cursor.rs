//! Keeps a few thousand of a fill's questions queued. For a file, a job of its own does that.

use std::sync::Arc;

use errand_runs::{Runner, log::RunId};
use errand_store::{
    Conn, Result, Writes,
    jobs::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, Queues, Task},
};
use serde::{Deserialize, Serialize};

use super::{
    Fill, Packer,
    cell::{self, Payload},
    halt_of,
};
use crate::{Catalog, places::Place};

pub const CURSOR_JOB: &str = "fill";

/// Questions to keep queued, besides those that the provider can be working on.
const QUEUED: usize = 4096;
/// The most that one turn deals into packs.
const MOST_DEALT: usize = 8192;
const WORTH_A_TURN: usize = 1024;
pub(crate) const SHORTEST_REST_MILLIS: i64 = 10;
pub(crate) const LONGEST_REST_MILLIS: i64 = 320;

/// Where a fill's jobs go.
pub(crate) struct Feed<'a> {
    pub batch: Batch,
    pub queue: &'a str,
    pub owner: Owner,
    pub packer: Option<Packer<'a>>,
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
        let &Self { batch, queue, owner, ref packer } = self;
        let rows = packer.as_ref().map_or(1, |packer| packer.packing.rows);
        let room = (QUEUED + rows * runner.models.capacity(queue).jobs)
            .saturating_sub(rows * batch.size(tx).await? as usize);
        if room < WORTH_A_TURN {
            return Ok(Some(0));
        }
        let room = runner.db.chunk(if rows > 1 { room.min(MOST_DEALT) } else { room }).next_multiple_of(rows);
        let query = sqlx::query_as::<_, (i64, i64, i64, i64)>(
            "SELECT id, place, hash_low, failed_before FROM answers WHERE fill = $1 AND id > $2 AND run IS NULL ORDER BY id LIMIT $3",
        );
        let questions = query.bind(batch.0).bind(*after).bind(room as i64).fetch_all(&mut *tx).await?;
        let Some(&(last, ..)) = questions.last() else { return Ok(None) };
        let due = runner.db.clock.millis();
        let payloads = questions.iter().zip(RunId::take(tx, questions.len()).await?).map(
            |(&(answer, place, hash, failed_before), run)| {
                Payload(place as Place, answer, run.0, hash, failed_before == 1)
            },
        );
        let payloads: Vec<_> = payloads.collect();
        let mut enqueue = |questions: &[Payload]| -> Result<()> {
            let payload = Payload::write(questions)?;
            writes.enqueue(NewJob {
                kind: cell::CELL_JOB,
                queue,
                lane: Lane::Bulk,
                due,
                payload,
                batch,
                owner,
            });
            Ok(())
        };
        match packer {
            Some(packer) => packer.deal(tx, payloads).await?.iter().try_for_each(|pack| enqueue(pack))?,
            None => payloads.chunks(1).try_for_each(enqueue)?,
        }
        *after = last;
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
    let Some((fill, import)) = Fill::of(db, &job).await? else { return Ok(Outcome::Done(writes)) };
    if let Some(halt) = halt_of(&mut *db.reader().acquire().await?, fill.id, db.clock.now()).await? {
        return Ok(Outcome::Snooze { until: Some(halt.until.as_millisecond()), payload: None, writes });
    }

    let mut cursor: Cursor = serde_json::from_str(&job.payload)?;
    let mut file = None;
    if fill.plan.packs {
        let assignment = runner.assignment(&fill.plan.agent, fill.plan.version).await?;
        let catalog = Catalog::of_import(&mut *db.reader().acquire().await?, import).await?;
        file = catalog.map(|catalog| (assignment.agent.bind(&catalog.column_names()), assignment, catalog));
    }
    let packer = file.as_ref().and_then(|(binding, assignment, catalog)| {
        Some(Packer { assignment, packing: assignment.packing.as_ref()?, catalog, binding, field: None })
    });
    let feed = Feed { batch: job.batch, queue: &fill.plan.queue, owner: job.owner, packer };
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
