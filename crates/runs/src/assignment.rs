//! One version of an agent, with everything around it that its runs need: models, limits, brand.

use std::sync::Arc;

use errand_liquid::Template;
use errand_store::{
    Conn, Error, Fault, Reference, Result, Spec,
    definitions::{self, Key, State},
    outbox::Topic,
};
use indexmap::IndexSet;
use jiff::Timestamp;
use serde_json::json;

use crate::{
    Standing, WorkspaceSpec,
    agent::{Agent, AgentSpec, Brief},
    context::{BrandSpec, ContentBlockSpec},
    limits::Allowance,
    models::{Endpoint, ModelName, Models},
    packing::Packing,
    prompt::Head,
    quantity::Amount,
};

pub struct Assignment {
    pub agent: Agent,
    pub version: i64,
    pub model: Endpoint,
    pub backups: Vec<Endpoint>,
    pub paused: bool,
    /// Whether this version or the published one has `drop_payloads`.
    pub drops_payloads: bool,
    /// When this was loaded: the runs that counted toward the day's limit, and each budget.
    pub runs_today: u64,
    pub budgets: Vec<Standing>,
    /// Covers all that shapes an answer, and nothing else: raising a limit or editing a
    /// description leaves earlier answers valid.
    pub fingerprint: blake3::Hash,
    pub typical_output_tokens: u64,
    /// `None` if each catalog row has a call of its own.
    pub packing: Option<Packing>,
    pub(crate) is_trial: bool,
    /// Whether an event stream wants to hear of its runs.
    pub(crate) is_streamed: bool,
    /// Whether it uses `auto` in a workspace that has yet to choose that model.
    pub(crate) awaits_auto: bool,
    /// Whether its instructions make requests of their own.
    connects: bool,
    /// The workspace's ceiling on any agent's daily limit.
    max_daily_runs: u64,
    pub(crate) allowance: Arc<Allowance>,
    pub(crate) head: Head,
    /// The published version of each definition that its tools come from.
    pub(crate) uses: Vec<(Key, i64)>,
}

/// Which body of an agent to load.
pub(crate) enum Edition {
    Published,
    Version(i64),
    /// A version, or else the published one.
    Briefed(Option<i64>, Arc<Brief>),
    /// A draft, with its number if it is saved.
    Trial(i64, Box<AgentSpec>),
}

impl Assignment {
    /// The daily limit, the budgets and the pause always follow what is published now. Only a trial
    /// can do without that, and no pause holds it back.
    pub(crate) async fn load(
        conn: &mut Conn,
        now: Timestamp,
        models: &Models,
        name: &str,
        edition: Edition,
    ) -> Result<Self> {
        let (key, is_trial) = (AgentSpec::key(name), matches!(edition, Edition::Trial(..)));
        let (version, spec, published) = match (edition, definitions::published(conn, &key).await?) {
            (Edition::Trial(version, spec), published) => (version, *spec, published),
            (_, None) => return Err(definitions::unknown(conn, &key).await),
            (Edition::Published, Some(published)) => (published.version, published.parse()?, None),
            (Edition::Briefed(version, brief), Some(published)) => {
                let version = definitions::version(conn, &key, version.unwrap_or(published.version)).await?;
                (version.version, brief.apply(version.parse()?), Some(published))
            }
            (Edition::Version(version), published) => {
                (version, definitions::version(conn, &key, version).await?.parse()?, published)
            }
        };
        let paused = !is_trial && definitions::head(conn, &key).await?.state == State::Paused;
        let workspace = WorkspaceSpec::load(conn).await?;
        let published: Option<AgentSpec> = published.map(|published| published.parse()).transpose()?;
        let drops_payloads = published.iter().chain([&spec]).any(|spec| spec.drop_payloads);
        let allowance = Allowance::new(name, published.as_ref().unwrap_or(&spec), &workspace);
        let (runs_today, budgets) = allowance.read(conn, now).await?;

        let (brand, forbidden_words) = match &spec.brand {
            Some(brand) => {
                BrandSpec::require(conn, brand).await.map(|it| (it.guidelines(), it.forbidden_words))?
            }
            None => Default::default(),
        };
        let mut agent = Agent::compile(name, spec).map_err(|problems| {
            let place = if version == 0 { key.to_string() } else { format!("{key}, version {version}") };
            Error::Faults(
                problems.into_iter().map(|problem| Fault { place: place.clone(), problem }).collect(),
            )
        })?;
        agent.forbid(forbidden_words);
        let blocks = ContentBlockSpec::reached_from(conn, &agent.instructions).await?;
        blocks.values().for_each(|block| agent.note_reads(block));
        let blocks: Vec<_> = blocks.values().map(Template::source).collect();

        let model = models.endpoint(conn, &agent.spec.model, &workspace).await?;
        let mut backups = Vec::new();
        for backup in &agent.spec.backup_models {
            backups.push(models.endpoint(conn, backup, &workspace).await?);
        }
        let uses_auto =
            agent.spec.model == ModelName::Auto || agent.spec.backup_models.contains(&ModelName::Auto);
        let awaits_auto = uses_auto && workspace.auto.is_none();
        let connects = blocks
            .iter()
            .chain([&agent.instructions.source()])
            .any(|source| source.contains("connected_content"));
        let mut uses = Vec::new();
        for Reference { key, .. } in agent.spec.equipment() {
            let version = definitions::require(conn, &key).await?.version;
            uses.extend(Some((key, version)).filter(|used| !uses.contains(used)));
        }
        let head = Head::new(&agent, brand);
        let packing = Packing::new(&agent, &model, &head, agent.spec.rows_per_call.unwrap_or(1));
        let AgentSpec { thinking, temperature, limits, guards, .. } = &agent.spec;
        let used: Vec<_> = uses.iter().map(|(key, _)| key).collect();
        let shapes_answers =
            json!([name, model.name, head.hash, blocks, used, thinking, temperature, limits.input(), guards]);
        let fingerprint = blake3::hash(shapes_answers.to_string().as_bytes());
        let (typical_output_tokens, allowance) = (agent.output.typical_tokens(), Arc::new(allowance));
        Ok(Self {
            agent,
            version,
            model,
            backups,
            paused,
            drops_payloads,
            runs_today,
            budgets,
            fingerprint,
            typical_output_tokens,
            packing,
            is_trial,
            is_streamed: Topic::Runs.is_wanted(conn).await?,
            awaits_auto,
            connects,
            max_daily_runs: workspace.max_daily_runs(),
            allowance,
            head,
            uses,
        })
    }

