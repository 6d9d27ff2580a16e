//! One module for each command.

mod agents;
mod apply;
mod backup;
mod chat;
mod check;
mod completions;
mod converse;
mod db;
mod deliveries;
mod demo;
mod doctor;
mod enrich;
mod export;
mod import;
mod keys;
mod knowledge;
mod mcp;
mod people;
mod providers;
mod render;
mod retention;
mod run;
mod runs;
mod search;
mod secrets;
mod serve;
mod settings;
mod test;
mod usage;
mod users;
mod versions;

use anyhow::Result;
use errand_definitions::Kind;

use crate::{Exit, logging, terminal, workspace::Workspace};

const SCHEMA_EXAMPLES: &str = "Examples:
  errand schema > errand.schema.json
  errand schema --api > openapi.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open a sample shop in the console, on the built-in model
    Demo(demo::Args),
    /// Serve the console and the API, and work jobs
    Serve(serve::Args),
    /// Copy a file, adding a column for each of an agent's output fields
    Enrich(Box<enrich::Args>),
    /// Run an agent on the given input, or toward an objective
    Run(Box<run::Args>),
    /// Chat with a channel's agent as a customer, changing and sending nothing
    Chat(chat::Args),
    /// Run test sets on an agent, or compare two of its versions or models
    Test(Box<test::Args>),
    /// Save and publish the definitions in a file or folder, all or none
    Apply(apply::Args),
    /// Check a journey against the built-in checks and its standards
    Check(check::Args),
    /// Offer the published agents as MCP tools, on standard input and output
    #[command(after_help = "Examples:\n  errand mcp --db /srv/errand/errand.db")]
    Mcp,
    /// Print a rendered Liquid template
    Render(render::Args),
    /// Load a file
    #[command(subcommand)]
    Import(import::Command),
    /// Print the workspace's definitions as YAML, without secrets; or a catalog's items
    Export(export::Args),
    /// Search a knowledge source
    Search(search::Args),
    /// List and sync knowledge sources, and add and remove their documents
    #[command(subcommand)]
    Knowledge(knowledge::Command),
    /// Read the run log, and answer or cancel a run
    #[command(subcommand)]
    Runs(runs::Command),
    /// List the messages sent to people, and retry or dismiss them
    #[command(subcommand)]
    Deliveries(deliveries::Command),
    /// Export or erase all that is kept about a person
    #[command(subcommand)]
    People(people::Command),
    /// Show how long data is kept, and remove what is older
    #[command(subcommand)]
    Retention(retention::Command),
    /// Show runs, tokens, credits and money against their limits
    Usage(usage::Args),
    /// List, pause and resume agents
    #[command(subcommand)]
    Agents(agents::Command),
    /// List, compare, restore, publish, pause, archive and duplicate definitions
    #[command(subcommand)]
    Versions(versions::Command),
    /// Examine the database, the nodes, the jobs and this machine, and say what to mend
    Doctor(doctor::Args),
    /// Check a provider's set-up
    #[command(subcommand)]
    Providers(providers::Command),
    /// Show and change the workspace's settings
    #[command(subcommand)]
    Settings(settings::Command),
    /// Create, list and revoke API keys
    #[command(subcommand)]
    Keys(keys::Command),
    /// List, invite and remove the people who can sign in
    #[command(subcommand)]
    Users(users::Command),
    /// Write the whole workspace to a file, also while it is being served
    Backup(backup::BackupArgs),
    /// Load a backup into an empty database
    Restore(backup::RestoreArgs),
    /// Move the workspace to another database, or resume its jobs after a restore
    #[command(subcommand)]
    Db(db::Command),
    /// Recover from a lost secret key
    #[command(subcommand)]
    Secrets(secrets::Command),
    /// Print the JSON Schema of definitions, for editors
    #[command(after_help = SCHEMA_EXAMPLES)]
    Schema {
        /// Print the OpenAPI document of the HTTP API instead
        #[arg(long)]
        api: bool,
    },
    /// Print a script with which a shell completes commands and options
    Completions(completions::Args),
}

impl Command {
    pub fn log_format(&self) -> logging::Format {
        match self {
            Self::Serve(args) | Self::Demo(demo::Args { serve: args, .. }) => args.log_format,
            _ => logging::Format::Text,
        }
    }

    pub async fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Enrich(args) => return enrich::run(*args, workspace).await,
            Self::Run(args) => return run::run(*args, workspace).await,
            Self::Chat(args) => return chat::run(args, workspace).await,
            Self::Test(args) => return test::run(*args, workspace).await,
            Self::Check(args) => return check::run(args, workspace).await,
            Self::Doctor(args) => return doctor::run(args, workspace).await,
            Self::Providers(command) => return providers::run(command, workspace).await,
            Self::Runs(command) => return runs::run(command, workspace).await,
            Self::Demo(args) => demo::run(args, workspace).await?,
            Self::Serve(args) => serve::run(args, workspace).await?,
            Self::Apply(args) => apply::run(args, workspace).await?,
            Self::Mcp => mcp::run(workspace).await?,
            Self::Render(args) => render::run(args, workspace).await?,
            Self::Import(command) => import::run(command, workspace).await?,
            Self::Export(args) => export::run(args, workspace).await?,
            Self::Search(args) => search::run(args, workspace).await?,
            Self::Knowledge(command) => knowledge::run(command, workspace).await?,
            Self::Deliveries(command) => deliveries::run(command, workspace).await?,
            Self::People(command) => people::run(command, workspace).await?,
            Self::Retention(command) => retention::run(command, workspace).await?,
            Self::Usage(args) => usage::run(args, workspace).await?,
            Self::Agents(command) => agents::run(command, workspace).await?,
            Self::Versions(command) => versions::run(command, workspace).await?,
            Self::Settings(command) => settings::run(command, workspace).await?,
            Self::Keys(command) => keys::run(command, workspace).await?,
            Self::Users(command) => users::run(command, workspace).await?,
            Self::Backup(args) => backup::backup(args, workspace).await?,
            Self::Restore(args) => backup::restore(args, workspace).await?,
            Self::Db(command) => db::run(command, workspace).await?,
            Self::Secrets(command) => secrets::run(command, workspace).await?,
            Self::Completions(args) => completions::run(args)?,
            Self::Schema { api: true } => terminal::print(format_args!("{:#}", errand_server::document()))?,
            Self::Schema { api: false } => {
                terminal::print(format_args!("{:#}", Kind::json_schema(&errand_engine::kinds())))?
            }
        }
        Ok(Exit::Done)
    }
}
