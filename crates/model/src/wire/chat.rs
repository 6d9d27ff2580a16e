//! Chat Completions: compatible servers, Databricks, and Azure with a dated `api_version`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, NamedSchema, Wire, items, tool_call};
use crate::{
    Ending, Message, ProviderType, Reply, ToolCall, ToolSpec, Usage, caching::SHORTEST_CACHED_BYTES,
};

pub(super) const OPEN_THOUGHT: &str = "<think>";
/// Where servers put the reasoning that they want back with a tool's result.
const REPLAYED: [&str; 5] = ["content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details"];

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<ResponseFormat<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Turn<'a> {
    Text { role: &'static str, content: &'a str },
    Result { role: &'static str, tool_call_id: &'a str, content: &'a str },
    Replayed(&'a Value),
    Built(Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct ResponseFormat<'a> {
    json_schema: NamedSchema<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: &'a ToolSpec,
}

pub(super) fn body<'a>(call: &'a Call) -> Body<'a> {
    let cap = call.request.max_output_tokens;
    let newer_name = (call.provider_type == ProviderType::Azure) != call.other_cap_name;
    let turns = call.request.messages.iter().map(|message| turn(call, message));
    Body {
        model: call.model,
        messages: system(call).into_iter().chain(turns).collect(),
        max_tokens: (!newer_name).then_some(cap),
        max_completion_tokens: newer_name.then_some(cap),
        response_format: call.format.map(|format| ResponseFormat { json_schema: format.into() }),
        tools: call.request.tools.iter().map(|function| Tool { function }).collect(),
        reasoning_effort: call.level(),
        thinking: call.claude_budget(),
        temperature: call.temperature,
        stream: call.stream,
        stream_options: (call.stream && !call.no_stream_options).then(|| json!({"include_usage": true})),
    }
}

fn system<'a>(call: &'a Call) -> Option<Turn<'a>> {
    let text = &*call.instructions;
    if call.cache && call.provider_type == ProviderType::Databricks && text.len() >= SHORTEST_CACHED_BYTES {
        let block = json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
        return Some(Turn::Built(json!({"role": "system", "content": [block]})));
    }
    (!text.is_empty()).then_some(Turn::Text { role: "system", content: text })
}

fn turn<'a>(call: &'a Call, message: &'a Message) -> Turn<'a> {
    if let Some(turn) = call.replay(Wire::Chat, message) {
        return Turn::Replayed(turn);
    }
    match message {
        Message::User { content } => Turn::Text { role: "user", content },
        Message::Tool { call_id, content, .. } => {
            Turn::Result { role: "tool", tool_call_id: call_id, content }
        }
        Message::Assistant { content, tool_calls, .. } if tool_calls.is_empty() => {
            Turn::Text { role: "assistant", content }
        }
        Message::Assistant { content, tool_calls, .. } => {
            let calls: Vec<_> = tool_calls.iter().map(function_call).collect();
            let content = Some(content).filter(|content| !content.is_empty());
            Turn::Built(json!({"role": "assistant", "content": content, "tool_calls": calls}))
        }
    }
}

fn function_call(call: &ToolCall) -> Value {
    let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
    json!({"id": call.id, "type": "function", "function": function})
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
    usage: Option<Counts>,
    error: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Said>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    content: Value,
    refusal: Option<String>,
    tool_calls: Value,
}

#[derive(Default, Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
    // Databricks keeps these three at the top, and DeepSeek the fourth.
    reasoning_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

pub(super) fn reply(body: &[u8]) -> Option<Reply> {
    let completion = serde_json::from_slice(body).ok().filter(|c: &Completion| c.error.is_none())?;
    let usage = usage(completion.usage.unwrap_or_default());
    let Some(choice) = completion.choices.into_iter().next() else {
        return Some(Reply { usage, ..Reply::default() });
    };
    let said = choice.message.unwrap_or_default();
    let refusal = said.refusal.filter(|refusal| !refusal.is_empty());
    let (ending, text) = match (refusal, choice.finish_reason.as_deref().unwrap_or_default()) {
        (Some(refusal), _) => (Ending::Refused, refusal),
        (_, "content_filter" | "refusal") => {
            (Ending::Refused, "blocked by the provider's content filter".into())
        }
        (_, "" | "stop" | "tool_calls" | "eos" | "eos_token" | "end_turn" | "stop_sequence") => {
            (Ending::Complete, answer(said.content))
        }
        _ => (Ending::CutShort, answer(said.content)),
    };
    let calls = items(&said.tool_calls).iter();
    let tool_calls: Vec<_> =
        calls.map(|c| tool_call(&c["id"], &c["function"]["name"], &c["function"]["arguments"])).collect();
    let replay = if tool_calls.is_empty() { None } else { replay(body, &tool_calls) };
    Some(Reply { text, tool_calls, replay, ending, usage, ..Reply::default() })
}

/// The text without its reasoning, which comes as blocks of another type or in leading tags.
fn answer(content: Value) -> String {
    let text = match content {
        Value::String(text) => text,
        blocks => {
            items(&blocks).iter().filter(|b| b["type"] == "text").filter_map(|b| b["text"].as_str()).collect()
        }
    };
    without_reasoning(&text).to_owned()
}

pub(super) fn without_reasoning(text: &str) -> &str {
    let start = text.trim_start();
    if start.starts_with(OPEN_THOUGHT) {
        return start.split_once("</think>").map_or("", |(_, answer)| answer.trim_start());
    }
    // Some chat templates write the opening tag themselves. JSON cannot hold a bare line break,
    // so a closing tag that stands on its own line is never part of a value.
    match text.split_once("\n</think>\n") {
        Some((reasoning, answer)) if !reasoning.contains(OPEN_THOUGHT) => answer.trim_start(),
        _ => text,
    }
}

fn replay(body: &[u8], calls: &[ToolCall]) -> Option<Value> {
    let mut turn = serde_json::from_slice::<Value>(body).ok()?.pointer_mut("/choices/0/message")?.take();
    turn.as_object_mut()?.retain(|field, value| REPLAYED.contains(&field.as_str()) && !value.is_null());
    turn["role"] = "assistant".into();
    // Servers refuse their own malformed calls, so those fields are rewritten. Signatures stay.
    for (sent, call) in turn["tool_calls"].as_array_mut()?.iter_mut().zip(calls) {
        let Value::Object(fields) = function_call(call) else { continue };
        sent.as_object_mut()?.extend(fields);
    }
    Some(turn)
}

fn usage(counts: Counts) -> Usage {
    let input_tokens = counts.prompt_tokens.unwrap_or(0);
    let written = counts.prompt_tokens_details.as_ref().and_then(|details| details.cache_write_tokens);
    let cached = counts.prompt_tokens_details.and_then(|details| details.cached_tokens);
    let cached = cached.or(counts.cache_read_input_tokens).or(counts.prompt_cache_hit_tokens).unwrap_or(0);
    let reasoning = counts.completion_tokens_details.and_then(|details| details.reasoning_tokens);
    // Some servers leave reasoning out of `completion_tokens`, but never out of the total.
    let beyond_input = counts.total_tokens.unwrap_or(0).saturating_sub(input_tokens);
    let output_tokens = counts.completion_tokens.unwrap_or(0).max(beyond_input);
    Usage {
        input_tokens,
        output_tokens,
        cached_tokens: cached.min(input_tokens),
        cache_write_tokens: written.or(counts.cache_creation_input_tokens).unwrap_or(0),
        reasoning_tokens: reasoning.or(counts.reasoning_tokens).unwrap_or(0).min(output_tokens),
    }
}
