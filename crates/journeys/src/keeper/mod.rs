//! Each journey has at most one keeper job, for what concerns many people: letting them go on after a pause,
//! schedules, broadcasts and its segment. A turn does one short chunk, in a transaction of its own.

pub(crate) mod broadcasts;
pub(crate) mod members;

use std::sync::Arc;

use errand_people::ProfileId;
use errand_store::{
    Conn, Result, Writes,
    jobs::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, Task},
};

use crate::{EntryId, Journeys, Status, Trigger, board::Journey, sitting::Sitting};

pub const KEEPER_JOB: &str = "journey";

/// People in one transaction.
const CHUNK: usize = 1024;

/// Replaces the journey's keeper by one that starts now.
pub(crate) async fn summon(tx: &mut Conn, journey: i64, now: i64) -> Result<()> {
    let query = sqlx::query_scalar("UPDATE journeys SET keeper = keeper WHERE id = $1 RETURNING keeper");
    let former = Batch(query.bind(journey).fetch_one(&mut *tx).await?);
    let (batch, mut writes) = (Batch::new(tx).await?, Writes::default());
    sqlx::query("UPDATE journeys SET keeper = $2 WHERE id = $1")
        .bind(journey)
        .bind(batch.0)
        .execute(&mut *tx)
        .await?;
    if former != Batch::default() {
        former.cancel_waiting(tx).await?;
    }
    let (payload, owner) = (journey.to_string(), Owner::SHARED);
    writes.enqueue(NewJob {
        kind: KEEPER_JOB,
        queue: INTERNAL,
        lane: Lane::Journey,
        due: now,
        payload,
        batch,
        owner,
    });
    writes.apply(tx).await
}

/// How far the keeper has got.
#[derive(Clone, Copy)]
struct Marks {
    keeper: i64,
    passed: i64,
    baseline_from: i64,
    swept_to: i64,
}

impl Marks {
    async fn read(conn: &mut Conn, journey: i64) -> Result<Self> {
        let query =
            sqlx::query_as("SELECT keeper, passed, baseline_from, swept_to FROM journeys WHERE id = $1");
        let (keeper, passed, baseline_from, swept_to) = query.bind(journey).fetch_one(conn).await?;
        Ok(Self { keeper, passed, baseline_from, swept_to })
    }

    /// Whether they were still as this keeper had read them.
    async fn replace(self, tx: &mut Conn, journey: i64, new: Self) -> Result<bool> {
        let mut query = sqlx::query(
            "UPDATE journeys SET passed = $1, baseline_from = $2, swept_to = $3
             WHERE id = $4 AND keeper = $5 AND passed = $6 AND baseline_from = $7 AND swept_to = $8",
        );
        let Self { keeper, passed, baseline_from, swept_to } = self;
        for value in
            [new.passed, new.baseline_from, new.swept_to, journey, keeper, passed, baseline_from, swept_to]
        {
            query = query.bind(value);
        }
        Ok(query.execute(tx).await?.rows_affected() > 0)
    }
}

pub struct Keepers(pub Arc<Journeys>);

#[async_trait::async_trait]
impl Handler for Keepers {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let task = |job: Job| -> Task {
            let journeys = self.0.clone();
            Box::pin(async move {
                Ok(match journeys.keep(serde_json::from_str(&job.payload)?, job.batch).await? {
                    None => Outcome::Done(Writes::default()),
                    until => Outcome::Snooze { until, payload: None, writes: Writes::default() },
                })
            })
        };
        Ok(jobs.into_iter().map(task).collect())
    }
}

impl Journeys {
    /// Returns when there is more to do.
    async fn keep(&self, id: i64, keeper: Batch) -> Result<Option<i64>> {
        let mut conn = self.db.reader().acquire().await?;
        let (board, marks) = (self.board(&mut conn).await?, Marks::read(&mut conn, id).await?);
        drop(conn);
        let Some(journey) = board.journeys.get(&id).filter(|_| marks.keeper == keeper.0) else {
            return Ok(None);
        };
        let now = self.db.clock.millis();
        if self.release(journey).await? || self.broadcast_some(journey).await? {
            return Ok(Some(now));
        }
        let Ok(plan) = &journey.plan else { return Ok(None) };
        match (&plan.spec.entry, &plan.trigger, journey.status) {
            (Trigger::Schedule(schedule), _, Status::Live) => {
                self.follow(journey, schedule, &board.time_zone, marks).await
            }
            (Trigger::Segment { .. }, Some(segment), Status::Live | Status::Paused) => {
                self.watch(journey, segment, marks).await
            }
            _ => Ok(None),
        }
    }

    /// Lets some of those whom a pause held go on, or takes some out of an archived journey. Returns whether
    /// there were any.
    async fn release(&self, journey: &Journey) -> Result<bool> {
        let sql = match journey.status {
            Status::Live => {
                "SELECT id, profile FROM entries WHERE journey = $1 AND held = 1 ORDER BY id LIMIT $2"
            }
            Status::Archived => {
                "SELECT id, profile FROM entries WHERE journey = $1 AND step IS NOT NULL ORDER BY step LIMIT $2"
            }
            Status::Draft | Status::Paused => return Ok(false),
        };
        let rows: Vec<(i64, i64)> =
            sqlx::query_as(sql).bind(journey.id).bind(CHUNK as i64).fetch_all(self.db.reader()).await?;
        if rows.is_empty() {
            return Ok(false);
        }
        let wanted: Vec<_> =
            rows.into_iter().map(|(id, profile)| (EntryId(id), ProfileId(profile))).collect();
        let mut tx = self.db.begin().await?;
        let (board, people, mut entries) = self.take_hold(&mut tx, &wanted).await?;
        entries.retain(|entry| entry.held || (entry.is_active() && entry.journey.status == Status::Archived));
        let mut sitting = Sitting::new(self, board, &people, entries);
        sitting.advance(&mut tx, Vec::from_iter(0..sitting.entries.len())).await?;
        sitting.write(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }
}
