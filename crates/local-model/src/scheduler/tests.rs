use std::sync::Arc;

use super::*;
use crate::{
    answer::Terms,
    model::Prompter,
    network::Precision,
    testing::{files, network, request},
};

const TIMEOUT: Duration = Duration::from_secs(600);

async fn tiny() -> (Network, Prompter) {
    let files = files("tiny-qwen3").await;
    (network(&files, Precision::for_this_cpu()), Prompter::load(&files).unwrap())
}

/// A call that takes hundreds of steps, since its text may not end sooner.
fn long_call(prompter: &Prompter, input: &str) -> (Call, oneshot::Receiver<Result<Reply, ModelError>>) {
    let text = serde_json::json!({"type": "string", "pattern": "^[a-z]{200}$"});
    let schema = serde_json::json!({"type": "object", "properties": {"v": text}, "required": ["v"]});
    let answer = prompter.begin(&request(input, Some(schema)), 2048).unwrap();
    let (reply, result) = oneshot::channel();
    (Call { answer, timeout: TIMEOUT, kind: 0, urgent: false, reply }, result)
}

#[tokio::test]
async fn a_panic_fails_its_call_and_the_next_call_works() {
    let (network, prompter) = tiny().await;
    let scheduler = Scheduler::start(network, 1 << 24).unwrap();
    let terms = Terms { grammar: None, thought: None, temperature: None, max_tokens: 8, sink: None };
    let no_such_token = Answer::new(vec![u32::MAX], terms, Arc::clone(&prompter.vocabulary)).unwrap();
    assert!(matches!(scheduler.run(no_such_token, 0, TIMEOUT, false).await, Err(ModelError::Unavailable(_))));
    scheduler.run(prompter.begin(&request("hi", None), 2048).unwrap(), 0, TIMEOUT, false).await.unwrap();
}

#[tokio::test]
async fn calls_wait_for_memory_and_the_wait_is_not_counted() {
    let (network, prompter) = tiny().await;
    let (mut batch, mut most) = (Batch::new(&network, 40), 0);
    let (mut waiting, results): (VecDeque<_>, Vec<_>) =
        (0..12).map(|number| long_call(&prompter, &number.to_string())).unzip();
    let started = std::time::Instant::now();
    while !waiting.is_empty() || !batch.is_empty() {
        batch.step(&mut waiting).unwrap();
        most = most.max(network.pages.in_use());
    }
    assert!((16..=40).contains(&most), "{most} pages");
    // Two calls fit at a time, so their times add up to at most twice the whole.
    let counted: Duration = results.into_iter().map(|mut one| one.try_recv().unwrap().unwrap().elapsed).sum();
    assert!(counted <= 2 * started.elapsed());
}

#[tokio::test]
async fn a_dropped_call_gives_up_its_slot_and_its_memory() {
    let (network, prompter) = tiny().await;
    let mut batch = Batch::new(&network, 40);
    let (mut waiting, results): (VecDeque<_>, Vec<_>) = (0..5).map(|_| long_call(&prompter, "hi")).unzip();
    batch.step(&mut waiting).unwrap();
    assert!(!batch.is_empty() && !waiting.is_empty());
    drop(results);
    batch.step(&mut waiting).unwrap();
    assert!(batch.is_empty() && waiting.is_empty() && network.pages.in_use() == 0);
}
