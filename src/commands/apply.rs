//! `errand apply`.

use std::path::PathBuf;

use anyhow::Result;
use errand_definitions::{Document, Stage};

use crate::{terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand apply triage.yaml
  errand apply agents/ --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// YAML files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the definitions and show what would change, but save nothing
    #[arg(long)]
    dry_run: bool,
    /// Save new versions without publishing them
    #[arg(long)]
    draft: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut documents = Vec::new();
    for path in &args.paths {
        documents.extend(Document::read(path)?);
    }
    let applied =
        workspace.apply(&documents, if args.draft { Stage::Draft } else { Stage::Published }).await?;
    if !args.dry_run {
        return applied
            .commit()
            .await?
            .iter()
            .try_for_each(|change| terminal::print(terminal::change(change)));
    }
    for change in &applied.changes {
        terminal::print(format_args!("{} (dry run)", terminal::change(change)))?;
        terminal::print_exactly(&change.diff)?;
    }
    Ok(())
}
