//! Errand as its own MCP server. tests/mcp has the official SDK on the other side.

use errand_access::Scope;
use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{assert_fails, attempt};
use crate::harness::{Api, send};

on_both_databases! {
    async fn published_agents_are_tools_for_whoever_may_start_runs(scratch: &Scratch) {
        let model = ModelServer::start(|call| if call.input.contains("rude") { Play::refusal() } else { Play::json(json!({"glad": true})) });
        let server = Api::start(scratch).await;
        server.connect(&model).await;
        server.apply("
{kind: agent, name: judge, description: Judges., model: mock/m, instructions: Judge., inputs: {text: required},
 output: {fields: {glad: boolean}}}
---
{kind: agent, name: resting, model: mock/m, instructions: Rest.}").await;
        server.put("/definitions/agent/resting/state", json!({"state": "paused"})).await.ok();

        let host = server.app.address.to_string();
        let client = Api::start_allowing(scratch, Options::default(), Clock::default(), vec![host.clone()]).await;
        let connect = async |scope| {
            let (key, url) = (server.key_with(&[scope]).await, &server.url);
            client.apply(&format!("
{{kind: credential, name: errand, hosts: ['{host}'], secret: {key}}}
---
{{kind: tool, name: far, type: mcp, url: '{url}/api/v1/mcp', credential: errand}}")).await;
            client.post("/tools/far/offers", json!({})).await
        };
        assert!(connect(Scope::RunsRead).await.refused(422).contains("the MCP server"));
        let parameters = json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
        assert_eq!(
            connect(Scope::RunsStart).await.ok()["items"],
            json!([{"name": "far_judge", "description": "Judges.", "parameters": parameters, "changes": true}])
        );
        let judge = async |text| attempt(&client, "far", json!({"tool": "far_judge", "arguments": {"text": text}})).await;
        assert_eq!(judge("Lovely.").await, r#"{"glad":true}"#);
        assert_fails(&judge("rude").await, "(refused)");
        assert_eq!(server.get("/runs").await.ok()["items"][0]["source"], "mcp");
        send(server.request(Method::POST, "/mcp").json(&json!({}))).await.refused(406);
        let malformed = server.request(Method::POST, "/mcp").header("accept", "application/json, text/event-stream");
        assert_eq!(malformed.json(&json!({})).send().await.unwrap().status(), 400);

        client.apply("{kind: tool, name: local, type: mcp, server: sh}").await;
        assert!(client.post("/tools/local/offers", json!({})).await.refused(422).contains("--mcp-servers"));
        client.stop().await;
        server.stop().await;
    }
}
