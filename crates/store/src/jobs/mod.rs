//! Everything that happens later is a row in the jobs table. A [`Worker`] claims jobs in batches,
//! gives them to their [`Handler`]s, and commits what those return in groups.

mod backlog;
mod chores;
mod claim;
mod committer;
mod decider;
mod held;
mod lease;
mod line;
mod shares;
mod worker;

use std::{pin::Pin, sync::Arc, time::Duration};

pub use backlog::{Backlog, MOST_COUNTED, SetAside, Waiting};
pub use chores::{CHORES_JOB, Chore, Chores};
pub use decider::Decider;
pub(crate) use decider::Undecided;
pub use held::{held, hold_all, release_held};
pub use shares::{Divisible, Need};
pub use worker::Worker;

use self::committer::{Change, Committer};
use crate::{Conn, Db, Error, Result, Statement, Writes, batch, params, take_ids};

/// The queue of work that calls nothing outside.
pub const INTERNAL: &str = "internal";

/// The due time of a job that waits to be [hastened](Batch::hasten). One that was set aside is due later still.
pub const PARKED: i64 = i64::MAX - 1;

/// Within a queue, an earlier lane always goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Someone is waiting: chat, previews and direct runs.
    Chat,
    Journey,
    Bulk,
}

impl Lane {
    const ALL: [Self; 3] = [Self::Chat, Self::Journey, Self::Bulk];
}

/// Names the jobs that one piece of work, such as a fill, has caused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Batch(pub i64);

/// The process that alone may claim a job while it lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Owner(i64);

impl Owner {
    /// Any server.
    pub const SHARED: Self = Self(0);
}

pub struct NewJob<'a> {
    pub kind: &'static str,
    pub queue: &'a str,
    pub lane: Lane,
    pub due: i64,
    /// Ids only, never personal data.
    pub payload: String,
    pub batch: Batch,
    pub owner: Owner,
}

static ENQUEUE: Statement =
    Statement::rows("INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner) VALUES {rows}");
static DEFER: Statement = Statement::deltas(
    2,
    "UPDATE jobs SET due = v.column2 FROM (VALUES {rows}) AS v
     WHERE jobs.batch = v.column1 AND jobs.due < v.column2 AND jobs.holder IS NULL",
);

static RESCHEDULE: Statement = Statement::deltas(
    2,
    "UPDATE jobs SET due = v.column2, error = NULL FROM (VALUES {rows}) AS v
     WHERE jobs.batch = v.column1 AND jobs.holder IS NULL",
);

impl Writes {
    /// Sets when a batch's unclaimed jobs are due, also those that were set aside.
    pub fn reschedule(&mut self, batch: Batch, due: i64) {
        self.add(&RESCHEDULE, params![batch.0, due]);
    }

    /// Keeps a batch's unclaimed jobs from starting before `until`.
    pub fn defer(&mut self, batch: Batch, until: i64) {
        self.add(&DEFER, params![batch.0, until]);
    }

    pub fn enqueue(&mut self, job: NewJob<'_>) {
        let NewJob { kind, queue, lane, due, payload, batch, owner } = job;
        self.add(&ENQUEUE, params![kind, queue, lane as i64, due, payload, batch.0, owner.0]);
    }
}

/// A claimed job.
pub struct Job {
    pub payload: String,
    pub lane: Lane,
    pub batch: Batch,
    pub owner: Owner,
    kind: String,
    claim: Claim,
    committer: Committer,
}

/// The right to commit for a job, until someone else claims it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Claim {
    id: i64,
    token: i64,
}

impl Job {
    /// A number that is higher each time the job is claimed.
    pub fn turn(&self) -> i64 {
        self.claim.token
    }

    /// For an outcome that snoozes: its next turn is in this queue.
    pub fn move_to(&self, queue: &str, writes: &mut Writes) {
        static MOVE: Statement = Statement::rows(
            "UPDATE jobs SET queue = v.column2 FROM (VALUES {rows}) AS v WHERE jobs.id = v.column1",
        );
        writes.add(&MOVE, params![self.claim.id, queue]);
    }

    /// Commits `writes` now, if this process still holds the job. On an error, stop working on it.
    pub async fn checkpoint(&self, writes: Writes) -> Result<()> {
        let (done, committed) = tokio::sync::oneshot::channel();
        self.committer.submit(self.claim, self.lane, Change::Checkpoint(writes), move |applied| {
            let _ = done.send(applied);
        });
        match committed.await {
            Ok(true) => Ok(()),
            _ => Err(Error::Conflict("the job was cancelled or handed on".into())),
        }
    }
}

/// How a turn of a job ends. Its writes commit with it, or not at all.
pub enum Outcome {
    Done(Writes),
    /// Lets go of the job. Without `until`, it keeps its place in line.
    Snooze {
        until: Option<i64>,
        payload: Option<String>,
        writes: Writes,
    },
    /// Sets the job aside for an operator. For faults of ours, not for a run that failed.
    Failed(String),
}

