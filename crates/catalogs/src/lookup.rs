//! Answers `catalog_items` and `catalog_selection_items` in templates.

use std::sync::Arc;

use errand_runs::context::CatalogLookups;
use errand_store::{Db, Error, Result, Spec};
use serde_json::Value;

use crate::{
    Catalog, CatalogSpec,
    browse::{Orders, View},
    places::Span,
    rows::Item,
    spec::MOST_SELECTED,
};

pub struct Lookup {
    db: Db,
    orders: Orders,
}

impl Lookup {
    pub fn new(db: Db) -> Self {
        Self { orders: Orders::new(db.clone()), db }
    }
}

#[async_trait::async_trait]
impl CatalogLookups for Lookup {
    async fn items(&self, catalog: &str, ids: &[String]) -> Result<Value> {
        let catalog = Catalog::open(&mut *self.db.reader().acquire().await?, catalog).await?;
        let found =
            catalog.items_by_key(&self.db, &ids.iter().map(String::as_str).collect::<Vec<_>>()).await?;
        Ok(ids.iter().filter_map(|id| found.get(id)).map(|item| record(&catalog, item)).collect())
    }

    async fn selection(&self, catalog: &str, name: &str) -> Result<Value> {
        let mut conn = self.db.reader().acquire().await?;
        let selection = CatalogSpec::require(&mut conn, catalog).await?.selections.swap_remove(name);
        let selection = selection
            .ok_or_else(|| Error::NotFound(format!("the catalog {catalog:?} has no selection {name:?}")))?;
        let catalog = Arc::new(Catalog::open(&mut conn, catalog).await?);
        drop(conn);

        let view = View {
            filter: selection.filter,
            sort: selection.sort,
            descending: selection.descending,
            most: Some(selection.limit.unwrap_or(MOST_SELECTED)),
            ..View::default()
        };
        let places = self.orders.get(&catalog, view, &format!("the selection {name:?}")).await?.places;
        let mut items = catalog.shown(&mut *self.db.reader().acquire().await?, Span::Only(&places)).await?;
        items.sort_by_key(|item| places.iter().position(|&place| place == item.place));
        Ok(items.iter().map(|item| record(&catalog, item)).collect())
    }
}

fn record(catalog: &Catalog, item: &Item) -> Value {
    let mut record = catalog.values(item);
    record.insert("id".into(), item.key.clone().into());
    record.into()
}
