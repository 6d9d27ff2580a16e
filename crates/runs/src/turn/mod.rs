//! The agent loop: from an order to a checked answer, a failure, or a reason to come back later. A turn makes
//! one step, which is a reply of the model's or the calls in it, so each step is committed.

mod act;
mod call;
mod close;
mod delegate;
mod guard;
mod kit;
mod observe;
mod pack;
mod progress;
mod screen;

use std::{sync::Arc, time::Duration};

use errand_liquid::Options;
use errand_model::{Ending, Reply};
use errand_store::{Error, Result, Writes};
use jiff::Timestamp;
use serde_json::Value;

pub(crate) use self::{
    delegate::Lineage,
    kit::Armoury,
    pack::{may_share, take_together},
};
use self::{kit::Kit, observe::Trace, progress::Progress};
use crate::{
    Assignment, Caller, Failure, Halt, Order, Question, Reason, Runner, Standing, Turn,
    limits::{Allowance, Reservation},
    log::{Entry, Event, RunId, Spent},
    models::Endpoint,
    prompt::{Prompt, Room},
    quantity::{Amount, Span},
    reuse::RequestHash,
};

/// Where a run's job is while its tools work, so that a slow one takes no place of the model's.
pub(crate) const TOOLS_QUEUE: &str = "tools:";

/// How long cells wait before they look again whether their agent is still paused.
const PAUSE_CHECK: Duration = Duration::from_secs(30);

/// How long a run waits for other runs to settle their reservations.
const CROWDED_WAIT: Duration = Duration::from_millis(250);

/// Why the loop ended without an answer.
enum Stop {
    Failed(Failure),
    Halted(Halt),
    /// The provider turned the call away, and will take calls again at `until`.
    RateLimited {
        failure: Failure,
        until: Timestamp,
    },
    /// Other runs' reservations fill a budget for the moment.
    Crowded,
    /// It has more steps to make.
    Stepped {
        until: Option<Timestamp>,
        rate_limited: bool,
    },
    Waiting(Box<Question>),
    Store(Error),
}

impl Stop {
    /// Of the stops of a step's calls, the least is the run's.
    fn urgency(&self) -> (u8, Option<Timestamp>) {
        match self {
            Self::Failed(_) | Self::Store(_) => (0, None),
            Self::Stepped { until, .. } => (1, *until),
            Self::Halted(_) | Self::RateLimited { .. } | Self::Crowded => (2, None),
            Self::Waiting(question) => (3, Some(question.expires_at)),
        }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Store(error)
    }
}

/// A turn in progress.
struct Work<'a> {
    runner: &'a Runner,
    assignment: &'a Assignment,
    order: Order<'a>,
    started: Timestamp,
    /// The model last called.
    model: &'a Endpoint,
    /// The first holds the run's place in the daily limit.
    reservations: Vec<Reservation>,
    events: Vec<Entry>,
    warnings: Vec<String>,
    spent: Spent,
    /// As they stood at the last reservation.
    budgets: Vec<Standing>,
    /// The time of its model and tools so far, which is all that counts toward the timeout.
    elapsed: Duration,
    elapsed_before: Duration,
    timeout: Duration,
    /// Whether its model may call tools. Only then is `progress` kept.
    has_steps: bool,
    progress: Progress,
    /// Whether an earlier turn took its place in the daily limit, or it needs none.
    is_counted: bool,
    lineage: Option<Lineage>,
    spent_below: Spent,
    reused_from: Option<RunId>,
    /// How many rows its call is for.
    rows: usize,
    /// Its part of the credits, if a shared call answered it.
    credits: Option<Amount>,
    trace: Option<Box<Trace>>,
    writes: Writes,
}

pub(crate) async fn take(
    runner: &Runner,
    assignment: &Assignment,
    order: Order<'_>,
    lineage: Option<Lineage>,
) -> Result<Turn> {
    let mut work = Work::new(runner, assignment, order, lineage).await;
    let result = work.answer().await;
    work.close(result).await
}

