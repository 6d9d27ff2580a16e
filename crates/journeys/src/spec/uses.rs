//! The definitions that a journey uses, and the faults that show only beside them.

use std::collections::HashMap;

use errand_deliveries::ChannelSpec;
use errand_liquid::Template;
use errand_people::{Audience, GroupSpec, SegmentSpec};
use errand_runs::{
    agent::{Agent, AgentSpec, Need, strings},
    context::{self, BrandSpec},
};
use errand_store::{Conn, Error, Problem, Reference, Result, Spec, definitions::Key};

use super::{
    ActionSpec, JourneySpec, StepSpec, Trigger,
    links::{in_step, problem},
};

impl StepSpec {
    /// Each piece of Liquid, with its keys within the step.
    pub fn texts(&self) -> Vec<(Vec<&str>, &str)> {
        let own = match &self.action {
            ActionSpec::Agent(step) => vec![("instructions", step.instructions.as_ref())],
            ActionSpec::Delay(delay) => vec![("until", delay.until.as_ref())],
            ActionSpec::Message(message) => {
                let parts = [("subject", &message.subject), ("text", &message.text), ("link", &message.link)];
                let variables =
                    message.content_variables.values().map(|text| ("content_variables", Some(text)));
                let parts = parts.map(|(key, text)| (key, text.as_ref())).into_iter().chain(variables);
                parts.chain([("body", Some(&message.body))]).collect()
            }
            _ => Vec::new(),
        };
        let values = self.action.templates().into_iter().flat_map(|(key, templates)| {
            templates.iter().flat_map(move |(name, value)| {
                strings(value).into_iter().map(move |(_, text)| (vec![key, name], text))
            })
        });
        own.into_iter().filter_map(|(key, text)| Some((vec![key], text?.as_str()))).chain(values).collect()
    }
}

pub(super) fn references(spec: &JourneySpec) -> Vec<Reference> {
    let mut all = Vec::new();
    let mut add = |mut path: Vec<String>, kind: &str, name: &str| {
        let field =
            ["entry", "audience", "exit"].into_iter().find(|field| *field == path[0]).unwrap_or("steps");
        let reference = Reference { within: path.split_off(1), ..Reference::new(field, kind, name) };
        // A name that is still to be chosen is a fault that a draft may have.
        all.extend((!name.is_empty()).then_some(reference));
    };
    if let Trigger::Segment { segment } = &spec.entry {
        add(vec!["entry".into(), "segment".into()], SegmentSpec::KIND, segment);
    }
    for (path, filter) in spec.filters() {
        Audience::segments_in(filter).iter().for_each(|name| add(path.clone(), SegmentSpec::KIND, name));
    }
    for (index, step) in spec.steps.iter().enumerate() {
        let mut add = |keys: &[&str], kind: &str, name: &str| add(in_step(index, keys), kind, name);
        for (keys, text) in step.texts() {
            context::named_in(text).iter().for_each(|(kind, name)| add(&keys, kind, name));
        }
        match &step.action {
            ActionSpec::Agent(step) => {
                add(&["agent"], AgentSpec::KIND, &step.agent);
                step.brand.iter().for_each(|brand| add(&["brand"], BrandSpec::KIND, brand));
                step.include
                    .segments
                    .iter()
                    .for_each(|name| add(&["include", "segments"], SegmentSpec::KIND, name));
            }
            ActionSpec::Message(message) => {
                add(&["channel"], ChannelSpec::KIND, &message.channel);
                message.group.iter().for_each(|group| add(&["group"], GroupSpec::KIND, group));
            }
            _ => {}
        }
    }
    all
}

