//! `errand import cases`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use errand_runs::agent::AgentSpec;
use errand_tabular::ReadOptions;
use errand_trials::{Case, CaseFile, Role, TestSetSpec};

use crate::{file_args::FileArgs, terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand import cases triage-tests cases.xlsx --replace
  errand import cases intent-tests labelled.csv --expect intent=category --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The test set's name
    set: String,
    /// A CSV, TSV, XLSX or JSON Lines file
    file: PathBuf,
    /// The column that holds the right answer for an output field; repeatable
    #[arg(long, value_name = "FIELD=COLUMN")]
    expect: Vec<String>,
    /// Remove the stored cases first, but for those that were saved from runs
    #[arg(long)]
    replace: bool,
    /// Print the cases as lines of JSON, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    reading: FileArgs,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let engine = workspace.engine().await?;
    let mut conn = engine.db.reader().acquire().await?;
    let set = TestSetSpec::load(&mut conn, &args.set, None).await?;
    let agent = set.latest_agent(&mut conn).await?;
    drop(conn);
    let cases = read(&args.file, &args.reading.into(), &args.expect, &set, agent)?;
    if args.dry_run {
        return cases.iter().try_for_each(terminal::print_json);
    }
    let count = terminal::count(cases.len() as u64, "case");
    engine.trials.add_cases(&args.set, cases, args.replace).await?;
    terminal::print(format_args!("test_set/{}: {count} stored", args.set))
}

/// Says what it took each column for.
pub fn read(
    path: &Path,
    options: &ReadOptions,
    expect: &[String],
    set: &TestSetSpec,
    agent: AgentSpec,
) -> Result<Vec<Case>> {
    let (cases, imported) =
        CaseFile { path, name: &path.display().to_string(), options, expect }.read(set, agent)?;
    if let Some(fault) = imported.fault {
        bail!("{fault}, with --expect COLUMN");
    }
    let parts = [("input", Role::Input), ("expected", Role::Expected), ("not used", Role::Unused)].map(
        |(word, role)| {
            let names: Vec<_> =
                imported.columns.iter().filter(|it| it.role == role).map(|it| it.name.as_str()).collect();
            (!names.is_empty()).then(|| format!("{word}: {}", names.join(", ")))
        },
    );
    terminal::say(format_args!("Columns. {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; ")));
    imported.warnings.iter().for_each(terminal::warn);
    Ok(cases)
}
