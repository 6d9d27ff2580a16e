//! `errand run`.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use errand_runs::{
    State,
    direct::{self, Requests},
    log::Run,
};
use serde_json::{Map, Value};

use crate::{Exit, terminal, workspace::Workspace};

/// How many lines of `--inputs` are in hand at once, and their most bytes.
const TOGETHER: usize = 4096;
const MOST_BYTES: u64 = 16_000_000;

type Input = Map<String, Value>;

#[derive(clap::Args)]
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
    /// The id of the person whom the run is about
    #[arg(long, value_name = "ID")]
    subject: Option<String>,
    /// Call the model even if the same request was answered in the last ten minutes
    #[arg(long)]
    fresh: bool,
    /// Print the whole run, not just its output
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let mut lines = args.inputs.as_deref().map(Lines::open).transpose()?;
    let mut inputs = match &mut lines {
        Some(lines) => lines.next_inputs()?,
        None => vec![args.input.unwrap_or_default()],
    };
    let assignment = &workspace.agent(&args.agent, false).await?;
    let (runner, worker) = (&workspace.engine().await?.runner, workspace.worker().await?);
    let mut exit = Exit::Done;
    while !inputs.is_empty() {
        let requests = Requests {
            assignment,
            inputs: &inputs,
            source: "cli",
            subject: args.subject.as_deref(),
            fresh: args.fresh,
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
        inputs = lines.as_mut().map_or(Ok(Vec::new()), Lines::next_inputs)?;
    }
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

struct Lines {
    reader: Box<dyn BufRead>,
    name: String,
    number: u64,
}

impl Lines {
    fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let reader: Box<dyn BufRead> = match name.as_str() {
            "-" => Box::new(io::stdin().lock()),
            _ => Box::new(BufReader::new(File::open(path).map_err(|error| anyhow!("{name}: {error}"))?)),
        };
        Ok(Self { reader, name, number: 0 })
    }

    fn next_inputs(&mut self) -> Result<Vec<Input>> {
        let (mut inputs, mut bytes) = (Vec::new(), 0);
        while inputs.len() < TOGETHER && bytes < MOST_BYTES {
            self.number += 1;
            let (mut line, place) = (String::new(), format!("{}:{}", self.name, self.number));
            let read = (&mut self.reader)
                .take(MOST_BYTES)
                .read_line(&mut line)
                .map_err(|error| anyhow!("{place}: {error}"))? as u64;
            ensure!(read < MOST_BYTES, "{place}: a line holds at most 16MB");
            if read == 0 {
                break;
            }
            bytes += read;
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty() {
                inputs.push(object(line).map_err(|error| anyhow!("{place}: {error}"))?);
            }
        }
        Ok(inputs)
    }
}
