//! The work of an agent step.

use errand_people::People;
use errand_runs::{
    Caller, Failure, Order, Reason, Verdict,
    log::{RunId, Spent},
};
use errand_store::{Clock, Error, Result, Writes, jobs::Job};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{Case, Ticket};
use crate::{ActionSpec, Journeys, sitting::Answer, spec::AgentStep, time::Length, values::Lack};

impl Case {
    pub fn agent_step(&self) -> Result<&AgentStep> {
        match self.action() {
            ActionSpec::Agent(step) => Ok(step),
            _ => Err(Error::Invalid(format!("the step {:?} has no agent", self.place.step().id))),
        }
    }
}

impl Journeys {
    /// All that the agent may pick from: the step's brief decides what its model is shown, and its instructions
    /// what they read. With it comes the fault of an input that cannot be rendered.
    pub(crate) async fn request(
        &self,
        case: &Case,
        now: Timestamp,
    ) -> Result<(Map<String, Value>, Option<Failure>)> {
        let (step, scene, include) = (case.place.step(), case.scene(), &case.agent_step()?.include);
        let (mut request, mut fault) = (scene.with(&case.profile), None);
        for (name, value) in step.values.render(&request, &scene.nulls, &self.runner.lookups, now).await {
            if let Err(lack @ Lack::Fault(_)) = &value {
                fault.get_or_insert(Failure::new(
                    Reason::TemplateError,
                    format!("the input {}", lack.explain(&name)),
                ));
            }
            request.insert(name, value.unwrap_or_default());
        }
        if step.segments.is_empty() && include.interactions == 0 {
            return Ok((request, fault));
        }
        let mut conn = self.db.reader().acquire().await?;
        if !step.segments.is_empty() {
            let mut segments = Map::new();
            for (name, segment) in &step.segments {
                let is_member = segment.matches(&mut conn, &[&case.profile], &|_, _| None, now).await?;
                segments.insert(name.clone(), is_member.contains(&true).into());
            }
            request.insert("segments".into(), segments.into());
        }
        if include.interactions > 0 {
            let latest = People::recent(&mut conn, case.profile.id, include.interactions.into()).await?;
            request.insert("interactions".into(), json!(latest));
        }
        Ok((request, fault))
    }

    /// Takes one turn at the run. The inner error says to come back, and when, if not as soon as the queue allows.
    pub(super) async fn ask(
        &self,
        job: &Job,
        case: &Case,
        id: RunId,
        ticket: &mut Ticket,
        log: &mut Writes,
    ) -> Result<Result<Answer, Option<i64>>> {
        let (step, brief, version) = (case.agent_step()?, case.place.step().brief.as_ref(), ticket.version);
        let (assignment, unready) =
            match self.runner.ready(|| self.runner.briefed(&step.agent, version, brief)).await? {
                Ok(ready) => ready,
                Err(failure) => {
                    return Ok(Ok(Answer {
                        run: None,
                        output: None,
                        failure: Some(failure.message),
                        spent: Spent::default(),
                    }));
                }
            };
        let (request, fault) = self.request(case, self.db.clock.now()).await?;
        let (input, missing) = assignment.agent.select(&request);
        // An agent that has come to require more than an older version's step gives must not help itself.
        let mut shown = assignment.agent.spec.inputs.iter().flat_map(|inputs| inputs.keys());
        let withheld = shown.find(|name| brief.is_some_and(|brief| !brief.inputs.contains(name)));
        let withheld = withheld.map(|name| {
            Failure::new(Reason::MissingInput, format!("the step does not give the required input {name:?}"))
        });
        let patience = step.max_wait.unwrap_or(Length::hours(1)).millis();
        let order = Order {
            job,
            id,
            source: &format!("journey:{}", case.entry.journey.name),
            subject: Some(&case.profile.id.subject()),
            input,
            fault: withheld.or(fault).or(missing).or(unready),
            caller: Caller::Step {
                gives_up_at: Clock::timestamp(ticket.since.unwrap_or_default() + patience),
            },
        };
        let turn = self.runner.run(&assignment, order).await?;
        (*log, ticket.version) = (turn.writes, Some(assignment.version));
        let (output, failure) = match turn.verdict {
            Verdict::Succeeded(output) => (Some(output), None),
            Verdict::Failed(failure) => (turn.fallback, Some(failure.message)),
            Verdict::Later { until, .. } => return Ok(Err(until.map(Timestamp::as_millisecond))),
            Verdict::Halted(halt) => return Ok(Err(Some(halt.until.as_millisecond()))),
        };
        Ok(Ok(Answer { run: Some(id), output, failure, spent: turn.spent }))
    }
}
