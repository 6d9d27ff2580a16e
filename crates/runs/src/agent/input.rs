//! Which values of a row or request an agent gets, and how the model is shown them.

use std::fmt::Write;

use errand_liquid::Template;
use serde_json::{Map, Value};

use super::{Agent, Fallback, Need, truncate::truncate};
use crate::{Failure, Reason};

/// An agent's inputs matched to the columns of a file or the keys of a request.
#[derive(Debug, Clone)]
pub struct Binding {
    /// Those that the model is shown come first.
    pub slots: Vec<Slot>,
}

#[derive(Debug, Clone)]
pub struct Slot {
    /// The agent's name for it.
    pub name: String,
    /// Its place among the names bound to; `None` if nothing has that name.
    pub source: Option<usize>,
    pub required: bool,
    /// Whether it goes in the input message.
    pub shown: bool,
    /// Whether the instructions read it.
    pub read: bool,
}

/// The values that one run gets. Blank ones are left out.
#[derive(Debug, Clone, Default)]
pub struct Input {
    pub values: Map<String, Value>,
    /// How many, from the first, go in the input message. Only the instructions read the others.
    shown: usize,
    /// The numbers, booleans and times that some of the text stands for, as templates get them.
    typed: Vec<(String, Value)>,
    /// Whether the model is shown the first value alone, as what a person said.
    pub is_speech: bool,
}

impl Agent {
    /// Notes the inputs that `template`, a part of the instructions, reads by name.
    pub(crate) fn note_reads(&mut self, template: &Template) {
        self.reads.extend(names_read(template));
    }

    /// Matches each input to one of `names`: exactly, or else to the only one that differs in case.
    pub fn bind(&self, names: &[&str]) -> Binding {
        self.bind_reading(names, self.reads.iter().cloned())
    }

    fn bind_reading(&self, names: &[&str], reads: impl Iterator<Item = String>) -> Binding {
        let find = |name: &str| {
            names.iter().position(|&candidate| candidate == name).or_else(|| {
                let wanted = name.trim().to_lowercase();
                let mut alike = (0..names.len()).filter(|&n| names[n].trim().to_lowercase() == wanted);
                alike.next().filter(|_| alike.next().is_none())
            })
        };
        let slot = |name: &str, source, required, shown| Slot {
            name: name.to_owned(),
            source,
            required,
            shown,
            read: false,
        };
        let mut slots: Vec<_> = match &self.spec.inputs {
            Some(inputs) => inputs
                .iter()
                .map(|(name, need)| slot(name, find(name), *need == Need::Required, true))
                .collect(),
            None => names.iter().enumerate().map(|(n, name)| slot(name, Some(n), false, true)).collect(),
        };
        for name in reads {
            match slots.iter_mut().find(|slot| slot.name == name) {
                Some(slot) => slot.read = true,
                None => slots.push(Slot { read: true, ..slot(&name, find(&name), false, false) }),
            }
        }
        Binding { slots }
    }

    /// The input of a run that was given a JSON object, and its fault if a required one is blank.
    pub fn select(&self, request: &Map<String, Value>) -> (Input, Option<Failure>) {
        let (names, values): (Vec<_>, Vec<_>) =
            request.iter().map(|(name, value)| (name.as_str(), value)).unzip();
        let for_fallback = self.fallback.iter().flat_map(Fallback::templates).flat_map(names_read);
        let binding = self.bind_reading(&names, self.reads.iter().cloned().chain(for_fallback));
        let input = binding.input(|source| values[source].clone());
        let fault =
            |name| Failure::new(Reason::MissingInput, format!("the required input {name:?} is blank"));
        let fault = binding.missing(&input).map(|slot| fault(&binding.slots[slot].name));
        (input, fault)
    }
}

pub(super) fn names_read(template: &Template) -> impl Iterator<Item = String> {
    template.variables().iter().filter_map(|variable| match variable.path.as_slice() {
        [root, name, ..] if root == "input" => Some(name.clone()),
        [name, ..] if name != "input" => Some(name.clone()),
        _ => None,
    })
}

