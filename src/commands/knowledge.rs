//! `errand knowledge`.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result};
use errand_knowledge::{Knowledge, Status, SyncState, documents::check_size};
use indicatif::HumanCount;

use crate::{
    progress::Meter,
    terminal,
    workspace::{Workspace, author},
};

const SYNC_EXAMPLES: &str = "Examples:
  errand knowledge sync policies
  errand knowledge sync policies --rebuild";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the sources, and how far each is in sync
    #[command(after_help = "Examples:\n  errand knowledge list")]
    List {
        #[arg(long)]
        json: bool,
    },
    /// Embed whatever is new in a source, as a server does by itself
    #[command(after_help = SYNC_EXAMPLES)]
    Sync {
        source: String,
        /// Embed everything anew
        #[arg(long)]
        rebuild: bool,
    },
    /// List a source's documents
    #[command(after_help = "Examples:\n  errand knowledge documents policies")]
    Documents { source: String },
    /// Add Markdown, text, HTML or PDF files to a source, in place of any of the same name
    #[command(after_help = "Examples:\n  errand knowledge add policies returns.md terms.pdf")]
    Add {
        source: String,
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Delete a document from a source
    #[command(after_help = "Examples:\n  errand knowledge remove policies terms.pdf")]
    Remove { source: String, document: String },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let knowledge = &workspace.engine().await?.knowledge;
    match command {
        Command::List { json } => list(knowledge, json).await?,
        Command::Sync { source, rebuild } => {
            if rebuild {
                knowledge.rebuild(&source).await?;
            }
            sync(knowledge, &source).await?;
            let items = knowledge.status(&source).await?.items as u64;
            terminal::say(format_args!("{source} is in sync, with {}.", terminal::count(items, "item")));
        }
        Command::Documents { source } => {
            let rows = knowledge.documents(&source).await?.into_iter();
            let rows = rows
                .map(|one| [one.name, one.passages.to_string(), one.author, format!("{:.0}", one.added_at)]);
            terminal::print_table(["NAME", "PASSAGES", "BY", "ADDED"], rows)?;
        }
        Command::Add { source, files } => add(knowledge, &source, &files).await?,
        Command::Remove { source, document } => {
            knowledge.delete_document(&source, &document).await?;
            terminal::say(format_args!("Removed {document}."));
        }
    }
    Ok(())
}

pub async fn sync(knowledge: &Knowledge, source: &str) -> Result<()> {
    let meter = OnceLock::new();
    let show = |embedded: usize, items: usize| {
        let (embedded, items) = (embedded as u64, items as u64);
        let meter = meter.get_or_init(|| Meter::new("Embedding", Some(items)));
        meter.show(embedded, format!("{} of {}", HumanCount(embedded), HumanCount(items)));
    };
    Ok(knowledge.sync(source, &show).await?)
}

async fn list(knowledge: &Knowledge, json: bool) -> Result<()> {
    let mut all = Vec::new();
    for name in knowledge.names().await? {
        all.push(knowledge.status(&name).await?);
    }
    if json {
        return all.iter().try_for_each(terminal::print_json);
    }
    let row = |Status { name, catalog, model, state, items, embedded, error, .. }| {
        let state = match state {
            SyncState::Ready => "ready".into(),
            SyncState::Syncing => "behind".into(),
            SyncState::Failed => error.unwrap_or_default(),
        };
        [name, catalog.unwrap_or("(documents)".into()), format!("{embedded}/{items}"), model, state]
    };
    terminal::print_table(["NAME", "CATALOG", "EMBEDDED", "MODEL", "STATE"], all.into_iter().map(row))
}

async fn add(knowledge: &Knowledge, source: &str, files: &[PathBuf]) -> Result<()> {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut names: Vec<_> = files.iter().map(|path| name_of(path)).collect();
    names.sort_unstable();
    if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        anyhow::bail!("two of the files are named {}, so one would replace the other", pair[0]);
    }
    for path in files {
        let (name, failed) = (name_of(path), || format!("cannot read {}", path.display()));
        check_size(&name, fs::metadata(path).with_context(failed)?.len() as usize)?;
        let added =
            knowledge.add_document(source, &name, fs::read(path).with_context(failed)?, &author()).await?;
        terminal::say(format_args!(
            "Added {name}, as {}.",
            terminal::count(added.passages as u64, "passage")
        ));
    }
    Ok(())
}
