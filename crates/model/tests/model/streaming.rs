//! A streamed call shows its text as it grows, and ends as it would have unstreamed.

use std::sync::Mutex;

use errand_model::{Ending, ProviderType::*, Sink};
use errand_testkit::Latch;
use tokio::sync::mpsc::unbounded_channel;

use crate::*;

const FORMATS: [ProviderType; 4] = [OpenaiCompatible, Openai, Anthropic, Gemini];

/// The result, and each text that the sink was told.
async fn streamed(rig: &Rig, request: Request) -> (Result<Reply, ModelError>, Vec<String>) {
    let told = Arc::new(Mutex::new(Vec::new()));
    let list = told.clone();
    let sink = Sink::new(move |text| list.lock().unwrap().push(text.to_owned()));
    let result = rig.ask(&Request { sink: Some(sink), ..request }).await;
    (result, told.lock().unwrap().clone())
}

fn raw_stream(body: &str) -> Play {
    Play::raw(200, body).header("content-type", "text/event-stream; charset=utf-8")
}

fn data(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn deltas(deltas: impl IntoIterator<Item = Value>) -> String {
    data(deltas.into_iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]})))
}

async fn chat_reply(pieces: impl IntoIterator<Item = Value>) -> Reply {
    let rig = Rig::playing(OpenaiCompatible, raw_stream(&(deltas(pieces) + "data: [DONE]\n\n")));
    streamed(&rig, with_tools()).await.0.unwrap()
}

/// All of a result but its time, and the ids that are made up for Gemini's calls.
fn gist(result: Result<Reply, ModelError>) -> Result<Value, ModelError> {
    let Reply { text, mut tool_calls, replay, ending, usage, .. } = result?;
    tool_calls.iter_mut().filter(|call| call.id.starts_with("errand_")).for_each(|call| call.id.clear());
    Ok(json!([text, tool_calls, replay, ending, usage]))
}

#[tokio::test]
async fn every_reply_and_failure_is_the_same_streamed() {
    for provider_type in ProviderType::ALL {
        for play in [
            Play::text("Your café order\n\ndata: is \"late\" 🙁"),
            Play::text(""),
            Play::cut_short("Your order"),
            Play::refusal(),
            Play::tool_calls([("refund", json!({"order": "Ä 1"})), ("refund", json!({}))]),
            Play::text("From a server that does not stream.").unstreamed(),
            Play::rate_limited(Some(Duration::from_secs(2))),
            Play::overloaded(),
            Play::bad_key(),
            Play::out_of_money(),
            Play::unknown_model(),
            Play::server_error(),
            Play::bad_request("The upstream model refused this."),
        ] {
            let play = play.usage(1000, 50, 800).reasoning(30);
            let (plain, rig) = (Rig::playing(provider_type, play.clone()), Rig::playing(provider_type, play));
            let (result, told) = streamed(&rig, with_tools()).await;
            let shown = result.as_ref().ok().filter(|reply| reply.ending != Ending::Refused);
            let text = shown.map_or("", |reply| &reply.text);
            assert_eq!(told.last().map_or("", String::as_str), text, "{provider_type}");
            assert!(
                told.windows(2).all(|pair| pair[1].len() > pair[0].len() && pair[1].starts_with(&pair[0]))
            );
            assert_eq!(gist(result), gist(plain.ask(&with_tools()).await), "{provider_type}");
            assert!(rig.last_call().is_streamed() && !plain.last_call().is_streamed());
            assert_eq!(rig.server.call_count(), 1);
        }
    }
}

#[tokio::test]
async fn text_shows_while_the_rest_is_held_back() {
    for provider_type in FORMATS {
        let latch = Latch::default();
        latch.shut();
        let rig = Rig::playing(provider_type, Play::text("It left on Monday.").halfway_behind(&latch));
        let (tell, mut told) = unbounded_channel();
        let sink = Some(Sink::new(move |text| tell.send(text.to_owned()).unwrap()));
        let request = Request { sink, ..request() };
        let reader = async {
            while told.recv().await.unwrap() != "It left " {}
            latch.open();
        };
        assert_eq!(tokio::join!(rig.ask(&request), reader).0.unwrap().text, "It left on Monday.");
    }
}

