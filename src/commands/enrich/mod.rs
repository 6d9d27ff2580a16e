//! `errand enrich`.

mod report;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use anyhow::{Result, bail};
use errand_catalogs::{
    Destination, Enrichment,
    fill::{AgentField, Estimate, Fill},
};
use errand_filter::Filter;
use errand_runs::{Assignment, log};
use errand_tabular::ReadOptions;

use self::report::Summary;
use crate::{Exit, file_args::FileArgs, progress::Meter, terminal, workspace::Workspace};

const EXAMPLES: &str = "Examples:
  errand enrich reviews.csv --agent triage.yaml --out triaged.csv
  errand enrich products.xlsx --agent tagger --limit 5
  errand enrich shopify.csv --agent seo --where 'Status = active' --into 'seo=SEO Description'

Run it again to go on: only rows without an answer for this agent and these inputs are asked.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A CSV, TSV, XLSX or JSON Lines file
    file: PathBuf,
    /// An agent's name, or a YAML file that defines one
    #[arg(long, value_name = "NAME|FILE")]
    agent: String,
    /// Where to write; its ending picks the format, and - is standard output [default: NAME.enriched.EXT beside the file]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Only rows that pass, such as 'Status = active and "Variant Price" > 10'
    #[arg(long = "where", value_name = "FILTER")]
    filter: Option<Filter>,
    /// Ask about the first row of each value of this column; the others share its answer
    #[arg(long, value_name = "COLUMN")]
    once_per: Option<String>,
    /// Put an output field in the blanks of an existing column; repeatable
    #[arg(long, value_name = "FIELD=COLUMN", value_parser = field_and_column)]
    into: Vec<(String, String)>,
    /// With --into, also replace what the column already holds
    #[arg(long, requires = "into")]
    overwrite: bool,
    /// Try the first N rows only
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Ask again, even about rows that have an answer
    #[arg(long)]
    fresh: bool,
    /// Estimate the runs, tokens and cost; call no model and write no file
    #[arg(long)]
    dry_run: bool,
    /// Print the estimate or the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: FileArgs,
}

/// A command's arguments, ready for the engine.
struct Job<'a> {
    workspace: &'a Workspace,
    assignment: Arc<Assignment>,
    field: AgentField,
    out: Destination,
    dry_run: bool,
    json: bool,
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let Args { file, agent, out, filter, once_per, into, overwrite, limit, fresh, dry_run, json, reading } =
        args;
    if let Err(error) = file.metadata() {
        bail!("{}: {error}", file.display());
    }
    let source = format!("enrich:{}", file.file_name().unwrap_or_default().display());
    let db = &workspace.engine().await?.db;
    let mut job = Job {
        out: Destination::new(out.unwrap_or_else(|| beside(&file)), db, Some(&file))?,
        workspace,
        assignment: workspace.agent(&agent, dry_run).await?.assignment,
        field: AgentField { filter, once_per, into, overwrite, limit, fresh, attended: true, source },
        dry_run,
        json,
    };

    let worker = workspace.worker().await?;
    let (meter, options) = (Meter::new("Reading", None), ReadOptions::from(reading));
    let name = &job.assignment.agent.name;
    let enrichment =
        Enrichment::import(db, worker.process(), (&file, &options), name, &|rows| meter.show_rows(rows))
            .await?;
    drop(meter);
    enrichment
        .catalog
        .contents
        .layout
        .notes
        .iter()
        .for_each(|note| terminal::say(format_args!("note: {note}")));

    if enrichment.is_in_place(&job.out) && !overwrite {
        job.field.reuse_columns(&enrichment.catalog, &job.assignment.agent);
    }
    let exit = job.enrich(&enrichment).await;
    worker.halt().await;
    let finished = enrichment.finish(db, worker.process()).await;
    exit.and_then(|exit| Ok(finished.map(|()| exit)?))
}

