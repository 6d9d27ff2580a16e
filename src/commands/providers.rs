//! `errand providers`.

use anyhow::Result;
use errand_runs::models::diagnose;

use crate::{Exit, terminal, workspace::Workspace};

const TEST_EXAMPLES: &str = "Examples:
  errand providers test openai
  errand providers test anthropic/MODEL";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what is wrong with a provider's address, key or models, with one small call to each model
    #[command(after_help = TEST_EXAMPLES)]
    Test {
        /// A defined provider, or openai, anthropic or gemini; PROVIDER/MODEL tests that model
        name: String,
        /// A model to try [default: those that agents use]
        #[arg(long)]
        model: Option<String>,
    },
}

pub async fn run(Command::Test { name, model }: Command, workspace: &Workspace) -> Result<Exit> {
    let (name, named_model) =
        name.split_once('/').map_or((name.as_str(), None), |(name, model)| (name, Some(model)));
    let findings =
        diagnose(&workspace.engine().await?.runner, name, model.as_deref().or(named_model)).await?;
    for finding in &findings {
        let (mark, text) = finding.as_ref().map_or_else(|fault| ("FAILED", fault), |fine| ("ok", fine));
        terminal::print(terminal::harmless(&format!("{mark:6}  {text}")))?;
    }
    Ok(if findings.iter().all(Result::is_ok) { Exit::Done } else { Exit::Incomplete })
}
