//! A catalog's stored items, read a chunk at a time.

use errand_store::{Conn, Db, Error, Process, Result, Spec, batch, definitions, params};
use errand_tabular::{Cell, Layout};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CatalogSpec, fill};

/// The most that one chunk of items should hold, and so one transaction.
pub(crate) const CHUNK_ITEMS: usize = 4096;
pub(crate) const CHUNK_BYTES: usize = 1_000_000;

/// One import of a catalog. It never changes; a later import takes its place.
#[derive(Debug, Clone)]
pub struct Catalog {
    pub name: String,
    pub(crate) import: i64,
    pub contents: Contents,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Contents {
    pub layout: Layout,
    /// The column that holds the items' ids. Without one, an id is a hash of the item.
    pub id_column: Option<usize>,
    pub items: u64,
    pub bytes: u64,
}

pub(crate) struct Item {
    pub id: i64,
    pub key: Option<String>,
    pub line: u64,
    pub cells: Vec<Cell>,
}

pub(crate) type ItemRow = (i64, Option<String>, i64, String);

impl Item {
    pub fn from_row((id, key, line, cells): ItemRow) -> Result<Self> {
        Ok(Self { id, key, line: line.unsigned_abs(), cells: serde_json::from_str(&cells)? })
    }

    /// A row may be shorter than the list of columns.
    pub fn cell(&self, column: usize) -> Option<&Cell> {
        self.cells.get(column).filter(|cell| !cell.is_blank())
    }
}

impl Catalog {
    pub async fn find(db: &Db, name: &str) -> Result<Option<Self>> {
        let query = sqlx::query_scalar("SELECT import FROM catalogs WHERE name = $1").bind(name);
        match query.fetch_optional(db.reader()).await? {
            Some(import) => Self::of_import(db, import).await,
            None => Ok(None),
        }
    }

    /// A catalog that is defined but has had no import is empty.
    pub async fn open(db: &Db, name: &str) -> Result<Self> {
        if let Some(catalog) = Self::find(db, name).await? {
            return Ok(catalog);
        }
        definitions::require(&mut *db.reader().acquire().await?, &CatalogSpec::key(name)).await?;
        Ok(Self { name: name.to_owned(), import: 0, contents: Contents::default() })
    }

    pub(crate) async fn of_import(db: &Db, import: i64) -> Result<Option<Self>> {
        let query =
            sqlx::query_as("SELECT catalog, contents FROM imports WHERE id = $1 AND contents IS NOT NULL");
        let row: Option<(String, String)> = query.bind(import).fetch_optional(db.reader()).await?;
        row.map(|(name, contents)| Ok(Self { name, import, contents: serde_json::from_str(&contents)? }))
            .transpose()
    }

    /// Keeps other processes from importing into the catalog or filling it.
    pub(crate) async fn lock(process: &Process, name: &str, busy: impl FnOnce() -> String) -> Result<()> {
        if process.lock(&format!("catalog/{name}")).await? { Ok(()) } else { Err(Error::Conflict(busy())) }
    }

    pub(crate) async fn unlock(process: &Process, name: &str) -> Result<()> {
        process.unlock(&format!("catalog/{name}")).await
    }

    pub fn column_names(&self) -> Vec<&str> {
        self.contents.layout.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// The column `name`, which `asker` needs.
    pub(crate) fn column(&self, name: &str, asker: &str) -> Result<usize> {
        self.contents.layout.find(name).ok_or_else(|| no_column(&self.contents.layout, name, asker))
    }

    pub(crate) fn value(&self, item: &Item, column: usize) -> Value {
        item.cell(column).map_or(Value::Null, |cell| self.contents.layout.columns[column].value(cell))
    }

    pub(crate) fn as_written(&self, item: &Item, column: usize) -> Value {
        item.cell(column).map_or(Value::Null, |cell| self.contents.layout.columns[column].as_written(cell))
    }

    fn chunk_size(&self) -> i64 {
        let item_bytes = self.contents.bytes / self.contents.items.max(1) + 1;
        (CHUNK_BYTES as u64 / item_bytes).clamp(8, CHUNK_ITEMS as u64) as i64
    }

    /// The next items in order, after the one with the id `after`; none at the end.
    pub(crate) async fn items_after(&self, db: &Db, after: i64) -> Result<Vec<Item>> {
        let after = after.max(item_id(self.import, 0));
        let rows =
            sqlx::query_as("SELECT id, key, line, cells FROM items WHERE id > $1 AND id <= $2 ORDER BY id");
        let rows = rows.bind(after).bind(after + self.chunk_size()).fetch_all(db.reader());
        rows.await?.into_iter().map(Item::from_row).collect()
    }

    pub(crate) async fn items_by_key(
        &self,
        conn: &mut Conn,
        keys: impl Iterator<Item = &str>,
    ) -> Result<Vec<Item>> {
        let keys: Vec<_> = keys.map(Into::into).collect();
        let sql = "SELECT id, key, line, cells FROM items WHERE import = ? AND key IN ({list})";
        batch::fetch(conn, sql, &params![self.import], 1, &keys)
            .await?
            .into_iter()
            .map(Item::from_row)
            .collect()
    }

    /// Deletes the catalog's other imports: those replaced, and those that a crash left unfinished.
    /// The caller holds the catalog's lock.
    pub(crate) async fn sweep(db: &Db, name: &str) -> Result<()> {
        let sql = "SELECT id FROM imports WHERE catalog = $1 AND id NOT IN (SELECT import FROM catalogs)";
        for import in sqlx::query_scalar::<_, i64>(sql).bind(name).fetch_all(db.reader()).await? {
            fill::discard_all(db, import).await?;
            for (after, last) in id_chunks(db, import).await? {
                sqlx::query("DELETE FROM items WHERE id > $1 AND id <= $2")
                    .bind(after)
                    .bind(last)
                    .execute(db.writer())
                    .await?;
            }
            sqlx::query("DELETE FROM imports WHERE id = $1").bind(import).execute(db.writer()).await?;
        }
        Ok(())
    }
}

pub(crate) fn no_column(layout: &Layout, name: &str, asker: &str) -> Error {
    let names: Vec<_> = layout.columns.iter().map(|column| column.name.as_str()).collect();
    Error::Invalid(format!(
        "{asker} names the column {name:?}, which is not there; the columns are: {}",
        names.join(", ")
    ))
}

/// An import's items have consecutive ids, so every pass over it is a range of the primary key.
/// Places count from 1.
pub(crate) fn item_id(import: i64, place: u64) -> i64 {
    (import << 32) + place as i64
}

/// Ranges `after < id <= last` that cover an import's items, each short enough for one transaction.
pub(crate) async fn id_chunks(db: &Db, import: i64) -> Result<impl Iterator<Item = (i64, i64)> + use<>> {
    const SIZE: usize = 4 * CHUNK_ITEMS;
    let start = item_id(import, 0);
    let last = sqlx::query_scalar("SELECT id FROM items WHERE id < $1 ORDER BY id DESC LIMIT 1")
        .bind(item_id(import + 1, 0));
    let last = last.fetch_optional(db.reader()).await?.unwrap_or(start);
    Ok((start..last).step_by(SIZE).map(|after| (after, after + SIZE as i64)))
}
