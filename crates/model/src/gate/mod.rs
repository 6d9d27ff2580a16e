//! One adaptive window and pace per provider. This file is the queue; `control` makes the decisions.

mod control;
mod headroom;
mod history;
mod learner;
mod pace;
#[cfg(test)]
mod tests;
mod window;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use crate::{ModelError, Reply};
use control::{Control, Outcome, Ticket, Wait};
use headroom::Headroom;

/// What the operator knows of a provider's limits. The gate finds the rest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GateLimits {
    pub max_concurrency: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u64>,
}

/// How much of those limits one process may use.
#[derive(Debug, Clone, Copy)]
pub struct Portion {
    /// Calls in flight.
    pub slots: usize,
    /// From 0 to 1.
    pub of_rates: f64,
    /// After this, nothing.
    pub until: Option<std::time::Instant>,
}

/// Lets calls through as fast as the provider takes them. It has no task of its own: the call at
/// the head of the line keeps the time.
pub struct Gate {
    opened: Instant,
    line: Mutex<Line>,
}

/// Sorts people before bulk work, and then by arrival.
type Place = (Lane, u64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    First,
    Ordinary,
}

struct Line {
    control: Control,
    headroom: Headroom,
    arrivals: u64,
    /// That count, when it was last asked whether anyone had to wait.
    arrivals_seen: u64,
    waiting: BTreeMap<Place, Arc<Waiter>>,
    /// Who is to look again, and when.
    alarm: Option<(Place, f64)>,
}

struct Waiter {
    tokens: u64,
    wake: Notify,
    ticket: Mutex<Option<Ticket>>,
}

impl Gate {
    pub fn new(limits: GateLimits) -> Self {
        let control = Control::new(limits, fastrand::u64(..));
        let line = Line {
            control,
            headroom: Headroom::default(),
            arrivals: 0,
            arrivals_seen: 0,
            waiting: BTreeMap::new(),
            alarm: None,
        };
        Self { opened: Instant::now(), line: Mutex::new(line) }
    }

    /// Starts anew under these limits. Calls in flight and in line stay.
    pub fn restart(&self, limits: GateLimits) {
        let mut line = self.line.lock();
        line.control.restart(limits, fastrand::u64(..));
        line.advance(self.now());
    }

    /// Until this is first called, it may use the whole of its limits.
    pub fn allow(&self, portion: Portion) {
        let mut line = self.line.lock();
        let (now, opened) = (self.now(), self.opened.into_std());
        let until = portion.until.map_or(f64::INFINITY, |until| until.duration_since(opened).as_secs_f64());
        line.control.allow(now, portion, until);
        line.advance(now);
    }

    pub fn in_flight(&self) -> usize {
        self.line.lock().control.in_flight()
    }

    /// How long the calls so far take to be paid off, at its portion of the rates.
    pub fn owed(&self) -> Duration {
        Duration::from_secs_f64(self.line.lock().control.owed(self.now()))
    }

    /// Whether any call has had to wait since this was last asked.
    pub fn was_short(&self) -> bool {
        let line = &mut *self.line.lock();
        std::mem::replace(&mut line.arrivals_seen, line.arrivals) != line.arrivals || !line.waiting.is_empty()
    }

    /// Waits in line for a slot, the pace and any pause. Dropping the future leaves the line.
    pub async fn enter(&self, estimated_tokens: u64) -> Pass<'_> {
        self.wait(Lane::Ordinary, estimated_tokens).await
    }

    /// As `enter`, but ahead of all who wait there, and into slots that they are kept from.
    pub async fn enter_first(&self, estimated_tokens: u64) -> Pass<'_> {
        self.wait(Lane::First, estimated_tokens).await
    }

    /// How many calls to hold ready, counting those in flight and those in line. At least 1.
    pub fn demand(&self) -> usize {
        self.line.lock().control.demand(self.now())
    }

    /// What is left of the pause after a rate limit.
    pub fn paused_for(&self) -> Option<Duration> {
        self.line.lock().control.paused_for(self.now()).map(Duration::from_secs_f64)
    }

    /// Read under the lock, so that the controls never see time run backward.
    fn now(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }

    async fn wait(&self, lane: Lane, tokens: u64) -> Pass<'_> {
        let queued = {
            let mut line = self.line.lock();
            let now = self.now();
            if lane == Lane::First {
                line.headroom.arrive(now);
            }
            if line.waiting.is_empty()
                && let Ok(ticket) = line.start(now, lane, tokens)
            {
                return Pass { gate: self, lane, ticket, outcome: Outcome::Unknown };
            }
            line.arrivals += 1;
            let place = (lane, line.arrivals);
            let waiter = Arc::new(Waiter { tokens, wake: Notify::new(), ticket: Mutex::new(None) });
            line.waiting.insert(place, waiter.clone());
            Queued { gate: self, place, waiter, admitted: false }
        };
        Pass { gate: self, lane, ticket: queued.ticket().await, outcome: Outcome::Unknown }
    }
}

