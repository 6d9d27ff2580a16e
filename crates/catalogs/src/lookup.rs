//! Answers `catalog_items` and `catalog_selection_items` in templates.

use std::{cmp::Ordering, collections::HashMap};

use errand_runs::context::CatalogLookups;
use errand_store::{Db, Error, Result, Spec};
use serde_json::{Map, Value};
use tokio::sync::Mutex;

use crate::{Catalog, CatalogSpec, Selection, catalog::Item, sieve::Sieve, spec::MOST_SELECTED};

/// A selection reads the whole catalog. Only a filter on relative times can change its result
/// between imports, so the result is kept for a while.
const SELECTION_KEPT_MILLIS: i64 = 60_000;

pub struct Lookup {
    db: Db,
    /// By import and selection: when it expires, and the items.
    selected: Mutex<HashMap<(i64, String), (i64, Value)>>,
}

impl Lookup {
    pub fn new(db: Db) -> Self {
        Self { db, selected: Mutex::default() }
    }

    async fn select(&self, catalog: &Catalog, selection: &Selection, asker: &str) -> Result<Value> {
        let mut best = Vec::new();
        if catalog.contents.items == 0 {
            return Ok(Value::Array(Vec::new()));
        }
        let mut sieve = Sieve::new(catalog, selection.filter.as_ref(), asker, self.db.clock.now())?;
        let sort = selection.sort.as_deref().map(|name| catalog.column(name, asker)).transpose()?;
        let (limit, mut after) = (selection.limit.unwrap_or(MOST_SELECTED), 0);
        while sort.is_some() || best.len() < limit {
            let items = catalog.items_after(&self.db, after).await?;
            let Some(last) = items.last() else { break };
            after = last.id;
            let rank = |item: &Item| sort.map_or(Value::Null, |column| catalog.value(item, column));
            best.extend(items.into_iter().filter(|item| sieve.passes(item)).map(|item| (rank(&item), item)));
            best.sort_by(|(a, _), (b, _)| compare(a, b, selection.descending));
            best.truncate(limit);
        }
        Ok(best.iter().map(|(_, item)| record(catalog, item)).collect())
    }
}

#[async_trait::async_trait]
impl CatalogLookups for Lookup {
    async fn items(&self, catalog: &str, ids: &[String]) -> Result<Value> {
        let catalog = Catalog::open(&self.db, catalog).await?;
        let keys: Vec<_> = ids.iter().map(String::as_str).collect();
        let found = catalog.items_by_key(&mut *self.db.reader().acquire().await?, keys.into_iter()).await?;
        let in_order = ids.iter().filter_map(|id| found.iter().find(|item| item.key.as_ref() == Some(id)));
        Ok(in_order.map(|item| record(&catalog, item)).collect())
    }

    async fn selection(&self, catalog: &str, name: &str) -> Result<Value> {
        let spec = CatalogSpec::require(&mut *self.db.reader().acquire().await?, catalog).await?;
        let selection = spec.selections.get(name);
        let selection = selection
            .ok_or_else(|| Error::NotFound(format!("the catalog {catalog:?} has no selection {name:?}")))?;
        let catalog = Catalog::open(&self.db, catalog).await?;

        let (key, now) = ((catalog.import, serde_json::to_string(selection)?), self.db.clock.millis());
        let mut selected = self.selected.lock().await;
        selected.retain(|_, (expires, _)| *expires > now);
        if let Some((_, items)) = selected.get(&key) {
            return Ok(items.clone());
        }
        let items = self.select(&catalog, selection, &format!("the selection {name:?}")).await?;
        selected.insert(key, (now + SELECTION_KEPT_MILLIS, items.clone()));
        Ok(items)
    }
}

fn record(catalog: &Catalog, item: &Item) -> Value {
    let values = catalog
        .column_names()
        .into_iter()
        .enumerate()
        .map(|(n, name)| (name.to_owned(), catalog.value(item, n)));
    let mut record: Map<_, _> = values.collect();
    record.insert("id".into(), item.key.clone().into());
    record.into()
}

fn compare(a: &Value, b: &Value, descending: bool) -> Ordering {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    let ascending = match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (None, None) => text(a).cmp(&text(b)),
        (a, b) => b.is_some().cmp(&a.is_some()),
    };
    a.is_null().cmp(&b.is_null()).then(if descending { ascending.reverse() } else { ascending })
}
