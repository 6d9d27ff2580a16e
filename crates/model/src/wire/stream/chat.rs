//! Chat Completions' chunks, with the liberties that compatible servers take.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value, json};

use super::{Fold, take};
use crate::wire::chat::{OPEN_THOUGHT, without_reasoning};

/// The fields that come in pieces. Any other is whole each time that it is sent.
const PIECEMEAL: &[&str] =
    &["arguments", "refusal", "reasoning", "reasoning_content", "summary", "text", "thinking"];
/// How many entries of a list may be growing at once.
const INTERLEAVED: usize = 128;

pub(super) struct Completion<'a> {
    /// The message, without its content.
    message: Value,
    text: String,
    /// Content that is not text, such as signed reasoning.
    blocks: Vec<Value>,
    finish: Option<String>,
    usage: Value,
    is_done: bool,
    /// Where a chat template opens the reasoning itself, only the closing tag tells it from an answer.
    /// Of a model that is known to write that way, nothing is shown before that tag, unless the server
    /// has sent the reasoning apart.
    reasons_unmarked: &'a AtomicBool,
}

impl<'a> Completion<'a> {
    pub fn new(reasons_unmarked: &'a AtomicBool) -> Self {
        Self {
            message: Value::Null,
            text: String::new(),
            blocks: Vec::new(),
            finish: None,
            usage: Value::Null,
            is_done: false,
            reasons_unmarked,
        }
    }

    fn add_content(&mut self, content: Value) {
        let Value::Array(blocks) = content else { return self.text.extend(content.as_str()) };
        for block in blocks {
            match block["text"].as_str() {
                Some(text) if block["type"] == "text" => self.text.push_str(text),
                _ => add_entry(&mut self.blocks, block),
            }
        }
    }
}

impl Fold for Completion<'_> {
    fn add(&mut self, mut chunk: Value) -> bool {
        if let mut delta @ Value::Object(_) = take(&mut chunk, "/choices/0/delta") {
            self.add_content(take(&mut delta, "/content"));
            merge(&mut self.message, "", delta);
        }
        if let Some(finish) = chunk["choices"][0]["finish_reason"].as_str().filter(|why| !why.is_empty()) {
            self.finish = Some(finish.to_owned());
        }
        merge(&mut self.usage, "", take(&mut chunk, "/usage"));
        false
    }

    fn ends_at(&mut self, data: &str) -> bool {
        self.is_done = data == "[DONE]";
        self.is_done
    }

    fn visible(&self) -> &str {
        let (start, answer) = (self.text.trim_start(), without_reasoning(&self.text));
        let is_all_answer = answer.len() == self.text.len();
        if !is_all_answer && !start.starts_with(OPEN_THOUGHT) {
            self.reasons_unmarked.store(true, Relaxed);
        }
        let has = |field: &str| self.message[field].as_str().is_some_and(|text| !text.is_empty());
        let is_unparsed = || !has("reasoning") && !has("reasoning_content") && self.blocks.is_empty();
        let may_be_reasoning =
            OPEN_THOUGHT.starts_with(start) || (self.reasons_unmarked.load(Relaxed) && is_unparsed());
        if is_all_answer && may_be_reasoning { "" } else { answer }
    }

    fn whole(&mut self) -> Option<Value> {
        if self.finish.is_none() && !(self.is_done && self.message.is_object()) {
            return None;
        }
        let text = Some(&self.text).filter(|text| !text.is_empty());
        self.message["content"] = if self.blocks.is_empty() {
            json!(text)
        } else {
            self.blocks.drain(..).chain(text.map(|text| json!({"type": "text", "text": text}))).collect()
        };
        let calls = self.message["tool_calls"].as_array_mut().into_iter().flatten();
        for call in calls.filter_map(Value::as_object_mut) {
            call.shift_remove("index");
        }
        let choice = json!({"message": self.message, "finish_reason": self.finish});
        Some(json!({"choices": [choice], "usage": self.usage}))
    }
}

fn merge(whole: &mut Value, field: &str, piece: Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) if PIECEMEAL.contains(&field) || more.is_empty() => {
            text.push_str(&more);
        }
        (Value::Object(fields), Value::Object(pieces)) => {
            for (field, piece) in pieces.into_iter().filter(|(_, piece)| !piece.is_null()) {
                merge(fields.entry(&field).or_insert(Value::Null), &field, piece);
            }
        }
        (Value::Array(list), Value::Array(pieces)) => {
            pieces.into_iter().for_each(|piece| add_entry(list, piece));
        }
        // Even the first chunk may hold several pieces of one entry.
        (whole, piece @ (Value::Object(_) | Value::Array(_))) => {
            *whole = if piece.is_object() { json!({}) } else { json!([]) };
            merge(whole, field, piece);
        }
        (whole, piece) => *whole = piece,
    }
}

/// A piece goes on with the entry of its `index`, or with the last. Some servers give no index, or
/// the same one to every entry, so one that is plainly another thing starts a new entry.
fn add_entry(list: &mut Vec<Value>, piece: Value) {
    let index = &piece["index"];
    let mut open = list.iter_mut().rev().take(INTERLEAVED);
    let entry = open.find(|entry| index.is_null() || entry["index"] == *index);
    let is_given = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let differs = |entry: &Value| {
        let clash =
            |field: &&str| is_given(&entry[field]) && is_given(&piece[field]) && entry[field] != piece[field];
        ["id", "type", "data"].iter().any(clash)
    };
    let is_unnumbered_call =
        index.is_null() && !is_given(&piece["id"]) && is_given(&piece["function"]["name"]);
    match entry.filter(|entry| piece.is_object() && !is_unnumbered_call && !differs(entry)) {
        Some(entry) => merge(entry, "", piece),
        None => list.push(piece),
    }
}
