//! A run and its worst-case cost are reserved before the call, in one transaction for all the runs
//! that are asking, and settled after it. So no limit is passed, however many processes ask.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use errand_store::{Clerk, Db, Result, Statement, Writes, batch, params};
use jiff::Timestamp;

use super::{Allowance, Ledger, Periods, Standing};
use crate::{Halt, quantity::Amount};

/// Past its timeout and this, a reservation that is not settled is taken for lost.
const GRACE: Duration = Duration::from_secs(10);

macro_rules! add_to_allowances {
    () => {
        "INSERT INTO allowances AS a (agent, period, runs, cost, held) VALUES {rows} ON CONFLICT (agent, period)
         DO UPDATE SET runs = a.runs + excluded.runs, cost = a.cost + excluded.cost, held = a.held + excluded.held"
    };
}
static ADD: Statement = Statement::deltas(2, add_to_allowances!());
const LOCK: &str = concat!(add_to_allowances!(), " RETURNING agent, period, runs, cost, held, held_until");
static HOLD_UNTIL: Statement = Statement::rows(
    "UPDATE allowances SET held_until = v.column3 FROM (VALUES {rows}) AS v
     WHERE agent = v.column1 AND period = v.column2",
);

static REFUSED: Statement = Statement::rows(
    "UPDATE allowances SET refused_under = v.column3 FROM (VALUES {rows}) AS v
     WHERE agent = v.column1 AND period = v.column2",
);

impl Periods {
    fn charge(&self, writes: &mut Writes, agent: &str, runs: i64, cost: i64, held: i64) {
        for (n, (agent, period)) in self.counters(agent).into_iter().enumerate() {
            let runs = if n == 0 { runs } else { 0 };
            if (runs, cost, held) != (0, 0, 0) {
                writes.add(&ADD, params![agent, period, runs, cost, held]);
            }
        }
    }
}

pub(crate) enum Admission {
    Granted(Reservation),
    /// A budget is taken up by calls in flight, which will give most of it back.
    Soon,
    Refused(Halt),
}

/// What was taken for one call. Unless it is settled, it stays spent.
pub(crate) struct Reservation {
    allowance: Arc<Allowance>,
    periods: Arc<Periods>,
    runs: u64,
    cost: Amount,
}

impl Reservation {
    /// Gives back what the call did not cost.
    pub fn settle(&self, writes: &mut Writes, cost: Amount) {
        self.periods.charge(writes, &self.allowance.agent, 0, cost.0 - self.cost.0, -self.cost.0);
    }

    /// Gives back a run that no model took up.
    pub fn return_run(&self, writes: &mut Writes) {
        self.periods.charge(writes, &self.allowance.agent, -(self.runs as i64), 0, 0);
    }
}

/// One call's needs.
pub(crate) struct Ask {
    pub allowance: Arc<Allowance>,
    /// 1 for a run's first call, 0 for its others.
    pub runs: u64,
    pub worst_case: Amount,
    pub timeout: Duration,
    /// It is for several rows, which go on alone if it is refused.
    pub is_shared: bool,
}

/// The decision, and how the budgets stood.
type Answer = (Admission, Vec<Standing>);

pub(crate) struct Limiter(pub Db);

impl Clerk for Limiter {
    type Ask = Ask;
    type Answer = Answer;
    const MOST: usize = 4096;

    async fn serve(&self, asks: &[Ask]) -> Result<Vec<Answer>> {
        admit(&self.0, asks).await
    }
}

async fn admit(db: &Db, asks: &[Ask]) -> Result<Vec<Answer>> {
    let now = db.clock.now();
    let periods = Arc::new(Periods::at(now));
    // In key order, as settlements lock them. A run that costs nothing needs only its count.
    let needed = |ask: &Ask| if ask.worst_case > Amount::ZERO { 4 } else { 1 };
    let counters: BTreeSet<_> = asks
        .iter()
        .flat_map(|ask| periods.counters(&ask.allowance.agent).into_iter().take(needed(ask)))
        .collect();
    let locks: Vec<_> =
        counters.iter().flat_map(|&(agent, period)| params![agent, period, 0_i64, 0_i64, 0_i64]).collect();
    let mut tx = db.begin().await?;
    let mut ledger = Ledger::new(&periods, batch::fetch(&mut tx, LOCK, &[], 5, &locks).await?);

    let mut writes = Writes::default();
    let answers = asks.iter().map(|ask| decide(ask, &mut ledger, &periods, &mut writes, now)).collect();
    for ((agent, period), counter) in ledger.rows.iter().filter(|(_, counter)| counter.held > 0) {
        writes.add(&HOLD_UNTIL, params![&**agent, &**period, counter.held_until]);
    }
    writes.apply(&mut tx).await?;
    tx.commit().await?;
    Ok(answers)
}

fn decide(
    ask: &Ask,
    ledger: &mut Ledger<'_>,
    periods: &Arc<Periods>,
    writes: &mut Writes,
    now: Timestamp,
) -> Answer {
    let &Ask { ref allowance, runs, worst_case: cost, timeout, is_shared } = ask;
    let counters = ledger.of(&allowance.agent);
    let standings: Vec<_> = allowance.standings(counters, now).filter(|_| cost > Amount::ZERO).collect();
    let lacks = |standing: &&Standing, held: Amount| {
        standing.spent.0 + held.0 > standing.budget.0.saturating_sub(cost.0)
    };
    let spent = standings
        .iter()
        .filter(|standing| lacks(standing, Amount::ZERO))
        .max_by_key(|standing| standing.resets_at);

    let admission = if runs > 0 && counters[0].runs.max(0).unsigned_abs() + runs > allowance.daily_runs {
        Admission::Refused(allowance.daily_limit(now))
    } else if let Some(standing) = spent {
        if !is_shared {
            let (agent, period) = standing.counter(periods);
            writes.add(&REFUSED, params![agent, period, standing.budget.0]);
        }
        Admission::Refused(standing.halt(cost))
    } else if standings.iter().any(|standing| lacks(&standing, standing.held)) {
        Admission::Soon
    } else {
        ledger.take(&allowance.agent, runs as i64, cost.0, (now + timeout + GRACE).as_millisecond());
        periods.charge(writes, &allowance.agent, runs as i64, cost.0, cost.0);
        Admission::Granted(Reservation { allowance: allowance.clone(), periods: periods.clone(), runs, cost })
    };
    (admission, standings)
}
