//! The faults that show in a journey alone.

use errand_runs::context;
use errand_store::Problem;

use super::{ActionSpec, END, JourneySpec, StepSpec, Trigger, links::in_step};
use crate::{time::Length, values::Values};

pub const MOST_STEPS: usize = 200;
const MOST_PATHS: usize = 8;
const MOST_CONVERSIONS: usize = 4;
const MOST_VALUES: usize = 100;
const MOST_SEGMENTS: usize = 20;
const MOST_INTERACTIONS: u8 = 100;
/// Outcomes that every step can have, or that stand for a way without a name.
const RESERVED: [&str; 4] = ["else", "control", "exited", "removed"];
const NAME: &str = "a name is 1 to 100 letters, digits, '_' and '-'";

#[derive(Default)]
struct Faults(Vec<Problem>);

impl Faults {
    fn unless(&mut self, is_sound: bool, path: &[&str], message: impl Into<String>) {
        self.0.extend((!is_sound).then(|| Problem::at(path, message)));
    }

    fn event(&mut self, name: &str, path: &[&str]) {
        self.unless(!name.trim().is_empty(), path, "name an event");
        self.unless(
            name != "message_sent",
            path,
            "journeys do not hear of this one; conditions can count it",
        );
    }

    fn window(&mut self, length: Option<Length>, path: &[&str], most_days: i64) {
        let is_sound =
            length.is_none_or(|length| (1..=Length::days(most_days).millis()).contains(&length.millis()));
        self.unless(is_sound, path, format!("more than nothing, and at most {most_days} days"));
    }
}

