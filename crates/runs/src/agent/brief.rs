//! What a caller, such as a journey's step, adds to an agent.

use indexmap::IndexMap;

use super::{AgentSpec, Need};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Brief {
    /// Liquid that follows the agent's own instructions.
    pub instructions: Option<String>,
    /// In place of the agent's own.
    pub brand: Option<String>,
    /// With those that the agent requires, the only values that its model is shown.
    pub inputs: Vec<String>,
    /// Whether the agent is to do without the inputs that it requires.
    pub waives_required: bool,
    /// A JSON Schema, as text, in place of the agent's own. Its examples and fallback go with that.
    pub output: Option<String>,
    /// Whether it answers in plain text, whatever its own output is.
    pub speaks: bool,
    /// Besides its own.
    pub tools: Vec<String>,
    pub knowledge: Vec<String>,
}

impl Brief {
    pub fn apply(&self, mut spec: AgentSpec) -> AgentSpec {
        if let Some(instructions) = &self.instructions {
            spec.instructions = format!("{}\n\n{instructions}", spec.instructions.trim_end());
        }
        spec.brand = self.brand.clone().or(spec.brand);
        if let Some(schema) = &self.output {
            (spec.output, spec.examples, spec.fallback) =
                (serde_json::from_str(schema).ok(), Vec::new(), None);
            // Their fields are gone, and their texts may now be anywhere.
            spec.guards.iter_mut().for_each(|guard| guard.field = None);
        }
        if self.speaks && spec.output.take().is_some_and(|output| output != "string") {
            (spec.examples, spec.fallback) = (Vec::new(), None);
        }
        spec.tools.extend_from_slice(&self.tools);
        spec.knowledge.extend_from_slice(&self.knowledge);
        // The agent's order is kept, since its examples have it.
        let mut inputs: IndexMap<_, _> = spec.inputs.unwrap_or_default();
        inputs.retain(|name, need| {
            (*need == Need::Required && !self.waives_required) || self.inputs.contains(name)
        });
        for name in &self.inputs {
            inputs.entry(name.clone()).or_insert(Need::Optional);
        }
        AgentSpec { inputs: Some(inputs), ..spec }
    }
}
