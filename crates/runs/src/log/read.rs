//! Reading the run log.

use std::collections::HashMap;

use errand_store::{
    Clerk, Clock, Conn, Db, Error, Result, Time, batch,
    jobs::{Batch, Worker},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sqlx::{Row, any::AnyRow};

use super::{Dropper, Entry, Event, Recaller, RunId, Spent, payload};
use crate::{Mode, Question, Reason, SentRequest, State, prompt::HeadText};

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
    /// If set, its input, output, message, warnings and events are gone. After `agent`, whoever started it can read
    /// all but the input and the events for a short while.
    pub payload_dropped: Option<Dropper>,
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
    let rows = query.bind(first.0).bind(first.0 + count as i64).fetch_all(db.reader()).await?;
    let mut runs = rows.iter().map(run_from).collect::<Result<Vec<_>>>()?;
    payload::add_owed(db, &mut runs).await.map(|()| runs)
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
    let mut run = run_from(&row.ok_or_else(|| missing(id))?)?;
    payload::add_owed(db, std::slice::from_mut(&mut run)).await.map(|()| run)
}

/// Those of these that there are, as [`get`] gives them, in the order of their ids.
pub async fn get_each(db: &Db, ids: impl IntoIterator<Item = RunId>) -> Result<Vec<Run>> {
    let mut runs = many(&mut *db.reader().acquire().await?, ids).await?;
    runs.sort_by_key(|run| run.id.0);
    payload::add_owed(db, &mut runs).await.map(|()| runs)
}

/// Those of these that there are, in no particular order.
pub async fn many(conn: &mut Conn, ids: impl IntoIterator<Item = RunId>) -> Result<Vec<Run>> {
    let ids: Vec<_> = ids.into_iter().map(|id| id.0.into()).collect();
    batch::fetch_rows(conn, "SELECT * FROM runs WHERE id IN ({list})", &ids)
        .await?
        .iter()
        .map(run_from)
        .collect()
}

pub(crate) fn missing(id: RunId) -> Error {
    Error::NotFound(format!("there is no run {id}"))
}

/// A run's events in order, each request exactly as it was sent.
pub async fn events(db: &Db, id: RunId) -> Result<Vec<RunEvent>> {
    let (mut events, mut heads, mut before, mut offers) =
        (Vec::new(), HashMap::new(), Vec::new(), Vec::new());
    let own = Recaller(db.clone()).serve(&[id]).await?.remove(0).entries()?;
    for Entry { at, event } in super::shared::whole(db, id, own).await? {
        match &event {
            Event::Began { tools, .. } => offers.clone_from(tools),
            Event::Request(sent) if !heads.contains_key(&sent.head) => {
                heads.insert(sent.head.clone(), head(db, &sent.head).await?);
            }
            _ => {}
        }
        let event = event.with_request(|sent| -> Result<_> {
            let head = &heads[&sent.head];
            Ok(sent.whole(head, &mut before, &offers))
        })?;
        events.push(RunEvent { at: Clock::timestamp(at), event });
    }
    Ok(events)
}

pub(super) async fn head(db: &Db, hash: &str) -> Result<HeadText> {
    let query = sqlx::query_scalar("SELECT body FROM prompt_heads WHERE hash = $1").bind(hash);
    let body: String = query.fetch_one(db.reader()).await?;
    Ok(serde_json::from_str(&body)?)
}

pub(super) fn run_from(row: &AnyRow) -> Result<Run> {
    let text = |column| row.try_get::<Option<String>, _>(column);
    let json = |column, absent| {
        Ok::<Value, Error>(serde_json::from_str(text(column)?.as_deref().unwrap_or(absent))?)
    };
    let reused_from = row.try_get::<Option<i64>, _>("reused_from")?.map(RunId);
    let state: State = serde_json::from_value(text("state")?.into())?;
    Ok(Run {
        id: RunId(row.try_get("id")?),
        agent: row.try_get("agent")?,
        version: row.try_get("version")?,
        state,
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
        payload_dropped: serde_json::from_value(text("dropped")?.filter(|_| state.has_ended()).into())?,
        created_at: Clock::timestamp(row.try_get("created_at")?),
        duration_ms: row.try_get("duration_ms")?,
        batch: Batch(row.try_get("batch")?),
    })
}
