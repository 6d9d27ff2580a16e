//! Clean-ups that one server does every few minutes, as one job that never ends.

use std::{pin::Pin, sync::Arc};

use super::{Batch, Handler, INTERNAL, Job, Lane, NewJob, Outcome, Owner, Task};
use crate::{Db, Result, Writes};

pub const CHORES_JOB: &str = "chores";

const EVERY_MILLIS: i64 = 10 * 60_000;
/// No other work has this batch: they are numbered from 1.
const BATCH: Batch = Batch(0);

/// Such as `|db| Box::pin(tidy(db))`.
pub type Chore = for<'a> fn(&'a Db) -> Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>>;

pub struct Chores {
    pub db: Db,
    pub all: Vec<Chore>,
}

impl Chores {
    /// Adds the job, unless it is there.
    pub async fn schedule(db: &Db) -> Result<()> {
        Self::schedule_endless(db, CHORES_JOB, BATCH).await
    }

    /// Likewise for another job that never ends, and has its batch to itself.
    pub async fn schedule_endless(db: &Db, kind: &'static str, batch: Batch) -> Result<()> {
        let mut tx = db.begin_exclusive(kind).await?;
        let found = sqlx::query("SELECT id FROM jobs WHERE batch = $1 LIMIT 1").bind(batch.0);
        if found.fetch_optional(&mut *tx).await?.is_none() {
            let mut writes = Writes::default();
            writes.enqueue(NewJob {
                kind,
                queue: INTERNAL,
                lane: Lane::Bulk,
                due: db.clock.millis(),
                payload: String::new(),
                batch,
                owner: Owner::SHARED,
            });
            writes.apply(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    async fn work(self: Arc<Self>) -> Result<Outcome> {
        for chore in &self.all {
            if let Err(error) = chore(&self.db).await {
                tracing::warn!("a clean-up failed, and will be tried again: {error}");
            }
        }
        let until = Some(self.db.clock.millis() + EVERY_MILLIS);
        Ok(Outcome::Snooze { until, payload: None, writes: Writes::default() })
    }
}

#[async_trait::async_trait]
impl Handler for Chores {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.iter().map(|_| -> Task { Box::pin(self.clone().work()) }).collect())
    }
}