impl Line {
    fn start(&mut self, now: f64, lane: Lane, tokens: u64) -> Result<Ticket, Wait> {
        let slots = self.control.size(now);
        let spare = if lane == Lane::First { 0 } else { self.headroom.spare(now, slots) };
        if spare > 0 && self.control.in_flight() + spare >= slots {
            return Err(Wait::ForSlot);
        }
        self.control.start(now, tokens)
    }

    /// Someone has left the line, or ended their call.
    fn depart(&mut self, now: f64, lane: Lane) {
        if lane == Lane::First {
            self.headroom.leave(now);
        }
        self.advance(now);
    }

    /// Admits all who may start, and has the next one keep the time if that is what it waits for.
    fn advance(&mut self, now: f64) {
        while let Some((&place, waiter)) = self.waiting.first_key_value() {
            let waiter = waiter.clone();
            match self.start(now, place.0, waiter.tokens) {
                Ok(ticket) => {
                    *waiter.ticket.lock() = Some(ticket);
                    self.waiting.remove(&place);
                    waiter.wake.notify_one();
                }
                Err(Wait::Until(due)) => {
                    if !self.alarm.is_some_and(|(keeper, set)| keeper == place && now < set && set <= due) {
                        self.alarm = Some((place, due));
                        waiter.wake.notify_one();
                    }
                    return;
                }
                Err(Wait::ForSlot) => break,
            }
        }
        self.alarm = None;
    }
}

/// A place in line, given up on drop.
struct Queued<'a> {
    gate: &'a Gate,
    place: Place,
    waiter: Arc<Waiter>,
    admitted: bool,
}

impl Queued<'_> {
    async fn ticket(mut self) -> Ticket {
        loop {
            let alarm = {
                let mut line = self.gate.line.lock();
                line.advance(self.gate.now());
                line.alarm.filter(|(keeper, _)| *keeper == self.place)
            };
            if let Some(ticket) = self.waiter.ticket.lock().take() {
                self.admitted = true;
                return ticket;
            }
            let woken = self.waiter.wake.notified();
            match alarm {
                Some((_, due)) => {
                    // Rounded up, so that the call is due when the timer fires.
                    let due = self.gate.opened + Duration::from_secs_f64(due) + Duration::from_nanos(2);
                    let _ = tokio::time::timeout_at(due, woken).await;
                }
                None => woken.await,
            }
        }
    }
}

impl Drop for Queued<'_> {
    fn drop(&mut self) {
        if self.admitted {
            return;
        }
        let mut line = self.gate.line.lock();
        let now = self.gate.now();
        line.waiting.remove(&self.place);
        if let Some(ticket) = self.waiter.ticket.lock().take() {
            line.control.finish(now, ticket, Outcome::Unknown);
        }
        line.depart(now, self.place.0);
    }
}

/// The right to make one call. Dropping it frees the slot and teaches the gate nothing.
#[must_use = "dropping a pass frees its slot"]
pub struct Pass<'a> {
    gate: &'a Gate,
    lane: Lane,
    ticket: Ticket,
    outcome: Outcome,
}

impl Pass<'_> {
    /// Frees the slot, and tells the gate how the call went.
    pub fn leave(mut self, result: &Result<Reply, ModelError>) {
        self.outcome = match result {
            Ok(Reply { usage, .. }) => {
                Outcome::Answered { tokens: usage.input_tokens.saturating_add(usage.output_tokens) }
            }
            Err(ModelError::RateLimited { retry_after, .. }) => {
                Outcome::Refused { retry_after: retry_after.map(|wait| wait.as_secs_f64()) }
            }
            Err(ModelError::Timeout) => Outcome::TimedOut,
            Err(_) => Outcome::Unknown,
        };
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let mut line = self.gate.line.lock();
        let now = self.gate.now();
        line.control.finish(now, self.ticket, self.outcome);
        line.depart(now, self.lane);
    }
}
