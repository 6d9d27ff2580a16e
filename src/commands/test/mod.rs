//! `errand test`.

mod summary;

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail};
use errand_catalogs::Destination;
use errand_definitions::Document;
use errand_runs::{agent::AgentSpec, models::ModelName};
use errand_store::{Once, Spec, definitions};
use errand_tabular::ReadOptions;
use errand_trials::{Id, Plan, Request, SideRequest, TestSetSpec, Trials};

use super::import::cases;
use crate::{
    Exit,
    file_args::FileArgs,
    progress::Meter,
    terminal,
    workspace::{Workspace, author, is_file},
};

const EXAMPLES: &str = "Examples:
  errand test --junit results.xml
  errand test triage-tests --agent agents/triage.yaml --against published
  errand test --agent intent --cases labelled.csv --expect intent=category --out results.csv

It exits with 3 if a set's pass rate is not reached.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Test sets, or YAML files that define them, which are not saved [default: every set, or all of --agent]
    #[arg(value_name = "NAME|FILE")]
    sets: Vec<String>,
    /// The agent's name, or a YAML file that defines it, which is not saved
    #[arg(long, value_name = "NAME|FILE")]
    agent: Option<String>,
    /// A number, `published` or `latest` [default: latest]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    version: Option<Version>,
    /// In place of the agent's own model
    #[arg(long, value_name = "MODEL")]
    model: Option<ModelName>,
    /// Compare with this version: a number, `published` or `latest`
    #[arg(long, value_name = "VERSION", value_parser = version)]
    against: Option<Version>,
    /// Compare with this model
    #[arg(long, value_name = "MODEL")]
    against_model: Option<ModelName>,
    /// Take the cases from a CSV, TSV, XLSX or JSON Lines file; with --agent, no set is needed
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// The column that holds the right answer for an output field; repeatable
    #[arg(long, value_name = "FIELD=COLUMN", requires = "cases")]
    expect: Vec<String>,
    /// Take only N cases, evenly spread
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The share of cases that must pass, from 0 to 1, in place of the set's own
    #[arg(long, value_name = "SHARE")]
    pass_rate: Option<f64>,
    /// Write JUnit XML here
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a row for each result here; its ending picks the format
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Estimate the runs and the cost; call no model
    #[arg(long)]
    dry_run: bool,
    /// Print each report as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: FileArgs,
}

#[derive(Clone, Copy)]
enum Version {
    Number(i64),
    Published,
    Latest,
}

fn version(text: &str) -> Result<Version, &'static str> {
    match text {
        "published" => Ok(Version::Published),
        "latest" => Ok(Version::Latest),
        _ => text.parse().map(Version::Number).map_err(|_| "expected a number, published or latest"),
    }
}

/// What the named files define, of one kind.
fn defined<'a, T: Spec>(documents: impl IntoIterator<Item = &'a Document>) -> Result<Vec<(String, T)>> {
    let own = documents.into_iter().filter(|document| document.key.kind == T::KIND);
    own.map(|document| Ok((document.key.name.clone(), document.spec()?))).collect()
}

pub async fn run(args: Args, workspace: &Workspace) -> Result<Exit> {
    let engine = workspace.engine().await?;
    let destination = |path: &PathBuf| Destination::new(path.clone(), &engine.db, None);
    let (out, junit) =
        (args.out.as_ref().map(destination).transpose()?, args.junit.as_ref().map(destination).transpose()?);
    let found = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
    if found(&args.cases).is_some_and(|cases| [found(&args.out), found(&args.junit)].contains(&Some(cases))) {
        bail!("the results would replace the cases; write them elsewhere");
    }
    let plans = args.plans(workspace).await?;
    if out.is_some() && plans.len() > 1 {
        bail!("--out takes the results of one set; name it");
    }
    if args.dry_run {
        return plans.iter().try_for_each(|plan| summary::estimate(plan, args.json)).map(|()| Exit::Done);
    }
    // Before anything is spent.
    let (out, junit) = (
        out.map(|out| Ok::<_, anyhow::Error>((open(&out)?, out))).transpose()?,
        junit.as_ref().map(open).transpose()?,
    );

    let (trials, worker, mut tests, mut exit) =
        (&engine.trials, workspace.worker().await?, Vec::new(), Exit::Done);
    for plan in plans {
        let test = trials.start(worker, plan, (&author(), None), Once::default()).await?;
        tokio::select! {
            ended = trials.settled(worker, test.id) => drop(ended?),
            Err(error) = show_progress(trials, test.id) => return Err(error),
            _ = tokio::signal::ctrl_c() => {
                worker.halt().await;
                trials.cancel(test.id).await?;
                return Ok(Exit::Interrupted);
            }
        }
        let report = trials.report(test.id).await?;
        if args.json {
            terminal::print_json(&report)?
        } else {
            summary::report(trials, &report).await?
        }
        exit = if report.test.passes == Some(true) { exit } else { Exit::Incomplete };
        tests.push(test.id);
    }
    if let Some(mut file) = junit {
        file.write_all(trials.junit(&tests).await?.as_bytes())?;
    }
    if let Some((file, out)) = out {
        trials.export(tests[0], out.format().unwrap_or_default(), file).await?;
    }
    Ok(exit)
}

