//! Pauses the gate after a refusal, and follows the learned curve afterward.

use super::{
    control::{LONGEST_WAIT, Ticket},
    learner::{Curve, Learner},
};

const FIRST_BACKOFF: f64 = 0.1;
const BACKOFF_GROWTH: f64 = 1.5;
const LONGEST_BACKOFF: f64 = 30.0;
/// Where refusals take longer than this to arrive, a trial call after every pause would cost too much.
const SLOW_ECHO: f64 = 0.02;

pub(super) struct Pace {
    learner: Learner,
    curve: Curve,
    /// The end of a pause that no call has followed yet.
    paused_until: Option<f64>,
    resumed: f64,
    /// Until then, one call alone tests whether the provider is back.
    trial_until: f64,
    /// The pauses since the provider last took a call.
    pauses: i32,
    /// How long a refusal takes to arrive.
    echo: f64,
    random: fastrand::Rng,
}

impl Pace {
    pub fn new(seed: u64) -> Self {
        Self {
            learner: Learner::default(),
            curve: Curve::Free,
            paused_until: None,
            resumed: f64::NEG_INFINITY,
            trial_until: f64::NEG_INFINITY,
            pauses: 0,
            echo: 0.0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub fn rate(&self, now: f64) -> Option<f64> {
        self.curve.rate(now - self.resumed)
    }

    pub fn slots(&self, now: f64) -> usize {
        self.curve.slots(now - self.resumed)
    }

    pub fn paused_for(&self, now: f64) -> Option<f64> {
        self.paused_until.map(|until| until - now).filter(|left| *left > 0.0)
    }

    /// Ends a pause that has run out, or says when to ask again.
    pub fn open(&mut self, now: f64) -> Result<(), f64> {
        match self.paused_until {
            Some(until) if now < until => Err(until),
            Some(until) => {
                self.paused_until = None;
                self.resumed = now;
                self.curve = self.learner.conclude(until, self.echo);
                Ok(())
            }
            None if now < self.trial_until => Err(self.trial_until),
            None => Ok(()),
        }
    }

    pub fn sent(&mut self, now: f64) {
        self.learner.history.sent(now);
        if now == self.resumed && (self.pauses > 1 || self.echo < SLOW_ECHO) {
            self.trial_until = now + 2.0 * self.echo.min(LONGEST_BACKOFF);
        }
    }

    pub fn refused(&mut self, now: f64, ticket: Ticket, retry_after: Option<f64>) {
        let mut wait = retry_after.unwrap_or(0.0).min(LONGEST_WAIT);
        self.learner.refused(ticket, wait);
        // Calls that were already under way say nothing new, but their Retry-After still holds.
        if self.paused_until.is_none() && ticket.started >= self.resumed {
            self.echo = now - ticket.started;
            if self.learner.strike(ticket, self.curve, self.resumed) {
                self.pauses = 0;
            }
            if wait == 0.0 {
                let backoff = (FIRST_BACKOFF * BACKOFF_GROWTH.powi(self.pauses)).min(LONGEST_BACKOFF);
                wait = (backoff * (0.85 + 0.3 * self.random.f64())).max(self.echo);
            }
            self.pauses = self.pauses.saturating_add(1);
        }
        if wait > 0.0 {
            self.paused_until = Some(self.paused_until.unwrap_or(now).max(now + wait));
        }
    }
}
