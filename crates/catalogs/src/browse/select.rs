//! Items as they are now, for an agent's tools.

use std::sync::Arc;

use errand_filter::Filter;
use errand_runs::WorkspaceSpec;
use errand_store::{Conn, Result};
use serde_json::{Map, Value};

use super::{CatalogColumn, View};
use crate::{Catalog, Catalogs, places::Span, sieve::Sieve};

pub struct Wanted<'a> {
    /// Only this item, if it also passes the filter.
    pub id: Option<&'a str>,
    pub filter: Option<Filter>,
    pub sort: Option<&'a str>,
    pub descending: bool,
    pub most: usize,
}

pub struct Selected {
    /// Each with its id.
    pub items: Vec<(String, Map<String, Value>)>,
    pub total: usize,
}

impl Catalogs {
    /// None until the first import.
    pub async fn columns_in(conn: &mut Conn, name: &str) -> Result<Vec<CatalogColumn>> {
        Ok(Catalog::find(conn, name)
            .await?
            .filter(|catalog| catalog.import != 0)
            .map_or(Vec::new(), |catalog| catalog.described()))
    }

    pub async fn select(&self, name: &str, wanted: Wanted<'_>) -> Result<Selected> {
        let Wanted { id, filter, sort, descending, most } = wanted;
        let catalog = Arc::new(Catalog::open(&mut *self.db.reader().acquire().await?, name).await?);
        let (items, total) = if let Some(id) = id {
            let mut items: Vec<_> = catalog.items_by_key(&self.db, &[id]).await?.into_values().collect();
            let now = WorkspaceSpec::now_in(&self.db, filter.as_ref()).await?;
            let mut sieve = Sieve::new(&catalog, filter.as_ref(), "the filter", now)?;
            items.retain(|item| sieve.passes(item));
            let total = items.len();
            (items, total)
        } else {
            let view = View { filter, sort: sort.map(Into::into), descending, ..View::default() };
            let all = self.orders.current(&catalog, view).await?;
            let places = &all[..most.min(all.len())];
            let mut items =
                catalog.shown(&mut *self.db.reader().acquire().await?, Span::Only(places)).await?;
            items.sort_by_cached_key(|item| places.iter().position(|&place| place == item.place));
            (items, all.len())
        };
        Ok(Selected {
            items: items.iter().map(|item| (item.key.clone(), catalog.values(item))).collect(),
            total,
        })
    }
}

impl Catalog {
    pub(super) fn described(&self) -> Vec<CatalogColumn> {
        let columns = self.layout().columns.iter().enumerate().map(|(index, column)| CatalogColumn {
            name: column.name.clone(),
            kind: column.kind,
            key: self.contents.key.contains(&index),
            field: self.filler(index).map(|field| self.fields[field].name.clone()),
        });
        columns.collect()
    }
}
