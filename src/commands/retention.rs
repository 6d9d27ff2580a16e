//! `errand retention`.

use anyhow::Result;
use errand_privacy::retention::{self, Count};
use serde_json::json;

use crate::{terminal, workspace::Workspace};

const SHOW_EXAMPLES: &str = "Examples:
  errand retention show --if run_payloads=30 --if events=400
  errand settings set retention_days.run_payloads 30";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the periods, and how much is past them
    #[command(after_help = SHOW_EXAMPLES)]
    Show {
        /// Count as if this period were set; repeatable
        #[arg(long = "if", value_name = "SETTING=DAYS", value_parser = period)]
        supposed: Vec<(String, u32)>,
    },
    /// Remove what is past its period now, as a server does every ten minutes
    #[command(after_help = "Examples:\n  errand retention apply")]
    Apply,
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let db = &workspace.engine().await?.db;
    let Command::Show { supposed } = command else { return print(&retention::apply(db).await?, "REMOVED") };
    let mut periods = json!(retention::periods(db).await?);
    supposed.into_iter().for_each(|(setting, days)| periods[setting] = days.into());
    let estimate = retention::estimate(db, serde_json::from_value(periods)?).await?;
    if !estimate.segments.is_empty() {
        terminal::warn(format_args!(
            "these segments read events from further back than are kept, so who is in them will change: {}",
            estimate.segments.join(", ")
        ));
    }
    print(&estimate.removes, "TO REMOVE")
}

fn print(counts: &[Count], heading: &str) -> Result<()> {
    if counts.is_empty() {
        terminal::say(
            "No period is set, so everything is kept. Set one with `errand settings set retention_days.runs 90`.",
        );
        return Ok(());
    }
    let row =
        |it: &Count| [it.what.as_str().into(), it.setting.into(), it.days.to_string(), it.count.to_string()];
    terminal::print_table(["WHAT", "SETTING", "DAYS", heading], counts.iter().map(row))
}

fn period(text: &str) -> Result<(String, u32), &'static str> {
    let read = || text.split_once('=').and_then(|(setting, days)| Some((setting.into(), days.parse().ok()?)));
    read().ok_or("expected a setting and a number of days, as in runs=90")
}
