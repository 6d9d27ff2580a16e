//! Every journey as it is published now. It is loaded again after any change to definitions.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use errand_runs::{Runner, WorkspaceSpec};
use errand_store::{
    Conn, Error, Hold, Result, Spec,
    definitions::{self, State},
};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    JourneySpec, Journeys, Trigger,
    entry::Entry,
    plan::{Plan, Step},
    publish::{LOCK, Standing},
    spec::Wanted,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "JourneyStatus")]
pub enum Status {
    Draft,
    Live,
    Paused,
    Archived,
}

impl Status {
    pub(crate) fn of(state: State, wanted: Wanted) -> Self {
        match (state, wanted) {
            (State::Archived, _) => Self::Archived,
            (_, Wanted::Draft) => Self::Draft,
            (State::Paused, _) | (_, Wanted::Paused) => Self::Paused,
            (State::Active, Wanted::Live) => Self::Live,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Draft => "a draft",
            Self::Live => "live",
            Self::Paused => "paused",
            Self::Archived => "archived",
        }
    }
}

pub(crate) struct Board {
    pub pulse: i64,
    pub time_zone: TimeZone,
    pub journeys: BTreeMap<i64, Arc<Journey>>,
    /// The events that any journey starts on, waits for, ends on or counts.
    pub events: HashSet<String>,
}

/// A plan, or why it can no longer be followed, as when a segment that it reads was archived.
type Compiled = Result<Arc<Plan>, String>;

pub(crate) struct Journey {
    pub id: i64,
    pub name: String,
    pub status: Status,
    pub standing: Standing,
    /// The published version, and its plan.
    pub spec: JourneySpec,
    pub plan: Compiled,
    older: Mutex<HashMap<i64, Compiled>>,
}

/// Where an entry is.
#[derive(Clone)]
pub(crate) struct Place {
    pub plan: Arc<Plan>,
    pub index: usize,
    /// Whether the version that it should be on lacks this step.
    pub is_removed: bool,
}

impl Place {
    pub fn step(&self) -> &Step {
        &self.plan.steps[self.index]
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Journeys {
    /// No journey is published, paused or resumed until the transaction ends.
    pub(crate) async fn hold_board(&self, tx: &mut Conn) -> Result<Arc<Board>> {
        Hold::Shared.take(tx, LOCK).await?;
        self.board(tx).await
    }

    pub(crate) async fn board(&self, conn: &mut Conn) -> Result<Arc<Board>> {
        let pulse = definitions::pulse_in(conn).await?;
        if let Some(board) = lock(&self.board).clone().filter(|board| board.pulse == pulse) {
            return Ok(board);
        }
        let board = Arc::new(Board::load(conn, &self.runner, pulse).await?);
        *lock(&self.board) = Some(board.clone());
        Ok(board)
    }
}

impl Board {
    async fn load(conn: &mut Conn, runner: &Runner, pulse: i64) -> Result<Self> {
        let rows: Vec<(i64, String, String)> =
            sqlx::query_as("SELECT id, name, standing FROM journeys").fetch_all(&mut *conn).await?;
        let (mut journeys, mut events) = (BTreeMap::new(), HashSet::new());
        for (id, name, standing) in rows {
            let (standing, key): (Standing, _) = (serde_json::from_str(&standing)?, JourneySpec::key(&name));
            let state = definitions::head(conn, &key).await?.state;
            let plan = match state {
                State::Archived => Err("the journey was archived".into()),
                _ => compile(conn, runner, &name, standing.version).await?,
            };
            if let Ok(plan) = &plan {
                let JourneySpec { entry, exit, conversions, .. } = &plan.spec;
                let starts = if let Trigger::Event { event, .. } = entry { Some(event) } else { None };
                let counted = conversions.iter().map(|goal| &goal.event);
                events.extend(
                    starts.into_iter().chain(&exit.events).chain(counted).chain(&standing.awaited).cloned(),
                );
            }
            let status = Status::of(state, plan.as_ref().map_or(Wanted::Paused, |plan| plan.spec.state));
            let spec = definitions::version(conn, &key, standing.version).await?.parse()?;
            journeys.insert(id, Arc::new(Journey::new(id, name, status, standing, spec, plan)));
        }
        Ok(Self { pulse, time_zone: WorkspaceSpec::load(conn).await?.time_zone(), journeys, events })
    }

    pub fn named(&self, name: &str) -> Option<&Arc<Journey>> {
        self.journeys.values().find(|journey| journey.name == name)
    }

    /// One that has been published.
    pub async fn require(&self, conn: &mut Conn, name: &str) -> Result<Arc<Journey>> {
        match self.named(name) {
            Some(journey) => Ok(journey.clone()),
            None => Err(definitions::unknown(conn, &JourneySpec::key(name)).await),
        }
    }

    /// Each with its published plan.
    pub fn plans(&self) -> impl Iterator<Item = (&Arc<Journey>, &Arc<Plan>)> + Send {
        self.journeys.values().filter_map(|journey| Some((journey, journey.plan.as_ref().ok()?)))
    }
}

async fn compile(conn: &mut Conn, runner: &Runner, name: &str, version: i64) -> Result<Compiled> {
    let spec = definitions::version(conn, &JourneySpec::key(name), version).await?.parse()?;
    match Plan::compile(conn, runner, version, spec).await {
        Ok(plan) => Ok(Ok(Arc::new(plan))),
        Err(error @ Error::Database(_)) => Err(error),
        Err(error) => Ok(Err(format!("version {version} can no longer be followed: {error}"))),
    }
}

impl Journey {
    pub fn new(
        id: i64,
        name: String,
        status: Status,
        standing: Standing,
        spec: JourneySpec,
        plan: Compiled,
    ) -> Self {
        Self { id, name, status, standing, spec, plan, older: Mutex::default() }
    }

    async fn version(&self, conn: &mut Conn, runner: &Runner, version: i64) -> Result<Compiled> {
        if version == self.standing.version || self.status == Status::Archived {
            return Ok(self.plan.clone());
        }
        if let Some(known) = lock(&self.older).get(&version) {
            return Ok(known.clone());
        }
        let compiled = compile(conn, runner, &self.name, version).await?;
        lock(&self.older).insert(version, compiled.clone());
        Ok(compiled)
    }

    /// Publishing rewrites no entry: each finds its new version here. The inner error says why it cannot go on.
    pub async fn locate(
        &self,
        conn: &mut Conn,
        runner: &Runner,
        entry: &Entry,
    ) -> Result<Result<Place, String>> {
        if let Some(fault) = &entry.progress.fault {
            return Ok(Err(format!("their entry could not be read: {fault}")));
        }
        let step = entry.step.as_deref().unwrap_or_default();
        let place = |plan: Arc<Plan>| {
            let index = plan.spec.index_of(step).ok_or_else(|| format!("there is no step {step:?}"))?;
            Ok(Place { plan, index, is_removed: false })
        };
        let own = self.version(conn, runner, entry.version).await?.and_then(place);
        let wanted = entry.wanted_version();
        if wanted == entry.version {
            return Ok(own);
        }
        Ok(match (own, self.version(conn, runner, wanted).await?) {
            (Ok(own), Ok(plan)) => Ok(match plan.counterpart(own.step()) {
                Some(index) => Place { plan, index, is_removed: false },
                None => Place { is_removed: true, ..own },
            }),
            (_, plan) => plan.and_then(place),
        })
    }
}
