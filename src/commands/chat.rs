//! `errand chat`: a preview of a channel's agent, at the terminal.

use anyhow::{Context, Result};
use errand_conversations::chat::{LineRole, Preview};
use errand_people::{People, Who};

use crate::{Exit, terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand chat web
  errand chat web --user u-17 --drafts";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A channel that has an agent
    channel: String,
    /// The external id of the customer to be [default: an anonymous visitor]
    #[arg(long, value_name = "ID")]
    user: Option<String>,
    /// Use workflows in the state draft too
    #[arg(long)]
    drafts: bool,
}

/// Each line of standard input is a message. Replies go to standard output, and calls and events to standard error.
pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let (engine, worker) = (workspace.engine().await?, workspace.worker().await?);
    let mut profile = None;
    if let Some(who) = args.user.map(|id| Who::External { id, create: false }) {
        let found = People::find(&mut *engine.db.reader().acquire().await?, &who).await?;
        profile = Some(found.with_context(|| who.unknown())?);
    }
    let (all, preview) = (
        &engine.conversations,
        Preview { drafts: args.drafts, owner: Some(worker.owner()), ..Preview::default() },
    );
    let (id, mut seen, mut exit) = (all.open_preview(&args.channel, profile, preview).await?, 0, Exit::Done);
    while let Some(text) = terminal::read_line().await {
        all.say_in_preview(id, &text).await?;
        worker.wake();
        all.settle_chat(worker, id).await?;
        let lines = all.chat(id).await?.lines;
        for line in lines.iter().filter(|line| line.id > seen) {
            let (text, choices) = (&line.text, line.choices.iter().map(|choice| format!(" [{choice}]")));
            match (line.role, &line.detail) {
                (LineRole::Customer, _) => {}
                (LineRole::Work, _) => line.calls.iter().for_each(|call| {
                    terminal::say(format_args!(
                        "{} {}: {}",
                        call.tool,
                        call.arguments,
                        terminal::excerpt(&call.result, 200)
                    ))
                }),
                (_, Some(detail)) => {
                    terminal::say(format_args!("{text} {detail}"));
                    exit = Exit::Incomplete;
                }
                (LineRole::Event | LineRole::Note, _) => terminal::say(text),
                _ => terminal::print(terminal::harmless(&(text.clone() + &choices.collect::<String>())))?,
            }
        }
        seen = lines.last().map_or(seen, |line| line.id);
    }
    all.end_preview(id).await?;
    Ok(exit)
}
