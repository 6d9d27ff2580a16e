//! Sending a chat's lines to a phone, one at a time and in order.

use errand_deliveries::{Reply, State, Verdict};
use errand_people::Profile;
use errand_store::Result;

use super::{Chat, ChatSettingsSpec, Line, door, record::Outgoing, text, wording::Phrase};
use crate::Conversations;

/// Asked in the transaction that marks a message `sending`.
const NOBODY_HAS_TAKEN_OVER: &str = "SELECT id FROM chats WHERE id IN ({list}) AND state <> 'person'";

pub(super) fn key(chat: &Chat, line: &Line, part: usize) -> String {
    let key = format!("chat {} {} {part}", chat.id, line.id);
    if line.is_dated { format!("{key} {}", line.at) } else { key }
}

impl Chat {
    /// The messages that carry a line. A template is one, whatever its text.
    pub(super) fn parts(&self, line: &Line, settings: &ChatSettingsSpec) -> Vec<String> {
        let how = settings.phrase(Phrase::Numbered, self.standing.language.as_deref());
        let mut parts = text::parts(&line.whole_text(), &line.choices, how);
        parts.truncate(if line.template.is_some() { 1 } else { usize::MAX });
        parts
    }
}

pub(super) enum Sending {
    Done,
    Later(i64),
    Failed(String),
}

impl Conversations {
    /// A part that has gone is not sent twice.
    pub(super) async fn send_line(
        &self,
        it: &Chat,
        outgoing: Outgoing,
        profile: Option<&Profile>,
        settings: &ChatSettingsSpec,
    ) -> Result<Sending> {
        let number = outgoing.line;
        let line =
            Line::read(&mut *self.db.reader().acquire().await?, it.id, number - 1, number).await?.pop();
        let Some((line, profile)) = line.zip(profile) else { return Ok(Sending::Done) };
        if door::phone_thread(&it.channel, profile) != it.thread {
            return Ok(Sending::Failed("their profile no longer has the number that they wrote from".into()));
        }
        for (part, text) in it.parts(&line, settings).iter().enumerate() {
            let reply = Reply {
                key: key(it, &line, part),
                channel: &it.channel,
                profile,
                chat: it.id.0,
                text,
                template: line.template.as_ref().map(|(sid, variables)| (sid.as_str(), variables)),
                wanted: (!outgoing.is_staffs).then_some((NOBODY_HAS_TAKEN_OVER, it.id.0)),
            };
            match self.post.reply(reply).await? {
                Verdict::Later { until } => return Ok(Sending::Later(until.as_millisecond())),
                Verdict::Ended { state: State::Failed, reason } => {
                    return Ok(Sending::Failed(reason.unwrap_or_default()));
                }
                Verdict::Ended { .. } => {}
            }
        }
        Ok(Sending::Done)
    }
}
