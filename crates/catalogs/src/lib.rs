//! Catalogs: keyed, typed records that come from files, and the agents that fill their fields.

pub mod browse;
mod catalog;
mod destination;
mod edit;
mod enrich;
mod export;
pub mod feed;
pub mod fields;
pub mod fill;
pub mod import;
mod lookup;
mod places;
mod rows;
mod sieve;
mod spec;

use std::sync::Arc;

use errand_runs::Runner;
use errand_store::Db;

pub use self::{
    catalog::Catalog,
    destination::Destination,
    edit::{Edit, NewItem},
    enrich::Enrichment,
    export::{Exported, export_catalog},
    lookup::Lookup,
    spec::{CatalogSpec, FieldSpec, Selection},
};

/// A workspace's catalogs, as people and programs work with them.
pub struct Catalogs {
    db: Db,
    runner: Arc<Runner>,
    orders: browse::Orders,
}

impl Catalogs {
    pub fn new(runner: Arc<Runner>) -> Self {
        Self { db: runner.db.clone(), orders: browse::Orders::new(runner.db.clone()), runner }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] errand_store::Error),
    #[error(transparent)]
    File(#[from] errand_tabular::Error),
}

impl Error {
    fn invalid(message: impl Into<String>) -> Self {
        errand_store::Error::Invalid(message.into()).into()
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}

/// A number that differs after any change to a catalog or an upload.
pub async fn pulse(db: &Db) -> errand_store::Result<i64> {
    let query = sqlx::query_scalar(
        "SELECT (SELECT COALESCE(CAST(SUM(revision) AS BIGINT), 0) FROM catalogs)
              + (SELECT COUNT(halt) FROM fills)",
    );
    let own: i64 = query.fetch_one(db.reader()).await?;
    Ok(own + errand_store::uploads::pulse(db, import::TARGET).await?)
}

/// Deletes old uploads, replaced imports and discarded fields.
pub async fn tidy(db: &Db) -> errand_store::Result<()> {
    import::delete_expired(db).await?;
    fields::delete_discarded(db).await
}