pub(super) async fn problems(spec: &JourneySpec, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
    let mut problems = Vec::from_iter(taken_id(spec, conn, name).await?);
    'filters: for (path, filter) in spec.filters() {
        for segment in Audience::segments_in(filter) {
            // Its reference says so.
            if SegmentSpec::published(conn, &segment).await?.is_none() {
                continue 'filters;
            }
        }
        match Audience::compile(conn, filter).await {
            Err(Error::Invalid(fault)) => problems.push(problem(path, fault)),
            compiled => drop(compiled?),
        }
    }
    let mut answers = Answers::default();
    let (mut channels, mut groups, mut agents) = (HashMap::new(), HashMap::new(), HashMap::new());
    for (index, step) in spec.steps.iter().enumerate() {
        match &step.action {
            ActionSpec::Message(message) => {
                // A name that is unknown is left to its reference.
                let Some(channel) = once(conn, &mut channels, &message.channel, |it: ChannelSpec| it).await?
                else {
                    continue;
                };
                let group = match &message.group {
                    Some(group) => once(conn, &mut groups, group, |it: GroupSpec| it).await?,
                    None => None,
                };
                let faults = message.check_beside(channel, group).into_iter();
                problems.extend(faults.map(|fault| Problem { path: in_step(index, &fault.path), ..fault }));
            }
            ActionSpec::Agent(step) => {
                let compile = |spec| Agent::compile(&step.agent, spec).ok();
                let agent = once(conn, &mut agents, &step.agent, compile).await?.and_then(Option::as_ref);
                for (name, need) in agent.iter().flat_map(|agent| &agent.spec.inputs).flatten() {
                    let is_given =
                        step.input.contains_key(name) || step.include.names().any(|other| other == name);
                    if *need == Need::Required && !is_given {
                        let fault = format!("the agent {:?} requires the input {name:?}", step.agent);
                        problems.push(problem(in_step(index, ["input"]), fault));
                    }
                }
                answers.add(&step.save_as, agent.and_then(fields_of));
            }
            ActionSpec::Context(step) => step.set.keys().for_each(|name| answers.add(name, None)),
            _ => {}
        }
    }
    problems.extend(answers.misreadings(spec));
    Ok(problems)
}

/// A published definition, read and prepared once however many steps name it.
async fn once<'k, S: Spec, T>(
    conn: &mut Conn,
    known: &'k mut HashMap<String, Option<T>>,
    name: &str,
    prepare: impl FnOnce(S) -> T,
) -> Result<Option<&'k T>> {
    if !known.contains_key(name) {
        known.insert(name.into(), S::published(conn, name).await?.map(prepare));
    }
    Ok(known.get(name).and_then(Option::as_ref))
}

async fn taken_id(spec: &JourneySpec, conn: &mut Conn, name: &str) -> Result<Option<Problem>> {
    let ids = [Some(name), spec.api_id.as_deref()];
    for head in errand_store::definitions::list(conn).await? {
        let Key { kind, name: other } = &head.key;
        if kind == JourneySpec::KIND
            && other != name
            && let Some(theirs) = JourneySpec::published(conn, other).await?
            && [Some(other.as_str()), theirs.api_id.as_deref()]
                .iter()
                .any(|id| id.is_some() && ids.contains(id))
        {
            return Ok(Some(Problem::at(&["api_id"], format!("the journey {other:?} has this id or name"))));
        }
    }
    Ok(None)
}

/// What can be read of its answers, if that is known: nothing, of one that is no object.
fn fields_of(agent: &Agent) -> Option<Vec<String>> {
    match agent.output.fields() {
        Some(fields) => Some(fields.into_iter().map(String::from).collect()),
        None => agent.output.schema()["type"].as_str().is_some_and(|kind| kind != "object").then(Vec::new),
    }
}

/// The fields of each value that steps keep in the context; `None` if it can have any.
#[derive(Default)]
struct Answers<'a>(HashMap<&'a str, Option<Vec<String>>>);

impl<'a> Answers<'a> {
    fn add(&mut self, name: &'a str, fields: Option<Vec<String>>) {
        let known = self.0.entry(name).or_insert(Some(Vec::new()));
        *known = known.take().zip(fields).map(|(some, more)| [some, more].concat());
    }

    fn misreadings(&self, spec: &JourneySpec) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (path, filter) in spec.filters() {
            let faults = filter.fields().into_iter().filter_map(|field| self.fault(field.split('.')));
            problems.extend(faults.map(|fault| problem(path.clone(), fault)));
        }
        for (index, step) in spec.steps.iter().enumerate() {
            for (keys, text) in step.texts() {
                for variable in Template::parse(text).iter().flat_map(Template::variables) {
                    let fault = self.fault(variable.path.iter().map(String::as_str));
                    problems.extend(fault.map(|fault| problem(in_step(index, &keys), fault)));
                }
            }
        }
        problems
    }

    fn fault<'k>(&self, mut keys: impl Iterator<Item = &'k str>) -> Option<String> {
        let (root, name, field) = (keys.next()?, keys.next()?, keys.next()?);
        let fields = self.0.get(name).filter(|_| root == "context")?.as_ref()?;
        let is_of_any_list = ["size", "first", "last"].contains(&field) || field.parse::<usize>().is_ok();
        (!is_of_any_list && !fields.iter().any(|known| known == field)).then(|| {
            let has = if fields.is_empty() { "none".into() } else { fields.join(", ") };
            format!("the answer in context.{name} has no field {field:?}; it has: {has}")
        })
    }
}
