//! Tool calls: valid from any weights, and sensible from the real SmolLM2.

use errand_local_model::Loader;
use errand_model::{Ending, Message, ModelLoader, Reply, Request, ToolSpec};
use serde_json::{Value, json};

use crate::{FIXTURES, request};

fn tool(name: &str, description: &str, parameters: Value) -> ToolSpec {
    ToolSpec { name: name.into(), description: description.into(), parameters }
}

fn go_on(request: &mut Request, reply: Reply, result: &str) {
    let call = reply.tool_calls[0].clone();
    request.messages.push(Message::Assistant {
        content: reply.text,
        tool_calls: reply.tool_calls,
        replay: None,
    });
    request.messages.push(Message::Tool { call_id: call.id, name: call.name, content: result.into() });
}

/// The weights are random, and one template refuses the role `tool`.
#[tokio::test]
async fn every_step_is_a_valid_call_or_the_answer() {
    let sizes = json!({"properties": {"s": {"$ref": "#/$defs/s"}}, "required": ["s"], "$defs": {"s": {"enum": [1, 2]}}});
    for fixture in ["tiny-llama3", "tiny-qwen3"] {
        let model = Loader::new(|_| {}).load(&format!("{FIXTURES}/{fixture}")).await.unwrap();
        let (mut calls, mut answers) = (0, 0);
        for _ in 0..30 {
            let mut request = Request {
                tools: vec![tool("fit", "", sizes.clone()), tool("fits", "", json!({"properties": {}}))],
                temperature: Some(1000.0),
                max_output_tokens: 100,
                ..request("", "hi", json!({"ok": {"type": "boolean"}}))
            };
            for _ in 0..2 {
                let reply = model.complete(&request).await.unwrap();
                assert_eq!(reply.ending, Ending::Complete, "{reply:?}");
                let Some(call) = reply.tool_calls.first() else {
                    assert!([r#"{"ok": true}"#, r#"{"ok": false}"#].contains(&&*reply.text), "{reply:?}");
                    answers += 1;
                    break;
                };
                let valid = [json!(["fit", {"s": 1}]), json!(["fit", {"s": 2}]), json!(["fits", {}])];
                assert!(
                    valid.contains(&json!([call.name, call.arguments])) && reply.text.is_empty(),
                    "{reply:?}"
                );
                calls += 1;
                go_on(&mut request, reply, "yes");
            }
        }
        assert!(calls > 0 && answers > 0, "{fixture}: {calls} calls, {answers} answers");
    }
}

#[tokio::test]
async fn smollm2_calls_a_tool_and_answers_from_its_result() {
    let model = Loader::new(|_| {}).load("HuggingFaceTB/SmolLM2-135M-Instruct").await.unwrap();
    let city = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let sky = json!({"weather": {"enum": ["sunny", "rainy", "snowy"]}});
    for weather in ["rainy", "snowy"] {
        let mut request =
            request("Look up the weather, then report it.", "What is the weather in Paris?", sky.clone());
        request.tools = vec![tool("get_weather", "Gives the weather in a city.", city.clone())];
        let reply = model.complete(&request).await.unwrap();
        assert_eq!(
            json!(reply.tool_calls),
            json!([{"id": "call_1", "name": "get_weather", "arguments": {"city": "Paris"}}])
        );

        go_on(&mut request, reply, &format!("It is {weather} in Paris."));
        let reply = model.complete(&request).await.unwrap();
        assert_eq!(reply.text, format!(r#"{{"weather": "{weather}"}}"#), "{reply:?}");
    }
}
