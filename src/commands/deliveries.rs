//! `errand deliveries`.

use anyhow::Result;
use errand_deliveries::{
    State,
    log::{Delivery, DeliveryFilter},
};

use crate::{terminal, workspace::Workspace};

const PAGE: usize = 500;

const LIST_EXAMPLES: &str = "Examples:
  errand deliveries list --state failed
  errand deliveries list --to sam@example.com --json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the latest deliveries; with --json, every one, on a line each. Newest first
    #[command(after_help = LIST_EXAMPLES)]
    List {
        #[arg(long, value_name = "NAME")]
        journey: Option<String>,
        #[arg(long, value_name = "NAME")]
        channel: Option<String>,
        /// sending, retrying, sent, delivered, read, skipped, failed, unknown or dismissed
        #[arg(long, value_parser = state)]
        state: Option<State>,
        /// A person's email address, phone number or external id
        #[arg(long, value_name = "PERSON")]
        to: Option<String>,
        /// Only the latest N [default: 20, or all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[arg(long)]
        json: bool,
    },
    /// Print one delivery as JSON, with what it said
    #[command(after_help = "Examples:\n  errand deliveries show ID")]
    Show { id: String },
    /// Have the server send unknown or failed deliveries again
    #[command(after_help = "Examples:\n  errand deliveries retry ID")]
    Retry {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Leave unknown deliveries as they are
    #[command(after_help = "Examples:\n  errand deliveries dismiss ID")]
    Dismiss {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let post = &workspace.engine().await?.post;
    match command {
        Command::List { journey, channel, state, to, limit, json } => {
            let filter = DeliveryFilter { journey, channel, state, search: to, ..DeliveryFilter::default() };
            if !json {
                let found = post.list(&filter, None, limit.unwrap_or(20)).await?;
                let header = ["ID", "CREATED", "TO", "CHANNEL", "JOURNEY", "STATE", "MESSAGE OR REASON"];
                return terminal::print_table(header, found.into_iter().map(row));
            }
            let (mut left, mut before) = (limit.unwrap_or(usize::MAX), None);
            while let found @ [.., last] = &post.list(&filter, before, left.min(PAGE)).await?[..] {
                found.iter().try_for_each(terminal::print_json)?;
                (left, before) = (left - found.len(), Some(last.place));
            }
        }
        Command::Show { id } => terminal::print_json(&post.get(&id).await?)?,
        Command::Retry { ids } => {
            for id in ids {
                post.retry(&id).await?;
                terminal::print(format_args!("{id}: queued"))?;
            }
        }
        Command::Dismiss { ids } => {
            for id in ids {
                post.dismiss(&id).await?;
                terminal::print(format_args!("{id}: dismissed"))?;
            }
        }
    }
    Ok(())
}

fn state(word: &str) -> Result<State, serde_json::Error> {
    serde_json::from_value(word.to_lowercase().into())
}

fn row(it: Delivery) -> [String; 7] {
    let said = terminal::excerpt(&it.reason.or(it.summary).unwrap_or_default(), 60);
    let (created, to) = (format!("{:.0}", it.created_at), it.address.unwrap_or(it.label));
    [it.id, created, to, it.channel, it.journey, it.state.as_str().into(), said]
}