impl Outcome {
    /// A job whose handler met an error is tried again if that was an outage, else set aside.
    pub fn from_error(error: &Error, now: i64) -> Self {
        if error.is_outage() {
            Self::Snooze { until: Some(now + 1000), payload: None, writes: Writes::default() }
        } else {
            Self::Failed(error.to_string())
        }
    }
}

pub type Task = Pin<Box<dyn Future<Output = Result<Outcome>> + Send>>;

/// Works one kind of job.
#[async_trait::async_trait]
pub trait Handler: Send + Sync {
    /// Reads what the jobs need, in one go, and returns a task for each, in their order.
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>>;
}

/// What a queue can start now.
#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// How many of its jobs to have running.
    pub jobs: usize,
    /// While it is paused, only the chat lane is claimed: a caller who waits needs to be told.
    pub paused_for: Option<Duration>,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { jobs: 16, paused_for: None }
    }
}

#[async_trait::async_trait]
pub trait Queues: Send + Sync {
    fn capacity(&self, queue: &str) -> Capacity;

    /// The limits on their jobs that hold for all processes together.
    fn limits(&self) -> Vec<Arc<dyn Divisible>> {
        Vec::new()
    }

    /// Returns when something is waiting for one of those, of which this process has no share.
    async fn share_wanted(&self) {
        std::future::pending().await
    }
}

impl Batch {
    /// For jobs that nobody counts, awaits or cancels together.
    pub const NONE: Self = Self(i64::MIN);

    /// The batch of one journey entry. [`Self::new`] never counts this high.
    pub fn of_entry(entry: i64) -> Self {
        Self(1 << 62 | entry)
    }

    pub fn of_chat(chat: i64) -> Self {
        Self(1 << 61 | chat)
    }

    /// The batch of something that has a name rather than an id: a hash, in a range of its own.
    pub fn named(name: &str) -> Self {
        let bits = blake3::hash(name.as_bytes()).as_bytes()[..7]
            .iter()
            .fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        Self(3 << 60 | bits)
    }

    pub async fn new(conn: &mut Conn) -> Result<Self> {
        take_ids(conn, "batches", 1).await.map(Self)
    }

    /// How many of its jobs are running or waiting.
    pub async fn size(self, conn: &mut Conn) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM jobs WHERE batch = $1 AND due < $2");
        Ok(query.bind(self.0).bind(i64::MAX).fetch_one(conn).await?)
    }

    /// When its first job is due, or was if that is running.
    pub async fn first_due(self, conn: &mut Conn) -> Result<Option<i64>> {
        let query =
            sqlx::query_scalar("SELECT due FROM jobs WHERE batch = $1 AND due < $2 ORDER BY due LIMIT 1");
        Ok(query.bind(self.0).bind(PARKED).fetch_optional(conn).await?)
    }

    /// Makes its waiting jobs due now, also those that were parked or set aside.
    pub async fn hasten(self, conn: &mut Conn, now: i64) -> Result<()> {
        let sql = "UPDATE jobs SET due = $2, error = NULL WHERE batch = $1 AND due > $2 AND holder IS NULL";
        sqlx::query(sql).bind(self.0).bind(now).execute(conn).await?;
        Ok(())
    }

    /// Whether any of its jobs is running, or due before `time`.
    pub async fn is_busy_before(self, db: &Db, time: i64) -> Result<bool> {
        let query = sqlx::query("SELECT id FROM jobs WHERE batch = $1 AND due < $2 LIMIT 1");
        Ok(query.bind(self.0).bind(time).fetch_optional(db.reader()).await?.is_some())
    }

    /// Why one of its jobs was set aside, if any was.
    pub async fn fault(self, conn: &mut Conn) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT error FROM jobs WHERE batch = $1 AND due = $2 LIMIT 1");
        Ok(query.bind(self.0).bind(i64::MAX).fetch_optional(conn).await?)
    }

    /// Deletes its jobs that are not running.
    pub async fn cancel_waiting(self, conn: &mut Conn) -> Result<()> {
        Self::cancel_all_waiting(conn, &[self]).await
    }

    pub async fn cancel_all_waiting(conn: &mut Conn, batches: &[Self]) -> Result<()> {
        let batches: Vec<_> = batches.iter().map(|batch| batch.0.into()).collect();
        batch::execute(conn, "DELETE FROM jobs WHERE batch IN ({list}) AND holder IS NULL", 1, &batches).await
    }

    /// Deletes its jobs. Whatever they were about to commit is fenced off.
    pub async fn cancel(self, conn: &mut Conn) -> Result<()> {
        // On PostgreSQL, a statement does not see what a job that it waited for has enqueued.
        let delete = || sqlx::query("DELETE FROM jobs WHERE batch = $1").bind(self.0);
        while delete().execute(&mut *conn).await?.rows_affected() > 0 {}
        Ok(())
    }
}
