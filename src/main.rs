//! The `errand` command. Each subcommand reads its arguments, calls the engine, and prints.

mod agent_file;
mod commands;
mod console;
mod file_args;
#[cfg(test)]
mod help_tests;
mod logging;
mod progress;
mod signals;
mod terminal;
mod workspace;

use std::process::ExitCode;

use clap::Parser;
use errand_telemetry::traces;

use crate::{commands::Command, workspace::Workspace};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Define an LLM agent once, and put it to work.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    workspace: Workspace,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Try it, with no key:
  errand demo
  errand enrich examples/reviews.csv --agent examples/review-sentiment.yaml

Exit codes: 0 done, 1 error, 2 usage, 3 some runs failed or are left to do.";

/// How a command that met no error ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Incomplete = 3,
    Interrupted = 130,
}

fn main() -> ExitCode {
    let Cli { workspace, command } = Cli::parse();
    logging::start(command.log_format());
    // Each call in flight is a socket, and the usual soft limit is about a thousand.
    let _ = rlimit::increase_nofile_limit(65_536);
    let run = || {
        let runtime = tokio::runtime::Runtime::new()?;
        if let Err(fault) = traces::start(runtime.handle()) {
            terminal::warn(format_args!("no traces are sent: {fault}"));
        }
        let exit = runtime.block_on(workspace.run(command));
        traces::stop();
        // Don't wait for a thread that is still reading a file or downloading.
        runtime.shutdown_background();
        exit
    };
    match run() {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) if terminal::is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(error);
            ExitCode::FAILURE
        }
    }
}
