//! Writing the run log.

use std::time::Duration;

use errand_store::{
    Conn, Db, Result, Statement, Writes,
    jobs::{Batch, Job},
    outbox::Topic,
    params,
};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Entry, RunId, Spent, payload};
use crate::{Assignment, Failure, Mode, Order, Question, State, prompt::Head, turn::Lineage};

static QUEUE: Statement = Statement::rows(
    "INSERT INTO runs (id, agent, version, source, batch, subject, input, created_at, state, model, interactive, dropped)
     VALUES {rows}",
);
static RUNNING: Statement = Statement::rows("UPDATE runs SET state = 'running' WHERE id IN ({list})");
static ABANDON: Statement = Statement::rows(
    "UPDATE runs SET state = 'failed', reason = v.column2, message = v.column3,
         input = CASE WHEN dropped IS NULL THEN input ELSE 'null' END
     FROM (VALUES {rows}) AS v WHERE runs.id = v.column1",
);
/// A cell's run usually takes one turn, and so one write. What further turns spend is added.
static RECORD: Statement = Statement::rows(
    "INSERT INTO runs (id, agent, version, source, batch, subject, input, created_at, state, model, reason, message,
         output, warnings, warned, used_fallback, reused_from, input_tokens, output_tokens, cached_tokens, reasoning_tokens,
         credits, cost, duration_ms, interactive, parent, root, question, awaits_approval, dropped)
     VALUES {rows} ON CONFLICT (id) DO UPDATE SET
         state = excluded.state, model = excluded.model, reason = excluded.reason, message = excluded.message,
         output = excluded.output, warnings = excluded.warnings, warned = excluded.warned,
         used_fallback = excluded.used_fallback, reused_from = excluded.reused_from, credits = excluded.credits,
         question = excluded.question, awaits_approval = excluded.awaits_approval,
         dropped = excluded.dropped, touched_at = excluded.created_at,
         input = CASE excluded.input WHEN 'null' THEN 'null' ELSE runs.input END,
         cost = runs.cost + excluded.cost,
         input_tokens = runs.input_tokens + excluded.input_tokens,
         output_tokens = runs.output_tokens + excluded.output_tokens,
         cached_tokens = runs.cached_tokens + excluded.cached_tokens,
         reasoning_tokens = runs.reasoning_tokens + excluded.reasoning_tokens,
         duration_ms = runs.duration_ms + excluded.duration_ms",
);
static EVENTS: Statement =
    Statement::rows("INSERT INTO run_events (run, part, subject, events) VALUES {rows}");

/// A run that has not started.
pub struct Queued<'a> {
    pub id: RunId,
    pub assignment: &'a Assignment,
    pub source: &'a str,
    pub batch: Batch,
    pub subject: Option<&'a str>,
    pub input: &'a Map<String, Value>,
    pub mode: Mode,
    pub at: i64,
}

/// A run as one turn leaves it.
pub(crate) struct Record<'a> {
    pub order: &'a Order<'a>,
    pub assignment: &'a Assignment,
    pub model: &'a str,
    pub started: Timestamp,
    /// When the turn ended.
    pub at: Timestamp,
    pub state: State,
    pub output: Option<&'a Value>,
    pub failure: Option<&'a Failure>,
    pub warnings: &'a [String],
    pub reused_from: Option<RunId>,
    pub spent: Spent,
    /// This turn's.
    pub duration: Duration,
    /// That of all its turns.
    pub elapsed: Duration,
    pub lineage: Option<&'a Lineage>,
    /// Whether its payload goes when it ends.
    pub drops_payload: bool,
    pub question: Option<&'a Question>,
}

pub fn queue(writes: &mut Writes, run: Queued<'_>) -> Result<()> {
    let Queued {
        id,
        assignment: Assignment { agent, version, model, drops_payloads, .. },
        source,
        batch,
        subject,
        input,
        mode,
        at,
    } = run;
    let input = serde_json::to_string(input)?;
    let state = State::Queued.as_str();
    writes.add(
        &QUEUE,
        params![
            id.0,
            &*agent.name,
            *version,
            source,
            batch.0,
            subject,
            input,
            at,
            state,
            &*model.name,
            mode == Mode::Interactive,
            payload::mark(*drops_payloads),
        ],
    );
    Ok(())
}

pub(crate) fn mark_running(id: RunId) -> Writes {
    let mut writes = Writes::default();
    writes.add(&RUNNING, params![id.0]);
    writes
}

/// Fails a run whose agent can no longer be loaded.
pub fn abandon(id: RunId, failure: &Failure) -> Writes {
    let mut writes = Writes::default();
    writes.add(&ABANDON, params![id.0, failure.reason.as_str(), &*failure.message]);
    payload::drop_events(&mut writes, id);
    Topic::Runs.note(&mut writes, State::Failed.as_str(), id, "", Timestamp::now().as_millisecond());
    writes
}

