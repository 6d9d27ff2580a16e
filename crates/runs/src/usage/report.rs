//! Totals as tables and charts read them.

use std::collections::BTreeMap;

use errand_store::{Clock, Db, Error, Result, Time};
use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::{DAY, HOUR, MINUTE, NO_CALL};
use crate::log::Spent;

const MOST_POINTS: i64 = 1500;

/// What some runs came to.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Tally {
    pub runs: u64,
    pub failed: u64,
    /// Runs by `succeeded`, `reused` or the reason for their failure.
    pub outcomes: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub spent: Spent,
    /// Null if no model was called.
    #[serde(rename = "latency_ms")]
    #[schemars(with = "Option<Latency>")]
    speeds: Speeds,
}

/// The model's time for a run. A percentile is the mean of its class, whose times differ by a quarter at most.
#[derive(Serialize, JsonSchema)]
struct Latency {
    mean: u64,
    p50: u64,
    p95: u64,
}

/// For each class of speed: its runs, and their time together.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(into = "Option<Latency>")]
struct Speeds(BTreeMap<i64, (u64, u64)>);

impl From<Speeds> for Option<Latency> {
    fn from(Speeds(classes): Speeds) -> Self {
        let (runs, millis) = classes.values().fold((0, 0), |sum, class| (sum.0 + class.0, sum.1 + class.1));
        let percentile = |percent: u64| {
            let mut seen = 0;
            let class = classes.values().find(|(count, _)| {
                seen += count;
                seen * 100 >= runs * percent
            });
            class.map(|(count, millis)| millis / count)
        };
        Some(Latency { mean: millis.checked_div(runs)?, p50: percentile(50)?, p95: percentile(95)? })
    }
}

/// One row of totals.
struct Part {
    start: i64,
    agent: String,
    model: String,
    outcome: String,
    speed: i64,
    runs: u64,
    spent: Spent,
    millis: u64,
}

impl Tally {
    pub fn count(&self, outcome: &str) -> u64 {
        self.outcomes.get(outcome).copied().unwrap_or(0)
    }

    fn add(&mut self, part: &Part) {
        self.spent += part.spent;
        if part.runs == 0 {
            return;
        }
        self.runs += part.runs;
        self.failed += if matches!(&*part.outcome, "succeeded" | "reused") { 0 } else { part.runs };
        *self.outcomes.entry(part.outcome.clone()).or_default() += part.runs;
        if part.speed != NO_CALL {
            let class = self.speeds.0.entry(part.speed).or_default();
            *class = (class.0 + part.runs, class.1 + part.millis);
        }
    }
}

/// The totals that start in `from..to`, with their starts rounded down to `step`. For a query, only those that it asks
/// about, and with an empty name where it does not tell agents or models apart.
async fn parts(db: &Db, from: i64, to: i64, step: i64, query: Option<&UsageQuery>) -> Result<Vec<Part>> {
    let summed = [
        "runs",
        "input_tokens",
        "output_tokens",
        "cached_tokens",
        "reasoning_tokens",
        "credits",
        "cost",
        "duration_ms",
    ];
    let sums = summed.map(|column| format!("CAST(SUM({column}) AS BIGINT) AS {column}")).join(", ");
    let names = match query.map(|query| query.by) {
        Some(Grouping::Agent) => "agent, '' AS model",
        Some(Grouping::Model) => "'' AS agent, model",
        None => "agent, model",
    };
    let sql = format!(
        "SELECT start / {step} * {step}, {names}, outcome, speed, {sums} FROM usage_totals
         WHERE start >= $1 AND start < $2 AND ($3 IS NULL OR agent = $3) AND ($4 IS NULL OR model = $4)
         GROUP BY 1, 2, 3, 4, 5"
    );
    let (agent, model) = query.map_or((None, None), |query| (query.agent.as_deref(), query.model.as_deref()));
    let rows = sqlx::query(AssertSqlSafe(sql)).bind(from).bind(to).bind(agent).bind(model);
    let part = |row: AnyRow| {
        let count = |column| row.try_get::<i64, _>(column).map(i64::unsigned_abs);
        Ok(Part {
            start: row.try_get(0)?,
            agent: row.try_get("agent")?,
            model: row.try_get("model")?,
            outcome: row.try_get("outcome")?,
            speed: row.try_get("speed")?,
            runs: count("runs")?,
            spent: Spent::from_row(&row)?,
            millis: count("duration_ms")?,
        })
    };
    // The driver's rows are many times the size of these.
    rows.fetch(db.reader()).map(|row| -> Result<Part> { part(row?) }).try_collect().await
}

