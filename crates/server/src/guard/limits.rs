//! Rate limits, kept in each node's memory.

use std::{
    hash::Hash,
    net::IpAddr,
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering},
};

use errand_access::{Caller, Who};
use governor::{
    DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock, middleware::StateInformationMiddleware,
};

use crate::http::{ApiError, Result};

pub(super) const USUAL: NonZeroU32 = NonZeroU32::new(100_000).unwrap();
const STRANGERS: Quota =
    Quota::per_second(NonZeroU32::new(5).unwrap()).allow_burst(NonZeroU32::new(300).unwrap());
/// How many requests pass between two sweeps for callers who have gone quiet.
const SWEEP: u32 = 1 << 14;

/// How many more requests the caller may make at once. It is in the extensions of their answer.
#[derive(Clone, Copy)]
pub(crate) struct Allowance(pub u32);

pub(super) struct Limits {
    callers: Limit<Who>,
    failures: Limit<IpAddr>,
    /// Apart from `failures`, so that a script with a dead key does not keep its office from signing in.
    sign_ins: Limit<IpAddr>,
}

impl Limits {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self {
            callers: Limit::new(
                Quota::per_second(per_second),
                format!("more than {per_second} requests a second"),
            ),
            failures: Limit::new(STRANGERS, "too many requests from your address without a valid key".into()),
            sign_ins: Limit::new(STRANGERS, "too many attempts to sign in from your address".into()),
        }
    }

    pub fn caller(&self, caller: &Caller) -> Result<Allowance> {
        self.callers.count(&caller.who())
    }

    pub fn failure(&self, address: IpAddr) -> Result<()> {
        self.failures.count(&address).map(drop)
    }

    pub fn sign_in(&self, address: IpAddr) -> Result<()> {
        self.sign_ins.count(&address).map(drop)
    }
}

pub(super) struct Limit<K: Hash + Eq + Clone> {
    limiter: DefaultKeyedRateLimiter<K, StateInformationMiddleware>,
    requests: AtomicU32,
    excess: String,
}

impl<K: Hash + Eq + Clone> Limit<K> {
    pub fn new(quota: Quota, excess: String) -> Self {
        Self { limiter: RateLimiter::keyed(quota).with_middleware(), requests: AtomicU32::new(1), excess }
    }

    pub fn count(&self, key: &K) -> Result<Allowance> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP) {
            self.limiter.retain_recent();
        }
        self.limiter.check_key(key).map(|state| Allowance(state.remaining_burst_capacity())).map_err(
            |refusal| {
                let wait = refusal.wait_time_from(self.limiter.clock().now());
                ApiError::rate_limited(format!("{}; try again shortly", self.excess), wait)
            },
        )
    }
}
