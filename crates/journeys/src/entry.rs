//! One person's way through a journey, as it is stored.

use std::{fmt, sync::Arc};

use errand_people::{ProfileId, dig};
use errand_runs::log::RunId;
use errand_store::{
    Conn, Result, Statement, Time, Writes,
    batch::{self, Param},
    params,
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    ActionSpec,
    board::{Board, Journey},
    plan::Plan,
    values::Scene,
};

pub(crate) const ENTRY_IDS: &str = "entries";

static INSERT: Statement = Statement::rows(
    "INSERT INTO entries (id, version, state, step, held, turn, open_until, progress, journey, profile, entered_at, occasion)
     VALUES {rows}",
);
/// Leaves alone the index that finds a person's entries.
static MOVE: Statement = Statement::rows(
    "UPDATE entries SET version = v.column2, step = v.column3, held = v.column4, turn = v.column5, progress = v.column6
     FROM (VALUES {rows}) AS v WHERE id = v.column1",
);
static END: Statement = Statement::rows(
    "UPDATE entries SET version = v.column2, state = v.column3, step = NULL, held = 0, turn = v.column4,
         open_until = v.column5, progress = v.column6
     FROM (VALUES {rows}) AS v WHERE id = v.column1",
);

/// In JSON it is a string, so that clients treat it as a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct EntryId(pub i64);

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<EntryId> for String {
    fn from(id: EntryId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for EntryId {
    type Error = std::num::ParseIntError;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        id.parse().map(Self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryState {
    Active,
    Completed,
    /// They left before the end.
    Exited,
}

impl EntryState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Completed => "completed",
            Self::Exited => "exited",
        }
    }
}

/// A step that a person has left.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EntryStop")]
pub struct Stop {
    pub step: String,
    /// The path that they took, or how the step went.
    pub outcome: String,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// What let them in.
    pub how: String,
    /// When that happened, which for an event may be well before it was sent.
    pub began_at: i64,
    /// When their next entry began, which conversions go to from then on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followed_at: Option<i64>,
    /// Why what was stored could not be read.
    #[serde(skip)]
    pub fault: Option<String>,
    pub context: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nulls: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<Map<String, Value>>,
    pub path: Vec<Stop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<Wait>,
    /// The run of the agent step that they are at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
    /// The conversion events that have been counted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub converted: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub until: i64,
    /// The action path that they have matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
}

/// Their part in an experiment.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub step: String,
    pub path: String,
    pub since: i64,
    pub until: i64,
    pub converted: bool,
}

/// What an entry waits for when a sitting lets go of it.
#[derive(Clone)]
pub(crate) enum Next {
    /// It has ended, or is held.
    Nothing,
    Time(i64),
    Work {
        queue: String,
        is_run: bool,
    },
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub id: EntryId,
    pub journey: Arc<Journey>,
    pub profile: ProfileId,
    pub entered_at: i64,
    pub occasion: i64,
    pub version: i64,
    pub state: EntryState,
    pub step: Option<String>,
    pub held: bool,
    pub turn: i64,
    pub progress: Progress,

    /// Set when its job is to be replaced.
    pub next: Option<Next>,
    pub is_new: bool,
    pub is_changed: bool,
    /// Whether a job that is not being committed waits for it.
    pub has_job: bool,
}

impl Entry {
    /// Those that exist, oldest first.
    pub async fn load(conn: &mut Conn, board: &Board, ids: &[EntryId]) -> Result<Vec<Self>> {
        Self::read(conn, board, "id IN ({list})", &[], ids.iter().map(|id| id.0.into()).collect()).await
    }

    /// Those that an event can still change.
    pub async fn open(conn: &mut Conn, board: &Board, people: &[ProfileId], now: i64) -> Result<Vec<Self>> {
        let people = people.iter().map(|id| id.0.into()).collect();
        Self::read(conn, board, "open_until > ? AND profile IN ({list})", &params![now], people).await
    }

