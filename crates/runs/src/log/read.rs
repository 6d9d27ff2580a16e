//! Reading the run log.

use errand_store::{
    Clerk, Clock, Db, Error, Result, Time,
    jobs::{Batch, Worker},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::{Row, any::AnyRow};

use super::{Entry, Event, Recaller, RunId, Spent};
use crate::{Mode, Question, Reason, SentRequest, State};

/// A run, as every interface shows it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: RunId,
    pub agent: String,
    /// 0 for a draft that was not saved.
    pub version: i64,
    pub state: State,
    pub reason: Option<Reason>,
    pub message: Option<String>,
    /// For a run that failed, the agent's fallback or null.
    pub output: Value,
    pub used_fallback: bool,
    pub reused: bool,
    pub reused_from: Option<RunId>,
    pub warnings: Vec<String>,
    pub mode: Mode,
    /// What it asks of a person, while it is waiting.
    pub question: Option<Question>,
    /// The run that handed it its task.
    pub parent: Option<RunId>,
    /// The topmost run above it.
    pub root: Option<RunId>,
    pub model: String,
    pub usage: Spent,
    pub source: String,
    pub subject: Option<String>,
    pub input: Value,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    /// The time of its model and tools, without any wait.
    pub duration_ms: i64,
    /// That of its job.
    #[serde(skip)]
    pub batch: Batch,
}

/// One thing that happened in a run.
#[derive(Serialize, JsonSchema)]
pub struct RunEvent {
    #[schemars(with = "Time")]
    at: Timestamp,
    #[serde(flatten)]
    event: Event<SentRequest>,
}

/// `count` runs from `first` on, in the order of their ids.
pub(crate) async fn consecutive(db: &Db, first: RunId, count: usize) -> Result<Vec<Run>> {
    let query = sqlx::query("SELECT * FROM runs WHERE id >= $1 AND id < $2 ORDER BY id");
    query
        .bind(first.0)
        .bind(first.0 + count as i64)
        .fetch_all(db.reader())
        .await?
        .iter()
        .map(run_from)
        .collect()
}

/// The run, once it has ended or waits for a person, in this process or another.
pub async fn settled(db: &Db, worker: &Worker, id: RunId) -> Result<Run> {
    let check = || async {
        Ok(Some(get(db, id).await?).filter(|run| run.state.has_ended() || run.state == State::Waiting))
    };
    worker.wait_on(get(db, id).await?.batch, check).await
}

pub async fn get(db: &Db, id: RunId) -> Result<Run> {
    let row = sqlx::query("SELECT * FROM runs WHERE id = $1").bind(id.0).fetch_optional(db.reader()).await?;
    run_from(&row.ok_or_else(|| missing(id))?)
}

pub(crate) fn missing(id: RunId) -> Error {
    Error::NotFound(format!("there is no run {id}"))
}

/// A run's events in order, each request exactly as it was sent.
pub async fn events(db: &Db, id: RunId) -> Result<Vec<RunEvent>> {
    let (mut events, mut head, mut before, mut offers) = (Vec::new(), String::new(), Vec::new(), Vec::new());
    for Entry { at, event } in Recaller(db.clone()).serve(&[id]).await?.remove(0).entries()? {
        match &event {
            Event::Began { tools, .. } => offers.clone_from(tools),
            Event::Request(sent) => {
                let query =
                    sqlx::query_scalar("SELECT body FROM prompt_heads WHERE hash = $1").bind(&sent.head);
                head = query.fetch_one(db.reader()).await?;
            }
            _ => {}
        }
        let event = event.with_request(|sent| {
            serde_json::from_str(&head).map(|head| sent.whole(&head, &mut before, &offers))
        })?;
        events.push(RunEvent { at: Clock::timestamp(at), event });
    }
    Ok(events)
}

/// A run and all the runs that it handed work to.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RunPlan")]
pub struct Plan {
    /// The root first.
    runs: Vec<PlannedRun>,
}

#[derive(Serialize, JsonSchema)]
struct PlannedRun {
    run: Run,
    events: Vec<RunEvent>,
}

/// The whole plan that a run is part of.
pub async fn plan(db: &Db, id: RunId) -> Result<Plan> {
    let (root, mut runs) = (get(db, id).await?.root.unwrap_or(id), Vec::new());
    let below = sqlx::query("SELECT * FROM runs WHERE root = $1 ORDER BY id")
        .bind(root.0)
        .fetch_all(db.reader())
        .await?;
    for run in
        [get(db, root).await].into_iter().chain(below.iter().map(run_from)).collect::<Result<Vec<_>>>()?
    {
        runs.push(PlannedRun { events: events(db, run.id).await?, run });
    }
    Ok(Plan { runs })
}

pub(super) fn run_from(row: &AnyRow) -> Result<Run> {
    let text = |column| row.try_get::<Option<String>, _>(column);
    let json = |column, absent| {
        Ok::<Value, Error>(serde_json::from_str(text(column)?.as_deref().unwrap_or(absent))?)
    };
    let reused_from = row.try_get::<Option<i64>, _>("reused_from")?.map(RunId);
    Ok(Run {
        id: RunId(row.try_get("id")?),
        agent: row.try_get("agent")?,
        version: row.try_get("version")?,
        state: serde_json::from_value(text("state")?.into())?,
        reason: serde_json::from_value(text("reason")?.into())?,
        message: text("message")?,
        output: json("output", "null")?,
        used_fallback: row.try_get::<i64, _>("used_fallback")? != 0,
        reused: reused_from.is_some(),
        reused_from,
        warnings: serde_json::from_value(json("warnings", "[]")?)?,
        mode: if row.try_get::<i64, _>("interactive")? == 0 {
            Mode::NonInteractive
        } else {
            Mode::Interactive
        },
        question: serde_json::from_value(json("question", "null")?)?,
        parent: row.try_get::<Option<i64>, _>("parent")?.map(RunId),
        root: row.try_get::<Option<i64>, _>("root")?.map(RunId),
        model: row.try_get("model")?,
        usage: Spent::from_row(row)?,
        source: row.try_get("source")?,
        subject: text("subject")?,
        input: json("input", "null")?,
        created_at: Clock::timestamp(row.try_get("created_at")?),
        duration_ms: row.try_get("duration_ms")?,
        batch: Batch(row.try_get("batch")?),
    })
}
