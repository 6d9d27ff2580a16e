//! The values that steps read, and what happens without them.

use errand_deliveries::{CONTEXT_NAMES, UNSUBSCRIBE_NAMES, is_part_of};
use errand_filter::{Filter, Op};
use errand_journeys::{ActionSpec, Trigger};
use errand_liquid::Template;
use errand_people::Profile;
use errand_runs::text::{Breach, opening, quote};

use super::{ANY_MEDIUM, Case, Check, Flaw, Kind, Look};
use crate::{
    draft::context_name,
    sample::Who,
    spec::{
        RuleSpec,
        Severity::{Fail, Warning},
    },
};

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "unset_context",
        Fail,
        [
            "Context is set before it is read",
            "A context variable that is read before any step sets it.",
            "Set it in an earlier step, or check its spelling.",
        ],
        Look::Steps(Kind::Any, unset_context),
    ),
    Check::new(
        "context_on_some_paths",
        Warning,
        [
            "Context is set on every path",
            "A context variable that only some of the ways to a step set.",
            "Set it on the other paths too.",
        ],
        Look::Steps(Kind::Any, partly_set),
    ),
    Check::new(
        "unknown_property",
        Warning,
        [
            "The entry event has what is read",
            "A context variable that no step sets, and that recent entry events lack.",
            "Check its spelling against the event's properties.",
        ],
        Look::Steps(Kind::Any, |case, step, _| {
            let is_lacking =
                |name: &&str| case.is_in_entry(name) == Some(false) && case.draft.setters(name).is_empty();
            let names = case.names(step).filter(|_| case.has_entry_context()).filter(is_lacking);
            names.map(|name| Flaw::new(format!("no recent entry event has the property {name:?}"))).collect()
        }),
    ),
    Check::new(
        "unguarded_answer",
        Fail,
        [
            "A failed agent stops no message",
            "An agent's output that is printed with neither a fallback nor a `default`.",
            "Give the agent a fallback, or add | default: '…' to the variable.",
        ],
        Look::Steps(Kind::Message(ANY_MEDIUM), unguarded_answers),
    ),
    Check::new(
        "unguarded_branch",
        Warning,
        [
            "Branches allow for a failed agent",
            "A branch on the output of an agent with no fallback, which never tests for a blank.",
            "Give the agent a fallback, or add a path for a blank answer.",
        ],
        Look::Steps(Kind::Branch, unguarded_branch),
    ),
    Check::new(
        "missing_default",
        Warning,
        [
            "Missing data leaves no gap",
            "A value that prints as nothing for someone who lacks it.",
            "Add | default: '…' to the variable.",
        ],
        Look::Steps(Kind::Message(ANY_MEDIUM), missing_defaults),
    ),
    Check::new(
        "unknown_variable",
        Fail,
        [
            "Variables exist",
            "A variable that nothing provides, and so is always empty.",
            "Check its spelling. Custom attributes are under custom_attribute, and the entry's values under context.",
        ],
        Look::Steps(Kind::Any, unknown_variables),
    ),
    Check::new(
        "render_failure",
        Fail,
        [
            "Messages can be rendered",
            "A message that fails to render, or is too long to send.",
            "Mend the template at the place that is named.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, _| {
            let why = rendering
                .proof
                .failure
                .as_ref()
                .filter(|_| !rendering.is_guessed && rendering.who != Who::Blank)?;
            Some(Breach { message: "its delivery would fail".into(), evidence: opening(why) })
        }),
    ),
    Check::new(
        "empty_message",
        Warning,
        [
            "Messages say something",
            "A message that comes out empty, and so is skipped.",
            "Add an else, or a default.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, _| {
            let is_empty = rendering.proof.content.as_ref()?.body.is_empty()
                && !rendering.is_guessed
                && !rendering.is_far_fetched();
            is_empty.then(|| Breach {
                message: "it comes out empty for some people".into(),
                evidence: "\"\"".into(),
            })
        }),
    ),
];

