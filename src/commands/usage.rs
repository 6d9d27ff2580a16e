//! `errand usage`.

use anyhow::Result;
use errand_runs::{
    day_of, next_reset, start_of,
    usage::{self, Total},
};
use indicatif::HumanCount;
use jiff::civil::Date;
use serde_json::json;

use super::agents;
use crate::{terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand usage
  errand usage --month --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// From the start of this month, not of today
    #[arg(long)]
    month: bool,
    /// From the start of this UTC day, such as 2027-01-31
    #[arg(long, value_name = "DATE", conflicts_with = "month")]
    since: Option<Date>,
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let runner = &workspace.engine().await?.runner;
    let now = runner.db.clock.now();
    let since =
        start_of(args.since.unwrap_or(if args.month { day_of(now).first_of_month() } else { day_of(now) }));
    let (totals, agents) = (usage::totals(&runner.db, since).await?, usage::agents(runner).await?);
    let budgets = usage::budgets(&runner.db).await?;
    budgets.iter().filter_map(|standing| standing.warning()).for_each(terminal::warn);
    if args.json {
        let report = json!({"since": since, "resets_at": next_reset(now), "usage": totals, "agents": agents, "budgets": budgets});
        return terminal::print_json(&report);
    }

    terminal::print(format_args!("Since {since}:"))?;
    let rows = totals.iter().map(|Total { agent, model, tally: total }| {
        let tokens = total.spent.tokens;
        let counts = [
            total.runs,
            total.failed,
            total.count("reused"),
            tokens.input_tokens,
            tokens.cached_tokens,
            tokens.output_tokens,
        ];
        let [runs, failed, reused, input, cached, output] = counts.map(|count| HumanCount(count).to_string());
        let (credits, cost) = (total.spent.credits.to_string(), total.spent.cost.dollars());
        [agent.clone(), model.clone(), runs, failed, reused, input, cached, output, credits, cost]
    });
    terminal::print_table(
        ["AGENT", "MODEL", "RUNS", "FAILED", "REUSED", "TOKENS IN", "CACHED", "OUT", "CREDITS", "COST"],
        rows,
    )?;
    terminal::print("")?;
    agents::print(&agents, now)?;
    for standing in &budgets {
        let (spent, name, reset) = (standing.spent.dollars(), standing.name(), standing.resets_at);
        terminal::print(format_args!(
            "{spent} ({}%) of {name} is spent; it resets at {reset}.",
            standing.percent()
        ))?;
    }
    Ok(())
}
