//! `errand doctor`.

use std::sync::Arc;

use anyhow::Result;
use errand_doctor::{Finding, Setup, Status};
use errand_local_model::Loader;
use url::Url;

use crate::{Exit, terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand doctor
  errand doctor --public-url https://errand.example.com --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where people reach the server; it is asked whether it is ready
    #[arg(long, env = "ERRAND_PUBLIC_URL", value_name = "URL", value_parser = super::serve::public_url)]
    public_url: Option<Url>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Report {
    ok: bool,
    findings: Vec<Finding>,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let setup = Setup {
        database: workspace.db(),
        secret_key: crate::workspace::variable("ERRAND_SECRET_KEY"),
        public_url: args.public_url,
        loader: Arc::new(Loader::new(|_| {})),
    };
    let findings = errand_doctor::examine(setup).await;
    let count = |status| findings.iter().filter(|finding| finding.status == status).count() as u64;
    let (problems, warnings) = (count(Status::Problem), count(Status::Warning));
    if args.json {
        terminal::print_json(&Report { ok: problems == 0, findings })?;
    } else {
        findings.iter().try_for_each(print)?;
        let (problems, warnings) =
            (terminal::count(problems, "problem"), terminal::count(warnings, "warning"));
        terminal::print(format_args!("\n{problems}, {warnings}"))?;
    }
    Ok(if problems == 0 { Exit::Done } else { Exit::Incomplete })
}

fn print(Finding { check, status, message, advice }: &Finding) -> Result<()> {
    let status = match status {
        Status::Ok => "ok",
        Status::Warning => "warning",
        Status::Problem => "PROBLEM",
    };
    terminal::print(format_args!("{status:9}{check:13}{}", terminal::harmless(message)))?;
    advice.iter().try_for_each(|advice| terminal::print(format_args!("{:22}→ {advice}", "")))
}
