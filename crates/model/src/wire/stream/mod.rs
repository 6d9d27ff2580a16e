//! Folds the events of a streamed reply into the body that the call gets unstreamed, so that each
//! format has one reader.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use std::sync::atomic::AtomicBool;

use serde_json::{Value, json};

use super::Wire;

/// One format's response, as far as its events have told it.
trait Fold: Send {
    /// Returns whether that was the last event.
    fn add(&mut self, event: Value) -> bool;

    /// What a reader may see so far.
    fn visible(&self) -> &str;

    /// `None` if the provider never said that the response had ended.
    fn whole(&mut self) -> Option<Value>;

    /// Takes data that is not JSON, and returns whether it is the format's mark for the end.
    fn ends_at(&mut self, _data: &str) -> bool {
        false
    }
}

pub(crate) struct Transcript<'a> {
    fold: Box<dyn Fold + 'a>,
    /// An error that came in place of the rest.
    failure: Option<Value>,
    has_ended: bool,
}

impl<'a> Transcript<'a> {
    /// `reasons_unmarked` is what is known of the model: see [`chat::Completion`].
    pub fn new(wire: Wire, reasons_unmarked: &'a AtomicBool) -> Self {
        let fold: Box<dyn Fold> = match wire {
            Wire::Chat => Box::new(chat::Completion::new(reasons_unmarked)),
            Wire::Responses => Box::<responses::Response>::default(),
            Wire::Anthropic => Box::<anthropic::Message>::default(),
            Wire::Gemini => Box::<gemini::Response>::default(),
        };
        Self { fold, failure: None, has_ended: false }
    }

    /// Takes one event's data.
    pub fn add(&mut self, data: &str) {
        let data = data.trim();
        if self.has_ended || data.is_empty() {
            return;
        }
        let error = match serde_json::from_str::<Value>(data) {
            Ok(mut event) if !event["error"].is_null() => take(&mut event, "/error"),
            Ok(event) if event["type"] == "error" => event,
            Ok(event) => return self.has_ended = self.fold.add(event),
            Err(_) if self.fold.ends_at(data) => return self.has_ended = true,
            // To skip it could lose a part of the answer.
            Err(_) => json!("an event of the stream is not JSON"),
        };
        (self.failure, self.has_ended) = (Some(json!({"error": error})), true);
    }

    pub fn visible(&self) -> &str {
        self.fold.visible()
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// A reply or an error. `None` for a stream that was cut off.
    pub fn body(mut self) -> Option<Vec<u8>> {
        Some(self.failure.or_else(|| self.fold.whole())?.to_string().into_bytes())
    }
}

/// Null where there is no such place.
fn take(value: &mut Value, pointer: &str) -> Value {
    value.pointer_mut(pointer).map(Value::take).unwrap_or_default()
}

fn append(text: &mut Value, more: &str) {
    match text {
        Value::String(text) => text.push_str(more),
        _ => *text = more.into(),
    }
}

/// Later counts are totals, and leave out what has not changed.
fn update(whole: &mut serde_json::Map<String, Value>, newer: Value) {
    if let Value::Object(fields) = newer {
        whole.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
    }
}