    /// A budget cannot be kept on a hosted model whose price is unknown.
    pub fn check_prices(&self) -> Result<()> {
        match self.models().find(|model| model.provider.is_some() && model.rate.price.is_none()) {
            Some(Endpoint { name: model, .. }) if self.allowance.has_budget() => {
                Err(Error::Invalid(format!(
                    "a budget applies to the agent {:?}, but {model} has no price; set one, in dollars per million \
                 tokens, in the console's settings or with `errand settings set models.{model}.price '{{input: 1, output: 4}}'`",
                    self.agent.name
                )))
            }
            _ => Ok(()),
        }
    }

    /// Its model, then the backups.
    pub(crate) fn models(&self) -> impl Iterator<Item = &Endpoint> + Send {
        [&self.model].into_iter().chain(&self.backups)
    }

    /// Everywhere outside this process that its input may go.
    pub fn destinations(&self) -> Vec<String> {
        let hosted = self.models().filter_map(|model| {
            Some(format!("{} ({})", model.queue(), model.provider.as_ref()?.spec.address()))
        });
        let judges = self
            .agent
            .spec
            .guards
            .iter()
            .filter_map(|guard| Some(format!("{} (a guard)", guard.model.as_ref()?)));
        let connected = self.connects.then(|| "the addresses in its Connected Content".to_owned());
        let tools = self.agent.spec.has_tools().then(|| "wherever its tools and team send it".to_owned());
        hosted.chain(judges).chain(connected).chain(tools).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub fn daily_runs(&self) -> u64 {
        self.allowance.daily_runs
    }

    pub fn runs_left(&self) -> u64 {
        self.daily_runs().saturating_sub(self.runs_today)
    }

    /// The most credits that a day's runs can take, once this version is published.
    pub fn daily_credit_ceiling(&self) -> Amount {
        let credits = self.models().map(|model| model.rate.credits()).max().unwrap_or_default();
        credits.times(self.agent.spec.limits.daily_runs().min(self.max_daily_runs))
    }

    /// A warning for each budget that is 80% spent.
    pub fn budget_warnings(&self) -> impl Iterator<Item = String> {
        self.budgets.iter().filter_map(Standing::warning)
    }
}

impl Allowance {
    pub(crate) fn new(agent: &str, spec: &AgentSpec, workspace: &WorkspaceSpec) -> Self {
        Self {
            agent: agent.to_owned(),
            daily_runs: spec.limits.daily_runs().min(workspace.max_daily_runs()),
            budget: spec.limits.budget.unwrap_or_default(),
            workspace_budget: workspace.budget.unwrap_or_default(),
        }
    }
}
