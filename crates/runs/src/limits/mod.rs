//! Daily run limits and budgets: what they allow, and when they reset.

mod desk;

use errand_store::{Conn, Result};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::desk::{Admission, Ask, Limiter, Reservation};
use crate::{Failure, Halt, Reason, quantity::Amount};

/// Dollars that may be spent in a UTC day and in a calendar month.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly: Option<Amount>,
}

/// Everything that bounds one agent's runs.
#[derive(Debug, Clone)]
pub(crate) struct Allowance {
    pub agent: String,
    pub daily_runs: u64,
    pub budget: Budget,
    pub workspace_budget: Budget,
}

/// One budget, and how much of it is used.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "BudgetStanding")]
pub struct Standing {
    /// Null for the workspace.
    pub agent: Option<String>,
    /// `daily` or `monthly`.
    pub period: &'static str,
    pub budget: Amount,
    /// With the worst case of each call that was cut off.
    pub spent: Amount,
    /// Reserved for calls in flight.
    pub held: Amount,
    #[schemars(with = "errand_store::Time")]
    pub resets_at: Timestamp,
}

impl Standing {
    pub fn percent(&self) -> i64 {
        (i128::from(self.spent.0) * 100)
            .checked_div(self.budget.0.into())
            .map_or(100, |percent| percent as i64)
    }

    /// From 80% on.
    pub fn warning(&self) -> Option<String> {
        (self.percent() >= 80).then(|| format!("{}% of {} is spent", self.percent(), self.name()))
    }

    pub fn name(&self) -> String {
        let whose =
            self.agent.as_ref().map_or("the workspace".into(), |agent| format!("the agent {agent:?}"));
        format!("the {} budget of {whose} ({})", self.period, self.budget.dollars())
    }

    /// Whether it stops runs. It does so short of 100%, once the worst case of one no longer fits.
    pub async fn is_reached(&self, conn: &mut Conn, now: Timestamp) -> Result<bool> {
        let periods = Periods::at(now);
        let (agent, period) = self.counter(&periods);
        let query = sqlx::query(
            "SELECT agent FROM allowances WHERE agent = $1 AND period = $2 AND refused_under >= $3",
        );
        let refusal = query.bind(agent).bind(period).bind(self.budget.0).fetch_optional(conn).await?;
        Ok(refusal.is_some() || self.spent.0 >= self.budget.0.max(1))
    }

    fn counter<'a>(&'a self, periods: &'a Periods) -> (&'a str, &'a str) {
        let period = if self.period == "daily" { &periods.day } else { &periods.month };
        (self.agent.as_deref().unwrap_or_default(), period)
    }

    fn halt(&self, worst_case: Amount) -> Halt {
        let setting = if self.agent.is_some() { "limits.budget" } else { "the workspace's budget" };
        let message = format!(
            "{} has {} spent, and a run may cost {}; raise {setting}.{}, lower limits.output_tokens, or wait until {}",
            self.name(),
            self.spent.dollars(),
            worst_case.dollars(),
            self.period,
            self.resets_at
        );
        Halt { failure: Failure::new(Reason::Budget, message), until: self.resets_at }
    }
}

/// The next midnight, UTC.
pub fn next_reset(now: Timestamp) -> Timestamp {
    start_of_day_after(day_of(now))
}

/// The UTC day that `time` counts toward.
pub fn day_of(time: Timestamp) -> Date {
    TimeZone::UTC.to_datetime(time).date()
}

fn start_of_day_after(day: Date) -> Timestamp {
    start_of(day.tomorrow().unwrap_or(day))
}

/// Midnight, UTC.
pub fn start_of(day: Date) -> Timestamp {
    TimeZone::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MAX)
}

/// The names of the day and the month that a moment counts toward.
#[derive(Debug, Clone)]
struct Periods {
    day: String,
    month: String,
}

impl Periods {
    fn at(now: Timestamp) -> Self {
        let today = day_of(now);
        Self { day: today.to_string(), month: today.strftime("%Y-%m").to_string() }
    }

