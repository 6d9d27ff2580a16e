//! Keeps the results of recent scans, so that paging through one reads only its page.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use errand_store::{Db, Result};
use indexmap::IndexMap;

use super::scan::{View, scan};
use crate::{Catalog, places::Place};

/// An order takes 4 bytes an item.
const MOST_KEPT: usize = 32;
/// A scan this quick is done again as soon as the catalog changes. A slower one is done again beside the
/// request, which gets the old order.
const QUICK: Duration = Duration::from_millis(100);
/// No order is given once it is this old, and a filter on relative times moves on.
const OLDEST_MILLIS: i64 = 60_000;
/// A catalog that keeps changing is scanned for at most one part in this many of the time.
const REST: u32 = 4;

pub(crate) struct Orders {
    db: Db,
    /// The most recently used is last.
    slots: Mutex<IndexMap<String, Arc<Slot>>>,
}

type Slot = tokio::sync::Mutex<Option<Kept>>;

struct Kept {
    places: Arc<[Place]>,
    revision: i64,
    scanned_at: i64,
    took: Duration,
    renewing: bool,
}

pub(crate) struct Order {
    pub places: Arc<[Place]>,
    /// Whether the catalog has changed since.
    pub stale: bool,
}

impl Orders {
    pub fn new(db: Db) -> Self {
        Self { db, slots: Mutex::default() }
    }

    /// `asker` names the view in errors.
    pub async fn get(&self, catalog: &Arc<Catalog>, view: View, asker: &str) -> Result<Order> {
        let slot = self.slot(serde_json::to_string(&(catalog.id, catalog.import, &view))?);
        let (mut kept, view, now) = (slot.lock().await, Arc::new(view), self.db.clock.millis());
        if let Some(kept) = kept.as_mut().filter(|kept| now - kept.scanned_at < OLDEST_MILLIS)
            && (kept.revision >= catalog.revision || kept.took > QUICK)
        {
            let stale = kept.revision < catalog.revision;
            if stale && !kept.renewing && now - kept.scanned_at > (kept.took * REST).as_millis() as i64 {
                kept.renewing = true;
                let (db, catalog, slot) = (self.db.clone(), catalog.clone(), slot.clone());
                tokio::spawn(async move {
                    let renewed = Kept::scan(&db, catalog, view, "").await;
                    *slot.lock().await = renewed.ok();
                });
            }
            return Ok(Order { places: kept.places.clone(), stale });
        }
        let scanned = Kept::scan(&self.db, catalog.clone(), view, asker).await?;
        Ok(Order { places: kept.insert(scanned).places.clone(), stale: false })
    }

    /// Never stale.
    pub async fn current(&self, catalog: &Arc<Catalog>, view: View) -> Result<Vec<Place>> {
        scan(&self.db, catalog.clone(), Arc::new(view), "the filter").await
    }

    fn slot(&self, key: String) -> Arc<Slot> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.shift_remove(&key).unwrap_or_default();
        slots.insert(key, slot.clone());
        if slots.len() > MOST_KEPT {
            slots.shift_remove_index(0);
        }
        slot
    }
}

impl Kept {
    async fn scan(db: &Db, catalog: Arc<Catalog>, view: Arc<View>, asker: &str) -> Result<Self> {
        let (start, scanned_at, revision) = (Instant::now(), db.clock.millis(), catalog.revision);
        let places = scan(db, catalog, view, asker).await?.into();
        Ok(Self { places, revision, scanned_at, took: start.elapsed(), renewing: false })
    }
}
