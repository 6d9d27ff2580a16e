//! Exact checks on what an agent wrote.

use errand_runs::{agent::strings, text::TextChecks};
use errand_store::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::attempt::{Grade, Kind};

/// On the texts in an answer; in a simulation, on all that the agent said. Required words and the pattern may be in
/// any of them. The other checks hold for each.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TestChecks")]
pub struct Checks {
    /// The one output field to look at; all of them when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(flatten)]
    pub text: TextChecks,
}

impl Checks {
    pub(crate) fn problem(&self) -> Option<Problem> {
        let idle =
            || self.text.is_empty().then(|| Problem::at(&[], "give at least one check, or leave this out"));
        let mut problem = self.text.compile().err().or_else(idle)?;
        problem.path.insert(0, "checks".into());
        Some(problem)
    }

    /// `answers` are the agent's outputs, or its messages.
    pub(crate) fn grade(&self, answers: &[Value]) -> Grade {
        let about =
            self.field.as_ref().map_or("text checks".into(), |field| format!("text checks on {field}"));
        let faults = self.faults(answers).unwrap_or_else(|problem| vec![problem.to_string()]);
        Grade::exact(Kind::Check, about, (!faults.is_empty()).then(|| faults.join("; ")))
    }

    fn faults(&self, answers: &[Value]) -> Result<Vec<String>, Problem> {
        let chosen =
            answers.iter().filter_map(|answer| self.field.as_ref().map_or(Some(answer), |it| answer.get(it)));
        let chosen: Vec<_> = chosen.collect();
        if chosen.is_empty() {
            return Ok(vec!["the answer has no such field".into()]);
        }
        let mut texts: Vec<_> = chosen.into_iter().flat_map(strings).map(|(_, text)| text).collect();
        if texts.is_empty() {
            texts.push("");
        }
        let TextChecks { required_words, pattern, .. } = self.text.clone();
        let each = TextChecks { required_words: Vec::new(), pattern: None, ..self.text.clone() }.compile()?;
        let words = TextChecks { required_words, ..TextChecks::default() }.compile()?;
        let pattern = TextChecks { pattern, ..TextChecks::default() }.compile()?;
        let unmatched =
            texts.iter().map(|text| pattern.breaches(text)).min_by_key(Vec::len).unwrap_or_default();
        let breaches =
            texts.iter().flat_map(|text| each.breaches(text)).chain(words.breaches(&texts.join("\n")));
        let mut faults: Vec<_> = breaches.chain(unmatched).map(|breach| breach.message).collect();
        faults.dedup();
        Ok(faults)
    }
}
