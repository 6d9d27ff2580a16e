//! `errand keys`.

use anyhow::{Context, Result};
use errand_access::{
    Caller, Scope,
    keys::{self, ApiKey, NewKey},
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    terminal,
    workspace::{Workspace, author},
};

const CREATE_EXAMPLES: &str = "Examples:
  errand keys create shop --days 90
  errand keys create prometheus --scope system:read > errand.key";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new API key. It cannot be shown again
    #[command(after_help = CREATE_EXAMPLES)]
    Create {
        /// What will use it
        name: String,
        /// What it may do; repeatable. By default, what an editor may, which is all but settings:write and
        /// access:admin. For /metrics alone, give system:read
        #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
        scopes: Vec<Scope>,
        /// Make it expire after this many days
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        days: Option<u16>,
    },
    /// Show each key's name, scopes and last use
    #[command(after_help = "Examples:\n  errand keys list")]
    List {
        #[arg(long)]
        json: bool,
    },
    /// Stop a key from working, at once
    #[command(after_help = "Examples:\n  errand keys revoke shop")]
    Revoke { name: String },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let (db, operator) = (&workspace.engine().await?.db, Caller::operator(&author()));
    match command {
        Command::Create { name, scopes, days } => {
            let after = |days| db.clock.now().checked_add(SignedDuration::from_hours(24 * i64::from(days)));
            let expires_at = days.map(after).transpose().context("--days")?;
            let new = NewKey { name, scopes: Some(scopes).filter(|scopes| !scopes.is_empty()), expires_at };
            terminal::print(keys::create(db, &operator, &new).await?.secret)
        }
        Command::List { json: true } => keys::list(db).await?.iter().try_for_each(terminal::print_json),
        Command::List { json: false } => terminal::print_table(
            ["NAME", "ENDS IN", "MADE BY", "LAST USED", "EXPIRES", "SCOPES"],
            keys::list(db).await?.into_iter().map(row),
        ),
        Command::Revoke { name } => {
            let key = keys::find(db, &name).await?;
            keys::revoke(db, &operator, key.id).await?;
            terminal::print(format_args!("{}: revoked", key.name))
        }
    }
}

fn row(key: ApiKey) -> [String; 6] {
    let scopes = key.scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(" ");
    [key.name, key.last_four, key.created_by, or_never(key.used_at), or_never(key.expires_at), scopes]
}

pub(super) fn or_never(time: Option<Timestamp>) -> String {
    time.map_or_else(|| "never".into(), |time| format!("{time:.0}"))
}
