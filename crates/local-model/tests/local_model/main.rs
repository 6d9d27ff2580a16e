//! The built-in model through its public surface.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod answering;
mod calling;
mod embedding;
mod hub;
mod loading;
mod streaming;

use std::{sync::Arc, time::Duration};

use errand_model::{Message, Request};
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A request for an object with all of `fields`, or for plain text when they are null.
fn request(instructions: &str, input: &str, fields: Value) -> Request {
    let names = fields.as_object().map(|fields| fields.keys().collect::<Vec<_>>());
    Request {
        instructions: instructions.to_owned(),
        messages: vec![Message::user(input)],
        schema: names
            .map(|names| Arc::new(json!({"type": "object", "properties": fields, "required": names}))),
        tools: Vec::new(),
        thinking: None,
        temperature: None,
        max_output_tokens: 1024,
        timeout: Duration::from_secs(120),
        sink: None,
    }
}
