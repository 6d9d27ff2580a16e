//! `errand backup` and `errand restore`.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail};
use errand_backup::{Contents, Key, NewFile, Restoring};
use errand_store::{Clock, Db, Secrets, migrate};
use indicatif::DecimalBytes;

use super::db;
use crate::{
    progress::Meter,
    signals::Signals,
    terminal::{self, count},
    workspace::{Workspace, secret_key},
};

const BACKUP_EXAMPLES: &str = "Examples:
  errand backup errand-2027-01-31.gz";

const RESTORE_EXAMPLES: &str = "Examples:
  errand restore errand-2027-01-31.gz --db new.db";

#[derive(clap::Args)]
#[command(after_help = BACKUP_EXAMPLES)]
pub struct BackupArgs {
    /// A new file, such as errand-2027-01-31.gz, or - for standard output
    file: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = RESTORE_EXAMPLES)]
pub struct RestoreArgs {
    /// A file that `errand backup` wrote, or - for standard input
    file: PathBuf,
    /// Leave out the stored secrets, since their key is lost
    #[arg(long)]
    without_secrets: bool,
    /// Do not migrate a backup of an older format, so that its release can open it
    #[arg(long)]
    keep_format: bool,
}

pub async fn backup(BackupArgs { file }: BackupArgs, workspace: &Workspace) -> Result<()> {
    let db = errand_backup::connect(workspace.db(), Clock::default()).await?;
    let mut signals = Signals::catch()?;
    let (contents, place) = tokio::select! {
        written = write(&db, &file) => written?,
        // So that the part that was written is removed.
        () = signals.next() => bail!("interrupted, so there is no backup"),
    };
    db.close().await;

    terminal::say(format_args!("Backed up {} to {place}.", db::summary(&contents)));
    if contents.secrets() > 0 {
        let key_file = Secrets::key_file(&db).filter(|file| secret_key().is_none() && file.exists());
        terminal::say(format_args!(
            "It holds {}, encrypted, but not the key. Keep a copy of {} in another place: a restore needs it.",
            count(contents.secrets(), "secret"),
            key_file.map_or("ERRAND_SECRET_KEY".into(), |file| file.display().to_string())
        ));
    }
    Ok(())
}

/// Also returns where it went.
async fn write(db: &Db, path: &Path) -> Result<(Contents, String)> {
    let meter = Meter::new("Backing up", None);
    let progress = &|rows| meter.show_rows(rows);
    if path == "-" {
        if io::stdout().is_terminal() {
            bail!("a backup is not for a terminal; name a file, or redirect the output");
        }
        return Ok((errand_backup::backup(db, io::stdout(), progress).await?, "standard output".into()));
    }
    let failed = |cause: io::Error| anyhow!("cannot write {}: {cause}", path.display());
    let file = NewFile::create(path).map_err(failed)?;
    let contents = errand_backup::backup(db, file.writer().map_err(failed)?, progress).await?;
    Ok((contents, format!("{} ({})", path.display(), DecimalBytes(file.finish().map_err(failed)?))))
}

pub async fn restore(args: RestoreArgs, workspace: &Workspace) -> Result<()> {
    let RestoreArgs { file, without_secrets, keep_format } = args;
    let failed = |cause: &dyn std::fmt::Display| anyhow!("cannot restore {}: {cause}", file.display());
    let input: Box<dyn Read + Send> = match file == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(&file).map_err(|cause| failed(&cause))?),
    };
    let (db, given) = (Db::connect(workspace.db(), Clock::default()).await?, secret_key());
    let key = if without_secrets { Key::Lost } else { Key::Given(given.as_deref()) };
    let meter = Meter::new("Restoring", None);
    let restored =
        errand_backup::restore(&db, input, Restoring { key, keep_format }, &|rows| meter.show_rows(rows))
            .await;
    drop(meter);
    let contents = restored.map_err(|cause| failed(&cause))?;

    terminal::say(format_args!(
        "Restored and verified {}, as of {:.0}.",
        db::summary(&contents),
        contents.taken_at
    ));
    if contents.format < migrate::LATEST && !keep_format {
        terminal::say(format_args!("Migrated from format {} to {}.", contents.format, migrate::LATEST));
    }
    match (contents.secrets(), without_secrets) {
        (0, _) => {}
        (secrets, true) => {
            terminal::warn(format_args!("left out {}; apply them again", count(secrets, "secret")))
        }
        (secrets, false) => terminal::say(format_args!("The key opens its {}.", count(secrets, "secret"))),
    }
    db::warn_of_held_jobs(&db).await?;
    db.close().await;
    Ok(())
}
