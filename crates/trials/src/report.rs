//! What a test's results add up to.

use std::collections::BTreeMap;

use errand_runs::{agent::Output, log::Spent};
use errand_store::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Attempt, Case, Change, Id, Score, Test, Trials, expectation, score::p_value, test::Side};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestReport")]
pub struct Report {
    pub test: Test,
    /// Null for one side.
    pub comparison: Option<Comparison>,
    pub sides: Vec<SideReport>,
}

/// The second side against the first, on the cases that passed or failed on both.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "TestComparison")]
pub struct Comparison {
    pub better: u64,
    pub worse: u64,
    pub same: u64,
    /// The chance of a difference this large if neither side were better, by McNemar's exact test.
    pub p_value: f64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestSideReport")]
pub struct SideReport {
    /// The agent's.
    pub usage: Spent,
    /// The judge's, and that of the model that played the customer.
    pub grading: Spent,
    /// Of the cases that the agent answered.
    pub latency: Option<Latency>,
    pub languages: Vec<LanguageScore>,
    /// One for each field with listed values that a case expects.
    pub matrices: Vec<Matrix>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestLatency")]
pub struct Latency {
    pub p50_ms: u64,
    pub p95_ms: u64,
    pub max_ms: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestLanguageScore")]
pub struct LanguageScore {
    /// Null for the cases that name none.
    pub language: Option<String>,
    pub score: Score,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ConfusionMatrix")]
pub struct Matrix {
    /// Empty for an output that has no fields.
    pub field: String,
    pub labels: Vec<String>,
    /// Those that are not zero.
    pub cells: Vec<MatrixCell>,
    /// A case without an answer counts as wrong.
    pub accuracy: f64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ConfusionCell")]
pub struct MatrixCell {
    pub expected: String,
    /// Null where there was no answer.
    pub actual: Option<String>,
    pub count: u64,
}

#[derive(Default)]
struct Tally {
    usage: Spent,
    grading: Spent,
    durations: Vec<u64>,
    languages: BTreeMap<Option<String>, Score>,
    confusions: Vec<Confusion>,
}

struct Confusion {
    field: String,
    labels: Vec<String>,
    counts: BTreeMap<(String, Option<String>), u64>,
}

impl Tally {
    fn new(side: &Side) -> Self {
        let output = Output::compile(side.spec.output.as_ref()).ok();
        let confusion = |(field, schema): (&str, _)| {
            let labels = expectation::choices(schema)?.iter().map(expectation::label).collect();
            Some(Confusion { field: field.into(), labels, counts: BTreeMap::new() })
        };
        let confusions = output.iter().flat_map(expectation::fields).filter_map(confusion).collect();
        Self { confusions, ..Self::default() }
    }

    fn add(&mut self, case: &Case, attempt: &Attempt) {
        self.usage += attempt.usage;
        self.grading += attempt.grading;
        if !attempt.status.is_graded() {
            return;
        }
        if attempt.failure.is_none() && attempt.run.is_some() {
            self.durations.push(attempt.duration_ms);
        }
        self.languages.entry(case.language_code()).or_default().add(attempt.status, 1);
        for Confusion { field, counts, .. } in &mut self.confusions {
            if let Some(expected) = case.label(field) {
                *counts.entry((expected, attempt.label(field))).or_default() += 1;
            }
        }
    }

    fn finish(mut self) -> SideReport {
        self.durations.sort_unstable();
        let at = |percent: usize| self.durations[(self.durations.len() * percent).div_ceil(100) - 1];
        let latency = || Latency { p50_ms: at(50), p95_ms: at(95), max_ms: at(100) };
        SideReport {
            usage: self.usage,
            grading: self.grading,
            latency: (!self.durations.is_empty()).then(latency),
            languages: self
                .languages
                .into_iter()
                .map(|(language, score)| LanguageScore { language, score })
                .collect(),
            matrices: self
                .confusions
                .into_iter()
                .filter(|it| !it.counts.is_empty())
                .map(Matrix::from)
                .collect(),
        }
    }
}

impl From<Confusion> for Matrix {
    fn from(Confusion { field, mut labels, counts }: Confusion) -> Self {
        let (mut right, mut all, mut cells) = (0, 0, Vec::new());
        for ((expected, actual), count) in counts {
            // A case may expect what only the other side can answer.
            if !labels.contains(&expected) {
                labels.push(expected.clone());
            }
            right += if actual.as_ref() == Some(&expected) { count } else { 0 };
            all += count;
            cells.push(MatrixCell { expected, actual, count });
        }
        Self { field, labels, cells, accuracy: right as f64 / all as f64 }
    }
}

impl Trials {
    /// Of what is graded so far.
    pub async fn report(&self, id: Id) -> Result<Report> {
        let test = self.get(id).await?;
        let (mut tallies, mut changes) =
            (Vec::from_iter(test.terms.sides.iter().map(Tally::new)), Comparison::default());
        self.scan(&test, 0, |result| {
            tallies
                .iter_mut()
                .zip(&result.sides)
                .for_each(|(tally, attempt)| tally.add(&result.case, attempt));
            match result.change {
                Some(Change::Better) => changes.better += 1,
                Some(Change::Worse) => changes.worse += 1,
                Some(Change::Same) => changes.same += 1,
                None => {}
            }
            Ok(true)
        })
        .await?;
        changes.p_value = p_value(changes.better, changes.worse);
        let comparison = (tallies.len() > 1).then_some(changes);
        Ok(Report { test, comparison, sides: tallies.into_iter().map(Tally::finish).collect() })
    }
}
