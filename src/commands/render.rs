//! `errand render`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use errand_liquid::{Escape, Lookup, Options, Resolver, Template};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand render message.liquid --data data.json
  errand render email.liquid --data data.json --escape html --now 2027-01-31T09:00Z";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_name = "TEMPLATE_FILE")]
    template: PathBuf,
    /// A JSON object whose keys are the variables
    #[arg(long, value_name = "JSON_FILE")]
    data: Option<PathBuf>,
    /// Escape values for where the text will land
    #[arg(long, value_name = "PLACE")]
    escape: Option<Place>,
    /// The time that `'now'` stands for, such as 2027-01-31T09:00Z
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Place {
    Html,
    Json,
    Url,
    Header,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let located = |error| anyhow!("{}:{error}", args.template.display());
    let template = Template::parse(&read(&args.template)?).map_err(located)?;
    let data = match &args.data {
        Some(file) => serde_json::from_str(read(file)?.trim_start_matches('\u{feff}'))
            .map_err(|error| anyhow!("{}: not a JSON object: {error}", file.display()))?,
        None => Map::new(),
    };
    let escape = args.escape.map_or(Escape::None, |place| match place {
        Place::Html => Escape::Html,
        Place::Json => Escape::Json,
        Place::Url => Escape::Url,
        Place::Header => Escape::Header,
    });
    let options = Options { escape, now: args.now, ..Options::default() };
    let sources = Sources { folder: args.template.parent().unwrap_or(Path::new("")), workspace };
    let rendered = template.render_with(&data, &options, &sources).await.map_err(located)?;
    if let Some(reason) = &rendered.aborted {
        terminal::say(format_args!("aborted: {reason}"));
    }
    rendered
        .empty
        .iter()
        .for_each(|variable| terminal::warn(format_args!("the variable {variable} rendered empty")));
    terminal::print_exactly(&rendered.text)
}

/// A content block or partial may be a file `NAME.liquid` beside the template. Every other look-up
/// goes to the workspace.
struct Sources<'a> {
    folder: &'a Path,
    workspace: &'a Workspace,
}

#[async_trait::async_trait]
impl Resolver for Sources<'_> {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        // The name may come from the data, so it must not lead out of the folder.
        if let Lookup::ContentBlock(name) = lookup
            && !name.contains(['/', '\\', ':'])
            && let file = self.folder.join(format!("{}.liquid", name.trim_end_matches(".liquid")))
            && file.is_file()
        {
            return read(&file).map(Value::String).map_err(|error| error.to_string());
        }
        self.workspace.engine().await.map_err(|error| error.to_string())?.runner.lookups.resolve(lookup).await
    }
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).map_err(|error| anyhow!("{}: {error}", file.display()))
}
