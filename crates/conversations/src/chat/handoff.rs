//! Calling for a person.

use errand_store::{Clock, Result};

use super::{
    Chat, ChatState, Line, LineRole,
    record::{ChatOutcome, Handoff, HandoffCause},
    sitting::Sitting,
    wording::Phrase,
};

impl Sitting<'_> {
    /// Stops the agent, joins the queue, and tells the customer, unless the agent has.
    pub fn call_person(&mut self, it: &mut Chat, cause: HandoffCause, reason: &str) -> Result<()> {
        if !it.agent_may_speak() {
            return Ok(());
        }
        self.drop_turn(it)?;
        self.queue(it, cause, reason)?;
        let notice =
            self.with_hours(it, (cause != HandoffCause::Agent).then(|| self.phrase(it, Phrase::Handoff)));
        if notice.is_empty() { Ok(()) } else { self.say(it, Line::new(LineRole::Notice, notice)) }
    }

    pub fn queue(&mut self, it: &mut Chat, cause: HandoffCause, reason: &str) -> Result<()> {
        self.note_handoff(it, cause, reason);
        if std::mem::replace(&mut it.standing.state, ChatState::Queued) == ChatState::Queued {
            return Ok(());
        }
        self.alert(it);
        self.event(it, format!("A person was called for. {reason}"))
    }

    pub fn note_handoff(&mut self, it: &mut Chat, cause: HandoffCause, reason: &str) {
        self.tally_end(it, ChatOutcome::HandedOff);
        it.standing.handoff = Some(Handoff { cause, reason: reason.into() });
    }

    /// Adds that nobody is there, if that is so.
    pub fn with_hours(&self, it: &Chat, text: Option<String>) -> String {
        let is_staffed =
            self.settings().is_staffed(Clock::timestamp(self.now), &self.setup.workspace.time_zone());
        let away = (!is_staffed).then(|| self.phrase(it, Phrase::Away));
        text.into_iter().chain(away).collect::<Vec<_>>().join(" ")
    }
}
