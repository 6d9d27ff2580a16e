//! When the next call may start. A pure state machine: times are seconds on the caller's clock.

use super::{GateLimits, Portion, pace::Pace, window::Window};

/// How far ahead `demand` looks: enough to keep the pace while a busy store claims and records calls.
const LOOKAHEAD: f64 = 0.15;
/// Unused tokens stay available for this long, which evens out calls of different sizes.
const TOKEN_SLACK: f64 = 0.25;
/// So that a provider that reports nonsense once does not stop the calls that would correct it.
const MOST_TOKEN_SHARE: f64 = 64.0;
/// However a provider or an estimate errs, the gate tries again after this long.
pub(super) const LONGEST_WAIT: f64 = 3600.0;

pub(super) struct Control {
    window: Window,
    pace: Pace,
    limits: GateLimits,
    /// The most calls in flight that this process is allowed, and until when.
    slots: usize,
    allowed_until: f64,
    /// Its part of the configured limits, per second. Infinite where there is none.
    request_rate: f64,
    token_rate: f64,
    in_flight: usize,
    sent: f64,
    /// When the last call was due, which is a little before it started.
    last_due: f64,
    /// When the tokens of all calls so far are paid off.
    tokens_due: f64,
    tokens_per_call: f64,
    /// Tokens used for each token estimated. Reasoning, or a script that takes more tokens, puts it far above 1.
    token_share: f64,
}

/// What the controls need to know about a call when it ends.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub started: f64,
    /// The other calls in flight at the start.
    pub company: usize,
    /// The window's count of answers at the start.
    pub answers_before: u64,
    estimated_tokens: f64,
    charged_tokens: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Answered {
        tokens: u64,
    },
    Refused {
        retry_after: Option<f64>,
    },
    TimedOut,
    /// Nothing that says how busy the provider is.
    Unknown,
}

pub(super) enum Wait {
    ForSlot,
    Until(f64),
}

impl Control {
    pub fn new(limits: GateLimits, seed: u64) -> Self {
        Self {
            window: Window::new(limits.max_concurrency),
            pace: Pace::new(seed),
            limits,
            slots: usize::MAX,
            allowed_until: f64::INFINITY,
            request_rate: per_second(limits.requests_per_minute.map(u64::from)),
            token_rate: per_second(limits.tokens_per_minute),
            in_flight: 0,
            sent: 0.0,
            last_due: f64::NEG_INFINITY,
            tokens_due: 0.0,
            tokens_per_call: 0.0,
            token_share: 1.0,
        }
    }

    /// Forgets all that it has learnt, but not the calls in flight, nor its portion.
    pub fn restart(&mut self, limits: GateLimits, seed: u64) {
        let fresh = Self::new(limits, seed);
        *self = if limits == self.limits {
            Self { window: fresh.window, pace: fresh.pace, sent: 0.0, ..*self }
        } else {
            Self { in_flight: self.in_flight, slots: self.slots, allowed_until: self.allowed_until, ..fresh }
        };
    }

    /// What is owed stays the same in calls and tokens, and is paid off at the new rates from now on.
    pub fn allow(&mut self, now: f64, portion: Portion, until: f64) {
        (self.slots, self.allowed_until) = (portion.slots, until);
        let request_rate = portion.of_rates * per_second(self.limits.requests_per_minute.map(u64::from));
        if request_rate > 0.0 && request_rate != self.request_rate {
            let paid = ((now - self.last_due) * self.request_rate).min(1.0);
            let last_due = now - paid / request_rate;
            self.last_due = if paid < 1.0 { last_due } else { self.last_due.min(last_due) };
            self.request_rate = request_rate;
        }
        let token_rate = portion.of_rates * per_second(self.limits.tokens_per_minute);
        if token_rate > 0.0 && token_rate != self.token_rate {
            self.tokens_due = now + (self.tokens_due - now).max(0.0) * self.token_rate / token_rate;
            self.token_rate = token_rate;
        }
    }

    /// How long the calls so far take to be paid off.
    pub fn owed(&self, now: f64) -> f64 {
        let tokens_due = if self.token_rate.is_finite() { self.tokens_due } else { now };
        ((self.last_due + 1.0 / self.request_rate).max(tokens_due) - now).clamp(0.0, LONGEST_WAIT)
    }

