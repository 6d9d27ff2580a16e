//! `errand db`.

use anyhow::{Result, bail};
use errand_backup::Contents;
use errand_store::{Clock, Db, jobs};
use indicatif::HumanCount;

use crate::{
    progress::Meter,
    terminal::{self, count},
    workspace::{Workspace, secret_key},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Move the workspace into an empty database, and verify it. Stop its servers first
    #[command(
        after_help = "Examples:\n  errand db copy postgres://errand@db.example.com/errand --db errand.db"
    )]
    Copy {
        /// A postgres:// URL, or a new SQLite file
        #[arg(value_name = "PATH|URL", env = "ERRAND_TARGET_DB", hide_env_values = true)]
        target: String,
    },
    /// Let servers work the jobs that have been held since a restore
    #[command(after_help = "Examples:\n  errand db resume --db new.db")]
    Resume,
    /// Use a database again that `copy` has moved away
    #[command(after_help = "Examples:\n  errand db reopen --db errand.db")]
    Reopen,
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let db = errand_backup::connect(workspace.db(), Clock::default()).await?;
    match command {
        Command::Copy { target } if target == workspace.db() => {
            bail!("the source and the target are the same; name the source with --db")
        }
        Command::Copy { target } => copy(&db, &Db::connect(&target, Clock::default()).await?).await?,
        Command::Resume => {
            terminal::say(format_args!("Resumed {}.", count(errand_backup::resume(&db).await?, "held job")));
        }
        Command::Reopen => {
            errand_backup::reopen(&db).await?;
            terminal::say("The workspace is open again, as it was at the time of the copy.");
            warn_of_held_jobs(&db).await?;
        }
    }
    db.close().await;
    Ok(())
}

async fn copy(from: &Db, to: &Db) -> Result<()> {
    let meter = Meter::new("Copying", None);
    let contents =
        errand_backup::copy(from, to, secret_key().as_deref(), &|rows| meter.show_rows(rows)).await?;
    drop(meter);
    to.close().await;

    let filled = contents.tables.iter().filter(|(_, rows)| *rows > 0);
    terminal::print_table(
        ["TABLE", "ROWS"],
        filled.map(|(name, rows)| [name.clone(), HumanCount(*rows).to_string()]),
    )?;
    let key = if contents.secrets() > 0 { ", with the same secret key" } else { "" };
    terminal::say(format_args!(
        "Copied and verified {}. Start Errand on the target{key}, and its work goes on.\n\
         The source keeps its data, but is closed so that nothing is sent twice. `errand db reopen` undoes that.",
        summary(&contents)
    ));
    Ok(())
}

pub fn summary(contents: &Contents) -> String {
    format!("{} in {}", count(contents.rows(), "row"), count(contents.tables.len() as u64, "table"))
}

pub async fn warn_of_held_jobs(db: &Db) -> Result<()> {
    let held = jobs::held(db).await?;
    if held > 0 {
        terminal::warn(format_args!(
            "holding {} that another copy of this workspace may have done since: journeys, schedules, fills \
             and open conversations. Make sure that no other copy runs, repeat later opt-outs and erasures, \
             pause what must not be sent again, and then run `errand db resume`",
            count(held, "job")
        ));
    }
    Ok(())
}
