//! Totals by hour, agent, model and outcome. The committer keeps them, so reading them never
//! scans the runs.

use std::collections::BTreeMap;

use errand_store::{
    Db, Result, Spec, Statement, Writes,
    definitions::{self, Head},
    params,
};
use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;

use crate::{
    Budget, Runner, Standing, State, WorkspaceSpec,
    agent::AgentSpec,
    limits::Allowance,
    log::{Record, Spent},
    quantity::Amount,
};

const HOUR: i64 = 3_600_000;

static ADD: Statement = Statement::deltas(
    4,
    "INSERT INTO usage_totals AS t (hour, agent, model, outcome, runs, input_tokens, output_tokens, cached_tokens,
         reasoning_tokens, credits, cost, duration_ms)
     VALUES {rows} ON CONFLICT (hour, agent, model, outcome) DO UPDATE SET
         runs = t.runs + excluded.runs, input_tokens = t.input_tokens + excluded.input_tokens,
         output_tokens = t.output_tokens + excluded.output_tokens,
         cached_tokens = t.cached_tokens + excluded.cached_tokens,
         reasoning_tokens = t.reasoning_tokens + excluded.reasoning_tokens, credits = t.credits + excluded.credits,
         cost = t.cost + excluded.cost, duration_ms = t.duration_ms + excluded.duration_ms",
);

/// One agent's use of one model.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Total {
    pub agent: String,
    pub model: String,
    pub runs: u64,
    /// Runs by `succeeded`, `reused` or the reason for their failure.
    pub outcomes: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub spent: Spent,
}

impl Total {
    pub fn count(&self, outcome: &str) -> u64 {
        self.outcomes.get(outcome).copied().unwrap_or(0)
    }

    pub fn failed(&self) -> u64 {
        self.runs - self.count("succeeded") - self.count("reused")
    }
}

pub(crate) fn add(writes: &mut Writes, record: &Record<'_>, now: Timestamp) {
    let outcome = match (record.state, record.failure) {
        (State::Failed, Some(failure)) => failure.reason.as_str(),
        _ if record.reused_from.is_some() => "reused",
        (state, _) => state.as_str(),
    };
    let Spent { tokens, credits, cost } = record.spent;
    let row = params![
        now.as_millisecond() / HOUR * HOUR,
        &*record.assignment.agent.name,
        record.model,
        outcome,
        record.state != State::Queued,
        tokens.input_tokens,
        tokens.output_tokens,
        tokens.cached_tokens,
        tokens.reasoning_tokens,
        credits.0,
        cost.0,
        record.duration.as_millis() as i64,
    ];
    writes.add(&ADD, row);
}

/// Totals from the start of the hour `since`, by agent and model.
pub async fn totals(db: &Db, since: Timestamp) -> Result<Vec<Total>> {
    let rows = sqlx::query(
        "SELECT agent, model, outcome, CAST(SUM(runs) AS BIGINT) AS runs,
             CAST(SUM(input_tokens) AS BIGINT) AS input_tokens, CAST(SUM(output_tokens) AS BIGINT) AS output_tokens,
             CAST(SUM(cached_tokens) AS BIGINT) AS cached_tokens,
             CAST(SUM(reasoning_tokens) AS BIGINT) AS reasoning_tokens,
             CAST(SUM(credits) AS BIGINT) AS credits, CAST(SUM(cost) AS BIGINT) AS cost
         FROM usage_totals WHERE hour >= $1 GROUP BY agent, model, outcome",
    );
    let mut totals = BTreeMap::<(String, String), Total>::new();
    for row in rows.bind(since.as_millisecond()).fetch_all(db.reader()).await? {
        let total = totals.entry((row.try_get("agent")?, row.try_get("model")?)).or_insert_with_key(
            |(agent, model)| Total { agent: agent.clone(), model: model.clone(), ..Total::default() },
        );
        let runs = row.try_get::<i64, _>("runs")?.unsigned_abs();
        total.runs += runs;
        total.spent += Spent::from_row(&row)?;
        if runs > 0 {
            total.outcomes.insert(row.try_get("outcome")?, runs);
        }
    }
    Ok(totals.into_values().collect())
}

/// An agent against its limits.
#[derive(Debug, Clone, Serialize)]
pub struct AgentStanding {
    pub name: String,
    pub version: i64,
    pub paused: bool,
    pub model: String,
    pub backup_models: Vec<String>,
    pub runs_today: u64,
    pub daily_runs: u64,
    pub daily_credit_ceiling: Amount,
    /// Its own, without the workspace's.
    pub budgets: Vec<Standing>,
}

/// Every agent that is published.
pub async fn agents(runner: &Runner) -> Result<Vec<AgentStanding>> {
    let (db, mut standings) = (&runner.db, Vec::new());
    let heads = definitions::list(&mut *db.reader().acquire().await?).await?;
    let in_use = |head: &&Head| head.published.is_some() && head.state != definitions::State::Archived;
    for head in heads.iter().filter(|head| head.key.kind == AgentSpec::KIND).filter(in_use) {
        let assignment = runner.inspect(&mut *db.reader().acquire().await?, &head.key.name).await?;
        standings.push(AgentStanding {
            name: head.key.name.clone(),
            version: assignment.version,
            paused: assignment.paused,
            model: assignment.model.name.clone(),
            backup_models: assignment.backups.iter().map(|backup| backup.name.clone()).collect(),
            runs_today: assignment.runs_today,
            daily_runs: assignment.daily_runs(),
            daily_credit_ceiling: assignment.daily_credit_ceiling(),
            budgets: assignment.budgets.into_iter().filter(|standing| standing.agent.is_some()).collect(),
        });
    }
    Ok(standings)
}

/// The workspace's budgets, then those of `agents`.
pub async fn budgets(db: &Db, agents: &[AgentStanding]) -> Result<Vec<Standing>> {
    let mut conn = db.reader().acquire().await?;
    let workspace_budget = WorkspaceSpec::load(&mut conn).await?.budget.unwrap_or_default();
    let allowance =
        Allowance { agent: String::new(), daily_runs: 0, budget: Budget::default(), workspace_budget };
    let (_, mut budgets) = allowance.read(&mut conn, db.clock.now()).await?;
    budgets.extend(agents.iter().flat_map(|agent| agent.budgets.clone()));
    Ok(budgets)
}