/// One agent's use of one model.
#[derive(Debug, Clone, Serialize)]
pub struct Total {
    pub agent: String,
    pub model: String,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Totals from the start of a UTC day, in the order of agent and model.
pub async fn totals(db: &Db, since: Timestamp) -> Result<Vec<Total>> {
    let mut totals = BTreeMap::<_, Tally>::new();
    for part in parts(db, since.as_millisecond(), i64::MAX, i64::MAX, None).await? {
        totals.entry((part.agent.clone(), part.model.clone())).or_default().add(&part);
    }
    Ok(totals.into_iter().map(|((agent, model), tally)| Total { agent, model, tally }).collect())
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct UsageQuery {
    /// Rounded down to the step; 24 steps before `to` when absent.
    #[schemars(with = "Option<Time>")]
    pub from: Option<Timestamp>,
    /// Rounded up to the step; now when absent.
    #[schemars(with = "Option<Time>")]
    pub to: Option<Timestamp>,
    /// Minutes are kept for three hours, and hours for eight days. Days are UTC.
    #[serde(default)]
    pub step: Step,
    #[serde(default)]
    pub by: Grouping,
    pub agent: Option<String>,
    pub model: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "UsageStep")]
pub enum Step {
    Minute,
    #[default]
    Hour,
    Day,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "UsageGrouping")]
pub enum Grouping {
    #[default]
    Agent,
    Model,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "UsageReport")]
pub struct Report {
    /// The whole period.
    pub summary: Period,
    /// Each step of it, in order, empty ones too.
    pub points: Vec<Period>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "UsagePeriod")]
pub struct Period {
    #[schemars(with = "Time")]
    pub start: Timestamp,
    pub total: Tally,
    /// By agent or model.
    pub groups: BTreeMap<String, Tally>,
}

impl Period {
    fn at(start: i64) -> Self {
        Self { start: Clock::timestamp(start), total: Tally::default(), groups: BTreeMap::new() }
    }

    fn add(&mut self, group: &str, part: &Part) {
        self.total.add(part);
        self.groups.entry(group.to_owned()).or_default().add(part);
    }
}

pub async fn report(db: &Db, query: &UsageQuery) -> Result<Report> {
    let step = match query.step {
        Step::Minute => MINUTE,
        Step::Hour => HOUR,
        Step::Day => DAY,
    };
    let end = (query.to.map_or(db.clock.millis(), |to| to.as_millisecond() - 1)).div_euclid(step) + 1;
    let first = query.from.map_or(end - 24, |from| from.as_millisecond().div_euclid(step));
    if first < 0 || !(1..=MOST_POINTS).contains(&(end - first)) {
        let rule = format!("`from` must be after 1970 and before `to`, by at most {MOST_POINTS} steps");
        return Err(Error::Invalid(rule));
    }
    let points = (first..end).map(|n| Period::at(n * step)).collect();
    let mut report = Report { summary: Period::at(first * step), points };
    for part in &parts(db, first * step, end * step, step, Some(query)).await? {
        let group = match query.by {
            Grouping::Agent => &part.agent,
            Grouping::Model => &part.model,
        };
        report.summary.add(group, part);
        report.points[(part.start / step - first) as usize].add(group, part);
    }
    Ok(report)
}
