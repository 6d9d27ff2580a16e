//! A call to a model, in no provider's wire format.

use std::{sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Sink;

/// Everything that one call sends.
#[derive(Debug, Clone)]
pub struct Request {
    /// The system prompt.
    pub instructions: String,
    /// Worked examples, then the input, then any later turns.
    pub messages: Vec<Message>,
    /// The JSON Schema of the answer, with an object at its root. `None` asks for plain text.
    /// Calls of one agent version share one `Arc`.
    pub schema: Option<Arc<Value>>,
    pub tools: Vec<ToolSpec>,
    /// `None` leaves the provider's default; the built-in model then does not think.
    pub thinking: Option<Thinking>,
    pub temperature: Option<f64>,
    /// Counts reasoning tokens too.
    pub max_output_tokens: u32,
    pub timeout: Duration,
    /// With one, the reply is streamed.
    pub sink: Option<Sink>,
}

/// One turn after the instructions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        content: String,
    },
    Assistant {
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
        /// The provider's own form of the turn, with its signatures, to be sent back unchanged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        replay: Option<Value>,
    },
    Tool {
        call_id: String,
        name: String,
        content: String,
    },
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Self::User { content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self::Assistant { content: content.into(), tool_calls: Vec::new(), replay: None }
    }

    pub fn content(&self) -> &str {
        let (Self::User { content } | Self::Assistant { content, .. } | Self::Tool { content, .. }) = self;
        content
    }
}

/// A tool that the model may call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ToolOffer")]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

/// A model's wish to call a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

/// How long a model may reason before it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    Minimal,
    Low,
    Medium,
    High,
}
