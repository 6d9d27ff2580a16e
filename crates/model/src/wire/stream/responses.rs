//! The Responses API's events. The last holds the whole response, so deltas are only for showing.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Fold, take};
use crate::wire::items;

#[derive(Default)]
pub(super) struct Response {
    text: String,
    /// The places of messages that are no part of the answer.
    commentary: BTreeSet<Option<u64>>,
    finished_items: Vec<Value>,
    last: Option<Value>,
}

impl Fold for Response {
    fn add(&mut self, mut event: Value) -> bool {
        let place = event["output_index"].as_u64();
        match take(&mut event, "/type").as_str().unwrap_or_default() {
            "response.output_item.added" if event["item"]["phase"] == "commentary" => {
                self.commentary.insert(place);
            }
            "response.output_text.delta" if !self.commentary.contains(&place) => {
                self.text.extend(event["delta"].as_str());
            }
            "response.output_item.done" => self.finished_items.push(take(&mut event, "/item")),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.last = Some(take(&mut event, "/response"));
            }
            _ => {}
        }
        self.last.is_some()
    }

    fn visible(&self) -> &str {
        &self.text
    }

    fn whole(&mut self) -> Option<Value> {
        let mut response = self.last.take().filter(Value::is_object)?;
        // The last event may leave out what the others have told.
        if items(&response["output"]).is_empty() {
            response["output"] = std::mem::take(&mut self.finished_items).into();
        }
        Some(response)
    }
}
