//! The variables that a template sets, and the trail of those that turned out empty.

use std::collections::{BTreeMap, BTreeSet};

use crate::value::Value;

#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Loop variables and `include` arguments, innermost last. They hide assigned names.
    pub bound: Vec<(&'a str, Value<'a>)>,
    pub assigned: BTreeMap<&'a str, Assigned<'a>>,
    pub counters: BTreeMap<&'a str, i128>,
    pub cycles: BTreeMap<String, usize>,
    /// Where each loop stopped, for `offset: continue`.
    pub offsets: BTreeMap<&'a str, usize>,
    pub forloop: Value<'a>,
    pub last_changed: Option<String>,
    /// Inside `render`, where `include` is not allowed.
    pub isolated: bool,
}

pub(super) struct Assigned<'a> {
    pub value: Value<'a>,
    /// The empty data that went into the value. It counts once the value is printed.
    pub gaps: Vec<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn assign(&mut self, name: &'a str, value: Value<'a>) {
        self.assigned.insert(name, Assigned { value, gaps: Vec::new() });
    }

    pub fn get(&self, name: &str) -> Option<(Value<'a>, &[&'a str])> {
        if let Some((_, value)) = self.bound.iter().rfind(|(bound, _)| *bound == name) {
            return Some((value.clone(), &[]));
        }
        if let Some(Assigned { value, gaps }) = self.assigned.get(name) {
            return Some((value.clone(), gaps));
        }
        self.counters.get(name).map(|count| (Value::int(*count), &[][..]))
    }
}

/// The empty data variables met so far, as written. Whatever reads a value without printing it
/// takes its own entries off again, so those left at the end were printed.
#[derive(Default)]
pub(super) struct Gaps<'a>(pub Vec<&'a str>);

impl<'a> Gaps<'a> {
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    /// Removes the entries since `mark`, and gives them without repeats.
    pub fn take(&mut self, mark: usize) -> Vec<&'a str> {
        let mut seen = BTreeSet::new();
        self.0.drain(mark..).filter(|gap| seen.insert(*gap)).collect()
    }

    pub fn finish(mut self) -> Vec<String> {
        self.take(0).into_iter().map(str::to_owned).collect()
    }
}