impl<'a> Work<'a> {
    async fn new(
        runner: &'a Runner,
        assignment: &'a Assignment,
        order: Order<'a>,
        lineage: Option<Lineage>,
    ) -> Self {
        let (spec, mandate) = (&assignment.agent.spec, order.mandate);
        Self {
            trace: Trace::of(runner, order.id, lineage.as_ref()).await,
            runner,
            assignment,
            timeout: mandate
                .timeout(spec)
                .min(lineage.as_ref().map_or(Duration::MAX, |lineage| lineage.time)),
            has_steps: spec.has_tools() || mandate.is_background || mandate.mode == crate::Mode::Interactive,
            progress: Progress::default(),
            is_counted: lineage.is_some(),
            lineage,
            spent_below: Spent::default(),
            elapsed_before: Duration::ZERO,
            order,
            started: runner.db.clock.now(),
            model: &assignment.model,
            reservations: Vec::new(),
            events: Vec::new(),
            warnings: Vec::new(),
            spent: Spent::default(),
            budgets: Vec::new(),
            elapsed: Duration::ZERO,
            reused_from: None,
            rows: 1,
            credits: None,
            writes: Writes::default(),
        }
    }

    async fn answer(&mut self) -> Result<Value, Stop> {
        let Assignment { agent, paused, .. } = self.assignment;
        if self.has_steps && self.order.job.turn() > 1 {
            self.recall().await?;
        }
        if *paused {
            let message = format!(
                "the agent {0:?} is paused; resume it in the console, or with `errand agents resume {0}`",
                agent.name
            );
            return Err(Stop::Halted(Halt {
                failure: Failure::new(Reason::Paused, message),
                until: self.started + PAUSE_CHECK,
            }));
        }
        if let Some(fault) = self.order.fault.take() {
            return Err(fault.into());
        }
        if self.progress.awaits_tools() {
            // Most runs have no tools, and need not hold room for them.
            let (Ok(stop) | Err(stop)) = Box::pin(self.act()).await;
            self.elapsed = self.progress.elapsed();
            return Err(stop);
        }
        let is_first = self.progress.began_at.is_none();
        // A chat's tools change with its workflow.
        if self.has_steps && (is_first || self.order.mandate.attendance.is_some()) {
            let before = std::mem::replace(&mut self.progress.uses, self.assignment.uses.clone());
            let tools = Box::pin(self.kit()).await?.offers(self.order.mandate);
            if is_first || tools != self.progress.offers || before != self.progress.uses {
                self.log(Event::Began { tools, uses: self.assignment.uses.clone() });
            }
        }
        let mut prompt = self.prompt(Room::InputLimit).await?;

        let Caller::Waiting { reuse, .. } = self.order.caller else {
            return self.converse(&mut prompt).await;
        };
        if agent.spec.reuse == Some(false) || self.has_steps || self.drops_payload() {
            return self.converse(&mut prompt).await;
        }
        let hash = RequestHash::new(self.assignment, self.order.subject, &prompt.request);
        if reuse && let Some((run, output)) = hash.find(&self.runner.db).await? {
            self.reused_from = Some(run);
            self.log(Event::Reused { run });
            return Ok(output);
        }
        let output = self.converse(&mut prompt).await?;
        hash.keep(
            &mut self.writes,
            self.order.id,
            self.order.subject,
            &output,
            self.runner.db.clock.millis(),
        );
        Ok(output)
    }

    async fn recall(&mut self) -> Result<(), Stop> {
        let entries =
            self.runner.recaller.ask(self.order.id).await?.entries().map_err(|error| match error {
                Error::Record(fault) => {
                    Failure::new(Reason::InvalidOutput, format!("a reply cannot be read back: {fault}"))
                        .into()
                }
                other => Stop::Store(other),
            })?;
        entries.iter().for_each(|entry| self.progress.apply(entry));
        self.is_counted |= self.progress.steps > 0;
        (self.elapsed, self.elapsed_before) = (self.progress.elapsed(), self.progress.elapsed());
        Ok(())
    }

    async fn kit(&self) -> Result<Kit, Stop> {
        Kit::open(self.runner, &self.progress.uses, self.order.mandate).await.map_err(|error| match error {
            Error::Database(_) => error.into(),
            error => Failure::new(Reason::ToolUnavailable, error.to_string()).into(),
        })
    }

    fn drops_payload(&self) -> bool {
        self.order.mandate.drop_payloads.unwrap_or(self.assignment.drops_payloads)
    }

    /// What its mandate's `drop_payloads` is for the runs below it.
    fn drop_payloads_below(&self) -> Option<bool> {
        self.order.mandate.drop_payloads.or(self.assignment.drops_payloads.then_some(true))
    }

    fn allowance(&self) -> &Arc<Allowance> {
        self.lineage.as_ref().map_or(&self.assignment.allowance, |lineage| &lineage.allowance)
    }

    fn out_of_time(&self, who: &str) -> Failure {
        Failure::new(
            Reason::Timeout,
            format!("{who} gave no answer within {} (limits.timeout)", Span(self.timeout)),
        )
    }

