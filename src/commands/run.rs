//! `errand run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use errand_runs::{
    State,
    direct::{self, Requests},
    log::Run,
};
use errand_store::Once;
use errand_tabular::{Format, ReadOptions, Reader};
use serde_json::{Map, Value};

use super::converse;
use crate::{Exit, terminal, workspace::Workspace};

/// How many lines of `--inputs` are in hand at once, and their most bytes.
const TOGETHER: usize = 4096;
const MOST_BYTES: usize = 16_000_000;

type Input = Map<String, Value>;

const EXAMPLES: &str = "Examples:
  errand run triage --input '{\"text\": \"Love it\"}'
  errand run triage.yaml --inputs reviews.jsonl --json
  errand run clerk --objective 'Refund my last order' --user u-17";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An agent's name, or a YAML file that defines one
    #[arg(value_name = "NAME|FILE")]
    agent: String,
    /// A JSON object
    #[arg(long, value_name = "JSON", value_parser = object)]
    input: Option<Input>,
    /// A file with a JSON object on each line, or - for standard input; one run for each, concurrently
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    inputs: Option<PathBuf>,
    /// The id of the person whom the run is about; with --objective, of any subject
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Call the model even if the same request was answered in the last ten minutes
    #[arg(long)]
    fresh: bool,
    /// Print the whole run, not just its output
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    background: converse::Args,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    if args.background.objective.is_some() {
        let agent = workspace.agent(&args.agent, false).await?;
        let request = args.background.request(&agent, args.subject, args.input.unwrap_or_default());
        return converse::run(request, args.json, workspace).await;
    }
    let mut lines = args.inputs.as_deref().map(open).transpose()?;
    let mut inputs = match &mut lines {
        Some(lines) => next_inputs(lines)?,
        None => vec![args.input.unwrap_or_default()],
    };
    let assignment = &*workspace.agent(&args.agent, false).await?.assignment;
    let (runner, worker) = (&workspace.engine().await?.runner, workspace.worker().await?);
    let mut exit = Exit::Done;
    while !inputs.is_empty() {
        let requests = Requests {
            assignment,
            inputs: &inputs,
            source: "cli",
            subject: args.subject.as_deref(),
            fresh: args.fresh,
            once: Once::default(),
            mandate: Default::default(),
        };
        let started = direct::start(runner, worker, requests).await?;
        let runs = tokio::select! {
            runs = started.wait(runner, worker) => runs?,
            _ = tokio::signal::ctrl_c() => {
                worker.halt().await;
                started.cancel(&runner.db).await?;
                return Ok(Exit::Interrupted);
            }
        };
        for run in &runs {
            if args.json {
                terminal::print_json(run)?
            } else {
                print_output(run, lines.is_some())?
            }
            if run.state != State::Succeeded {
                exit = Exit::Incomplete;
            }
        }
        inputs = lines.as_mut().map_or(Ok(Vec::new()), next_inputs)?;
    }
    errand_runs::tidy(&runner.db).await?;
    Ok(exit)
}

fn print_output(run: &Run, one_line_each: bool) -> Result<()> {
    run.warnings.iter().for_each(terminal::warn);
    if let (Some(reason), Some(message)) = (run.reason, &run.message) {
        let fallback = if run.used_fallback { "; this is the fallback" } else { "" };
        terminal::say(format_args!("run {} failed ({reason}): {message}{fallback}", run.id));
    }
    match &run.output {
        output if one_line_each => terminal::print_json(output),
        Value::Null if run.reason.is_some() => Ok(()),
        Value::String(text) => terminal::print(terminal::harmless(text)),
        output => terminal::print(format_args!("{output:#}")),
    }
}

fn object(text: &str) -> Result<Input, String> {
    serde_json::from_str(text)
        .map_err(|error| format!("expected a JSON object such as {{\"text\": \"…\"}}: {error}"))
}

fn open(path: &Path) -> Result<Reader> {
    let path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    Ok(Reader::open(path, &ReadOptions { format: Some(Format::Jsonl), ..ReadOptions::default() })?)
}

fn next_inputs(reader: &mut Reader) -> Result<Vec<Input>> {
    let (mut inputs, mut bytes) = (Vec::new(), 0);
    while inputs.len() < TOGETHER
        && bytes < MOST_BYTES
        && let Some(row) = reader.next_row()?
    {
        bytes += row.cells.iter().map(|cell| cell.text().len()).sum::<usize>();
        let given = reader.layout().columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_blank());
        inputs.push(
            given.map(|(column, cell)| (column.header().to_owned(), column.as_written(cell))).collect(),
        );
    }
    Ok(inputs)
}
