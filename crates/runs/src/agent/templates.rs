//! Agents to start from.

use errand_store::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::AgentSpec;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentTemplate {
    pub id: String,
    pub title: String,
    pub description: String,
    /// Whether the built-in model is too small to do it well.
    pub needs_large_model: bool,
    /// Made up, to try it on.
    pub sample_input: Map<String, Value>,
    pub body: AgentSpec,
}

impl AgentTemplate {
    pub fn all() -> Result<Vec<Self>> {
        serde_saphyr::from_str(include_str!("templates.yaml"))
            .map_err(|error| Error::Invalid(error.to_string()))
    }
}
