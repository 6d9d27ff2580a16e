//! Catalogs: keyed, typed records that come from files, and the agents that fill their fields.

mod catalog;
mod destination;
mod enrich;
mod export;
pub mod fill;
mod import;
mod lookup;
mod sieve;
mod spec;

pub use catalog::Catalog;
pub use destination::Destination;
pub use enrich::Enrichment;
pub use export::{Exported, export_catalog};
pub use import::{Identity, Import, Imported, import_file};
pub use lookup::Lookup;
pub use spec::{CatalogSpec, Selection};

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

/// A number that differs after any change to a catalog.
pub async fn pulse(db: &errand_store::Db) -> errand_store::Result<i64> {
    Ok(sqlx::query_scalar("SELECT COALESCE(MAX(import), 0) FROM catalogs").fetch_one(db.reader()).await?)
}