fn open(destination: &Destination) -> Result<Box<dyn io::Write + Send>> {
    Ok(match destination {
        Destination::File(path) => {
            Box::new(fs::File::create(path).map_err(|it| anyhow::anyhow!("{destination}: {it}"))?)
        }
        Destination::Stdout => Box::new(io::stdout()),
    })
}

async fn show_progress(trials: &Trials, id: Id) -> Result<std::convert::Infallible> {
    let test = trials.get(id).await?;
    let meter = Meter::new(&test.set, Some(test.total));
    loop {
        tokio::time::sleep(Duration::from_millis(250)).await;
        let test = trials.get(id).await?;
        meter.show(test.done, format!("{} of {}", test.done, test.total));
    }
}

impl Args {
    async fn plans(&self, workspace: &Workspace) -> Result<Vec<Plan>> {
        let (mut sets, mut agents) = (Vec::new(), Vec::new());
        let engine = workspace.engine().await?;
        let named = match &self.agent {
            Some(file) if is_file(file) => {
                agents = defined::<AgentSpec>(&Document::read(Path::new(file))?)?;
                agents.iter().map(|(name, _)| name.clone()).collect()
            }
            name => Vec::from_iter(name.clone()),
        };
        let mut wanted = self.sets.clone();
        if wanted.is_empty() && self.cases.is_none() {
            let all = engine.trials.sets(None).await?.into_iter();
            wanted.extend(
                all.filter(|set| self.agent.is_none() || named.contains(&set.agent)).map(|set| set.name),
            );
        }
        for set in &wanted {
            if is_file(set) {
                let documents = Document::read(Path::new(set))?;
                sets.extend(defined::<TestSetSpec>(&documents)?);
                agents.extend(defined::<AgentSpec>(&documents)?);
            } else {
                sets.push((
                    set.clone(),
                    TestSetSpec::load(&mut *engine.db.reader().acquire().await?, set, None).await?,
                ));
            }
        }
        if let (Some(file), true) = (&self.cases, wanted.is_empty()) {
            let [agent] = &named[..] else { bail!("--cases needs a test set, or one --agent") };
            let name = file.file_name().unwrap_or_default().display().to_string();
            sets.push((name, TestSetSpec { agent: agent.clone(), ..TestSetSpec::default() }));
        }
        if sets.is_empty() {
            bail!("there is no test set to run; apply one, or give --agent and --cases");
        }
        let mut plans = Vec::new();
        for (name, mut set) in sets {
            if self.agent.is_some() && !named.contains(&set.agent) {
                bail!("the test set {name:?} is for the agent {:?}, which --agent is not", set.agent);
            }
            set.pass_rate = self.pass_rate.or(set.pass_rate);
            let unsaved = agents.iter().find(|(agent, _)| *agent == set.agent).map(|(_, spec)| spec.clone());
            plans.push(self.plan(workspace, &name, set, unsaved).await?);
        }
        Ok(plans)
    }

    async fn plan(
        &self,
        workspace: &Workspace,
        name: &str,
        set: TestSetSpec,
        unsaved: Option<AgentSpec>,
    ) -> Result<Plan> {
        let engine = workspace.engine().await?;
        let mut conn = engine.db.reader().acquire().await?;
        let mut side = async |version: Option<Version>, model: &Option<ModelName>| {
            let number = match version {
                Some(Version::Number(number)) => Some(number),
                Some(Version::Published) => {
                    Some(definitions::require(&mut conn, &AgentSpec::key(&set.agent)).await?.version)
                }
                Some(Version::Latest) | None => None,
            };
            let spec = unsaved.clone().filter(|_| version.is_none());
            anyhow::Ok(SideRequest { version: number, model: model.clone(), spec })
        };
        let mut sides = Vec::new();
        if self.against.is_some() || self.against_model.is_some() {
            sides.push(side(self.against.or(self.version), &self.against_model).await?);
        }
        sides.push(side(self.version, &self.model).await?);

        let mut only = None;
        if let Some(file) = &self.cases {
            let agent = match unsaved {
                Some(spec) => spec,
                None => set.latest_agent(&mut conn).await?,
            };
            only =
                Some(cases::read(file, &ReadOptions::from(self.reading.clone()), &self.expect, &set, agent)?);
        }
        drop(conn);
        Ok(engine
            .trials
            .plan(name, set, only, Request { sides, set_version: None, limit: self.limit })
            .await?)
    }
}
