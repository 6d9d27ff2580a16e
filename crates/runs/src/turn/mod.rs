//! The agent loop: from an order to a checked answer, a failure, or a reason to come back later.

mod call;
mod close;

use std::time::Duration;

use errand_liquid::Options;
use errand_model::{Ending, Reply};
use errand_store::{Error, Result, Writes};
use jiff::Timestamp;
use serde_json::Value;

use crate::{
    Assignment, Caller, Failure, Halt, Order, Reason, Runner, Standing, Turn,
    limits::Reservation,
    log::{Entry, Event, RunId, Spent},
    models::Endpoint,
    prompt::{Prompt, Room},
    reuse::RequestHash,
};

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
    Store(Error),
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
    /// The model's time so far, which is all that counts toward the timeout.
    elapsed: Duration,
    reused_from: Option<RunId>,
    writes: Writes,
}

pub(crate) async fn take(runner: &Runner, assignment: &Assignment, order: Order<'_>) -> Result<Turn> {
    let mut work = Work {
        runner,
        assignment,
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
        writes: Writes::default(),
    };
    let result = work.answer().await;
    work.close(result).await
}

impl Work<'_> {
    async fn answer(&mut self) -> Result<Value, Stop> {
        let Assignment { agent, paused, .. } = self.assignment;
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
        let mut prompt = self.prompt(Room::InputLimit).await?;

        let Caller::Waiting { reuse, .. } = self.order.caller else {
            return self.converse(&mut prompt).await;
        };
        if agent.spec.reuse == Some(false) {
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

    /// Asks, and asks once more if the answer will not do.
    async fn converse(&mut self, prompt: &mut Prompt) -> Result<Value, Stop> {
        let reply = self.ask(prompt).await?;
        let fault = match self.judge(&reply)? {
            Ok(output) => return Ok(output),
            Err(fault) => fault,
        };
        self.log(Event::Rejected { fault: fault.clone() });
        prompt.ask_again(&reply.text, &fault);
        let fault = match self.ask_patiently(prompt).await {
            Ok(reply) => match self.judge(&reply)? {
                Ok(output) => return Ok(output),
                Err(fault) => fault,
            },
            // With no room or money for a repair, the first answer's fault stands.
            Err(Stop::Failed(Failure { reason: Reason::InputTooLarge, .. })) => fault,
            Err(Stop::Halted(Halt { failure: Failure { reason: Reason::Budget, .. }, .. })) => fault,
            Err(stop) => return Err(stop),
        };
        Err(Failure::new(Reason::InvalidOutput, fault).into())
    }

    /// A new turn would start over and pay for the first answer again, so a repair sits out short
    /// waits where it is.
    async fn ask_patiently(&mut self, prompt: &mut Prompt) -> Result<Reply, Stop> {
        let (clock, timeout) = (&self.runner.db.clock, self.assignment.agent.spec.limits.timeout());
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

    /// A refusal is final; an inner error is a fault that the model may mend.
    fn judge(&mut self, reply: &Reply) -> Result<Result<Value, String>, Failure> {
        if reply.shortened {
            self.warn("the answer was ended early: it repeated itself, or ran out of length, tokens or time");
        }
        match reply.ending {
            Ending::Complete => Ok(self.assignment.agent.output.read(&reply.text)),
            Ending::CutShort => Ok(Err("the answer was cut short; it must be briefer".into())),
            Ending::Refused if reply.text.trim().is_empty() => {
                Err(Failure::new(Reason::Refused, "the model refused"))
            }
            Ending::Refused => {
                Err(Failure::new(Reason::Refused, format!("the model refused: {}", reply.text.trim())))
            }
        }
    }

    async fn prompt(&mut self, room: Room) -> Result<Prompt, Failure> {
        let input = self.order.input.clone();
        let mut prompt =
            Prompt::build(self.assignment, input, room, &self.liquid(), &self.runner.lookups).await?;
        self.warnings = std::mem::take(&mut prompt.warnings);
        Ok(prompt)
    }

    fn liquid(&self) -> Options {
        Options { now: Some(self.started), ..Options::default() }
    }

    fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    fn log(&mut self, event: Event) {
        self.events.push(Entry { at: self.runner.db.clock.millis(), event });
    }
}
