//! Gives each row of a file its item's id.

use std::collections::HashMap;

use errand_store::{Conn, Result, batch, params};
use errand_tabular::{Cell, Layout};

use super::{Rejection, StagedItem};
use crate::{Catalog, catalog::no_column};

const LONGEST_ID: usize = 250;

/// What tells one item from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Identity {
    Columns(Vec<String>),
    /// These columns if the file has them all; else the column `id` if it has that; else the content.
    Preferably(Vec<String>),
}

impl Identity {
    /// `asked` is empty for the content. Without it, a catalog goes on as it has.
    pub fn new(before: &Catalog, asked: Option<&[String]>, replace: bool) -> Self {
        let known = before.key_names();
        match asked {
            Some(asked) => Self::Columns(asked.into()),
            None if known.is_empty() && before.contents.layout.find("id").is_some() => Self::Columns(known),
            // An export of a catalog that goes by content has its hashes in a column `id`.
            None if replace || known.is_empty() => Self::Preferably(known),
            None => Self::Columns(known),
        }
    }

    pub fn columns(&self, layout: &Layout) -> Result<Vec<usize>> {
        let find = |names: &[String]| -> Result<Vec<usize>> {
            names
                .iter()
                .map(|name| layout.find(name).ok_or_else(|| no_column(layout, name, "the id")))
                .collect()
        };
        match self {
            Self::Columns(names) => find(names),
            Self::Preferably(names) => Ok(find(names)
                .ok()
                .filter(|key| !key.is_empty())
                .unwrap_or_else(|| Vec::from_iter(layout.find("id")))),
        }
    }
}

/// An id of several columns has their values with `|` between them.
pub(crate) fn key_of(cells: &[Cell], layout: &Layout, key: &[usize]) -> Result<String, String> {
    if key.is_empty() {
        return Ok(content_hash(cells, layout));
    }
    let part = |&column: &usize| {
        let text = cells.get(column).map(Cell::text).unwrap_or_default();
        if key.len() == 1 {
            text.trim().to_owned()
        } else {
            text.trim().replace('\\', "\\\\").replace('|', "\\|")
        }
    };
    let parts: Vec<_> = key.iter().map(part).collect();
    let id = parts.join("|");
    let fault = match id.chars().count() {
        _ if parts.iter().all(String::is_empty) => "is blank".to_owned(),
        _ if id.contains(char::is_control) => {
            "has a line break, a tab or another control character".to_owned()
        }
        // A browser would take it for a step in an address.
        _ if id == "." || id == ".." => "is only dots".to_owned(),
        ..=LONGEST_ID => return Ok(id),
        _ => format!("is longer than {LONGEST_ID} characters"),
    };
    let names: Vec<_> = key.iter().map(|&column| layout.columns[column].name.clone()).collect();
    Err(format!("the id in {} {fault}", describe(&names)))
}

pub(super) fn describe(key: &[String]) -> String {
    let quoted: Vec<_> = key.iter().map(|name| format!("{name:?}")).collect();
    match &quoted[..] {
        [] => "their content".into(),
        [name] => format!("the column {name}"),
        names => format!("the columns {}", names.join(", ")),
    }
}

/// The same for the same values, whatever the order or letter case of the headers.
fn content_hash(cells: &[Cell], layout: &Layout) -> String {
    let filled = layout.columns.iter().zip(cells).filter(|(_, cell)| !cell.is_blank());
    let mut values: Vec<_> = filled.map(|(column, cell)| (column.name.to_lowercase(), cell.text())).collect();
    values.sort_unstable();
    blake3::hash(serde_json::json!(values).to_string().as_bytes()).to_hex()[..16].to_owned()
}

pub(super) fn is_hash(id: &str) -> bool {
    let hash = id.split_once('-').map_or(id, |(hash, _)| hash);
    hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Keeps the ids of one import unique.
#[derive(Default)]
pub(super) struct Uniqueness {
    /// How often each row that is repeated whole has come so far.
    repeats: HashMap<String, u64>,
}

impl Uniqueness {
    /// A row whose id came before is taken out, unless ids are hashes: then equal rows are numbered.
    pub async fn enforce(
        &mut self,
        conn: &mut Conn,
        staged: &Catalog,
        items: &mut Vec<StagedItem>,
    ) -> Result<Vec<Rejection>> {
        let keys: Vec<_> = items.iter().map(|item| item.key.as_deref().into()).collect();
        let sql = "SELECT key, line FROM items WHERE import = ? AND key IN ({list})";
        let mut lines: HashMap<String, i64> =
            batch::fetch(conn, sql, &params![staged.import], 1, &keys).await?.into_iter().collect();
        let mut rejections = Vec::new();
        for mut item in std::mem::take(items) {
            let (key, line) = (item.key.get_or_insert_default(), item.line);
            match lines.get(key) {
                None => drop(lines.insert(key.clone(), line as i64)),
                Some(_) if staged.contents.key.is_empty() => {
                    let count = self.repeats.entry(key.clone()).and_modify(|count| *count += 1).or_insert(2);
                    *key = format!("{key}-{count}");
                }
                Some(first) => {
                    let reason = format!("the id {key:?} is also on line {first}");
                    rejections.push(Rejection {
                        line,
                        key: None,
                        reason,
                        cells: serde_json::from_str(&item.cells)?,
                    });
                    continue;
                }
            }
            items.push(item);
        }
        Ok(rejections)
    }
}
