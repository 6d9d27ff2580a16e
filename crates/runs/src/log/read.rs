//! Reading the run log.

use errand_store::{
    Clock, Db, Error, Result, Time,
    jobs::{Batch, Worker},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::{Row, any::AnyRow};

use super::{Entry, Event, RunId, Spent};
use crate::{Reason, SentRequest, State};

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
    pub model: String,
    pub usage: Spent,
    pub source: String,
    pub subject: Option<String>,
    pub input: Value,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    /// The model's time, without any wait.
    pub duration_ms: i64,
    #[serde(skip)]
    batch: Batch,
}

/// Whether a run may stop to ask a person.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RunMode")]
pub enum Mode {
    NonInteractive,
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

/// The run, once it has ended, in this process or another.
pub async fn ended(db: &Db, worker: &Worker, id: RunId) -> Result<Run> {
    let check = || async { Ok(Some(get(db, id).await?).filter(|run| run.state.has_ended())) };
    worker.wait_on(get(db, id).await?.batch, check).await
}

pub async fn get(db: &Db, id: RunId) -> Result<Run> {
    let row = sqlx::query("SELECT * FROM runs WHERE id = $1").bind(id.0).fetch_optional(db.reader()).await?;
    run_from(&row.ok_or_else(|| Error::NotFound(format!("there is no run {id}")))?)
}

/// A run's events in order, each request exactly as it was sent.
pub async fn events(db: &Db, id: RunId) -> Result<Vec<RunEvent>> {
    let query = sqlx::query_scalar("SELECT events FROM run_events WHERE run = $1 ORDER BY part").bind(id.0);
    let parts: Vec<String> = query.fetch_all(db.reader()).await?;
    let mut events = Vec::new();
    for part in parts {
        for Entry { at, event } in serde_json::from_str::<Vec<Entry>>(&part)? {
            let event = match event {
                Event::Request(sent) => {
                    let query =
                        sqlx::query_scalar("SELECT body FROM prompt_heads WHERE hash = $1").bind(&sent.head);
                    let head: String = query.fetch_one(db.reader()).await?;
                    Event::Request(sent.whole(&serde_json::from_str(&head)?))
                }
                Event::Reply { text, ending, usage } => Event::Reply { text, ending, usage },
                Event::Error { model, failure } => Event::Error { model, failure },
                Event::Rejected { fault } => Event::Rejected { fault },
                Event::Reused { run } => Event::Reused { run },
            };
            events.push(RunEvent { at: Clock::timestamp(at), event });
        }
    }
    Ok(events)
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
        mode: Mode::NonInteractive,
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
