//! How steps and paths lead to one another.

use errand_filter::{Condition, Filter, Now, Op};
use errand_journeys::ActionSpec;
use errand_people::Medium;
use serde_json::Value;

use super::{
    Case, Check, Flaw, Kind, Look,
    conditions::{choices, numbers_between, operands, passes, sole_field},
};
use crate::spec::{
    RuleSpec,
    Severity::{Fail, Warning},
};

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "unreachable_step",
        Fail,
        [
            "Every step can be reached",
            "A step that no way from the entry leads to.",
            "Lead a path to it, or delete it.",
        ],
        Look::Steps(Kind::Any, |case, step, _| {
            Flaw::when(!case.draft.graph.is_reached[step], "no way from the entry leads here")
        }),
    ),
    Check::new(
        "open_branch",
        Fail,
        [
            "Every path leads somewhere",
            "A path that names no step, and so drops off the end or into another path.",
            "Name the step that the path goes to, or `end`.",
        ],
        Look::Steps(Kind::Branch, open_paths),
    ),
    Check::new(
        "pointless_branch",
        Warning,
        [
            "Branches make a difference",
            "A branch whose paths all name the same step.",
            "Change where a path goes, or delete the step.",
        ],
        Look::Steps(Kind::Branch, |case, step, _| {
            let (links, action) = (case.draft.spec.steps[step].links(), case.draft.action(step));
            // Action paths also wait, and an experiment also measures.
            let only_routes = matches!(action, ActionSpec::Decision(_) | ActionSpec::AudiencePaths(_));
            let is_alike = links.iter().all(|link| link.to.is_some() && link.to == links[0].to);
            Flaw::when(only_routes && is_alike, "every path goes to the same place")
        }),
    ),
    Check::new(
        "shadowed_path",
        Fail,
        [
            "Every path can be taken",
            "A path whose people all match a path above it.",
            "Put the narrower path first.",
        ],
        Look::Steps(Kind::Branch, shadowed_paths),
    ),
    Check::new(
        "unknown_enum_value",
        Fail,
        [
            "Paths test answers that can occur",
            "A condition on a value outside an agent's enum.",
            "Test one of the agent's values.",
        ],
        Look::Steps(Kind::Branch, unknown_values),
    ),
    Check::new(
        "empty_variant",
        Warning,
        [
            "Every variant gets people",
            "An experiment's path with a share of 0%.",
            "Give it a share, or delete it.",
        ],
        Look::Steps(Kind::Branch, |case, step, _| {
            let ActionSpec::Experiment(experiment) = case.draft.action(step) else { return Vec::new() };
            let empty = experiment.paths.iter().filter(|path| path.share == 0);
            empty.map(|path| Flaw::new(format!("nobody takes the path {:?}", path.name))).collect()
        }),
    ),
    Check::new(
        "trailing_delay",
        Warning,
        [
            "Something follows each delay",
            "A delay that the journey ends on.",
            "Add a step after it, or delete it.",
        ],
        Look::Steps(Kind::Any, |case, step, _| {
            let is_delay = matches!(case.draft.action(step), ActionSpec::Delay(_));
            Flaw::when(
                is_delay && case.draft.graph.ways[step] == [None],
                "people wait here, and then the journey ends",
            )
        }),
    ),
    Check::new(
        "back_to_back",
        Warning,
        [
            "Messages are spaced out",
            "Two messages on one channel with no wait between them.",
            "Put a delay between them, or make them one.",
        ],
        Look::Steps(Kind::Message(&[Medium::Email, Medium::Sms, Medium::Whatsapp, Medium::Push]), crowding),
    ),
    Check::new(
        "unused_answer",
        Warning,
        [
            "Every answer is used",
            "An agent with no tools whose answer no later step reads.",
            "Use the answer, or delete the step.",
        ],
        Look::Steps(Kind::Agent, unused_answer),
    ),
];

fn open_paths(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (draft, links) = (case.draft, case.draft.spec.steps[step].links());
    let ways = &draft.graph.ways[step];
    let flaw = |index: usize| {
        let outcome = links[index].outcome;
        let Some(below) = ways[index] else { return Some(format!("the path {outcome:?} leads nowhere")) };
        let other = (0..ways.len())
            .find(|&other| ways[other] == ways[index] && (other < index || links[other].to.is_some()))?;
        Some(format!(
            "the path {outcome:?} names no step, so it joins {:?} at {:?}",
            links[other].outcome,
            draft.id(below)
        ))
    };
    (0..links.len()).filter(|&index| links[index].to.is_none()).filter_map(flaw).map(Flaw::new).collect()
}