impl Binding {
    pub fn input(&self, value_of: impl Fn(usize) -> Value) -> Input {
        let mut input = Input { values: Map::with_capacity(self.slots.len()), ..Input::default() };
        for slot in &self.slots {
            if let Some(value) = slot.source.map(&value_of).filter(|value| !is_blank(value)) {
                input.values.insert(slot.name.clone(), value);
                input.shown += usize::from(slot.shown);
            }
        }
        input
    }

    /// Gives templates what a file's text means. The model still gets it as it was written.
    pub fn add_types(&self, input: &mut Input, typed_value_of: impl Fn(usize) -> Value) {
        let typed = self.slots.iter().filter_map(|slot| Some((slot, typed_value_of(slot.source?))));
        let differing = typed
            .filter(|(slot, typed)| input.values.get(&slot.name).is_some_and(|written| written != typed));
        input.typed = differing.map(|(slot, typed)| (slot.name.clone(), typed)).collect();
    }

    /// The slot of the first required input that is blank.
    pub fn missing(&self, input: &Input) -> Option<usize> {
        self.slots.iter().position(|slot| slot.required && !input.values.contains_key(&slot.name))
    }
}

impl Input {
    /// The bytes that count toward the input limit.
    pub(crate) fn size(&self) -> usize {
        lines(&self.values).len()
    }

    /// Feeds `hasher` all that tells this input from another, whatever the order of its columns.
    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        // The number 3 of a workbook is the text 3 of a CSV file.
        let text = |value: &'_ Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut values: Vec<_> = self
            .values
            .iter()
            .enumerate()
            .map(|(n, (name, value))| (name, n < self.shown, text(value)))
            .collect();
        values.sort_unstable();
        hasher.update(&serde_json::to_vec(&values).unwrap_or_default());
    }

    /// A template's variables: `input`, and by their own names the values that it `reads`, as
    /// templates written for Braze expect.
    pub(crate) fn variables(mut self, reads: impl Fn(&String) -> bool) -> Map<String, Value> {
        self.values.extend(self.typed);
        let read = self.values.iter().filter(|(name, _)| reads(name));
        let mut variables: Map<_, _> = read.map(|(name, value)| (name.clone(), value.clone())).collect();
        variables.insert("input".into(), self.values.into());
        variables
    }

    /// Cuts it to `limit` bytes. Returns the user's message and the names of what was cut, or `None`
    /// if it cannot fit.
    pub(crate) fn fit(&mut self, limit: usize) -> Option<(String, Vec<String>)> {
        let message = self.message();
        if self.shown == self.values.len() && message.len() <= limit {
            return Some((message, Vec::new()));
        }
        let cut = truncate(&mut self.values, limit)?;
        Some((if cut.is_empty() { message } else { self.message() }, cut))
    }

    /// The user's message.
    pub fn message(&self) -> String {
        match self.values.values().next().and_then(Value::as_str).filter(|_| self.is_speech) {
            Some(said) => said.to_owned(),
            None => lines(self.values.iter().take(self.shown)),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// `name: value` lines, which small models read far better than JSON. A value's further lines are
/// indented, so that none can pass for another input.
pub(super) fn lines<'a>(values: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let mut message = String::new();
    for (name, value) in values {
        if !message.is_empty() {
            message.push('\n');
        }
        message.extend(name.chars().map(|c| if c.is_control() { ' ' } else { c }));
        message.push_str(": ");
        match value {
            Value::String(text) => {
                for line in text.split_inclusive('\n') {
                    message.push_str(line);
                    message.push_str(if line.ends_with('\n') { "  " } else { "" });
                }
            }
            other => drop(write!(message, "{other}")),
        }
    }
    // Providers refuse an empty message.
    if message.is_empty() { "(no input)".into() } else { message }
}