    async fn read(
        conn: &mut Conn,
        board: &Board,
        only: &str,
        fixed: &[Param],
        mut list: Vec<Param>,
    ) -> Result<Vec<Self>> {
        list.sort_unstable();
        list.dedup();
        let sql = format!(
            "SELECT id, journey, profile, entered_at, occasion, version, state, step, held, turn, progress
             FROM entries WHERE {only}"
        );
        type Row = (i64, i64, i64, i64, i64, i64, String, Option<String>, i64, i64, String);
        let mut entries = Vec::new();
        for row in batch::fetch::<Row>(conn, &sql, fixed, 1, &list).await? {
            let (id, journey, profile, entered_at, occasion, version, state, step, held, turn, progress) =
                row;
            // A reader may see an entry of a journey that was first published after it took the board.
            let Some(journey) = board.journeys.get(&journey).cloned() else { continue };
            entries.push(Self {
                id: EntryId(id),
                journey,
                profile: ProfileId(profile),
                entered_at,
                occasion,
                version,
                state: serde_json::from_value(state.into())?,
                has_job: step.is_some() && held == 0,
                step,
                held: held == 1,
                turn,
                // One entry that is amiss must not stop those that are read with it.
                progress: serde_json::from_str(&progress).unwrap_or_else(|fault| Progress {
                    fault: Some(fault.to_string()),
                    ..Progress::default()
                }),
                next: None,
                is_new: false,
                is_changed: false,
            });
        }
        entries.sort_unstable_by_key(|entry| entry.id);
        Ok(entries)
    }

    pub fn write(&self, writes: &mut Writes) -> Result<()> {
        let &Self { id: EntryId(id), version, held, turn, entered_at, occasion, .. } = self;
        let (state, step, progress) =
            (self.state.as_str(), self.step.as_deref(), serde_json::to_string(&self.progress)?);
        if self.is_new {
            let (open_until, journey, profile) = (self.open_until(), self.journey.id, self.profile.0);
            let row = params![
                id, version, state, step, held, turn, open_until, progress, journey, profile, entered_at,
                occasion
            ];
            writes.add(&INSERT, row);
        } else if self.is_active() {
            writes.add(&MOVE, params![id, version, step, held, turn, progress]);
        } else {
            writes.add(&END, params![id, version, state, turn, self.open_until(), progress]);
        }
        Ok(())
    }

    fn open_until(&self) -> i64 {
        if self.is_active() {
            return i64::MAX;
        }
        let goals = self.journey.spec.conversions.iter();
        let trials = self.progress.trials.iter().map(|trial| trial.until);
        let last = goals.map(|goal| self.entered_at + goal.window()).chain(trials).max().unwrap_or(0);
        last.min(self.progress.followed_at.unwrap_or(last))
    }

    pub fn is_active(&self) -> bool {
        self.state == EntryState::Active
    }

    /// The version that the publishers have chosen for it.
    pub fn wanted_version(&self) -> i64 {
        let standing = &self.journey.standing;
        if self.is_active() && self.id.0 < standing.moved_before { standing.moved_to } else { self.version }
    }

    pub fn scene(&self, plan: &Plan) -> Scene<'_> {
        let Progress { context, event, nulls, .. } = &self.progress;
        let step = self.step.as_deref().unwrap_or_default();
        // They may have come by a path, or from a version, that has no such agent step.
        let unasked = plan.steps.iter().filter_map(|step| match &step.action {
            ActionSpec::Agent(ask) if !context.contains_key(&ask.save_as) => Some(&ask.save_as),
            _ => None,
        });
        let nulls = nulls.iter().chain(unasked).cloned().collect();
        Scene { journey: &self.journey.name, step, context, event: event.as_ref(), nulls }
    }

    /// A condition's `context.` and `event.` fields.
    pub fn field(&self, name: &str) -> Option<Value> {
        let Progress { context, event, .. } = &self.progress;
        field(name, context, event.as_ref().unwrap_or(context))
    }
}

pub(crate) fn field(name: &str, context: &Map<String, Value>, event: &Map<String, Value>) -> Option<Value> {
    let (root, path) = name.split_once('.')?;
    dig(if root == "event" { event } else { context }, path)
}
