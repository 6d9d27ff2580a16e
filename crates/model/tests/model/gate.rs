//! The gate's line and pauses, in simulated time. Its pace is tested in `src/gate/tests`.

use std::{pin::pin, time::Duration};

use errand_model::{Gate, GateLimits, ModelError, Reply};
use tokio::time::{Instant, sleep, timeout};

const SECOND: Duration = Duration::from_secs(1);

fn ceiling(slots: u32) -> GateLimits {
    GateLimits { max_concurrency: Some(slots), ..GateLimits::default() }
}

fn refusal(retry_after: Option<Duration>) -> Result<Reply, ModelError> {
    Err(ModelError::RateLimited { retry_after, message: String::new() })
}

#[tokio::test(start_paused = true)]
async fn a_ceiling_of_thousands_is_reached_at_once_and_never_passed() {
    let (gate, start) = (Gate::new(ceiling(2000)), Instant::now());
    let mut passes = Vec::new();
    for _ in 0..2000 {
        passes.push(gate.enter(1).await);
    }
    assert!(start.elapsed() < SECOND / 10, "{:?}", start.elapsed());
    assert!(timeout(SECOND, gate.enter(1)).await.is_err());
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
    for _ in 0..25 {
        gate.enter(1).await.leave(&refusal(None));
        pauses.push(gate.paused_for().unwrap());
    }
    assert!(pauses[0] < SECOND / 8 && pauses.iter().step_by(2).take(11).is_sorted(), "{pauses:?}");
    assert!((25..35).contains(&pauses[25].as_secs()) && pauses[24] != pauses[25], "{pauses:?}");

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

#[tokio::test(start_paused = true)]
async fn bulk_work_leaves_slots_free_for_as_long_as_people_are_about() {
    let gate = Gate::new(ceiling(64));
    let fill = async || {
        let mut rows = Vec::new();
        while let Ok(pass) = timeout(SECOND, gate.enter(1)).await {
            rows.push(pass);
        }
        rows
    };
    let crowd = async |size: usize| {
        let mut people = Vec::new();
        for _ in 0..size {
            people.push(timeout(SECOND / 100, gate.enter_first(1)).await.unwrap());
        }
        people
    };
    assert_eq!(fill().await.len(), 64);

    drop(crowd(8).await);
    let rows = fill().await;
    assert_eq!(rows.len(), 48);
    let people = crowd(16).await;
    assert!(timeout(SECOND, gate.enter_first(1)).await.is_err(), "the ceiling holds for people too");
    drop((rows, people));

    drop(crowd(64).await);
    assert_eq!(fill().await.len(), 16);
    sleep(60 * SECOND).await;
    assert_eq!(fill().await.len(), 64);
}

#[tokio::test(start_paused = true)]
async fn a_single_slot_is_never_kept_from_bulk_work() {
    let gate = Gate::new(ceiling(1));
    drop(gate.enter_first(1).await);
    assert!(timeout(SECOND, gate.enter(1)).await.is_ok());
}
