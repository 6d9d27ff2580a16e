//! What an import will change, or has changed.

use errand_runs::{Runner, quantity::Amount};
use errand_store::Db;
use errand_tabular::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Rejection, merge::Merge};
use crate::{Catalog, Result, fields::Sheet, fill::Progress, places::Place};

/// How many changes and rejected rows a report shows.
pub(super) const EXAMPLES: usize = 20;
const EXAMPLE_VALUES: usize = 3;
const LONGEST_EXAMPLE: usize = 300;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportReport")]
pub struct Report {
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    /// Items that the file lacks, and that stay.
    pub kept: u64,
    /// Items that the file lacks, and that go, with their edits and agents' values.
    pub removed: u64,
    /// Rows of the file that are left out.
    pub rejected: u64,
    /// The columns that make the ids. With none, items are matched by their content.
    pub key: Vec<String>,
    /// What might surprise.
    pub notes: Vec<String>,
    /// The file's.
    pub columns: Vec<ReportedColumn>,
    /// The first 20.
    pub changes: Vec<Change>,
    /// The first 20.
    pub rejections: Vec<RejectedRow>,
    /// What the catalog's fields will then ask.
    pub fills: Vec<ComingFill>,
    /// The places of the changed and removed items, until they are logged.
    #[serde(skip)]
    pub(super) touched: Vec<Place>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportColumn")]
pub struct ReportedColumn {
    pub name: String,
    pub kind: Kind,
    pub is_new: bool,
    /// The catalog makes this column itself, so the file's values are not taken.
    pub ignored: bool,
    pub examples: Vec<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportChange")]
pub struct Change {
    pub id: String,
    pub column: String,
    pub from: Value,
    pub to: Value,
    /// Whether a hand edit stays on top of it.
    pub edited: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct RejectedRow {
    pub line: u64,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ComingFill {
    pub field: String,
    /// At most.
    pub runs: u64,
    pub credits: Amount,
    /// At the field's cost for a run so far; null if that is not known.
    pub cost: Option<Amount>,
}

impl Report {
    /// Adds all but the counts, which the merge has made.
    pub(super) async fn complete(
        &mut self,
        runner: &Runner,
        before: &Catalog,
        file: &Catalog,
        merge: &Merge<'_>,
    ) -> Result<()> {
        let db = &runner.db;
        (self.key, self.rejected) = (file.key_names(), file.contents.rejected.into());
        self.notes.clone_from(&file.layout().notes);
        let rejections = Rejection::read(db, file.import, 0, EXAMPLES as Place).await?.into_iter();
        self.rejections =
            rejections.map(|Rejection { line, reason, .. }| RejectedRow { line, reason }).collect();
        self.describe_columns(db, before, file, merge).await?;

        let conn = &mut *db.reader().acquire().await?;
        for change in &mut self.changes {
            let row = before.row(conn, &change.id).await;
            change.edited = row.is_ok_and(|row| {
                before.layout().find(&change.column).is_some_and(|column| row.is_edited(before, column))
            });
            [&mut change.from, &mut change.to].into_iter().for_each(shorten);
        }

        let mut after = before.clone();
        after.contents.clone_from(&merge.contents);
        after.set_fields(before.fields.clone());
        let sheet = Sheet::load(conn, runner, after.into()).await?;
        for (index, field) in sheet.catalog.fields.iter().enumerate().filter(|(_, field)| field.attached) {
            let rate = match sheet.bound(index) {
                Ok(bound) => bound.assignment.model.rate,
                Err(fault) => {
                    self.notes.push(format!("after this, {fault}"));
                    continue;
                }
            };
            let refilled = if field.spec.recalculate {
                self.changed
            } else {
                self.changed.min(sheet.unfilled(conn, index).await?)
            };
            let (runs, so_far) =
                (self.added + refilled, Progress::of(conn, field.batch(), db.clock.now()).await?);
            let cost = rate
                .price
                .and(so_far.cost.0.checked_div(so_far.ended() as i64))
                .map(|each| Amount(each).times(runs));
            self.fills.extend((runs > 0).then(|| ComingFill {
                field: field.name.clone(),
                runs,
                credits: rate.credits().times(runs),
                cost,
            }));
        }
        Ok(())
    }

    async fn describe_columns(
        &mut self,
        db: &Db,
        before: &Catalog,
        file: &Catalog,
        merge: &Merge<'_>,
    ) -> Result<()> {
        let first = file.items_after(db, 0).await?;
        for (index, column) in file.layout().columns.iter().enumerate() {
            let merged = merge.sources.iter().position(|source| source.1 == Some(index));
            let values = first.iter().map(|item| file.value(item, index)).filter(|value| !value.is_null());
            let mut examples: Vec<_> = values.take(EXAMPLE_VALUES).collect();
            examples.iter_mut().for_each(shorten);
            self.columns.push(ReportedColumn {
                name: column.name.clone(),
                kind: merged.map_or(column.kind, |merged| merge.contents.layout.columns[merged].kind),
                is_new: merged.is_some_and(|merged| merge.sources[merged].0.is_none()),
                ignored: merged.is_none(),
                examples,
            });
            let old = merged
                .and_then(|merged| Some((&before.contents.layout.columns[merge.sources[merged].0?], merged)));
            if let Some((old, merged)) = old.filter(|(old, _)| !old.empty && !column.empty)
                && let (was, is) = (old.kind, merge.contents.layout.columns[merged].kind)
                && was != is
            {
                let (was, is) = (serde_json::to_value(was)?, serde_json::to_value(is)?);
                self.notes
                    .push(format!("the type of the column {:?} changes from {was} to {is}", column.name));
            }
            if merged.is_none() && before.layout().find(&column.name).is_some() {
                self.notes.push(format!(
                    "an agent fills the column {:?}, so the file's values in it are not taken",
                    column.name
                ));
            }
        }
        let dropped = merge.dropped.iter().map(|&column| before.column_names()[column]);
        self.notes
            .extend(dropped.map(|name| format!("the file lacks the column {name:?}, so that is removed")));
        Ok(())
    }
}

fn shorten(value: &mut Value) {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if let Some((end, _)) = text.char_indices().nth(LONGEST_EXAMPLE) {
        *value = format!("{}…", &text[..end]).into();
    }
}
