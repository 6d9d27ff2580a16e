//! What a caller, such as a journey's step, adds to an agent.

use indexmap::IndexMap;

use super::{AgentSpec, GuardSpec, Need};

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
        }
        if self.speaks && spec.output.take().is_some_and(|output| output != "string") {
            (spec.examples, spec.fallback) = (Vec::new(), None);
        }
        if self.speaks || self.output.is_some() {
            spec.guards = spec.guards.into_iter().filter_map(GuardSpec::without_field).collect();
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::Agent;

    #[test]
    fn an_agent_that_speaks_keeps_what_the_guards_of_its_fields_forbid() {
        let guards = json!([{"field": "a", "max_length": 3}, {"field": "a", "max_length": 3, "forbidden_words": ["cheap"]}]);
        let spec = json!({"instructions": "Hi.", "output": {"fields": {"a": "string"}}, "guards": guards});
        let spec = Brief { speaks: true, ..Brief::default() }.apply(serde_json::from_value(spec).unwrap());
        let agent = Agent::compile("a", spec).unwrap();
        assert_eq!(agent.breach(&json!("A long reply")), None);
        assert!(agent.breach(&json!("Cheap")).is_some());
    }
}
