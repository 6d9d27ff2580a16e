//! `errand export`.

use std::path::PathBuf;

use anyhow::Result;
use errand_catalogs::{Destination, export_catalog};
use errand_tabular::Format;

use crate::{terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand export > workspace.yaml
  errand export catalog products --out products.csv";

const CATALOG_EXAMPLES: &str = "Examples:
  errand export catalog products --out products.xlsx
  errand export catalog products --format csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    what: Option<What>,
}

#[derive(clap::Subcommand)]
enum What {
    /// Print a catalog's items as flat records with `id`
    #[command(after_help = CATALOG_EXAMPLES)]
    Catalog {
        name: String,
        /// csv, tsv, xlsx or jsonl [default: by the ending of --out, or else jsonl]
        #[arg(long)]
        format: Option<Format>,
        /// Write to a file instead
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let Some(What::Catalog { name, format, out }) = args.what else {
        return terminal::print_exactly(&engine.definitions.export().await?);
    };
    let out = out.map_or(Ok(Destination::Stdout), |out| Destination::new(out, &engine.db, None))?;
    let exported =
        export_catalog(&engine.db, &name, format.or(out.format()).unwrap_or(Format::Jsonl), &out).await?;
    if let Destination::File(_) = out {
        terminal::say(format_args!("Wrote {} to {out}.", terminal::count(exported.rows, "item")));
    }
    Ok(())
}
