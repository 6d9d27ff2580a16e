//! A catalog as it stands: the import that it shows, and its fields.

use errand_store::{Conn, Error, Process, Result, Spec, definitions, take_ids};
use errand_tabular::{Column, Layout};
use serde::{Deserialize, Serialize};

use crate::{
    CatalogSpec,
    fields::Field,
    places::{Place, Table},
};

/// The most that one chunk of items should hold, and so one transaction.
pub(crate) const CHUNK_ITEMS: usize = 4096;
pub(crate) const CHUNK_BYTES: usize = 1_000_000;

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    pub name: String,
    /// 0 for an import that no catalog shows.
    pub(crate) id: i64,
    pub(crate) import: i64,
    /// Higher after any change to an item or a field.
    pub(crate) revision: i64,
    pub(crate) archived: bool,
    pub contents: Contents,
    /// Where two have written in one column, the later one shows.
    pub(crate) fields: Vec<Field>,
    /// The file's layout with the fields' columns, if there are fields.
    widened: Option<Layout>,
}

/// What an import holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub layout: Layout,
    /// The columns that make an item's id. Without any, an id is a hash of the item.
    pub(crate) key: Vec<usize>,
    /// Columns of the file that go no further.
    pub(crate) ignored: Vec<usize>,
    /// The columns whose kind a person has chosen, which later files are held to.
    pub(crate) typed: Vec<Column>,
    pub items: u64,
    /// Rows of the file that it left out.
    pub(crate) rejected: Place,
    /// The highest place that was ever given.
    pub(crate) places: Place,
    pub(crate) bytes: u64,
    /// Counts writes by API, so that a copy that missed one can tell.
    pub(crate) rewrites: u64,
}

impl Catalog {
    pub(crate) async fn find(conn: &mut Conn, name: &str) -> Result<Option<Self>> {
        let query = sqlx::query_as(
            "SELECT id, import, revision, (SELECT contents FROM imports WHERE imports.id = catalogs.import),
                 (SELECT COUNT(*) FROM definitions WHERE kind = 'catalog' AND name = $1 AND state = 'archived')
             FROM catalogs WHERE name = $1",
        );
        let row: Option<(i64, i64, i64, Option<String>, i64)> =
            query.bind(name).fetch_optional(&mut *conn).await?;
        let Some((id, import, revision, contents, archived)) = row else { return Ok(None) };
        let contents = contents.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let mut catalog = Self {
            name: name.to_owned(),
            id,
            import,
            revision,
            archived: archived > 0,
            contents,
            ..Self::default()
        };
        catalog.set_fields(Field::all_of(conn, id).await?);
        Ok(Some(catalog))
    }

    /// A catalog that is defined but has had no import is empty.
    pub(crate) async fn open(conn: &mut Conn, name: &str) -> Result<Self> {
        match Self::find(conn, name).await?.filter(|catalog| !catalog.archived) {
            Some(catalog) => Ok(catalog),
            None => Err(definitions::unknown(conn, &CatalogSpec::key(name)).await),
        }
    }

    /// Opens it in a transaction that changes it. Such transactions take turns.
    pub(crate) async fn open_to_change(tx: &mut Conn, name: &str) -> Result<Self> {
        Self::touch(tx, name).await?;
        Self::open(tx, name).await
    }

    /// Like [`Self::open_to_change`], for any name.
    pub(crate) async fn create_or_change(tx: &mut Conn, name: &str) -> Result<Self> {
        let id = take_ids(tx, "catalogs", 1).await?;
        let insert = "INSERT INTO catalogs (id, name, import, revision, keeper) VALUES ($1, $2, 0, 0, 0) ON CONFLICT DO NOTHING";
        sqlx::query(insert).bind(id).bind(name).execute(&mut *tx).await?;
        Self::touch(tx, name).await?;
        Ok(Self::find(tx, name).await?.unwrap_or_default())
    }

    pub(crate) async fn touch(tx: &mut Conn, name: &str) -> Result<()> {
        sqlx::query("UPDATE catalogs SET revision = revision + 1 WHERE name = $1")
            .bind(name)
            .execute(tx)
            .await?;
        Ok(())
    }

