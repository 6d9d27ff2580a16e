//! How steps lead to one another.

use errand_filter::Filter;
use errand_store::Problem;

use super::{ActionSpec, JourneySpec, StepSpec, Trigger};

/// What a link names to end the journey.
pub const END: &str = "end";

/// One way out of a step.
pub struct Link<'a> {
    /// What is recorded of those who take it. Empty for a step's only way.
    pub outcome: &'a str,
    /// Its keys within the step.
    place: Vec<String>,
    /// `None` for the step below.
    pub to: Option<&'a str>,
}

/// The keys of a part of the step at `index`.
pub(super) fn in_step(index: usize, keys: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    ["steps".into(), index.to_string()]
        .into_iter()
        .chain(keys.into_iter().map(|key| key.to_string()))
        .collect()
}

pub(super) fn problem(path: Vec<String>, message: impl Into<String>) -> Problem {
    Problem { path, ..Problem::at(&[], message) }
}

fn in_path(index: usize, key: &str) -> Vec<String> {
    vec!["paths".into(), index.to_string(), key.into()]
}

impl StepSpec {
    pub fn links(&self) -> Vec<Link<'_>> {
        fn link<'a>(outcome: &'a str, key: &str, to: &'a Option<String>) -> Link<'a> {
            Link { outcome, place: vec![key.into()], to: to.as_deref() }
        }
        fn path<'a>((index, (name, to)): (usize, (&'a String, &'a Option<String>))) -> Link<'a> {
            Link { outcome: name, place: in_path(index, "next"), to: to.as_deref() }
        }
        match &self.action {
            ActionSpec::Decision(step) => {
                vec![link("then", "then", &step.then), link("else", "else", &step.otherwise)]
            }
            ActionSpec::AudiencePaths(step) => {
                let paths = step.paths.iter().map(|path| (&path.name, &path.next)).enumerate().map(path);
                paths.chain([link("else", "else", &step.otherwise)]).collect()
            }
            ActionSpec::ActionPaths(step) => {
                let paths = step.paths.iter().map(|path| (&path.name, &path.next)).enumerate().map(path);
                paths.chain([link("else", "else", &step.otherwise)]).collect()
            }
            ActionSpec::Experiment(step) => {
                step.paths.iter().map(|path| (&path.name, &path.next)).enumerate().map(path).collect()
            }
            _ => vec![link("", "next", &self.next)],
        }
    }

    /// The condition of each path that can have one, with its keys within the step.
    pub fn filters(&self) -> Vec<(Vec<String>, Option<&Filter>)> {
        match &self.action {
            ActionSpec::Decision(step) => vec![(vec!["if".into()], step.filter.as_ref())],
            ActionSpec::AudiencePaths(step) => step
                .paths
                .iter()
                .enumerate()
                .map(|(n, path)| (in_path(n, "if"), path.filter.as_ref()))
                .collect(),
            ActionSpec::ActionPaths(step) => step
                .paths
                .iter()
                .enumerate()
                .map(|(n, path)| (in_path(n, "where"), path.filter.as_ref()))
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl JourneySpec {
    pub(crate) fn index_of(&self, step: &str) -> Option<usize> {
        self.steps.iter().position(|other| other.id == step)
    }

    /// The step that a link of the step at `from` leads to; `None` for the end.
    pub fn target(&self, from: usize, link: &Link<'_>) -> Option<usize> {
        match link.to {
            Some(id) => self.index_of(id),
            None => Some(from + 1).filter(|&below| below < self.steps.len()),
        }
    }

    /// For each step, whether one gets there from the step at `start`, or starts there.
    pub(crate) fn reached_from(&self, start: usize) -> Vec<bool> {
        let (mut reached, mut next) = (vec![false; self.steps.len()], vec![start]);
        while let Some(index) = next.pop() {
            if reached.get_mut(index).is_some_and(|reached| !std::mem::replace(reached, true)) {
                next.extend(self.steps[index].links().iter().filter_map(|link| self.target(index, link)));
            }
        }
        reached
    }

    /// Every condition, with its keys.
    pub(super) fn filters(&self) -> Vec<(Vec<String>, &Filter)> {
        let of_event = if let Trigger::Event { filter, .. } = &self.entry { filter.as_ref() } else { None };
        let own = [
            ("entry.where", of_event),
            ("audience", self.audience.as_ref()),
            ("exit.if", self.exit.filter.as_ref()),
        ];
        let own = own.map(|(keys, filter)| (keys.split('.').map(String::from).collect(), filter));
        let of_steps = self.steps.iter().enumerate().flat_map(|(index, step)| {
            step.filters().into_iter().map(move |(keys, filter)| (in_step(index, keys), filter))
        });
        own.into_iter().chain(of_steps).filter_map(|(keys, filter)| Some((keys, filter?))).collect()
    }

    pub(super) fn broken_links(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            for link in step.links() {
                let fault = match (link.to, self.target(index, &link)) {
                    (Some(id), None) if id != END => {
                        let ids: Vec<_> =
                            self.steps.iter().map(|step| step.id.as_str()).chain([END]).collect();
                        format!("there is no step {id:?}; name one of: {}", ids.join(", "))
                    }
                    // Every circle has a link that leads up the list.
                    (_, Some(to)) if to <= index && self.reached_from(to)[index] => {
                        format!("this leads back to {:?}, and nobody may repeat a step", self.steps[to].id)
                    }
                    _ => continue,
                };
                problems.push(problem(in_step(index, link.place), fault));
            }
        }
        problems
    }
}
