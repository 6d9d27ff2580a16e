//! Measures a built-in model's accuracy and speed on public data.
//!
//! `cargo run -p errand-local-model --example measure -- sentiment|products [ROWS] [MODEL]`

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use errand_local_model::Loader;
use errand_model::{Message, Model, ModelLoader, Reply, Request};
use errand_testkit::data::outside;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

/// Instructions, the input's name and the output's name.
const WORDINGS: [(&str, &str, &str); 9] = [
    ("You are a sentiment classifier. Label the text as positive or negative.", "text", "sentiment"),
    (
        "Decide whether this review is positive or negative. Answer with the sentiment only.",
        "text",
        "sentiment",
    ),
    ("Read the text. Classify it as positive or negative.", "text", "label"),
    ("Read the customer review. Say whether its sentiment is positive or negative.", "text", "sentiment"),
    ("Classify the sentiment of the review. Answer positive or negative.", "review", "label"),
    ("You label reviews. Decide if the review is positive or negative.", "text", "value"),
    (
        "You are given a sentence from a review. Decide whether it is positive or negative.",
        "review",
        "sentiment",
    ),
    ("Judge the sentiment of this text. Is it positive or negative?", "text", "label"),
    ("Read the review below. Tell me whether the writer liked it or not.", "review", "value"),
];

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let rows = arguments.get(1).map_or(Ok(200), |rows| rows.parse())?;
    let source = arguments.get(2).map_or("HuggingFaceTB/SmolLM2-135M-Instruct", String::as_str);
    let started = Instant::now();
    let model = Loader::new(|_| {}).load(source).await?;
    println!("loaded in {:.2?}", started.elapsed());
    match arguments.first().map(String::as_str) {
        Some("sentiment") => sentiment(&model, rows).await,
        Some("products") => products(&model, rows).await,
        _ => bail!("name a job: sentiment or products"),
    }
}

async fn sentiment(model: &Arc<dyn Model>, rows: usize) -> Result<()> {
    for (instructions, input, output) in WORDINGS {
        println!("{instructions} ({input}, {output})");
        for file in ["amazon_cells", "imdb"] {
            let path =
                outside(&format!("sentiment-uci/{file}_labelled.txt")).context("the data is absent")?;
            let text = std::fs::read_to_string(path)?;
            let lines = text.split('\n').filter_map(|line| line.rsplit_once('\t'));
            let sample: Vec<_> = lines.step_by((1000 / rows).max(1)).take(rows).collect();
            let inputs = sample.iter().map(|(sentence, _)| format!("{input}: {}", sentence.trim())).collect();
            let fields = json!({output: {"type": "string", "enum": ["positive", "negative"]}});
            let replies = run(model, instructions, fields, inputs).await?;
            let agrees = |(reply, (_, label)): &(&Reply, &(&str, &str))| {
                reply.text.contains("positive") == (*label == "1")
            };
            let right = replies.iter().zip(&sample).filter(agrees).count();
            println!("  {file}: {:.1}% right", 100.0 * right as f64 / sample.len() as f64);
        }
    }
    Ok(())
}

async fn products(model: &Arc<dyn Model>, rows: usize) -> Result<()> {
    let mut file =
        csv::Reader::from_path(outside("catalog-magento/products.csv").context("the data is absent")?)?;
    let names = file.headers()?.clone();
    let mut inputs = Vec::new();
    // Neighbouring rows are variants of one product, which would flatter prefix reuse.
    for record in file.records().step_by(17).take(rows) {
        let record = record?;
        let cells = names.iter().zip(&record).filter(|(_, cell)| !cell.trim().is_empty());
        inputs.push(cells.map(|(name, cell)| format!("{name}: {cell}")).collect::<Vec<_>>().join("\n"));
    }
    let fields = json!({
        "description": {"type": "string", "maxLength": 160},
        "audience": {"enum": ["men", "women", "everyone"]},
        "keywords": {"type": "array", "items": {"type": "string"}},
    });
    let replies = run(model, "Write a short description of this product for a shop.", fields, inputs).await?;
    replies.iter().take(8).for_each(|reply| println!("{}", reply.text));
    Ok(())
}

/// Runs every input, 64 at a time, and prints the speed.
async fn run(
    model: &Arc<dyn Model>,
    instructions: &str,
    fields: Value,
    inputs: Vec<String>,
) -> Result<Vec<Reply>> {
    let names: Vec<_> = fields.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    let schema = Arc::new(json!({"type": "object", "properties": fields, "required": names}));
    let (started, slots) = (Instant::now(), Arc::new(Semaphore::new(64)));
    let mut calls = Vec::new();
    for input in inputs {
        let request = Request {
            instructions: instructions.to_owned(),
            messages: vec![Message::user(input)],
            schema: Some(schema.clone()),
            tools: Vec::new(),
            thinking: None,
            temperature: None,
            max_output_tokens: 1024,
            timeout: Duration::from_secs(20),
        };
        let (model, slot) = (model.clone(), slots.clone().acquire_owned().await?);
        calls.push(tokio::spawn(async move { model.complete(&request).await.inspect(|_| drop(slot)) }));
    }
    let mut replies = Vec::new();
    for call in calls {
        replies.push(call.await??);
    }
    let mean = |count: fn(&Reply) -> u64| replies.iter().map(count).sum::<u64>() / replies.len() as u64;
    println!(
        "  {:.1} rows/s; tokens a row: {} in, {} of them reused, {} out; slowest call {:.1?}",
        replies.len() as f64 / started.elapsed().as_secs_f64(),
        mean(|reply| reply.usage.input_tokens),
        mean(|reply| reply.usage.cached_tokens),
        mean(|reply| reply.usage.output_tokens),
        replies.iter().map(|reply| reply.elapsed).max().unwrap_or_default(),
    );
    Ok(replies)
}
