//! What each provider is sent, and what is made of its answers.

use errand_model::{Ending, ProviderType::*, Thinking, Usage};

use crate::*;

#[tokio::test]
async fn every_provider_gets_the_prompt_and_counts_tokens_once() {
    for provider_type in ProviderType::ALL {
        let rig =
            Rig::playing(provider_type, Play::json(json!({"good": true})).usage(1000, 50, 800).reasoning(30));
        let mut request = with_schema(verdict_schema());
        request.messages.splice(0..0, [Message::user("Awful"), Message::assistant("{\"good\":false}")]);
        let reply = rig.ask(&request).await.unwrap();
        assert_eq!((&*reply.text, reply.ending, reply.replay), ("{\"good\":true}", Ending::Complete, None));
        let cache_write_tokens = if provider_type == ProviderType::Anthropic { 100 } else { 0 };
        let usage = Usage {
            input_tokens: 1000,
            output_tokens: 50,
            cached_tokens: 800,
            reasoning_tokens: 30,
            cache_write_tokens,
        };
        assert_eq!(reply.usage, usage, "{provider_type}");

        let call = rig.last_call();
        assert_eq!((&*call.model, &*call.instructions), ("mock", "Judge the review."), "{provider_type}");
        assert_eq!(call.messages, ["Awful", "{\"good\":false}", "Great \"shoes\""]);
        assert_eq!((call.schema, call.api_key.as_deref()), (Some(verdict_schema()), Some(KEY)));
        for unasked in ["temperature", "think", "reasoning", "tools", "null"] {
            assert!(!call.body.to_string().contains(unasked), "{provider_type} was sent {unasked}");
        }
        assert_eq!(rig.hosted.list_models().await.unwrap(), ["mock", "mock-large"], "{provider_type}");
    }
}

#[tokio::test]
async fn thinking_and_temperature_go_where_each_provider_wants_them() {
    for (provider_type, thinking, level, temperature) in [
        (OpenaiCompatible, "/reasoning_effort", "high", "/temperature"),
        (Databricks, "/reasoning_effort", "high", "/temperature"),
        (Openai, "/reasoning/effort", "high", "/temperature"),
        (Azure, "/reasoning/effort", "high", "/temperature"),
        (Anthropic, "/output_config/effort", "high", "/temperature"),
        (Gemini, "/generationConfig/thinkingConfig/thinkingLevel", "HIGH", "/generationConfig/temperature"),
    ] {
        let rig = Rig::playing(provider_type, Play::text("ok"));
        rig.ask(&Request { thinking: Some(Thinking::High), temperature: Some(0.5), ..request() })
            .await
            .unwrap();
        let body = rig.last_call().body;
        assert_eq!(
            (body.pointer(thinking), body.pointer(temperature)),
            (Some(&json!(level)), Some(&json!(0.5)))
        );
    }
}

#[tokio::test]
async fn a_temperature_takes_the_anthropic_version_that_has_one() {
    let rig = Rig::playing(Anthropic, Play::text("ok"));
    for (temperature, version) in [(None, "2026-10-21"), (Some(0.0), "2023-06-01")] {
        rig.ask(&Request { temperature, ..request() }).await.unwrap();
        assert_eq!(rig.last_call().header("anthropic-version"), Some(version));
    }
}

#[tokio::test]
async fn azure_with_a_dated_version_calls_the_deployment() {
    let server = ModelServer::start(|_| Play::text("ok"));
    let hosted =
        Hosted::new(Connection { api_version: Some("2024-10-21".into()), ..connection(Azure, &server) });
    assert_eq!(hosted.unwrap().model("prod").complete(&request()).await.unwrap().text, "ok");
    let call = &server.calls()[0];
    assert_eq!(call.path, "/openai/deployments/prod/chat/completions?api-version=2024-10-21");
    assert_eq!((call.header("api-key"), &call.body["max_completion_tokens"]), (Some(KEY), &json!(4096)));
}

#[tokio::test]
async fn a_tool_turn_goes_back_signed_to_its_own_model_only() {
    for provider_type in ProviderType::ALL {
        let rig = Rig::new(provider_type, refund_script);
        let reply = rig.ask(&with_tools()).await.unwrap();
        let asked: Vec<_> =
            reply.tool_calls.iter().map(|call| (&*call.name, call.arguments.clone())).collect();
        assert_eq!(asked, [("refund", json!({"order": "A"})), ("refund", json!({"order": "B"}))]);
        assert_ne!(reply.tool_calls[0].id, reply.tool_calls[1].id);

        // A run that resumes reads its turns back from the log.
        let mut next = with_results(with_tools(), reply);
        next.messages = serde_json::from_str(&serde_json::to_string(&next.messages).unwrap()).unwrap();
        for (model, signed) in [("mock", true), ("backup", false)] {
            assert_eq!(rig.hosted.model(model).complete(&next).await.unwrap().text, "{\"good\":true}");
            let call = rig.last_call();
            assert_eq!(call.tool_results, ["done \"A\"", "done \"B\""]);
            assert_eq!(call.body.to_string().contains("c2lnbmVk"), signed, "{provider_type} {model}");
            if let Anthropic | Gemini = provider_type {
                let turns = call.body.get("messages").unwrap_or(&call.body["contents"]);
                assert_eq!(turns.as_array().unwrap().len(), 3, "parallel results share a turn");
            }
        }
    }
}