impl Job<'_> {
    async fn enrich(&self, enrichment: &Enrichment) -> Result<Exit> {
        let (engine, catalog) = (self.workspace.engine().await?, &enrichment.catalog);
        let (db, meter) = (&engine.db, Meter::new("Planning", Some(catalog.contents.items)));
        let (fill, estimate) =
            Fill::plan(db, catalog, &self.assignment, &self.field, &|rows| meter.show_rows(rows)).await?;
        drop(meter);
        enrichment.check_output(&fill, &self.out)?;

        let description = report::estimate(&estimate, &self.assignment);
        match (self.dry_run, self.json) {
            (true, true) => terminal::print_json(&estimate)?,
            (true, false) => terminal::print(terminal::harmless(&description))?,
            (false, _) => terminal::say(description),
        }
        estimate.warnings.iter().for_each(terminal::warn);
        if self.dry_run {
            return Ok(Exit::Done);
        }

        if estimate.to_ask > 0 && self.assignment.model.provider.is_none() {
            engine.runner.models.open(&self.assignment.model).await?;
        }
        let start = Instant::now();
        let interrupted = self.work(&fill, &estimate).await?;
        let (seconds, progress) = (start.elapsed().as_secs_f64(), fill.progress(db).await?);
        let meter = Meter::new("Writing", None);
        let exported = enrichment.write(db, &fill, &self.out).await?;
        drop(meter);

        let summary = Summary { out: &self.out, estimate: &estimate, progress: &progress, exported, seconds };
        terminal::say(summary.text());
        self.explain(&fill, &summary).await?;
        if self.json {
            terminal::print_json(&summary.json())?;
        }
        Ok(match exported.unfilled {
            0 => Exit::Done,
            _ if interrupted => Exit::Interrupted,
            _ => Exit::Incomplete,
        })
    }

    /// Works the fill until it ends or halts. Returns whether Ctrl-C ended it.
    async fn work(&self, fill: &Fill, estimate: &Estimate) -> Result<bool> {
        if estimate.to_ask == 0 {
            return Ok(false);
        }
        let (db, worker) = (&self.workspace.engine().await?.db, self.workspace.worker().await?);
        let meter = Meter::new("Asking", Some(estimate.to_ask));
        let watch = |progress: &_| report::show(&meter, progress, estimate, &self.assignment);
        fill.start(db, worker).await?;
        let interrupted = tokio::select! {
            waited = fill.wait(db, worker, &watch) => waited.map(|()| false)?,
            _ = tokio::signal::ctrl_c() => true,
        };
        worker.halt().await;
        Ok(interrupted)
    }

    /// Says why rows were left, with an example of each kind of trouble.
    async fn explain(&self, fill: &Fill, summary: &Summary<'_>) -> Result<()> {
        let (runner, progress) = (&self.workspace.engine().await?.runner, summary.progress);
        let (db, agent) = (&runner.db, &self.assignment.agent.name);
        let latest =
            log::RunQuery { batch: Some(fill.batch()), newest_first: true, limit: 1, ..Default::default() };
        for &(reason, runs) in &progress.failed {
            for run in log::list(
                db,
                &log::RunQuery {
                    filter: log::RunFilter { reason: Some(reason), ..Default::default() },
                    ..latest.clone()
                },
            )
            .await?
            {
                let (runs, cause) = (terminal::count(runs, "run"), run.message.unwrap_or_default());
                terminal::say(format_args!(
                    "{runs} failed with {reason}, such as `errand runs show {}`: {cause}",
                    run.id
                ));
            }
        }
        if progress.warned > 0 {
            for run in log::list(
                db,
                &log::RunQuery { filter: log::RunFilter { warned: true, ..Default::default() }, ..latest },
            )
            .await?
            {
                let (runs, warnings) = (terminal::count(progress.warned, "run"), run.warnings.join("; "));
                terminal::warn(format_args!(
                    "{runs} with warnings (`errand runs list --warned`), such as: {warnings}"
                ));
            }
        }
        if let Ok(now) = runner.published(agent).await {
            now.budget_warnings().for_each(terminal::warn);
        }
        if let Some(fault) = fill.fault(db).await? {
            terminal::say(format_args!("Some rows were set aside: {fault}"));
        }
        if summary.exported.unfilled > 0 {
            if let Some(halt) = &progress.halt {
                terminal::say(format_args!("Stopped ({}): {}", halt.failure.reason, halt.failure.message));
            }
            terminal::say("Run the same command again to ask for just the rows that are left.");
        }
        Ok(())
    }
}

fn beside(file: &Path) -> PathBuf {
    file.with_extension("enriched").with_added_extension(file.extension().unwrap_or_default())
}

fn field_and_column(text: &str) -> Result<(String, String), &'static str> {
    let (field, column) =
        text.split_once('=').ok_or("expected FIELD=COLUMN, such as 'seo=SEO Description'")?;
    Ok((field.trim().to_owned(), column.to_owned()))
}
