//! When the provider took calls, and what limit would explain its refusals.

use std::collections::VecDeque;

/// Calls this close together share an entry.
const GRAIN: f64 = 0.001;
const MAX_ENTRIES: usize = 16_384;

/// Each entry is a time and the number of calls sent then that have not been refused.
#[derive(Default)]
pub(super) struct History(VecDeque<(f64, f64)>);

/// The refill rates of the token buckets that would explain two refusals.
pub(super) struct Fit {
    /// No slower bucket would have taken these calls.
    pub least: f64,
    /// A smaller, faster bucket that would have acted the same.
    pub faster: Option<f64>,
}

impl History {
    pub fn sent(&mut self, now: f64) {
        match self.0.back_mut() {
            Some((at, calls)) if now - *at < GRAIN => *calls += 1.0,
            _ => {
                if self.0.len() == MAX_ENTRIES {
                    self.0.pop_front();
                }
                self.0.push_back((now, 1.0));
            }
        }
    }

    pub fn refused(&mut self, sent: f64) {
        if let Some(entry) = self.until(sent).checked_sub(1) {
            self.0[entry].1 -= 1.0;
        }
    }

    /// The calls taken after `from`, up to and including `to`.
    pub fn taken(&self, from: f64, to: f64) -> f64 {
        self.0.range(self.until(from)..self.until(to.max(from))).map(|(_, calls)| calls).sum()
    }

    /// As `taken`, counting the calls at `from` too.
    pub fn taken_since(&self, from: f64, to: f64) -> f64 {
        self.taken(from - GRAIN, to)
    }

    /// Replays the calls after `from` through token buckets of rising refill rates. A bucket is
    /// empty at every refusal, so the true one is as empty now as it ever was by an `earlier` one.
    pub fn refill_rate(&self, from: f64, earlier: f64, highest: f64) -> Fit {
        let (start, split) = (self.until(from), self.until(earlier));
        let emptiness = |rate: f64| {
            let (mut used, mut size, mut before) = (0.0_f64, 1.0_f64, from);
            for (index, &(at, calls)) in
                self.0.iter().enumerate().skip(start).filter(|(_, entry)| entry.1 > 0.0)
            {
                used = (used - rate * (at - before)).max(0.0) + calls;
                before = at;
                if index < split {
                    size = size.max(used);
                }
            }
            // Counts are whole calls, and a rate that errs low is the cheaper mistake.
            (used - 0.25) / size
        };
        let last = self.0.back().map_or(earlier, |(at, _)| *at);
        let lowest = self.taken(earlier, last).max(1.0) / (last - earlier).max(GRAIN);
        let rates = std::iter::successors(Some(lowest), |rate| Some(rate * 1.015));
        let rates = rates.take(400).take_while(|rate| *rate < highest);
        let mut fits = rates.map(|rate| (rate, emptiness(rate))).skip_while(|(_, fit)| *fit > 1.0).peekable();
        let least = fits.peek().map_or(highest, |(rate, _)| *rate);
        let faster = fits.filter(|&(rate, fit)| rate > 1.25 * least && (fit - 1.0).abs() < 0.04);
        let faster = faster.min_by(|a, b| (a.1 - 1.0).abs().total_cmp(&(b.1 - 1.0).abs()));
        Fit { least, faster: faster.map(|(rate, _)| rate) }
    }

    fn until(&self, time: f64) -> usize {
        self.0.partition_point(|(at, _)| *at <= time)
    }
}
