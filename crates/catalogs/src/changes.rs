//! What has changed in each catalog, for the definitions that follow it.
//!
//! A change is logged in its own transaction, which holds the catalog, so numbers are in the order of commits
//! and have no gaps. Followers keep a cursor. Each also gets a job, which only says that there is something to read.

use errand_runs::{causes, tools::KNOWLEDGE_SOURCE};
use errand_store::{
    Conn, Result, Spec, Writes, definitions,
    jobs::{Batch, Lane, NewJob, Owner},
};
use serde::{Deserialize, Serialize};

use crate::{Catalog, CatalogSpec, places::Place};

/// The kinds of definition that follow the catalogs which they use. Each is also the kind of its job.
const FOLLOWERS: [&str; 2] = [KNOWLEDGE_SOURCE, "trigger"];
const KEPT_MILLIS: i64 = 30 * 24 * 3_600_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Change {
    /// From 1.
    #[serde(skip)]
    pub number: i64,
    /// The triggers that led to it, first to last.
    pub causes: Vec<String>,
    /// Whether columns, their types or the fields may be different. No item need be.
    pub reshaped: bool,
    /// The first and last place of each run of items.
    runs: Vec<(Place, Place)>,
    /// The highest place before it.
    known: Place,
}

impl Change {
    /// The items that were added, changed or deleted, in order.
    pub fn places(&self) -> impl Iterator<Item = u32> + '_ {
        self.runs.iter().flat_map(|&(first, last)| first..=last)
    }

    pub fn is_new(&self, place: u32) -> bool {
        place > self.known
    }

    /// `before` is the catalog before any item is added.
    pub(crate) fn to(before: &Catalog) -> Self {
        Self { known: before.contents.places, ..Self::default() }
    }

    pub(crate) fn reshaping(catalog: &Catalog) -> Self {
        Self { reshaped: true, ..Self::to(catalog) }
    }

    pub(crate) fn with(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        places.into_iter().for_each(|place| self.push(place));
        self
    }

    /// At most once for each place.
    pub(crate) fn push(&mut self, place: Place) {
        match self.runs.last_mut() {
            Some((_, last)) if *last + 1 == place => *last = place,
            _ => self.runs.push((place, place)),
        }
    }

    /// Adds the items that the catalog has gained, and logs it unless it is empty.
    pub(crate) async fn log(mut self, tx: &mut Conn, catalog: &Catalog, now: i64) -> Result<()> {
        if catalog.contents.places > self.known {
            self.runs.push((self.known + 1, catalog.contents.places));
        }
        if self.runs.is_empty() && !self.reshaped {
            return Ok(());
        }
        self.runs.sort_unstable();
        self.causes = causes::current();
        let next =
            sqlx::query_scalar("UPDATE catalogs SET changes = changes + 1 WHERE name = $1 RETURNING changes");
        let number: i64 = next.bind(&catalog.name).fetch_one(&mut *tx).await?;
        sqlx::query(
            "INSERT INTO catalog_changes (catalog, number, change, expires_at) VALUES ($1, $2, $3, $4)",
        )
        .bind(&catalog.name)
        .bind(number)
        .bind(serde_json::to_string(&self)?)
        .bind(now + KEPT_MILLIS)
        .execute(&mut *tx)
        .await?;
        for user in definitions::used_by(tx, &CatalogSpec::key(&catalog.name)).await? {
            if let Some(kind) = FOLLOWERS.into_iter().find(|&kind| kind == user.kind) {
                wake(tx, kind, &user.name, now).await?;
            }
        }
        Ok(())
    }
}

/// Enqueues a job of this kind with the payload `name`. One follower's jobs share a batch, so one that is
/// about to read can cancel those that wait.
pub async fn wake(tx: &mut Conn, kind: &'static str, name: &str, now: i64) -> Result<()> {
    let (queue, mut writes) = (format!("changes/{kind}"), Writes::default());
    let (batch, payload) = (Batch::named(&format!("{kind}/{name}")), name.to_owned());
    writes.enqueue(NewJob {
        kind,
        queue: &queue,
        lane: Lane::Bulk,
        due: now,
        payload,
        batch,
        owner: Owner::SHARED,
    });
    writes.apply(tx).await
}

/// The number of the catalog's last change, or 0.
pub async fn latest(conn: &mut Conn, catalog: &str) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT changes FROM catalogs WHERE name = $1").bind(catalog);
    Ok(query.fetch_optional(conn).await?.unwrap_or(0))
}

/// Oldest first. If the first is not numbered `cursor + 1`, those between have expired.
pub async fn after(conn: &mut Conn, catalog: &str, cursor: i64, most: usize) -> Result<Vec<Change>> {
    let sql = "SELECT number, change FROM catalog_changes WHERE catalog = $1 AND number > $2 ORDER BY number LIMIT $3";
    let rows: Vec<(i64, String)> =
        sqlx::query_as(sql).bind(catalog).bind(cursor).bind(most as i64).fetch_all(conn).await?;
    rows.into_iter().map(|(number, change)| Ok(Change { number, ..serde_json::from_str(&change)? })).collect()
}