    /// The counters of an agent's run. The first also counts the runs.
    fn counters<'a>(&'a self, agent: &'a str) -> [(&'a str, &'a str); 4] {
        [(agent, &self.day), (agent, &self.month), ("", &self.day), ("", &self.month)]
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Counter {
    runs: i64,
    /// Spent and held.
    cost: i64,
    held: i64,
    held_until: i64,
}

/// Counters as read at one moment, by agent and period.
struct Ledger<'a> {
    periods: &'a Periods,
    rows: Vec<((String, String), Counter)>,
}

impl<'a> Ledger<'a> {
    fn new(periods: &'a Periods, rows: Vec<(String, String, i64, i64, i64, i64)>) -> Self {
        let row = |(agent, period, runs, cost, held, held_until)| {
            ((agent, period), Counter { runs, cost, held, held_until })
        };
        Self { periods, rows: rows.into_iter().map(row).collect() }
    }

    fn places(&self, agent: &str) -> [Option<usize>; 4] {
        self.periods
            .counters(agent)
            .map(|key| self.rows.iter().position(|((agent, period), _)| (&**agent, &**period) == key))
    }

    fn of(&self, agent: &str) -> [Counter; 4] {
        self.places(agent).map(|place| place.map(|n| self.rows[n].1).unwrap_or_default())
    }

    fn take(&mut self, agent: &str, runs: i64, cost: i64, until: i64) {
        for (n, place) in self.places(agent).into_iter().enumerate() {
            if let Some((_, counter)) = place.map(|place| &mut self.rows[place]) {
                counter.runs += if n == 0 { runs } else { 0 };
                counter.cost += cost;
                counter.held += cost;
                counter.held_until = counter.held_until.max(if cost > 0 { until } else { 0 });
            }
        }
    }
}

impl Allowance {
    pub fn has_budget(&self) -> bool {
        self.budget != Budget::default() || self.workspace_budget != Budget::default()
    }

    /// The runs that count toward today's limit, and each budget.
    pub async fn read(&self, conn: &mut Conn, now: Timestamp) -> Result<(u64, Vec<Standing>)> {
        let periods = Periods::at(now);
        let query = sqlx::query_as(
            "SELECT agent, period, runs, cost, held, held_until FROM allowances WHERE agent IN ($1, '') AND period IN ($2, $3)",
        );
        let rows = query.bind(&self.agent).bind(&periods.day).bind(&periods.month).fetch_all(conn).await?;
        let counters = Ledger::new(&periods, rows).of(&self.agent);
        Ok((counters[0].runs.max(0).unsigned_abs(), self.standings(counters, now).collect()))
    }

    fn standings(&self, counters: [Counter; 4], now: Timestamp) -> impl Iterator<Item = Standing> {
        let budgets = [
            self.budget.daily,
            self.budget.monthly,
            self.workspace_budget.daily,
            self.workspace_budget.monthly,
        ];
        budgets.into_iter().zip(counters).enumerate().filter_map(move |(n, (budget, counter))| {
            let (budget, today) = (budget?, day_of(now));
            let (period, last_day) =
                if n % 2 == 0 { ("daily", today) } else { ("monthly", today.last_of_month()) };
            let held = if now.as_millisecond() < counter.held_until { counter.held } else { 0 };
            Some(Standing {
                agent: (n < 2).then(|| self.agent.clone()),
                period,
                budget,
                spent: Amount(counter.cost - held),
                held: Amount(held),
                resets_at: start_of_day_after(last_day),
            })
        })
    }

    fn daily_limit(&self, now: Timestamp) -> Halt {
        let (Self { agent, daily_runs, .. }, until) = (self, next_reset(now));
        let message = format!(
            "the agent {agent:?} has reached its daily limit of {daily_runs} runs; raise limits.daily_runs, or wait until {until}"
        );
        Halt { failure: Failure::new(Reason::DailyLimit, message), until }
    }
}
