//! A simulation on a channel: the agent's side is a preview chat, which has a job of its own.

use errand_conversations::{
    ConversationId,
    chat::{ChatDetail, ChatState, LineRole, Preview},
};
use errand_people::ProfileId;
use errand_runs::{Failure, log};
use errand_store::{Error, Result};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::{Next, Plan, Shift, Step};
use crate::attempt::Speaker;

/// Between two looks at a chat whose agent is typing.
const SHORTEST_REST_MILLIS: i64 = 25;
const LONGEST_REST_MILLIS: i64 = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Following {
    /// The last line that the attempt has.
    seen: i64,
    rest_millis: i64,
    /// The agent's.
    runs: Vec<log::RunId>,
}

impl Shift {
    /// Passes the customer's message on, and then looks until the agent has replied.
    pub(super) async fn chat(&mut self, channel: &str) -> Result<Next> {
        let stage = self.stage.clone();
        let id = match self.attempt.chat {
            Some(id) => id,
            None => self.open_chat(channel).await?,
        };
        self.attempt.chat = Some(id);
        let detail = stage.conversations.chat(id).await?;
        let following = self.ticket.following.get_or_insert_default();
        // The chat itself says whether a turn that was cut off had passed it on.
        let is_heard =
            detail.lines.iter().any(|line| line.id > following.seen && line.role == LineRole::Customer);
        if let Some(message) = self.attempt.transcript.last().filter(|_| !is_heard) {
            stage.conversations.say_in_preview(id, &message.text).await?;
            following.rest_millis = 0;
        } else if !detail.chat.is_typing {
            return self.hear(detail).await;
        }
        following.rest_millis = (following.rest_millis * 2).clamp(SHORTEST_REST_MILLIS, LONGEST_REST_MILLIS);
        Ok(Next::Again(Some(
            stage.runner.db.clock.now() + SignedDuration::from_millis(following.rest_millis),
        )))
    }

    async fn open_chat(&self, channel: &str) -> Result<ConversationId> {
        let (terms, person) = (&self.stage.terms, self.subject.as_deref().and_then(ProfileId::of_subject));
        if self.subject.is_some() && person.is_none() {
            // Erasure finds a chat by its profile.
            return Err(Error::Invalid(
                "this case is about someone who has no profile, so it cannot chat".into(),
            ));
        }
        let side = &terms.sides[self.ticket.side];
        let preview = Preview {
            drafts: terms.set.draft_workflows,
            agent: Some((terms.set.agent.clone(), side.version, side.spec.clone())),
            mandate: self.rehearsal(),
            owner: Some(self.job.owner),
            ..Preview::default()
        };
        self.stage.conversations.open_preview(channel, person, preview).await
    }

    /// Takes what the agent has said and done since the customer's message. Errand's own notices are left out.
    async fn hear(&mut self, ChatDetail { chat, lines, .. }: ChatDetail) -> Result<Next> {
        let (mut following, mut said) = (self.ticket.following.take().unwrap_or_default(), Vec::new());
        let seen = following.seen;
        for line in lines.into_iter().filter(|line| line.id > seen) {
            following.seen = line.id;
            if let Some(run) = line.run_id.filter(|run| !following.runs.contains(run)) {
                following.runs.push(run);
                self.attempt.runs.push(run);
                self.attempt.run.get_or_insert(run);
                self.note_calls().await?;
                self.ticket.plan = Some(Plan { run, line: 0, calls: 0, question: None });
            }
            if line.role == LineRole::Agent {
                let choices = if line.choices.is_empty() {
                    String::new()
                } else {
                    format!(" [{}]", line.choices.join(" | "))
                };
                said.push(line.text + &choices);
            }
        }
        if !said.is_empty() {
            self.attempt.output = said.join("\n").into();
            self.say(Speaker::Agent, said.join("\n"));
        }

        let mut failure = None;
        (self.attempt.usage, self.attempt.duration_ms) = Default::default();
        for &id in &following.runs {
            let run = log::get(&self.stage.runner.db, id).await?;
            self.attempt.usage += run.usage;
            self.attempt.duration_ms += run.duration_ms.unsigned_abs();
            failure = run.reason.map(|reason| Failure::new(reason, run.message.unwrap_or_default()));
        }
        self.ticket.following = Some(following);
        failure.into_iter().for_each(|failure| self.attempt.fail(failure));
        let goes_on = chat.state == ChatState::Agent && self.attempt.failure.is_none();
        Ok(if goes_on { self.after_reply() } else { Next::Go(Step::Check) })
    }
}
