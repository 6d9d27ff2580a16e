//! The options that every command takes, and the engine that they open.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use errand_definitions::{Applied, Document, Stage};
use errand_engine::{Engine, Options};
use errand_local_model::Loader;
use errand_runs::{Assignment, agent::AgentSpec};
use errand_store::{Clock, Environment, Role, Spec, jobs::Worker};
use errand_tools::McpServers;
use tokio::sync::OnceCell;

use crate::{Exit, agent_file, commands::Command, progress, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Workspace")]
pub struct Workspace {
    /// A SQLite file, or a postgres:// URL [default: errand.db]
    #[arg(long, global = true, env = "ERRAND_DB", value_name = "PATH|URL", hide_env_values = true)]
    db: Option<String>,
    /// A private host that tools, webhooks and Connected Content may reach; repeatable
    #[arg(
        long = "allow-host",
        global = true,
        env = "ERRAND_ALLOW_HOSTS",
        value_delimiter = ',',
        value_name = "HOST:PORT"
    )]
    allow_hosts: Vec<String>,
    /// A JSON file of the MCP servers that tools may start on this machine
    #[arg(long, global = true, env = "ERRAND_MCP_SERVERS", value_name = "FILE")]
    mcp_servers: Option<PathBuf>,
    #[arg(skip)]
    engine: OnceCell<Engine>,
    #[arg(skip)]
    worker: OnceCell<Worker>,
}

impl Workspace {
    /// Runs a command, then lets go of whatever it opened, however it ended.
    pub async fn run(self, command: Command) -> Result<Exit> {
        let exit = command.run(&self).await;
        let stopped = match self.worker.get() {
            Some(worker) => worker.stop().await,
            None => Ok(()),
        };
        if let Some(engine) = self.engine.get() {
            engine.db.close().await;
        }
        exit.and_then(|exit| Ok(stopped.map(|()| exit)?))
    }

    pub fn db(&self) -> &str {
        self.given_db().unwrap_or("errand.db")
    }

    pub fn given_db(&self) -> Option<&str> {
        self.db.as_deref()
    }

    /// Opened at first use, so that a command that needs no database makes none.
    pub async fn engine(&self) -> Result<&Engine> {
        let open = || self.open(self.db(), Arc::new(variable), Loader::new(progress::model_loading()));
        self.engine.get_or_try_init(open).await
    }

    /// Those who may edit definitions over HTTP are not the operator, so a server reads no variable that a
    /// definition names.
    pub async fn open_for_server(&self, database: &str, loader: Loader) -> Result<Engine> {
        self.open(database, Arc::new(|_| None), loader).await
    }

    async fn open(&self, database: &str, environment: Environment, loader: Loader) -> Result<Engine> {
        let hosts = self.allow_hosts.iter().map(|host| host.trim().to_owned());
        let options = Options {
            database: database.to_owned(),
            secret_key: secret_key(),
            environment,
            allow_hosts: hosts.filter(|host| !host.is_empty()).collect(),
            mcp_servers: self.mcp_servers.as_deref().map(McpServers::read).transpose()?.unwrap_or_default(),
            loader: Arc::new(loader),
            clock: Clock::default(),
        };
        Ok(Engine::open(options).await?)
    }

    /// Works the jobs that this command starts, and no others.
    pub async fn worker(&self) -> Result<&Worker> {
        let engine = self.engine().await?;
        Ok(self
            .worker
            .get_or_try_init(async || engine.start_worker(Role::Command, &host_name()).await)
            .await?)
    }

    pub async fn apply(&self, documents: &[Document], stage: Stage) -> Result<Applied> {
        let applied = self.engine().await?.definitions.apply(documents, stage, &author()).await?;
        applied.warnings.iter().for_each(terminal::warn);
        Ok(applied)
    }

    /// The agent that `NAME|FILE` means. A file is saved first; in a dry run, only for the moment.
    pub async fn agent(&self, agent: &str, dry_run: bool) -> Result<Chosen> {
        let is_file = is_file(agent);
        let documents = if is_file { Document::read(Path::new(agent))? } else { Vec::new() };
        let agents = documents.iter().filter(|document| document.key.kind == AgentSpec::KIND);
        let name = match agents.map(|document| document.key.name.as_str()).collect::<Vec<_>>()[..] {
            [] if !is_file => agent,
            [name] => name,
            [] => bail!("{agent} defines no agent"),
            ref names => {
                bail!("{agent} defines several agents ({}); apply it, then name one", names.join(", "))
            }
        };

        let (runner, key) = (&self.engine().await?.runner, AgentSpec::key(name));
        if dry_run {
            let mut applied = self.apply(&documents, Stage::Published).await?;
            let assignment = runner.inspect(&mut applied.tx, &key.name).await?.into();
            return Ok(Chosen { assignment, draft: None });
        }
        let draft = if is_file { agent_file::save(self, documents, &key).await? } else { None };
        let assignment = match draft {
            Some(version) => runner.assignment(&key.name, version).await?,
            None => runner.published(&key.name).await?.into(),
        };
        Ok(Chosen { assignment, draft })
    }
}

pub struct Chosen {
    pub assignment: Arc<Assignment>,
    /// Its version, if that is not the published one.
    pub draft: Option<i64>,
}

/// Whether `NAME|FILE` is the latter.
pub fn is_file(given: &str) -> bool {
    given.contains(['/', '\\'])
        || [".yaml", ".yml", ".json"].iter().any(|ending| given.to_lowercase().ends_with(ending))
}

pub fn secret_key() -> Option<String> {
    variable("ERRAND_SECRET_KEY")
}

/// Whom a new version is credited to.
pub fn author() -> String {
    variable("ERRAND_AUTHOR").or_else(|| whoami::username().ok()).unwrap_or_else(|| "cli".into())
}

pub fn host_name() -> String {
    whoami::hostname().unwrap_or_default()
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
