//! The way into the agent loop, for every feature.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use errand_store::{Conn, Db, Result, Writes, jobs::Job};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{
    Assignment, Failure, Halt,
    agent::Input,
    context::Lookups,
    limits::Limiter,
    log::{self, RunId, Spent},
    models::Models,
    turn,
};

/// How soon running work notices a pause, a new limit or a new key.
const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct Runner {
    pub db: Db,
    pub models: Arc<Models>,
    pub lookups: Lookups,
    pub(crate) limiter: Limiter,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    assignments: HashMap<(String, i64), (Instant, Arc<Assignment>)>,
    /// The schema of each prompt head that is in the log. Models keep what they have worked out
    /// for a schema by its address, so it must outlast the assignments.
    schemas: HashMap<String, Option<Arc<Value>>>,
}

/// One turn of work on a run, inside a job.
pub struct Order<'a> {
    pub job: &'a Job,
    pub id: RunId,
    /// What asked for it, such as `cli` or `catalog:products`.
    pub source: &'a str,
    /// The person whom it is about.
    pub subject: Option<&'a str>,
    pub input: Input,
    /// A fault of the input that ends the run before any call.
    pub fault: Option<Failure>,
    pub caller: Caller,
}

/// Who wants the answer, which decides what is waited out and what fails.
#[derive(Debug, Clone, Copy)]
pub enum Caller {
    /// A catalog cell: it waits out rate limits and halts, and never takes the fallback.
    Cell {
        /// Whether an earlier run on this input failed, so that failing again says nothing
        /// about the provider.
        failed_before: bool,
    },
    /// Someone who is waiting.
    Waiting {
        /// When a provider first turned the run away. It is tried again until the timeout.
        limited_since: Option<Timestamp>,
        /// Whether a recent answer to the same request will do.
        reuse: bool,
    },
}

/// How a turn went. The caller commits `writes` with its job's outcome.
pub struct Turn {
    pub verdict: Verdict,
    pub writes: Writes,
    pub spent: Spent,
    pub warned: bool,
}

pub enum Verdict {
    Succeeded(Value),
    Failed(Failure),
    /// Not now. Without `until`, it is tried again as soon as its queue allows.
    Later {
        until: Option<Timestamp>,
        rate_limited: bool,
    },
    /// Only for a [`Caller::Cell`].
    Halted(Halt),
}

impl Runner {
    pub fn new(db: Db, models: Arc<Models>, lookups: Lookups) -> Self {
        Self { limiter: Limiter::start(db.clone()), db, models, lookups, loaded: Mutex::default() }
    }

    /// The published version of an agent as `conn` sees it, to look at. Nothing is downloaded.
    pub async fn inspect(&self, conn: &mut Conn, agent: &str) -> Result<Assignment> {
        Assignment::load(conn, self.db.clock.now(), &self.models, agent, None).await
    }

    /// The published version of an agent, to start work with.
    pub async fn published(&self, agent: &str) -> Result<Assignment> {
        self.load(agent, None).await
    }

    async fn load(&self, agent: &str, version: Option<i64>) -> Result<Assignment> {
        loop {
            let mut conn = self.db.reader().acquire().await?;
            let assignment =
                Assignment::load(&mut conn, self.db.clock.now(), &self.models, agent, version).await?;
            if !assignment.awaits_auto {
                return assignment.check_prices().map(|()| assignment);
            }
            drop(conn);
            self.models.choose_auto().await?;
        }
    }

    /// The version that a job was started with, ready to run.
    pub async fn assignment(&self, agent: &str, version: i64) -> Result<Arc<Assignment>> {
        let mut loaded = self.loaded.lock().await;
        loaded.assignments.retain(|_, (since, _)| since.elapsed() < FRESH_FOR);
        let key = (agent.to_owned(), version);
        if let Some((_, assignment)) = loaded.assignments.get(&key) {
            return Ok(assignment.clone());
        }
        let mut assignment = self.load(agent, Some(version)).await?;
        let (head, asked) = (&assignment.head, &mut assignment.agent.output.asked);
        match loaded.schemas.get(&head.hash) {
            Some(known) => asked.clone_from(known),
            None => {
                log::store_head(&self.db, head).await?;
                loaded.schemas.insert(head.hash.clone(), asked.clone());
            }
        }
        let assignment = Arc::new(assignment);
        loaded.assignments.insert(key, (Instant::now(), assignment.clone()));
        Ok(assignment)
    }

    pub async fn run(&self, assignment: &Assignment, order: Order<'_>) -> Result<Turn> {
        turn::take(self, assignment, order).await
    }
}
