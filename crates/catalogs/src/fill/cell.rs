//! The job that asks one of a fill's questions.

use std::{collections::HashMap, sync::Arc, time::Duration};

use errand_runs::{
    Assignment, Caller, Failure, Halt, Order, Reason, Runner, Verdict,
    agent::Binding,
    log::{self, RunId},
};
use errand_store::{
    Error, Result, Statement, Writes,
    jobs::{Batch, Handler, Job, Outcome, Task},
    params,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{Fill, Question, WITHDRAW};
use crate::{
    Catalog,
    fields::{AgentCell, Sheet},
    places::{Place, Span},
    rows::{Item, Row},
};

pub const CELL_JOB: &str = "cell";

/// How long a job waits that was claimed as its field was paused. The field's keeper then parks it.
const PAUSE_CHECK: Duration = Duration::from_secs(2);
/// How long a fill waits when its model cannot be readied.
const UNREADY_CHECK: Duration = Duration::from_secs(60);

static ANSWER: Statement = Statement::rows(
    "UPDATE answers SET run = v.column2, output = v.column3, reason = v.column4 FROM (VALUES {rows}) AS v
     WHERE answers.id = v.column1",
);
static ARRIVE: Statement =
    Statement::rows("INSERT INTO arrivals (field, answer) VALUES {rows} ON CONFLICT DO NOTHING");
static TOTALS: Statement = Statement::deltas(
    2,
    "INSERT INTO fill_totals AS t (fill, outcome, runs, warned, input_tokens, output_tokens, cost) VALUES {rows}
     ON CONFLICT (fill, outcome) DO UPDATE SET runs = t.runs + excluded.runs, warned = t.warned + excluded.warned,
         input_tokens = t.input_tokens + excluded.input_tokens,
         output_tokens = t.output_tokens + excluded.output_tokens, cost = t.cost + excluded.cost",
);
static HALT: Statement = Statement::deltas(
    2,
    "UPDATE fills SET halt = v.column2 FROM (VALUES {rows}) AS v WHERE fills.id = v.column1",
);

/// The item, the answer, the run, half of the question's hash, and whether an earlier run failed on it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Payload(pub Place, pub i64, pub i64, pub i64, pub bool);

pub struct Cells {
    runner: Arc<Runner>,
    /// The files of the last claim. A field is read for each claim, since it may change at any time.
    recent: Mutex<HashMap<Batch, Arc<Filling>>>,
}

/// What all the questions of one fill share.
struct Filling {
    catalog: Arc<Catalog>,
    /// `None` for a file.
    field: Option<usize>,
    agent: String,
    version: i64,
    binding: Binding,
    source: String,
}

/// What becomes of a fill's jobs now.
enum Course {
    Ask(Arc<Filling>, Arc<Assignment>),
    Halt(Halt),
    Pause,
    Withdraw,
    /// Nobody wants the fill any more.
    Drop,
}

impl Cells {
    pub fn new(runner: Arc<Runner>) -> Self {
        Self { runner, recent: Mutex::default() }
    }

    async fn course(&self, job: &Job, file: Option<Arc<Filling>>) -> Result<Course> {
        let runner = &self.runner;
        let filling = match file {
            Some(filling) => filling,
            None if let Some((Fill { plan, .. }, import)) = Fill::of(&runner.db, job).await? => {
                let catalog = Catalog::of_import(&mut *runner.db.reader().acquire().await?, import).await?;
                let Some(catalog) = catalog.map(Arc::new) else { return Ok(Course::Drop) };
                let binding =
                    runner.assignment(&plan.agent, plan.version).await?.agent.bind(&catalog.column_names());
                Arc::new(Filling {
                    catalog,
                    field: None,
                    agent: plan.agent,
                    version: plan.version,
                    binding,
                    source: plan.source,
                })
            }
            None => match self.field(job.batch).await? {
                Ok(filling) => Arc::new(filling),
                Err(course) => return Ok(course),
            },
        };
        match runner.assignment(&filling.agent, filling.version).await {
            Ok(assignment) => Ok(Course::Ask(filling, assignment)),
            Err(Error::Invalid(cause) | Error::NotFound(cause)) if filling.field.is_some() => {
                let failure = Failure::new(Reason::ModelUnavailable, cause);
                Ok(Course::Halt(Halt { failure, until: runner.db.clock.now() + UNREADY_CHECK }))
            }
            Err(error) => Err(error),
        }
    }

    async fn field(&self, batch: Batch) -> Result<Result<Filling, Course>> {
        let conn = &mut *self.runner.db.reader().acquire().await?;
        let query = sqlx::query_scalar(
            "SELECT name FROM catalogs WHERE id = (SELECT catalog FROM fields WHERE id = $1)",
        );
        let Some(name): Option<String> = query.bind(batch.0).fetch_optional(&mut *conn).await? else {
            return Ok(Err(Course::Drop));
        };
        let catalog = Arc::new(Catalog::find(conn, &name).await?.unwrap_or_default());
        let sheet = Sheet::load(conn, &self.runner, catalog.clone()).await?;
        let index = catalog.fields.iter().position(|field| field.id == batch.0);
        Ok(match index.map(|index| (index, sheet.bound(index))) {
            Some((index, _)) if catalog.fields[index].paused => Err(Course::Pause),
            Some((index, Ok(bound))) => Ok(Filling {
                field: Some(index),
                agent: bound.assignment.agent.name.clone(),
                version: bound.assignment.version,
                binding: bound.reading.binding.clone(),
                source: format!("catalog:{name}"),
                catalog,
            }),
            _ => Err(Course::Withdraw),
        })
    }

    /// The tasks of one fill's jobs.
    async fn tasks(&self, course: &Course, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let payloads: Vec<Payload> =
            jobs.iter().map(|job| serde_json::from_str(&job.payload)).collect::<Result<_, _>>()?;
        let mut rows = Vec::new();
        if let Course::Ask(filling, _) = course {
            let places: Vec<_> = payloads.iter().map(|payload| payload.0).collect();
            rows = filling
                .catalog
                .rows(&mut *self.runner.db.reader().acquire().await?, Span::Only(&places))
                .await?;
        }
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.imported.place, row)).collect();

        let task = |(job, payload): (Job, Payload)| -> Result<Task> {
            let Payload(place, answer, ..) = payload;
            let outcome = match course {
                Course::Ask(filling, assignment) => {
                    // An item that was edited since may have two jobs here, of which it awaits one.
                    let awaits = |row: &Row| {
                        filling.field.is_none_or(|field| {
                            row.cells[field].as_ref().and_then(AgentCell::awaits) == Some(answer)
                        })
                    };
                    if rows.get(&place).is_some_and(awaits)
                        && let Some(row) = rows.remove(&place)
                    {
                        let item = row.into_item(&filling.catalog, filling.field);
                        return Ok(Box::pin(ask(
                            self.runner.clone(),
                            filling.clone(),
                            assignment.clone(),
                            job,
                            payload,
                            item,
                        )));
                    }
                    withdraw(job.batch, payload)
                }
                Course::Halt(halt) => wait_out(job.batch, halt, Writes::default())?,
                Course::Pause => {
                    let until = Some((self.runner.db.clock.now() + PAUSE_CHECK).as_millisecond());
                    Outcome::Snooze { until, payload: None, writes: Writes::default() }
                }
                Course::Withdraw => withdraw(job.batch, payload),
                Course::Drop => Outcome::Done(Writes::default()),
            };
            Ok(Box::pin(async { Ok(outcome) }))
        };
        jobs.into_iter().zip(payloads).map(task).collect()
    }
}