impl Case<'_> {
    fn has_entry_context(&self) -> bool {
        matches!(self.draft.spec.entry, Trigger::Event { .. } | Trigger::Api {})
    }

    /// `None` if that cannot be known.
    fn is_in_entry(&self, name: &str) -> Option<bool> {
        if !self.has_entry_context() {
            return Some(false);
        }
        Some(self.sample.candidates.properties.as_ref()?.contains(name))
    }

    /// Those that a step takes from the context, if anyone reaches it.
    fn names(&self, step: usize) -> impl Iterator<Item = &str> {
        let parts = &self.draft.steps[step];
        // After action paths, this name is that of the event which chose the path.
        let is_of_event = |name: &str| {
            parts
                .variables
                .iter()
                .any(|path| path[0] == "event_properties" && path.get(1).is_some_and(|it| it == name))
        };
        parts.context_names().filter(move |name| self.draft.graph.is_reached[step] && !is_of_event(name))
    }

    /// Where a step's templates first have `written`.
    fn source_of(&self, step: usize, written: &str) -> Option<String> {
        self.draft.steps[step].all().map(Template::source).find_map(|source| {
            let at = source.find(written)?;
            Some(quote(source, at..at + written.len()))
        })
    }

    fn flaw_at(&self, step: usize, written: &str, message: String) -> Flaw {
        let tested = || self.draft.steps[step].fields.iter().find(|field| field.contains(written)).cloned();
        Flaw { evidence: self.source_of(step, written).or_else(tested), ..Flaw::new(message) }
    }
}

fn unset_context(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let draft = case.draft;
    let flaw = |name: &str| {
        if case.is_in_entry(name) == Some(true) || draft.setters_before(name, step).next().is_some() {
            return None;
        }
        // A context step that reads what it sets is changing a value from the entry.
        let changes_it = |&setter: &usize| {
            draft.agent(setter).is_none() && draft.steps[setter].context_names().any(|it| it == name)
        };
        let why = match draft.setters(name).first() {
            _ if !case.has_entry_context() && draft.setters(name).is_empty() => {
                format!("no step sets context.{name}, and this kind of entry brings no context")
            }
            _ if case.has_entry_context() && draft.setters(name).iter().any(changes_it) => return None,
            Some(&setter) => format!("context.{name} is read before the step {:?} sets it", draft.id(setter)),
            None => return misspelt_answer(case, step, name),
        };
        Some(case.flaw_at(step, name, why))
    };
    case.names(step).filter_map(flaw).collect()
}

/// The entry may bring `name`, but what is read of it is a field of an earlier agent's answer.
fn misspelt_answer(case: &Case<'_>, step: usize, name: &str) -> Option<Flaw> {
    let (draft, parts) = (case.draft, &case.draft.steps[step]);
    let read = parts
        .context_paths()
        .filter(|path| path.first().is_some_and(|it| it == name))
        .filter_map(|path| path.get(1));
    let tested = parts
        .fields
        .iter()
        .filter(|field| context_name(field) == Some(name))
        .filter_map(|field| field.split('.').nth(2));
    let fields: Vec<_> = read.map(String::as_str).chain(tested).collect();
    fields.first()?;
    let has_field = |earlier: &usize| {
        let known = draft.agent(*earlier).and_then(|it| it.agent.output.fields());
        draft.graph.precedes(*earlier, step)
            && known.is_some_and(|known| fields.iter().all(|it| known.contains(it)))
    };
    let ActionSpec::Agent(ask) = draft.action((0..draft.steps.len()).find(has_field)?) else { return None };
    let message =
        format!("no step sets context.{name}; the answer with that field is context.{}", ask.save_as);
    Some(Flaw { is_doubtful: true, ..case.flaw_at(step, name, message) })
}

fn partly_set(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let draft = case.draft;
    let is_partly_set = |name: &&str| {
        draft.setters_before(name, step).next().is_some()
            && case.is_in_entry(name) != Some(true)
            && draft.graph.reached_avoiding(|other| draft.setters(name).contains(&other))[step]
    };
    let flaw = |name| {
        case.flaw_at(
            step,
            name,
            format!("people can get here without passing a step that sets context.{name}"),
        )
    };
    case.names(step).filter(is_partly_set).map(flaw).collect()
}

