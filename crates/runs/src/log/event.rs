//! A run's events as they are stored.

use errand_model::{Ending, Message, ModelError, ToolCall, Usage};
use errand_store::definitions::Key;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::RunId;
use crate::{
    Failure, Question, SentRequest,
    prompt::{Head, HeadText},
    tools::Offer,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub at: i64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Event<Request = Sent> {
    /// The first event of a run that can call tools.
    Began {
        tools: Vec<Offer>,
        /// The definitions that they come from, with the versions that the run keeps to.
        uses: Vec<(Key, i64)>,
    },
    /// The request that follows was for several catalog rows, and so was its reply, with all its tokens.
    Shared {
        /// The same in each of their logs.
        call: String,
        /// The run of the first row.
        first: RunId,
        rows: usize,
        /// This row's number in the request and the reply.
        key: u64,
        /// The part of the call's tokens that counts toward this run.
        share: Usage,
    },
    Request(Request),
    Reply {
        text: String,
        ending: Ending,
        usage: Usage,
        ms: u64,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
        /// The provider's own form of a reply with calls.
        #[serde(skip_serializing_if = "Option::is_none")]
        replay: Option<Value>,
    },
    ToolStarted {
        /// Its place among the last reply's calls.
        call: usize,
        tool: String,
        /// Its idempotency key.
        key: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        child: Option<Child>,
    },
    ToolResult {
        call: usize,
        tool: String,
        outcome: ToolOutcome,
        /// As the model is given it.
        result: String,
        ms: u64,
        is_cut: bool,
    },
    Asked {
        question: Question,
    },
    Answered {
        call: usize,
        text: Option<String>,
        approve: Option<bool>,
        by: String,
    },
    /// The call gave no reply.
    Error {
        model: String,
        #[serde(flatten)]
        failure: Failure,
    },
    /// The reply would not do, and a repair was asked for. A row that shared the call is asked alone.
    Rejected {
        fault: String,
    },
    Reused {
        run: RunId,
    },
}

/// The run that a call was handed to.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ChildRun")]
pub(crate) struct Child {
    pub run: RunId,
    pub version: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolOutcome {
    Succeeded,
    Failed,
    /// By the loop: for its arguments, the caller's rights or a limit.
    Refused,
    /// By a person.
    Rejected,
    /// It needed a person, and the run has none.
    Unattended,
    /// In a test: it would have changed something, or has a mock.
    Rehearsed,
    Unknown,
}

impl Event {
    /// The same event with its request, if it is one, in another form.
    pub fn with_request<R, E>(self, whole: impl FnOnce(Sent) -> Result<R, E>) -> Result<Event<R>, E> {
        Ok(match self {
            Self::Request(sent) => Event::Request(whole(sent)?),
            Self::Began { tools, uses } => Event::Began { tools, uses },
            Self::Reply { text, ending, usage, ms, tool_calls, .. } => {
                Event::Reply { text, ending, usage, ms, tool_calls, replay: None }
            }
            Self::ToolStarted { call, tool, key, child } => Event::ToolStarted { call, tool, key, child },
            Self::ToolResult { call, tool, outcome, result, ms, is_cut } => {
                Event::ToolResult { call, tool, outcome, result, ms, is_cut }
            }
            Self::Asked { question } => Event::Asked { question },
            Self::Answered { call, text, approve, by } => Event::Answered { call, text, approve, by },
            Self::Error { model, failure } => Event::Error { model, failure },
            Self::Shared { call, first, rows, key, share } => Event::Shared { call, first, rows, key, share },
            Self::Rejected { fault } => Event::Rejected { fault },
            Self::Reused { run } => Event::Reused { run },
        })
    }

    pub fn error(model: &str, error: &ModelError) -> Self {
        Self::Error { model: model.to_owned(), failure: error.into() }
    }
}

/// A request, less what it shares with its [`Head`] and with the request before it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sent {
    pub model: String,
    pub head: String,
    /// The instructions are the head's first `start` bytes, `middle`, and its last `end` bytes.
    start: usize,
    middle: String,
    end: usize,
    /// After the head's examples come this many messages of the request before, and then these.
    #[serde(default, skip_serializing_if = "is_zero")]
    earlier: usize,
    messages: Vec<Message>,
}

impl Sent {
    pub fn new(model: &str, head: &Head, sent: &str, messages: &[Message], before: &[Message]) -> Self {
        let messages = &messages[head.text.examples.len()..];
        let earlier = agreeing(before.iter(), messages.iter());
        let fixed = head.text.instructions.as_bytes();
        let start = sent.floor_char_boundary(agreeing(fixed.iter(), sent.as_bytes().iter()));
        let end = agreeing(fixed[start..].iter().rev(), sent.as_bytes()[start..].iter().rev());
        let middle_end = sent.ceil_char_boundary(sent.len() - end);
        Self {
            model: model.to_owned(),
            head: head.hash.clone(),
            start,
            middle: sent[start..middle_end].to_owned(),
            end: sent.len() - middle_end,
            earlier,
            messages: messages[earlier..].to_vec(),
        }
    }

    /// Turns the messages of the request before into its own.
    pub fn extend(&self, before: &mut Vec<Message>) {
        before.truncate(self.earlier);
        before.extend_from_slice(&self.messages);
    }

    /// Exactly what was sent.
    pub fn whole(self, head: &HeadText, before: &mut Vec<Message>, tools: &[Offer]) -> SentRequest {
        self.extend(before);
        let fixed = &head.instructions;
        let (start, end) = (fixed.get(..self.start), fixed.get(fixed.len().saturating_sub(self.end)..));
        let instructions = [start.unwrap_or_default(), &self.middle, end.unwrap_or_default()].concat();
        let messages = head.examples.iter().chain(before.iter()).cloned().collect();
        SentRequest {
            model: self.model,
            instructions,
            messages,
            schema: head.schema.clone(),
            tools: tools.into(),
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn agreeing<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::Agent;

    #[test]
    fn any_instructions_come_back_exactly() {
        let mut random = fastrand::Rng::with_seed(3);
        // These share first or last bytes in UTF-8.
        let mut text =
            || (0..random.usize(1..6)).map(|_| ['é', 'è', 'ũ', 'a'][random.usize(..4)]).collect::<String>();
        for _ in 0..300 {
            let agent = Agent::compile("a", serde_json::from_value(json!({"instructions": text()})).unwrap())
                .unwrap();
            let head = Head::new(&agent, String::new());
            let sent = text();
            assert_eq!(
                Sent::new("m", &head, &sent, &[], &[]).whole(&head.text, &mut Vec::new(), &[]).instructions,
                sent
            );
        }
    }
}
