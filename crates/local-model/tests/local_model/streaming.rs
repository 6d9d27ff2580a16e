//! The real SmolLM2 shows its answer as it writes, and never a tool call.

use std::sync::{Arc, Mutex};

use errand_local_model::Loader;
use errand_model::{Message, Model, ModelLoader, Reply, Request, Sink, ToolSpec};
use serde_json::{Value, json};

use crate::request;

async fn streamed(model: &dyn Model, request: &Request) -> (Reply, Vec<String>) {
    let told = Arc::new(Mutex::new(Vec::new()));
    let list = told.clone();
    let sink = Some(Sink::new(move |text| list.lock().unwrap().push(text.to_owned())));
    let reply = model.complete(&Request { sink, ..request.clone() }).await.unwrap();
    (reply, told.lock().unwrap().clone())
}

#[tokio::test]
async fn the_answer_grows_with_or_without_tools() {
    let model = Loader::new(|_| {}).load("HuggingFaceTB/SmolLM2-135M-Instruct").await.unwrap();
    let grows = |(reply, told): (Reply, Vec<String>)| {
        assert!(told.len() > 1 && reply.text.starts_with(&told[0]), "{told:?}");
        assert_eq!(told.last(), Some(&reply.text));
    };
    let mut request =
        request("Look up the weather, then report it.", "What is the weather in Paris?", Value::Null);
    request.max_output_tokens = 60;
    grows(streamed(&*model, &request).await);

    let parameters =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    let description = "Gives the weather in a city.".into();
    request.tools = vec![ToolSpec { name: "get_weather".into(), description, parameters }];
    let (Reply { text: content, tool_calls, .. }, told) = streamed(&*model, &request).await;
    assert_eq!((tool_calls.len(), told.len()), (1, 0), "{content}");

    let (call_id, name) = (tool_calls[0].id.clone(), tool_calls[0].name.clone());
    request.messages.push(Message::Assistant { content, tool_calls, replay: None });
    request.messages.push(Message::Tool { call_id, name, content: "It is rainy in Paris.".into() });
    grows(streamed(&*model, &request).await);
}
