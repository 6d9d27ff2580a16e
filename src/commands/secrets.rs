//! `errand secrets`.

use anyhow::Result;
use errand_store::{Clock, Db, Secrets};

use crate::{terminal, workspace::Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Delete every stored secret, so that they can be applied again under a new key
    #[command(after_help = "Examples:\n  errand secrets forget --yes")]
    Forget {
        /// Confirm it
        #[arg(long, required = true)]
        yes: bool,
    },
}

pub async fn run(Command::Forget { .. }: Command, workspace: &Workspace) -> Result<()> {
    // The engine would refuse to open with the wrong key.
    let db = Db::open(workspace.db(), Clock::default()).await?;
    let forgotten = Secrets::forget_all(&db).await?;
    db.close().await;
    forgotten.iter().try_for_each(|name| terminal::print(format_args!("forgot {name}")))
}
