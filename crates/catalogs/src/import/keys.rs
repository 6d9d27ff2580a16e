//! Gives each row of a file its item's id.

use std::{collections::HashMap, path::Path};

use errand_store::{Conn, batch, params};
use errand_tabular::{Layout, Row};

use super::{Identity, stage::NewItem};
use crate::{Error, Result, catalog::no_column};

const LONGEST_ID: usize = 250;

/// The column that holds the ids, if any does.
pub(super) fn id_column(identity: &Identity, layout: &Layout) -> Result<Option<usize>> {
    Ok(match identity {
        Identity::Usual => layout.find("id"),
        Identity::Column(name) => Some(layout.find(name).ok_or_else(|| no_column(layout, name, "the id"))?),
        Identity::Preferably(name) => layout.find(name).or(layout.find("id")),
        Identity::Content => None,
    })
}

pub(super) fn key_of(row: &Row, layout: &Layout, id_column: Option<usize>, file: &Path) -> Result<String> {
    let Some(column) = id_column else { return Ok(content_hash(row, layout)) };
    let key = row.cells.get(column).map(|cell| cell.text().trim().to_owned()).unwrap_or_default();
    let fault = match key.chars().count() {
        0 => "is blank".to_owned(),
        1..=LONGEST_ID => return Ok(key),
        _ => format!("is longer than {LONGEST_ID} characters"),
    };
    Err(bad_id(file, row.line, &format!("the id in the column {:?} {fault}", layout.columns[column].name)))
}

/// The same for the same values, whatever the order or letter case of the headers.
fn content_hash(row: &Row, layout: &Layout) -> String {
    let filled = layout.columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_blank());
    let mut values: Vec<_> = filled.map(|(column, cell)| (column.name.to_lowercase(), cell.text())).collect();
    values.sort_unstable();
    blake3::hash(serde_json::json!(values).to_string().as_bytes()).to_hex()[..16].to_owned()
}

fn bad_id(file: &Path, line: u64, fault: &str) -> Error {
    let fix = "nothing was imported. Name a column of unique ids with --id, or give --no-id";
    Error::invalid(format!("{}, line {line}: {fault}; {fix}", file.display()))
}

/// Keeps the ids of one import unique.
pub(super) struct Uniqueness<'a> {
    pub file: &'a Path,
    pub import: i64,
    /// How often each row that is repeated whole has come so far.
    pub repeats: HashMap<String, u64>,
}

impl Uniqueness<'_> {
    /// An id that comes twice is an error, unless it is a hash: equal rows are numbered.
    pub async fn enforce(&mut self, conn: &mut Conn, items: &mut [NewItem], are_hashes: bool) -> Result<()> {
        let keys: Vec<_> = items.iter().map(|item| item.key.as_deref().into()).collect();
        let sql = "SELECT key, line FROM items WHERE import = ? AND key IN ({list})";
        let mut lines: HashMap<String, i64> =
            batch::fetch(conn, sql, &params![self.import], 1, &keys).await?.into_iter().collect();
        for NewItem { key, line, .. } in items {
            let Some(key) = key else { continue };
            match lines.insert(key.clone(), *line as i64) {
                None => {}
                Some(_) if are_hashes => {
                    let count = self.repeats.entry(key.clone()).and_modify(|count| *count += 1).or_insert(2);
                    *key = format!("{key}-{count}");
                }
                Some(first) => {
                    return Err(bad_id(self.file, *line, &format!("the id {key:?} is also on line {first}")));
                }
            }
        }
        Ok(())
    }
}
