//! `errand import catalog`.

use std::path::PathBuf;

use anyhow::Result;
use errand_catalogs::import::{FileImport, Report, Settings};
use indicatif::HumanCount;

use crate::{
    file_args::FileArgs,
    progress::Meter,
    terminal,
    workspace::{Workspace, author},
};

const EXAMPLES: &str = "Examples:
  errand import catalog faq faq.csv
  errand import catalog products products.csv --id sku --replace --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    name: String,
    file: PathBuf,
    /// The column of unique ids; repeat it for an id of several [default: `id`, if there is one]
    #[arg(long, value_name = "COLUMN")]
    id: Vec<String>,
    /// Identify items by their content, even if there is an `id` column
    #[arg(long, conflicts_with = "id")]
    no_id: bool,
    /// Make the file the whole catalog, removing the items that it lacks
    #[arg(long)]
    replace: bool,
    /// Leave out rows whose id is blank or repeated, instead of stopping
    #[arg(long)]
    skip_bad_rows: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: FileArgs,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let Args { name, file, id, no_id, replace, skip_bad_rows, dry_run, json, reading } = args;
    let import = FileImport {
        catalog: &name,
        file: &file,
        options: &reading.into(),
        settings: &Settings { key: (no_id || !id.is_empty()).then_some(id), replace, ..Settings::default() },
        skip_bad_rows,
        dry_run,
        author: &author(),
    };
    let (catalogs, process) = (&workspace.engine().await?.catalogs, workspace.worker().await?.process());
    let meter = Meter::new("Reading", None);
    let report = catalogs.import_file(process, import, &|rows| meter.show_rows(rows)).await?;
    drop(meter);

    report.notes.iter().for_each(|note| terminal::say(format_args!("note: {note}")));
    report
        .rejections
        .iter()
        .for_each(|row| terminal::warn(format_args!("line {}: {}", row.line, row.reason)));
    for fill in &report.fills {
        let runs = terminal::count(fill.runs, "run");
        terminal::say(format_args!(
            "note: the field {:?} takes up to {runs} for this, while `errand serve` runs",
            fill.field
        ));
    }
    if json {
        return terminal::print_json(&report);
    }
    terminal::print(format_args!(
        "catalog/{name}: {}{}",
        summary(&report),
        if dry_run { " (dry run)" } else { "" }
    ))
}

fn summary(report: &Report) -> String {
    let parts = [
        (report.changed, "changed"),
        (report.unchanged, "unchanged"),
        (report.kept, "kept that the file lacks"),
        (report.removed, "removed"),
        (report.rejected, "rejected"),
    ];
    let others: String = parts
        .iter()
        .filter(|part| part.0 > 0)
        .map(|(n, what)| format!(", {} {what}", HumanCount(*n)))
        .collect();
    let ids = match &report.key[..] {
        [] => "made from their content".into(),
        [column] => format!("from the column {column:?}"),
        columns => format!("from the columns {columns:?}"),
    };
    format!("{} added{others}; ids {ids}", terminal::count(report.added, "item"))
}
