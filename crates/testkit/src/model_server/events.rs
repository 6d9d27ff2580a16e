//! A whole response, taken apart into the server-sent events of its format.

use serde_json::{Value, json};

use super::call::{Format, items};

#[derive(Default)]
pub(super) struct Events {
    list: Vec<String>,
    /// How many events hold the first half of the text's words.
    middle: Option<usize>,
}

impl Events {
    pub fn of(format: Format, whole: &Value, request: &Value) -> Self {
        let mut events = Self::default();
        match format {
            Format::Chat => events.chat(whole, request["stream_options"]["include_usage"] == true),
            Format::Responses => events.responses(whole),
            Format::Anthropic => events.anthropic(whole),
            Format::Gemini => events.gemini(whole),
        }
        events
    }

    pub fn halves(&self) -> (String, String) {
        let (first, second) = self.list.split_at(self.middle.unwrap_or(self.list.len() / 2));
        (first.concat(), second.concat())
    }

    fn send(&mut self, data: Value) {
        let name = data["type"].as_str().map(|name| format!("event: {name}\r\n")).unwrap_or_default();
        self.list.push(format!("{name}data: {data}\r\n\r\n"));
    }

    /// An event for each word of the answer.
    fn say(&mut self, text: &Value, event: impl Fn(&str) -> Value) {
        let words: Vec<_> = text.as_str().unwrap_or_default().split_inclusive(' ').collect();
        if !words.is_empty() {
            self.middle = Some(self.list.len() + words.len().div_ceil(2));
        }
        words.into_iter().for_each(|word| self.send(event(word)));
    }

    /// An event for every three characters of what is not the answer.
    fn spell(&mut self, text: &Value, event: impl Fn(&str) -> Value) {
        let characters: Vec<_> = text.as_str().unwrap_or_default().chars().collect();
        characters.chunks(3).for_each(|piece| self.send(event(&String::from_iter(piece))));
    }

