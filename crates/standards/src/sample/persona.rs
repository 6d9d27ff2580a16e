//! Those whom messages are rendered for: real people, and stand-ins for what a sample may miss.

use errand_people::{Profile, ProfileId, attributes::STANDARD};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Known, guess};
use crate::draft::Draft;

/// Each has other answers from the agents, and takes other ways where several steps set one name.
const TYPICAL: usize = 3;
/// The guesses at a value that is compared.
const NUMBERS: [i64; TYPICAL] = [1000, 0, 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Who {
    /// Has every attribute, each as its name in brackets.
    Typical,
    /// Has none.
    Blank,
    /// Is typical, but every agent fails for them.
    Unlucky,
    Real(ProfileId),
}

pub(super) struct Persona {
    pub who: Who,
    pub profile: Profile,
    /// What templates read of the profile.
    pub variables: Map<String, Value>,
    /// What they enter with, if that is known.
    pub entry: Option<Map<String, Value>>,
    pub variation: usize,
    /// By step, what it has added to their context.
    pub set: Vec<Vec<(String, Known)>>,
}

impl Who {
    pub fn profile(self) -> Option<ProfileId> {
        if let Self::Real(id) = self { Some(id) } else { None }
    }
}

impl Persona {
    pub fn new(draft: &Draft, who: Who, profile: Profile, variation: usize) -> Self {
        let set = vec![Vec::new(); draft.steps.len()];
        Self { who, variables: profile.variables(), profile, entry: None, variation, set }
    }

    /// They come before real people, so that evidence quotes nobody where it need not.
    pub fn stand_ins(draft: &Draft, now: Timestamp) -> Vec<Self> {
        let mut blank = Profile::new(ProfileId(0), now);
        blank.external_id = Some("sample".into());
        let mut typical = blank.clone();
        typical.attributes.extend(STANDARD.map(|(attribute, variable)| (attribute.into(), guess(variable))));
        for step in &draft.steps {
            for path in step.variables.iter().filter(|path| path[0] == "custom_attribute") {
                guess_at(&mut typical.attributes, &path[1..], step.compares(path).then_some(NUMBERS[0]));
            }
        }
        let others = [(Who::Blank, blank), (Who::Unlucky, typical.clone())];
        let typical =
            (0..TYPICAL).map(|variation| Self::new(draft, Who::Typical, typical.clone(), variation));
        typical.chain(others.map(|(who, profile)| Self::new(draft, who, profile, 0))).collect()
    }

    /// The part of their context that a step reads, and whether any of it is a guess.
    pub fn context(&self, draft: &Draft, step: usize) -> (Map<String, Value>, bool) {
        let (mut context, mut is_guessed) = (Map::new(), false);
        for path in draft.steps[step].context_paths() {
            let Some(name) = path.first() else {
                is_guessed = true;
                continue;
            };
            let setters: Vec<_> = draft.setters_before(name, step).collect();
            // Of those on one way, the last is what counts.
            let is_last =
                |setter: &&usize| !setters.iter().any(|&other| draft.graph.precedes(**setter, other));
            let last = setters.iter().filter(is_last).cycle().nth(self.variation);
            let set = last.and_then(|&setter| self.set[setter].iter().find(|(set, _)| set == name));
            match (set, &self.entry) {
                (Some((_, known)), _) => {
                    is_guessed |= known.is_guessed;
                    context.entry(name).or_insert_with(|| known.value.clone());
                }
                (None, Some(entry)) => context
                    .extend(entry.get(name).filter(|it| !it.is_null()).map(|it| (name.clone(), it.clone()))),
                (None, None) => {
                    is_guessed = true;
                    guess_at(
                        &mut context,
                        path,
                        draft.steps[step].compares(path).then_some(NUMBERS[self.variation % TYPICAL]),
                    );
                }
            }
        }
        let reads_profile = || draft.steps[step].variables.iter().any(|path| Profile::has_variable(&path[0]));
        (context, is_guessed || (matches!(self.who, Who::Typical | Who::Unlucky) && reads_profile()))
    }
}

fn guess_at(values: &mut Map<String, Value>, path: &[String], number: Option<i64>) {
    let Some((name, rest)) = path.split_first() else { return };
    let place = values.entry(name).or_insert_with(|| guess(name));
    if !rest.is_empty() {
        let mut within = place.as_object_mut().map(std::mem::take).unwrap_or_default();
        guess_at(&mut within, rest, number);
        *place = within.into();
    } else if let Some(number) = number {
        *place = number.into();
    }
}
