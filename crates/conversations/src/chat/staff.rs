//! What staff do in the inbox.

use errand_deliveries::WHATSAPP_WINDOW_MILLIS;
use errand_runs::{Response, log::RunId};
use errand_store::{Error, Result, jobs::Worker};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Chat, ChatState, Colleague, Line, LineRole,
    door::checked,
    record::{ChatMedium, HandoffCause},
    sitting::Sitting,
};
use crate::{ConversationId, Conversations};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StaffReply {
    /// With a template, what the transcript shows of it.
    pub text: String,
    /// A template that Twilio holds, sent in place of the text.
    pub content_sid: Option<String>,
    #[serde(default)]
    pub content_variables: IndexMap<String, String>,
}

#[derive(Clone)]
pub enum Action {
    Assign(Option<Colleague>),
    TakeOver,
    /// It takes over too.
    Reply(StaffReply),
    Note(String),
    Resolve,
    HandBack,
    /// Of the call that this run waits to make.
    Decide(RunId, Response),
}

impl Chat {
    pub(super) fn needs_template(&self, now: i64) -> bool {
        self.standing.medium == ChatMedium::Whatsapp && now - self.standing.heard_at >= WHATSAPP_WINDOW_MILLIS
    }
}

impl Conversations {
    pub async fn act(
        &self,
        worker: &Worker,
        id: ConversationId,
        by: &Colleague,
        action: Action,
    ) -> Result<()> {
        let thread = Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            let mut it = Chat::lock_many(&mut tx, &[id]).await?.pop().ok_or_else(|| id.missing())?;
            let mut sitting = self.sitting(&mut tx).await?;
            sitting.act(&mut it, by, action.clone()).await?;
            sitting.keep(&mut it).await?;
            sitting.write().await?;
            worker.commit(tx).await.map(|()| it.thread)
        });
        self.hub.ring(&thread.await?);
        Ok(())
    }
}

impl Sitting<'_> {
    async fn act(&mut self, it: &mut Chat, by: &Colleague, action: Action) -> Result<()> {
        let (name, own) =
            (&by.name, |role, text| Line { by: Some(by.name.clone()), ..Line::new(role, text) });
        match action {
            Action::Note(text) => self.post(it, own(LineRole::Note, checked(&text)?)).map(drop),
            _ if it.standing.state == ChatState::Closed => Err(Error::Conflict("this chat has ended".into())),
            Action::Assign(to) => {
                let whom = to.as_ref().map_or("nobody", |to| &to.name);
                self.event(it, format!("{name} assigned it to {whom}."))?;
                it.standing.assignee = to;
                // A chat that its person lets go of must not be left with nobody.
                if it.standing.assignee.is_none() && it.standing.state == ChatState::Person {
                    self.queue(it, HandoffCause::Staff, &format!("{name} put it back."))?;
                }
                Ok(())
            }
            Action::TakeOver => self.take_over(it, by).await,
            Action::Reply(reply) => {
                let line = Line {
                    template: self.template(it, &reply)?,
                    ..own(LineRole::Staff, checked(&reply.text)?)
                };
                match it.standing.assignee.as_ref().filter(|_| it.standing.state == ChatState::Person) {
                    Some(other) if other.id != by.id => {
                        return Err(Error::Conflict(format!(
                            "{} has this chat; take it over first",
                            other.name
                        )));
                    }
                    Some(_) => {}
                    None => self.take_over(it, by).await?,
                }
                it.standing.answered = it.standing.asked;
                self.say(it, line)
            }
            Action::Resolve => self.close(it, &format!("{name} resolved it.")),
            Action::HandBack if it.standing.state == ChatState::Agent => {
                Err(Error::Conflict("the agent has this chat already".into()))
            }
            Action::HandBack => {
                let (needs_approval, standing) = (it.needs_approval(), &mut it.standing);
                (standing.state, standing.assignee, standing.spoken_at) = (ChatState::Agent, None, self.now);
                standing.queued_at = standing.queued_at.filter(|_| needs_approval);
                // Its next reply must not pass for a person's.
                standing.is_disclosed = false;
                self.event(it, format!("{name} handed it back to the agent."))?;
                self.advance(it).await
            }
            Action::Decide(run, response) => {
                if !it.needs_approval() || it.standing.turn.as_ref().is_none_or(|turn| turn.run != run) {
                    return Err(Error::Conflict(format!("the run {run} is not waiting for staff")));
                }
                let verb = if response.approve == Some(true) { "approved" } else { "rejected" };
                self.respond(it, response, name).await?;
                it.standing.queued_at =
                    it.standing.queued_at.filter(|_| it.standing.state == ChatState::Queued);
                self.event(it, format!("{name} {verb} the call."))
            }
        }
    }

    fn template(&self, it: &Chat, reply: &StaffReply) -> Result<Option<(String, IndexMap<String, String>)>> {
        let invalid = |fault: &str| Err(Error::Invalid(format!("content_sid: {fault}")));
        match &reply.content_sid {
            Some(_) if it.standing.medium == ChatMedium::Web => invalid("a web chat has no templates"),
            Some(sid) if !errand_channels::twilio::is_sid("HX", sid) => invalid("expected HX and 32 hex digits"),
            Some(sid) => Ok(Some((sid.clone(), reply.content_variables.clone()))),
            None if it.needs_template(self.now) => Err(Error::Conflict(
                "they have not written in the last 24 hours, so WhatsApp takes only a template; give a content_sid".into(),
            )),
            None => Ok(None),
        }
    }

    /// From here on the agent says nothing, not even what it has written already.
    async fn take_over(&mut self, it: &mut Chat, by: &Colleague) -> Result<()> {
        self.drop_turn(it)?;
        self.withhold(it).await?;
        if it.standing.state == ChatState::Agent {
            self.note_handoff(it, HandoffCause::Staff, &format!("{} took over.", by.name));
        }
        let standing = &mut it.standing;
        (standing.state, standing.assignee, standing.queued_at) = (ChatState::Person, Some(by.clone()), None);
        standing.spoken_at = self.now;
        self.event(it, format!("{} took over.", by.name))
    }
}
