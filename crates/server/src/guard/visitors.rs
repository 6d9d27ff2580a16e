//! What the visitors of web chats may do, on one node. Every limit follows from the operator's one number.

use std::{
    collections::HashMap,
    net::IpAddr,
    num::NonZeroU32,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use governor::Quota;

use super::limits::Limit;
use crate::http::{ApiError, Result};

pub(super) const USUAL: NonZeroU32 = NonZeroU32::new(300).unwrap();
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

type Seats = Arc<Mutex<HashMap<IpAddr, u64>>>;

pub(crate) struct VisitorLimits {
    requests: Limit<IpAddr>,
    sessions: Limit<IpAddr>,
    codes: Limit<IpAddr>,
    messages: Limit<IpAddr>,
    /// So that one address cannot use up the turns that all strangers share.
    strangers: Limit<IpAddr>,
    writers: Limit<String>,
    seats: Seats,
    most_seats: u64,
}

/// A place for one open stream, until it is dropped.
pub(crate) struct Seat(Seats, IpAddr);

/// All of them may come at once.
fn quota(count: u64, period: Duration) -> Quota {
    let count = NonZeroU32::new(count.try_into().unwrap_or(u32::MAX)).unwrap_or(NonZeroU32::MIN);
    Quota::with_period(period / count.get()).unwrap_or(Quota::per_second(count)).allow_burst(count)
}

impl VisitorLimits {
    pub(super) fn new(per_minute: NonZeroU32) -> Self {
        let n = u64::from(per_minute.get());
        let of_address = |what, count, period| {
            Limit::new(quota(count, period), format!("too many {what} from your address"))
        };
        Self {
            requests: of_address("requests", 20 * n, MINUTE),
            sessions: of_address("new sessions", n, MINUTE),
            codes: of_address("requests for codes", n / 10, HOUR),
            messages: of_address("messages", n, MINUTE),
            strangers: of_address("messages today", 3 * n, DAY),
            writers: Limit::new(quota(n / 10, MINUTE), "you are writing too fast".into()),
            seats: Seats::default(),
            most_seats: 10 * n,
        }
    }

    pub fn request(&self, client: IpAddr) -> Result<()> {
        self.requests.count(&client).map(drop)
    }

    pub fn session(&self, client: IpAddr) -> Result<()> {
        self.sessions.count(&client).map(drop)
    }

    pub fn code(&self, client: IpAddr) -> Result<()> {
        self.codes.count(&client).map(drop)
    }

    /// The writer's own limit comes first, so that what it refuses costs their office nothing.
    pub fn message(&self, client: IpAddr, writer: String, is_known: bool) -> Result<()> {
        self.writers.count(&writer)?;
        self.messages.count(&client)?;
        if is_known { Ok(()) } else { self.strangers.count(&client).map(drop) }
    }

    pub fn seat(&self, client: IpAddr) -> Result<Seat> {
        let mut seats = self.seats.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = seats.entry(client).or_default();
        if *taken >= self.most_seats {
            return Err(ApiError::rate_limited("too many chats are open at your address", MINUTE));
        }
        *taken += 1;
        Ok(Seat(self.seats.clone(), client))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut seats = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(taken) = seats.remove(&self.1).filter(|taken| *taken > 1) {
            seats.insert(self.1, taken - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strangers_at_one_address_run_out_for_the_day_and_customers_there_do_not() {
        let messages = Limit::new(quota(1000, MINUTE), String::new());
        let limits = VisitorLimits { messages, ..VisitorLimits::new(10.try_into().unwrap()) };
        let (here, there) = ([192, 0, 2, 1].into(), [192, 0, 2, 2].into());
        assert_eq!((0..100).filter(|n| limits.message(here, n.to_string(), false).is_ok()).count(), 30);
        assert!(limits.message(here, "a customer".into(), true).is_ok());
        assert!(limits.message(there, "a stranger".into(), false).is_ok());
    }
}
