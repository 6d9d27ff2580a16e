//! Each type of step, as it is typed.

use errand_deliveries::MessageSpec;
use errand_filter::Filter;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::is_default;
use crate::time::{Delay, Length};

/// Each text is Liquid. One that is a single variable keeps that variable's type.
pub type Templates = IndexMap<String, Value>;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "JourneyStep")]
pub struct StepSpec {
    pub id: String,
    #[serde(flatten)]
    pub action: ActionSpec,
    /// For a step with one way out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ActionSpec {
    Agent(AgentStep),
    Context(ContextStep),
    Message(MessageSpec),
    Delay(Delay),
    Decision(Decision),
    AudiencePaths(AudiencePaths),
    ActionPaths(ActionPaths),
    Experiment(Experiment),
    ProfileUpdate(ProfileUpdate),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentStep {
    pub agent: String,
    /// Liquid that follows the agent's own instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub input: Templates,
    #[serde(default, skip_serializing_if = "is_default")]
    pub include: Include,
    /// In place of the agent's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<String>,
    /// The answer's name in the context.
    pub save_as: String,
    /// How long a provider's rate limit is waited out; 1 hour when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_wait: Option<Length>,
}

/// What an agent is shown besides its `input`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AgentInclude")]
pub struct Include {
    #[serde(default, skip_serializing_if = "is_default")]
    pub context: bool,
    /// Whether the person is in each of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<String>,
    /// How many of the latest entries of their timeline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interactions: u8,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextStep {
    pub set: Templates,
    /// A value that does not fit its type is not set.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub types: IndexMap<String, ValueType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ContextType")]
pub enum ValueType {
    String,
    Number,
    Boolean,
    Time,
    Json,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// Only a draft can do without.
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then: Option<String>,
    #[serde(rename = "else", skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<String>,
}

/// A person takes the first path that they match.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AudiencePaths {
    pub paths: Vec<AudiencePath>,
    #[serde(rename = "else", skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AudiencePath {
    pub name: String,
    /// Only a draft can do without.
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A person takes the path of the first thing that they do.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionPaths {
    /// 1 day when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Length>,
    /// Whether they wait out the window instead, and take the highest path that they matched.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ranked: bool,
    pub paths: Vec<ActionPath>,
    #[serde(rename = "else", skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionPath {
    pub name: String,
    pub event: String,
    /// It reads the properties as `event.NAME`.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<Filter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    pub paths: Vec<ExperimentPath>,
    /// The percentage that ends the journey here, and is measured all the same.
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: u8,
    /// How long after this step conversions count; 7 days when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Length>,
    /// The path that everyone takes from now on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub winner: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExperimentPath {
    pub name: String,
    /// A percentage.
    pub share: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileUpdate {
    /// A value that comes out empty leaves its attribute as it is.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub set: Templates,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub increment: IndexMap<String, i32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remove: Vec<String>,
}

impl Include {
    /// The inputs that it adds.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        [
            ("context", self.context),
            ("segments", !self.segments.is_empty()),
            ("interactions", self.interactions > 0),
        ]
        .into_iter()
        .filter_map(|(name, is_included)| is_included.then_some(name))
    }
}

impl ActionSpec {
    /// The key that its templates for values lie under, and those.
    pub(crate) fn templates(&self) -> Option<(&'static str, &Templates)> {
        match self {
            Self::Agent(step) => Some(("input", &step.input)),
            Self::Context(ContextStep { set, .. }) | Self::ProfileUpdate(ProfileUpdate { set, .. }) => {
                Some(("set", set))
            }
            _ => None,
        }
    }

    pub(crate) fn is_same_type(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}
