//! How many calls may be in flight. By Little's law, a server that answers `n` calls a second gets
//! through `n × t` of them in `t` seconds even if they all queue, so that many are safe from timeouts.

use super::control::Ticket;

/// Few enough for a server that takes one call at a time.
const FIRST_SIZE: f64 = 4.0;
/// Leaves room under the usual limit of 1,024 open files.
const DEFAULT_CEILING: f64 = 512.0;
/// Assumed until a call times out.
const DEFAULT_TIMEOUT: f64 = 20.0;
/// Up to this size the window grows at once. Past it, growth takes time, so that a rate limit is
/// met with few calls in flight.
const SMALL: f64 = 16.0;
const SLOTS_PER_SECOND: f64 = 256.0;
/// Under a given ceiling, about this many first calls are spread over at most this long.
const OPENING_CALLS: f64 = 256.0;
const OPENING_TIME: f64 = 0.25;

pub(super) struct Window {
    size: f64,
    ceiling: f64,
    ceiling_given: bool,
    timeout: f64,
    answers: u64,
    latency: Option<f64>,
    /// The latency of calls that had no others to queue behind.
    unloaded: Option<f64>,
    grown_at: f64,
    cut_at: f64,
}

impl Window {
    pub fn new(ceiling: Option<u32>) -> Self {
        let given = ceiling.map(|ceiling| f64::from(ceiling.max(1)));
        Self {
            size: given.unwrap_or(FIRST_SIZE),
            ceiling: given.unwrap_or(DEFAULT_CEILING),
            ceiling_given: given.is_some(),
            timeout: DEFAULT_TIMEOUT,
            answers: 0,
            latency: None,
            unloaded: None,
            grown_at: f64::NEG_INFINITY,
            cut_at: f64::NEG_INFINITY,
        }
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    pub fn answers(&self) -> u64 {
        self.answers
    }

    pub fn latency(&self) -> Option<f64> {
        self.latency
    }

    /// A rate that spreads each round of calls a little, so that the first refusal stops the rest.
    pub fn spread(&self, sent: f64) -> f64 {
        match (self.latency, self.ceiling_given) {
            (Some(latency), false) => 8.0 * self.size / latency,
            (_, true) => self.size.max(OPENING_CALLS) / OPENING_TIME * (1.0 + (sent / OPENING_CALLS).powi(4)),
            (None, false) => f64::INFINITY,
        }
    }

    pub fn answered(&mut self, now: f64, ticket: Ticket) {
        let took = (now - ticket.started).max(1e-6);
        self.answers += 1;
        let latency = blend(&mut self.latency, took, 0.125);
        if ticket.company == 0 || self.unloaded.is_none() {
            let weight = if self.unloaded < Some(took) { 0.75 } else { 0.25 };
            blend(&mut self.unloaded, took, weight);
        }
        // The timeout that was seen belonged to a hastier caller.
        if took > 1.1 * self.timeout {
            self.timeout = took.max(DEFAULT_TIMEOUT);
        }
        // Calls that were already under way tell of the old size.
        if ticket.started < self.cut_at {
            return;
        }
        // A model that is slow even when alone gains nothing from a smaller window.
        let target = (0.4 * self.timeout).max(1.5 * self.unloaded.unwrap_or(took));
        if latency.min(took) > 1.15 * target {
            self.size = (self.size * target / latency).max(1.0);
            self.cut_at = now;
        } else if latency < target {
            let safe = self.answers.saturating_sub(ticket.answers_before) as f64 / took * target;
            // One call at a time can never show that two would be safe, so now and then try.
            self.grow(now, took, safe.max((self.size + 0.02).min(2.0)));
        }
    }

    fn grow(&mut self, now: f64, took: f64, toward: f64) {
        let speed = SLOTS_PER_SECOND.max(self.ceiling / 2.0);
        let since = self.grown_at.max(now - took);
        let size = toward.min((self.size + speed * (now - since)).max(SMALL)).min(self.ceiling);
        if size > self.size {
            self.grown_at = now.min(since + (size - self.size) / speed);
            self.size = size;
        }
    }

    /// Each timeout takes its slot along: a stray one changes little, and a round of them leaves one.
    pub fn timed_out(&mut self, now: f64, ticket: Ticket, in_flight: usize) {
        self.timeout = now - ticket.started;
        self.size = (self.size.min(FIRST_SIZE + 2.0 * in_flight as f64) - 1.0).max(1.0);
    }
}

fn blend(average: &mut Option<f64>, sample: f64, weight: f64) -> f64 {
    *average.insert(average.map_or(sample, |old| old + (sample - old) * weight))
}
