//! Agents. [`AgentSpec`] is what a person typed; [`Agent`] is compiled and valid, and the engine
//! takes only that.

mod brief;
mod fallback;
mod guard;
mod input;
mod output;
mod schema;
mod spec;
mod templates;
mod truncate;
mod validator;

use errand_liquid::Template;
use errand_model::Message;
use errand_store::Problem;
use serde_json::Value;

pub use self::{
    brief::Brief,
    guard::GuardSpec,
    input::{Binding, Input, Slot},
    output::Output,
    schema::expand as expand_schema,
    spec::{AgentSpec, Example, Limits, Need},
    templates::AgentTemplate,
    validator::Validator,
};
pub(crate) use self::{fallback::Fallback, guard::Guard, output::without_fence, schema::nest as nest_schema};
use crate::{
    packing::MOST_ROWS,
    quantity::{Size, Span},
};

const MOST_INSTRUCTIONS: Size = Size(100_000);
const MOST_INPUT: Size = Size(4_000_000);
const MOST_TOOL_RESULT: Size = Size(500_000);
const MOST_STEPS: u32 = 200;
const MOST_EQUIPMENT: usize = 100;
pub(crate) const LONGEST_TIMEOUT: Span = Span(std::time::Duration::from_secs(3600));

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
    pub(crate) guards: Vec<Guard>,
}

impl Agent {
    pub fn compile(name: &str, spec: AgentSpec) -> Result<Self, Vec<Problem>> {
        let mut problems = out_of_range(name, &spec);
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
        let guards = Guard::compile_all(&spec.guards, &output, &mut problems);
        let breaches = Guard::fallback_faults(&guards, spec.fallback.as_ref()).into_iter();
        problems.extend(breaches.map(|fault| Problem::at(&["fallback"], format!("breaks a guard: {fault}"))));
        if !problems.is_empty() {
            return Err(problems);
        }
        let reads = input::names_read(&instructions).collect();
        Ok(Self { name: name.to_owned(), spec, output, instructions, reads, examples, fallback, guards })
    }

    /// The columns that its answers fill: one for each field, or one named after the agent.
    pub fn columns(&self) -> Vec<&str> {
        self.output.fields().unwrap_or_else(|| vec![&self.name])
    }
}

fn out_of_range(name: &str, spec: &AgentSpec) -> Vec<Problem> {
    let limits = &spec.limits;
    let rules: [(bool, &[&str], String); 13] = [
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
        (
            !(1..=MOST_STEPS).contains(&limits.steps()),
            &["limits", "steps"],
            format!("from 1 to {MOST_STEPS}"),
        ),
        (
            spec.rows_per_call.is_some_and(|rows| !(1..=MOST_ROWS).contains(&rows)),
            &["rows_per_call"],
            format!("from 1 to {MOST_ROWS}"),
        ),
        (limits.repeats() == 0, &["limits", "repeats"], "at least 1".into()),
        (
            limits.tool_result() > MOST_TOOL_RESULT.0,
            &["limits", "tool_result"],
            format!("at most {MOST_TOOL_RESULT}"),
        ),
        (
            spec.team.iter().any(|member| member == name),
            &["team"],
            "an agent cannot be in its own team".into(),
        ),
        (
            spec.equipment().count() > MOST_EQUIPMENT,
            &["tools"],
            format!("at most {MOST_EQUIPMENT}, with knowledge, catalogs and team"),
        ),
        (
            spec.languages.values().any(|text| text.len() > MOST_INSTRUCTIONS.0),
            &["languages"],
            format!("each at most {MOST_INSTRUCTIONS}"),
        ),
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
