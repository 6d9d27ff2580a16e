//! `errand search`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use errand_filter::Filter;
use errand_knowledge::Hit;
use serde_json::{Value, json};

use super::knowledge::sync;
use crate::{terminal, workspace::Workspace};

const QUERIES_AT_ONCE: usize = 256;

const EXAMPLES: &str = "Examples:
  errand search policies 'can I get my money back?'
  errand search products 'warm socks' --where 'price < 20' --limit 3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A knowledge source
    source: String,
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    query: Option<String>,
    /// A text file with a query on each line
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Only results that pass, such as 'price < 50'
    #[arg(long = "where", value_name = "FILTER")]
    filter: Option<Filter>,
    /// Results for each query, up to 100
    #[arg(long, default_value_t = 10)]
    limit: usize,
    /// For each query, print one line: [{"id", "score"}, …]
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let queries: Vec<String> = match &args.queries {
        Some(path) => {
            let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
            text.trim_start_matches('\u{feff}').lines().map(Into::into).collect()
        }
        None => args.query.into_iter().collect(),
    };
    let knowledge = &workspace.engine().await?.knowledge;
    let search = |queries| knowledge.search_all(&args.source, queries, args.filter.clone(), args.limit);
    // With no query, so that a wrong option is refused before a long sync.
    search(Vec::new()).await?;
    sync(knowledge, &args.source).await?;

    for queries in queries.chunks(QUERIES_AT_ONCE) {
        for (query, hits) in queries.iter().zip(search(queries.to_vec()).await?) {
            if args.json {
                let brief = |hit: &Hit| json!({"id": hit.id, "score": hit.score});
                terminal::print_json(&hits.iter().map(brief).collect::<Value>())?;
                continue;
            }
            if args.queries.is_some() {
                terminal::print(format_args!("\n{}", terminal::harmless(query)))?;
            }
            let row = |hit: Hit| [format!("{:.3}", hit.score), hit.id, terminal::excerpt(&hit.title, 80)];
            terminal::print_table(["SCORE", "ID", "TITLE"], hits.into_iter().map(row))?;
        }
    }
    Ok(())
}
