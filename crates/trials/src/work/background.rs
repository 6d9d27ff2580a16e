//! A simulation in the background: the agent's side is runs of this job's own.

use errand_conversations::{Request, language};
use errand_model::Message;
use errand_people::{Profile, ProfileId};
use errand_runs::{About, Mandate, Mode, Response, log::RunId};
use errand_store::{Error, Result};

use super::{Next, Part, Plan, Shift, Step, Took, customer::CUSTOMER};
use crate::{
    attempt::{Line, Speaker},
    expectation::label,
};

impl Shift {
    /// As on the Background channel, a message answers the agent's question, or else starts a run.
    pub(super) async fn reply(&mut self) -> Result<Next> {
        let last = self.attempt.transcript.len().saturating_sub(1);
        let plan = match self.ticket.plan.clone() {
            Some(plan) if self.ticket.run.is_some() => plan,
            Some(Plan { question: Some(question), run, line, calls }) => {
                self.respond(run, question, self.attempt.transcript[last].text.clone()).await?;
                self.ticket.run = Some(run);
                Plan { run, line, calls, question: None }
            }
            _ => Plan { run: self.run(), line: last, calls: 0, question: None },
        };
        self.ticket.plan = Some(plan.clone());
        let (stage, side) = (self.stage.clone(), self.ticket.side);
        let agent = match stage.cast(Part::Agent(side, None)).await? {
            Ok((agent, _)) => agent,
            Err(failure) => {
                self.attempt.fail(failure);
                return Ok(Next::End);
            }
        };

        let person = self.subject.as_deref().and_then(ProfileId::of_subject);
        let profile =
            Profile::load_many(&mut *stage.runner.db.reader().acquire().await?, person.as_slice()).await?;
        let profile = profile.into_values().next();
        let (earlier, objective) =
            (&self.attempt.transcript[..plan.line], &self.attempt.transcript[plan.line].text);
        let request = Request {
            objective: objective.clone(),
            context: self.case.input.clone(),
            user: self.case.user.clone(),
            ..Request::default()
        };
        let (brief, values) = request.briefing(&agent.agent, profile.as_ref(), stage.terms.scopes.as_deref());
        let recalled = |line: &Line| match line.role {
            Speaker::Customer => Message::user(line.text.clone()),
            Speaker::Agent => Message::assistant(line.text.clone()),
        };
        let spoken =
            self.case.language_code().or_else(|| language::code(profile.as_ref()?.text("language")?).ok());
        let mandate = Mandate {
            mode: Mode::Interactive,
            is_background: true,
            language: spoken.as_deref().map(language::named),
            history: earlier.iter().map(recalled).collect(),
            ..self.rehearsal()
        };
        match self.take(Part::Agent(side, Some(brief)), &values, &mandate).await? {
            Took::Later(until) => return Ok(Next::Again(until)),
            Took::Failure(failure) => {
                self.attempt.fail(failure);
                return Ok(Next::Go(Step::Check));
            }
            Took::Answer(output) => {
                self.say(Speaker::Agent, label(&output));
                self.attempt.output = output;
            }
            Took::Question(question) => {
                self.ticket.plan = Some(Plan { question: Some(question.id), ..plan });
                match question.about {
                    About::Information { text } => self.say(Speaker::Agent, text),
                    About::Approval { tool, .. } => {
                        return Ok(self.give_up("the agent answers", format!("{tool} needs approval")));
                    }
                }
            }
        }
        Ok(self.after_reply())
    }

    async fn respond(&self, run: RunId, question: String, text: String) -> Result<()> {
        let (db, response) =
            (&self.stage.runner.db, Response { text: Some(text), approve: None, question: Some(question) });
        let mut tx = db.begin().await?;
        match errand_runs::respond(&mut tx, run, response, CUSTOMER, db.clock.millis()).await {
            // A turn that was cut off has responded already.
            Err(Error::Conflict(_)) => Ok(()),
            Err(error) => Err(error),
            Ok(_) => Ok(tx.commit().await?),
        }
    }
}
