//! Agents. [`AgentSpec`] is what a person typed; [`Agent`] is compiled and valid, and the engine
//! takes only that.

mod brief;
mod fallback;
mod input;
mod output;
mod schema;
mod spec;
mod templates;
mod truncate;

use errand_liquid::Template;
use errand_model::Message;
use errand_store::Problem;
use serde_json::Value;

pub(crate) use self::fallback::Fallback;
pub use self::{
    brief::Brief,
    input::{Binding, Input, Slot},
    output::Output,
    spec::{AgentSpec, Example, Limits, Need},
    templates::AgentTemplate,
};
use crate::quantity::{Size, Span};

const MOST_INSTRUCTIONS: Size = Size(100_000);
const MOST_INPUT: Size = Size(4_000_000);
const LONGEST_TIMEOUT: Span = Span(std::time::Duration::from_secs(3600));

pub struct Agent {
    pub name: String,
    pub spec: AgentSpec,
    pub output: Output,
    pub(crate) instructions: Template,
    /// The inputs that the instructions read by name, selected or not.
    pub(crate) reads: Vec<String>,
    /// Pairs of a user's message and the right answer.
    pub(crate) examples: Vec<Message>,
    pub(crate) fallback: Option<Fallback>,
}

impl Agent {
    pub fn compile(name: &str, spec: AgentSpec) -> Result<Self, Vec<Problem>> {
        let mut problems = out_of_range(&spec);
        let instructions =
            crate::context::parse(&["instructions"], &spec.instructions).map_err(|p| problems.push(p));
        let output = Output::compile(spec.output.as_ref()).map_err(|problem| problems.push(problem));
        let (Ok(instructions), Ok(output)) = (instructions, output) else { return Err(problems) };

        let mut examples = Vec::new();
        for (index, example) in spec.examples.iter().enumerate() {
            if let Err(fault) = output.check(&example.output) {
                problems.push(Problem::at(&["examples", &index.to_string(), "output"], fault));
            }
            examples.push(Message::user(input::lines(&example.input)));
            examples.push(Message::assistant(output.as_answer(&example.output)));
        }
        let fallback = spec.fallback.as_ref().map(|value| Fallback::compile(value, &output));
        let fallback = fallback.transpose().unwrap_or_else(|problem| {
            problems.push(problem);
            None
        });
        if !problems.is_empty() {
            return Err(problems);
        }
        let reads = input::names_read(&instructions).collect();
        Ok(Self { name: name.to_owned(), spec, output, instructions, reads, examples, fallback })
    }

    /// The columns that its answers fill: one for each field, or one named after the agent.
    pub fn columns(&self) -> Vec<&str> {
        self.output.fields().unwrap_or_else(|| vec![&self.name])
    }
}

fn out_of_range(spec: &AgentSpec) -> Vec<Problem> {
    let limits = &spec.limits;
    let rules: [(bool, &[&str], String); 6] = [
        (spec.instructions.trim().is_empty(), &["instructions"], "say what the agent should do".into()),
        (
            spec.instructions.len() > MOST_INSTRUCTIONS.0,
            &["instructions"],
            format!("at most {MOST_INSTRUCTIONS}"),
        ),
        (spec.temperature.is_some_and(|t| !(0.0..=2.0).contains(&t)), &["temperature"], "from 0 to 2".into()),
        (limits.timeout() > LONGEST_TIMEOUT.0, &["limits", "timeout"], format!("at most {LONGEST_TIMEOUT}")),
        (limits.input() > MOST_INPUT.0, &["limits", "input"], format!("at most {MOST_INPUT}")),
        (limits.output_tokens == Some(0), &["limits", "output_tokens"], "at least 1".into()),
    ];
    rules.into_iter().filter(|rule| rule.0).map(|(_, path, message)| Problem::at(path, message)).collect()
}

/// Every string within `value`, with its JSON pointer.
pub fn strings(value: &Value) -> Vec<(String, &str)> {
    fn within<'a>(step: &str, value: &'a Value) -> impl Iterator<Item = (String, &'a str)> + use<'a> {
        let step = step.replace('~', "~0").replace('/', "~1");
        strings(value).into_iter().map(move |(pointer, text)| (format!("/{step}{pointer}"), text))
    }
    match value {
        Value::String(text) => vec![(String::new(), text)],
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(n, item)| within(&n.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().flat_map(|(name, field)| within(name, field)).collect(),
        _ => Vec::new(),
    }
}
