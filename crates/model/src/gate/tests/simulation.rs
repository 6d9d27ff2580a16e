//! Providers with limits, and a job loop that drives the controls against them in simulated time.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, VecDeque},
};

use crate::gate::{
    GateLimits,
    control::{Control, Outcome, Ticket, Wait},
};

/// When a provider answers 429. Rates are calls a second.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    None,
    Bucket {
        rate: f64,
        size: f64,
    },
    FixedWindow {
        calls: usize,
        seconds: f64,
    },
    SlidingWindow {
        calls: usize,
        seconds: f64,
    },
    InFlight(usize),
    /// This share of calls, whatever the pace.
    Random(f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RetryAfter {
    Absent,
    OneSecond,
    /// Just until the next call would be taken.
    Exact,
}

/// Times are in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Scenario {
    pub limit: Limit,
    /// From this time on, another limit holds.
    pub change: Option<(f64, Limit)>,
    pub retry_after: RetryAfter,
    pub latency: f64,
    /// Each call's latency lies within this share of the mean.
    pub variation: f64,
    /// Whether a 429 takes as long as an answer.
    pub slow_refusals: bool,
    /// Each message is up to this late, and both machines stall for up to this long.
    pub jitter: f64,
    /// Calls past this many wait their turn inside the provider.
    pub slots: usize,
    pub timeout: f64,
    pub calls: usize,
    pub estimated_tokens: u64,
    pub used_tokens: u64,
    pub gate: GateLimits,
    pub seed: u64,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            limit: Limit::None,
            change: None,
            retry_after: RetryAfter::Absent,
            latency: 0.05,
            variation: 0.0,
            slow_refusals: false,
            jitter: 0.0,
            slots: usize::MAX,
            timeout: 20.0,
            calls: 4000,
            estimated_tokens: 100,
            used_tokens: 100,
            gate: GateLimits::default(),
            seed: 1,
        }
    }
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Figures {
    /// Calls a second as the provider sees it, from the cold start to the last call's arrival.
    pub rate: f64,
    /// Until the last answer.
    pub seconds: f64,
    /// The share of all calls.
    pub refused: f64,
    pub timed_out: usize,
    pub peak_in_flight: usize,
}

#[derive(Default)]
struct Provider {
    /// Where in its window the provider's clock starts.
    phase: f64,
    taken: VecDeque<f64>,
    bucket_used: (f64, f64),
    /// When each busy slot comes free, in microseconds.
    busy: BinaryHeap<Reverse<u64>>,
    in_flight: usize,
}

impl Provider {
    /// Takes a call, or says how long until it would.
    fn admit(&mut self, now: f64, limit: Limit, chance: f64) -> Result<(), f64> {
        let mut count_since = |start: f64| {
            while self.taken.pop_front_if(|at| *at < start).is_some() {}
            (self.taken.len(), self.taken.front().map_or(0.0, |oldest| oldest - start))
        };
        let (allowed, wait) = match limit {
            Limit::None => (true, 0.0),
            Limit::Bucket { rate, size } => {
                let used = (self.bucket_used.0 - rate * (now - self.bucket_used.1)).max(0.0);
                self.bucket_used = (if used + 1.0 <= size { used + 1.0 } else { used }, now);
                (used + 1.0 <= size, (used + 1.0 - size) / rate)
            }
            Limit::FixedWindow { calls, seconds } => {
                let gone = (now + self.phase * seconds) % seconds;
                (count_since(now - gone).0 < calls, seconds - gone)
            }
            Limit::SlidingWindow { calls, seconds } => {
                let (count, wait) = count_since(now - seconds);
                (count < calls, wait)
            }
            Limit::InFlight(most) => (self.in_flight < most, 0.0),
            Limit::Random(share) => (chance >= share, 0.0),
        };
        if !allowed {
            return Err(wait);
        }
        self.taken.push_back(now);
        self.in_flight += 1;
        Ok(())
    }

    /// How long a call takes, with its wait for a slot.
    fn serve(&mut self, now: f64, work: f64, slots: usize) -> f64 {
        if slots == usize::MAX {
            return work;
        }
        let free = if self.busy.len() == slots { self.busy.pop().unwrap().0 as f64 / 1e6 } else { now };
        let done = free.max(now) + work;
        self.busy.push(Reverse((done * 1e6) as u64));
        done - now
    }
}

enum Event {
    /// This many claimed calls reach the gate.
    Enter(usize),
    Arrive(Ticket),
    Leave(Ticket, Outcome),
    /// A refused call can be claimed again.
    Release,
    Alarm,
}

/// What is to happen, by microsecond and then in order of planning.
struct Agenda {
    events: BTreeMap<(u64, usize), Event>,
    planned: usize,
    scenario: Scenario,
}

