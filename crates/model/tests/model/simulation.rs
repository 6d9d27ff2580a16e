//! Providers with limits, and a job loop that drives a gate against them in simulated time.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    sync::Arc,
    time::Duration,
};

use errand_model::{Gate, GateLimits, ModelError, Reply, Usage};
use parking_lot::Mutex;
use tokio::{task::JoinSet, time::Instant};

/// When a provider answers 429. Rates are calls a second.
#[derive(Debug, Clone, Copy)]
pub enum Limit {
    None,
    Bucket {
        rate: f64,
        size: f64,
    },
    FixedWindow {
        calls: usize,
        seconds: f64,
    },
    SlidingWindow {
        calls: usize,
        seconds: f64,
    },
    InFlight(usize),
    /// This share of calls, whatever the pace.
    Random(f64),
}

/// Times are in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    pub limit: Limit,
    pub retry_after: Option<f64>,
    pub latency: f64,
    /// Each call's latency lies within this share of the mean.
    pub variation: f64,
    /// How long a 429 takes to come back.
    pub refusal_latency: f64,
    /// Calls past this many wait their turn inside the provider.
    pub slots: usize,
    pub timeout: f64,
    pub calls: usize,
    pub estimated_tokens: u64,
    pub used_tokens: u64,
    pub gate: GateLimits,
    pub seed: u64,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            limit: Limit::None,
            retry_after: None,
            latency: 0.05,
            variation: 0.0,
            refusal_latency: 0.002,
            slots: usize::MAX,
            timeout: 20.0,
            calls: 4000,
            estimated_tokens: 100,
            used_tokens: 100,
            gate: GateLimits::default(),
            seed: 1,
        }
    }
}

#[derive(Debug, Default)]
pub struct Figures {
    pub seconds: f64,
    pub refused: usize,
    pub timed_out: usize,
    pub peak_in_flight: usize,
    /// Calls that started while a `Retry-After` was in force.
    pub disobeyed: usize,
}

struct Provider {
    scenario: Scenario,
    random: fastrand::Rng,
    /// Where in its window the provider's clock starts.
    phase: f64,
    taken: VecDeque<f64>,
    bucket_used: (f64, f64),
    /// When each busy slot comes free, in microseconds.
    busy: BinaryHeap<Reverse<u64>>,
    in_flight: usize,
    retry_at: f64,
    figures: Figures,
}

impl Provider {
    /// How long the call takes, or `None` for a 429.
    fn arrive(&mut self, now: f64) -> Option<f64> {
        let mut count_since = |start: f64| {
            self.taken.drain(..self.taken.partition_point(|at| *at < start));
            self.taken.len()
        };
        let allowed = match self.scenario.limit {
            Limit::None => true,
            Limit::Bucket { rate, size } => {
                let used = (self.bucket_used.0 - rate * (now - self.bucket_used.1)).max(0.0);
                self.bucket_used = (if used + 1.0 <= size { used + 1.0 } else { used }, now);
                used + 1.0 <= size
            }
            Limit::FixedWindow { calls, seconds } => {
                count_since(now - (now + self.phase * seconds) % seconds) < calls
            }
            Limit::SlidingWindow { calls, seconds } => count_since(now - seconds) < calls,
            Limit::InFlight(most) => self.in_flight < most,
            Limit::Random(share) => self.random.f64() >= share,
        };
        allowed.then(|| self.serve(now))
    }

    fn serve(&mut self, now: f64) -> f64 {
        let Scenario { latency, variation, slots, .. } = self.scenario;
        self.taken.push_back(now);
        self.in_flight += 1;
        self.figures.peak_in_flight = self.figures.peak_in_flight.max(self.in_flight);
        let free = if self.busy.len() == slots { self.busy.pop().unwrap().0 as f64 / 1e6 } else { now };
        let done = free.max(now) + latency * (1.0 + variation * (2.0 * self.random.f64() - 1.0));
        self.busy.push(Reverse((done * 1e6) as u64));
        done - now
    }
}

async fn sleep(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

/// Whether the call is finished with, as a refused one is not.
async fn call(gate: Arc<Gate>, provider: Arc<Mutex<Provider>>, scenario: Scenario, start: Instant) -> bool {
    let now = || start.elapsed().as_secs_f64();
    let pass = gate.enter(scenario.estimated_tokens).await;
    let on_the_way = {
        let mut provider = provider.lock();
        provider.figures.disobeyed += usize::from(now() < provider.retry_at);
        provider.random.f64() * 0.002
    };
    sleep(on_the_way).await;
    let Some(takes) = provider.lock().arrive(now()) else {
        sleep(scenario.refusal_latency).await;
        let retry_after = scenario.retry_after.map(Duration::from_secs_f64);
        pass.leave(&Err(ModelError::RateLimited { retry_after, message: String::new() }));
        // Calls that were admitted in this same instant could not have known.
        sleep(0.001).await;
        let mut provider = provider.lock();
        provider.figures.refused += 1;
        provider.retry_at = now() - 0.0011 + scenario.retry_after.unwrap_or(0.0);
        return false;
    };
    sleep(takes.min(scenario.timeout)).await;
    provider.lock().in_flight -= 1;
    if takes > scenario.timeout {
        provider.lock().figures.timed_out += 1;
        pass.leave(&Err(ModelError::Timeout));
    } else {
        let usage = Usage { input_tokens: scenario.used_tokens, ..Usage::default() };
        pass.leave(&Ok(Reply { usage, ..Reply::default() }));
    }
    true
}

impl Scenario {
    /// Like the real job loop, it holds `demand` calls and looks again only when one ends.
    pub fn run(self) -> Figures {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(async {
            fastrand::seed(self.seed);
            let provider = Arc::new(Mutex::new(Provider {
                scenario: self,
                random: fastrand::Rng::new(),
                phase: fastrand::f64(),
                taken: VecDeque::new(),
                bucket_used: (0.0, 0.0),
                busy: BinaryHeap::new(),
                in_flight: 0,
                retry_at: 0.0,
                figures: Figures::default(),
            }));
            let (gate, start) = (Arc::new(Gate::new(self.gate)), Instant::now());
            let (mut held, mut left) = (JoinSet::new(), self.calls);
            while left > 0 {
                while held.len() < gate.demand().min(left) {
                    held.spawn(call(gate.clone(), provider.clone(), self, start));
                }
                left -= usize::from(held.join_next().await.unwrap().unwrap());
            }
            let figures = std::mem::take(&mut provider.lock().figures);
            Figures { seconds: start.elapsed().as_secs_f64(), ..figures }
        })
    }
}