fn shadowed_paths(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    const MOST_PATHS: usize = 8;
    let paths: Vec<_> = match case.draft.action(step) {
        ActionSpec::AudiencePaths(it) => {
            it.paths.iter().filter_map(|it| Some((&it.name, "", Some(it.filter.as_ref()?)))).collect()
        }
        ActionSpec::ActionPaths(it) => {
            it.paths.iter().map(|it| (&it.name, it.event.as_str(), it.filter.as_ref())).collect()
        }
        _ => Vec::new(),
    };
    let flaw = |(index, &(name, event, filter)): (usize, &(&String, &str, Option<&Filter>))| {
        let above: Vec<_> = paths[..index].iter().filter(|path| path.1 == event).map(|path| path.2).collect();
        let is_shadowed = above.iter().any(|other| other.is_none() || *other == filter)
            || filter.is_some_and(|filter| is_covered(case, step, filter, above.into_iter().flatten()));
        let flaw = Flaw::new(format!("everyone who matches {name:?} takes a path above it"));
        is_shadowed.then(|| flaw.quoting(filter.map_or_else(|| event.into(), Filter::to_string)))
    };
    paths.iter().enumerate().take(MOST_PATHS).filter_map(flaw).collect()
}

fn is_covered<'f>(
    case: &Case<'_>,
    step: usize,
    filter: &'f Filter,
    above: impl Iterator<Item = &'f Filter>,
) -> bool {
    let Some(field) = sole_field(filter) else { return false };
    let above: Vec<_> = above.filter(|other| sole_field(other) == Some(field)).collect();
    let numbers = || numbers_between(&[above.as_slice(), &[filter]].concat());
    let Some(mut values) = choices(case.draft, step, field).or_else(numbers) else { return false };
    values.push(Value::Null);
    values.retain(|value| passes(filter, value, case.now));
    !values.is_empty() && values.iter().all(|value| above.iter().any(|other| passes(other, value, case.now)))
}

fn unknown_values(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (filters, mut flaws) = (case.draft.spec.steps[step].filters(), Vec::new());
    for condition in filters.iter().filter_map(|(_, filter)| *filter).flat_map(Filter::conditions) {
        let op = match condition.op() {
            Op::Equals | Op::NotEquals | Op::In | Op::NotIn => Op::Equals,
            Op::Contains | Op::NotContains | Op::ContainsAll => Op::Contains,
            _ => continue,
        };
        let Some(choices) = choices(case.draft, step, condition.field()) else { continue };
        let is_never = |value: &&Value| {
            let test = Condition::new(condition.field(), op, (*value).clone());
            test.is_ok_and(|test| !choices.iter().any(|choice| test.matches(choice, &Now::utc(case.now))))
        };
        if let Some(value) = operands(condition).iter().find(is_never) {
            let known: Vec<_> = choices.iter().take(20).map(Value::to_string).collect();
            let message =
                format!("{} is never {value}; it is one of {}", condition.field(), known.join(", "));
            flaws.push(Flaw::new(message).quoting(Filter::Condition(condition.clone())));
        }
    }
    flaws
}

fn crowding(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (draft, channel) = (case.draft, |step| case.draft.message(step).map(|message| &message.channel));
    let goes_straight_on = |at: usize| {
        matches!(
            draft.action(at),
            ActionSpec::Agent(_) | ActionSpec::Context(_) | ActionSpec::ProfileUpdate(_)
        )
    };
    let leads_here = |first: usize| {
        let chain = std::iter::successors(draft.graph.ways[first][0], |&at| {
            goes_straight_on(at).then(|| draft.graph.ways[at][0])?
        });
        chain.take(draft.steps.len()).any(|at| at == step)
    };
    let before = (0..draft.steps.len())
        .filter(|&first| draft.graph.precedes(first, step) && channel(first) == channel(step));
    let flaw =
        |first| Flaw::new(format!("it is sent straight after {:?}, on the same channel", draft.id(first)));
    before.filter(|&first| leads_here(first)).map(flaw).collect()
}

fn unused_answer(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let draft = case.draft;
    let (ActionSpec::Agent(ask), Some(published)) = (draft.action(step), draft.agent(step)) else {
        return Vec::new();
    };
    let (name, field) = (&ask.save_as, format!("context.{}", ask.save_as));
    let reads = |later: usize| {
        let parts = &draft.steps[later];
        parts.context_paths().any(|path| path.first().is_none_or(|first| first == name))
            || parts.fields.iter().any(|tested| tested.starts_with(&field))
            || matches!(draft.action(later), ActionSpec::Agent(ask) if ask.include.context)
            || draft.agent(later).is_some_and(|it| it.agent.spec.instructions.contains(name))
    };
    let is_used = published.agent.spec.has_tools()
        || draft.spec.exit.filter.iter().flat_map(Filter::fields).any(|tested| tested.starts_with(&field))
        || (0..draft.steps.len()).any(|later| draft.graph.precedes(step, later) && reads(later));
    Flaw::when(!is_used, format!("no later step reads {field}"))
}
