//! Works out a provider's limit from as few refusals as it can, because each costs a pause.
//!
//! The first refusal shows only how large a burst the provider takes. A quick search upward then
//! meets a second, and the two together show the limit. From there the gate stays just under it,
//! and rises ever faster the longer it goes unrefused.

use super::{
    control::Ticket,
    history::{Fit, History},
};

/// The share of a learned rate that is left unused at first.
const MARGIN: f64 = 0.03;
/// Calls a second. After a long outage the recent average is far below what the provider takes.
const SLOWEST_SEARCH: f64 = 1.0;
/// How many strikes an estimate rests on.
const KEPT_STRIKES: usize = 3;
/// Providers that limit calls in flight allow few. Above this, a rate is the likelier cause.
const MOST_SLOTS: usize = 64;
/// This many refusals in a row are no chance.
const WALL: u32 = 5;
/// When slowing down has not helped, the gate only pauses for this many strikes.
const STRIKES_PUT_DOWN_TO_CHANCE: u32 = 12;

/// What the gate allows, by the time since the last pause.
#[derive(Clone, Copy)]
pub(super) enum Curve {
    Free,
    Search {
        from: f64,
        doubling: f64,
    },
    /// Reaches the full `rate` after `patience` seconds.
    Hold {
        rate: f64,
        patience: f64,
    },
    /// Tries one more slot after `patience` seconds.
    Slots {
        slots: usize,
        patience: f64,
    },
}

impl Curve {
    /// Calls a second. Long after a refusal there is no limit again.
    pub fn rate(self, age: f64) -> Option<f64> {
        let (rate, growth) = match self {
            Self::Search { from, doubling } => (from, age / doubling * std::f64::consts::LN_2),
            Self::Hold { rate, patience } => (rate, MARGIN * ((age / patience).powi(3) - 1.0)),
            Self::Free | Self::Slots { .. } => return None,
        };
        (growth < 10.0).then(|| rate * growth.exp())
    }

    pub fn slots(self, age: f64) -> usize {
        match self {
            Self::Slots { slots, patience } => slots.saturating_add((age / patience).powi(3) as usize),
            _ => usize::MAX,
        }
    }

    /// Whether this is an estimate that should not have been refused yet.
    fn is_cautious(self, age: f64) -> bool {
        match self {
            Self::Hold { patience, .. } => age < 0.5 * patience,
            Self::Slots { patience, .. } => age < patience,
            Self::Free | Self::Search { .. } => false,
        }
    }
}

/// A run of refusals with no call taken between them.
#[derive(Clone, Copy)]
struct Strike {
    at: f64,
    /// What was refused, and how long it had lasted.
    curve: Curve,
    age: f64,
    /// The calls taken since the pause before, and how many of them were still in flight.
    run: f64,
    company: usize,
    /// The calls a second in the span before it. A provider that counts by windows allows no more.
    quota: f64,
}

#[derive(Default)]
pub(super) struct Learner {
    pub history: History,
    strikes: Vec<Strike>,
    /// Grows as cautious estimates are refused all the same.
    doubt: u32,
    chance_strikes_left: u32,
    /// Since the last strike began.
    refusals: u32,
    /// Until when the provider is known to have been closed. A backoff may well run longer.
    closed_until: f64,
}

