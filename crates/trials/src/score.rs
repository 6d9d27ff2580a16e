//! Pass rates, and how far they can be trusted.

use errand_runs::proportion::wilson;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Status;

/// For 95%.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Debug, Clone, Copy, Default, Serialize, JsonSchema)]
#[schemars(rename = "TestScore")]
pub struct Score {
    pub passed: u64,
    pub failed: u64,
    pub inconclusive: u64,
    /// The share that passed, from 0 to 1. Null until a case is graded.
    pub rate: Option<f64>,
    /// The ends of the rate's 95% Wilson interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Score {
    pub fn graded(&self) -> u64 {
        self.passed + self.failed + self.inconclusive
    }

    pub(crate) fn add(&mut self, status: Status, count: u64) {
        match status {
            _ if count == 0 => return,
            Status::Passed => self.passed += count,
            Status::Failed => self.failed += count,
            Status::Inconclusive => self.inconclusive += count,
            Status::Pending | Status::Cancelled => return,
        }
        let n = self.graded() as f64;
        let rate = self.passed as f64 / n;
        let (low, high) = wilson(rate, n, Z);
        (self.rate, self.low, self.high) = (Some(rate), Some(low), Some(high));
    }

    pub(crate) fn reaches(&self, needed: f64) -> bool {
        self.rate.is_some_and(|rate| rate >= needed)
    }
}

/// McNemar's exact test: the chance of a split at least this uneven, were neither side better.
pub(crate) fn p_value(better: u64, worse: u64) -> f64 {
    let n = (better + worse) as f64;
    // In logarithms, since 2^-n soon rounds to nothing.
    let (mut term, mut tail) = (-n * std::f64::consts::LN_2, 0.0);
    for k in (0..=better.min(worse)).map(|k| k as f64) {
        tail += term.exp();
        term += ((n - k) / (k + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

/// With one decimal. Only all is 100%.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", if share < 1.0 { (share * 100.0).min(99.9) } else { 100.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        for (passed, of, low, high) in
            [(81, 263, 0.2553, 0.3662), (0, 20, 0.0, 0.1611), (1, 29, 0.0061, 0.1718)]
        {
            let mut score = Score::default();
            score.add(Status::Passed, passed);
            score.add(Status::Failed, of - passed);
            assert!((score.low.unwrap() - low).abs() < 5e-5 && (score.high.unwrap() - high).abs() < 5e-5);
        }
    }

    #[test]
    fn a_split_is_as_likely_as_with_a_fair_coin() {
        for (better, worse, chance) in
            [(0, 0, 1.0), (5, 0, 2.0 / 32.0), (2, 8, 112.0 / 1024.0), (5000, 5000, 1.0)]
        {
            assert!((p_value(better, worse) - chance).abs() < 1e-9, "{better} and {worse}");
        }
        assert!((p_value(5100, 4900) - 0.0466).abs() < 1e-4);
    }
}