    /// Asks, and asks once more if the answer will not do.
    async fn converse(&mut self, prompt: &mut Prompt) -> Result<Value, Stop> {
        let reply = self.ask(prompt).await?;
        let fault = match self.accept(&reply).await? {
            Ok(output) => return Ok(output),
            Err(fault) => fault,
        };
        self.log(Event::Rejected { fault: fault.message.clone() });
        prompt.ask_again(&reply.text, &fault.message);
        let fault = match self.ask_patiently(prompt).await {
            Ok(reply) => match self.accept(&reply).await? {
                Ok(output) => return Ok(output),
                Err(fault) => fault,
            },
            // With no room or money for a repair, the first answer's fault stands.
            Err(Stop::Failed(Failure { reason: Reason::InputTooLarge, .. })) => fault,
            Err(Stop::Halted(Halt { failure: Failure { reason: Reason::Budget, .. }, .. })) => fault,
            Err(stop) => return Err(stop),
        };
        Err(fault.into())
    }

    async fn accept(&mut self, reply: &Reply) -> Result<Result<Value, Failure>, Stop> {
        match self.judge(reply)? {
            Ok(output) => self.guard(output).await,
            Err(fault) => Ok(Err(Failure::new(Reason::InvalidOutput, fault))),
        }
    }

    /// A new turn would start over and pay for the first answer again, so a repair sits out short
    /// waits where it is.
    async fn ask_patiently(&mut self, prompt: &mut Prompt) -> Result<Reply, Stop> {
        let (clock, timeout) = (&self.runner.db.clock, self.timeout);
        let give_up = clock.now() + timeout;
        loop {
            let result = self.ask(prompt).await;
            let until = match &result {
                Err(Stop::RateLimited { until, .. }) => *until,
                Err(Stop::Crowded) => clock.now() + CROWDED_WAIT,
                _ => return result,
            };
            if until >= give_up {
                return result;
            }
            tokio::time::sleep(clock.now().duration_until(until).try_into().unwrap_or_default()).await;
        }
    }

    /// A refusal is final, and calls end the turn; an inner error is a fault that the model may mend.
    fn judge(&mut self, reply: &Reply) -> Result<Result<Value, String>, Stop> {
        if self.progress.awaits_tools() {
            let most = self.assignment.agent.spec.limits.steps();
            if self.progress.steps < most {
                return Err(Stop::Stepped { until: None, rate_limited: false });
            }
            return Err(Failure::new(
                Reason::StepLimit,
                format!("it had no answer after {most} steps (limits.steps)"),
            )
            .into());
        }
        if reply.shortened {
            self.warn("the answer was ended early: it repeated itself, or ran out of length, tokens or time");
        }
        match reply.ending {
            Ending::Complete => Ok(self.assignment.agent.output.read(&reply.text)),
            Ending::CutShort => Ok(Err("the answer was cut short; it must be briefer".into())),
            Ending::Refused if reply.text.trim().is_empty() => {
                Err(Failure::new(Reason::Refused, "the model refused").into())
            }
            Ending::Refused => {
                Err(Failure::new(Reason::Refused, format!("the model refused: {}", reply.text.trim())).into())
            }
        }
    }

    async fn prompt(&mut self, room: Room) -> Result<Prompt, Failure> {
        let input = self.order.input.clone();
        let mut prompt = Prompt::build(
            self.assignment,
            self.order.mandate,
            input,
            room,
            &self.liquid(),
            &self.runner.lookups,
        )
        .await?;
        self.warnings = std::mem::take(&mut prompt.warnings);
        prompt.request.tools.clone_from(&self.progress.offers);
        let sink = self.order.mandate.attendance.as_ref().and_then(|it| it.sink.clone());
        prompt.request.sink = sink.and_then(|sink| self.assignment.agent.screen(sink));
        if self.progress.steps > 0 {
            prompt
                .request
                .messages
                .splice(self.assignment.agent.examples.len().., self.progress.transcript());
        }
        Ok(prompt)
    }

    fn liquid(&self) -> Options {
        // Each step then has the same instructions.
        Options {
            now: Some(self.progress.began_at.map_or(self.started, errand_store::Clock::timestamp)),
            ..Options::default()
        }
    }

    fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    fn log(&mut self, event: Event) {
        self.log_at(self.runner.db.clock.millis(), event);
    }

    fn log_at(&mut self, at: i64, event: Event) {
        let entry = Entry { at, event };
        if self.has_steps {
            self.progress.apply(&entry);
        }
        self.events.push(entry);
    }
}
