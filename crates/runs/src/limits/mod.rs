//! Daily run limits and budgets: what they allow, and when they reset.

mod desk;

use errand_store::{Conn, Result};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::desk::{Admission, Limiter, Reservation};
use crate::{Failure, Halt, Reason, quantity::Amount, usage};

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

/// One budget, and how much of it is spent or reserved.
#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    /// `None` for the workspace.
    pub agent: Option<String>,
    /// `daily` or `monthly`.
    pub period: &'static str,
    pub budget: Amount,
    pub spent: Amount,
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

    fn halt(&self) -> Halt {
        let setting = if self.agent.is_some() { "limits.budget" } else { "the workspace's budget" };
        let message = format!(
            "{} does not cover another run; raise {setting}.{}, or wait until {}",
            self.name(),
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

/// What the counters of one agent stand at: its runs today, and the four costs.
#[derive(Debug, Clone, Copy, Default)]
struct Used {
    runs: u64,
    costs: [i64; 4],
}

impl Allowance {
    pub fn has_budget(&self) -> bool {
        self.budget != Budget::default() || self.workspace_budget != Budget::default()
    }

    /// The runs that count toward today's limit.
    pub async fn runs_today(&self, conn: &mut Conn, now: Timestamp) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT runs FROM allowances WHERE agent = $1 AND period = $2");
        let runs: Option<i64> =
            query.bind(&self.agent).bind(Periods::at(now).day).fetch_optional(conn).await?;
        Ok(runs.unwrap_or(0).max(0).unsigned_abs())
    }

    /// Each budget against what runs have really cost, without the worst cases now reserved.
    pub async fn budgets(&self, conn: &mut Conn, now: Timestamp) -> Result<Vec<Standing>> {
        let mut costs = [0; 4];
        if self.has_budget() {
            let (today, agent) = (day_of(now), Some(self.agent.as_str()));
            let counters = [
                (agent, today),
                (agent, today.first_of_month()),
                (None, today),
                (None, today.first_of_month()),
            ];
            for (cost, (agent, since)) in costs.iter_mut().zip(counters) {
                *cost = usage::cost_since(conn, agent, start_of(since)).await?.0;
            }
        }
        Ok(self.standings(costs, now).collect())
    }

    fn standings(&self, costs: [i64; 4], now: Timestamp) -> impl Iterator<Item = Standing> {
        let budgets = [
            self.budget.daily,
            self.budget.monthly,
            self.workspace_budget.daily,
            self.workspace_budget.monthly,
        ];
        budgets.into_iter().zip(costs).enumerate().filter_map(move |(n, (budget, spent))| {
            let (budget, today) = (budget?, day_of(now));
            let (period, last_day) =
                if n % 2 == 0 { ("daily", today) } else { ("monthly", today.last_of_month()) };
            let agent = (n < 2).then(|| self.agent.clone());
            Some(Standing {
                agent,
                period,
                budget,
                spent: Amount(spent),
                resets_at: start_of_day_after(last_day),
            })
        })
    }

    /// Which limit, if any, `runs` more runs that may cost `cost` would pass.
    fn refusal(&self, used: Used, runs: u64, cost: Amount, now: Timestamp) -> Option<Halt> {
        if runs > 0 && used.runs + runs > self.daily_runs {
            let (Self { agent, daily_runs, .. }, until) = (self, next_reset(now));
            let message = format!(
                "the agent {agent:?} has reached its daily limit of {daily_runs} runs; raise limits.daily_runs, or wait until {until}"
            );
            return Some(Halt { failure: Failure::new(Reason::DailyLimit, message), until });
        }
        let passed = self
            .standings(used.costs, now)
            .filter(|standing| cost.0 > 0 && standing.spent.0.saturating_add(cost.0) > standing.budget.0);
        passed.max_by_key(|standing| standing.resets_at).map(|standing| standing.halt())
    }
}
