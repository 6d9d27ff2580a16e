//! Continuous batching: one thread that lets calls join and leave between steps.

mod batch;
mod pace;
mod prefixes;
#[cfg(test)]
mod tests;

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc,
    time::Duration,
};

use anyhow::{Result, anyhow};
use errand_model::{ModelError, Reply};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use self::batch::Batch;
use crate::{
    answer::Answer,
    network::{Network, PAGE},
};

struct Call {
    answer: Answer,
    timeout: Duration,
    /// Calls of one kind tend to take equally many steps.
    kind: usize,
    /// It waits only behind other urgent calls.
    urgent: bool,
    /// Closed when the caller has gone.
    reply: oneshot::Sender<Result<Reply, ModelError>>,
}

/// Its thread ends when this is dropped.
pub struct Scheduler {
    calls: mpsc::Sender<Call>,
    /// The most tokens in one call, prompt and answer together.
    pub window: usize,
}

impl Scheduler {
    /// `kv_budget` is the most bytes for keys and values.
    pub fn start(network: Network, kv_budget: usize) -> Result<Self> {
        let page_budget = (kv_budget / network.pages.bytes_each()).max(2);
        let window = network.config.positions.min((page_budget - 1) * PAGE);
        let threads = ThreadPoolBuilder::new().thread_name(|number| format!("model-{number}")).build()?;
        let (calls, arrivals) = mpsc::channel();
        std::thread::Builder::new()
            .name("model-scheduler".to_owned())
            .spawn(move || serve(&network, page_budget, &threads, &arrivals))?;
        Ok(Self { calls, window })
    }

    pub async fn run(
        &self,
        answer: Answer,
        kind: usize,
        timeout: Duration,
        urgent: bool,
    ) -> Result<Reply, ModelError> {
        let (reply, result) = oneshot::channel();
        _ = self.calls.send(Call { answer, timeout, kind, urgent, reply });
        result.await.unwrap_or_else(|_| Err(ModelError::Unavailable("the built-in model failed".to_owned())))
    }
}

fn serve(network: &Network, page_budget: usize, threads: &ThreadPool, arrivals: &mpsc::Receiver<Call>) {
    let mut batch = Batch::new(network, page_budget);
    let mut waiting = VecDeque::new();
    loop {
        if batch.is_empty() && waiting.is_empty() {
            let Ok(call) = arrivals.recv() else { return };
            waiting.push_back(call);
        }
        for call in arrivals.try_iter() {
            let place = waiting.partition_point(|earlier: &Call| earlier.urgent || !call.urgent);
            waiting.insert(place, call);
        }
        let stepped = catch_unwind(AssertUnwindSafe(|| threads.install(|| batch.step(&mut waiting))));
        if let Err(error) = stepped.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
            // What the step left half done cannot be trusted. The calls that wait get a fresh start.
            if batch.is_empty() {
                waiting.pop_front();
            }
            std::mem::replace(&mut batch, Batch::new(network, page_budget)).fail(&error.to_string());
        }
    }
}
