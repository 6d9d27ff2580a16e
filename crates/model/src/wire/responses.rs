//! OpenAI's Responses API, also on Azure. Nothing is stored with the provider.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Call, NamedSchema, Wire, count, items, tool_call};
use crate::{
    Ending, Message, Reply, ToolCall, ToolSpec, Usage,
    caching::{SHORTEST_CACHED_BYTES, fingerprint},
};

/// The API refuses a lower cap.
const LEAST_OUTPUT_TOKENS: u32 = 16;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    input: Vec<Item<'a>>,
    max_output_tokens: u32,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item<'a> {
    Text { role: &'static str, content: &'a str },
    Replayed(&'a Value),
    Built(Value),
}

#[derive(Serialize)]
struct Text<'a> {
    format: TextFormat<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct TextFormat<'a> {
    #[serde(flatten)]
    schema: NamedSchema<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    #[serde(flatten)]
    spec: &'a ToolSpec,
    strict: bool,
}

pub(super) fn body<'a>(call: &'a Call) -> Body<'a> {
    let mut input = Vec::with_capacity(call.request.messages.len() + 1);
    // Newer models cache up to a breakpoint, and their own lies past the input, which never recurs.
    let marked = call.cache && call.instructions.len() >= SHORTEST_CACHED_BYTES;
    if marked {
        let breakpoint = json!({"mode": "explicit"});
        let block =
            json!({"type": "input_text", "text": call.instructions, "prompt_cache_breakpoint": breakpoint});
        input.push(Item::Built(json!({"role": "developer", "content": [block]})));
    }
    for message in &call.request.messages {
        add_items(&mut input, call, message);
    }
    Body {
        model: call.model,
        instructions: if marked { "" } else { &call.instructions },
        input,
        max_output_tokens: call.request.max_output_tokens.max(LEAST_OUTPUT_TOKENS),
        store: false,
        text: call.format.map(|format| Text { format: TextFormat { schema: format.into() } }),
        tools: call.request.tools.iter().map(|spec| Tool { spec, strict: false }).collect(),
        reasoning: call.level().map(|effort| json!({"effort": effort})),
        temperature: call.temperature,
        stream: call.stream,
        prompt_cache_key: call.cache.then(|| format!("errand-{:016x}", fingerprint(&call.instructions))),
    }
}

fn add_items<'a>(input: &mut Vec<Item<'a>>, call: &'a Call, message: &'a Message) {
    if let Some(turn) = call.replay(Wire::Responses, message) {
        return input.extend(items(turn).iter().map(Item::Replayed));
    }
    match message {
        Message::User { content } => input.push(Item::Text { role: "user", content }),
        Message::Tool { call_id, content, .. } => {
            input.push(Item::Built(
                json!({"type": "function_call_output", "call_id": call_id, "output": content}),
            ));
        }
        Message::Assistant { content, tool_calls, .. } => {
            input.extend((!content.is_empty()).then_some(Item::Text { role: "assistant", content }));
            input.extend(tool_calls.iter().map(function_call).map(Item::Built));
        }
    }
}

fn function_call(call: &ToolCall) -> Value {
    let arguments = call.arguments.to_string();
    json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
}

pub(super) fn reply(body: &[u8]) -> Option<Reply> {
    let mut response = serde_json::from_slice(body).ok().filter(|r: &Value| r["error"].is_null())?;
    let output = Some(response.get_mut("output")?.take()).filter(Value::is_array)?;
    let of_type = |name: &'static str| items(&output).iter().filter(move |item| item["type"] == name);
    let parts =
        || of_type("message").filter(|m| m["phase"] != "commentary").flat_map(|m| items(&m["content"]));
    let text = || parts().filter_map(|part| part["text"].as_str()).collect();
    let refusal = parts().find_map(|part| part["refusal"].as_str());

    let (ending, text) = match (refusal, response["status"].as_str()) {
        (Some(refusal), _) => (Ending::Refused, refusal.to_owned()),
        _ if response["incomplete_details"]["reason"] == "content_filter" => {
            (Ending::Refused, "blocked by the provider's content filter".into())
        }
        (_, None | Some("completed")) => (Ending::Complete, text()),
        _ => (Ending::CutShort, text()),
    };
    let tool_calls =
        of_type("function_call").map(|c| tool_call(&c["call_id"], &c["name"], &c["arguments"])).collect();
    let counts = &response["usage"];
    let usage = Usage {
        input_tokens: count(&counts["input_tokens"]),
        output_tokens: count(&counts["output_tokens"]),
        cached_tokens: count(&counts["input_tokens_details"]["cached_tokens"]),
        cache_write_tokens: count(&counts["input_tokens_details"]["cache_write_tokens"]),
        reasoning_tokens: count(&counts["output_tokens_details"]["reasoning_tokens"]),
    };
    Some(Reply { text, tool_calls, replay: Some(output), ending, usage, ..Reply::default() })
}
