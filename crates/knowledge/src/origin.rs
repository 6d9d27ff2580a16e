//! Where a source's records come from: a catalog's items, or the passages of its documents.

use errand_catalogs::{Catalog, Record, changes};
use errand_store::{Conn, Error, Result};
use jiff::Timestamp;
use serde_json::Value;

use crate::{documents, plan::Plan};

/// Beyond this many changes, it is quicker to read everything.
const MOST_CHANGES: usize = 2000;

pub(crate) enum Origin {
    Catalog(Box<Catalog>),
    Documents,
}

impl Origin {
    /// A number that is higher after any change. Read it before [`Self::open`].
    pub async fn stamp(conn: &mut Conn, plan: &Plan) -> Result<i64> {
        match &plan.spec.catalog {
            Some(catalog) => changes::latest(conn, catalog).await,
            None => documents::last_place(conn, &plan.name).await,
        }
    }

    /// With the places that may differ between two stamps, in order.
    pub async fn open(conn: &mut Conn, plan: &Plan, from: Option<i64>, to: i64) -> Result<(Self, Vec<u32>)> {
        let Some(name) = &plan.spec.catalog else { return Ok((Self::Documents, (1..=to as u32).collect())) };
        let changed = match from {
            Some(from) => changed(conn, name, from, (to - from) as usize).await?,
            None => None,
        };
        let catalog = Catalog::open(conn, name).await?;
        let places = changed.unwrap_or_else(|| (1..=catalog.last_place()).collect());
        Ok((Self::Catalog(catalog.into()), places))
    }

    /// Those that are there, with the plan's columns.
    pub async fn read(
        &self,
        conn: &mut Conn,
        plan: &Plan,
        places: &[u32],
        now: Timestamp,
    ) -> Result<Vec<Record<Vec<Value>>>> {
        let Self::Catalog(catalog) = self else { return documents::records(conn, &plan.name, places).await };
        let records = catalog.records_of(conn, &plan.columns, places, plan.spec.filter.as_ref(), now).await;
        records.map_err(|error| match error {
            Error::Invalid(fault) => Error::Invalid(format!(
                "the knowledge source {:?} no longer fits its catalog: {fault}",
                plan.name
            )),
            other => other,
        })
    }
}

/// `None` if anything may have changed.
async fn changed(conn: &mut Conn, catalog: &str, cursor: i64, count: usize) -> Result<Option<Vec<u32>>> {
    let changes = changes::after(conn, catalog, cursor, count.min(MOST_CHANGES)).await?;
    let is_whole = changes.len() == count && changes.first().is_some_and(|first| first.number == cursor + 1);
    if !is_whole || changes.iter().any(|change| change.reshaped) {
        return Ok(None);
    }
    let mut places: Vec<_> = changes.iter().flat_map(|change| change.places()).collect();
    places.sort_unstable();
    places.dedup();
    Ok(Some(places))
}
