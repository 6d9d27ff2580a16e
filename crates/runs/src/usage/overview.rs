//! Every agent's day at a glance, in three queries however many agents there are.

use std::collections::HashMap;

use errand_store::{
    Db, Result, Spec, Time,
    definitions::{self, Standing, State},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::totals;
use crate::{WorkspaceSpec, agent::AgentSpec, day_of, limits::Allowance, quantity::Amount, start_of};

/// An agent as it is published, or else as it is drafted. Today is the UTC day.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentSummary {
    pub name: String,
    pub state: State,
    pub latest: i64,
    pub published: Option<i64>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub model: String,
    /// Runs that count toward `daily_runs`.
    pub runs_today: u64,
    pub daily_runs: u64,
    pub failed_today: u64,
    pub credits_today: Amount,
    /// In dollars.
    pub cost_today: Amount,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
    pub updated_by: String,
}

pub async fn overview(db: &Db) -> Result<Vec<AgentSummary>> {
    let today = day_of(db.clock.now());
    let workspace = WorkspaceSpec::load(&mut *db.reader().acquire().await?).await?;
    let counted =
        sqlx::query_as("SELECT agent, runs FROM allowances WHERE period = $1").bind(today.to_string());
    let counted: HashMap<String, i64> = counted.fetch_all(db.reader()).await?.into_iter().collect();
    let totals = totals(db, start_of(today)).await?;

    let summary = |Standing { head, latest, published_body }| {
        let spec: AgentSpec = serde_json::from_value(published_body.unwrap_or(latest.body))?;
        let name = head.key.name;
        let mut summary = AgentSummary {
            state: head.state,
            latest: head.latest,
            published: head.published,
            model: spec.model.to_string(),
            runs_today: counted.get(&name).map_or(0, |runs| runs.max(&0).unsigned_abs()),
            daily_runs: Allowance::new(&name, &spec, &workspace).daily_runs,
            failed_today: 0,
            credits_today: Amount::ZERO,
            cost_today: Amount::ZERO,
            description: spec.description,
            tags: spec.tags,
            updated_at: latest.created_at,
            updated_by: latest.author,
            name,
        };
        let first = totals.partition_point(|total| total.agent < summary.name);
        for total in totals[first..].iter().take_while(|total| total.agent == summary.name) {
            summary.failed_today += total.tally.failed;
            summary.credits_today += total.tally.spent.credits;
            summary.cost_today += total.tally.spent.cost;
        }
        Ok(summary)
    };
    definitions::standings(db, Some(AgentSpec::KIND)).await?.into_iter().map(summary).collect()
}
