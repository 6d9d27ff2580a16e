//! An attempt's one job. Each turn makes at most one step of one run: the agent's, the customer's or the judge's.

mod background;
mod chat;
mod customer;
mod grading;
mod stage;

use std::{collections::HashMap, sync::Arc};

use errand_runs::{
    Caller, Failure, Mandate, Order, Question, Verdict,
    log::{self, RunId},
};
use errand_store::{
    Result, Writes, batch,
    jobs::{Handler, Job, Outcome, Task},
    params,
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::stage::{Part, Stage, Stages};
use crate::{Attempt, Case, Grade, Id, Mark, TestSetSpec, Trials, attempt::Kind, change};

pub const ATTEMPT_JOB: &str = "attempt";

/// How long a provider's rate limit is waited out.
const PATIENCE: SignedDuration = SignedDuration::from_mins(10);

pub struct Attempts {
    trials: Arc<Trials>,
    stages: Stages,
}

/// A job's payload.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ticket {
    test: Id,
    place: i64,
    side: usize,
    /// The first of the ids that were taken for its runs and are still free.
    next_run: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    step: Option<Step>,
    /// The run that the step has begun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<RunId>,
    /// The agent's latest run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    plan: Option<Plan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limited_since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    following: Option<chat::Following>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Step {
    /// The customer, in a simulation.
    Speak,
    Answer,
    Check,
    /// The statement with this index.
    Judge(usize),
}

#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    run: RunId,
    /// The line of the transcript that started it.
    line: usize,
    /// How many of its calls the attempt has.
    calls: usize,
    /// The id of the question that it waits on.
    question: Option<String>,
}

/// What follows a turn.
enum Next {
    Go(Step),
    /// The same step, at this time or as soon as its queue allows.
    Again(Option<Timestamp>),
    End,
}

/// How a run's turn ended.
enum Took {
    Answer(Value),
    Question(Box<Question>),
    Failure(Failure),
    Later(Option<Timestamp>),
}

/// What one turn works with.
struct Shift {
    stage: Arc<Stage>,
    job: Job,
    ticket: Ticket,
    case: Case,
    subject: Option<String>,
    attempt: Attempt,
    writes: Writes,
    /// Those of the run that took this turn.
    warnings: Vec<String>,
}

impl Attempts {
    pub fn new(trials: Arc<Trials>) -> Self {
        Self { trials, stages: Stages::default() }
    }
}

impl Ticket {
    pub fn new(test: Id, place: i64, side: usize, next_run: i64) -> Self {
        Self {
            test,
            place,
            side,
            next_run,
            step: None,
            run: None,
            plan: None,
            limited_since: None,
            following: None,
        }
    }

    pub fn most_runs(set: &TestSetSpec, case: &Case) -> usize {
        set.statements(case).count() + if case.is_simulation() { 2 * case.turns() as usize } else { 1 }
    }
}

#[async_trait::async_trait]
impl Handler for Attempts {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let tickets: Vec<Ticket> =
            jobs.iter().map(|job| serde_json::from_str(&job.payload)).collect::<Result<_, _>>()?;
        let keys: Vec<_> =
            tickets.iter().flat_map(|it| params![it.test.0, it.place, it.side as i64]).collect();
        // `+ 0` keeps the planner to the primary key.
        let sql = "SELECT test, place, side, subject, body, attempt FROM (VALUES {rows}) AS v CROSS JOIN test_results
                   WHERE test = v.column1 AND place = v.column2 AND side + 0 = v.column3";
        let conn = &mut *self.trials.db.reader().acquire().await?;
        let rows: Vec<(i64, i64, i64, Option<String>, String, String)> =
            batch::fetch(conn, sql, &[], 3, &keys).await?;
        let mut rows: HashMap<_, _> =
            rows.into_iter().map(|row| ((row.0, row.1, row.2 as usize), row)).collect();
        let mut tasks: Vec<Task> = Vec::new();
        for (job, ticket) in jobs.into_iter().zip(tickets) {
            let stage = self.stages.of(&self.trials, conn, ticket.test).await?;
            let found = stage.zip(rows.remove(&(ticket.test.0, ticket.place, ticket.side)));
            tasks.push(Box::pin(async move {
                // It was erased, or deleted with its test.
                let Some((stage, (.., subject, case, attempt))) = found else {
                    return Ok(Outcome::Done(Writes::default()));
                };
                let (case, attempt) = (serde_json::from_str(&case)?, serde_json::from_str(&attempt)?);
                Shift { stage, job, ticket, case, subject, attempt, writes: change(), warnings: Vec::new() }
                    .work()
                    .await
            }));
        }
        Ok(tasks)
    }
}

