//! `errand agents`.

use anyhow::Result;
use errand_runs::{
    agent::AgentSpec,
    next_reset,
    usage::{self, AgentStanding},
};
use errand_store::{Spec, definitions::State};
use indicatif::HumanCount;
use jiff::Timestamp;

use crate::{terminal, workspace::Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show each agent with its model, its runs today and its daily credit ceiling
    #[command(after_help = "Examples:\n  errand agents list")]
    List {
        #[arg(long)]
        json: bool,
    },
    /// Stop an agent from calling its model: runs take the fallback, and catalog cells wait
    #[command(after_help = "Examples:\n  errand agents pause triage")]
    Pause { name: String },
    /// Let a paused agent run again
    #[command(after_help = "Examples:\n  errand agents resume triage")]
    Resume { name: String },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let (name, state) = match command {
        Command::List { json } => {
            let agents = usage::agents(&engine.runner).await?;
            return if json {
                agents.iter().try_for_each(terminal::print_json)
            } else {
                print(&agents, engine.db.clock.now())
            };
        }
        Command::Pause { name } => (name, State::Paused),
        Command::Resume { name } => (name, State::Active),
    };
    engine.definitions.set_state(&AgentSpec::key(&name), state).await?;
    terminal::print(format_args!("agent/{name}: {}", state.as_str()))
}

pub fn print(agents: &[AgentStanding], now: Timestamp) -> Result<()> {
    let rows = agents.iter().map(|agent| {
        [
            agent.name.clone(),
            agent.version.to_string(),
            if agent.paused { State::Paused } else { State::Active }.as_str().to_owned(),
            agent.model.clone(),
            format!("{} of {}", HumanCount(agent.runs_today), HumanCount(agent.daily_runs)),
            agent.daily_credit_ceiling.to_string(),
        ]
    });
    terminal::print_table(
        ["AGENT", "VERSION", "STATE", "MODEL", "RUNS TODAY", "DAILY CREDIT CEILING"],
        rows,
    )?;
    terminal::print(format_args!("\nDaily limits reset at {}.", next_reset(now)))
}
