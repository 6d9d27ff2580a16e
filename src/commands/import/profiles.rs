//! `errand import profiles`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use errand_people::import::{Report, Settings};
use indicatif::HumanCount;

use crate::{file_args::FileArgs, progress::Meter, terminal, workspace::Workspace};

const SHOWN_FAULTS: usize = 20;

const EXAMPLES: &str = "Examples:
  errand import profiles customers.csv --dry-run
  errand import profiles customers.csv --map Kunde=external_id --skip Notes --country DE";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    file: PathBuf,
    /// Where a column goes: external_id, an attribute, or group:NAME [default: as its name suggests]
    #[arg(long, value_name = "COLUMN=TARGET", value_parser = mapping)]
    map: Vec<(String, String)>,
    /// Leave a column out
    #[arg(long, value_name = "COLUMN")]
    skip: Vec<String>,
    /// The country of phone numbers whose row shows none, such as US
    #[arg(long)]
    country: Option<String>,
    /// Take NULL as text, not as a blank
    #[arg(long)]
    keep_null: bool,
    /// Let people enter the journeys of segments that this puts them in
    #[arg(long)]
    start_journeys: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: FileArgs,
}

fn mapping(text: &str) -> Result<(String, String), &'static str> {
    let (column, target) = text.rsplit_once('=').ok_or("expected COLUMN=TARGET, as in Mail=email")?;
    Ok((column.to_owned(), target.to_owned()))
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Args { file, map, skip, country, keep_null, start_journeys, dry_run, json, reading } = args;
    let mapped = map.into_iter().map(|(column, target)| (column, Some(target)));
    let columns = mapped.chain(skip.into_iter().map(|column| (column, None))).collect();
    let settings = Settings { columns, country, keep_null, start_journeys, ..Settings::default() };
    let (people, meter) = (&workspace.engine().await?.people, Meter::new("Importing", None));
    let report = people
        .import_file((&file, reading.into()), &settings, dry_run, &|rows| meter.show_rows(rows))
        .await?;
    drop(meter);

    explain(&report, keep_null);
    if json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(format_args!("{}{}", summary(&report), if dry_run { " (dry run)" } else { "" }))?;
    }
    ensure!(report.rows == 0 || report.rejected < report.rows, "every row was rejected");
    Ok(())
}

fn explain(report: &Report, keep_null: bool) {
    report.notes.iter().for_each(|note| terminal::say(format_args!("note: {note}")));
    for column in report.columns.iter().filter(|column| column.target.as_ref() != Some(&column.name)) {
        let place = column.target.as_ref().map_or("is left out".into(), |target| format!("goes to {target}"));
        terminal::say(format_args!("note: the column {:?} {place}", column.name));
    }
    if report.nulls > 0 && !keep_null {
        let cells = terminal::count(report.nulls, "cell");
        terminal::say(format_args!("note: NULL is taken as a blank, in {cells}; --keep-null keeps it"));
    }
    for fault in report.faults.iter().take(SHOWN_FAULTS) {
        let lost = if fault.is_rejected { "row" } else { "value" };
        terminal::warn(format_args!("line {}: {}; the {lost} is left out", fault.line, fault.reason));
    }
    if report.faults.len() > SHOWN_FAULTS {
        let more = HumanCount(report.rejected + report.dropped - SHOWN_FAULTS as u64);
        terminal::warn(format_args!("and {more} more; --json lists the first 200"));
    }
}

fn summary(report: &Report) -> String {
    let mut parts = vec![format!("{} added", terminal::count(report.added, "profile"))];
    parts.extend((report.updated > 0).then(|| format!("{} updated", HumanCount(report.updated))));
    parts.extend(
        (report.rejected > 0).then(|| format!("{} rejected", terminal::count(report.rejected, "row"))),
    );
    parts.extend(
        (report.dropped > 0).then(|| format!("{} left out", terminal::count(report.dropped, "value"))),
    );
    parts.join(", ")
}
