//! Hosted providers against the scripted server, and the gate in simulated time.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod calls;
mod embeddings;
mod failures;
mod gate;
mod negotiation;
mod official;
mod schemas;
mod streaming;

use std::{sync::Arc, time::Duration};

use errand_model::{Connection, Hosted, Message, ModelError, ProviderType, Reply, Request, ToolSpec};
use errand_testkit::{Call, ModelServer, Play};
use serde_json::{Value, json};

const KEY: &str = "sk-test-0123456789";

/// A provider of one type, and the scripted server behind it.
struct Rig {
    server: ModelServer,
    hosted: Hosted,
}

impl Rig {
    fn new(provider_type: ProviderType, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let server = ModelServer::start(script);
        Self { hosted: Hosted::new(connection(provider_type, &server)).unwrap(), server }
    }

    fn playing(provider_type: ProviderType, play: Play) -> Self {
        Self::new(provider_type, move |_| play.clone())
    }

    async fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.hosted.model("mock").complete(request).await
    }

    fn last_call(&self) -> Call {
        self.server.calls().pop().unwrap()
    }
}

fn connection(provider_type: ProviderType, server: &ModelServer) -> Connection {
    let base_url = Some(server.base_url(provider_type.as_str()));
    Connection { provider_type, base_url, api_key: Some(format!("{KEY}\n")), api_version: None }
}

fn request() -> Request {
    Request {
        instructions: "Judge the review.".into(),
        messages: vec![Message::user("Great \"shoes\"")],
        schema: None,
        tools: Vec::new(),
        thinking: None,
        temperature: None,
        max_output_tokens: 4096,
        timeout: Duration::from_secs(60),
        sink: None,
    }
}

fn with_schema(schema: Value) -> Request {
    Request { schema: Some(Arc::new(schema)), ..request() }
}

fn verdict_schema() -> Value {
    json!({"type": "object", "properties": {"good": {"type": "boolean"}}, "required": ["good"], "additionalProperties": false})
}

fn with_tools() -> Request {
    let parameters = json!({"type": "object", "properties": {"order": {"type": "string"}}});
    let tool = ToolSpec { name: "refund".into(), description: "Refunds an order.".into(), parameters };
    Request { tools: vec![tool], ..with_schema(verdict_schema()) }
}

/// Asks for two refunds, and then answers.
fn refund_script(call: &Call) -> Play {
    if call.tools.is_empty() || !call.tool_results.is_empty() {
        return Play::json(json!({"good": true}));
    }
    Play::tool_calls([("refund", json!({"order": "A"})), ("refund", json!({"order": "B"}))])
}

/// The request that follows a reply with tool calls.
fn with_results(mut request: Request, reply: Reply) -> Request {
    let results: Vec<_> = (reply.tool_calls.iter())
        .map(|call| Message::Tool {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: format!("done {}", call.arguments["order"]),
        })
        .collect();
    request.messages.push(Message::Assistant {
        content: reply.text,
        tool_calls: reply.tool_calls,
        replay: reply.replay,
    });
    request.messages.extend(results);
    request
}
