//! Predicts from measured speed how long calls will take, to size batches by their timeouts.
//!
//! Work is counted in tokens read with no context.

use std::{collections::HashMap, time::Duration};

use crate::config::Config;

/// Going through the weights costs a step about this much, however few its tokens.
const STEP_OVERHEAD: f64 = 16.0;
/// Calls are planned to end within this part of their timeout, in case the machine gets busier.
const PLANNED: f64 = 0.4;
/// The steps expected of a kind of call until one has ended.
const FIRST_GUESS: f64 = 128.0;
const MOST_TOKENS_PER_STEP: usize = 512;

pub struct Pace {
    /// `None` until a step has been timed.
    seconds_per_work: Option<f64>,
    /// The work that each token of context adds to a token.
    context_cost: f64,
    /// For each kind of call, a slowly fading record of the most steps that one took.
    steps: HashMap<usize, f64>,
}

/// What a call has still to do.
#[derive(Debug, Clone, Copy)]
pub struct Outlook {
    pub unread: usize,
    pub length: usize,
    pub steps: f64,
    pub elapsed: Duration,
    pub timeout: Duration,
}

impl Pace {
    pub fn new(config: &Config) -> Self {
        let products =
            config.hidden * (2 * config.query_width() + 2 * config.key_width() + 3 * config.intermediate);
        // Attention runs in floats, several times slower than the integer products.
        let context_cost = (5 * 2 * config.query_width()) as f64 / products as f64;
        Self { seconds_per_work: None, context_cost, steps: HashMap::new() }
    }

    /// The work of reading the last `tokens` of a sequence of `length`.
    pub fn work(&self, tokens: usize, length: usize) -> f64 {
        tokens as f64 * (1.0 + self.context_cost * (length - tokens / 2) as f64)
    }

    /// A slowdown is believed sooner than a speed-up.
    pub fn record_step(&mut self, work: f64, took: Duration) {
        let measured = took.as_secs_f64() / (work + STEP_OVERHEAD);
        let known = self.seconds_per_work.unwrap_or(measured);
        self.seconds_per_work = Some(known + (measured - known) * if measured > known { 0.3 } else { 0.1 });
    }

    pub fn record_call(&mut self, kind: usize, steps: usize) {
        if self.steps.len() > 1024 {
            self.steps.clear();
        }
        let most = self.steps.entry(kind).or_default();
        *most = (*most * 0.97).max(steps as f64);
    }

    /// A call that has outlasted its kind is expected to go on for half as long again.
    pub fn steps_left(&self, kind: usize, taken: usize) -> f64 {
        let usual = self.steps.get(&kind).copied().unwrap_or(FIRST_GUESS);
        (usual - taken as f64).max(taken as f64 / 2.0).max(1.0)
    }

    /// How many prompt tokens a step may read at this `length` and stay a small part of `timeout`.
    pub fn tokens_per_step(&self, timeout: Duration, length: usize) -> usize {
        let tokens = |pace| timeout.as_secs_f64() / 20.0 / pace / self.work(1, length);
        self.seconds_per_work.map_or(64, |pace| tokens(pace) as usize).clamp(16, MOST_TOKENS_PER_STEP)
    }

    /// Whether all of these calls would end in good time if they ran together.
    pub fn fits(&self, calls: &[Outlook]) -> bool {
        let Some(pace) = self.seconds_per_work else { return false };
        let reading: f64 = calls.iter().map(|call| self.work(call.unread, call.length)).sum();
        calls.iter().all(|call| {
            let writing = calls.iter().map(|other| other.steps.min(call.steps) * self.work(1, other.length));
            let work = reading + call.steps * STEP_OVERHEAD + writing.sum::<f64>();
            call.elapsed.as_secs_f64() + work * pace <= call.timeout.as_secs_f64() * PLANNED
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn largest_batch(seconds_per_work: f64, steps: f64, timeout: u64) -> usize {
        let pace =
            Pace { seconds_per_work: Some(seconds_per_work), context_cost: 0.0, steps: HashMap::new() };
        let timeout = Duration::from_secs(timeout);
        let call = Outlook { unread: 100, length: 100, steps, elapsed: Duration::ZERO, timeout };
        (1..200).take_while(|&count| pace.fits(&vec![call; count])).count()
    }

    #[test]
    fn batches_shrink_with_slower_machines_longer_answers_and_shorter_timeouts() {
        // 8 s is 8,000 units: 1,600 for the steps themselves, and 200 a call.
        assert!((31..=32).contains(&largest_batch(0.001, 100.0, 20)));
        assert!((11..=12).contains(&largest_batch(0.002, 100.0, 20)));
        assert!((7..=8).contains(&largest_batch(0.001, 300.0, 20)));
        assert_eq!(largest_batch(0.001, 100.0, 4), 0);
    }
}
