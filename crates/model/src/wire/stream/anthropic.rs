//! Anthropic's events: a message that starts empty, blocks that grow by deltas, and its ending.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::{Fold, append, take, update};

#[derive(Default)]
pub(super) struct Message {
    fields: Map<String, Value>,
    usage: Map<String, Value>,
    blocks: BTreeMap<u64, Block>,
    text: String,
    has_stopped: bool,
}

#[derive(Default)]
struct Block {
    fields: Map<String, Value>,
    /// A tool's arguments, which are JSON only once they are whole.
    input: String,
}

impl Fold for Message {
    fn add(&mut self, mut event: Value) -> bool {
        let index = event["index"].as_u64().unwrap_or(0);
        match take(&mut event, "/type").as_str().unwrap_or_default() {
            "message_start" => {
                update(&mut self.usage, take(&mut event, "/message/usage"));
                update(&mut self.fields, take(&mut event, "/message"));
            }
            "content_block_start" => {
                let block = take(&mut event, "/content_block");
                self.text.extend(block["text"].as_str().filter(|_| block["type"] == "text"));
                update(&mut self.blocks.entry(index).or_default().fields, block);
            }
            "content_block_delta" => self.grow(index, &event["delta"]),
            "message_delta" => {
                update(&mut self.usage, take(&mut event, "/usage"));
                update(&mut self.fields, take(&mut event, "/delta"));
            }
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
        self.has_stopped
    }

    fn visible(&self) -> &str {
        &self.text
    }

    fn whole(&mut self) -> Option<Value> {
        let Self { mut fields, usage, blocks, has_stopped, .. } = std::mem::take(self);
        fields.insert("content".into(), blocks.into_values().map(Block::whole).collect());
        fields.insert("usage".into(), usage.into());
        has_stopped.then(|| fields.into())
    }
}

impl Message {
    fn grow(&mut self, index: u64, delta: &Value) {
        let Some(block) = self.blocks.get_mut(&index) else { return };
        let field = match delta["type"].as_str() {
            Some("text_delta") => "text",
            Some("thinking_delta") => "thinking",
            Some("signature_delta") => {
                block.fields.insert("signature".into(), delta["signature"].clone());
                return;
            }
            Some("input_json_delta") => return block.input.extend(delta["partial_json"].as_str()),
            _ => return,
        };
        let more = delta[field].as_str().unwrap_or_default();
        append(block.fields.entry(field).or_insert(Value::Null), more);
        if field == "text" {
            self.text.push_str(more);
        }
    }
}

impl Block {
    fn whole(mut self) -> Value {
        if !self.input.is_empty() {
            let input = serde_json::from_str(&self.input).unwrap_or(Value::String(self.input));
            self.fields.insert("input".into(), input);
        }
        self.fields.into()
    }
}
