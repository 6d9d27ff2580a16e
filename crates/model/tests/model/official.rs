//! Our requests and the scripted server's responses, held against the providers' own definitions.

use std::{fs, path::Path, process::Command};

use errand_model::{ProviderType::*, Sink, Thinking};

use crate::*;

/// A body of each form that the provider can be sent.
async fn sample_bodies(provider_type: ProviderType, instructions: &str) -> Vec<Value> {
    let rig = Rig::new(provider_type, refund_script);
    let examples = vec![Message::user("Awful"), Message::assistant("Bad"), Message::user("Great")];
    let tuned = |thinking| Request {
        thinking: Some(thinking),
        messages: examples.clone(),
        ..with_schema(verdict_schema())
    };
    let results = with_results(with_tools(), rig.ask(&with_tools()).await.unwrap());
    // Anthropic's current version, which its SDK describes, has no temperature.
    let warm = Request { temperature: (provider_type != Anthropic).then_some(0.5), ..request() };
    for request in [
        warm,
        tuned(Thinking::Minimal),
        tuned(Thinking::High),
        with_schema(json!({"type": "object"})),
        Request { sink: Some(Sink::new(|_| {})), ..with_tools() },
        results,
    ] {
        let request = Request { instructions: instructions.into(), ..request };
        for model in ["mock", "backup"] {
            rig.hosted.model(model).complete(&request).await.unwrap();
        }
    }
    rig.server.calls().into_iter().map(|call| call.body).collect()
}

#[tokio::test]
async fn requests_fit_openais_specification() {
    let Some(path) = errand_testkit::data::outside("api-specs/openai.json") else { return };
    let specification: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    for (provider_type, name) in
        [(OpenaiCompatible, "CreateChatCompletionRequest"), (Openai, "CreateResponse")]
    {
        let schema = json!({"$ref": format!("#/components/schemas/{name}"), "components": specification["components"]});
        let validator =
            jsonschema::options().with_draft(jsonschema::Draft::Draft202012).build(&schema).unwrap();
        for mut body in sample_bodies(provider_type, "Judge the review.").await {
            validator.validate(&body).unwrap_or_else(|error| panic!("{error} at {}", error.instance_path()));
            body["tools"] = json!([{"type": "function"}]);
            assert!(!validator.is_valid(&body), "the specification checks nothing");
        }
    }
}

#[tokio::test]
#[ignore = "needs the official Python SDKs: see crates/model/check_sdks.py"]
async fn the_official_sdks_agree() {
    let server = ModelServer::start(|call| {
        let play = match &*call.input {
            "tools" => Play::tool_call("refund", json!({"order": "A"})),
            "cut_short" => Play::cut_short("hel"),
            "refusal" => Play::refusal(),
            "rate_limited" => Play::rate_limited(Some(Duration::from_secs(2))),
            "overloaded" => Play::overloaded(),
            "bad_key" => Play::bad_key(),
            "out_of_money" => Play::out_of_money(),
            "unknown_model" => Play::unknown_model(),
            "server_error" => Play::server_error(),
            _ => Play::text("hello there"),
        };
        play.usage(1000, 50, 800).reasoning(30)
    });
    let mut job = json!({});
    for provider_type in [OpenaiCompatible, Openai, Anthropic, Gemini] {
        let mut bodies = sample_bodies(provider_type, "Judge the review.").await;
        bodies.extend(sample_bodies(provider_type, &"A long rule. ".repeat(400)).await);
        job[provider_type.as_str()] =
            json!({"base_url": server.base_url(provider_type.as_str()), "bodies": bodies});
    }
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk-job.json");
    fs::write(&file, job.to_string()).unwrap();
    let python = std::env::var_os("ERRAND_TEST_PYTHON").unwrap_or("python3".into());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/check_sdks.py");
    assert!(Command::new(python).arg(script).arg(file).status().unwrap().success());
}
