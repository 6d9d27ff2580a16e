//! The job that asks one of a fill's questions, or several that may share a call.

use std::{collections::HashMap, sync::Arc, time::Duration};

use errand_runs::{Assignment, Caller, Failure, Halt, Order, Reason, Runner, agent::Binding, log::RunId};
use errand_store::{
    Error, Result, Writes,
    jobs::{Batch, Handler, Job, Outcome, Task},
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{
    Fill, Question,
    packs::typed_input,
    tally::{Tally, wait_out, withdraw},
};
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

/// The item, the answer, the run, half of the question's hash, and whether an earlier run failed on it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Payload(pub Place, pub i64, pub i64, pub i64, pub bool);

impl Payload {
    /// A job's payload is one question, or a list of them.
    pub fn write(questions: &[Self]) -> Result<String> {
        Ok(if let [only] = questions {
            serde_json::to_string(only)
        } else {
            serde_json::to_string(questions)
        }?)
    }

    fn read(job: &Job) -> Result<Vec<Self>> {
        let text = &job.payload;
        Ok(if text.starts_with("[[") {
            serde_json::from_str(text)?
        } else {
            vec![serde_json::from_str(text)?]
        })
    }
}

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
        let payloads: Vec<_> = jobs.iter().map(Payload::read).collect::<Result<_>>()?;
        let mut rows = Vec::new();
        if let Course::Ask(filling, _) = course {
            let places: Vec<_> = payloads.iter().flatten().map(|payload| payload.0).collect();
            rows = filling
                .catalog
                .rows(&mut *self.runner.db.reader().acquire().await?, Span::Only(&places))
                .await?;
        }
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.imported.place, row)).collect();

        let task = |(job, payloads): (Job, Vec<Payload>)| -> Result<Task> {
            let mut writes = Writes::default();
            let outcome = match course {
                Course::Ask(filling, assignment) => {
                    let with_item = |payload @ Payload(place, answer, ..)| {
                        // An item that was edited since may have two jobs here, of which it awaits one.
                        let awaits = |row: &Row| {
                            filling.field.is_none_or(|field| {
                                row.cells[field].as_ref().and_then(AgentCell::awaits) == Some(answer)
                            })
                        };
                        let row = rows.get(&place).is_some_and(awaits).then(|| rows.remove(&place)).flatten();
                        (payload, row.map(|row| row.into_item(&filling.catalog, filling.field)))
                    };
                    let questions = payloads.into_iter().map(with_item).collect();
                    return Ok(Box::pin(ask(
                        self.runner.clone(),
                        filling.clone(),
                        assignment.clone(),
                        job,
                        questions,
                    )));
                }
                Course::Halt(halt) => wait_out(job.batch, halt, None, writes)?,
                Course::Pause => {
                    let until = Some((self.runner.db.clock.now() + PAUSE_CHECK).as_millisecond());
                    Outcome::Snooze { until, payload: None, writes }
                }
                Course::Withdraw => {
                    payloads.into_iter().for_each(|payload| withdraw(&mut writes, job.batch, payload));
                    Outcome::Done(writes)
                }
                Course::Drop => Outcome::Done(writes),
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

/// A question has no item if that is gone, or awaits it no more.
async fn ask(
    runner: Arc<Runner>,
    filling: Arc<Filling>,
    assignment: Arc<Assignment>,
    job: Job,
    questions: Vec<(Payload, Option<Item>)>,
) -> Result<Outcome> {
    let Filling { catalog, field, binding, source, .. } = &*filling;
    let mandate = &errand_runs::Mandate { causes: vec![source.clone()], ..Default::default() };
    let mut tally = Tally::new(job.batch, field.is_some());
    let (mut asked, mut orders, mut gone) = (Vec::new(), Vec::with_capacity(questions.len()), Vec::new());
    for (payload @ Payload(_, _, run, hash, failed_before), item) in questions {
        let input = item.map(|item| typed_input(catalog, binding, &item));
        let Some(input) =
            input.filter(|input| field.is_none() || Question::new(&assignment, input).1 == hash)
        else {
            gone.push(payload);
            continue;
        };
        let caller = Caller::Cell { failed_before };
        orders.push(Order {
            job: &job,
            id: RunId(run),
            source,
            subject: None,
            input,
            fault: None,
            caller,
            mandate,
        });
        asked.push(payload);
    }
    if orders.len() == 1
        && let Some(order) = orders.pop()
    {
        let mut turn = runner.run(&assignment, order).await?;
        tally.writes = std::mem::take(&mut turn.writes);
        tally.add(asked[0], turn)?;
    } else {
        // Most jobs have one row, and need not hold room for this.
        for (payload, turn) in asked.into_iter().zip(Box::pin(runner.run_all(&assignment, orders)).await?) {
            tally.writes.extend(&turn.writes);
            tally.add(payload, turn)?;
        }
    }
    gone.into_iter().for_each(|payload| withdraw(&mut tally.writes, job.batch, payload));
    tally.outcome()
}
