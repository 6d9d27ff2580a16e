//! Fills against an unstated limit of 200 calls a second, in every form. The target is 180 a second
//! with under 5% refused.

use super::simulation::{Figures, Limit, RetryAfter, Scenario};
use crate::gate::GateLimits;

/// Every combination, each with a seeded number of rows.
fn matrix(limit: Limit) -> Vec<Scenario> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut scenarios = Vec::new();
    let delays =
        [(0.0, false), (0.02, false), (0.02, true), (0.2, false), (0.2, true), (0.5, false), (0.5, true)];
    for retry_after in [RetryAfter::OneSecond, RetryAfter::Exact, RetryAfter::Absent] {
        for (latency, slow_refusals) in delays {
            // 64 calls of half a second make only 128 a second.
            for max_concurrency in
                [None, Some(256), Some(64)].into_iter().take(if latency < 0.5 { 3 } else { 2 })
            {
                for jitter in [0.0, 0.03] {
                    let gate = GateLimits { max_concurrency, ..GateLimits::default() };
                    let calls = [2000, 2000, 3000, 4000, 4000, 10_000][random.usize(..6)];
                    let base = Scenario { calls, seed: random.u32(..).into(), ..Scenario::default() };
                    scenarios.push(Scenario {
                        limit,
                        retry_after,
                        latency,
                        slow_refusals,
                        jitter,
                        gate,
                        ..base
                    });
                }
            }
        }
    }
    scenarios
}

/// The kinds of case that docs/providers.md tells apart.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Case {
    Plain,
    /// Jitter, 429s that take 20 ms, or answers that take 200 ms or more.
    Rough,
    /// A second's pause loses most of a second's calls.
    SmallBucket,
    SlowRefusals,
}

impl Case {
    fn of(scenario: &Scenario) -> Self {
        let small = matches!(scenario.limit, Limit::Bucket { size, .. } if size < 100.0);
        if scenario.slow_refusals && scenario.latency > 0.1 {
            Self::SlowRefusals
        } else if small && scenario.retry_after == RetryAfter::OneSecond {
            Self::SmallBucket
        } else if scenario.jitter > 0.0 || scenario.latency > 0.1 || scenario.slow_refusals {
            Self::Rough
        } else {
            Self::Plain
        }
    }
}

/// Checks the share of fills that meet the target, and the worst of them.
fn assert_holds(fills: &[(Scenario, Figures)], case: Case, share: f64, least_rate: f64, most_refused: f64) {
    let fills: Vec<_> = fills.iter().filter(|(scenario, _)| Case::of(scenario) == case).collect();
    let met = fills.iter().filter(|(_, fill)| fill.rate >= 180.0 && fill.refused < 0.05).count();
    let mean = fills.iter().map(|(_, fill)| fill.rate).sum::<f64>() / fills.len() as f64;
    let slowest = fills.iter().map(|(_, fill)| fill.rate).fold(f64::INFINITY, f64::min);
    let refused = fills.iter().map(|(_, fill)| fill.refused).fold(0.0, f64::max);
    let summary = format!(
        "{case:?}: {met} of {}, mean {mean:.0}/s, least {slowest:.0}/s, {refused:.3} refused",
        fills.len()
    );
    println!("{summary}");
    assert!(
        met as f64 >= share * fills.len() as f64 && slowest >= least_rate && refused < most_refused,
        "{summary}"
    );
}

#[test]
fn an_unstated_limit_is_found_and_used() {
    let windows =
        [Limit::FixedWindow { calls: 200, seconds: 1.0 }, Limit::SlidingWindow { calls: 200, seconds: 1.0 }];
    let buckets = [10.0, 20.0, 50.0, 200.0].map(|size| Limit::Bucket { rate: 200.0, size });
    let run =
        |limit| matrix(limit).into_iter().map(|scenario| (scenario, scenario.run())).collect::<Vec<_>>();
    let threads: Vec<_> =
        windows.into_iter().chain(buckets).map(|limit| std::thread::spawn(move || run(limit))).collect();
    let fills: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    assert_holds(&fills, Case::Plain, 1.0, 180.0, 0.02);
    assert_holds(&fills, Case::Rough, 0.9, 160.0, 0.14);
    assert_holds(&fills, Case::SmallBucket, 0.05, 135.0, 0.05);
    assert_holds(&fills, Case::SlowRefusals, 0.2, 125.0, 0.21);
}