impl Learner {
    /// Notes every refusal.
    pub fn refused(&mut self, ticket: Ticket, retry_after: f64) {
        self.closed_until = self.closed_until.max(ticket.started + retry_after);
        self.history.refused(ticket.started);
        self.refusals = self.refusals.saturating_add(1);
    }
    /// Notes the first refusal since `resumed`. False if it only continues the last strike.
    pub fn strike(&mut self, ticket: Ticket, curve: Curve, resumed: f64) -> bool {
        let run = self.history.taken_since(resumed, ticket.started);
        if run == 0.0 && !self.strikes.is_empty() {
            return false;
        }
        self.refusals = 1;
        let age = ticket.started - resumed;
        if curve.is_cautious(age) {
            self.doubt += if run < 50.0 { 3 } else { 1 };
        } else if !matches!(curve, Curve::Search { .. }) {
            self.doubt = 0;
        }
        self.chance_strikes_left = self.chance_strikes_left.saturating_sub(1);
        if self.doubt >= 6 {
            (self.doubt, self.chance_strikes_left) = (3, STRIKES_PUT_DOWN_TO_CHANCE);
        }
        if curve.rate(age).is_none() && curve.slots(age) > 2 * MOST_SLOTS {
            self.strikes.clear();
        } else if self.strikes.len() == KEPT_STRIKES {
            self.strikes.remove(0);
        }
        self.strikes.push(Strike {
            at: ticket.started,
            curve,
            age,
            run,
            company: ticket.company,
            quota: 0.0,
        });
        true
    }

    /// Runs when a pause ends, by when it is known which calls were refused. `echo` is how long a
    /// refusal takes to arrive.
    pub fn conclude(&mut self, pause_end: f64, echo: f64) -> Curve {
        let Some((last, earlier)) = self.strikes.split_last_mut() else { return Curve::Free };
        let pause = pause_end - last.at;
        // No provider counts over less than a second.
        let span = if self.closed_until - last.at > 1.0 + echo { pause - echo } else { 1.0 };
        last.quota = self.history.taken(last.at - span, pause_end).max(1.0) / span;
        // The slower that refusals arrive, the more calls a steep search would lose.
        let search = |boost: f64, quota: f64| Curve::Search {
            from: ((0.12 * span / echo).clamp(1.0, boost) * quota).max(SLOWEST_SEARCH),
            doubling: (0.25 * span).min(2.0).max(4.0 * echo),
        };
        let quotas = earlier.iter().map(|strike| strike.quota);
        if self.refusals >= WALL && self.history.taken(last.at + echo, pause_end) == 0.0 {
            (self.doubt, self.chance_strikes_left) = (0, 0);
        }
        if self.chance_strikes_left > 0 {
            return search(8.0, quotas.fold(last.quota, f64::max));
        }
        let (Some(first), Some(previous)) = (earlier.first(), earlier.last()) else {
            return search(8.0, last.quota);
        };
        // A probe costs a pause, so the longer the pause the rarer the probe.
        let patience = (20.0 * pause).clamp(2.0, 600.0);
        if let Some(slots) = slot_limit(previous, last) {
            return Curve::Slots { slots, patience: patience.max(20.0) };
        }
        let by_window = quotas.fold(last.quota, f64::min);
        let Some(refused_rate) = last.curve.rate(last.age) else { return search(8.0, by_window) };
        let highest = refused_rate * if last.curve.is_cautious(last.age) { 0.92 } else { 1.0 };
        let Fit { least, faster } = self.history.refill_rate(first.at - 2.0 * span, previous.at, highest);
        let searched = matches!(last.curve, Curve::Search { .. });
        match faster.filter(|_| searched && least < 1.1 * by_window) {
            // A window and a faster bucket would both explain it. A slower search tells them apart.
            Some(_) if earlier.len() == 1 => search(4.0, by_window),
            faster => Curve::Hold { rate: faster.unwrap_or(least).max(by_window).min(highest), patience },
        }
    }
}

/// The limit on calls in flight, where that explains two strikes.
fn slot_limit(previous: &Strike, last: &Strike) -> Option<usize> {
    let slots = previous.company.min(last.company);
    match last.curve {
        Curve::Slots { slots, .. } if !last.curve.is_cautious(last.age) => Some(last.company.max(slots)),
        Curve::Search { .. } if matches!(previous.curve, Curve::Free) => {
            let agree = previous.company.abs_diff(last.company) <= 1 + slots / 16;
            let all_in_flight = last.company as f64 >= 0.75 * last.run;
            Some(slots).filter(|slots| agree && all_in_flight && (1..=MOST_SLOTS).contains(slots))
        }
        _ => None,
    }
}
