//! The exact checks, a file to each ready-made ruleset. Each is a pure function of a [`Case`].

mod audience;
mod compliance;
mod conditions;
mod copy;
mod links;
mod personalization;
mod setup;
mod structure;

use std::collections::HashSet;

use errand_people::{Medium, ProfileId, Size};
use errand_runs::text::Breach;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Review,
    draft::Draft,
    sample::{Rendering, Sample},
    spec::{RuleSpec, Scope, Severity},
};

/// All that checks look at.
pub(crate) struct Case<'a> {
    pub review: &'a Review,
    pub draft: &'a Draft,
    pub sample: &'a Sample,
    /// How many the workspace has.
    pub profiles: u64,
    /// The custom attributes that any profile has had.
    pub attributes: HashSet<String>,
    /// The audience's size, if any check could turn on it.
    pub reach: Option<Size>,
    pub now: Timestamp,
}

#[derive(Clone, Default)]
pub(crate) struct Flaw {
    /// It holds nothing of a person's.
    pub message: String,
    pub evidence: Option<String>,
    /// Whose message the evidence is from.
    pub profile: Option<ProfileId>,
    /// It may well do no harm, so it is never more than a warning.
    pub is_doubtful: bool,
}

pub(crate) struct Check {
    pub id: &'static str,
    /// What holds when it passes.
    pub title: &'static str,
    description: &'static str,
    pub fix: &'static str,
    pub severity: Severity,
    /// Whether it runs with no set-up, and comes with `use`.
    pub is_built_in: bool,
    pub parameter: Option<Parameter>,
    default_max: Option<u32>,
    look: Look,
}

