//! A model that turns down a setting is asked another way, and that way is remembered.

use errand_model::{ProviderType::*, Thinking};

use crate::*;

/// Complains as long as the body holds any of `unwanted`.
fn picky(provider_type: ProviderType, unwanted: &'static [&str], complaint: &'static str) -> Rig {
    Rig::new(provider_type, move |call| {
        let body = call.body.to_string();
        if unwanted.iter().any(|text| body.contains(text)) {
            Play::bad_request(complaint)
        } else {
            Play::text("ok")
        }
    })
}

/// The body that was taken, having checked that the next call goes straight to it.
async fn settled(rig: Rig, request: Request) -> Value {
    rig.ask(&request).await.unwrap();
    let calls = rig.server.call_count();
    rig.ask(&request).await.unwrap();
    assert!(calls > 1 && rig.server.call_count() == calls + 1);
    rig.last_call().body
}

fn thinking(level: Thinking) -> Request {
    Request { thinking: Some(level), ..request() }
}

#[tokio::test]
async fn a_thinking_level_becomes_the_nearest_that_the_model_has() {
    let rig = picky(Openai, &["minimal", "none"], "Unsupported value for 'reasoning.effort'.");
    assert_eq!(settled(rig, thinking(Thinking::Minimal)).await["reasoning"]["effort"], "low");

    let rig = picky(Anthropic, &["adaptive"], "adaptive thinking is not supported on this model");
    let body = settled(rig, thinking(Thinking::High)).await;
    assert_eq!(body["thinking"], json!({"type": "enabled", "budget_tokens": 2048}));
    assert_eq!(body.get("output_config"), None);

    let rig = picky(Gemini, &["thinkingLevel"], "Thinking level is not supported for this model.");
    let body = settled(rig, thinking(Thinking::Low)).await;
    assert_eq!(body["generationConfig"]["thinkingConfig"], json!({"thinkingBudget": 1024}));

    let rig = picky(OpenaiCompatible, &["reasoning_effort"], "\"mock\" does not support thinking");
    assert_eq!(settled(rig, thinking(Thinking::Low)).await.get("reasoning_effort"), None);
}

#[tokio::test]
async fn other_settings_give_way_one_at_a_time() {
    let rig = picky(Openai, &["temperature"], "Unsupported parameter: 'temperature'.");
    let body = settled(rig, Request { temperature: Some(0.2), ..thinking(Thinking::Low) }).await;
    assert_eq!((body.get("temperature"), &body["reasoning"]["effort"]), (None, &json!("low")));

    let rig = picky(OpenaiCompatible, &["max_tokens"], "Use 'max_completion_tokens' instead.");
    assert_eq!(settled(rig, request()).await["max_completion_tokens"], 4096);

    let rig = picky(OpenaiCompatible, &["json_schema"], "This response_format type is unavailable now");
    let body = settled(rig, with_schema(verdict_schema())).await;
    assert!(body["messages"][0]["content"].as_str().unwrap().ends_with(&verdict_schema().to_string()));

    let rig =
        picky(Openai, &["prompt_cache_breakpoint"], "prompt_cache_breakpoint is not supported on this model");
    let instructions = "A long rule. ".repeat(400);
    assert_eq!(
        settled(rig, Request { instructions: instructions.clone(), ..request() }).await["instructions"],
        instructions
    );
}

#[tokio::test]
async fn a_concession_that_did_not_help_is_forgotten() {
    let rig = picky(Openai, &["bad row"], "Something about reasoning.");
    let bad = Request { messages: vec![Message::user("bad row")], ..thinking(Thinking::High) };
    assert!(matches!(rig.ask(&bad).await, Err(ModelError::Rejected(_))));
    rig.ask(&thinking(Thinking::High)).await.unwrap();
    assert_eq!(rig.last_call().body["reasoning"]["effort"], "high");
}
