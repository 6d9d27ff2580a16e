//! When the provider took calls, and what limit would explain its refusals.

use std::collections::VecDeque;

/// Calls this close together share an entry.
const GRAIN: f64 = 0.001;
const MAX_ENTRIES: usize = 16_384;

/// Each entry is a time and the number of calls sent then that have not been refused.
#[derive(Default)]
pub(super) struct History(VecDeque<(f64, f64)>);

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

    /// The lowest refill rate of a token bucket that is no emptier now than it had been by the time
    /// of an `earlier` refusal. A bucket is empty at every refusal, so that is its rate.
    pub fn refill_rate(&self, from: f64, earlier: f64, highest: f64) -> f64 {
        let (start, split) = (self.until(from), self.until(earlier));
        let explains = |rate: f64| {
            let (mut used, mut size, mut before) = (0.0_f64, 0.0_f64, from);
            for (index, &(at, calls)) in
                self.0.iter().enumerate().skip(start).filter(|(_, entry)| entry.1 > 0.0)
            {
                used = (used - rate * (at - before)).max(0.0) + calls;
                before = at;
                if index < split {
                    size = size.max(used);
                }
            }
            used <= size
        };
        let last = self.0.back().map_or(earlier, |(at, _)| *at);
        let lowest = self.taken(earlier, last).max(1.0) / (last - earlier).max(GRAIN);
        let mut rates = std::iter::successors(Some(lowest), |rate| Some(rate * 1.015)).take(400);
        rates.find(|rate| *rate >= highest || explains(*rate)).unwrap_or(highest).min(highest)
    }

    fn until(&self, time: f64) -> usize {
        self.0.partition_point(|(at, _)| *at <= time)
    }
}
