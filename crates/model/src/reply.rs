//! What a model answered, and what that used.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ToolCall;

/// A finished call. The text has not been checked against the schema.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// The answer without any reasoning; for a refusal, the stated cause.
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// Set with `tool_calls`: see [`crate::Message::Assistant`].
    pub replay: Option<Value>,
    pub ending: Ending,
    /// Whether a text or list that ran on was ended for the model, where the schema allowed.
    pub shortened: bool,
    pub usage: Usage,
    /// The time that counts toward the timeout, which leaves out any wait for a slot.
    pub elapsed: Duration,
}

/// Why the model stopped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Complete,
    /// It ran out of output tokens, or stopped for a reason that is not known to be good.
    CutShort,
    /// It refused, or a safety filter blocked the prompt or the answer.
    Refused,
}

/// Token counts. Cached and reasoning tokens are parts of the two totals, never additions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Tokens")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    pub reasoning_tokens: u64,
    /// The part of the input that was written to a cache. Only the cost keeps a record of it.
    #[serde(skip)]
    pub cache_write_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cached_tokens += other.cached_tokens;
        self.reasoning_tokens += other.reasoning_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
    }
}
