//! Loading a file into a catalog. Rows go in by chunks, unseen, and one last write shows them all.

mod keys;
mod merge;
mod stage;

use std::path::Path;

use errand_store::{
    Db, Process, Spec, Tx,
    definitions::{self, Save},
};
use errand_tabular::ReadOptions;

pub(crate) use self::stage::stage;
use crate::{Catalog, CatalogSpec, Error, Result};

pub struct Import<'a> {
    pub catalog: &'a str,
    pub file: &'a Path,
    pub options: &'a ReadOptions,
    pub identity: Identity,
    /// Whether the file is the whole catalog. Otherwise, items that it lacks are kept.
    pub replace: bool,
    pub author: &'a str,
}

/// What tells one item from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Identity {
    /// As in the catalog so far; in a new one, the column `id` if there is one, else the content.
    Usual,
    Column(String),
    /// This column if the file has it, or else as usual.
    Preferably(String),
    Content,
}

#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct Imported {
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    /// Items that the file lacks.
    pub kept: u64,
    pub id_column: Option<String>,
    /// How the file was read, where that might surprise.
    pub notes: Vec<String>,
}

/// `progress` is told how many rows have been read.
pub async fn import_file(
    db: &Db,
    process: &Process,
    import: Import<'_>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Imported> {
    let name = import.catalog;
    definitions::check_name(name).map_err(|fault| Error::invalid(format!("the catalog's name {fault}")))?;
    Catalog::lock(process, name, || format!("another command is importing into the catalog {name:?}"))
        .await?;
    let imported = load(db, import, progress).await;
    Catalog::sweep(db, name).await?;
    Catalog::unlock(process, name).await?;
    imported
}

async fn load(db: &Db, import: Import<'_>, progress: &(dyn Fn(u64) + Sync)) -> Result<Imported> {
    let Import { catalog: name, file, options, identity, replace, author } = import;
    let before = Catalog::find(db, name).await?;
    let identity = match (&before, identity) {
        (Some(before), Identity::Usual) => before.identity_for_next_file(replace),
        (Some(before), asked) if !replace && !before.identity().is_same(&asked) => {
            return Err(Error::invalid(format!(
                "the items of {name:?} are identified by {}, not by {asked}; give --replace to start it afresh",
                before.identity()
            )));
        }
        (_, identity) => identity,
    };

    let staged = stage(db, name, file, options, Some(identity), progress).await?;
    let mut imported = Imported { notes: staged.contents.layout.notes.clone(), ..Imported::default() };
    let after = match before.filter(|_| !replace) {
        Some(before) => merge::merge(db, &before, &staged, &mut imported).await?,
        None => {
            imported.added = staged.contents.items;
            staged
        }
    };
    imported.id_column = after.contents.id_column.map(|column| after.column_names()[column].to_owned());

    let mut tx = definitions::begin(db).await?;
    let key = &CatalogSpec::key(name);
    if definitions::published(&mut tx, key).await?.is_none() {
        let version = match definitions::find(&mut tx, key).await? {
            Some(head) => head.published.unwrap_or(head.latest),
            None => {
                let body = &serde_json::to_value(CatalogSpec::default())?;
                definitions::save(&mut tx, Save { key, body, author, at: db.clock.now(), after: None })
                    .await?
            }
        };
        definitions::publish(&mut tx, key, version, &[]).await?;
    }
    show(tx, &after).await?;
    Ok(imported)
}

/// Makes an import the catalog's content.
pub(crate) async fn show(mut tx: Tx, catalog: &Catalog) -> Result<()> {
    let contents = serde_json::to_string(&catalog.contents)?;
    sqlx::query("UPDATE imports SET contents = $2 WHERE id = $1")
        .bind(catalog.import)
        .bind(contents)
        .execute(&mut *tx)
        .await?;
    sqlx::query(
        "INSERT INTO catalogs (name, import) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET import = $2",
    )
    .bind(&catalog.name)
    .bind(catalog.import)
    .execute(&mut *tx)
    .await?;
    Ok(tx.commit().await?)
}

impl Catalog {
    fn identity_for_next_file(&self, replace: bool) -> Identity {
        match self.identity() {
            Identity::Column(name) if replace => Identity::Preferably(name),
            // An export of this catalog has its hashes in a column `id`.
            Identity::Content if self.contents.layout.find("id").is_none() => Identity::Usual,
            identity => identity,
        }
    }

    fn identity(&self) -> Identity {
        self.contents
            .id_column
            .map_or(Identity::Content, |column| Identity::Column(self.column_names()[column].to_owned()))
    }
}

impl Identity {
    fn is_same(&self, other: &Self) -> bool {
        self.to_string().to_lowercase() == other.to_string().to_lowercase()
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Column(name) | Self::Preferably(name) => write!(f, "the column {name:?}"),
            Self::Usual | Self::Content => f.write_str("their content"),
        }
    }
}
