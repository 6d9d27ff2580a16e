//! Agents and the workspace against their limits.

use errand_store::{
    Db, Result, Spec,
    definitions::{self, Head},
};
use serde::Serialize;

use crate::{Budget, Runner, Standing, WorkspaceSpec, agent::AgentSpec, limits::Allowance, quantity::Amount};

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
        let found = runner.inspect(&mut *db.reader().acquire().await?, &head.key.name).await;
        let Some(assignment) = errand_store::Error::unless_gone(found)? else { continue };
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

/// The workspace's budgets, then each published agent's own.
pub async fn budgets(db: &Db) -> Result<Vec<Standing>> {
    let mut agents = definitions::standings(db, Some(AgentSpec::KIND)).await?;
    agents.sort_by(|a, b| a.head.key.cmp(&b.head.key));
    let (now, mut conn) = (db.clock.now(), db.reader().acquire().await?);
    let workspace_budget = WorkspaceSpec::load(&mut conn).await?.budget.unwrap_or_default();
    let none = Allowance {
        agent: String::new(),
        daily_runs: 0,
        budget: Budget::default(),
        workspace_budget: Budget::default(),
    };
    let (_, mut budgets) = Allowance { workspace_budget, ..none.clone() }.read(&mut conn, now).await?;
    for agent in agents.into_iter().filter(|agent| agent.head.state != definitions::State::Archived) {
        let spec: Option<AgentSpec> = agent.published_body.map(serde_json::from_value).transpose()?;
        if let Some(budget) = spec.and_then(|spec| spec.limits.budget) {
            let own = Allowance { agent: agent.head.key.name, budget, ..none.clone() };
            budgets.extend(own.read(&mut conn, now).await?.1);
        }
    }
    Ok(budgets)
}
