//! Guards: rules that an agent's output must keep to before anyone gets it.

use std::sync::Arc;

use errand_model::Sink;
use errand_store::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::{Agent, Output, strings};
use crate::{
    Assignment, Failure,
    models::ModelName,
    text::{Breach, Checker, MOST_ENTRIES, TextChecks, check_words},
};

const MOST_GUARDS: usize = 20;
const LONGEST_RULE: usize = 2000;

/// Output that breaks it gets one repair, and then the run fails to its fallback.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AgentGuard")]
pub struct GuardSpec {
    /// The output field whose texts it covers. Every text in the output when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(flatten)]
    pub checks: TextChecks,
    /// In plain language. Each answer is then judged by a run of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// What judges the rule; the agent's own model when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
}

pub(crate) struct Guard {
    pub spec: GuardSpec,
    checker: Checker,
    /// Whole texts that it passes over.
    exempt: Vec<String>,
    /// Loaded at its first use, with why its model cannot be called, if so.
    pub judge: OnceCell<(Arc<Assignment>, Option<Failure>)>,
}

impl GuardSpec {
    /// For an output that lacks its field. What that must not say holds for any text; its length and form do not.
    pub(super) fn without_field(self) -> Option<Self> {
        if self.field.is_none() {
            return Some(self);
        }
        let checks = self.prohibitions();
        (self.rule.is_some() || !checks.is_empty()).then_some(Self { field: None, checks, ..self })
    }

    pub(crate) fn prohibitions(&self) -> TextChecks {
        let TextChecks { forbidden_words, allowed_links, .. } = self.checks.clone();
        TextChecks { forbidden_words, allowed_links, ..TextChecks::default() }
    }
}

impl Guard {
    pub(super) fn compile_all(
        specs: &[GuardSpec],
        output: &Output,
        problems: &mut Vec<Problem>,
    ) -> Vec<Self> {
        if specs.len() > MOST_GUARDS {
            problems.push(Problem::at(&["guards"], format!("at most {MOST_GUARDS}")));
            return Vec::new();
        }
        let compile = |(index, spec): (usize, &GuardSpec)| {
            let locate = |mut problem: Problem| {
                problem.path.splice(..0, ["guards".into(), index.to_string()]);
                problems.push(problem);
            };
            Self::compile(spec, output).map_err(locate).ok()
        };
        specs.iter().enumerate().filter_map(compile).collect()
    }

    fn compile(spec: &GuardSpec, output: &Output) -> Result<Self, Problem> {
        let fields = output.fields().unwrap_or_default();
        match spec {
            GuardSpec { field: Some(field), .. } if !fields.contains(&field.as_str()) => {
                let has = if fields.is_empty() { "none".into() } else { fields.join(", ") };
                Err(Problem::at(&["field"], format!("the output has no field {field:?}; it has: {has}")))
            }
            GuardSpec { rule: Some(rule), .. } if rule.trim().is_empty() || rule.len() > LONGEST_RULE => {
                Err(Problem::at(&["rule"], format!("1 to {LONGEST_RULE} characters")))
            }
            GuardSpec { rule: None, model: Some(_), .. } => {
                Err(Problem::at(&["model"], "only a rule needs a model"))
            }
            GuardSpec { rule: None, checks, .. } if checks.is_empty() => {
                Err(Problem::at(&[], "give a length, words, a pattern, allowed links or a rule"))
            }
            _ => Ok(Self {
                spec: spec.clone(),
                checker: spec.checks.compile()?,
                exempt: Vec::new(),
                judge: OnceCell::new(),
            }),
        }
    }

