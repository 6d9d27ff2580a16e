//! A turn that carries out the calls of one step, side by side.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use errand_store::Writes;
use futures_util::future::{join, join_all};
use jiff::SignedDuration;
use serde_json::Value;

use super::{
    Stop, Work,
    kit::Kit,
    screen::{Screen, Screened, effect_unknown, is_same},
};
use crate::{
    About, Failure, Question, Reason,
    log::{self, Event, ToolOutcome},
    tools::{Action, Call, Callable, Effect, ToolError},
};

const PATIENCE: SignedDuration = SignedDuration::from_hours(7 * 24);

impl Work<'_> {
    /// Returns why the turn ends, which is never with an answer.
    pub(super) async fn act(&mut self) -> Result<Stop, Stop> {
        let kit = self.kit().await?;
        let (mut calls, mut delegations, mut wish) = (Vec::new(), Vec::new(), None);
        for (index, screened) in self.screen(&kit)? {
            match screened {
                Screened::Settled(outcome, text) => self.conclude(index, outcome, text, Duration::ZERO),
                Screened::Ask(About::Information { text })
                    if self.progress.calls()[index].question.is_none() =>
                {
                    match self.guard_question(&text).await? {
                        Some(fault) => {
                            let told = format!("Error: the question was not asked: {fault}.");
                            self.conclude(index, ToolOutcome::Refused, told, Duration::ZERO);
                        }
                        None => drop(wish.get_or_insert((index, About::Information { text }))),
                    }
                }
                Screened::Ask(about) => drop(wish.get_or_insert((index, about))),
                Screened::Go(equipped) => match &equipped.tool.action {
                    Action::Call(callable) => calls.push((index, equipped.tool.effect, callable.clone())),
                    Action::Delegate(agent) => delegations.push((index, agent.clone(), equipped.version)),
                },
                Screened::Fail(failure) => return Err(failure.into()),
            }
        }
        let time = self.progress.time_for_calls(self.timeout);
        if time.is_zero() {
            return Err(self.out_of_time("its tools").into());
        }
        self.announce(&calls).await?;
        if calls.iter().any(|(_, effect, _)| *effect != Effect::None) && self.is_called_off().await? {
            for (index, ..) in calls {
                self.conclude(index, ToolOutcome::Refused, "The call was not made.".into(), Duration::ZERO);
            }
            return Ok(Stop::Stepped { until: None, rate_limited: false });
        }
        let room = &self.room(!delegations.is_empty()).await?;
        let errands = self.appoint(delegations, room).await?;
        let made =
            join_all(calls.iter().map(|(index, _, callable)| self.make(*index, callable.as_ref(), time)));
        let (made, turns) =
            join(made, join_all(errands.iter().map(|errand| self.delegate(errand, time, room)))).await;

        let mut failure = None;
        for (&(index, effect, _), (result, took)) in calls.iter().zip(made) {
            failure = self.take_result(index, effect, result, took).or(failure);
        }
        let mut stops = Vec::from_iter(failure.map(Stop::Failed));
        for (errand, turn) in errands.iter().zip(turns) {
            stops.extend(self.take_turn(errand, turn?));
        }
        Ok(match (stops.into_iter().min_by_key(Stop::urgency), wish) {
            (None | Some(Stop::Waiting(_)), Some((index, about))) => self.ask_person(index, about),
            (stop, _) => stop.unwrap_or(Stop::Stepped { until: None, rate_limited: false }),
        })
    }

    /// Nothing of a step is done if any of it ends the run.
    fn screen(&self, kit: &Kit) -> Result<Vec<(usize, Screened)>, Failure> {
        let (progress, mandate, limits) =
            (&self.progress, self.order.mandate, &self.assignment.agent.spec.limits);
        let screen =
            Screen { progress, kit, mandate, limits, depth: self.lineage.as_ref().map_or(0, |it| it.depth) };
        let open = progress.calls().iter().enumerate().filter(|(_, state)| state.result.is_none());
        open.map(|(index, state)| match screen.call(index, state) {
            Screened::Fail(failure) => Err(failure),
            screened => Ok((index, screened)),
        })
        .collect()
    }

    pub(super) fn tool_name(&self, index: usize) -> String {
        self.progress.calls()[index].call.name.clone()
    }

    /// A call that makes up for one that was cut off has that one's key, so it cannot take effect twice.
    pub(super) fn key(&self, index: usize) -> String {
        let call = &self.progress.calls()[index].call;
        if let Some((_, key)) = self.progress.unsettled.iter().find(|(earlier, _)| is_same(earlier, call)) {
            return key.clone();
        }
        let identity =
            format!("{} {:?} {} {index}", self.order.id, self.progress.began_at, self.progress.steps);
        blake3::hash(identity.as_bytes()).to_hex()[..32].to_owned()
    }

    /// An effect is on record before it happens, and does not happen if the run has been cancelled.
    async fn announce(&mut self, calls: &[(usize, Effect, Arc<dyn Callable>)]) -> Result<(), Stop> {
        for &(call, ..) in calls {
            self.log(Event::ToolStarted {
                call,
                tool: self.tool_name(call),
                key: self.key(call),
                child: None,
            });
        }
        if calls.iter().any(|(_, effect, _)| *effect != Effect::None) {
            let (mut writes, order) = (Writes::default(), &self.order);
            log::append(
                &mut writes,
                order.id,
                log::part(order.job, false),
                order.subject,
                &std::mem::take(&mut self.events),
            )?;
            order.job.checkpoint(writes).await?;
        }
        Ok(())
    }

    /// A chat's job outlives its run, so that a call that is under way can still be recorded.
    async fn is_called_off(&self) -> errand_store::Result<bool> {
        if !self.order.mandate.is_for_customer {
            return Ok(false);
        }
        let root = self.lineage.as_ref().map_or(self.order.id, |lineage| lineage.root);
        let query = sqlx::query("SELECT id FROM runs WHERE id = $1 AND state = 'cancelled'").bind(root.0);
        Ok(query.fetch_optional(self.runner.db.reader()).await?.is_some())
    }

    /// `None` if the time ran out.
    async fn make(
        &self,
        index: usize,
        callable: &dyn Callable,
        timeout: Duration,
    ) -> (Option<Result<Value, ToolError>>, Duration) {
        let (order, start) = (&self.order, Instant::now());
        let (arguments, key) = (&self.progress.calls()[index].call.arguments, &self.key(index));
        let call =
            Call { arguments, key, run: order.id, subject: order.subject, mandate: order.mandate, timeout };
        let (result, took) = (tokio::time::timeout(timeout, callable.call(call)).await.ok(), start.elapsed());
        self.observe_tool(&self.progress.calls()[index].call, result.as_ref(), took);
        (result, took)
    }

    /// Returns the failure of a call that ends the run.
    fn take_result(
        &mut self,
        index: usize,
        effect: Effect,
        result: Option<Result<Value, ToolError>>,
        took: Duration,
    ) -> Option<Failure> {
        let (tool, is_late) = (self.tool_name(index), result.is_none());
        let (outcome, text, failure) = match result
            .unwrap_or_else(|| Err(ToolError::Unknown("it did not answer in time".into())))
        {
            Ok(value) => (ToolOutcome::Succeeded, as_text(value), None),
            Err(ToolError::Failed(why)) => (ToolOutcome::Failed, format!("Error: {why}"), None),
            Err(ToolError::Unknown(why)) => match effect {
                Effect::Once => {
                    (ToolOutcome::Unknown, format!("Error: {why}"), Some(effect_unknown(&tool, &why)))
                }
                Effect::Repeatable => {
                    let text = format!(
                        "Error: {why}. It may have taken effect. The very same call is safe to make again."
                    );
                    (ToolOutcome::Unknown, text, is_late.then(|| self.out_of_time(&tool)))
                }
                Effect::None => {
                    (ToolOutcome::Failed, format!("Error: {why}"), is_late.then(|| self.out_of_time(&tool)))
                }
            },
        };
        self.conclude(index, outcome, text, took);
        failure
    }

    pub(super) fn conclude(&mut self, call: usize, outcome: ToolOutcome, mut result: String, took: Duration) {
        let (most, whole) = (self.assignment.agent.spec.limits.tool_result(), result.len());
        if whole > most {
            result.truncate(result.floor_char_boundary(most));
            result += &format!("\n[cut here; the whole had {whole} bytes]");
        }
        let (tool, ms) = (self.tool_name(call), took.as_millis() as u64);
        self.log(Event::ToolResult { call, tool, outcome, result, ms, is_cut: whole > most });
    }

    fn ask_person(&mut self, call: usize, about: About) -> Stop {
        let now = self.runner.db.clock.now();
        match self.progress.calls()[call].question.clone() {
            Some(question) if question.expires_at <= now => {
                Failure::new(Reason::NoActivity, "nobody answered in 7 days").into()
            }
            Some(question) => Stop::Waiting(question.into()),
            None => {
                let again = if self.progress.calls()[call].is_confirmed { "-2" } else { "" };
                let question = Question {
                    id: format!("{}-{}-{call}{again}", self.order.id, self.progress.steps),
                    run: self.order.id,
                    call,
                    about,
                    expires_at: now + PATIENCE,
                };
                self.log(Event::Asked { question: question.clone() });
                Stop::Waiting(question.into())
            }
        }
    }
}

/// Providers refuse an empty result.
pub(super) fn as_text(value: Value) -> String {
    match value {
        Value::String(text) if text.trim().is_empty() => "(nothing)".into(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}
