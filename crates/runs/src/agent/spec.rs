//! An agent as a person types it.

use std::time::Duration;

use errand_model::Thinking;
use errand_store::{Conn, Problem, Reference, Result, Spec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Agent, Guard, GuardSpec};
use crate::{
    WorkspaceSpec,
    context::{self, BrandSpec},
    limits::Budget,
    models::ModelName,
    quantity::{Size, Span},
    tools,
};

/// Instructions for a model, what it is given, and what it must answer.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(default)]
    pub model: ModelName,
    /// Tried in order when the model before is unavailable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backup_models: Vec<ModelName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// A brand whose voice and rules come before the instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<String>,
    /// The system prompt, in Liquid. `input.NAME` is a value of the row or request.
    pub instructions: String,
    /// The values that the model is given. The whole row or request when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<IndexMap<String, Need>>,
    /// What it can call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Knowledge sources that it can search.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knowledge: Vec<String>,
    /// Catalogs that it can look items up in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub catalogs: Vec<String>,
    /// Agents that it can hand tasks to. Its instructions are then the base plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub team: Vec<String>,
    /// By a language's code, plain text that follows the instructions when it writes in that one.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub languages: IndexMap<String, String>,
    /// Words that translation leaves as they are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected_terms: Vec<String>,
    /// Inputs with the right answers, shown to the model before the real input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
    /// `string`, `number`, `integer`, `boolean`, `list`, or a JSON Schema in which `fields` is
    /// short for an object of required properties. Plain text when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// The output of a failed run. Its strings are Liquid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Value>,
    /// Rules that every answer must keep to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guards: Vec<GuardSpec>,
    #[serde(default, skip_serializing_if = "Limits::is_default")]
    pub limits: Limits,
    /// `false` stops an identical request from reusing an answer of the last ten minutes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reuse: Option<bool>,
    /// Up to this many catalog rows share one call, which sends the instructions once for all of them. Each row has
    /// a call of its own when absent. Nothing but catalog fields and `enrich` ever shares a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_per_call: Option<u32>,
    /// Whether the log drops each run's input, output and events when it ends. No answer is then reused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub drop_payloads: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// Without it there is no call: a run fails, and a catalog row is skipped.
    Required,
    Optional,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub input: Map<String, Value>,
    pub output: Value,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Runs in one UTC day; 250,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_runs: Option<u64>,
    /// The time of one run's model and tools; when absent, 20s, or 5m in the background.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// Longer input is cut; 25KB when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Size>,
    /// Tokens in one answer, reasoning included; when absent, 4,096 (1,024 on a built-in model), and
    /// four times that with `thinking`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// The model's replies in one run; 20 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u32>,
    /// How often a run may call a tool with the same arguments; 3 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<u32>,
    /// A longer result of a tool is cut; 20KB when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_result: Option<Size>,
}

impl Limits {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn daily_runs(&self) -> u64 {
        self.daily_runs.unwrap_or(250_000)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(20), |span| span.0)
    }

    pub fn input(&self) -> usize {
        self.input.map_or(25_000, |size| size.0)
    }

    pub fn steps(&self) -> u32 {
        self.steps.unwrap_or(20)
    }

    pub fn repeats(&self) -> u32 {
        self.repeats.unwrap_or(3)
    }

    pub fn tool_result(&self) -> usize {
        self.tool_result.map_or(20_000, |size| size.0)
    }
}

impl AgentSpec {
    /// The definitions that its tools come from.
    pub fn equipment(&self) -> impl Iterator<Item = Reference> + Send {
        let lists = [
            ("tools", tools::TOOL, &self.tools),
            ("knowledge", tools::KNOWLEDGE_SOURCE, &self.knowledge),
            ("catalogs", tools::CATALOG, &self.catalogs),
            ("team", Self::KIND, &self.team),
        ];
        let mut all = Vec::new();
        for (field, kind, names) in lists {
            all.extend(names.iter().map(|name| Reference::new(field, kind, name)));
        }
        all.into_iter()
    }

    pub fn has_tools(&self) -> bool {
        ![&self.tools, &self.knowledge, &self.catalogs, &self.team].iter().all(|names| names.is_empty())
    }

    /// A built-in model sets memory aside for the longest answer of each call in its batch.
    pub(crate) fn output_tokens(&self, built_in: bool) -> u32 {
        let thinks = self.thinking.is_some_and(|level| level != Thinking::Minimal);
        self.limits.output_tokens.unwrap_or(if built_in { 1024 } else { 4096 } * if thinks { 4 } else { 1 })
    }
}

impl Spec for AgentSpec {
    const KIND: &'static str = "agent";
    const CAN_PAUSE: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        Agent::compile(name, self.clone()).err().unwrap_or_default()
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        let most = WorkspaceSpec::load(conn).await?.max_daily_runs();
        let message = format!(
            "the workspace allows at most {most}; an admin can raise that in the settings, or with `errand settings set max_daily_runs N`"
        );
        let too_many = self.limits.daily_runs.is_some_and(|runs| runs > most);
        let mut problems = Vec::from_iter(too_many.then(|| Problem::at(&["limits", "daily_runs"], message)));
        if let (Some(brand), Some(fallback)) = (&self.brand, &self.fallback)
            && let Some(published) = BrandSpec::published(conn, brand).await?
            && let Ok(mut agent) = Agent::compile(name, self.clone())
        {
            agent.forbid(published.forbidden_words);
            for fault in Guard::fallback_faults(&agent.guards, Some(fallback)) {
                problems.push(Problem::at(&["fallback"], format!("breaks the brand {brand:?}: {fault}")));
            }
        }
        Ok(problems)
    }

    fn references(&self) -> Vec<Reference> {
        let backups = self.backup_models.iter().filter_map(|model| model.reference("backup_models"));
        let judges = self.guards.iter().filter_map(|guard| guard.model.as_ref()?.reference("guards"));
        let brand = self.brand.iter().map(|brand| Reference::new("brand", BrandSpec::KIND, brand));
        let fallback = self.fallback.iter().flat_map(super::strings).map(|(_, text)| ("fallback", text));
        let templates = fallback.chain([("instructions", self.instructions.as_str())]);
        let looked_up = templates.flat_map(|(field, source)| context::references(field, source));
        self.model
            .reference("model")
            .into_iter()
            .chain(backups)
            .chain(judges)
            .chain(brand)
            .chain(looked_up)
            .chain(self.equipment())
            .collect()
    }
}
