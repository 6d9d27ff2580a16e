//! What a journey's step adds to an agent.

use indexmap::IndexMap;

use super::{AgentSpec, Need};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Brief {
    /// Liquid that follows the agent's own instructions.
    pub instructions: Option<String>,
    /// In place of the agent's own.
    pub brand: Option<String>,
    /// With those that the agent requires, the only values that its model is shown.
    pub inputs: Vec<String>,
}

impl Brief {
    pub fn apply(&self, mut spec: AgentSpec) -> AgentSpec {
        if let Some(instructions) = &self.instructions {
            spec.instructions = format!("{}\n\n{instructions}", spec.instructions.trim_end());
        }
        spec.brand = self.brand.clone().or(spec.brand);
        // The agent's order is kept, since its examples have it.
        let mut inputs: IndexMap<_, _> = spec.inputs.unwrap_or_default();
        inputs.retain(|name, need| *need == Need::Required || self.inputs.contains(name));
        for name in &self.inputs {
            inputs.entry(name.clone()).or_insert(Need::Optional);
        }
        AgentSpec { inputs: Some(inputs), ..spec }
    }
}
