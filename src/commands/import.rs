//! `errand import`.

use std::path::PathBuf;

use anyhow::Result;
use errand_catalogs::{Identity, Import, import_file};
use indicatif::HumanCount;

use crate::{
    file_args::FileArgs,
    progress::Meter,
    terminal,
    workspace::{Workspace, author},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load a CSV, TSV, XLSX or JSON Lines file into a catalog, adding and updating items
    Catalog {
        name: String,
        file: PathBuf,
        /// The column of unique ids [default: `id`, if there is one]
        #[arg(long, value_name = "COLUMN")]
        id: Option<String>,
        /// Identify items by their content, even if there is an `id` column
        #[arg(long, conflicts_with = "id")]
        no_id: bool,
        /// Make the file the whole catalog, removing the items that it lacks
        #[arg(long)]
        replace: bool,
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        reading: FileArgs,
    },
}

pub async fn run(command: Command, workspace: &Workspace) -> Result<()> {
    let Command::Catalog { name, file, id, no_id, replace, json, reading } = command;
    let identity = id.map_or(if no_id { Identity::Content } else { Identity::Usual }, Identity::Column);
    let import = Import {
        catalog: &name,
        file: &file,
        options: &reading.into(),
        identity,
        replace,
        author: &author(),
    };
    let (db, process) = (&workspace.engine().await?.db, workspace.worker().await?.process());
    let meter = Meter::new("Reading", None);
    let imported = import_file(db, process, import, &|rows| meter.show_rows(rows)).await?;
    drop(meter);

    imported.notes.iter().for_each(|note| terminal::say(format_args!("note: {note}")));
    if json {
        return terminal::print_json(&imported);
    }
    let parts = [
        (imported.changed, "changed"),
        (imported.unchanged, "unchanged"),
        (imported.kept, "kept that the file lacks"),
    ];
    let others: String = parts
        .iter()
        .filter(|part| part.0 > 0)
        .map(|(n, what)| format!(", {} {what}", HumanCount(*n)))
        .collect();
    let ids = imported
        .id_column
        .map_or("made from their content".into(), |column| format!("from the column {column:?}"));
    terminal::print(format_args!(
        "catalog/{name}: {} added{others}; ids {ids}",
        terminal::count(imported.added, "item")
    ))
}