    fn chat(&mut self, whole: &Value, with_usage: bool) {
        let head = with(whole, json!({"object": "chat.completion.chunk", "usage": null}));
        let chunk = |delta: Value, finish: &Value| {
            with(&head, json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}))
        };
        let delta = |delta: Value| chunk(delta, &Value::Null);
        let message = &whole["choices"][0]["message"];
        self.send(delta(json!({"role": "assistant", "content": ""})));
        self.spell(&message["reasoning_content"], |piece| delta(json!({"reasoning_content": piece})));
        self.spell(&message["refusal"], |piece| delta(json!({"refusal": piece})));
        self.say(&message["content"], |word| delta(json!({"content": word})));
        for (index, call) in items(&message["tool_calls"]).iter().enumerate() {
            let function = with(&call["function"], json!({"arguments": ""}));
            self.send(delta(
                json!({"tool_calls": [with(call, json!({"index": index, "function": function}))]}),
            ));
            self.spell(&call["function"]["arguments"], |piece| {
                delta(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
            });
        }
        self.send(chunk(json!({}), &whole["choices"][0]["finish_reason"]));
        if with_usage {
            self.send(with(&head, json!({"choices": [], "usage": whole["usage"]})));
        }
        self.list.push("data: [DONE]\n\n".into());
    }

    fn responses(&mut self, whole: &Value) {
        let count = std::cell::Cell::new(0);
        let event = |name: &str, fields: Value| {
            let number = count.replace(count.get() + 1);
            with(&fields, json!({"type": format!("response.{name}"), "sequence_number": number}))
        };
        let empty = json!({"status": "in_progress", "output": [], "usage": null, "incomplete_details": null});
        self.send(event("created", json!({"response": with(whole, empty)})));
        for (index, item) in items(&whole["output"]).iter().enumerate() {
            let blank = match item["type"].as_str() {
                Some("message") => json!({"content": [], "status": "in_progress"}),
                Some("function_call") => json!({"arguments": ""}),
                _ => json!({}),
            };
            self.send(event("output_item.added", json!({"output_index": index, "item": with(item, blank)})));
            let place =
                json!({"output_index": index, "content_index": 0, "item_id": format!("item_{index}")});
            let delta =
                |name: &str, piece: &str| event(name, with(&place, json!({"delta": piece, "logprobs": []})));
            for part in items(&item["content"]) {
                let blank =
                    if part["type"] == "refusal" { json!({"refusal": ""}) } else { json!({"text": ""}) };
                self.send(event("content_part.added", with(&place, json!({"part": with(part, blank)}))));
                self.say(&part["text"], |word| delta("output_text.delta", word));
                self.spell(&part["refusal"], |piece| delta("refusal.delta", piece));
            }
            self.spell(&item["arguments"], |piece| delta("function_call_arguments.delta", piece));
            self.send(event("output_item.done", json!({"output_index": index, "item": item})));
        }
        self.send(event(whole["status"].as_str().unwrap_or_default(), json!({"response": whole})));
    }

    fn anthropic(&mut self, whole: &Value) {
        let counts = &whole["usage"];
        let usage = with(counts, json!({"output_tokens": 1, "output_tokens_details": null}));
        let empty = json!({"content": [], "stop_reason": null, "stop_details": null, "usage": usage});
        self.send(json!({"type": "message_start", "message": with(whole, empty)}));
        self.send(json!({"type": "ping"}));
        for (index, block) in items(&whole["content"]).iter().enumerate() {
            let delta = |name: &str, field: &str, piece: &str| json!({"type": "content_block_delta", "index": index, "delta": {"type": name, field: piece}});
            let blank = match block["type"].as_str() {
                Some("text") => json!({"text": ""}),
                Some("thinking") => json!({"thinking": "", "signature": ""}),
                _ => json!({"input": {}}),
            };
            self.send(
                json!({"type": "content_block_start", "index": index, "content_block": with(block, blank)}),
            );
            self.say(&block["text"], |word| delta("text_delta", "text", word));
            self.spell(&block["thinking"], |piece| delta("thinking_delta", "thinking", piece));
            if let Some(signature) = block["signature"].as_str() {
                self.send(delta("signature_delta", "signature", signature));
            }
            let input = json!(block.get("input").map(Value::to_string));
            self.spell(&input, |piece| delta("input_json_delta", "partial_json", piece));
            self.send(json!({"type": "content_block_stop", "index": index}));
        }
        let ending = json!({"stop_reason": whole["stop_reason"], "stop_details": whole["stop_details"]});
        let usage = json!({
            "input_tokens": null,
            "output_tokens": counts["output_tokens"],
            "output_tokens_details": counts["output_tokens_details"],
        });
        self.send(json!({"type": "message_delta", "delta": ending, "usage": usage}));
        self.send(json!({"type": "message_stop"}));
    }

    fn gemini(&mut self, whole: &Value) {
        let candidate = |part: Value| json!({"index": 0, "content": {"role": "model", "parts": [part]}});
        let usage = json!({"promptTokenCount": whole["usageMetadata"]["promptTokenCount"]});
        let chunk = |part: Value| json!({"candidates": [candidate(part)], "usageMetadata": usage});
        let said = &whole["candidates"][0];
        for part in items(&said["content"]["parts"]) {
            let piece = |text: &str| chunk(with(part, json!({"text": text})));
            match part.get("text") {
                Some(text) if part["thought"] == true => self.spell(text, piece),
                Some(text) => self.say(text, piece),
                None => self.send(chunk(part.clone())),
            }
        }
        self.send(with(whole, json!({"candidates": [with(said, candidate(json!({"text": ""})))]})));
    }
}

/// An object, with some of its fields replaced.
fn with(object: &Value, changes: Value) -> Value {
    let fields = |object: &Value| object.as_object().cloned().unwrap_or_default();
    Value::Object(fields(object).into_iter().chain(fields(&changes)).collect())
}
