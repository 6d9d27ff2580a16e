//! `errand import`.

pub mod cases;
mod catalog;
mod profiles;

use anyhow::Result;

use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load a CSV, TSV, XLSX or JSON Lines file into a catalog, adding and updating items
    Catalog(catalog::Args),
    /// Load such a file of people. It never resubscribes anyone, and a blank leaves a value as it is
    Profiles(profiles::Args),
    /// Store the rows of such a file as a test set's cases
    Cases(cases::Args),
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    match command {
        Command::Catalog(args) => catalog::run(args, workspace).await,
        Command::Profiles(args) => profiles::run(args, workspace).await,
        Command::Cases(args) => cases::run(args, workspace).await,
    }
}
