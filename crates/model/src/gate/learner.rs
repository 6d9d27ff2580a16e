//! Works out a provider's limit from as few refusals as it can, because each costs a pause.
//!
//! The first refusal shows only how large a burst the provider takes. A quick search upward then
//! meets a second, and from there on the refusals give a range for the limit. The gate climbs
//! through that range, and past it rises ever faster the longer it goes unrefused.

use super::{
    control::Ticket,
    history::{History, SPANS},
};

/// The share of a learned rate that is left unused, where a pause is long.
const MARGIN: f64 = 0.045;
/// How many strikes an estimate rests on.
const KEPT_STRIKES: usize = 4;
/// Calls a second. After a long outage the recent average is far below what the provider takes.
const SLOWEST: f64 = 1.0;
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
    /// Goes from `low` to `high` in `climb` seconds, less a `margin` that is gone after `patience`.
    Hold {
        low: f64,
        high: f64,
        climb: f64,
        margin: f64,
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
            Self::Hold { low, high, climb, patience, margin } => {
                (low * (high / low).powf((age / climb).min(1.0)), margin * ((age / patience).powi(6) - 1.0))
            }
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
            Self::Hold { low, .. } => self.rate(age).is_some_and(|rate| rate < 0.98 * low),
            Self::Slots { patience, .. } => age < patience,
            Self::Free | Self::Search { .. } => false,
        }
    }
}

/// A run of refusals with no call taken between them.
#[derive(Clone, Copy)]
struct Strike {
    /// When the first and the last of the refused calls started.
    at: f64,
    until: f64,
    /// What was refused, and how long it had lasted.
    curve: Curve,
    age: f64,
    /// The calls taken since the pause before, and how many of them were still in flight.
    run: f64,
    company: usize,
    /// How long the provider is known to have been closed. A backoff may well run longer.
    closed: f64,
    refusals: u32,
}

#[derive(Default)]
pub(super) struct Learner {
    pub history: History,
    strikes: Vec<Strike>,
    /// The strike behind the pause under way.
    fresh: Option<Strike>,
    /// Grows as cautious estimates are refused all the same.
    doubt: u32,
    chance_strikes_left: u32,
}

impl Learner {
    /// Notes the first refusal since a pause, `age` seconds into `curve`.
    pub fn strike(&mut self, Ticket { started: at, company, .. }: Ticket, curve: Curve, age: f64) {
        self.fresh = Some(Strike { at, until: at, curve, age, run: 0.0, company, closed: 0.0, refusals: 0 });
    }

    /// Notes every refusal.
    pub fn refused(&mut self, ticket: Ticket, retry_after: f64) {
        self.history.refused(ticket.started);
        if let Some(last) = self.fresh.as_mut().or(self.strikes.last_mut()) {
            last.until = last.until.max(ticket.started);
            last.closed = last.closed.max(ticket.started + retry_after - last.at);
            last.refusals = last.refusals.saturating_add(1);
        }
    }

    /// Runs when a pause ends, by when it is known that the provider took `run` calls since the
    /// pause before. If it took none, the last strike has only gone on.
    pub fn settle(&mut self, run: f64) {
        let Some(strike) = self.fresh.take() else { return };
        let Strike { curve, age, .. } = strike;
        if let Some(last) = self.strikes.last_mut().filter(|_| run == 0.0) {
            (last.until, last.closed) = (strike.until, strike.at + strike.closed - last.at);
            last.refusals = last.refusals.saturating_add(strike.refusals);
            return;
        }
        if curve.is_cautious(age) {
            self.doubt += if run < 50.0 { 3 } else { 1 };
        } else if !matches!(curve, Curve::Search { .. }) {
            self.doubt = 0;
        }
        self.chance_strikes_left = self.chance_strikes_left.saturating_sub(1);
        if self.doubt >= 6 {
            (self.doubt, self.chance_strikes_left) = (self.doubt - 3, STRIKES_PUT_DOWN_TO_CHANCE);
        }
        if curve.rate(age).is_none() && curve.slots(age) > 2 * MOST_SLOTS {
            self.strikes.clear();
        } else if self.strikes.len() == KEPT_STRIKES {
            self.strikes.remove(0);
        }
        self.strikes.push(Strike { run, ..strike });
    }

    /// What to allow from now on. `echo` is how long a refusal takes to arrive, and `pause` is what
    /// the next one is likely to cost.
    pub fn conclude(&mut self, pause: f64, echo: f64) -> Curve {
        let Some((last, earlier)) = self.strikes.split_last() else { return Curve::Free };
        let closed = self.strikes.iter().map(|strike| strike.closed).fold(0.0, f64::max);
        let span = SPANS.into_iter().find(|span| closed < 1.5 * span + 2.0 * echo).unwrap_or(SPANS[2]);
        let quota = |strike: &Strike| self.history.taken(strike.at - span, strike.until).max(1.0) / span;
        // The slower that refusals arrive, the more calls a steep search would lose.
        let search = |quota: f64| Curve::Search {
            from: ((0.2 * span / echo).clamp(1.0, 5.0) * quota).max(SLOWEST),
            doubling: (0.35 * span).min(2.0).max(5.0 * echo),
        };
        if last.refusals >= WALL && self.history.taken(last.at + echo, last.until) == 0.0 {
            (self.doubt, self.chance_strikes_left) = (0, 0);
        }
        let Some(previous) = earlier.last().filter(|_| self.chance_strikes_left == 0) else {
            return search(self.strikes.iter().map(quota).fold(0.0, f64::max));
        };
        if let Some(slots) = slot_limit(previous, last) {
            return Curve::Slots { slots, patience: (20.0 * pause).clamp(20.0, 600.0) };
        }
        let Some(refused_rate) = last.curve.rate(last.age) else { return search(quota(last)) };
        let refusals: Vec<_> = self.strikes.iter().map(|strike| strike.until).collect();
        let (low, high) = self.history.limit(&refusals, span, refused_rate * 1.03);
        // A probe costs a pause, so the longer the pause, the wider the margin and the rarer the
        // probe. A range that is wide, or rests on few calls, is trusted less.
        let calls = self.history.taken(earlier[0].at - span, last.until);
        let trust = (calls / 300.0).min(1.0) * (low / high).powi(2);
        let climb = 0.5 * span + 2.0 * echo;
        let patience = trust * (30.0 * pause).max(3.0 * span) + 0.5 * (last.at - earlier[0].at);
        let patience = patience.max(climb).max(30.0 / low).min(600.0);
        Curve::Hold { low, high, climb, margin: MARGIN * (pause / span).min(1.0).powf(0.2), patience }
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
