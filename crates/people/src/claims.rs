//! Lets whoever records an event learn whether a listener acted on it.

use std::cell::Cell;

tokio::task_local! {
    static IS_CLAIMED: Cell<bool>;
}

/// Does `work`, and says whether a listener [claimed](note) anything in it.
pub async fn watch<T>(work: impl Future<Output = T>) -> (T, bool) {
    IS_CLAIMED.scope(Cell::new(false), async { (work.await, IS_CLAIMED.with(Cell::get)) }).await
}

pub fn note() {
    let _ = IS_CLAIMED.try_with(|is_claimed| is_claimed.set(true));
}
