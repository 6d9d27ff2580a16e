//! How far a run with tools has come. It is nothing but its events, folded, so a run goes on from its last one.

use std::time::Duration;

use errand_model::{Message, ToolCall};
use errand_store::definitions::Key;

use crate::{
    Question,
    log::{Child, Entry, Event, ToolOutcome},
    prompt::is_repair,
    tools::Offer,
};

#[derive(Default)]
pub(super) struct Progress {
    pub began_at: Option<i64>,
    pub offers: Vec<Offer>,
    /// The versions of the definitions that its tools come from.
    pub uses: Vec<(Key, i64)>,
    /// Those of the last request, after the examples.
    pub sent: Vec<Message>,
    /// How many replies there have been.
    pub steps: u32,
    /// The last reply, if it called tools and no request has followed.
    pub open: Option<OpenStep>,
    /// The calls of earlier steps that were carried out.
    pub earlier: Vec<ToolCall>,
    /// The calls that may or may not have taken effect, with their keys.
    pub unsettled: Vec<(ToolCall, String)>,
    /// The step at which it was first told that nobody is there, and whether that was for an approval.
    pub unattended: Option<(u32, bool)>,
    pub warnings: Vec<String>,
    /// Without the open step's tools.
    spent: Duration,
}

pub(super) struct OpenStep {
    reply: Message,
    pub calls: Vec<CallState>,
    /// Its calls go side by side, so the longest counts.
    longest: Duration,
}

pub(super) struct CallState {
    pub call: ToolCall,
    /// Once it has been started.
    pub key: Option<String>,
    pub child: Option<Child>,
    pub question: Option<Question>,
    /// Their text, and whether they approved.
    pub response: Option<(Option<String>, Option<bool>)>,
    /// Whether the customer has agreed to it.
    pub is_confirmed: bool,
    pub result: Option<String>,
}

impl Progress {
    pub fn apply(&mut self, Entry { at, event }: &Entry) {
        match event {
            Event::Began { tools, uses } => {
                self.began_at.get_or_insert(*at);
                (self.offers, self.uses) = (tools.clone(), uses.clone());
            }
            Event::Request(sent) => {
                sent.extend(&mut self.sent);
                if let Some(step) = self.open.take() {
                    self.spent += step.longest;
                    self.earlier
                        .extend(step.calls.into_iter().filter(|it| it.key.is_some()).map(|it| it.call));
                }
            }
            Event::Reply { text, tool_calls, replay, ms, .. } => {
                (self.steps, self.spent) = (self.steps + 1, self.spent + Duration::from_millis(*ms));
                let state = |call: &ToolCall| CallState {
                    call: call.clone(),
                    key: None,
                    child: None,
                    question: None,
                    response: None,
                    is_confirmed: false,
                    result: None,
                };
                self.open = (!tool_calls.is_empty()).then(|| OpenStep {
                    reply: Message::Assistant {
                        content: text.clone(),
                        tool_calls: tool_calls.clone(),
                        replay: replay.clone(),
                    },
                    calls: tool_calls.iter().map(state).collect(),
                    longest: Duration::ZERO,
                });
            }
            event => self.apply_to_call(event).unwrap_or_default(),
        }
    }

    fn apply_to_call(&mut self, event: &Event) -> Option<()> {
        let step = self.open.as_mut()?;
        match event {
            Event::ToolStarted { call, key, child, .. } => {
                let state = step.calls.get_mut(*call)?;
                (state.key, state.child) = (Some(key.clone()), *child);
            }
            Event::Asked { question } => step.calls.get_mut(question.call)?.question = Some(question.clone()),
            Event::Answered { call, text, approve, .. } => {
                let state = step.calls.get_mut(*call)?;
                if *approve == Some(true) && state.question.as_ref().is_some_and(Question::is_confirmation) {
                    (state.is_confirmed, state.question) = (true, None);
                } else {
                    state.response = Some((text.clone(), *approve));
                }
            }
            Event::ToolResult { call, tool, outcome, result, ms, is_cut } => {
                let state = step.calls.get_mut(*call)?;
                state.result = Some(result.clone());
                match (outcome, &state.key) {
                    (ToolOutcome::Unknown, Some(key)) => {
                        self.unsettled.push((state.call.clone(), key.clone()))
                    }
                    (ToolOutcome::Succeeded, Some(key)) => self.unsettled.retain(|(_, other)| other != key),
                    _ => {}
                }
                step.longest = step.longest.max(Duration::from_millis(*ms));
                if *outcome == ToolOutcome::Unattended {
                    let is_approval = tool != super::kit::ASK_USER;
                    self.unattended.get_or_insert((self.steps, is_approval));
                    let wish = if is_approval {
                        format!("approval of {tool}")
                    } else {
                        "an answer from the user".into()
                    };
                    self.warnings.push(format!("it went on without {wish}"));
                }
                self.warnings
                    .extend(is_cut.then(|| format!("the result of {tool} was cut (limits.tool_result)")));
            }
            _ => {}
        }
        Some(())
    }

    /// The time that counts toward the timeout.
    pub fn elapsed(&self) -> Duration {
        self.spent + self.open.as_ref().map_or(Duration::ZERO, |step| step.longest)
    }

    /// What was left when the open step's calls began.
    pub fn time_for_calls(&self, timeout: Duration) -> Duration {
        timeout.saturating_sub(self.spent)
    }

    pub fn calls(&self) -> &[CallState] {
        self.open.as_ref().map_or(&[], |step| &step.calls)
    }

    pub fn awaits_tools(&self) -> bool {
        self.calls().iter().any(|call| call.result.is_none())
    }

    /// Its own calls so far, each with its result, in no provider's form.
    pub fn work(&self) -> Vec<Message> {
        let mut all = self.transcript();
        let input =
            all.iter().rposition(|message| matches!(message, Message::User { .. }) && !is_repair(message));
        all.drain(..input.map_or(all.len(), |input| input + 1));
        let own = |message| match message {
            Message::Assistant { tool_calls, .. } if !tool_calls.is_empty() => {
                Some(Message::Assistant { content: String::new(), tool_calls, replay: None })
            }
            Message::Tool { call_id, name, content } if content.is_empty() => Some(Message::Tool {
                call_id,
                name,
                content: "No result: the call was not made, or was cut off.".into(),
            }),
            Message::Tool { .. } => Some(message),
            _ => None,
        };
        all.into_iter().filter_map(own).collect()
    }

    /// What the next request says after the examples; nothing before the first.
    pub fn transcript(&self) -> Vec<Message> {
        let result = |CallState { call, result, .. }: &CallState| Message::Tool {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: result.clone().unwrap_or_default(),
        };
        let reply = self.open.iter().map(|step| step.reply.clone());
        self.sent.iter().cloned().chain(reply).chain(self.calls().iter().map(result)).collect()
    }
}