impl Agenda {
    /// A busy machine stalls at the start of one in three tenths of a second.
    fn plan(&mut self, at: f64, event: Event) {
        let machine = u64::from(matches!(event, Event::Arrive(_)));
        let tenth = (at * 10.0).floor();
        let mut random = fastrand::Rng::with_seed(self.scenario.seed << 32 | (tenth as u64) << 1 | machine);
        let stall = (3.0 * random.f64() - 2.0) * self.scenario.jitter;
        self.planned += 1;
        self.events.insert(((at.max(tenth / 10.0 + stall) * 1e6) as u64 + 1, self.planned), event);
    }
}

impl Scenario {
    /// Like the real job loop, it keeps `demand` calls claimed, and claims none during a pause.
    /// Panics if a call starts while a `Retry-After` is in force.
    pub fn run(self) -> Figures {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut provider = Provider { phase: random.f64(), ..Provider::default() };
        let mut control = Control::new(self.gate, self.seed);
        let mut agenda = Agenda { events: BTreeMap::new(), planned: 0, scenario: self };
        let mut figures = Figures::default();
        let (mut unclaimed, mut claimed, mut waiting, mut refused) = (self.calls, 0, 0, 0.0);
        let (mut alarm, mut retry_at) = (0.0, 0.0_f64);
        agenda.plan(0.0, Event::Alarm);
        while let Some(((micros, _), event)) = agenda.events.pop_first() {
            let now = micros as f64 / 1e6;
            match event {
                Event::Enter(calls) => waiting += calls,
                Event::Arrive(ticket) => {
                    figures.rate = self.calls as f64 / now;
                    let (takes, outcome) = self.answer(now, &mut provider, &mut random);
                    figures.peak_in_flight = figures.peak_in_flight.max(provider.in_flight);
                    agenda.plan(now + takes + self.transit(&mut random), Event::Leave(ticket, outcome));
                    continue;
                }
                Event::Leave(ticket, outcome) => {
                    control.finish(now, ticket, outcome);
                    if let Outcome::Refused { retry_after } = outcome {
                        retry_at = retry_at.max(now + retry_after.unwrap_or(0.0));
                        refused += 1.0;
                        agenda.plan(now + 0.01, Event::Release);
                    } else {
                        (claimed, provider.in_flight) = (claimed - 1, provider.in_flight - 1);
                        figures.timed_out += usize::from(matches!(outcome, Outcome::TimedOut));
                        figures.seconds = now;
                    }
                }
                Event::Release => (claimed, unclaimed) = (claimed - 1, unclaimed + 1),
                Event::Alarm => {}
            }
            let mut due = control.paused_for(now).map(|left| now + left);
            let room = control.demand(now).saturating_sub(claimed).min(unclaimed);
            if due.is_none() && room > 0 {
                (claimed, unclaimed) = (claimed + room, unclaimed - room);
                agenda.plan(now + 0.003, Event::Enter(room));
            }
            while waiting > 0 && due.is_none() {
                match control.start(now, self.estimated_tokens) {
                    Ok(ticket) => {
                        assert!(now >= retry_at, "Retry-After disobeyed at {now}: {self:?}");
                        waiting -= 1;
                        agenda.plan(now + self.transit(&mut random), Event::Arrive(ticket));
                    }
                    Err(Wait::Until(at)) => due = Some(at),
                    Err(Wait::ForSlot) => break,
                }
            }
            // Timers tick by the millisecond.
            if let Some(due) = due.map(|due| (due * 1e3).ceil() / 1e3).filter(|due| *due != alarm) {
                alarm = due;
                agenda.plan(due, Event::Alarm);
            }
        }
        assert_eq!((unclaimed, claimed), (0, 0), "calls were left over: {self:?}");
        Figures { refused: refused / (refused + self.calls as f64), ..figures }
    }

    fn transit(&self, random: &mut fastrand::Rng) -> f64 {
        0.0005 + random.f64() * self.jitter.max(0.001)
    }

    fn answer(&self, now: f64, provider: &mut Provider, random: &mut fastrand::Rng) -> (f64, Outcome) {
        let limit = self.change.filter(|(at, _)| now >= *at).map_or(self.limit, |(_, limit)| limit);
        let work = self.latency * (1.0 + self.variation * (2.0 * random.f64() - 1.0));
        if let Err(wait) = provider.admit(now, limit, random.f64()) {
            let retry_after = match self.retry_after {
                RetryAfter::Absent => None,
                RetryAfter::OneSecond => Some(1.0),
                RetryAfter::Exact => Some(wait),
            };
            return (if self.slow_refusals { work } else { 0.0 }, Outcome::Refused { retry_after });
        }
        match provider.serve(now, work, self.slots) {
            takes if takes > self.timeout => (self.timeout, Outcome::TimedOut),
            takes => (takes, Outcome::Answered { tokens: self.used_tokens }),
        }
    }
}
