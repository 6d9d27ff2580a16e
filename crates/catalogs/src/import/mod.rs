//! Loading a file into a catalog. Rows go in by chunks, unseen, and one last write shows them all.

mod job;
mod keys;
mod merge;
mod rejection;
mod report;
mod rules;
mod stage;
mod sweep;
mod upload;

use std::path::Path;

use errand_runs::Runner;
use errand_store::{
    Db, Process, Spec, Tx,
    definitions::{self, Save},
};
use errand_tabular::{DateOrder, Kind, ReadOptions};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    job::{UPLOAD_JOB, Uploads},
    report::Report,
    upload::Upload,
};
pub(crate) use self::{
    keys::key_of,
    stage::{StagedItem, stage_whole},
    sweep::{delete_expired, sweep},
    upload::TARGET,
};
use self::{merge::Merge, rejection::Rejection, rules::Rules};
use crate::{Catalog, CatalogSpec, Catalogs, Error, Result, edit, fields};

/// How long a replaced import stays for those who are reading it.
const LINGER_MILLIS: i64 = 10 * 60_000;
/// How often a merge is done over because items were added, deleted or rewritten meanwhile.
pub(crate) const MOST_TRIES: usize = 5;

/// How a file goes into a catalog. Whatever is left out is taken from the file and the catalog.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ImportSettings")]
pub struct Settings {
    /// The columns that make an item's id; with none, its content does. When absent, as the catalog has it,
    /// or else the column `id`.
    pub key: Option<Vec<String>>,
    /// Whether the file is the whole catalog. Otherwise, the items and columns that it lacks are kept.
    pub replace: bool,
    /// A row with a value that does not fit its column's type is rejected.
    pub types: IndexMap<String, Kind>,
    /// `.` or `,`.
    pub decimal: Option<char>,
    /// For dates such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// A workbook's sheet, by name or number.
    pub sheet: Option<String>,
    /// The header's line; 0 if there is none.
    pub header_row: Option<u64>,
    /// One character, or `tab`.
    pub delimiter: Option<String>,
    /// For text that is not UTF-8, such as `windows-1252`.
    pub encoding: Option<String>,
}

/// A file that a command imports.
pub struct FileImport<'a> {
    pub catalog: &'a str,
    pub file: &'a Path,
    pub options: &'a ReadOptions,
    pub settings: &'a Settings,
    /// Whether a row that cannot be an item is left out. Otherwise it is an error.
    pub skip_bad_rows: bool,
    pub dry_run: bool,
    pub author: &'a str,
}

/// One import's steps, for a command or an upload.
struct Importer<'a> {
    runner: &'a Runner,
    catalog: &'a str,
    upload: Option<i64>,
    settings: &'a Settings,
    /// It is told how many rows have been gone through.
    progress: &'a (dyn Fn(u64) + Sync),
}

impl Catalogs {
    /// `progress` is told how many rows have been gone through.
    pub async fn import_file(
        &self,
        process: &Process,
        import: FileImport<'_>,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Report> {
        let FileImport { catalog, file, options, settings, skip_bad_rows, dry_run, author } = import;
        check_name(catalog)?;
        Catalog::lock(process, catalog, || {
            format!("another command is importing into the catalog {catalog:?}")
        })
        .await?;
        let importer = Importer { runner: &self.runner, catalog, upload: None, settings, progress };
        let imported = async {
            let staged = importer.stage(file, options, skip_bad_rows).await?;
            if dry_run {
                return importer.preview(&staged).await;
            }
            let (tx, report) = importer.apply(&staged, author, u64::MAX).await?;
            if let Some(tx) = tx {
                tx.commit().await?;
            }
            Ok(report)
        };
        let imported = imported.await;
        sweep(&self.db, catalog).await?;
        Catalog::unlock(process, catalog).await?;
        imported
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    definitions::check_name(name).map_err(|fault| Error::invalid(format!("the catalog's name {fault}")))
}

impl Importer<'_> {
    async fn before(&self) -> Result<Catalog> {
        let found = Catalog::find(&mut *self.runner.db.reader().acquire().await?, self.catalog).await?;
        Ok(found.unwrap_or_else(|| Catalog::bare(self.catalog, 0, Default::default())))
    }

