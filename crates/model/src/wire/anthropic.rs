//! Anthropic's Messages API.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{Call, Wire, arguments_object, count, items, tool_call};
use crate::{Ending, Message, Reply, Usage};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Block<'a>; 1]>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Ephemeral>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<Ephemeral>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: Value,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
    },
    #[serde(untagged)]
    Replayed(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<OutputFormat<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct OutputFormat<'a> {
    schema: &'a RawValue,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

pub(super) fn body<'a>(call: &'a Call) -> Body<'a> {
    let request = call.request;
    let format = call.format.map(|format| OutputFormat { schema: format.schema });
    // Claude has no minimal level: the nearest is low effort without asking for thinking.
    let (effort, thinking) = match call.level() {
        Some("minimal") => (Some("low"), None),
        Some(level) => (Some(level), Some(json!({"type": "adaptive"}))),
        None => (None, call.claude_budget()),
    };
    let tools = request.tools.iter();
    Body {
        model: call.model,
        max_tokens: request.max_output_tokens,
        system: text(&call.instructions, call.cache).map(|block| [block]),
        messages: turns(call),
        output_config: (format.is_some() || effort.is_some()).then_some(OutputConfig { format, effort }),
        tools: tools
            .map(|t| Tool { name: &t.name, description: &t.description, input_schema: &t.parameters })
            .collect(),
        thinking,
        temperature: call.temperature,
        stream: call.stream,
        // In a tool loop the next call repeats all of this one.
        cache_control: (call.cache && !request.tools.is_empty()).then_some(Ephemeral {}),
    }
}

/// The API refuses a blank block.
fn text(text: &str, cached: bool) -> Option<Block<'_>> {
    (!text.trim().is_empty()).then_some(Block::Text { text, cache_control: cached.then_some(Ephemeral {}) })
}

/// Neighbours of one role share a turn, as the results of parallel calls must.
fn turns<'a>(call: &'a Call) -> Vec<Turn<'a>> {
    let messages = &call.request.messages;
    let mut turns: Vec<Turn> = Vec::with_capacity(messages.len());
    for (index, message) in messages.iter().enumerate() {
        // What comes before the newest message is the examples or the conversation so far.
        let cached = call.cache && index + 2 == messages.len();
        let (role, content): (_, Vec<_>) = match (message, call.replay(Wire::Anthropic, message)) {
            (_, Some(turn)) => ("assistant", items(turn).iter().map(Block::Replayed).collect()),
            (Message::User { content }, _) => {
                ("user", text(content, cached).or_else(|| text(super::BLANK, false)).into_iter().collect())
            }
            (Message::Tool { call_id, content, .. }, _) => {
                ("user", vec![Block::ToolResult { tool_use_id: call_id, content }])
            }
            (Message::Assistant { content, tool_calls, .. }, _) => {
                let uses = tool_calls.iter().map(|c| Block::ToolUse {
                    id: &c.id,
                    name: &c.name,
                    input: arguments_object(c),
                });
                ("assistant", text(content, cached).into_iter().chain(uses).collect())
            }
        };
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(content),
            _ if content.is_empty() => {}
            _ => turns.push(Turn { role, content }),
        }
    }
    turns
}

pub(super) fn reply(body: &[u8]) -> Option<Reply> {
    let mut message: Value = serde_json::from_slice(body).ok()?;
    let content = Some(message.get_mut("content")?.take()).filter(Value::is_array)?;
    let of_type = |name: &'static str| items(&content).iter().filter(move |block| block["type"] == name);
    let text = || of_type("text").filter_map(|block| block["text"].as_str()).collect();
    let (ending, text) = match message["stop_reason"].as_str() {
        Some("end_turn" | "stop_sequence" | "tool_use") => (Ending::Complete, text()),
        Some("refusal") => {
            let details = &message["stop_details"];
            let cause = details["explanation"].as_str().or(details["category"].as_str());
            (Ending::Refused, cause.unwrap_or("the model refused to answer").to_owned())
        }
        _ => (Ending::CutShort, text()),
    };
    let tool_calls = of_type("tool_use").map(|c| tool_call(&c["id"], &c["name"], &c["input"])).collect();
    let counts = &message["usage"];
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let usage = Usage {
        input_tokens: input.iter().map(|part| count(&counts[part])).fold(0, u64::saturating_add),
        output_tokens: count(&counts["output_tokens"]),
        cached_tokens: count(&counts["cache_read_input_tokens"]),
        cache_write_tokens: count(&counts["cache_creation_input_tokens"]),
        reasoning_tokens: count(&counts["output_tokens_details"]["thinking_tokens"]),
    };
    Some(Reply { text, tool_calls, replay: Some(content), ending, usage, ..Reply::default() })
}
