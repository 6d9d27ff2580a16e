//! `errand versions`.

use anyhow::{Result, bail};
use errand_definitions::Definitions;
use errand_journeys::JourneySpec;
use errand_store::{
    Spec,
    definitions::{Head, State},
};
use serde_json::json;

use crate::{
    terminal,
    workspace::{Workspace, author},
};

const LIST_EXAMPLES: &str = "Examples:
  errand versions list
  errand versions list triage";

const DIFF_EXAMPLES: &str = "Examples:
  errand versions diff triage
  errand versions diff triage 1 3";

/// A definition is KIND/NAME, or just NAME where that is enough.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Show a definition's versions and what uses it; or, without one, every definition
    #[command(after_help = LIST_EXAMPLES)]
    List {
        definition: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Print a version as YAML [default: the published one]
    #[command(after_help = "Examples:\n  errand versions show triage 2")]
    Show { definition: String, version: Option<i64> },
    /// Compare two versions [default: the latest with the one before]
    #[command(after_help = DIFF_EXAMPLES)]
    Diff { definition: String, from: Option<i64>, to: Option<i64> },
    /// Save an old version as a new one, and publish that
    #[command(after_help = "Examples:\n  errand versions restore triage 2")]
    Restore { definition: String, version: i64 },
    /// Publish a version [default: the latest]; this also brings an archived definition back
    #[command(after_help = "Examples:\n  errand versions publish triage")]
    Publish { definition: String, version: Option<i64> },
    /// Pause a journey, trigger, event stream or agent
    #[command(after_help = "Examples:\n  errand versions pause follow-up")]
    Pause { definition: String },
    /// Let a paused one go on
    #[command(after_help = "Examples:\n  errand versions resume follow-up")]
    Resume { definition: String },
    /// Put a definition out of use, keeping its history
    #[command(after_help = "Examples:\n  errand versions archive triage")]
    Archive { definition: String },
    /// Copy the published version under a new name
    #[command(after_help = "Examples:\n  errand versions duplicate triage triage-de")]
    Duplicate { definition: String, new_name: String },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let (definitions, author) = (&workspace.engine().await?.definitions, &author());
    let change = match command {
        Command::List { definition: None, json } => return list_all(definitions, json).await,
        Command::List { definition: Some(name), json } => {
            return list(definitions, &definitions.find(&name).await?, json).await;
        }
        Command::Show { definition, version } => {
            let head = definitions.find(&definition).await?;
            return terminal::print_exactly(
                &definitions.yaml(&head.key, version.or(head.published).unwrap_or(head.latest)).await?,
            );
        }
        Command::Diff { definition, from, to } => {
            let head = definitions.find(&definition).await?;
            let to = to.unwrap_or(head.latest);
            return terminal::print_exactly(&definitions.diff(&head.key, from.unwrap_or(to - 1), to).await?);
        }
        Command::Pause { definition } => return set_state(definitions, &definition, State::Paused).await,
        Command::Resume { definition } => return set_state(definitions, &definition, State::Active).await,
        Command::Archive { definition } => return set_state(definitions, &definition, State::Archived).await,
        Command::Restore { definition, version } => {
            definitions.restore(&definitions.find(&definition).await?, version, author).await?
        }
        Command::Publish { definition, version } => {
            let head = definitions.find(&definition).await?;
            definitions.publish(&head.key, version.unwrap_or(head.latest), author).await?
        }
        Command::Duplicate { definition, new_name } => {
            definitions.duplicate(&definitions.find(&definition).await?, &new_name, author).await?
        }
    };
    terminal::print(terminal::change(&change))
}

async fn set_state(definitions: &Definitions, name: &str, state: State) -> Result<()> {
    let key = definitions.find(name).await?.key;
    definitions.set_state(&key, state).await?;
    if state == State::Active
        && key.kind == JourneySpec::KIND
        && definitions.read(&key).await?.published_body.is_none_or(|body| body["state"] != "live")
    {
        bail!("{key} is not live until it is published with `state: live`");
    }
    terminal::print(format_args!("{key}: {}", state.as_str()))
}

async fn list_all(definitions: &Definitions, json: bool) -> Result<()> {
    let heads = definitions.list().await?;
    if json {
        return heads.iter().try_for_each(terminal::print_json);
    }
    let rows = heads.iter().map(|head| {
        let published = head.published.map_or("none".into(), |version| version.to_string());
        [head.key.to_string(), published, head.latest.to_string(), head.state.as_str().to_owned()]
    });
    terminal::print_table(["DEFINITION", "PUBLISHED", "LATEST", "STATE"], rows)
}

async fn list(definitions: &Definitions, head: &Head, json: bool) -> Result<()> {
    let versions = definitions.versions(&head.key, 1..=head.latest).await?;
    let is_published = |version| head.published == Some(version) && head.state != State::Archived;
    if json {
        return versions.iter().try_for_each(|version| {
            let mut line = json!(version);
            line["published"] = is_published(version.version).into();
            terminal::print_json(&line)
        });
    }
    let rows = versions.iter().map(|version| {
        let mark = if is_published(version.version) { "published" } else { "" };
        [
            version.version.to_string(),
            version.created_at.strftime("%F %T").to_string(),
            version.author.clone(),
            mark.to_owned(),
        ]
    });
    terminal::print_table(["VERSION", "SAVED (UTC)", "AUTHOR", ""], rows)?;
    definitions
        .used_by(&head.key)
        .await?
        .iter()
        .try_for_each(|user| terminal::print(format_args!("Used by {user}.")))
}