    async fn stage(&self, file: &Path, options: &ReadOptions, tolerant: bool) -> Result<Catalog> {
        let (db, rules) = (&self.runner.db, Rules::new(self.before().await?, self.settings, tolerant));
        let staged = Catalog::begin_import(db, self.catalog, self.upload).await?;
        stage::stage(db, staged, (file, options), Some(rules), self.progress).await
    }

    async fn preview(&self, staged: &Catalog) -> Result<Report> {
        let (before, mut report) = (self.before().await?, Report::default());
        let merge = Merge::new(&before, staged, self.settings.replace)?;
        merge.run(&self.runner.db, None, &mut report, self.progress).await?;
        report.complete(self.runner, &before, staged, &merge).await?;
        Ok(report)
    }

    /// The catalog shows the file once the transaction is committed. There is none if more items would be
    /// removed than `most_removed`.
    async fn apply(&self, staged: &Catalog, author: &str, most_removed: u64) -> Result<(Option<Tx>, Report)> {
        let db = &self.runner.db;
        for _ in 0..MOST_TRIES {
            let (before, mut report) = (self.before().await?, Report::default());
            let merge = Merge::new(&before, staged, self.settings.replace)?;
            let mut merged = staged.clone();
            if !merge.is_trivial() {
                merged = Catalog::begin_import(db, self.catalog, self.upload).await?;
                merged.contents.clone_from(&merge.contents);
            }
            merge
                .run(db, Some(&mut merged).filter(|_| !merge.is_trivial()), &mut report, self.progress)
                .await?;
            report.complete(self.runner, &before, staged, &merge).await?;
            if report.removed > most_removed {
                return Ok((None, report));
            }

            let mut tx = definitions::begin(db).await?;
            let now = Catalog::create_or_change(&mut tx, self.catalog).await?;
            if (now.import, &now.contents) == (before.import, &before.contents) {
                define(db, &mut tx, self.catalog, author).await?;
                show(db, &mut tx, &now, &merged).await?;
                return Ok((Some(tx), report));
            }
        }
        let busy =
            format!("items of {:?} kept being added or deleted during the import; try again", self.catalog);
        Err(errand_store::Error::Conflict(busy).into())
    }
}

/// Publishes the catalog's definition if it is new, a draft or archived; but no field of it, since that spends.
async fn define(db: &Db, tx: &mut Tx, name: &str, author: &str) -> Result<()> {
    let key = &CatalogSpec::key(name);
    if definitions::published(tx, key).await?.is_some() {
        return Ok(());
    }
    let mut spec = CatalogSpec::default();
    if let Some(head) = definitions::find(tx, key).await? {
        spec = definitions::version(tx, key, head.published.unwrap_or(head.latest)).await?.parse()?;
        spec.fields.clear();
    }
    let body = &serde_json::to_value(&spec)?;
    let version = definitions::save(tx, Save { key, body, author, at: db.clock.now(), after: None }).await?;
    definitions::publish(tx, key, version, &[]).await?;
    Ok(spec.take_effect(tx, name, db.clock.millis()).await?)
}

pub(crate) async fn show(db: &Db, tx: &mut Tx, before: &Catalog, import: &Catalog) -> Result<()> {
    let now = db.clock.millis();
    import.save_contents(tx).await?;
    sqlx::query("UPDATE catalogs SET import = $2 WHERE id = $1")
        .bind(before.id)
        .bind(import.import)
        .execute(&mut **tx)
        .await?;
    let replaced = sqlx::query("UPDATE imports SET expires_at = $2 WHERE id = $1").bind(before.import);
    replaced.bind(now + LINGER_MILLIS).execute(&mut **tx).await?;
    edit::forget_lost_columns(tx, before).await?;
    Ok(fields::review(tx, before, now).await?)
}
