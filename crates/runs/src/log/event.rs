//! A run's events as they are stored.

use errand_model::{Ending, Message, ModelError, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunId;
use crate::{
    Failure, SentRequest,
    prompt::{Head, HeadText},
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
    Request(Request),
    Reply {
        text: String,
        ending: Ending,
        usage: Usage,
    },
    /// The call gave no reply.
    Error {
        model: String,
        #[serde(flatten)]
        failure: Failure,
    },
    /// The reply would not do, and a repair was asked for.
    Rejected {
        fault: String,
    },
    Reused {
        run: RunId,
    },
}

impl Event {
    pub fn error(model: &str, error: &ModelError) -> Self {
        Self::Error { model: model.to_owned(), failure: error.into() }
    }
}

/// A request, less what it shares with its [`Head`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Sent {
    model: String,
    pub head: String,
    /// The instructions are the head's first `start` bytes, `middle`, and its last `end` bytes.
    start: usize,
    middle: String,
    end: usize,
    /// Those after the head's examples.
    messages: Vec<Message>,
}

impl Sent {
    pub fn new(model: &str, head: &Head, sent: &str, messages: &[Message]) -> Self {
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
            messages: messages[head.text.examples.len()..].to_vec(),
        }
    }

    /// Exactly what was sent.
    pub fn whole(self, head: &HeadText) -> SentRequest {
        let fixed = &head.instructions;
        let (start, end) = (fixed.get(..self.start), fixed.get(fixed.len().saturating_sub(self.end)..));
        let instructions = [start.unwrap_or_default(), &self.middle, end.unwrap_or_default()].concat();
        let messages = head.examples.iter().cloned().chain(self.messages).collect();
        SentRequest { model: self.model, instructions, messages, schema: head.schema.clone() }
    }
}

fn agreeing<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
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
            assert_eq!(Sent::new("m", &head, &sent, &[]).whole(&head.text).instructions, sent);
        }
    }
}
