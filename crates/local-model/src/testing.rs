//! What the unit tests share.

use std::{sync::Arc, time::Duration};

use errand_model::{Message, Request};
use serde_json::Value;

use crate::{
    Report,
    files::{
        Files,
        quantized::{self, Quantized},
    },
    network::{Network, Precision},
};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn unheard() -> Report {
    Arc::new(|_| {})
}

/// `smollm2`, or a folder of the fixtures.
pub async fn files(name: &str) -> Files {
    let folder = format!("{FIXTURES}/{name}");
    let source = if name == "smollm2" { "HuggingFaceTB/SmolLM2-135M-Instruct" } else { &folder };
    Files::find(source, &unheard()).await.unwrap()
}

pub fn network(files: &Files, precision: Precision) -> Network {
    let weights = Quantized::open(files, precision, &quantized::folder().unwrap(), &unheard()).unwrap();
    Network::load(&files.config, &weights).unwrap()
}

pub fn request(input: &str, schema: Option<Value>) -> Request {
    Request {
        instructions: String::new(),
        messages: vec![Message::user(input)],
        schema: schema.map(Arc::new),
        tools: Vec::new(),
        thinking: None,
        temperature: None,
        max_output_tokens: 400,
        timeout: Duration::from_secs(60),
        sink: None,
    }
}
