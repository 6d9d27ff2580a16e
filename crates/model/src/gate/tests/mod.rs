//! The pace that the controls keep, against simulated providers.

mod allowance;
mod simulation;

use super::GateLimits;
use simulation::{Limit, RetryAfter, Scenario};

fn ceiling(slots: u32) -> GateLimits {
    GateLimits { max_concurrency: Some(slots), ..GateLimits::default() }
}

/// The whole job is timed, from its cold start to its last answer.
#[track_caller]
fn assert_sustains(scenario: Scenario, rate: f64, most_refused: f64) {
    let figures = scenario.run();
    let calls = scenario.calls as f64;
    assert!(calls / figures.seconds >= rate, "{scenario:?}\n{figures:?}");
    assert!(figures.refused <= most_refused && figures.timed_out == 0, "{scenario:?}\n{figures:?}");
}

#[test]
fn longer_windows_are_found_too() {
    for (calls, seconds) in [(100, 10.0), (600, 60.0)] {
        for retry_after in [RetryAfter::OneSecond, RetryAfter::Exact, RetryAfter::Absent] {
            let limit = Limit::FixedWindow { calls, seconds };
            let base = Scenario { latency: 2.0, calls: 10_000, ..Scenario::default() };
            assert_sustains(Scenario { limit, retry_after, ..base }, 9.0, 0.05);
        }
    }
}

#[test]
fn a_limit_that_changes_is_followed() {
    let bucket = |rate| Limit::Bucket { rate, size: rate };
    for (before, rate) in [(50.0, 160.0), (400.0, 195.0)] {
        let change = Some((5.0, bucket(200.0)));
        let scenario = Scenario { limit: bucket(before), change, calls: 10_000, ..Scenario::default() };
        assert_sustains(scenario, rate, 0.02);
    }
}

#[test]
fn a_long_job_outlives_the_history_of_its_first_refusals() {
    let limit = Limit::SlidingWindow { calls: 200, seconds: 1.0 };
    let base = Scenario { retry_after: RetryAfter::OneSecond, calls: 60_000, ..Scenario::default() };
    assert_sustains(Scenario { limit, ..base }, 184.0, 0.01);
}

#[test]
fn a_limit_on_calls_in_flight_is_learned_as_a_window() {
    let scenario = Scenario {
        limit: Limit::InFlight(10),
        latency: 0.5,
        variation: 0.3,
        calls: 1000,
        ..Scenario::default()
    };
    assert_sustains(scenario, 18.0, 0.02);
}

#[test]
fn refusals_that_ignore_the_pace_do_not_slow_it_to_a_crawl() {
    // A pause of a second for every nine calls allows nine a second at best.
    let scenario = Scenario {
        limit: Limit::Random(0.1),
        retry_after: RetryAfter::OneSecond,
        calls: 500,
        ..Scenario::default()
    };
    assert_sustains(scenario, 4.5, 0.15);
}

#[test]
fn a_ceiling_is_reached_at_once_and_never_passed() {
    for (slots, calls) in [(3, 21), (2000, 20_000)] {
        let figures = Scenario { gate: ceiling(slots), calls, latency: 0.5, ..Scenario::default() }.run();
        assert_eq!(figures.peak_in_flight, slots as usize);
        assert!(figures.seconds < 1.03 * 0.5 * calls as f64 / f64::from(slots), "{figures:?}");
    }
}

#[test]
fn without_a_ceiling_the_window_grows_to_the_default() {
    for (latency, variation, timeout) in [(0.5, 0.5, 20.0), (12.0, 0.2, 20.0), (60.0, 0.2, 300.0)] {
        let figures = Scenario { latency, timeout, variation, ..Scenario::default() }.run();
        assert_eq!(figures.peak_in_flight, 512, "{latency} s");
    }
}

#[test]
fn a_server_with_few_slots_is_kept_busy_without_timeouts() {
    for (slots, latency) in [(1, 0.2), (1, 1.0), (1, 3.0), (4, 4.0)] {
        let scenario = Scenario { slots, latency, variation: 0.5, calls: 400, ..Scenario::default() };
        assert_sustains(scenario, 0.95 * slots as f64 / latency, 0.0);
    }
}

#[test]
fn timeouts_shrink_a_window_that_was_set_too_wide() {
    let figures =
        Scenario { gate: ceiling(64), slots: 1, latency: 1.0, calls: 500, ..Scenario::default() }.run();
    assert!((1..100).contains(&figures.timed_out), "{figures:?}");
}

#[test]
fn stated_limits_are_used_and_never_met_with_a_refusal() {
    let gate = GateLimits { requests_per_minute: Some(600), ..GateLimits::default() };
    let limit = Limit::SlidingWindow { calls: 601, seconds: 60.0 };
    assert_sustains(Scenario { gate, limit, latency: 1.0, calls: 2000, ..Scenario::default() }, 9.7, 0.0);

    // 300,000 tokens are 600 calls, though each is estimated at eight times what it uses.
    let gate = GateLimits { tokens_per_minute: Some(300_000), ..GateLimits::default() };
    let limit = Limit::Bucket { rate: 10.0, size: 20.0 };
    let sizes = Scenario { estimated_tokens: 4000, used_tokens: 500, ..Scenario::default() };
    assert_sustains(Scenario { gate, limit, latency: 1.0, calls: 2000, ..sizes }, 9.5, 0.0);
}

#[test]
fn a_token_limit_is_kept_though_calls_use_five_times_their_estimate() {
    let gate = GateLimits { tokens_per_minute: Some(900_000), ..GateLimits::default() };
    let limit = Limit::SlidingWindow { calls: 610, seconds: 60.0 };
    let sizes = Scenario { estimated_tokens: 300, used_tokens: 1500, ..Scenario::default() };
    assert_sustains(Scenario { gate, limit, latency: 10.0, calls: 20_000, ..sizes }, 9.5, 0.02);
}
