//! A run and its worst-case cost are reserved before the call, in one transaction for all the runs
//! that are asking, and settled after it. So no limit is passed, however many processes ask.

use std::{
    collections::BTreeSet,
    sync::{Arc, Weak},
    time::Duration,
};

use errand_store::{Db, Error, Result, Statement, Writes, batch, params};
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

use super::{Allowance, Periods, Used};
use crate::{Halt, Reason, quantity::Amount};

/// How long a finished run's settlement may take to be committed.
const SETTLING: Duration = Duration::from_millis(500);

macro_rules! add_to_allowances {
    () => {
        "INSERT INTO allowances (agent, period, runs, cost) VALUES {rows} ON CONFLICT (agent, period)
         DO UPDATE SET runs = allowances.runs + excluded.runs, cost = allowances.cost + excluded.cost"
    };
}
static ADD: Statement = Statement::deltas(2, add_to_allowances!());
const LOCK: &str = concat!(add_to_allowances!(), " RETURNING agent, period, runs, cost");

impl Periods {
    fn charge(&self, writes: &mut Writes, agent: &str, runs: i64, cost: i64) {
        for (n, (agent, period)) in self.counters(agent).into_iter().enumerate() {
            let runs = if n == 0 { runs } else { 0 };
            if (runs, cost) != (0, 0) {
                writes.add(&ADD, params![agent, period, runs, cost]);
            }
        }
    }
}

/// Counters as read in one transaction.
struct Ledger<'a> {
    periods: &'a Periods,
    rows: Vec<(String, String, i64, i64)>,
}

impl Ledger<'_> {
    fn places(&self, agent: &str) -> [Option<usize>; 4] {
        self.periods
            .counters(agent)
            .map(|counter| self.rows.iter().position(|row| (&*row.0, &*row.1) == counter))
    }

    fn used(&self, agent: &str) -> Used {
        let rows = self.places(agent).map(|place| place.map_or((0, 0), |n| (self.rows[n].2, self.rows[n].3)));
        Used { runs: rows[0].0.max(0).unsigned_abs(), costs: rows.map(|row| row.1) }
    }

    fn add(&mut self, agent: &str, runs: u64, cost: Amount) {
        for (n, place) in self.places(agent).into_iter().enumerate() {
            if let Some(row) = place.map(|place| &mut self.rows[place]) {
                row.2 += if n == 0 { runs as i64 } else { 0 };
                row.3 = row.3.saturating_add(cost.0);
            }
        }
    }
}

pub(crate) enum Admission {
    Granted(Reservation),
    /// A budget is taken up by runs in flight, which will give most of it back.
    Soon,
    Refused(Halt),
}

/// What was taken for one call. Unless it is settled, it stays spent.
pub(crate) struct Reservation {
    allowance: Arc<Allowance>,
    periods: Arc<Periods>,
    runs: u64,
    cost: Amount,
    _in_flight: Option<Arc<()>>,
}

impl Reservation {
    /// Gives back what the call did not cost.
    pub fn settle(&self, writes: &mut Writes, cost: Amount) {
        self.periods.charge(writes, &self.allowance.agent, 0, cost.0 - self.cost.0);
    }

    /// Gives back the run, which will be reserved again when it is tried again.
    pub fn return_run(&self, writes: &mut Writes) {
        self.periods.charge(writes, &self.allowance.agent, -(self.runs as i64), 0);
    }
}

struct Ask {
    allowance: Arc<Allowance>,
    runs: u64,
    cost: Amount,
    answer: oneshot::Sender<Result<Admission, String>>,
}

pub(crate) struct Limiter(mpsc::UnboundedSender<Ask>);

impl Limiter {
    pub fn start(db: Db) -> Self {
        let (sender, asks) = mpsc::unbounded_channel();
        tokio::spawn(Desk { db, in_flight: Weak::new(), busy_until: Timestamp::MIN }.serve(asks));
        Self(sender)
    }

    pub async fn reserve(&self, allowance: &Arc<Allowance>, runs: u64, cost: Amount) -> Result<Admission> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Ask { allowance: allowance.clone(), runs, cost, answer });
        answered.await.unwrap_or_else(|_| Err("the limiter has stopped".into())).map_err(Error::Stopped)
    }
}

/// Answers everyone who is asking, in one transaction.
struct Desk {
    db: Db,
    /// Alive while any reservation of money is.
    in_flight: Weak<()>,
    /// Until then, money that this process reserved may still come back.
    busy_until: Timestamp,
}

impl Desk {
    async fn serve(mut self, mut inbox: mpsc::UnboundedReceiver<Ask>) {
        let mut asks = Vec::new();
        while inbox.recv_many(&mut asks, 4096).await > 0 {
            // Runs that were claimed together ask within a moment of each other.
            tokio::task::yield_now().await;
            asks.extend(std::iter::from_fn(|| inbox.try_recv().ok()));

            let now = self.db.clock.now();
            let in_flight = self.in_flight.upgrade();
            if in_flight.is_some() {
                self.busy_until = now + SETTLING;
            }
            let in_flight = in_flight.unwrap_or_default();
            self.in_flight = Arc::downgrade(&in_flight);
            match Error::outlast(|| self.admit(&asks, &in_flight, now)).await {
                Ok(admissions) => {
                    if Arc::strong_count(&in_flight) > 1 {
                        self.busy_until = now + SETTLING;
                    }
                    asks.drain(..)
                        .zip(admissions)
                        .for_each(|(ask, admission)| drop(ask.answer.send(Ok(admission))));
                }
                Err(error) => asks.drain(..).for_each(|ask| drop(ask.answer.send(Err(error.to_string())))),
            }
        }
    }

    async fn admit(&self, asks: &[Ask], in_flight: &Arc<()>, now: Timestamp) -> Result<Vec<Admission>> {
        let periods = Arc::new(Periods::at(now));
        // In key order, as settlements lock them. A run that costs nothing needs only its count.
        let counters: BTreeSet<_> = asks
            .iter()
            .flat_map(|ask| {
                periods.counters(&ask.allowance.agent).into_iter().take(if ask.cost.0 > 0 { 4 } else { 1 })
            })
            .collect();
        let locks: Vec<_> =
            counters.iter().flat_map(|&(agent, period)| params![agent, period, 0_i64, 0_i64]).collect();
        let mut tx = self.db.begin().await?;
        let mut ledger =
            Ledger { periods: &periods, rows: batch::fetch(&mut tx, LOCK, &[], 4, &locks).await? };

        let mut writes = Writes::default();
        let mut decide = |&Ask { ref allowance, runs, cost, .. }: &Ask| {
            let may_come_back = now < self.busy_until || Arc::strong_count(in_flight) > 1;
            match allowance.refusal(ledger.used(&allowance.agent), runs, cost, now) {
                Some(halt) if halt.failure.reason == Reason::Budget && may_come_back && runs > 0 => {
                    Admission::Soon
                }
                Some(halt) => Admission::Refused(halt),
                None => {
                    ledger.add(&allowance.agent, runs, cost);
                    periods.charge(&mut writes, &allowance.agent, runs as i64, cost.0);
                    let (allowance, periods) = (allowance.clone(), periods.clone());
                    let _in_flight = (cost.0 > 0).then(|| in_flight.clone());
                    Admission::Granted(Reservation { allowance, periods, runs, cost, _in_flight })
                }
            }
        };
        let admissions = asks.iter().map(&mut decide).collect();
        writes.apply(&mut tx).await?;
        tx.commit().await?;
        Ok(admissions)
    }
}
