//! The run log as a table.

use std::io::Write;

use errand_store::{Db, Error, Result};
use errand_tabular::{Field, Format, Layout, WriteOptions, Writer};
use serde_json::Value;

use super::{RunFilter, RunQuery, list};

const PAGE: usize = 500;

/// Each column, and where its value is in a run's JSON.
const COLUMNS: [(&str, &str); 19] = [
    ("id", "/id"),
    ("created_at", "/created_at"),
    ("agent", "/agent"),
    ("version", "/version"),
    ("state", "/state"),
    ("reason", "/reason"),
    ("message", "/message"),
    ("source", "/source"),
    ("subject", "/subject"),
    ("input", "/input"),
    ("output", "/output"),
    ("used_fallback", "/used_fallback"),
    ("warnings", "/warnings"),
    ("model", "/model"),
    ("duration_ms", "/duration_ms"),
    ("input_tokens", "/usage/input_tokens"),
    ("output_tokens", "/usage/output_tokens"),
    ("credits", "/usage/credits"),
    ("cost", "/usage/cost"),
];

/// Writes every run that passes `filter`, newest first, holding a page at a time.
pub async fn export(db: &Db, filter: RunFilter, format: Format, out: Box<dyn Write + Send>) -> Result<()> {
    let unwritable = |error: errand_tabular::Error| Error::Invalid(error.to_string());
    let added = COLUMNS.map(|(name, _)| name.to_owned()).into();
    let options = WriteOptions { format, added, ..WriteOptions::default() };
    let mut writer = Writer::to_stream(out, &Layout::default(), options).map_err(unwritable)?;
    let (mut query, mut line) =
        (RunQuery { filter, newest_first: true, limit: PAGE, ..RunQuery::default() }, 1);
    while let runs = list(db, &query).await?
        && let Some(last) = runs.last()
    {
        query.after = Some(last.place());
        for run in &runs {
            let run = serde_json::to_value(run)?;
            let fields =
                COLUMNS.map(|(_, pointer)| Field::Written(run.pointer(pointer).unwrap_or(&Value::Null)));
            line += 1;
            writer.write_row(line, &fields).map_err(unwritable)?;
        }
    }
    writer.finish().map_err(unwritable)
}
