//! A workflow: a task that an agent can take a customer through.

use std::fmt::Write;

use errand_deliveries::ChannelSpec;
use errand_people::SegmentSpec;
use errand_runs::{
    agent::Brief,
    context,
    tools::{KNOWLEDGE_SOURCE, TOOL},
};
use errand_store::{Conn, Problem, Reference, Result, Spec, definitions};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const MOST_STEPS: usize = 10;
const LONGEST_STEP: usize = 5000;
const MOST_TOOLS_A_STEP: usize = 10;
const LONGEST_PURPOSE: usize = 1000;
const MOST_ATTRIBUTES: usize = 50;
const MOST_VALUES: usize = 250;
/// Of a text that the agent sets.
const LONGEST_VALUE: usize = 1000;

/// A task that an agent can take a customer through.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkflowSpec {
    #[serde(default)]
    pub state: WorkflowState,
    /// What the agent picks it by.
    pub purpose: String,
    /// Every channel that has an agent when absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    /// The customer must be in all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<String>,
    /// Whether it is only for customers who are known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verified: bool,
    /// What the agent collects. Steps read them as `workflow.NAME`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub attributes: IndexMap<String, WorkflowAttribute>,
    pub steps: Vec<WorkflowStep>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowState {
    /// Only previews use it.
    Draft,
    #[default]
    Active,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkflowStep {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Liquid.
    pub instructions: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Knowledge sources that it can search.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub knowledge: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkflowAttribute {
    #[serde(rename = "type", default)]
    pub kind: WorkflowAttributeType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The only ones that it may have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<AllowedValue>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowAttributeType {
    #[default]
    String,
    Number,
    Integer,
    Boolean,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowedValue {
    pub value: Value,
    /// When it applies, or other words for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

impl WorkflowAttribute {
    fn schema(&self) -> Value {
        let meanings =
            self.values.iter().filter_map(|it| Some(format!("{}: {}", it.value, it.description.as_ref()?)));
        let about: Vec<_> = self.description.clone().into_iter().chain(meanings).collect();
        let mut schema = json!({"type": self.kind, "description": about.join("\n")});
        if !self.values.is_empty() {
            schema["enum"] = self.values.iter().map(|it| it.value.clone()).collect();
        } else if matches!(self.kind, WorkflowAttributeType::String) {
            schema["maxLength"] = LONGEST_VALUE.into();
        }
        schema
    }

    fn fault(&self) -> Option<String> {
        if self.values.len() > MOST_VALUES {
            return Some(format!("at most {MOST_VALUES} values"));
        }
        self.values.iter().enumerate().find_map(|(n, AllowedValue { value, description })| {
            let fits = match self.kind {
                WorkflowAttributeType::String => value.is_string(),
                WorkflowAttributeType::Number => value.is_number(),
                WorkflowAttributeType::Integer => value.is_i64(),
                WorkflowAttributeType::Boolean => value.is_boolean(),
            };
            let is_longer = |text: Option<&str>, most| text.is_some_and(|text| text.chars().count() > most);
            match () {
                () if !fits => Some(format!("{value} is not of the type {}", json!(self.kind))),
                () if self.values[..n].iter().any(|other| other.value == *value) => {
                    Some(format!("{value} is listed twice"))
                }
                () => (is_longer(value.as_str(), 100) || is_longer(description.as_deref(), 250))
                    .then(|| "a value has at most 100 characters, and its description 250".into()),
            }
        })
    }
}

impl WorkflowSpec {
    /// What it adds to an agent. Its steps are all given at once, so that moving on costs no call of the model.
    pub(super) fn brief(&self, name: &str) -> Brief {
        let mut text = format!("You are in the workflow {name}. Take its steps in order, and skip none.");
        for (n, step) in self.steps.iter().enumerate() {
            let title = step.name.as_ref().map(|name| format!(" ({})", name.replace(['{', '}'], "")));
            let _ =
                write!(text, "\n\nStep {}{}: {}", n + 1, title.unwrap_or_default(), step.instructions.trim());
            if !step.tools.is_empty() {
                let _ = write!(text, "\nTools for this step: {}.", step.tools.join(", "));
            }
            if !step.knowledge.is_empty() {
                let _ = write!(text, "\nKnowledge to search in this step: {}.", step.knowledge.join(", "));
            }
        }
        Brief {
            instructions: Some(text),
            tools: self.steps.iter().flat_map(|step| step.tools.clone()).collect(),
            knowledge: self.steps.iter().flat_map(|step| step.knowledge.clone()).collect(),
            ..Brief::default()
        }
    }

    /// The JSON Schema of each attribute.
    pub(super) fn attribute_schemas(&self) -> Map<String, Value> {
        self.attributes.iter().map(|(name, attribute)| (name.clone(), attribute.schema())).collect()
    }
}

impl Spec for WorkflowSpec {
    const KIND: &'static str = "workflow";

    fn check(&self, _name: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut unless = |holds: bool, path: &[&str], fault: String| {
            problems.extend((!holds).then(|| Problem::at(path, fault)));
        };
        let purpose = self.purpose.trim().chars().count();
        unless(purpose > 0, &["purpose"], "say when the agent should use it".into());
        unless(purpose <= LONGEST_PURPOSE, &["purpose"], format!("at most {LONGEST_PURPOSE} characters"));
        unless(
            (1..=MOST_STEPS).contains(&self.steps.len()),
            &["steps"],
            format!("from 1 to {MOST_STEPS} steps"),
        );
        unless(
            self.attributes.len() <= MOST_ATTRIBUTES,
            &["attributes"],
            format!("at most {MOST_ATTRIBUTES}"),
        );
        for (name, attribute) in &self.attributes {
            let fault = definitions::check_name(name).err().or_else(|| attribute.fault());
            unless(fault.is_none(), &["attributes", name], fault.unwrap_or_default());
        }
        let mut unparsed = Vec::new();
        for (n, step) in self.steps.iter().enumerate() {
            let (n, length) = (&*n.to_string(), step.instructions.trim().chars().count());
            let (at, tools) = (&["steps", n, "instructions"], step.tools.len() + step.knowledge.len());
            unless(length > 0, at, "say what to do".into());
            unless(length <= LONGEST_STEP, at, format!("at most {LONGEST_STEP} characters"));
            unless(
                tools <= MOST_TOOLS_A_STEP,
                &["steps", n, "tools"],
                format!("at most {MOST_TOOLS_A_STEP}"),
            );
            match context::parse(at, &step.instructions) {
                Err(problem) => unparsed.push(problem),
                Ok(template) => template.variables().iter().for_each(|variable| {
                    if let [root, name, ..] = &variable.path[..] {
                        let is_known = root != "workflow" || self.attributes.contains_key(name);
                        unless(
                            is_known,
                            at,
                            format!("it reads workflow.{name}, which is no attribute of this workflow"),
                        );
                    }
                }),
            }
        }
        problems.extend(unparsed);
        problems
    }

    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for (n, name) in self.channels.iter().enumerate() {
            if ChannelSpec::published(conn, name).await?.is_some_and(|channel| channel.agent.is_none()) {
                let fault = format!("the channel {name:?} has no agent to answer on it");
                problems.push(Problem::at(&["channels", &n.to_string()], fault));
            }
        }
        Ok(problems)
    }

    /// A copy would compete with its original for the same customers.
    fn become_copy(&mut self) {
        self.state = WorkflowState::Draft;
    }

    fn references(&self) -> Vec<Reference> {
        let channels = self.channels.iter().map(|name| Reference::new("channels", ChannelSpec::KIND, name));
        let segments = self.segments.iter().map(|name| Reference::new("segments", SegmentSpec::KIND, name));
        let mut all: Vec<_> = channels.chain(segments).collect();
        for (n, step) in self.steps.iter().enumerate() {
            let mut add = |field: &str, kind, name: &str| {
                let within = vec![n.to_string(), field.into()];
                all.push(Reference { within, ..Reference::new("steps", kind, name) });
            };
            step.tools.iter().for_each(|name| add("tools", TOOL, name));
            step.knowledge.iter().for_each(|name| add("knowledge", KNOWLEDGE_SOURCE, name));
            for (kind, name) in context::named_in(&step.instructions) {
                add("instructions", kind, &name);
            }
        }
        all
    }
}
