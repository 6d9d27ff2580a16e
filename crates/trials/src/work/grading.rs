//! The steps after the agent has done: exact grades, and then the judge's.

use errand_runs::{
    Mandate,
    judge::{self, Finding, Ruling},
    log,
};
use errand_store::Result;
use serde_json::Value;

use super::{Next, Part, Shift, Step, Took};
use crate::{
    Grade, Mark,
    attempt::{Kind, Speaker, told_calls},
    expectation::{grade_call, grade_output, label},
};

/// The transcript shows its questions already.
const ASK_USER: &str = "ask_user";

impl Shift {
    /// Takes from the log what the agent's latest run has called since this was last done.
    pub(super) async fn note_calls(&mut self) -> Result<()> {
        let Some(plan) = &mut self.ticket.plan else { return Ok(()) };
        let all = log::calls(&self.stage.runner.db, plan.run).await?;
        let seen = std::mem::replace(&mut plan.calls, all.len());
        let is_shown = |tool: &str| self.case.is_simulation() && tool == ASK_USER;
        let new: Vec<_> = all.into_iter().skip(seen).filter(|call| !is_shown(&call.tool)).collect();
        if let Some(line) = self.attempt.transcript.last_mut().filter(|line| line.role == Speaker::Agent) {
            line.calls.extend_from_slice(&new);
        }
        self.attempt.calls.extend(new);
        Ok(())
    }

    pub(super) fn check(&mut self) -> Next {
        let Self { stage, case, attempt, .. } = self;
        if attempt.failure.is_some() {
            return Next::End;
        }
        attempt
            .grades
            .extend(case.expected.iter().flat_map(|expected| grade_output(expected, &attempt.output)));
        for checks in stage.terms.set.checks.iter().chain(&case.checks) {
            let said = attempt.transcript.iter().filter(|line| line.role == Speaker::Agent);
            let answers = match checks.field {
                None if case.is_simulation() => said.map(|line| line.text.as_str().into()).collect(),
                _ => vec![attempt.output.clone()],
            };
            attempt.grades.push(checks.grade(&answers));
        }
        attempt.grades.extend(case.calls.iter().map(|expected| grade_call(expected, &attempt.calls)));
        self.statement_at(0)
    }

    fn statement_at(&self, index: usize) -> Next {
        self.stage
            .terms
            .set
            .statements(&self.case)
            .nth(index)
            .map_or(Next::End, |_| Next::Go(Step::Judge(index)))
    }

    pub(super) async fn judge(&mut self, index: usize) -> Result<Next> {
        let statement = self.stage.terms.set.statements(&self.case).nth(index).cloned().unwrap_or_default();
        let (about, text) = match &self.case.scenario {
            Some(scenario) => (
                format!(
                    "The text is a conversation between a customer and an agent. The customer's situation:\n{scenario}"
                ),
                self.attempt.told(),
            ),
            None => {
                let (input, calls) = (Value::from(self.case.input.clone()), told_calls(&self.attempt.calls));
                (
                    format!("The text is an agent's answer to this input:\n{input}\n{calls}"),
                    label(&self.attempt.output),
                )
            }
        };
        let ruling = match self
            .take(Part::Judge, &judge::input(&statement, &about, &text), &Mandate::default())
            .await?
        {
            Took::Later(until) => return Ok(Next::Again(until)),
            Took::Answer(output) => Ruling::read(&output, &text).given(&self.warnings),
            Took::Failure(failure) => Ruling::unjudged(format!("the judge failed: {}", failure.message)),
            Took::Question(_) => Ruling::unjudged("the judge asked a question".into()),
        };
        // A rule for every case may well not apply to one. An outcome that this case expects must show.
        let is_shared = index < self.stage.terms.set.rubric.len();
        let mark = match ruling.finding {
            Finding::Pass => Mark::Passed,
            Finding::NotApplicable if is_shared => Mark::Passed,
            Finding::NotApplicable | Finding::Unjudged => Mark::Inconclusive,
            Finding::Fail => Mark::Failed,
        };
        self.attempt.grades.push(Grade::new(Kind::Rubric, statement, mark, Some(ruling.reason)));
        Ok(self.statement_at(index + 1))
    }
}
