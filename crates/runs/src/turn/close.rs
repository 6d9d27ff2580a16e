//! Ends a turn: what a stop means for this caller, the fallback, the credits and the log.

use std::time::Duration;

use errand_store::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::{CROWDED_WAIT, Stop, TOOLS_QUEUE, Work};
use crate::{
    Caller, Reason, State, Turn, Verdict,
    log::{self, Event, Record},
    usage,
};

fn verdict(stop: Stop, caller: Caller, timeout: Duration, now: Timestamp) -> Result<Verdict> {
    Ok(match (stop, caller) {
        (Stop::Store(error), _) => return Err(error),
        (Stop::Failed(failure), _) => Verdict::Failed(failure),
        (Stop::Stepped { until, rate_limited }, _) => Verdict::Later { until, rate_limited },
        (Stop::Waiting(question), _) => Verdict::Waiting(question),
        (Stop::Crowded, _) => Verdict::Later { until: Some(now + CROWDED_WAIT), rate_limited: false },
        (Stop::Halted(halt), Caller::Cell { .. }) => Verdict::Halted(halt),
        (Stop::Halted(halt), _) => Verdict::Failed(halt.failure),
        (Stop::RateLimited { .. }, Caller::Cell { .. }) => Verdict::Later { until: None, rate_limited: true },
        (Stop::RateLimited { failure, until }, Caller::Step { gives_up_at }) => {
            if until < gives_up_at {
                Verdict::Later { until: None, rate_limited: true }
            } else {
                Verdict::Failed(failure)
            }
        }
        (Stop::RateLimited { failure, until }, Caller::Waiting { limited_since, .. }) => {
            if until < limited_since.unwrap_or(now) + timeout {
                Verdict::Later { until: Some(until), rate_limited: true }
            } else {
                Verdict::Failed(failure)
            }
        }
    })
}

impl Work<'_> {
    pub(super) async fn close(mut self, result: Result<Value, Stop>) -> Result<Turn> {
        let (now, has_stepped) = (self.runner.db.clock.now(), matches!(result, Err(Stop::Stepped { .. })));
        let verdict = match result {
            Ok(output) => Verdict::Succeeded(output),
            Err(stop) => verdict(stop, self.order.caller, self.timeout, now)?,
        };
        let fallback = if matches!(verdict, Verdict::Failed(_)) { self.fallback().await } else { None };
        let (state, output, failure) = match &verdict {
            Verdict::Succeeded(output) => (State::Succeeded, Some(output), None),
            Verdict::Failed(failure) => (State::Failed, fallback.as_ref(), Some(failure)),
            Verdict::Halted(halt) => (State::Queued, None, Some(&halt.failure)),
            Verdict::Later { .. } if has_stepped => (State::Running, None, None),
            Verdict::Later { .. } => (State::Queued, None, None),
            Verdict::Waiting(_) => (State::Waiting, None, None),
        };
        let question = if let Verdict::Waiting(question) = &verdict { Some(&**question) } else { None };
        std::mem::take(&mut self.progress.warnings).iter().for_each(|warning| self.warn(warning));

        let (ended, is_root) = (state.has_ended(), self.lineage.is_none());
        let is_attending = self.order.mandate.attendance.is_some();
        // A chat's job stays in its own queue, where no bulk work is ahead of it.
        if is_root && has_stepped && !is_attending {
            let queue =
                if self.progress.awaits_tools() { TOOLS_QUEUE } else { self.assignment.model.queue() };
            self.order.job.move_to(queue, &mut self.writes);
        }
        if is_root && ended && self.progress.steps > 0 && self.assignment.agent.spec.has_tools() {
            log::call_off_below(&mut self.writes, self.order.id, self.assignment.is_streamed);
            if self.drops_payload() || !self.assignment.agent.spec.team.is_empty() {
                log::drop_events_below(&mut self.writes, self.order.id);
            }
        }
        if ended {
            for standing in &mut self.budgets {
                standing.spent += self.spent.cost;
                self.warnings.extend(standing.warning());
            }
            if failure.map_or(self.reused_from.is_none(), |failure| failure.reason.costs_credits()) {
                self.spent.credits = self.credits.unwrap_or(self.model.rate.credits());
            }
        }
        let turned_away = failure.is_some_and(|failure| failure.reason == Reason::RateLimited);
        let is_taken_up = self.progress.steps > 0 || (ended && !turned_away);
        if let Some(reservation) = self.reservations.first().filter(|_| !is_taken_up) {
            reservation.return_run(&mut self.writes);
        }
        // A cell that only waited has no run yet.
        if ended
            || self.progress.steps > 0
            || self.spent != log::Spent::default()
            || self.events.iter().any(|entry| !matches!(entry.event, Event::Began { .. }))
        {
            let record = Record {
                order: &self.order,
                assignment: self.assignment,
                model: &self.model.name,
                started: self.started,
                at: now,
                state,
                output,
                failure,
                warnings: &self.warnings,
                reused_from: self.reused_from,
                spent: self.spent,
                duration: self.elapsed.saturating_sub(self.elapsed_before),
                elapsed: self.elapsed,
                lineage: self.lineage.as_ref(),
                drops_payload: self.drops_payload(),
                question,
            };
            log::write(&mut self.writes, &record, &self.events)?;
            usage::add(&mut self.writes, &record, now);
            self.observe_turn(&record).await;
        }
        self.spent += self.spent_below;
        Ok(Turn {
            awaits_tools: self.progress.awaits_tools(),
            work: if is_attending { self.progress.work() } else { Vec::new() },
            elapsed: self.elapsed,
            warnings: if ended { self.warnings } else { Vec::new() },
            is_set_apart: false,
            verdict,
            fallback,
            writes: self.writes,
            spent: self.spent,
        })
    }

    async fn fallback(&mut self) -> Option<Value> {
        let agent = &self.assignment.agent;
        let fallback =
            agent.fallback.as_ref().filter(|_| !matches!(self.order.caller, Caller::Cell { .. }))?;
        let variables = self.order.input.clone().variables(|_| true);
        let rendered = fallback.render(&agent.output, &variables, &self.liquid(), &self.runner.lookups).await;
        let rendered = rendered.and_then(|output| agent.breach(&output).map_or(Ok(output), Err));
        rendered.map_err(|fault| self.warnings.push(format!("the fallback was not used: {fault}"))).ok()
    }
}
