//! Pauses the gate after a refusal, and follows the learned curve afterward.

use super::{
    control::{LONGEST_WAIT, Ticket},
    learner::{Curve, Learner},
};

const FIRST_BACKOFF: f64 = 0.1;
const BACKOFF_GROWTH: f64 = 1.3;
const LONGEST_BACKOFF: f64 = 30.0;
/// Where refusals take longer than this to arrive, a trial call would cost too much.
const SLOW_ECHO: f64 = 0.1;

pub(super) struct Pace {
    learner: Learner,
    curve: Curve,
    /// The end of a pause that no call has followed yet.
    paused_until: Option<f64>,
    resumed: f64,
    first_sent: f64,
    /// Until then, one call alone tests whether the provider is back.
    trial_until: f64,
    /// The pauses since the provider last took a call.
    pauses: i32,
    /// How long a refusal takes to arrive.
    echo: f64,
    /// The length of the last pause.
    pause: f64,
    random: fastrand::Rng,
}

impl Pace {
    pub fn new(seed: u64) -> Self {
        Self {
            learner: Learner::default(),
            curve: Curve::Free,
            paused_until: None,
            resumed: f64::NEG_INFINITY,
            first_sent: f64::NEG_INFINITY,
            trial_until: f64::NEG_INFINITY,
            pauses: 0,
            echo: 0.0,
            pause: 0.0,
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
            Some(_) => {
                self.paused_until = None;
                let run = self.learner.history.taken(self.resumed, now);
                self.learner.settle(run);
                self.pauses = if run > 0.0 { 1 } else { self.pauses.saturating_add(1) };
                self.resumed = now;
                self.curve = self.learner.conclude(self.pause + self.echo, self.echo);
                Ok(())
            }
            None if now < self.trial_until => Err(self.trial_until),
            None => Ok(()),
        }
    }

    pub fn sent(&mut self, now: f64) {
        self.learner.history.sent(now);
        if self.first_sent < self.resumed {
            let hasty =
                matches!(self.curve, Curve::Search { .. }) && self.pause < 0.5 && self.echo < SLOW_ECHO;
            let trial = if self.pauses > 1 || hasty { 2.0 * self.echo.min(LONGEST_BACKOFF) } else { 0.0 };
            (self.first_sent, self.trial_until) = (now, now + trial);
        }
    }

    pub fn refused(&mut self, now: f64, ticket: Ticket, retry_after: Option<f64>) {
        let asked = retry_after.unwrap_or(0.0).min(LONGEST_WAIT);
        let mut wait = asked;
        // Calls that were already under way say nothing new, but their Retry-After still holds.
        if self.paused_until.is_none() && ticket.started >= self.resumed {
            self.echo = now - ticket.started;
            self.learner.strike(ticket, self.curve, ticket.started - self.resumed);
            let still_closed = asked == 0.0 && ticket.started <= self.first_sent + self.echo;
            let steps = if still_closed { self.pauses } else { 0 };
            let backoff = (FIRST_BACKOFF * BACKOFF_GROWTH.powi(steps)).min(LONGEST_BACKOFF);
            // However short the Retry-After, the calls under way must end before anything is learned.
            wait = asked.max(backoff * (0.85 + 0.3 * self.random.f64())).max(self.echo);
            self.pause = wait;
        }
        self.echo = self.echo.max(now - ticket.started);
        self.learner.refused(ticket, asked);
        if wait > 0.0 {
            self.paused_until = Some(self.paused_until.unwrap_or(now).max(now + wait));
        }
    }
}
