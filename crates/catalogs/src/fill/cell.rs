//! The job that asks one of a fill's questions.

use std::{collections::HashMap, sync::Arc};

use errand_runs::{Assignment, Caller, Order, Runner, Verdict, agent::Binding, log::RunId};
use errand_store::{
    Result, Statement, Writes, batch,
    jobs::{Batch, Handler, Job, Outcome, Task},
    params,
};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::Fill;
use crate::{Catalog, catalog::Item};

pub const CELL_JOB: &str = "cell";

/// If two fills asked at once, the first answer stands.
static ANSWER: Statement = Statement::rows(
    "UPDATE answers SET run = v.column2, output = v.column3 FROM (VALUES {rows}) AS v
     WHERE answers.id = v.column1 AND answers.output IS NULL",
);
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

/// The item, the answer, the run, and whether an earlier run failed to give that answer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Payload(pub i64, pub i64, pub i64, pub bool);

pub struct Cells {
    runner: Arc<Runner>,
    /// The fills of the last claim.
    recent: Mutex<HashMap<Batch, Arc<Filling>>>,
}

/// What all the cells of one fill share.
struct Filling {
    fill: Fill,
    catalog: Catalog,
    binding: Binding,
}

impl Cells {
    pub fn new(runner: Arc<Runner>) -> Self {
        Self { runner, recent: Mutex::default() }
    }

    /// `None` if the fill or its import is no longer wanted.
    async fn load(&self, job: &Job) -> Result<Option<Arc<Filling>>> {
        let db = &self.runner.db;
        let Some((fill, import)) = Fill::of(db, job).await? else { return Ok(None) };
        let Some(catalog) = Catalog::of_import(db, import).await? else { return Ok(None) };
        let assignment = self.runner.assignment(&fill.plan.agent, fill.plan.version).await?;
        Ok(Some(Arc::new(Filling { binding: assignment.agent.bind(&catalog.column_names()), fill, catalog })))
    }

    async fn fills_of(&self, jobs: &[Job]) -> Result<HashMap<Batch, (Arc<Filling>, Arc<Assignment>)>> {
        let (mut fills, mut recent) = (HashMap::new(), self.recent.lock().await);
        for job in jobs.chunk_by(|a, b| a.batch == b.batch).map(|jobs| &jobs[0]) {
            let id = job.batch;
            let filling = match recent.get(&id) {
                Some(filling) => filling.clone(),
                None if let Some(filling) = self.load(job).await? => filling,
                None => continue,
            };
            let assignment =
                self.runner.assignment(&filling.fill.plan.agent, filling.fill.plan.version).await?;
            fills.insert(id, (filling, assignment));
        }
        *recent = fills.iter().map(|(&id, (filling, _))| (id, filling.clone())).collect();
        Ok(fills)
    }
}

#[async_trait::async_trait]
impl Handler for Cells {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let fills = self.fills_of(&jobs).await?;
        let payloads: Vec<Payload> =
            jobs.iter().map(|job| serde_json::from_str(&job.payload)).collect::<Result<_, _>>()?;
        let ids: Vec<_> = payloads.iter().map(|payload| payload.0.into()).collect();
        let sql = "SELECT id, cells FROM items WHERE id IN ({list})";
        let items: Vec<(i64, String)> =
            batch::fetch(&mut *self.runner.db.reader().acquire().await?, sql, &[], 1, &ids).await?;
        let mut items: HashMap<_, _> = items.into_iter().collect();

        let task = |(job, payload): (Job, Payload)| -> Task {
            match fills.get(&job.batch).cloned().zip(items.remove(&payload.0)) {
                Some(((filling, assignment), cells)) => {
                    Box::pin(ask(self.runner.clone(), filling, assignment, job, payload, cells))
                }
                None => Box::pin(async { Ok(Outcome::Done(Writes::default())) }),
            }
        };
        Ok(jobs.into_iter().zip(payloads).map(task).collect())
    }
}

async fn ask(
    runner: Arc<Runner>,
    filling: Arc<Filling>,
    assignment: Arc<Assignment>,
    job: Job,
    Payload(item, answer, run, failed_before): Payload,
    cells: String,
) -> Result<Outcome> {
    let Filling { fill, catalog, binding } = &*filling;
    let item = Item::from_row((item, None, 0, cells))?;
    let mut input = binding.input(|column| catalog.as_written(&item, column));
    binding.add_types(&mut input, |column| catalog.value(&item, column));
    drop(item);
    let source = &fill.plan.source;
    let order = Order {
        job: &job,
        id: RunId(run),
        source,
        subject: None,
        input,
        fault: None,
        caller: Caller::Cell { failed_before },
    };
    let turn = runner.run(&assignment, order).await?;

    let (mut writes, tokens) = (turn.writes, turn.spent.tokens);
    let mut count = |outcome: &str, ended: bool| {
        let (input, output) = (tokens.input_tokens, tokens.output_tokens);
        writes
            .add(&TOTALS, params![fill.id.0, outcome, ended, turn.warned, input, output, turn.spent.cost.0]);
    };
    let output = match turn.verdict {
        Verdict::Succeeded(output) => {
            count("succeeded", true);
            Some(serde_json::to_string(&output)?)
        }
        Verdict::Failed(failure) => {
            count(failure.reason.as_str(), true);
            None
        }
        Verdict::Later { until, .. } => {
            count("queued", false);
            return Ok(Outcome::Snooze {
                until: until.map(|until| until.as_millisecond()),
                payload: None,
                writes,
            });
        }
        Verdict::Halted(halt) => {
            count("queued", false);
            let until = halt.until.as_millisecond();
            writes.add(&HALT, params![fill.id.0, serde_json::to_string(&halt)?]);
            writes.defer(fill.id, until);
            return Ok(Outcome::Snooze { until: Some(until), payload: None, writes });
        }
    };
    writes.add(&ANSWER, params![answer, run, output]);
    Ok(Outcome::Done(writes))
}
