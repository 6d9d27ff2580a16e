//! Reading the run log.

use errand_store::{Clock, Db, Error, Result, batch::Param, jobs::Batch};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::{Entry, Event, RunId, Spent};
use crate::{Reason, State};

/// A run, as every interface shows it.
#[derive(Debug, Clone, Serialize)]
pub struct Run {
    pub id: RunId,
    pub agent: String,
    pub version: i64,
    pub state: State,
    pub reason: Option<Reason>,
    pub message: Option<String>,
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
    pub created_at: Timestamp,
    /// The model's time, without any wait.
    pub duration_ms: i64,
}

/// Whether a run may stop to ask a person.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    NonInteractive,
}

/// A page of runs.
#[derive(Debug, Clone, Default)]
pub struct RunQuery {
    pub agent: Option<String>,
    pub state: Option<State>,
    pub reason: Option<Reason>,
    pub subject: Option<String>,
    pub batch: Option<Batch>,
    /// Only runs that carry a warning.
    pub warned: bool,
    /// The last run of the page before.
    pub after: Option<RunId>,
    pub newest_first: bool,
    pub limit: usize,
}

pub async fn list(db: &Db, query: &RunQuery) -> Result<Vec<Run>> {
    let (onward, order) = if query.newest_first { ("id <", "DESC") } else { ("id >", "ASC") };
    let conditions = [
        ("agent =", query.agent.as_deref().map(Param::from)),
        ("state =", query.state.map(|state| state.as_str().into())),
        ("reason =", query.reason.map(|reason| reason.as_str().into())),
        ("subject =", query.subject.as_deref().map(Param::from)),
        ("batch =", query.batch.map(|batch| batch.0.into())),
        ("warnings <>", query.warned.then(|| "[]".into())),
        (onward, query.after.map(|id| id.0.into())),
    ];
    let (tests, values): (Vec<_>, Vec<_>) =
        conditions.into_iter().filter_map(|(test, value)| Some((test, value?))).unzip();
    let tests: String = (1..).zip(tests).map(|(n, test)| format!(" AND {test} ${n}")).collect();
    let sql = format!("SELECT * FROM runs WHERE TRUE{tests} ORDER BY id {order} LIMIT {}", query.limit);
    let rows =
        sqlx::query_with(AssertSqlSafe(sql), Param::arguments(&values)?).fetch_all(db.reader()).await?;
    rows.iter().map(run_from).collect()
}

pub async fn get(db: &Db, id: RunId) -> Result<Run> {
    let row = sqlx::query("SELECT * FROM runs WHERE id = $1").bind(id.0).fetch_optional(db.reader()).await?;
    run_from(&row.ok_or_else(|| Error::NotFound(format!("there is no run {id}")))?)
}

/// A run's events in order, each request exactly as it was sent.
pub async fn events(db: &Db, id: RunId) -> Result<Vec<Value>> {
    let query = sqlx::query_scalar("SELECT events FROM run_events WHERE run = $1 ORDER BY part").bind(id.0);
    let parts: Vec<String> = query.fetch_all(db.reader()).await?;
    let mut events = Vec::new();
    for part in parts {
        for Entry { at, event } in serde_json::from_str::<Vec<Entry>>(&part)? {
            let mut event = match event {
                Event::Request(sent) => {
                    let query =
                        sqlx::query_scalar("SELECT body FROM prompt_heads WHERE hash = $1").bind(&sent.head);
                    let head: String = query.fetch_one(db.reader()).await?;
                    sent.whole(&serde_json::from_str(&head)?)
                }
                other => serde_json::to_value(other)?,
            };
            event["at"] = Clock::timestamp(at).to_string().into();
            events.push(event);
        }
    }
    Ok(events)
}

fn run_from(row: &AnyRow) -> Result<Run> {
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
    })
}
