//! Deleting imports that no catalog shows.

use errand_store::{Db, Result, jobs::Batch, uploads};

use super::Rejection;
use crate::{fill, places::Table};

/// Deletes what commands have left of a catalog's imports: those replaced, and those unfinished. The caller
/// holds the catalog's lock.
pub(crate) async fn sweep(db: &Db, name: &str) -> Result<()> {
    let sql = "SELECT id FROM imports WHERE catalog = $1 AND upload IS NULL AND id NOT IN (SELECT import FROM catalogs)";
    for import in sqlx::query_scalar(sql).bind(name).fetch_all(db.reader()).await? {
        delete(db, import).await?;
    }
    Ok(())
}

pub(crate) async fn delete_expired(db: &Db) -> Result<()> {
    for upload in uploads::expired(db, super::TARGET).await? {
        super::upload::delete(db, upload).await?;
    }
    // A command that holds the lock may be enriching a file for days.
    let unused = "SELECT id FROM imports WHERE expires_at <= $1 AND id NOT IN (SELECT import FROM catalogs)
                  AND NOT EXISTS (SELECT 1 FROM locks WHERE name = 'catalog/' || catalog)";
    for import in sqlx::query_scalar(unused).bind(db.clock.millis()).fetch_all(db.reader()).await? {
        delete(db, import).await?;
    }
    Ok(())
}

async fn delete(db: &Db, import: i64) -> Result<()> {
    // Whoever is still reading it can tell from this.
    sqlx::query("UPDATE imports SET contents = NULL WHERE id = $1").bind(import).execute(db.writer()).await?;
    for fill in sqlx::query_scalar("SELECT id FROM fills WHERE import = $1")
        .bind(import)
        .fetch_all(db.reader())
        .await?
    {
        fill::discard(db, Batch(fill)).await?;
    }
    Table::new("items", import).delete_all(db).await?;
    Rejection::table(import).delete_all(db).await?;
    sqlx::query("DELETE FROM imports WHERE id = $1").bind(import).execute(db.writer()).await?;
    Ok(())
}