#[tokio::test]
async fn a_stream_that_is_cut_off_is_no_answer() {
    for provider_type in FORMATS {
        for play in [Play::text("It left on Monday."), Play::tool_call("refund", json!({"order": "A"}))] {
            let (result, _) = streamed(&Rig::playing(provider_type, play.cut_off()), request()).await;
            let Err(ModelError::CutOff(message)) = result else { panic!("{provider_type}: {result:?}") };
            assert!(message.ends_with("ended before the answer did"), "{message}");
        }
        for body in ["", "data: [DONE]\n\n", "data: {\"cho\n\n", "<html>\n", "data: 7\n\ndata: [[]]\n\n"] {
            let (result, _) = streamed(&Rig::playing(provider_type, raw_stream(body)), request()).await;
            assert!(
                matches!(result, Err(ModelError::Unavailable(_) | ModelError::CutOff(_))),
                "{provider_type} {body}: {result:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_streams_time_and_size_are_bounded() {
    let latch = Latch::default();
    latch.shut();
    let rig = Rig::playing(Anthropic, Play::text("It left on Monday.").halfway_behind(&latch));
    let hasty = Request { timeout: Duration::from_millis(100), ..request() };
    assert_eq!(streamed(&rig, hasty).await.0.unwrap_err(), ModelError::Timeout);

    let endless = Rig::playing(Openai, raw_stream(&format!("data: {}", "x".repeat(17 << 20))));
    let error = streamed(&endless, request()).await.0.unwrap_err();
    assert_eq!(error, ModelError::CutOff("the answer is over 16 MB".into()));
}

#[tokio::test]
async fn an_error_in_mid_stream_has_its_class() {
    let anthropic = |kind| data([json!({"type": "error", "error": {"type": kind, "message": KEY}})]);
    let failed = |code| {
        let response = json!({"status": "failed", "output": [], "error": {"code": code, "message": "No"}});
        data([json!({"type": "response.failed", "response": response})])
    };
    let flat = data([json!({"type": "error", "code": "insufficient_quota", "message": "No"})]);
    let started = data([json!({"candidates": [{"content": {"parts": [{"text": "It"}]}}]})]);
    let bare = json!({"error": {"code": 503, "message": "Try later", "status": "UNAVAILABLE"}});
    let gateway = data([json!({"choices": [], "error": {"code": 429, "message": "Slow down"}})]);
    for (provider_type, body, expected) in [
        (Anthropic, anthropic("overloaded_error"), "rate limited"),
        (Anthropic, anthropic("api_error"), "unavailable"),
        (Anthropic, anthropic("invalid_request_error"), "rejected"),
        (Openai, failed("rate_limit_exceeded"), "rate limited"),
        (Openai, failed("context_length_exceeded"), "rejected"),
        (Openai, failed("invalid_prompt"), "refused"),
        (Openai, flat, "quota"),
        (Gemini, format!("{started}{bare:#}\n"), "rate limited"),
        (Gemini, format!("{started}{bare}"), "rate limited"),
        (Gemini, data([json!({"promptFeedback": {"blockReason": "SAFETY"}})]), "refused"),
        (
            OpenaiCompatible,
            deltas([json!({"content": "It"})]) + &gateway + "data: [DONE]\n\n",
            "rate limited",
        ),
    ] {
        let (result, _) = streamed(&Rig::playing(provider_type, raw_stream(&body)), request()).await;
        assert_eq!(failures::class(&result), expected, "{body}: {result:?}");
        assert!(!format!("{result:?}").contains(KEY));
    }
}

#[tokio::test]
async fn reasoning_and_commentary_are_not_shown() {
    let shown = async |rig: &Rig| streamed(rig, request()).await.1;
    for start in ["<thi", "<think>Let me", "\n<think>Let me</think>\n"] {
        let rig = Rig::playing(OpenaiCompatible, raw_stream(&deltas([json!({"content": start})])));
        assert_eq!(shown(&rig).await, [""; 0], "{start}");
    }
    let rig = Rig::playing(OpenaiCompatible, Play::text("<think>Let me see.</think> Monday."));
    assert_eq!(shown(&rig).await, ["Monday."]);

    // Without the opening tag, it takes one reply to learn how the model writes.
    let rig = Rig::new(OpenaiCompatible, |call| {
        let play = Play::text("Let me see about that.\n</think>\nMonday.");
        if call.number == 0 { play } else { play.cut_off() }
    });
    assert_eq!(shown(&rig).await.last().unwrap(), "Monday.");
    assert_eq!(shown(&rig).await, [""; 0]);

    let item = |phase, text| json!({"type": "message", "phase": phase, "content": [{"text": text}]});
    let events = [("commentary", "Looking."), ("final_answer", "Monday.")].into_iter().enumerate();
    let events = events.flat_map(|(place, (phase, text))| {
        [
            json!({"type": "response.output_item.added", "output_index": place, "item": item(phase, "")}),
            json!({"type": "response.output_text.delta", "output_index": place, "delta": text}),
            json!({"type": "response.output_item.done", "output_index": place, "item": item(phase, text)}),
        ]
    });
    let last = json!({"type": "response.completed", "response": {"status": "completed"}});
    let rig = Rig::playing(Openai, raw_stream(&data(events.chain([last]))));
    let (result, told) = streamed(&rig, request()).await;
    assert_eq!((result.unwrap().text, told), ("Monday.".into(), vec!["Monday.".into()]));
}

#[tokio::test]
async fn a_model_whose_name_says_that_it_reasons_shows_none_even_in_its_first_reply() {
    let (unmarked, apart) =
        (json!({"content": "Let me"}), json!({"reasoning_content": "Hm", "content": "Hi"}));
    for (model, delta, expected) in [
        ("deepseek-r1:8b", &unmarked, ""),
        ("Qwen/Qwen3-4B-Thinking-2507", &unmarked, ""),
        ("Qwen/QwQ-32B", &apart, "Hi"),
        ("llama-3.1-8b", &unmarked, "Let me"),
    ] {
        let rig = Rig::playing(OpenaiCompatible, raw_stream(&deltas([delta.clone()])));
        let (teller, mut told) = unbounded_channel();
        let sink = Sink::new(move |text| teller.send(text.to_owned()).unwrap());
        rig.hosted.model(model).complete(&Request { sink: Some(sink), ..request() }).await.unwrap_err();
        assert_eq!(told.try_recv().unwrap_or_default(), expected, "{model}");
    }
}

#[tokio::test]
async fn tool_calls_come_together_however_a_server_numbers_them() {
    let piece = |index: Option<u8>, id: &str, name: &str, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
    let (first, second) = (Some(0), Some(1));
    for pieces in [
        [piece(first, "a", "f", "{\"n\""), piece(second, "b", "g", "{}"), piece(first, "", "", ":1}")],
        [piece(first, "a", "f", "{\"n\""), piece(first, "a", "f", ":1}"), piece(first, "b", "g", "{}")],
        [piece(None, "a", "f", "{\"n\""), piece(None, "", "", ":1}"), piece(None, "b", "g", "{}")],
        [piece(None, "", "f", "{\"n\""), piece(None, "", "", ":1}"), piece(None, "", "g", "{}")],
    ] {
        let calls = chat_reply(pieces.clone()).await.tool_calls;
        let calls: Vec<_> = calls.iter().map(|call| json!([call.name, call.arguments])).collect();
        assert_eq!(json!(calls), json!([["f", {"n": 1}], ["g", {}]]), "{pieces:?}");
    }
}

#[tokio::test]
async fn signatures_that_come_late_stay_with_what_they_sign() {
    let detail =
        |text, signature| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let block =
        |text, signature| json!({"type": "reasoning", "summary": [{"text": text, "signature": signature}]});
    let reply = chat_reply([
        json!({"reasoning_details": [detail("Let ", "")], "content": [block("Let ", "")]}),
        json!({"reasoning_details": [detail("me", "s")], "content": [block("me", "s")]}),
        json!({"content": "Wait.", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}),
        json!({"tool_calls": [{"extra_content": {"google": {"thought_signature": "s"}}}]}),
    ])
    .await;
    let turn = &reply.replay.unwrap()["turn"];
    assert_eq!(turn["reasoning_details"], json!([detail("Let me", "s")]));
    assert_eq!(turn["content"], json!([block("Let me", "s"), {"type": "text", "text": "Wait."}]));
    assert_eq!(turn["tool_calls"][0]["extra_content"]["google"]["thought_signature"], "s");

    let (signed, call) =
        (json!({"text": "", "thoughtSignature": "s"}), json!({"functionCall": {"name": "f"}}));
    let parts = [json!({"text": "Wa"}), json!({"text": "it."}), signed.clone(), call.clone()];
    let chunk = |part| json!({"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]});
    let (result, _) = streamed(&Rig::playing(Gemini, raw_stream(&data(parts.map(chunk)))), request()).await;
    assert_eq!(result.unwrap().replay.unwrap()["turn"], json!([{"text": "Wait."}, signed, call]));
}

#[tokio::test]
async fn a_server_that_refuses_to_stream_or_to_count_is_asked_without() {
    let forms = |rig: &Rig| -> Vec<_> {
        let calls = rig.server.calls();
        calls.iter().map(|call| (call.is_streamed(), call.body.get("stream_options").is_some())).collect()
    };
    let refusing = |provider_type, field: &'static str, complaint: &'static str| {
        Rig::new(provider_type, move |call| match call.body.get(field) {
            Some(_) => Play::bad_request(complaint),
            None => Play::text("Monday."),
        })
    };
    let unverified = refusing(Openai, "stream", "Your organization must be verified to stream this model.");
    let strict = refusing(Databricks, "stream_options", "json: unknown field \"stream_options\"");
    for rig in [&unverified, &strict, &unverified, &strict] {
        assert_eq!(streamed(rig, request()).await.1, ["Monday."]);
    }
    assert_eq!(forms(&unverified), [(true, false), (false, false), (false, false)]);
    // Its stream held no usage, which budgets need.
    assert_eq!(forms(&strict), [(true, true), (true, false), (false, false)]);
}