#[derive(Clone, Copy)]
enum Look {
    Journey(fn(&Case<'_>) -> Vec<Flaw>),
    Anywhere(fn(&Case<'_>, Option<usize>) -> Vec<Flaw>),
    Steps(Kind, fn(&Case<'_>, usize, &RuleSpec) -> Vec<Flaw>),
    /// The first rendering of a message that has the flaw is quoted.
    Renderings(&'static [Medium], fn(&Rendering, &RuleSpec) -> Option<Breach>),
}

#[derive(Clone, Copy)]
enum Kind {
    Any,
    Agent,
    Branch,
    Message(&'static [Medium]),
}

pub(crate) const VALID_DEFINITION: &str = "valid_definition";
const ANY_MEDIUM: &[Medium] = &Medium::ALL;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StandardParameter")]
pub enum Parameter {
    Words,
    Links,
    Max,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "StandardReadyMade")]
pub enum ReadyMade {
    Setup,
    Structure,
    Audience,
    Copy,
    Links,
    Personalization,
    Compliance,
}

impl ReadyMade {
    pub(crate) const ALL: [Self; 7] = [
        Self::Setup,
        Self::Structure,
        Self::Audience,
        Self::Copy,
        Self::Links,
        Self::Personalization,
        Self::Compliance,
    ];

    fn parts(self) -> (&'static str, &'static str, &'static [Check]) {
        match self {
            Self::Setup => ("Set-up", "Whether it can start, and what it uses is ready.", setup::CHECKS),
            Self::Structure => ("Structure", "How steps and paths lead to one another.", structure::CHECKS),
            Self::Audience => {
                ("Audience", "Who can enter, and whether they can be served.", audience::CHECKS)
            }
            Self::Copy => ("Copy", "The words and the length of each message.", copy::CHECKS),
            Self::Links => ("Links", "Where each message leads.", links::CHECKS),
            Self::Personalization => (
                "Personalization",
                "The values that steps read, and what happens without them.",
                personalization::CHECKS,
            ),
            Self::Compliance => ("Compliance", "Opting out, quiet hours and caps.", compliance::CHECKS),
        }
    }

    pub(crate) fn title(self) -> &'static str {
        self.parts().0
    }

    pub(crate) fn checks(self) -> &'static [Check] {
        self.parts().2
    }
}

impl Flaw {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    fn quoting(self, evidence: impl ToString) -> Self {
        Self { evidence: Some(evidence.to_string()), ..self }
    }

    fn when(is_so: bool, message: impl Into<String>) -> Vec<Self> {
        is_so.then(|| Self::new(message)).into_iter().collect()
    }

    fn of(Breach { message, evidence }: Breach, profile: Option<ProfileId>) -> Self {
        Self { profile, ..Self::new(message).quoting(evidence) }
    }
}

impl Case<'_> {
    /// Whether a message aborts for everyone, or fails only on what was guessed.
    fn is_unseen(&self, step: usize) -> bool {
        let is_unseen =
            |it: &Rendering| it.proof.content.is_none() && (it.is_guessed || it.proof.failure.is_none());
        let renderings = &self.sample.renderings[step];
        !renderings.is_empty() && renderings.iter().all(is_unseen)
    }

    fn first_rendering(&self, step: usize, test: impl Fn(&Rendering) -> Option<Breach>) -> Vec<Flaw> {
        let flaw = |rendering: &Rendering| Some(Flaw::of(test(rendering)?, rendering.who.profile()));
        self.sample.renderings[step].iter().find_map(flaw).into_iter().collect()
    }
}

impl Check {
    /// `texts` are its title, its description and its fix.
    const fn new(id: &'static str, severity: Severity, texts: [&'static str; 3], look: Look) -> Self {
        let [title, description, fix] = texts;
        Self {
            id,
            title,
            description,
            fix,
            severity,
            is_built_in: true,
            parameter: None,
            default_max: None,
            look,
        }
    }

    const fn optional(self) -> Self {
        Self { is_built_in: false, ..self }
    }

    const fn taking(self, parameter: Parameter) -> Self {
        Self { parameter: Some(parameter), ..self }
    }

    const fn up_to(self, max: u32) -> Self {
        Self { default_max: Some(max), ..self.taking(Parameter::Max) }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        ReadyMade::ALL.into_iter().flat_map(ReadyMade::checks)
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        Self::all().find(|check| check.id == id)
    }

    pub fn depends_on_audience(&self) -> bool {
        audience::CHECKS.iter().any(|check| check.id == self.id)
    }

    /// The steps that it looks at, and `None` for the journey itself.
    pub fn places(&self, scope: Scope, draft: &Draft) -> Vec<Option<usize>> {
        let is_on =
            |media: &[Medium], step| draft.channel(step).is_some_and(|it| media.contains(&it.medium()));
        let is_about = |place: Option<usize>| match (self.look, place) {
            (Look::Anywhere(_), _) | (Look::Journey(_), None) | (Look::Steps(Kind::Any, _), Some(_)) => true,
            (Look::Journey(_), _) | (_, None) => false,
            (Look::Steps(Kind::Agent, _), Some(step)) => draft.agent(step).is_some(),
            (Look::Steps(Kind::Branch, _), Some(step)) => draft.is_branch(step),
            (Look::Steps(Kind::Message(media), _) | Look::Renderings(media, _), Some(step)) => {
                is_on(media, step)
            }
        };
        let is_whole = scope.holds(draft, None);
        let places = [None].into_iter().chain((0..draft.steps.len()).map(Some));
        places.filter(|&place| is_about(place) && (is_whole || scope.holds(draft, place))).collect()
    }

    pub fn lies_within(&self, scope: Scope, draft: &Draft) -> bool {
        scope == Scope::Journey || self.places(scope, draft) == self.places(Scope::Journey, draft)
    }

    pub fn look(&self, case: &Case<'_>, place: Option<usize>, rule: &RuleSpec) -> Vec<Flaw> {
        match (self.look, place) {
            (Look::Journey(look), _) => look(case),
            (Look::Anywhere(look), _) => look(case, place),
            (Look::Steps(_, look), Some(step)) => look(case, step, rule),
            (Look::Renderings(_, look), Some(step)) => {
                let flaws = case.first_rendering(step, |rendering| look(rendering, rule));
                if flaws.is_empty() && case.is_unseen(step) {
                    let why = "it could not be checked, since the message comes out for nobody in the sample";
                    let first = &case.sample.renderings[step][0];
                    let evidence = first.proof.failure.clone();
                    return vec![Flaw { is_doubtful: true, evidence, ..Flaw::new(why) }];
                }
                flaws
            }
            (_, None) => Vec::new(),
        }
    }
}

/// Every exact check, and the ready-made rulesets that they make up.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StandardCatalogue")]
pub struct Catalogue {
    rulesets: Vec<RulesetInfo>,
    checks: Vec<CheckInfo>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StandardRulesetInfo")]
struct RulesetInfo {
    id: ReadyMade,
    title: &'static str,
    description: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "StandardCheck")]
struct CheckInfo {
    id: &'static str,
    title: &'static str,
    description: &'static str,
    ruleset: ReadyMade,
    severity: Severity,
    /// Whether it runs with no set-up, and comes with `use`. Any other needs its parameter, if it has one.
    built_in: bool,
    parameter: Option<Parameter>,
    default_max: Option<u32>,
}

impl Default for Catalogue {
    fn default() -> Self {
        let (mut rulesets, mut checks) = (Vec::new(), Vec::new());
        for ruleset in ReadyMade::ALL {
            let (title, description, own) = ruleset.parts();
            rulesets.push(RulesetInfo { id: ruleset, title, description });
            for &Check { id, title, description, severity, is_built_in, parameter, default_max, .. } in own {
                checks.push(CheckInfo {
                    id,
                    title,
                    description,
                    ruleset,
                    severity,
                    built_in: is_built_in,
                    parameter,
                    default_max,
                });
            }
        }
        Self { rulesets, checks }
    }
}