    /// An import alone, with no edits or fields.
    pub(crate) async fn of_import(conn: &mut Conn, import: i64) -> Result<Option<Self>> {
        let query =
            sqlx::query_as("SELECT catalog, contents FROM imports WHERE id = $1 AND contents IS NOT NULL");
        let row: Option<(String, String)> = query.bind(import).fetch_optional(conn).await?;
        row.map(|(name, contents)| Ok(Self::bare(&name, import, serde_json::from_str(&contents)?)))
            .transpose()
    }

    pub(crate) fn bare(name: &str, import: i64, contents: Contents) -> Self {
        Self { name: name.to_owned(), import, contents, ..Self::default() }
    }

    pub(crate) async fn save_contents(&self, conn: &mut Conn) -> Result<()> {
        let update = sqlx::query("UPDATE imports SET contents = $2 WHERE id = $1").bind(self.import);
        update.bind(serde_json::to_string(&self.contents)?).execute(conn).await?;
        Ok(())
    }

    /// Finds each target its column, or adds that.
    pub(crate) fn set_fields(&mut self, mut fields: Vec<Field>) {
        fields.sort_by_key(|field| (field.attached, field.id == 0, field.id));
        self.widened = (!fields.is_empty()).then(|| {
            let mut layout = self.contents.layout.clone();
            for target in fields.iter_mut().flat_map(|field| &mut field.targets) {
                target.index = layout.find(&target.column).unwrap_or_else(|| {
                    layout.columns.push(Column { empty: true, ..Column::new(&target.column, target.kind) });
                    layout.columns.len() - 1
                });
                let column = &mut layout.columns[target.index];
                if column.empty {
                    column.kind = target.kind;
                }
            }
            layout
        });
        self.fields = fields;
    }

    /// Keeps other commands from importing into the catalog or filling it.
    pub(crate) async fn lock(process: &Process, name: &str, busy: impl FnOnce() -> String) -> Result<()> {
        if process.lock(&format!("catalog/{name}")).await? { Ok(()) } else { Err(Error::Conflict(busy())) }
    }

    pub(crate) async fn unlock(process: &Process, name: &str) -> Result<()> {
        process.unlock(&format!("catalog/{name}")).await
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.widened.as_ref().unwrap_or(&self.contents.layout)
    }

    pub fn column_names(&self) -> Vec<&str> {
        self.layout().columns.iter().map(|column| column.name.as_str()).collect()
    }

    pub(crate) fn key_names(&self) -> Vec<String> {
        self.contents.key.iter().map(|&column| self.layout().columns[column].name.clone()).collect()
    }

    /// The column `name`, which `asker` needs.
    pub(crate) fn column(&self, name: &str, asker: &str) -> Result<usize> {
        self.layout().find(name).ok_or_else(|| no_column(self.layout(), name, asker))
    }

    /// Whether a field added the column.
    pub(crate) fn is_added(&self, column: usize) -> bool {
        column >= self.contents.layout.columns.len()
    }

    /// The attached field that fills the column.
    pub(crate) fn filler(&self, column: usize) -> Option<usize> {
        self.fields.iter().position(|field| field.attached && field.fills(column))
    }

    pub(crate) fn field(&self, name: &str) -> Result<usize> {
        let found = self.fields.iter().position(|field| field.name == name);
        found.ok_or_else(|| Error::NotFound(format!("the catalog {:?} has no field {name:?}", self.name)))
    }

    /// `wanted`, with a number added if a column or one of `also_taken` has that name.
    pub(crate) fn free_name(&self, wanted: &str, also_taken: &[&str]) -> String {
        let names = self.column_names();
        let is_free = |name: &String| {
            !names.iter().chain(also_taken).any(|taken| taken.to_lowercase() == name.to_lowercase())
        };
        let numbered = (2..).map(|n| format!("{wanted}_{n}"));
        [wanted.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }

    pub(crate) fn chunk_size(&self) -> usize {
        let item_bytes = self.contents.bytes / self.contents.items.max(1) + 1;
        (CHUNK_BYTES / item_bytes as usize).clamp(8, CHUNK_ITEMS)
    }

    pub(crate) fn items(&self) -> Table {
        Table::new("items", self.import)
    }

    pub(crate) fn edits(&self) -> Table {
        Table::new("edits", self.id)
    }
}

pub(crate) fn no_column(layout: &Layout, name: &str, asker: &str) -> Error {
    let names: Vec<_> = layout.columns.iter().map(|column| column.name.as_str()).collect();
    Error::Invalid(format!(
        "{asker} names the column {name:?}, which is not there; the columns are: {}",
        names.join(", ")
    ))
}
