//! The providers' request and response bodies. Requests are serialized from borrowed data, and
//! responses are read leniently: unknown fields are skipped and missing counts are zero.

mod anthropic;
mod chat;
mod gemini;
mod responses;
mod stream;

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use crate::{Message, ProviderType, Reply, Request, ToolCall, schema::Format};
pub(crate) use stream::Transcript;

/// Starts the id of a tool call that came without one.
const OWN_ID_PREFIX: &str = "errand_";
/// Stands for a blank user message, which Anthropic and Gemini refuse.
const BLANK: &str = "(empty)";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wire {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl Wire {
    pub fn encode(self, call: &Call) -> serde_json::Result<Vec<u8>> {
        let text: usize = call.request.messages.iter().map(|message| message.content().len() + 64).sum();
        let schema = call.format.map_or(0, |format| format.schema.get().len());
        let mut out = Vec::with_capacity((call.instructions.len() + text) * 9 / 8 + schema + 320);
        match self {
            Self::Chat => serde_json::to_writer(&mut out, &chat::body(call)),
            Self::Responses => serde_json::to_writer(&mut out, &responses::body(call)),
            Self::Anthropic => serde_json::to_writer(&mut out, &anthropic::body(call)),
            Self::Gemini => serde_json::to_writer(&mut out, &gemini::body(call)),
        }?;
        Ok(out)
    }

    /// `None` for a body that is an error, or not this format at all.
    pub fn decode(self, call: &Call, body: &[u8]) -> Option<Reply> {
        let mut reply = match self {
            Self::Chat => chat::reply(body),
            Self::Responses => responses::reply(body),
            Self::Anthropic => anthropic::reply(body),
            Self::Gemini => gemini::reply(body),
        }?;
        // The calls of a turn that ended badly may be half written.
        if reply.ending != crate::Ending::Complete {
            reply.tool_calls.clear();
        }
        let turn = reply.replay.take().filter(|_| !reply.tool_calls.is_empty());
        reply.replay = turn.map(|turn| json!({"wire": self, "model": call.model, "turn": turn}));
        Some(reply)
    }
}

/// A request, with every choice about how to send it made.
pub(crate) struct Call<'a> {
    pub provider_type: ProviderType,
    pub model: &'a str,
    pub request: &'a Request,
    pub instructions: Cow<'a, str>,
    pub format: Option<Format<'a>>,
    pub effort: Option<Effort>,
    pub temperature: Option<f64>,
    /// Chat Completions has two names for the output cap, and a model may take only one.
    pub other_cap_name: bool,
    /// Whether to mark the fixed part of the prompt for the provider's cache.
    pub cache: bool,
    pub stream: bool,
    /// Chat Completions counts a stream's tokens when asked to, and some servers refuse to be asked.
    pub no_stream_options: bool,
}

/// A way to ask for a thinking level: by name, or on older models in tokens.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Level(&'static str),
    Budget(u32),
}

impl<'a> Call<'a> {
    fn level(&self) -> Option<&'static str> {
        match self.effort? {
            Effort::Level(name) => Some(name),
            Effort::Budget(_) => None,
        }
    }

    /// Thinking counts toward the output cap, so it leaves half of that for the answer.
    fn budget(&self, least: u32) -> Option<u32> {
        match self.effort? {
            Effort::Budget(tokens) => {
                Some(tokens.min(self.request.max_output_tokens / 2)).filter(|n| *n >= least)
            }
            Effort::Level(_) => None,
        }
    }

    /// Claude's older form of thinking, on Anthropic and on Databricks.
    fn claude_budget(&self) -> Option<Value> {
        self.budget(1024).map(|tokens| json!({"type": "enabled", "budget_tokens": tokens}))
    }

    /// The provider's own form of a turn, unless another model wrote it: signatures don't carry over.
    fn replay(&self, wire: Wire, message: &'a Message) -> Option<&'a Value> {
        let Message::Assistant { replay: Some(replay), .. } = message else { return None };
        replay.get("turn").filter(|_| replay["wire"] == json!(wire) && replay["model"] == self.model)
    }
}

/// The schema as both of OpenAI's formats name it.
#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'static str,
    strict: bool,
    schema: &'a RawValue,
}

impl<'a> From<Format<'a>> for NamedSchema<'a> {
    fn from(format: Format<'a>) -> Self {
        Self { name: "answer", strict: format.strict, schema: format.schema }
    }
}

/// Arguments that are not JSON stay a string, so that the caller's check of them fails.
fn tool_call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        _ => arguments.clone(),
    };
    let id = id.as_str().filter(|id| !id.is_empty());
    let id = id.map_or_else(|| format!("{OWN_ID_PREFIX}{:016x}", fastrand::u64(..)), str::to_owned);
    ToolCall { id, name: name.as_str().unwrap_or_default().to_owned(), arguments }
}

/// Anthropic and Gemini take nothing but an object as a past call's arguments.
fn arguments_object(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn count(tokens: &Value) -> u64 {
    tokens.as_u64().unwrap_or(0)
}
