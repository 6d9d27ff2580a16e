//! Each type of tool, tried by hand and called by agents.

mod http;
mod mcp;
mod own_data;

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{ModelServer, PageServer, Play, database::Scratch};
use serde_json::{Value, json};

use crate::harness::Api;

async fn allowing(scratch: &Scratch, service: &PageServer) -> Api {
    Api::start_allowing(scratch, Options::default(), Clock::default(), vec![service.address()]).await
}

/// The result of a call, or its error after `failed: `.
async fn attempt(api: &Api, tool: &str, trial: Value) -> Value {
    let tried = api.post(&format!("/tools/{tool}/try"), trial).await.ok();
    if tried["succeeded"] == true {
        tried["result"].clone()
    } else {
        format!("failed: {}", tried["result"].as_str().unwrap()).into()
    }
}

async fn call(api: &Api, tool: &str, arguments: Value) -> Value {
    attempt(api, tool, json!({"arguments": arguments})).await
}

#[track_caller]
fn assert_fails(result: &Value, naming: &str) {
    assert!(
        result.as_str().is_some_and(|text| text.starts_with("failed: ") && text.contains(naming)),
        "{result}"
    );
}

/// The message with which a tool's definition is refused.
async fn fault(api: &Api, fields: &str) -> String {
    let yaml = format!("{{kind: tool, name: t, {fields}}}");
    api.post("/definitions/apply", json!({"yaml": yaml})).await.refused(422).to_owned()
}

/// A model that makes one call, and answers with its result.
fn relaying(tool: &'static str, arguments: Value) -> ModelServer {
    ModelServer::start(move |call| match call.tool_results.last() {
        Some(result) => Play::text(result),
        None => Play::tool_call(tool, arguments.clone()),
    })
}