impl Shift {
    async fn work(mut self) -> Result<Outcome> {
        let next = match self.turn().await {
            Ok(next) => next,
            Err(error) if error.is_outage() => return Err(error),
            // A job that was set aside would leave its test running for ever.
            Err(error) => self.give_up("the case can be run", error.to_string()),
        };
        let (terms, until) = (&self.stage.terms, if let Next::Again(until) = next { until } else { None });
        match next {
            Next::Go(step) => {
                let queue = match step {
                    Step::Answer => &terms.sides[self.ticket.side].queue,
                    Step::Check => errand_store::jobs::INTERNAL,
                    Step::Speak | Step::Judge(_) => &terms.judge_queue,
                };
                self.job.move_to(queue, &mut self.writes);
                self.ticket.step = Some(step);
            }
            Next::Again(_) => {}
            Next::End => {
                if let Some(Plan { run, question: Some(_), .. }) = self.ticket.plan {
                    self.writes.extend(&log::call_off(run));
                }
                if let Some(chat) = self.attempt.chat {
                    Box::pin(self.stage.conversations.end_preview(chat)).await?;
                }
                self.attempt.conclude();
            }
        }
        let Self { ticket, attempt, mut writes, .. } = self;
        attempt.save(&mut writes, ticket.test, ticket.place, ticket.side as i64)?;
        Ok(match next {
            Next::End => Outcome::Done(writes),
            _ => Outcome::Snooze {
                until: until.map(Timestamp::as_millisecond),
                payload: Some(serde_json::to_string(&ticket)?),
                writes,
            },
        })
    }

    async fn turn(&mut self) -> Result<Next> {
        let step = self.ticket.step.unwrap_or_else(|| self.open());
        self.ticket.step = Some(step);
        match step {
            Step::Answer if !self.case.is_simulation() => self.answer().await,
            // Most cases are no simulations, and need not hold room for one.
            Step::Answer => match self.stage.terms.set.channel.clone() {
                Some(channel) => Box::pin(self.chat(&channel)).await,
                None => Box::pin(self.reply()).await,
            },
            Step::Speak => Box::pin(self.speak()).await,
            Step::Check => self.note_calls().await.map(|()| self.check()),
            Step::Judge(index) => Box::pin(self.judge(index)).await,
        }
    }

    async fn answer(&mut self) -> Result<Next> {
        let (input, mandate) = (self.case.input.clone(), self.rehearsal());
        match self.take(Part::Agent(self.ticket.side, None), &input, &mandate).await? {
            Took::Later(until) => return Ok(Next::Again(until)),
            Took::Answer(output) => self.attempt.output = output,
            Took::Failure(failure) => self.attempt.fail(failure),
            Took::Question(_) => return Ok(self.give_up("the agent answers", "it asked a question".into())),
        }
        if !self.stage.terms.sides[self.ticket.side].spec.has_tools() {
            return Ok(self.check());
        }
        // Its calls are read from the log, once this turn is in it.
        self.ticket.plan = self.attempt.run.map(|run| Plan { run, line: 0, calls: 0, question: None });
        Ok(Next::Go(Step::Check))
    }

    fn rehearsal(&self) -> Mandate {
        let terms = &self.stage.terms;
        Mandate {
            is_rehearsal: true,
            mocks: terms.set.mocks.clone().into_iter().chain(self.case.mocks.clone()).collect(),
            live_tools: terms.set.allow_tools.clone(),
            scopes: terms.scopes.clone(),
            drop_payloads: Some(false),
            ..Mandate::default()
        }
    }

    fn give_up(&mut self, about: &str, why: String) -> Next {
        self.attempt.grades.push(Grade::new(Kind::Run, about.into(), Mark::Inconclusive, Some(why)));
        Next::End
    }

    /// The step's run, which is a new one unless it has begun.
    fn run(&mut self) -> RunId {
        *self.ticket.run.get_or_insert_with(|| {
            self.attempt.runs.push(RunId(self.ticket.next_run));
            self.ticket.next_run += 1;
            RunId(self.ticket.next_run - 1)
        })
    }

    /// One turn of the step's run.
    async fn take(&mut self, part: Part, values: &Map<String, Value>, mandate: &Mandate) -> Result<Took> {
        let (stage, is_agent) = (self.stage.clone(), matches!(part, Part::Agent(..)));
        let (assignment, unready) = match stage.cast(part).await? {
            Ok(ready) => ready,
            Err(failure) => {
                self.ticket.run.take().into_iter().for_each(|run| self.writes.extend(&log::call_off(run)));
                return Ok(Took::Failure(failure));
            }
        };
        let (id, now, (input, missing)) =
            (self.run(), stage.runner.db.clock.now(), assignment.agent.select(values));
        let order = Order {
            job: &self.job,
            id,
            source: &stage.source,
            subject: self.subject.as_deref(),
            input,
            fault: missing.or(unready),
            caller: Caller::Step { gives_up_at: self.ticket.limited_since.unwrap_or(now) + PATIENCE },
            mandate,
        };
        let turn = stage.runner.run(&assignment, order).await?;
        self.writes.extend(&turn.writes);
        self.warnings = turn.warnings;
        *(if is_agent { &mut self.attempt.usage } else { &mut self.attempt.grading }) += turn.spent;
        let is_limited = matches!(turn.verdict, Verdict::Later { rate_limited: true, .. });
        self.ticket.limited_since = is_limited.then(|| self.ticket.limited_since.unwrap_or(now));
        let took = match turn.verdict {
            Verdict::Later { until, .. } => return Ok(Took::Later(until)),
            Verdict::Halted(halt) => return Ok(Took::Later(Some(halt.until))),
            Verdict::Waiting(question) => Took::Question(question),
            Verdict::Succeeded(output) => Took::Answer(output),
            Verdict::Failed(failure) => Took::Failure(failure),
        };
        self.ticket.run = None;
        if is_agent {
            self.attempt.run.get_or_insert(id);
            // A run's time is that of all its turns.
            let has_ended = !matches!(took, Took::Question(_));
            self.attempt.duration_ms += if has_ended { turn.elapsed.as_millis() as u64 } else { 0 };
        }
        Ok(took)
    }
}
