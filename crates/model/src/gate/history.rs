//! When the provider took calls, and what rate would explain its refusals.
//!
//! The calls are replayed through many token buckets, fixed windows and sliding windows. The true
//! limiter was equally full at every refusal and never fuller, so each is weighed by how near it
//! comes to that. A noisy or short sample leaves many in the running, and so gives a wide range.

use std::collections::VecDeque;

/// Calls this close together share an entry.
const GRAIN: f64 = 0.005;
const MAX_ENTRIES: usize = 16_384;
/// The seconds that providers count calls over.
pub(super) const SPANS: [f64; 3] = [1.0, 10.0, 60.0];
/// How many starting times are tried for a fixed window.
const PHASES: u32 = 40;
/// How much the time from sending a call to its arrival is taken to vary.
const JITTER: f64 = 0.016;
/// The odds of one bucket and of a sliding window, against a fixed window of any phase.
const BUCKET_ODDS: f64 = 0.03;
const SLIDING_ODDS: f64 = 2.5;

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

    /// The calls taken from `from` to `to`, both included.
    pub fn taken(&self, from: f64, to: f64) -> f64 {
        self.0.range(self.until(from - GRAIN)..self.until(to.max(from))).map(|(_, calls)| calls).sum()
    }

    /// The likely range of the limit, in calls a second, given when calls were refused and the
    /// shortest window that fits the pauses.
    pub fn limit(&self, refusals: &[f64], span: f64, highest: f64) -> (f64, f64) {
        let forgotten = refusals.partition_point(|at| self.until(*at) == 0);
        let refusals = &refusals[forgotten..];
        let (Some(&first), Some(&last)) = (refusals.first(), refusals.last()) else {
            return (highest, highest);
        };
        let start = self.until(first - 2.0 * span);
        let calls: Vec<_> = self.0.range(start..).copied().collect();
        let marks: Vec<_> = refusals.iter().map(|at| self.until(*at) - start - 1).collect();
        // How full a limiter was at the median refusal, and how well that explains them: a
        // near miss counts for more in a large limiter. `noise` is in calls.
        let weigh = |loads: Vec<f64>, noise: f64| {
            let size = loads.iter().copied().fold(1.0, f64::max);
            let fit: f64 = marks.iter().map(|&at| noise / (size - loads[at] + noise)).product();
            let mut full: Vec<_> = marks.iter().map(|&at| loads[at]).collect();
            full.sort_by(f64::total_cmp);
            (full[full.len() / 2], fit * fit * (size / noise).powi(marks.len() as i32 - 1))
        };
        let window = |span: f64, opened: &dyn Fn(f64) -> f64, prior: f64| {
            let (mut oldest, mut load) = (0, 0.0);
            let loads = calls.iter().map(|&(at, taken)| {
                while calls[oldest].0 < opened(at).min(at) {
                    (load, oldest) = (load - calls[oldest].1, oldest + 1);
                }
                load += taken;
                load
            });
            let (full, weight) = weigh(loads.collect(), 2.0);
            (full / span, prior * weight)
        };
        let bucket = |rate: f64| {
            let loads = calls.iter().scan((0.0_f64, 0.0), |(load, before), &(at, taken)| {
                (*load, *before) = ((*load - rate * (at - *before)).max(0.0) + taken, at);
                Some(*load)
            });
            let (size, weight) = weigh(loads.collect(), 1.0 + JITTER * rate);
            // Few buckets hold more than a window's worth.
            (rate, BUCKET_ODDS * weight * (rate * span / size).min(1.0).powi(3))
        };
        let lowest = 0.9 * self.taken(first, last).max(1.0) / (last - first).max(GRAIN);
        let rates = std::iter::successors(Some(lowest), |rate| Some(rate * 1.015));
        let mut guesses: Vec<_> = rates.take(250).take_while(|rate| *rate < highest).map(bucket).collect();
        for span in SPANS.into_iter().filter(|other| *other <= 6.0 * span) {
            guesses.push(window(span, &|at| at - span, SLIDING_ODDS));
            for phase in (0..PHASES).map(|phase| span * f64::from(phase) / f64::from(PHASES)) {
                guesses.push(window(span, &|at| at - (at + phase) % span, 1.0 / f64::from(PHASES)));
            }
        }
        guesses.sort_by(|a, b| a.0.total_cmp(&b.0));
        let quantile = |share: f64| {
            let mut left = share * guesses.iter().map(|guess| guess.1).sum::<f64>();
            let found = guesses.iter().find(|guess| {
                left -= guess.1;
                left <= 0.0
            });
            found.map_or(highest, |guess| guess.0.min(highest).max(0.5 / span))
        };
        (quantile(0.5), quantile(0.8))
    }

    fn until(&self, time: f64) -> usize {
        self.0.partition_point(|(at, _)| *at <= time)
    }
}
