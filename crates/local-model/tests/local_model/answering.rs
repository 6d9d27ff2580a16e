//! Calls to the real SmolLM2, which the first run downloads.

use std::{collections::HashSet, sync::Arc, time::Duration};

use errand_local_model::Loader;
use errand_model::{Ending, Message, Model, ModelError, ModelLoader, Reply, Request};
use errand_testkit::data::outside;
use serde_json::{Value, json};

use crate::request;

const SENTIMENT: &str = "Read the customer review. Say whether its sentiment is positive or negative.";

async fn smol() -> Arc<dyn Model> {
    Loader::new(|_| {}).load("HuggingFaceTB/SmolLM2-135M-Instruct").await.unwrap()
}

async fn all(model: &Arc<dyn Model>, requests: impl IntoIterator<Item = Request>) -> Vec<Reply> {
    let spawn = |request| {
        let model = model.clone();
        tokio::spawn(async move { model.complete(&request).await.unwrap() })
    };
    let mut replies = Vec::new();
    for call in requests.into_iter().map(spawn).collect::<Vec<_>>() {
        replies.push(call.await.unwrap());
    }
    replies
}

fn sentiment(text: &str) -> Request {
    request(SENTIMENT, &format!("text: {text}"), json!({"sentiment": {"enum": ["positive", "negative"]}}))
}

fn value(reply: &Reply) -> Value {
    assert_eq!(reply.ending, Ending::Complete, "{}", reply.text);
    serde_json::from_str(&reply.text).unwrap()
}

#[tokio::test]
async fn it_labels_real_reviews_and_reads_the_instructions_once() {
    for file in ["amazon_cells", "imdb"] {
        let Some(path) = outside(&format!("sentiment-uci/{file}_labelled.txt")) else { return };
        let text = std::fs::read_to_string(path).unwrap();
        let rows: Vec<_> = text.split('\n').filter_map(|line| line.rsplit_once('\t')).step_by(7).collect();
        let replies = all(&smol().await, rows.iter().map(|(text, _)| sentiment(text.trim()))).await;
        let labels =
            replies.iter().map(|reply| if value(reply)["sentiment"] == "positive" { "1" } else { "0" });
        let right = labels.zip(&rows).filter(|(label, row)| *label == row.1).count();
        assert!(right * 100 >= rows.len() * 85, "{file}: {right} of {}", rows.len());
        assert_eq!(replies.iter().filter(|reply| reply.usage.cached_tokens < 20).count(), 1);
    }
}

#[tokio::test]
async fn interleaved_agents_get_the_answers_that_they_would_get_alone() {
    let fields = json!({
        "summary": {"type": "string", "maxLength": 60},
        "topic": {"enum": ["delivery", "delivery time", "product quality", "price"]},
        "refund": {"type": "boolean"},
    });
    let requests: Vec<_> = ["The parcel came two weeks late.", "Lovely soft wool.", "Far too expensive."]
        .into_iter()
        .flat_map(|text| {
            [sentiment(text), request("Summarize the message for our support team.", text, fields.clone())]
        })
        .collect();
    let together = all(&smol().await, requests.clone()).await;
    for (request, together) in requests.iter().zip(together) {
        let alone = smol().await.complete(request).await.unwrap();
        assert_eq!((value(&alone), alone.usage.cached_tokens), (value(&together), 0));
        assert_eq!(alone.usage.output_tokens, together.usage.output_tokens);
    }
}

#[tokio::test]
async fn plain_text_is_greedy_unless_a_temperature_is_set() {
    let model = smol().await;
    let mut question = request("Answer briefly.", "What is the capital of France?", Value::Null);
    let reply = model.complete(&question).await.unwrap();
    assert!(reply.text.contains("Paris") && reply.ending == Ending::Complete, "{reply:?}");

    question.messages = vec![Message::user("Name a colour.")];
    question.max_output_tokens = 12;
    for (temperature, varies) in [(None, false), (Some(0.0), false), (Some(1.5), true)] {
        let replies = all(&model, vec![Request { temperature, ..question.clone() }; 8]).await;
        assert_eq!(replies.iter().map(|reply| &reply.text).collect::<HashSet<_>>().len() > 1, varies);
    }
}

#[tokio::test]
async fn calls_that_cannot_be_answered_say_why() {
    let model = smol().await;
    let impossible = request("", "hi", json!({"v": {"type": "integer", "minimum": 2, "maximum": 1}}));
    assert!(matches!(model.complete(&impossible).await, Err(ModelError::Rejected(_))));

    let hurried = Request { timeout: Duration::from_micros(1), ..sentiment("Fine.") };
    assert_eq!(model.complete(&hurried).await.unwrap_err(), ModelError::Timeout);
}