#[async_trait::async_trait]
impl Handler for Cells {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        // Cells that a raised limit has woken must not meet the old one, and sleep again until midnight.
        self.runner.notice(errand_store::definitions::pulse(&self.runner.db).await?).await;
        let mut by_fill = HashMap::<Batch, (Vec<usize>, Vec<Job>)>::new();
        for (index, job) in jobs.into_iter().enumerate() {
            let (indexes, jobs) = by_fill.entry(job.batch).or_default();
            indexes.push(index);
            jobs.push(job);
        }
        let (mut before, mut files, mut tasks) =
            (std::mem::take(&mut *self.recent.lock().await), HashMap::new(), Vec::new());
        for (batch, (indexes, jobs)) in by_fill {
            let course = self.course(&jobs[0], before.remove(&batch)).await?;
            tasks.extend(indexes.into_iter().zip(self.tasks(&course, jobs).await?));
            if let Course::Ask(filling, _) = course
                && filling.field.is_none()
            {
                files.insert(batch, filling);
            }
        }
        *self.recent.lock().await = files;
        tasks.sort_by_key(|&(index, _)| index);
        Ok(tasks.into_iter().map(|(_, task)| task).collect())
    }
}

/// Any cell that still awaits the answer hears of this, and asks anew.
fn withdraw(field: Batch, Payload(_, answer, run, ..): Payload) -> Outcome {
    let mut writes = log::call_off(RunId(run));
    writes.add(&WITHDRAW, params![answer]);
    writes.add(&ARRIVE, params![field.0, answer]);
    Outcome::Done(writes)
}

