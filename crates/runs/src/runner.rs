//! The way into the agent loop, for every feature.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use errand_store::{Conn, Db, Desk, Error, Result, Writes, definitions, jobs::Job};
use errand_telemetry::Metrics;
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use crate::{
    Assignment, Failure, Halt, Mandate, Question, Reason,
    agent::{AgentSpec, Brief, Input},
    assignment::Edition,
    context::Lookups,
    limits::Limiter,
    log::{self, RunId, Spent},
    models::Models,
    tools::Toolbox,
    turn::{self, Armoury},
};

/// How soon running work notices a pause, a new limit or a new key.
const FRESH_FOR: Duration = Duration::from_secs(1);
/// Every edit that is previewed makes a new prompt head.
const MOST_SCHEMAS: usize = 1000;

pub struct Runner {
    pub db: Db,
    pub models: Arc<Models>,
    pub lookups: Lookups,
    pub metrics: Metrics,
    /// When the workspace had its first definition, once a trace has needed that.
    pub(crate) founded: OnceCell<i64>,
    pub(crate) limiter: Desk<Limiter>,
    pub(crate) recaller: Desk<log::Recaller>,
    pub(crate) armoury: Armoury,
    loaded: Mutex<Loaded>,
    /// The definitions' latest pulse that this process has heard of. Nothing loaded is older.
    pulse: AtomicI64,
}

/// An agent, its version unless that is the published one, and what is added to it.
type Wanted = (String, Option<i64>, Option<Arc<Brief>>);

#[derive(Default)]
struct Loaded {
    assignments: HashMap<Wanted, (Instant, Arc<Assignment>)>,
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
    pub mandate: &'a Mandate,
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
    /// A journey's step or a background task: it waits out rate limits for a while, and otherwise takes the fallback.
    Step { gives_up_at: Timestamp },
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
    /// What stands in for the answer of a run that failed.
    pub fallback: Option<Value>,
    pub writes: Writes,
    /// In this turn, with what its child runs did.
    pub spent: Spent,
    /// The run's time so far.
    pub elapsed: Duration,
    /// In a chat, the calls that it has made so far, each with its result.
    pub work: Vec<errand_model::Message>,
    /// Whether its next step calls tools.
    pub awaits_tools: bool,
    /// Whether a call that it shared gave it no answer, so that it is to be asked alone.
    pub is_set_apart: bool,
    /// Those of a run that has ended.
    pub warnings: Vec<String>,
}

pub enum Verdict {
    Succeeded(Value),
    Failed(Failure),
    /// It has made a step, or cannot now. Without `until`, it is tried again as soon as its queue allows.
    Later {
        until: Option<Timestamp>,
        rate_limited: bool,
    },
    /// Only for a [`Caller::Cell`].
    Halted(Halt),
    /// Only in [`crate::Mode::Interactive`]. The next turn is due on a response, or when the question expires.
    Waiting(Box<Question>),
}

impl Runner {
    pub fn new(db: Db, models: Arc<Models>, lookups: Lookups) -> Self {
        let (armoury, loaded, pulse) = Default::default();
        Self {
            limiter: Desk::start(Limiter(db.clone())),
            recaller: Desk::start(log::Recaller(db.clone())),
            db,
            models,
            lookups,
            metrics: Metrics::default(),
            founded: OnceCell::new(),
            armoury,
            loaded,
            pulse,
        }
    }

    pub fn equip(&self, toolbox: Arc<dyn Toolbox>) {
        let _ = self.armoury.toolbox.set(toolbox);
    }

    /// The published version of an agent as `conn` sees it, to look at. Nothing is downloaded.
    pub async fn inspect(&self, conn: &mut Conn, agent: &str) -> Result<Assignment> {
        Assignment::load(conn, self.db.clock.now(), &self.models, agent, Edition::Published).await
    }

    /// The published version of an agent, to start work with. This may wait for `auto` to download.
    pub async fn published(&self, agent: &str) -> Result<Assignment> {
        loop {
            let assignment = self.load(agent, Edition::Published).await?;
            if !assignment.awaits_auto {
                return assignment.check_prices().map(|()| assignment);
            }
            self.choose_auto().await?;
        }
    }

    /// The published version, for a direct run. It is up to date, and usually costs one small read.
    pub async fn current(&self, agent: &str) -> Result<Arc<Assignment>> {
        self.notice(definitions::pulse(&self.db).await?).await;
        self.cached(agent, None).await
    }

    /// The version that a job was started with, ready to run.
    pub async fn assignment(&self, agent: &str, version: i64) -> Result<Arc<Assignment>> {
        loop {
            let assignment = self.cached(agent, Some(version)).await?;
            if !assignment.awaits_auto {
                return assignment.check_prices().map(|()| assignment);
            }
            self.choose_auto().await?;
        }
    }

