//! A test's results as a table, with a row for each case on each side.

use std::io::Write;

use errand_runs::agent::Output;
use errand_store::{Error, Result};
use errand_tabular::{Field, Format, Layout, WriteOptions, Writer};
use serde_json::{Value, json};

use crate::{Attempt, CaseResult, Id, Trials, expectation, test::SideScore};

const BEFORE: [&str; 9] =
    ["place", "case", "side", "version", "model", "status", "change", "language", "input"];
const AFTER: [&str; 8] =
    ["reasons", "transcript", "run", "duration_ms", "input_tokens", "output_tokens", "credits", "cost"];

fn row(
    result: &CaseResult,
    (side, about): (usize, &SideScore),
    attempt: &Attempt,
    fields: &[String],
) -> Vec<Value> {
    let CaseResult { place, case, change, .. } = result;
    let Attempt { status, output, run, duration_ms, usage, .. } = attempt;
    let before: [Value; BEFORE.len()] = [
        json!(place),
        json!(case.name),
        json!(side),
        json!(about.version),
        json!(about.model),
        json!(status),
        json!(change),
        json!(case.language_code()),
        json!(case.input),
    ];
    let values = fields.iter().flat_map(|field| {
        let part = |value: Option<&Value>| json!(value.and_then(|value| expectation::part(value, field)));
        [part(case.expected.as_ref()), part(Some(output))]
    });
    let text = |text: String| if text.is_empty() { Value::Null } else { text.into() };
    let after: [Value; AFTER.len()] = [
        text(attempt.faults().join("\n")),
        text(attempt.told()),
        json!(run),
        json!(duration_ms),
        json!(usage.tokens.input_tokens),
        json!(usage.tokens.output_tokens),
        json!(usage.credits),
        json!(usage.cost),
    ];
    before.into_iter().chain(values).chain(after).collect()
}

impl Trials {
    pub async fn export(&self, id: Id, format: Format, out: Box<dyn Write + Send>) -> Result<()> {
        let (test, mut fields) = (self.get(id).await?, Vec::<String>::new());
        for output in test.terms.sides.iter().flat_map(|side| Output::compile(side.spec.output.as_ref())) {
            for (field, _) in expectation::fields(&output) {
                fields.extend(Some(field.to_owned()).filter(|field| !fields.contains(field)));
            }
        }
        let named = fields.iter().flat_map(|field| {
            ["expected", "output"]
                .map(|it| if field.is_empty() { it.into() } else { format!("{it}.{field}") })
        });
        let added =
            BEFORE.map(String::from).into_iter().chain(named).chain(AFTER.map(String::from)).collect();
        let unwritable = |error: errand_tabular::Error| Error::Invalid(error.to_string());
        let options = WriteOptions { format, added, ..WriteOptions::default() };
        let (mut writer, mut line) =
            (Writer::to_stream(out, &Layout::default(), options).map_err(unwritable)?, 1);
        self.scan(&test, 0, |result| {
            for (side, attempt) in test.sides.iter().enumerate().zip(&result.sides) {
                line += 1;
                let values = row(&result, side, attempt, &fields);
                writer
                    .write_row(line, &Vec::from_iter(values.iter().map(Field::Written)))
                    .map_err(unwritable)?;
            }
            Ok(true)
        })
        .await?;
        writer.finish().map_err(unwritable)
    }
}
