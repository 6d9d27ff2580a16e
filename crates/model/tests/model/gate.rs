//! The gate's promises, in simulated time.

use std::{pin::pin, time::Duration};

use errand_model::{Gate, GateLimits, ModelError, Reply};
use tokio::time::{Instant, sleep, timeout};

use crate::simulation::{Limit, Scenario};

const SECOND: Duration = Duration::from_secs(1);

fn ceiling(slots: u32) -> GateLimits {
    GateLimits { max_concurrency: Some(slots), ..GateLimits::default() }
}

fn refusal(retry_after: Option<Duration>) -> Result<Reply, ModelError> {
    Err(ModelError::RateLimited { retry_after, message: String::new() })
}

/// The whole job is timed, from its cold start to its last answer.
#[track_caller]
fn assert_sustains(scenario: Scenario, rate: f64, most_refused: f64) {
    let figures = scenario.run();
    let calls = scenario.calls as f64;
    assert!(calls / figures.seconds >= rate, "{scenario:?}\n{figures:?}");
    assert!(
        figures.refused as f64 <= most_refused * (calls + figures.refused as f64),
        "{scenario:?}\n{figures:?}"
    );
    assert_eq!((figures.disobeyed, figures.timed_out), (0, 0), "{scenario:?}");
}

#[test]
fn an_unstated_limit_is_found_and_used() {
    for limit in [Limit::Bucket { rate: 200.0, size: 200.0 }, Limit::FixedWindow { calls: 200, seconds: 1.0 }]
    {
        for retry_after in [Some(1.0), None] {
            for (seed, latency) in (1..).zip([0.0, 0.02, 0.1, 0.25, 0.5]) {
                assert_sustains(
                    Scenario { limit, retry_after, latency, seed, ..Scenario::default() },
                    180.0,
                    0.02,
                );
            }
        }
    }
}

#[test]
fn so_are_less_forgiving_ones() {
    let base = Scenario { retry_after: Some(1.0), calls: 6000, ..Scenario::default() };
    for limit in [
        Limit::Bucket { rate: 200.0, size: 20.0 },
        Limit::Bucket { rate: 200.0, size: 100.0 },
        Limit::SlidingWindow { calls: 200, seconds: 1.0 },
    ] {
        assert_sustains(Scenario { limit, ..base }, 180.0, 0.02);
    }
    let by_the_minute = Limit::FixedWindow { calls: 600, seconds: 60.0 };
    assert_sustains(
        Scenario { limit: by_the_minute, retry_after: None, latency: 2.0, calls: 10_000, ..base },
        9.0,
        0.05,
    );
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
    let scenario =
        Scenario { limit: Limit::Random(0.1), retry_after: Some(1.0), calls: 500, ..Scenario::default() };
    assert_sustains(scenario, 4.5, 0.15);
}

#[test]
fn a_ceiling_is_reached_at_once_and_never_passed() {
    for (slots, calls) in [(3, 21), (2000, 20_000)] {
        let figures = Scenario { gate: ceiling(slots), calls, latency: 0.5, ..Scenario::default() }.run();
        assert_eq!(figures.peak_in_flight, slots as usize);
        assert!(figures.seconds < 1.02 * 0.5 * calls as f64 / f64::from(slots), "{figures:?}");
    }
}

#[test]
fn without_a_ceiling_the_window_grows_to_the_default() {
    for (latency, timeout) in [(0.5, 20.0), (12.0, 20.0), (60.0, 300.0)] {
        let figures = Scenario { latency, timeout, variation: 0.5, ..Scenario::default() }.run();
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

#[tokio::test(start_paused = true)]
async fn the_longest_retry_after_holds_everyone() {
    let (gate, start) = (Gate::new(GateLimits::default()), Instant::now());
    let (first, second) = (gate.enter(1).await, gate.enter(1).await);
    first.leave(&refusal(Some(SECOND)));
    let mut waiting = pin!(gate.enter_first(1));
    assert!(timeout(SECOND / 2, &mut waiting).await.is_err());
    second.leave(&refusal(Some(2 * SECOND)));
    assert_eq!(gate.paused_for(), Some(2 * SECOND));
    drop(waiting.await);
    assert!((2500..2505).contains(&start.elapsed().as_millis()));
    assert_eq!(gate.paused_for(), None);
}

#[tokio::test(start_paused = true)]
async fn backoff_takes_one_step_for_a_burst_and_grows_to_a_cap() {
    let gate = Gate::new(ceiling(50));
    let mut passes = Vec::new();
    for _ in 0..50 {
        passes.push(gate.enter(1).await);
    }
    passes.into_iter().for_each(|pass| pass.leave(&refusal(None)));
    let mut pauses = vec![gate.paused_for().unwrap()];
    for _ in 0..20 {
        gate.enter(1).await.leave(&refusal(None));
        pauses.push(gate.paused_for().unwrap());
    }
    assert!(pauses[0] < SECOND / 8 && pauses[..14].is_sorted(), "{pauses:?}");
    assert!((25..35).contains(&pauses[20].as_secs()) && pauses[19] != pauses[20], "{pauses:?}");

    // An outage of minutes leaves no lasting mark.
    drop(gate.enter(1).await);
    let start = Instant::now();
    for _ in 0..1000 {
        gate.enter(1).await.leave(&Ok(Reply::default()));
    }
    assert!(start.elapsed() < 20 * SECOND, "{:?}", start.elapsed());
}

#[tokio::test(start_paused = true)]
async fn people_go_first_and_the_rest_in_order() {
    let gate = Gate::new(GateLimits { requests_per_minute: Some(6), ..GateLimits::default() });
    let order = parking_lot::Mutex::new(Vec::new());
    let visit = async |name: &'static str, arrives: u32, patience: u32| {
        sleep(arrives * SECOND).await;
        let enter = async {
            if name.starts_with("person") { gate.enter_first(1).await } else { gate.enter(1).await }
        };
        if timeout(patience * SECOND, enter).await.is_ok() {
            order.lock().push(name);
        }
    };
    tokio::join!(
        visit("row 1", 0, 99),
        visit("row 2", 1, 99),
        visit("row 3", 2, 99),
        visit("person who leaves", 3, 3),
        visit("person 1", 4, 99),
        visit("person 2", 5, 99),
    );
    assert_eq!(*order.lock(), ["row 1", "person 1", "person 2", "row 2", "row 3"]);
    assert_eq!(gate.demand(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_waiter_that_is_dropped_as_its_turn_comes_frees_the_slot() {
    let gate = Gate::new(ceiling(1));
    let pass = gate.enter(1).await;
    let mut waiting = Box::pin(gate.enter(1));
    assert!(timeout(SECOND, &mut waiting).await.is_err());
    drop(pass);
    drop(waiting);
    assert!(timeout(SECOND, gate.enter(1)).await.is_ok());
}