#[tokio::test]
async fn a_schema_that_would_stifle_tools_travels_in_the_prompt() {
    for provider_type in ProviderType::ALL {
        let rig = Rig::new(provider_type, refund_script);
        rig.ask(&with_tools()).await.unwrap();
        let (call, in_prompt) = (rig.last_call(), matches!(provider_type, OpenaiCompatible | Databricks));
        assert_eq!((call.schema.is_none(), call.instructions.contains("\"good\"")), (in_prompt, in_prompt));
    }
}

#[tokio::test]
async fn refusals_and_cut_answers_are_not_complete() {
    for provider_type in ProviderType::ALL {
        let reply = Rig::playing(provider_type, Play::refusal()).ask(&request()).await.unwrap();
        assert!(reply.ending == Ending::Refused && !reply.text.is_empty(), "{provider_type}");
        assert_eq!(reply.usage.input_tokens, 100);
        let reply = Rig::playing(provider_type, Play::cut_short("{\"go")).ask(&request()).await.unwrap();
        assert_eq!((reply.ending, &*reply.text), (Ending::CutShort, "{\"go"), "{provider_type}");
    }
}

#[tokio::test]
async fn odd_answers_are_read_for_what_they_are() {
    use Ending::{Complete, CutShort, Refused};
    let chat = |content: Value, finish: Value| json!({"choices": [{"message": {"content": content}, "finish_reason": finish}]});
    let said = |text: &str| chat(text.into(), "stop".into());
    let message = |phase: &str| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": phase}]});
    let tool_use = json!({"type": "tool_use", "id": "1", "name": "refund", "input": {}});
    for (provider_type, body, ending, text) in [
        (OpenaiCompatible, said("\n<think>a\nb</think>\n\nyes"), Complete, "yes"),
        (OpenaiCompatible, said("a\n</think>\n\nyes"), Complete, "yes"),
        (
            OpenaiCompatible,
            said("{\"tag\":\"<think>a</think>\"}"),
            Complete,
            "{\"tag\":\"<think>a</think>\"}",
        ),
        (OpenaiCompatible, chat("<think>on and on".into(), "length".into()), CutShort, ""),
        (OpenaiCompatible, chat("yes".into(), Value::Null), Complete, "yes"),
        (OpenaiCompatible, chat("ye".into(), "abort".into()), CutShort, "ye"),
        (OpenaiCompatible, json!({"choices": [], "error": null}), Complete, ""),
        (
            Databricks,
            chat(json!([{"type": "reasoning", "text": "a"}, {"type": "text", "text": "yes"}]), "stop".into()),
            Complete,
            "yes",
        ),
        (
            Openai,
            json!({"output": [message("commentary"), message("final_answer")]}),
            Complete,
            "final_answer",
        ),
        (Anthropic, json!({"content": [tool_use], "stop_reason": "schema_enforcement_failed"}), CutShort, ""),
        (
            Gemini,
            json!({"promptFeedback": {"blockReason": "SAFETY"}}),
            Refused,
            "the provider blocked the prompt: SAFETY",
        ),
        (Gemini, json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}), CutShort, ""),
    ] {
        let reply =
            Rig::playing(provider_type, Play::raw(200, &body.to_string())).ask(&request()).await.unwrap();
        assert_eq!((reply.ending, &*reply.text, reply.tool_calls.len()), (ending, text, 0), "{body}");
    }
}

#[tokio::test]
async fn a_malformed_tool_call_can_still_be_answered() {
    let call = json!({"function": {"name": "refund", "arguments": "{\"order"}});
    let body = json!({"choices": [{"message": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]});
    let rig = Rig::playing(OpenaiCompatible, Play::raw(200, &body.to_string()));
    let reply = rig.ask(&with_tools()).await.unwrap();
    assert_eq!(reply.tool_calls[0].arguments, "{\"order");

    rig.ask(&with_results(with_tools(), reply)).await.unwrap();
    let turns = &rig.last_call().body["messages"];
    assert!(
        turns[3]["tool_call_id"].is_string() && turns[3]["tool_call_id"] == turns[2]["tool_calls"][0]["id"]
    );
}

#[tokio::test]
async fn only_instructions_that_recur_stay_marked_for_the_cache() {
    for (provider_type, mark) in
        [(Anthropic, "cache_control"), (Databricks, "cache_control"), (Openai, "prompt_cache_breakpoint")]
    {
        let rig = Rig::playing(provider_type, Play::text("ok"));
        let mut marked = Vec::new();
        for row in (0..20).chain([19]) {
            let instructions = format!("{}Row {row}.", "A long rule. ".repeat(400));
            rig.ask(&Request { instructions: instructions.clone(), ..request() }).await.unwrap();
            assert_eq!(rig.last_call().instructions, instructions);
            marked.push(rig.last_call().body.to_string().contains(mark));
        }
        assert_eq!((marked[0], marked[19], marked[20]), (true, false, true), "{provider_type}");
    }
}

#[tokio::test]
async fn writes_to_a_cache_are_counted_wherever_a_provider_reports_them() {
    let chat =
        |usage| json!({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": usage});
    let details = json!({"cached_tokens": 0, "cache_write_tokens": 7});
    let usage = json!({"input_tokens": 9, "input_tokens_details": details});
    for (provider_type, body) in [
        (ProviderType::Openai, json!({"status": "completed", "output": [], "usage": usage})),
        (ProviderType::OpenaiCompatible, chat(json!({"prompt_tokens": 9, "prompt_tokens_details": details}))),
        (ProviderType::Databricks, chat(json!({"prompt_tokens": 9, "cache_creation_input_tokens": 7}))),
    ] {
        let reply = Rig::playing(provider_type, Play::raw(200, &body.to_string())).ask(&request()).await;
        assert_eq!(reply.unwrap().usage.cache_write_tokens, 7, "{provider_type}");
    }
}
