//! Models in folders, with the tiny random fixtures.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use errand_local_model::{Loader, Progress};
use errand_model::{Ending, LoadError, ModelError, ModelLoader};
use serde_json::{Value, json};

use crate::{FIXTURES, request};

/// A copy at a path that later runs use again, so that its cached weights are replaced, not piled up.
fn copy(model: &str, name: &str) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    for file in fs::read_dir(format!("{FIXTURES}/{model}")).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
    folder.to_str().unwrap().to_owned()
}

/// Whether loading quantized the model, and what it then wrote.
async fn load_and_ask(folder: &str) -> (bool, String) {
    let events = Arc::new(Mutex::new(Vec::new()));
    let heard = events.clone();
    let model = Loader::new(move |event| heard.lock().unwrap().push(event)).load(folder).await.unwrap();
    let reply =
        model.complete(&request("", "hi", json!({"v": {"type": "string", "pattern": "^[a-z]{20}$"}}))).await;
    let events = events.lock().unwrap();
    assert_eq!(events.last(), Some(&Progress::Ready));
    (events.contains(&Progress::Quantizing), reply.unwrap().text)
}

#[tokio::test]
async fn weights_are_quantized_once_and_again_when_they_change() {
    let folder = copy("tiny-qwen3", "changing");
    let ((_, first), (_, racing)) = tokio::join!(load_and_ask(&folder), load_and_ask(&folder));
    assert_eq!(first, racing);
    assert_eq!(load_and_ask(&folder).await, (false, first.clone()));

    let path = format!("{folder}/model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    bytes.iter_mut().rev().step_by(2).take(50_000).for_each(|high| *high ^= 0x80);
    fs::write(path, bytes).unwrap();
    let (quantized, second) = load_and_ask(&folder).await;
    assert!(quantized && second != first);
}

#[tokio::test]
async fn what_cannot_run_is_named() {
    let cause = async |source: &str| match Loader::new(|_| {}).load(source).await {
        Err(LoadError::Failed(message)) => message,
        other => panic!("{:?}", other.map(|_| "loaded")),
    };
    for (key, value, expected) in [
        ("model_type", json!("gpt2"), "model_type is gpt2"),
        ("quantization_config", json!({"bits": 4}), "quantization_config is not supported"),
        ("rope_parameters", json!({"rope_type": "yarn"}), "yarn rope scaling"),
        ("intermediate_size", json!(128), "config.json implies"),
        ("num_hidden_layers", json!(3), "have no model.layers.2."),
        ("num_key_value_heads", json!(0), "cannot share 0"),
    ] {
        let folder = copy("tiny-llama3", "misconfigured");
        let path = format!("{folder}/config.json");
        let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        config[key] = value;
        fs::write(path, config.to_string()).unwrap();
        let message = cause(&folder).await;
        assert!(message.contains(expected), "{message}");
    }
    let shard = "model-00002-of-00002.safetensors";
    for (file, expected) in
        [("chat_template.jinja", "no chat template"), ("tokenizer.json", "no tokenizer.json"), (shard, shard)]
    {
        let folder = copy("tiny-llama3", "incomplete");
        fs::remove_file(format!("{folder}/{file}")).unwrap();
        assert!(cause(&folder).await.contains(expected), "{file}");
    }
    let folder = copy("tiny-llama3", "truncated");
    fs::File::options().write(true).open(format!("{folder}/{shard}")).unwrap().set_len(9000).unwrap();
    assert!(cause(&folder).await.contains("is not a whole safetensors file"));
    assert!(cause("./no/such/folder").await.contains("neither a folder nor a hub name"));
}

#[tokio::test]
async fn a_prompt_that_is_too_long_fits_once_the_excess_is_cut() {
    let model = Loader::new(|_| {}).load(&format!("{FIXTURES}/tiny-qwen3")).await.unwrap();
    let ask = async |input: &str| {
        model.complete(&request("Judge.", input, json!({"v": {"type": "boolean"}}))).await
    };
    let input = "The quick brown fox. ".repeat(200);
    let Err(ModelError::TooLong { excess_bytes }) = ask(&input).await else { panic!("it fitted") };
    let reply = ask(&input[..input.len() - excess_bytes]).await.unwrap();
    assert!((1480..=1536).contains(&reply.usage.input_tokens), "{reply:?}");
}

#[tokio::test]
async fn even_a_random_model_ends_every_answer_in_valid_json() {
    let fields = json!({
        "text": {"type": "string"},
        "short": {"type": "string", "maxLength": 12},
        "number": {"type": "number"},
        "tags": {"type": "array", "items": {"type": "string"}, "minItems": 2},
        "rows": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}},
        "label": {"enum": ["a", "ab", 1, 12]},
    });
    for name in ["tiny-qwen3", "tiny-llama3"] {
        let model = Loader::new(|_| {}).load(&format!("{FIXTURES}/{name}")).await.unwrap();
        for seed in 0..25 {
            let mut request = request("", &format!("{seed} {}", "word ".repeat(seed)), fields.clone());
            request.max_output_tokens = 1900;
            let reply = model.complete(&request).await.unwrap();
            assert_eq!(reply.ending, Ending::Complete, "{name} {seed}: {reply:?}");
            let value: Value = serde_json::from_str(&reply.text).unwrap();
            assert!(value["short"].as_str().unwrap().chars().count() <= 12 && value["number"].is_number());
        }
    }
}