    pub fn start(&mut self, now: f64, tokens: u64) -> Result<Ticket, Wait> {
        self.pace.open(now).map_err(Wait::Until)?;
        if self.in_flight >= self.size(now) {
            return Err(Wait::ForSlot);
        }
        let gap = 1.0 / self.rate(now);
        let due = (self.last_due + gap).max(self.tokens_due);
        if due > now {
            return Err(Wait::Until(due.min(now + LONGEST_WAIT)));
        }
        // Timers fire late. Making up a few calls' worth keeps the rate, without allowing a burst.
        let earliest = now - (4.0 * gap).clamp(0.002, 0.02);
        let estimated_tokens = tokens as f64;
        let charged_tokens = estimated_tokens * self.token_share;
        self.last_due = (self.last_due + gap).max(earliest);
        self.tokens_due = self.tokens_due.max(now - TOKEN_SLACK) + charged_tokens / self.token_rate;
        if self.tokens_per_call == 0.0 {
            self.tokens_per_call = charged_tokens;
        }
        self.in_flight += 1;
        self.sent += 1.0;
        self.pace.sent(now);
        Ok(Ticket {
            started: now,
            company: self.in_flight - 1,
            answers_before: self.window.answers(),
            estimated_tokens,
            charged_tokens,
        })
    }

    pub fn finish(&mut self, now: f64, ticket: Ticket, outcome: Outcome) {
        match outcome {
            Outcome::Answered { tokens } => {
                self.window.answered(now, ticket);
                let used = if tokens == 0 { ticket.charged_tokens } else { tokens as f64 };
                self.tokens_due += ((used - ticket.charged_tokens) / self.token_rate).min(LONGEST_WAIT);
                self.token_share += (used / ticket.estimated_tokens.max(1.0) - self.token_share) / 8.0;
                self.token_share = self.token_share.min(MOST_TOKEN_SHARE);
                self.tokens_per_call += (used - self.tokens_per_call) / 8.0;
            }
            Outcome::Refused { retry_after } => {
                self.tokens_due -= ticket.charged_tokens / self.token_rate;
                self.pace.refused(now, ticket, retry_after);
            }
            Outcome::TimedOut => self.window.timed_out(now, ticket, self.in_flight),
            Outcome::Unknown => {}
        }
        self.in_flight -= 1;
    }

    pub fn paused_for(&self, now: f64) -> Option<f64> {
        self.pace.paused_for(now)
    }

    pub fn demand(&self, now: f64) -> usize {
        let window = self.size(now) as f64;
        let latency = self.window.latency().unwrap_or(1.0).max(1e-6);
        let rate = self.rate(now).min(self.token_rate / self.tokens_per_call).min(window / latency);
        let busy = (rate * latency).max(self.in_flight as f64);
        (busy + rate * LOOKAHEAD).ceil().min(2.0 * window).max(1.0) as usize
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn size(&self, now: f64) -> usize {
        let allowed = if now < self.allowed_until { self.slots } else { 0 };
        self.window.size().min(self.pace.slots(now)).min(allowed)
    }

    fn rate(&self, now: f64) -> f64 {
        self.pace.rate(now).unwrap_or_else(|| self.window.spread(self.sent)).min(self.request_rate)
    }
}

fn per_second(per_minute: Option<u64>) -> f64 {
    per_minute.map_or(f64::INFINITY, |limit| limit.max(1) as f64 / 60.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_owed_is_paid_off_at_the_portion_of_each_moment() {
        let requests = GateLimits { requests_per_minute: Some(6), ..GateLimits::default() };
        for limits in [requests, GateLimits { tokens_per_minute: Some(600), ..GateLimits::default() }] {
            let mut control = Control::new(limits, 1);
            assert!(control.start(100.0, 100).is_ok());
            // Ten seconds' worth, of which 8 s at a quarter pay two.
            for (now, of_rates, owed) in [(100.0, 0.25, 40.0), (108.0, 1.0, 8.0), (120.0, 0.1, 0.0)] {
                control.allow(now, Portion { slots: 8, of_rates, until: None }, f64::INFINITY);
                assert!(
                    (control.owed(now) - owed).abs() <= 1.01,
                    "{limits:?} at {now}: {}",
                    control.owed(now)
                );
            }
        }
    }
}