fn wait_out(fill: Batch, halt: &Halt, mut writes: Writes) -> Result<Outcome> {
    let until = halt.until.as_millisecond();
    writes.add(&HALT, params![fill.0, serde_json::to_string(halt)?]);
    writes.defer(fill, until);
    Ok(Outcome::Snooze { until: Some(until), payload: None, writes })
}

async fn ask(
    runner: Arc<Runner>,
    filling: Arc<Filling>,
    assignment: Arc<Assignment>,
    job: Job,
    payload @ Payload(_, answer, run, hash, failed_before): Payload,
    item: Item,
) -> Result<Outcome> {
    let (Filling { catalog, field, binding, source, .. }, fill) = (&*filling, job.batch);
    let mut input = catalog.input(binding, &item);
    if field.is_some() && Question::new(&assignment, &input).1 != hash {
        return Ok(withdraw(fill, payload));
    }
    binding.add_types(&mut input, |column| catalog.value(&item, column));
    drop(item);
    let caller = Caller::Cell { failed_before };
    let mandate = &errand_runs::Mandate { causes: vec![source.clone()], ..Default::default() };
    let order =
        Order { job: &job, id: RunId(run), source, subject: None, input, fault: None, caller, mandate };
    let turn = runner.run(&assignment, order).await?;

    let (mut writes, tokens) = (turn.writes, turn.spent.tokens);
    let mut count = |outcome: &str, ended: bool| {
        let (input, output) = (tokens.input_tokens, tokens.output_tokens);
        writes.add(
            &TOTALS,
            params![fill.0, outcome, ended, !turn.warnings.is_empty(), input, output, turn.spent.cost.0],
        );
    };
    let (output, reason) = match turn.verdict {
        Verdict::Succeeded(output) => {
            count("succeeded", true);
            (Some(serde_json::to_string(&output)?), None)
        }
        Verdict::Failed(failure) => {
            count(failure.reason.as_str(), true);
            (None, Some(failure.reason.as_str()))
        }
        Verdict::Later { until, .. } => {
            count("queued", false);
            return Ok(Outcome::Snooze {
                until: until.map(|until| until.as_millisecond()),
                payload: None,
                writes,
            });
        }
        Verdict::Waiting(_) => return Ok(Outcome::Failed("a cell's run cannot wait for a person".into())),
        Verdict::Halted(halt) => {
            count("queued", false);
            return wait_out(fill, &halt, writes);
        }
    };
    writes.add(&ANSWER, params![answer, run, output, reason]);
    if field.is_some() {
        writes.add(&ARRIVE, params![fill.0, answer]);
    }
    Ok(Outcome::Done(writes))
}
