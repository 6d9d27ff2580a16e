//! Gemini's events, each a response with the next parts. No event is marked as the last.

use serde_json::{Map, Value, json};

use super::{Fold, append, take, update};

#[derive(Default)]
pub(super) struct Response {
    parts: Vec<Value>,
    text: String,
    finish: Value,
    feedback: Map<String, Value>,
    usage: Map<String, Value>,
}

impl Fold for Response {
    fn add(&mut self, mut event: Value) -> bool {
        if let Value::Array(parts) = take(&mut event, "/candidates/0/content/parts") {
            parts.into_iter().for_each(|part| self.add_part(part));
        }
        if let finish @ Value::String(_) = take(&mut event, "/candidates/0/finishReason") {
            self.finish = finish;
        }
        update(&mut self.feedback, take(&mut event, "/promptFeedback"));
        update(&mut self.usage, take(&mut event, "/usageMetadata"));
        false
    }

    fn visible(&self) -> &str {
        &self.text
    }

    fn whole(&mut self) -> Option<Value> {
        (self.finish.is_string() || self.feedback.contains_key("blockReason")).then(|| {
            let candidate = json!({"content": {"parts": self.parts}, "finishReason": self.finish});
            json!({"candidates": [candidate], "promptFeedback": self.feedback, "usageMetadata": self.usage})
        })
    }
}

impl Response {
    fn add_part(&mut self, part: Value) {
        self.text.extend(part["text"].as_str().filter(|_| part["thought"] != true));
        match (self.parts.last_mut(), bare_text(&part)) {
            (_, Some("")) => {}
            (Some(last), Some(more)) if bare_text(last).is_some() && last["thought"] == part["thought"] => {
                append(&mut last["text"], more);
            }
            _ => self.parts.push(part),
        }
    }
}

/// A part with a signature must go back as it came, so it joins no other.
fn bare_text(part: &Value) -> Option<&str> {
    part["text"].as_str().filter(|_| part["thoughtSignature"].is_null())
}
