//! Holding an answer to its agent's guards. A rule in plain language is judged by a child run, inside this turn.

use std::{pin::Pin, time::Duration};

use serde_json::Value;

use super::{CROWDED_WAIT, Stop, Work, act::as_text};
use crate::{
    Failure, Mandate, Order, Reason, Verdict,
    agent::Guard,
    judge::{self, Finding, Ruling},
    log::{self, RunId},
};

impl<'a> Work<'a> {
    /// An inner error is a fault that the model may mend.
    pub(super) async fn guard(&mut self, output: Value) -> Result<Result<Value, Failure>, Stop> {
        let agent = &self.assignment.agent;
        if let Some(breach) = agent.breach(&output) {
            return Ok(Err(Failure::new(Reason::Guard, breach)));
        }
        let broken = self.broken_rule(|guard| as_text(guard.covered(&output).clone())).await?;
        Ok(broken.map_or(Ok(output), Err))
    }

    /// Why a question may not be put to a person, if so. It is held to all that the guards forbid.
    pub(super) async fn guard_question(&mut self, question: &str) -> Result<Option<String>, Stop> {
        let guards = self.assignment.agent.guards.iter();
        let checkers = guards.filter_map(|guard| guard.spec.prohibitions().compile().ok());
        if let Some(breach) = checkers.flat_map(|checker| checker.breaches(question)).next() {
            return Ok(Some(breach.message));
        }
        Ok(self.broken_rule(|_| question.into()).await?.map(|failure| failure.message))
    }

    async fn broken_rule(&mut self, text_for: impl Fn(&Guard) -> String) -> Result<Option<Failure>, Stop> {
        let agent = &self.assignment.agent;
        for guard in &agent.guards {
            let Some(rule) = &guard.spec.rule else { continue };
            let Ruling { finding, reason, .. } = self.have_judged(guard, rule, text_for(guard)).await?;
            match finding {
                Finding::Pass | Finding::NotApplicable => {}
                Finding::Fail => {
                    return Ok(Some(Failure::new(
                        Reason::Guard,
                        format!("it breaks the rule {rule:?}: {reason}"),
                    )));
                }
                Finding::Unjudged => {
                    let message = format!("the rule {rule:?} could not be judged: {reason}");
                    return Err(Failure::new(Reason::Guard, message).into());
                }
            }
        }
        Ok(None)
    }

    async fn new_run(&self) -> errand_store::Result<RunId> {
        errand_store::take_ids(&mut *self.runner.db.writer().acquire().await?, "runs", 1).await.map(RunId)
    }

    /// A new turn would pay for the answer again, so this sits out short waits where it is.
    fn have_judged<'s>(
        &'s mut self,
        guard: &'a Guard,
        rule: &'a str,
        text: String,
    ) -> Pin<Box<dyn Future<Output = Result<Ruling, Stop>> + Send + 's>> {
        Box::pin(async move {
            let (runner, agent) = (self.runner, &self.assignment.agent);
            let model = guard.spec.model.as_ref().unwrap_or(&agent.spec.model);
            let load = || async {
                let ready = runner.ready(|| runner.trial(judge::NAME, 0, judge::spec(model.clone()))).await?;
                ready.map_err(Stop::Failed)
            };
            let (judge, unready) = guard.judge.get_or_try_init(load).await?;
            let about =
                format!("The text is an agent's answer to this input:\n{}", self.order.input.message());
            let (input, mandate) = (
                judge.agent.select(&judge::input(rule, &about, &text)).0,
                &Mandate { drop_payloads: self.drop_payloads_below(), ..Mandate::default() },
            );
            if input.size() > judge.agent.spec.limits.input() {
                return Ok(Ruling::unjudged(
                    "the answer and its input are too long to be judged whole".into(),
                ));
            }
            let (give_up, room) = (runner.db.clock.now() + self.timeout, self.room(false).await?);
            loop {
                let id = self.new_run().await?;
                let order = Order { id, input: input.clone(), fault: unready.clone(), mandate, ..self.order };
                let lineage = self.lineage_below(self.timeout.saturating_sub(self.elapsed), &room);
                let turn = super::take(runner, judge, order, Some(lineage)).await?;
                self.writes.extend(&turn.writes);
                self.spent_below += turn.spent;
                self.elapsed += turn.elapsed;
                let (until, rate_limited) = match turn.verdict {
                    Verdict::Succeeded(output) => return Ok(Ruling::read(&output, &text)),
                    Verdict::Failed(failure) => return Ok(Ruling::unjudged(failure.message)),
                    Verdict::Waiting(_) => return Ok(Ruling::unjudged("the judge asked a question".into())),
                    Verdict::Halted(halt) => {
                        self.writes.extend(&log::call_off(id));
                        return Err(Stop::Halted(halt));
                    }
                    Verdict::Later { until, rate_limited } => (until, rate_limited),
                };
                self.writes.extend(&log::call_off(id));
                let now = runner.db.clock.now();
                let until = until.unwrap_or(now + judge.model.paused_for().unwrap_or(CROWDED_WAIT));
                if until >= give_up {
                    let failure = Failure::new(
                        Reason::RateLimited,
                        "the provider of a guard's judge is limiting calls",
                    );
                    return Err(if rate_limited {
                        Stop::RateLimited { failure, until }
                    } else {
                        Stop::Crowded
                    });
                }
                tokio::time::sleep(Duration::try_from(now.duration_until(until)).unwrap_or_default()).await;
            }
        })
    }
}