pub(crate) fn write(writes: &mut Writes, record: &Record<'_>, events: &[Entry]) -> Result<()> {
    let &Record { order, assignment, failure, output, spent, warnings, .. } = record;
    let is_kept = !(record.drops_payload && record.state.has_ended());
    let row = params![
        order.id.0,
        &*assignment.agent.name,
        assignment.version,
        order.source,
        order.job.batch.0,
        order.subject,
        serde_json::to_string(&is_kept.then_some(&order.input.values))?,
        record.started.as_millisecond(),
        record.state.as_str(),
        record.model,
        failure.map(|failure| failure.reason.as_str()),
        failure.filter(|_| is_kept).map(|failure| failure.message.as_str()),
        output.filter(|_| is_kept).map(serde_json::to_string).transpose()?,
        (is_kept && !warnings.is_empty()).then(|| serde_json::to_string(warnings)).transpose()?,
        !warnings.is_empty(),
        failure.is_some() && output.is_some(),
        record.reused_from.map(|run| run.0),
        spent.tokens.input_tokens,
        spent.tokens.output_tokens,
        spent.tokens.cached_tokens,
        spent.tokens.reasoning_tokens,
        spent.credits.0,
        spent.cost.0,
        record.duration.as_millis() as i64,
        order.mandate.mode == Mode::Interactive,
        record.lineage.map(|lineage| lineage.parent.0),
        record.lineage.map(|lineage| lineage.root.0),
        record.question.map(serde_json::to_string).transpose()?,
        record.question.is_some_and(Question::is_approval),
        payload::mark(record.drops_payload),
    ];
    writes.add(&RECORD, row);
    if assignment.is_streamed && (record.state.has_ended() || record.question.is_some()) {
        let question = record.question.map_or("", |question| &question.id);
        Topic::Runs.note(writes, record.state.as_str(), order.id, question, record.at.as_millisecond());
    }
    if !is_kept {
        payload::drop_events(writes, order.id);
        return payload::owe(writes, record);
    }
    append(writes, order.id, part(order.job, true), order.subject, events)
}

/// A turn may commit once midway, and once at its end. The numbers before the job's next turn are left free for a
/// person's response.
pub(crate) fn part(job: &Job, is_end: bool) -> i64 {
    2 * job.turn() + i64::from(is_end)
}

pub(crate) fn append(
    writes: &mut Writes,
    run: RunId,
    part: i64,
    subject: Option<&str>,
    events: &[Entry],
) -> Result<()> {
    if !events.is_empty() {
        writes.add(&EVENTS, params![run.0, part, subject, serde_json::to_string(events)?]);
    }
    Ok(())
}

pub(crate) async fn store_head(db: &Db, head: &Head) -> Result<()> {
    let query = sqlx::query("INSERT INTO prompt_heads (hash, body) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    query.bind(&head.hash).bind(serde_json::to_string(&head.text)?).execute(db.writer()).await?;
    Ok(())
}

macro_rules! cancel_where {
    ($which:literal) => {
        concat!(
            "UPDATE runs SET state = 'cancelled', question = NULL,
                 input = CASE WHEN dropped IS NULL THEN input ELSE 'null' END
             WHERE ",
            $which,
            " AND (state = 'queued' OR state = 'running' OR state = 'waiting')"
        )
    };
}

/// [`Topic::note`] for runs that only the database can name. It finds them before or after they are cancelled.
macro_rules! note_cancelled_by {
    ($column:literal) => {
        concat!(
            "INSERT INTO stream_events (stream, topic, what, item, part, at)
             SELECT s.name, v.column1, 'cancelled', CAST(runs.id AS TEXT), '', v.column3
             FROM streams AS s CROSS JOIN (VALUES {rows}) AS v CROSS JOIN runs
             WHERE (s.topics & v.column1) <> 0 AND runs.state NOT IN ('succeeded', 'failed') AND v.column2 = runs.",
            $column
        )
    };
}

/// Cancels what is left of a run that is no longer wanted, and of the runs below it.
pub fn call_off(run: RunId) -> Writes {
    static CALL_OFF: Statement = Statement::rows(cancel_where!("id IN ({list})"));
    static NOTE: Statement = Statement::rows(note_cancelled_by!("id"));
    let mut writes = Writes::default();
    writes.add(&CALL_OFF, params![run.0]);
    writes.add(&NOTE, params![Topic::Runs as i64, run.0, Timestamp::now().as_millisecond()]);
    call_off_below(&mut writes, run, true);
    payload::drop_events(&mut writes, run);
    payload::drop_events_below(&mut writes, run);
    writes
}

pub(crate) fn call_off_below(writes: &mut Writes, root: RunId, may_be_streamed: bool) {
    static BELOW: Statement = Statement::rows(cancel_where!("root IN ({list})"));
    static NOTE: Statement = Statement::rows(note_cancelled_by!("root"));
    writes.add(&BELOW, params![root.0]);
    if may_be_streamed {
        writes.add(&NOTE, params![Topic::Runs as i64, root.0, Timestamp::now().as_millisecond()]);
    }
}

/// Cancels a batch's jobs, and the runs that they had begun.
pub async fn cancel(conn: &mut Conn, batch: Batch) -> Result<()> {
    batch.cancel(conn).await?;
    mark_cancelled(conn, batch).await
}

/// Like [`cancel`], but runs that are under way end as usual, so what they cost is logged.
pub async fn cancel_waiting(conn: &mut Conn, batch: Batch) -> Result<()> {
    batch.cancel_waiting(conn).await?;
    mark_cancelled(conn, batch).await
}

async fn mark_cancelled(conn: &mut Conn, batch: Batch) -> Result<()> {
    let query = sqlx::query_scalar::<_, i64>(concat!(cancel_where!("batch = $1"), " RETURNING id"));
    let (mut writes, now) = (Writes::default(), Timestamp::now().as_millisecond());
    for run in query.bind(batch.0).fetch_all(&mut *conn).await? {
        Topic::Runs.note(&mut writes, State::Cancelled.as_str(), run, "", now);
        payload::drop_events(&mut writes, RunId(run));
    }
    writes.apply(conn).await
}
