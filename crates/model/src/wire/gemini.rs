//! Gemini's `generateContent`.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{BLANK, Call, OWN_ID_PREFIX, Wire, arguments_object, count, items, tool_call};
use crate::{Ending, Message, Reply, Usage};

/// Google's stand-in for the signature of a call that another model made.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";
const BLOCKED: &[&str] = &["SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Turn<'a>>,
    contents: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<[Tools<'a>; 1]>,
    generation_config: Config<'a>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Part<'a> {
    Text { text: &'a str },
    Replayed(&'a Value),
    Built(Value),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Function<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters_json_schema: &'a Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    max_output_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_config: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

pub(super) fn body<'a>(call: &'a Call) -> Body<'a> {
    let functions = call.request.tools.iter().map(|tool| Function {
        name: &tool.name,
        description: &tool.description,
        parameters_json_schema: &tool.parameters,
    });
    let level = call.level().map(|level| json!({"thinkingLevel": level.to_uppercase()}));
    Body {
        system_instruction: text(&call.instructions).map(|part| Turn { role: "user", parts: vec![part] }),
        contents: turns(call),
        tools: (functions.len() > 0).then(|| [Tools { function_declarations: functions.collect() }]),
        generation_config: Config {
            max_output_tokens: call.request.max_output_tokens,
            response_mime_type: call.format.map(|_| "application/json"),
            response_json_schema: call.format.map(|format| format.schema),
            thinking_config: level.or(call.budget(512).map(|tokens| json!({"thinkingBudget": tokens}))),
            temperature: call.temperature,
        },
    }
}

fn text(text: &str) -> Option<Part<'_>> {
    (!text.is_empty()).then_some(Part::Text { text })
}

/// Neighbours of one role share a turn, as the results of parallel calls must.
fn turns<'a>(call: &'a Call) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn> = Vec::with_capacity(call.request.messages.len());
    for message in &call.request.messages {
        let (role, parts): (_, Vec<_>) = match (message, call.replay(Wire::Gemini, message)) {
            (_, Some(turn)) => ("model", items(turn).iter().map(Part::Replayed).collect()),
            (Message::User { content }, _) => {
                ("user", vec![text(content).unwrap_or(Part::Text { text: BLANK })])
            }
            (Message::Tool { call_id, name, content }, _) => {
                let result = with_id(call_id, json!({"name": name, "response": {"output": content}}));
                ("user", vec![Part::Built(json!({"functionResponse": result}))])
            }
            (Message::Assistant { content, tool_calls, .. }, _) => {
                let calls = tool_calls.iter().map(|call| {
                    let function =
                        with_id(&call.id, json!({"name": call.name, "args": arguments_object(call)}));
                    Part::Built(json!({"functionCall": function, "thoughtSignature": FOREIGN_SIGNATURE}))
                });
                ("model", text(content).into_iter().chain(calls).collect())
            }
        };
        match turns.last_mut() {
            Some(last) if last.role == role => last.parts.extend(parts),
            _ if parts.is_empty() => {}
            _ => turns.push(Turn { role, parts }),
        }
    }
    turns
}

/// An id is echoed only if the model gave it.
fn with_id(id: &str, mut function: Value) -> Value {
    if !id.starts_with(OWN_ID_PREFIX) {
        function["id"] = id.into();
    }
    function
}

pub(super) fn reply(body: &[u8]) -> Option<Reply> {
    let mut response: Value = serde_json::from_slice(body).ok()?;
    ["candidates", "promptFeedback", "usageMetadata"].iter().find_map(|field| response.get(field))?;
    let parts = response.pointer_mut("/candidates/0/content/parts").map(Value::take).unwrap_or_default();
    let answer = items(&parts).iter().filter(|part| part["thought"] != true);
    let text = answer.filter_map(|part| part["text"].as_str()).collect();
    let finish = response["candidates"][0]["finishReason"].as_str().unwrap_or_default();
    let (ending, text) = match response["promptFeedback"]["blockReason"].as_str() {
        Some(cause) => (Ending::Refused, format!("the provider blocked the prompt: {cause}")),
        None if BLOCKED.contains(&finish) => {
            (Ending::Refused, format!("the provider blocked the answer: {finish}"))
        }
        None if finish == "STOP" => (Ending::Complete, text),
        None => (Ending::CutShort, text),
    };
    let calls = items(&parts).iter().filter_map(|part| part.get("functionCall"));
    let tool_calls = calls.map(|call| tool_call(&call["id"], &call["name"], &call["args"])).collect();
    let tokens = |field: &str| count(&response["usageMetadata"][field]);
    let usage = Usage {
        input_tokens: tokens("promptTokenCount").saturating_add(tokens("toolUsePromptTokenCount")),
        output_tokens: tokens("candidatesTokenCount").saturating_add(tokens("thoughtsTokenCount")),
        cached_tokens: tokens("cachedContentTokenCount"),
        cache_write_tokens: 0,
        reasoning_tokens: tokens("thoughtsTokenCount"),
    };
    Some(Reply { text, tool_calls, replay: Some(parts), ending, usage, ..Reply::default() })
}