    pub fn covered<'v>(&self, output: &'v Value) -> &'v Value {
        self.spec.field.as_ref().map_or(output, |field| &output[field])
    }

    fn holds_for(&self, text: &str) -> bool {
        !self.exempt.iter().any(|exempt| exempt == text)
    }

    /// What is wrong with a fallback as it is typed. Its Liquid is held to the guards once it is rendered.
    pub(super) fn fallback_faults(guards: &[Self], fallback: Option<&Value>) -> Vec<String> {
        let Some(fallback) = fallback else { return Vec::new() };
        let is_plain = |text: &str| !text.contains("{{") && !text.contains("{%");
        guards.iter().flat_map(|guard| guard.faults(fallback, is_plain)).collect()
    }

    /// What is wrong with each text that it covers, in words that a model can act on.
    fn faults(&self, output: &Value, is_known: impl Fn(&str) -> bool) -> Vec<String> {
        let (mut faults, mut texts) = (Vec::new(), strings(self.covered(output)));
        if texts.is_empty() {
            texts.push((String::new(), ""));
        }
        for (pointer, text) in texts.into_iter().filter(|(_, text)| is_known(text) && self.holds_for(text)) {
            let place = [self.spec.field.as_deref().unwrap_or_default(), &pointer.replace('/', ".")].concat();
            let place = if place.is_empty() { place } else { format!("{}: ", place.trim_start_matches('.')) };
            let describe = |Breach { message, evidence }| format!("{place}{message} (“{evidence}”)");
            faults.extend(self.checker.breaches(text).into_iter().map(describe));
        }
        faults
    }
}

impl Agent {
    /// Guards its answers against a brand's words. A brand's list has none of a guard's limits. The values of an enum
    /// are exempt: they are labels, and a repair would push the model to a wrong one.
    pub(crate) fn forbid(&mut self, mut words: Vec<String>) {
        words.retain(|word| check_words(std::slice::from_ref(word)).is_ok());
        for words in words.chunks(MOST_ENTRIES) {
            let checks = TextChecks { forbidden_words: words.to_vec(), ..TextChecks::default() };
            let guard = Guard::compile(&GuardSpec { checks, ..GuardSpec::default() }, &self.output).ok();
            self.guards.extend(guard.map(|guard| Guard { exempt: self.output.choices(), ..guard }));
        }
    }

    /// What passes on to `sink` the drafts that may be shown. The agent's own guards need the whole answer, so they
    /// allow none; a brand's words can be looked for in each.
    pub(crate) fn screen(&self, sink: Sink) -> Option<Sink> {
        if !self.spec.guards.is_empty() {
            return None;
        }
        if self.guards.is_empty() {
            return Some(sink);
        }
        let checkers: Vec<_> = self.guards.iter().map(|guard| guard.checker.clone()).collect();
        Some(Sink::new(move |draft| {
            if checkers.iter().all(|checker| checker.breaches(draft).is_empty()) {
                sink.tell(draft);
            }
        }))
    }

    /// How a translation of its output, or of something else that it says, breaks a guard or the schema. What a guard
    /// requires is in the model's language, so only what it forbids holds.
    pub fn breach_in_translation(&self, translated: &Value, is_output: bool) -> Option<String> {
        let breach = |guard: &Guard| {
            let max_length = guard.spec.checks.max_length.filter(|_| is_output);
            let checker = TextChecks { max_length, ..guard.spec.prohibitions() }.compile().ok()?;
            let texts = strings(if is_output { guard.covered(translated) } else { translated });
            let texts = texts.into_iter().filter(|(_, text)| guard.holds_for(text));
            texts.flat_map(|(_, text)| checker.breaches(text)).next().map(|it| it.message)
        };
        let unfit = || if is_output { self.output.check(translated).err() } else { None };
        self.guards.iter().find_map(breach).or_else(unfit)
    }

    /// How `output` breaks the exact checks of its guards, if it does.
    pub fn breach(&self, output: &Value) -> Option<String> {
        const MOST_TOLD: usize = 5;
        let faults = self.guards.iter().flat_map(|guard| guard.faults(output, |_| true));
        Some(faults.take(MOST_TOLD).collect::<Vec<_>>().join("; ")).filter(|faults| !faults.is_empty())
    }
}
