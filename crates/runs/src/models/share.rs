//! A provider's gate, held to this process's share of the limits that its definition states.

use std::{
    ops::Deref,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use errand_model::{Gate, GateLimits, Pass, Portion};
use errand_store::jobs::{Divisible, Need};
use tokio::sync::Notify;

use super::lock;

/// What rates are divided into, where there is no number of calls in flight to go by.
const PARTS: u64 = 1024;
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60);

/// What all of a process's gates have in common.
pub(super) struct Node {
    /// The most calls in flight to each provider.
    pub most_calls: AtomicUsize,
    pub share_wanted: Notify,
}

impl Default for Node {
    fn default() -> Self {
        Self { most_calls: AtomicUsize::new(usize::MAX), share_wanted: Notify::new() }
    }
}

/// It outlives changes to its provider, so that calls under the old definition still count.
pub(crate) struct SharedGate {
    name: String,
    gate: Gate,
    node: Arc<Node>,
    standing: Mutex<Standing>,
}

#[derive(Default)]
struct Standing {
    limits: GateLimits,
    /// `None` while the database has no share of it for this process.
    used_at: Option<Instant>,
    /// Whether a call has come since the last beat.
    is_used: bool,
    held: u64,
}

impl Standing {
    fn is_limited(&self) -> bool {
        self.limits != GateLimits::default()
    }
}

impl SharedGate {
    pub(super) fn new(provider: &str, node: Arc<Node>) -> Self {
        let (name, gate) = (format!("provider/{provider}"), Gate::new(GateLimits::default()));
        Self { name, gate, node, standing: Mutex::default() }
    }

    pub(super) fn restart(&self, limits: GateLimits) {
        let mut standing = lock(&self.standing);
        let is_changed = std::mem::replace(&mut standing.limits, limits) != limits;
        if !standing.is_limited() {
            self.gate.allow(Portion {
                slots: self.node.most_calls.load(Relaxed),
                of_rates: 1.0,
                until: None,
            });
        } else if is_changed {
            standing.held = 0;
            self.gate.allow(Portion { slots: 0, of_rates: 0.0, until: None });
            // Calls may be in line already.
            standing.is_used = standing.used_at.is_some() || self.gate.was_short();
            self.node.share_wanted.notify_one();
        }
        self.gate.restart(limits);
    }

    pub async fn enter(&self, tokens: u64) -> Pass<'_> {
        self.note_use();
        self.gate.enter(tokens).await
    }

    pub async fn enter_first(&self, tokens: u64) -> Pass<'_> {
        self.note_use();
        self.gate.enter_first(tokens).await
    }

    fn note_use(&self) {
        let mut standing = lock(&self.standing);
        if standing.is_limited() && !std::mem::replace(&mut standing.is_used, true) && standing.held == 0 {
            self.node.share_wanted.notify_one();
        }
    }
}

impl Deref for SharedGate {
    type Target = Gate;

    fn deref(&self) -> &Gate {
        &self.gate
    }
}

impl Divisible for SharedGate {
    fn name(&self) -> &str {
        &self.name
    }

    fn need(&self) -> Option<Need> {
        let mut standing = lock(&self.standing);
        let (is_new, waited) =
            (std::mem::take(&mut standing.is_used), self.gate.was_short() || !self.owed().is_zero());
        if standing.is_limited() && (is_new || waited) {
            standing.used_at = Some(Instant::now());
        }
        let is_forgotten = standing.used_at?.elapsed() > FORGOTTEN_AFTER || !standing.is_limited();
        let slots = standing.limits.max_concurrency.map(u64::from);
        let most = slots.map_or(PARTS, |slots| slots.min(self.node.most_calls.load(Relaxed) as u64));
        let is_short = waited || (is_new && standing.held == 0);
        Some(Need { parts: slots.unwrap_or(PARTS), most, is_short, is_forgotten })
    }

    fn allow(&self, held: u64, parts: u64, until: Instant) -> u64 {
        let mut standing = lock(&self.standing);
        if !standing.is_limited() {
            return 0;
        }
        // The limit may have changed since it was asked what it needs.
        let slots = standing.limits.max_concurrency.map(u64::from);
        standing.held = if slots.unwrap_or(PARTS) == parts { held } else { 0 };
        let calls = if slots.is_some() || standing.held == 0 { standing.held as usize } else { usize::MAX };
        self.gate.allow(Portion {
            slots: calls.min(self.node.most_calls.load(Relaxed)),
            // While it owes, it keeps a part.
            of_rates: standing.held.max(1) as f64 / parts as f64,
            until: Some(until),
        });
        u64::from(!self.owed().is_zero()).max(slots.map_or(0, |_| self.gate.in_flight() as u64))
    }

    fn owed(&self) -> Duration {
        self.gate.owed()
    }

    fn forget(&self) {
        lock(&self.standing).used_at = None;
    }
}