    /// What `load` gives, and why its model cannot be called, if so: a run then takes its fallback.
    /// The inner error is for an agent that cannot be loaded at all, such as one that was archived.
    pub async fn ready<F>(
        &self,
        load: impl Fn() -> F,
    ) -> Result<Result<(Arc<Assignment>, Option<Failure>), Failure>>
    where
        F: Future<Output = Result<Arc<Assignment>>>,
    {
        let ready = async {
            let mut assignment = load().await?;
            if assignment.awaits_auto {
                if let Err(error) = self.choose_auto().await {
                    return Ok((assignment, Some(unavailable(error)?)));
                }
                assignment = load().await?;
            }
            let unpriced = assignment.check_prices().err();
            Ok((assignment, unpriced.map(|error| Failure::new(Reason::Budget, error.to_string()))))
        };
        match ready.await {
            Ok(ready) => Ok(Ok(ready)),
            Err(error) => unavailable(error).map(Err),
        }
    }

    /// Settles what `auto` stands for, downloading it if need be.
    pub async fn choose_auto(&self) -> Result<()> {
        self.models.choose_auto().await?;
        self.notice(definitions::pulse(&self.db).await?).await;
        Ok(())
    }

    pub(crate) fn pulse(&self) -> i64 {
        self.pulse.load(SeqCst)
    }

    /// Forgets what was loaded before the definitions had this pulse.
    pub async fn notice(&self, pulse: i64) {
        if pulse > self.pulse() {
            let mut loaded = self.loaded.lock().await;
            loaded.assignments.clear();
            self.pulse.fetch_max(pulse, SeqCst);
        }
    }

    async fn cached(&self, agent: &str, version: Option<i64>) -> Result<Arc<Assignment>> {
        self.briefed(agent, version, None).await
    }

    /// A version, or else the published one, with what its caller adds to it.
    pub async fn briefed(
        &self,
        agent: &str,
        version: Option<i64>,
        brief: Option<&Arc<Brief>>,
    ) -> Result<Arc<Assignment>> {
        let mut loaded = self.loaded.lock().await;
        loaded.assignments.retain(|_, (since, _)| since.elapsed() < FRESH_FOR);
        let key = (agent.to_owned(), version, brief.cloned());
        if let Some((_, assignment)) = loaded.assignments.get(&key) {
            return Ok(assignment.clone());
        }
        let edition = match brief {
            Some(brief) => Edition::Briefed(version, brief.clone()),
            None => version.map_or(Edition::Published, Edition::Version),
        };
        let assignment = self.load(agent, edition).await?;
        let assignment = self.enlist(&mut loaded, assignment).await?;
        loaded.assignments.insert(key, (Instant::now(), assignment.clone()));
        Ok(assignment)
    }

    pub async fn trial(&self, agent: &str, version: i64, spec: AgentSpec) -> Result<Arc<Assignment>> {
        let assignment = self.load_trial(agent, version, spec).await?;
        self.enlist(&mut *self.loaded.lock().await, assignment).await
    }

    pub(crate) async fn load_trial(&self, agent: &str, version: i64, spec: AgentSpec) -> Result<Assignment> {
        definitions::check_name(agent)
            .map_err(|fault| Error::Invalid(format!("the agent's name {fault}")))?;
        self.load(agent, Edition::Trial(version, spec.into())).await
    }

    async fn load(&self, agent: &str, edition: Edition) -> Result<Assignment> {
        let mut conn = self.db.reader().acquire().await?;
        Assignment::load(&mut conn, self.db.clock.now(), &self.models, agent, edition).await
    }

    /// Puts its prompt head in the log, before any run refers to it.
    async fn enlist(&self, loaded: &mut Loaded, mut assignment: Assignment) -> Result<Arc<Assignment>> {
        let packed = assignment.packing.as_mut().map(|packing| (&packing.head, &mut packing.schema));
        for (head, asked) in
            [Some((&assignment.head, &mut assignment.agent.output.asked)), packed].into_iter().flatten()
        {
            match loaded.schemas.get(&head.hash) {
                Some(known) => asked.clone_from(known),
                None => {
                    log::store_head(&self.db, head).await?;
                    if loaded.schemas.len() == MOST_SCHEMAS {
                        loaded.schemas.clear();
                    }
                    loaded.schemas.insert(head.hash.clone(), asked.clone());
                }
            }
        }
        Ok(Arc::new(assignment))
    }

    pub async fn run(&self, assignment: &Assignment, order: Order<'_>) -> Result<Turn> {
        turn::take(self, assignment, order, None).await
    }

    /// A turn for each of one job's orders. Catalog rows share calls, if their agent packs them.
    pub async fn run_all(&self, assignment: &Assignment, orders: Vec<Order<'_>>) -> Result<Vec<Turn>> {
        let may_share = orders.len() > 1 && !assignment.paused && orders.iter().all(turn::may_share);
        match assignment.packing.as_ref().filter(|_| may_share) {
            Some(packing) => turn::take_together(self, assignment, packing, orders).await,
            None => {
                futures_util::future::try_join_all(
                    orders.into_iter().map(|order| self.run(assignment, order)),
                )
                .await
            }
        }
    }
}

fn unavailable(error: Error) -> Result<Failure> {
    match error {
        Error::Invalid(cause) | Error::NotFound(cause) => Ok(Failure::new(Reason::ModelUnavailable, cause)),
        Error::Faults(_) => Ok(Failure::new(Reason::TemplateError, error.to_string())),
        other => Err(other),
    }
}