fn is_name(name: &str) -> bool {
    (1..=100).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// Only publishing asks this, so a journey that is stored without either key still runs.
pub(super) fn reentry(spec: &JourneySpec) -> Option<Problem> {
    let repeats = matches!(&spec.entry, Trigger::Schedule(schedule) if schedule.every.is_some());
    let fault = match (spec.reentry.is_some(), spec.once) {
        (true, true) => "leave out either this or `once`",
        (false, false) if repeats => {
            "the schedule repeats, so say whether a person enters each time (`reentry: {}`) or only the first \
             (`once: true`)"
        }
        _ => return None,
    };
    Some(Problem::at(&["reentry"], fault))
}

pub(super) fn problems(spec: &JourneySpec) -> Vec<Problem> {
    let mut faults = Faults::default();
    match &spec.entry {
        Trigger::Event { event, .. } => faults.event(event, &["entry", "event"]),
        Trigger::Segment { segment } => {
            faults.unless(!segment.is_empty(), &["entry", "segment"], "choose a segment")
        }
        Trigger::Schedule(schedule) => {
            faults.0.extend(schedule.fault().map(|(key, fault)| Problem::at(&["entry", key], fault)));
        }
        Trigger::Api {} => {}
    }
    let has_sound_id = spec.api_id.as_ref().is_none_or(|id| (1..=250).contains(&id.trim().len()));
    faults.unless(has_sound_id, &["api_id"], "1 to 250 characters");
    for (index, event) in spec.exit.events.iter().enumerate() {
        faults.event(event, &["exit", "events", &index.to_string()]);
    }
    faults.unless(
        spec.conversions.len() <= MOST_CONVERSIONS,
        &["conversions"],
        format!("at most {MOST_CONVERSIONS}"),
    );
    for (index, goal) in spec.conversions.iter().enumerate() {
        let (is_first, at) =
            (spec.conversions[..index].iter().all(|other| other.event != goal.event), index.to_string());
        faults.event(&goal.event, &["conversions", &at, "event"]);
        faults.unless(is_first, &["conversions", &at, "event"], "this event is a conversion already");
        faults.window(goal.within, &["conversions", &at, "within"], 90);
    }
    faults.unless(!spec.steps.is_empty(), &["steps"], "add a step");
    if spec.steps.len() > MOST_STEPS {
        return vec![Problem::at(&["steps"], format!("at most {MOST_STEPS}"))];
    }
    for (index, step) in spec.steps.iter().enumerate() {
        let mut own = step_faults(spec, step);
        own.unless(spec.index_of(&step.id) == Some(index), &["id"], "another step has this id");
        faults
            .0
            .extend(own.0.into_iter().map(|fault| Problem { path: in_step(index, &fault.path), ..fault }));
    }
    faults.0.extend(spec.broken_links());
    faults.0
}

fn step_faults(spec: &JourneySpec, step: &StepSpec) -> Faults {
    let mut faults = Faults(Values::compile(&step.action).err().unwrap_or_default());
    faults.unless(is_name(&step.id), &["id"], NAME);
    faults.unless(step.id != END, &["id"], "this word ends a journey; choose another");
    if let Some((key, templates)) = step.action.templates() {
        faults.unless(templates.len() <= MOST_VALUES, &[key], format!("at most {MOST_VALUES} values"));
    }
    match &step.action {
        ActionSpec::Agent(ask) => {
            faults.unless(!ask.agent.is_empty(), &["agent"], "choose an agent");
            faults.unless(is_name(&ask.save_as), &["save_as"], NAME);
            faults.0.extend(
                ask.instructions.as_ref().and_then(|text| context::parse(&["instructions"], text).err()),
            );
            faults.window(ask.max_wait, &["max_wait"], 7);
            let (segments, interactions) = (ask.include.segments.len(), ask.include.interactions);
            faults.unless(
                segments <= MOST_SEGMENTS,
                &["include", "segments"],
                format!("at most {MOST_SEGMENTS}"),
            );
            let most = format!("at most {MOST_INTERACTIONS}");
            faults.unless(interactions <= MOST_INTERACTIONS, &["include", "interactions"], most);
            for name in ask.include.names() {
                faults.unless(
                    !ask.input.contains_key(name),
                    &["input", name],
                    "what is included has this name",
                );
            }
        }
        ActionSpec::Context(step) => {
            faults.unless(!step.set.is_empty(), &["set"], "add a value");
            step.set.keys().for_each(|name| faults.unless(is_name(name), &["set", name], NAME));
            for name in step.types.keys() {
                faults.unless(step.set.contains_key(name), &["types", name], "no value has this name");
            }
        }
        ActionSpec::Message(message) => faults.0.extend(message.check()),
        ActionSpec::Delay(delay) => faults.0.extend(delay.fault().map(|fault| Problem::at(&["for"], fault))),
        ActionSpec::ProfileUpdate(update) => {
            let names: Vec<_> =
                update.set.keys().chain(update.increment.keys()).chain(&update.remove).collect();
            faults.unless(!names.is_empty(), &["set"], "set, count or remove an attribute");
            for (index, name) in names.iter().enumerate().take(3 * MOST_VALUES) {
                faults.unless(!names[..index].contains(name), &[], format!("{name:?} is changed twice"));
            }
        }
        _ => branch_faults(spec, step, &mut faults),
    }
    faults
}

fn branch_faults(spec: &JourneySpec, step: &StepSpec, faults: &mut Faults) {
    faults.unless(step.next.is_none(), &["next"], "this step has several ways out; give each its own");
    let names: Vec<_> = match &step.action {
        ActionSpec::AudiencePaths(step) => step.paths.iter().map(|path| &path.name).collect(),
        ActionSpec::ActionPaths(step) => {
            faults.window(step.window, &["window"], 90);
            for (index, path) in step.paths.iter().enumerate() {
                faults.event(&path.event, &["paths", &index.to_string(), "event"]);
            }
            step.paths.iter().map(|path| &path.name).collect()
        }
        ActionSpec::Experiment(step) => {
            let total =
                step.paths.iter().map(|path| u32::from(path.share)).sum::<u32>() + u32::from(step.control);
            faults.unless(total == 100, &["paths"], format!("the shares add up to {total}%, not 100%"));
            faults.unless(
                !spec.conversions.is_empty(),
                &[],
                "an experiment needs a conversion to be judged by",
            );
            faults.window(step.window, &["window"], 90);
            let names: Vec<_> = step.paths.iter().map(|path| &path.name).collect();
            faults.unless(
                step.winner.iter().all(|winner| names.contains(&winner)),
                &["winner"],
                "no path has this name",
            );
            names
        }
        _ => Vec::new(),
    };
    let has_paths = matches!(step.action, ActionSpec::Decision(_)) || (1..=MOST_PATHS).contains(&names.len());
    faults.unless(has_paths, &["paths"], format!("1 to {MOST_PATHS} paths"));
    for (index, name) in names.iter().enumerate().take(MOST_PATHS) {
        let path = ["paths", &index.to_string(), "name"];
        let is_plain = (1..=100).contains(&name.trim().len()) && !name.contains(char::is_control);
        faults.unless(is_plain, &path, "1 to 100 characters, on one line");
        faults.unless(!names[..index].contains(name), &path, "another path has this name");
        faults.unless(
            !RESERVED.contains(&name.as_str()),
            &path,
            "this word has a meaning here; choose another",
        );
    }
    if !matches!(step.action, ActionSpec::ActionPaths(_)) {
        let unset = step.filters().into_iter().filter(|(_, filter)| filter.is_none());
        faults.0.extend(unset.map(|(path, _)| super::links::problem(path, "set a condition")));
    }
}
