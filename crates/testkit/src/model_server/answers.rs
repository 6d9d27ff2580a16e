//! Successful responses, in each provider's format.

use serde_json::{Value, json};

use super::{
    call::{Call, Format},
    play::{Answer, Tokens},
};

const REFUSAL: &str = "I can't help with that.";
const SIGNATURE: &str = "c2lnbmVk";
const CREATED: u64 = 1_700_000_000;

pub(super) fn body(format: Format, call: &Call, answer: &Answer, tokens: Tokens) -> Value {
    match format {
        Format::Chat => chat(call, answer, tokens),
        Format::Responses => responses(call, answer, tokens),
        Format::Anthropic => anthropic(call, answer, tokens),
        Format::Gemini => gemini(call, answer, tokens),
    }
}

/// Each call with an id that no other turn has.
fn each_tool(
    call: &Call,
    tools: &[(String, Value)],
    write: impl Fn(String, &str, &Value) -> Value,
) -> Vec<Value> {
    let tools = tools.iter().enumerate();
    tools
        .map(|(index, (name, arguments))| write(format!("call_{}_{index}", call.number), name, arguments))
        .collect()
}

fn chat(call: &Call, answer: &Answer, tokens: Tokens) -> Value {
    let (mut message, finish) = match answer {
        Answer::Text(text) => (json!({"content": text, "refusal": null}), "stop"),
        Answer::CutShort(text) => (json!({"content": text, "refusal": null}), "length"),
        Answer::Refusal => (json!({"content": null, "refusal": REFUSAL}), "stop"),
        Answer::Tools(tools) => {
            let calls = each_tool(call, tools, |id, name, arguments| {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!({"id": id, "type": "function", "function": function})
            });
            (
                json!({"content": null, "refusal": null, "reasoning_content": SIGNATURE, "tool_calls": calls}),
                "tool_calls",
            )
        }
    };
    message["role"] = "assistant".into();
    json!({
        "id": format!("chatcmpl-{}", call.number),
        "object": "chat.completion",
        "created": CREATED,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "logprobs": null, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": tokens.input,
            "completion_tokens": tokens.output,
            "total_tokens": tokens.input + tokens.output,
            "prompt_tokens_details": {"cached_tokens": tokens.cached},
            "completion_tokens_details": {"reasoning_tokens": tokens.reasoning},
        },
    })
}

fn responses(call: &Call, answer: &Answer, tokens: Tokens) -> Value {
    let cut_short = matches!(answer, Answer::CutShort(_));
    let status = if cut_short { "incomplete" } else { "completed" };
    let message = |part: Value| {
        let id = format!("msg_{}", call.number);
        vec![json!({"type": "message", "id": id, "role": "assistant", "status": status, "content": [part]})]
    };
    let mut output = match answer {
        Answer::Text(text) | Answer::CutShort(text) => {
            message(json!({"type": "output_text", "text": text, "annotations": [], "logprobs": []}))
        }
        Answer::Refusal => message(json!({"type": "refusal", "refusal": REFUSAL})),
        Answer::Tools(tools) => each_tool(call, tools, |id, name, arguments| {
            let arguments = arguments.to_string();
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
        }),
    };
    let id = format!("rs_{}", call.number);
    output.insert(0, json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": SIGNATURE}));
    json!({
        "id": format!("resp_{}", call.number),
        "object": "response",
        "created_at": CREATED,
        "model": call.model,
        "status": status,
        "error": null,
        "incomplete_details": cut_short.then(|| json!({"reason": "max_output_tokens"})),
        "output": output,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens.input,
            "input_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": 0},
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": tokens.reasoning},
            "total_tokens": tokens.input + tokens.output,
        },
    })
}

fn anthropic(call: &Call, answer: &Answer, tokens: Tokens) -> Value {
    let (mut content, stop) = match answer {
        Answer::Text(text) => (vec![json!({"type": "text", "text": text})], "end_turn"),
        Answer::CutShort(text) => (vec![json!({"type": "text", "text": text})], "max_tokens"),
        Answer::Refusal => (Vec::new(), "refusal"),
        Answer::Tools(tools) => {
            let write = |id, name: &str, input: &Value| {
                let kind = "tool_use";
                json!({"type": kind, "id": id, "name": name, "input": input})
            };
            (each_tool(call, tools, write), "tool_use")
        }
    };
    content.insert(0, json!({"type": "thinking", "thinking": "Let me think.", "signature": SIGNATURE}));
    // Anthropic reports the input in three parts, which a client must add up.
    let fresh = tokens.input.saturating_sub(tokens.cached);
    json!({
        "id": format!("msg_{}", call.number),
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": content,
        "stop_reason": stop,
        "stop_details": (stop == "refusal").then(|| json!({"type": "refusal", "explanation": REFUSAL})),
        "usage": {
            "input_tokens": fresh - fresh / 2,
            "cache_creation_input_tokens": fresh / 2,
            "cache_read_input_tokens": tokens.cached,
            "output_tokens": tokens.output,
            "output_tokens_details": {"thinking_tokens": tokens.reasoning},
        },
    })
}

fn gemini(call: &Call, answer: &Answer, tokens: Tokens) -> Value {
    let said = |text: &str| vec![json!({"text": "Let me think.", "thought": true}), json!({"text": text})];
    let (parts, finish) = match answer {
        Answer::Text(text) => (Some(said(text)), "STOP"),
        Answer::CutShort(text) => (Some(said(text)), "MAX_TOKENS"),
        Answer::Refusal => (None, "SAFETY"),
        Answer::Tools(tools) => {
            let mut parts =
                each_tool(call, tools, |_, name, args| json!({"functionCall": {"name": name, "args": args}}));
            if let Some(first) = parts.first_mut() {
                first["thoughtSignature"] = SIGNATURE.into();
            }
            (Some(parts), "STOP")
        }
    };
    let mut candidate = json!({"index": 0, "finishReason": finish});
    if let Some(parts) = parts {
        candidate["content"] = json!({"role": "model", "parts": parts});
    }
    json!({
        "candidates": [candidate],
        "modelVersion": call.model,
        "usageMetadata": {
            "promptTokenCount": tokens.input,
            "cachedContentTokenCount": tokens.cached,
            "candidatesTokenCount": tokens.output.saturating_sub(tokens.reasoning),
            "thoughtsTokenCount": tokens.reasoning,
            "totalTokenCount": tokens.input + tokens.output,
        },
    })
}

pub(super) fn models(format: Format, path: &str) -> Value {
    let each = |write: fn(&str) -> Value| ["mock", "mock-large"].map(write);
    match format {
        Format::Gemini => json!({"models": each(|name| json!({"name": format!("models/{name}")}))}),
        Format::Anthropic => {
            let model = |id: &str| {
                let created = "2023-11-14T22:13:20Z";
                json!({"type": "model", "id": id, "display_name": id, "created_at": created, "lifecycle": "active"})
            };
            json!({"data": each(model), "has_more": false})
        }
        _ if path.ends_with("/serving-endpoints") => {
            json!({"endpoints": each(|name| json!({"name": name, "id": "0123456789abcdef"}))})
        }
        _ => {
            let model = |id: &str| json!({"object": "model", "id": id, "created": CREATED, "owned_by": id});
            json!({"object": "list", "data": each(model)})
        }
    }
}
