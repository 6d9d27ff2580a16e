//! Pauses after a refusal, and learns the provider's rate in as few refusals as it can, because
//! each costs a pause.
//!
//! The first refusal shows only how large a burst the provider takes. A quick search upward then
//! meets a second, and the two together show the rate. From there the pace stays just under that
//! rate, and rises ever faster the longer it goes unrefused.

use super::{control::LONGEST_WAIT, history::History};

const FIRST_BACKOFF: f64 = 0.1;
const BACKOFF_GROWTH: f64 = 1.5;
const LONGEST_BACKOFF: f64 = 30.0;
/// The share of a learned rate that is left unused at first.
const MARGIN: f64 = 0.03;
/// How many refusals an estimate rests on.
const KEPT_STRIKES: usize = 3;
/// After this many estimates in a row are soon refused, the search starts over.
const MAX_MISSES: u32 = 4;

pub(super) struct Pace {
    history: History,
    strikes: Vec<Strike>,
    curve: Option<Curve>,
    /// The end of a pause that no call has followed yet.
    paused_until: Option<f64>,
    resumed: f64,
    /// Until then, one call alone tests whether the provider is back.
    trial_until: f64,
    backoffs: i32,
    misses: u32,
    /// How long a refusal takes to arrive.
    echo: f64,
    random: fastrand::Rng,
}

/// A run of refusals with no call taken between them.
#[derive(Clone, Copy)]
struct Strike {
    at: f64,
    /// The pace that was refused.
    rate: f64,
    /// Whether it came before a learned rate had begun to rise.
    early: bool,
    /// The calls taken in the span before it. A provider that counts by windows allows no more.
    quota: f64,
}

#[derive(Clone, Copy)]
enum Curve {
    Search {
        from: f64,
        doubling: f64,
    },
    /// Back at the full `rate` after `patience` seconds.
    Hold {
        rate: f64,
        patience: f64,
    },
}

impl Pace {
    pub fn new(seed: u64) -> Self {
        Self {
            history: History::default(),
            strikes: Vec::new(),
            curve: None,
            paused_until: None,
            resumed: f64::NEG_INFINITY,
            trial_until: f64::NEG_INFINITY,
            backoffs: 0,
            misses: 0,
            echo: 0.0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Calls a second; `None` before any refusal, and again long after one.
    pub fn rate(&self, now: f64) -> Option<f64> {
        let age = now - self.resumed;
        let (rate, growth) = match self.curve? {
            Curve::Search { from, doubling } => (from, age / doubling * std::f64::consts::LN_2),
            Curve::Hold { rate, patience } => (rate, MARGIN * ((age / patience).powi(3) - 1.0)),
        };
        (growth < 10.0).then(|| rate * growth.exp())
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
                self.curve = self.learn(until);
                Ok(())
            }
            None if now < self.trial_until => Err(self.trial_until),
            None => Ok(()),
        }
    }

    pub fn sent(&mut self, now: f64) {
        self.history.sent(now);
        if now == self.resumed && self.backoffs > 1 {
            self.trial_until = now + 1.5 * self.echo;
        }
    }

    pub fn refused(&mut self, now: f64, sent: f64, retry_after: Option<f64>) {
        self.history.refused(sent);
        // Calls that were already under way say nothing new, but their Retry-After still holds.
        let is_news = self.paused_until.is_none() && sent >= self.resumed;
        let mut wait = retry_after.unwrap_or(0.0).min(LONGEST_WAIT);
        if is_news {
            self.echo = now - sent;
            if self.strikes.is_empty() || self.history.taken(self.resumed - 0.002, sent) > 0.0 {
                self.strike(sent);
            }
            if wait == 0.0 {
                let backoff = (FIRST_BACKOFF * BACKOFF_GROWTH.powi(self.backoffs)).min(LONGEST_BACKOFF);
                wait = (backoff * (0.85 + 0.3 * self.random.f64())).max(self.echo);
            }
            self.backoffs = self.backoffs.saturating_add(1);
        }
        if wait > 0.0 {
            self.paused_until = Some(self.paused_until.unwrap_or(now).max(now + wait));
        }
    }

    fn strike(&mut self, at: f64) {
        let rate = self.rate(at);
        let early =
            matches!(self.curve, Some(Curve::Hold { patience, .. }) if at - self.resumed < patience / 4.0);
        self.misses = if early { self.misses + 1 } else { 0 };
        if rate.is_none() || self.misses == MAX_MISSES {
            self.strikes.clear();
            self.misses = 0;
        } else if self.strikes.len() == KEPT_STRIKES {
            self.strikes.remove(0);
        }
        self.strikes.push(Strike { at, rate: rate.unwrap_or(f64::INFINITY), early, quota: 0.0 });
        self.backoffs = 0;
    }

    /// Runs when a pause ends, by when it is known which calls were refused.
    fn learn(&mut self, pause_end: f64) -> Option<Curve> {
        let (last, earlier) = self.strikes.split_last_mut()?;
        let pause = pause_end - last.at;
        // No provider counts over less than a second.
        let span = (pause - self.echo).max(1.0);
        last.quota = self.history.taken(last.at - span, pause_end).max(1.0) / span;
        let (Some(first), Some(previous)) = (earlier.first(), earlier.last()) else {
            // The slower that refusals arrive, the more calls a steep search would lose.
            let boost = (0.2 * span / self.echo).clamp(1.0, 8.0);
            return Some(Curve::Search {
                from: boost * last.quota,
                doubling: (4.0 * self.echo).max(0.25 * span),
            });
        };
        let highest = last.rate * if last.early { 0.92 } else { 1.0 };
        let by_window = earlier.iter().map(|strike| strike.quota).fold(last.quota, f64::min);
        let by_bucket = self.history.refill_rate(first.at - 2.0 * span, previous.at, highest);
        Some(Curve::Hold {
            rate: by_window.max(by_bucket).min(highest),
            patience: (20.0 * pause).clamp(2.0, 60.0),
        })
    }
}