fn unguarded_answers(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (draft, parts) = (case.draft, &case.draft.steps[step]);
    let mut bare = Vec::new();
    for rendering in case.sample.renderings[step].iter().filter(|rendering| rendering.who == Who::Unlucky) {
        bare.extend(
            rendering
                .proof
                .empty
                .iter()
                .map(String::as_str)
                .filter(|it| is_part_of(it, &rendering.unanswered)),
        );
    }
    // In a branch that the sample does not take. A tag that names the answer may well be its guard.
    let is_at_risk = |name: &&str| {
        draft
            .setters_before(name, step)
            .filter_map(|it| draft.agent(it))
            .any(|it| it.agent.spec.fallback.is_none())
            && !parts.tags().any(|[_, markup]| markup.contains(name))
    };
    let at_risk: Vec<_> = parts.context_names().filter(is_at_risk).map(String::from).collect();
    if bare.is_empty() && !at_risk.is_empty() {
        let outputs = parts.all().flat_map(|template| template.source().split("{{").skip(1));
        let outputs =
            outputs.filter_map(|rest| Some(rest.split_once("}}")?.0)).filter(|it| !it.contains("default"));
        bare.extend(
            outputs
                .filter_map(|it| Some(it.split('|').next()?.trim_matches([' ', '-'])))
                .filter(|it| is_part_of(it, &at_risk)),
        );
    }
    let why = |written| format!("{written} is empty if its agent fails, and the message is then not sent");
    bare.into_iter().map(|written| case.flaw_at(step, written, why(written))).collect()
}

fn unguarded_branch(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (draft, filters) = (case.draft, case.draft.spec.steps[step].filters());
    let conditions: Vec<_> =
        filters.iter().filter_map(|(_, filter)| *filter).flat_map(Filter::conditions).collect();
    let flaw = |name: &str| {
        let agent = &draft
            .setters_before(name, step)
            .filter_map(|it| draft.agent(it))
            .find(|it| it.agent.spec.fallback.is_none())?
            .agent;
        let allows_for_it = conditions.iter().any(|it| {
            context_name(it.field()) == Some(name) && matches!(it.op(), Op::IsBlank | Op::IsNotBlank)
        });
        let message =
            format!("if the agent {:?} fails, people are routed on a blank context.{name}", agent.name);
        (!allows_for_it).then(|| case.flaw_at(step, name, message))
    };
    case.names(step).filter_map(flaw).collect()
}

fn missing_defaults(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let keys = |written: &'_ str| -> Vec<String> {
        written
            .split(|c: char| ".[]'\"${} ".contains(c))
            .filter(|key| !key.is_empty())
            .map(String::from)
            .collect()
    };
    let required = case.review.audience.filter().fields();
    let mut flaws = Vec::new();
    for rendering in &case.sample.renderings[step] {
        for written in &rendering.proof.empty {
            let keys = keys(written);
            let is_of_profile = keys.first().is_some_and(|root| Profile::has_variable(root));
            let is_of_entry = is_part_of(written, &keys) && case.is_in_entry(&keys[1]) == Some(true);
            let is_a_gap = match rendering.who {
                Who::Real(_) => is_of_profile || is_of_entry,
                // The audience may let in only those who have it.
                Who::Blank => {
                    is_of_profile
                        && !keys.iter().any(|key| required.iter().any(|field| field.ends_with(key.as_str())))
                }
                Who::Typical | Who::Unlucky => false,
            };
            flaws.extend(is_a_gap.then(|| {
                case.flaw_at(step, written, format!("{written} prints as nothing for someone who lacks it"))
            }));
        }
    }
    flaws
}

fn unknown_variables(case: &Case<'_>, step: usize, _: &RuleSpec) -> Vec<Flaw> {
    let (parts, action) = (&case.draft.steps[step], case.draft.action(step));
    let is_known = |name: &str| {
        Profile::has_variable(name)
            || [CONTEXT_NAMES.as_slice(), &UNSUBSCRIBE_NAMES, &["canvas", "campaign", "content_blocks"]].iter().any(|names| names.contains(&name))
            || matches!(action, ActionSpec::Agent(ask) if ["input", "segments", "interactions"].contains(&name) || ask.input.contains_key(name))
            // A content block may assign it.
            || parts.blocks.iter().any(|block| block.source().contains(name))
    };
    let names =
        parts.templates.iter().flat_map(Template::variables).map(|variable| variable.path[0].as_str());
    names
        .filter(|name| !is_known(name))
        .map(|name| case.flaw_at(step, name, format!("there is no variable {name:?}")))
        .collect()
}
