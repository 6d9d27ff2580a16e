//! `errand settings`.

use anyhow::Result;
use errand_definitions::{from_yaml, to_yaml};
use errand_runs::WorkspaceSpec;
use errand_store::Spec;
use serde_json::{Value, json};

use crate::{
    terminal,
    workspace::{Workspace, author},
};

const SET_EXAMPLES: &str = "Examples:
  errand settings set auto built-in/Qwen/Qwen3-0.6B
  errand settings set auto openai/MODEL
  errand settings set max_daily_runs 2000000
  errand settings set budget.monthly 200
  errand settings set retention_days.run_payloads 30
  errand settings set models.openai/MODEL.credits 2
  errand settings set models.openai/MODEL.price '{input: 1, cached_input: 0.1, output: 4}'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the settings as YAML
    #[command(after_help = "Examples:\n  errand settings list")]
    List,
    /// Change one setting
    #[command(after_help = SET_EXAMPLES)]
    Set { setting: String, value: String },
    /// Put one setting back to its default
    #[command(after_help = "Examples:\n  errand settings unset budget.monthly")]
    Unset { setting: String },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let (setting, value) = match command {
        Command::Set { setting, value } => (setting, from_yaml(&value)?),
        Command::Unset { setting } => (setting, Value::Null),
        Command::List => {
            let mut settings = WorkspaceSpec::load(&mut *engine.db.reader().acquire().await?).await?;
            settings.max_daily_runs = Some(settings.max_daily_runs());
            return terminal::print_exactly(&to_yaml(&json!(settings))?);
        }
    };
    let key = WorkspaceSpec::key(WorkspaceSpec::NAME);
    let change = engine.definitions.set(&key, &WorkspaceSpec::path(&setting), value, &author()).await?;
    terminal::print(terminal::change(&change))
}
