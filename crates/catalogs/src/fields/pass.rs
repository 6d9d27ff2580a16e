//! A walk over a catalog's items that reconciles them, a chunk at a time.

use errand_store::{Conn, Result, take_ids};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CellState, Sheet, wake};
use crate::{
    Catalog,
    changes::Change,
    places::{Place, Span},
};

/// A chunk holds the catalog, and on SQLite every writer, while it is worked.
pub(super) const MOST_AT_ONCE: usize = 1024;

pub(super) struct Pass {
    id: i64,
    reached: Place,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Purpose {
    /// Anything may have changed.
    Review,
    /// Until it has ended, whatever this field would ask is cancelled instead.
    Cancel(i64),
    Rerun(RerunOrder),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RerunOrder {
    pub(super) field: i64,
    pub(super) cells: RerunCells,
    /// Every item when absent.
    pub(super) places: Option<Vec<Place>>,
    /// The first answer that is newer than the order.
    pub(super) since: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RerunCells {
    Failed,
    Empty,
    Outdated,
    /// Those, and the filled ones, which get a new answer even though nothing has changed.
    All,
}

impl RerunCells {
    pub(super) fn state(self) -> Option<CellState> {
        match self {
            Self::Failed => Some(CellState::Failed),
            Self::Empty => Some(CellState::Empty),
            Self::Outdated => Some(CellState::Outdated),
            Self::All => None,
        }
    }
}

impl RerunOrder {
    /// If a cell in this state is rerun, the first answer that will do for it.
    pub(super) fn first_answer_for(&self, state: CellState, has_answer: bool) -> Option<i64> {
        match (self.cells.state(), state) {
            (None, CellState::Filled | CellState::Failed | CellState::Outdated) => Some(self.since),
            // A blank answer is the very one that is known.
            (None | Some(CellState::Empty), CellState::Empty) => {
                Some(if has_answer { self.since } else { 0 })
            }
            (wanted, state) => (wanted == Some(state)).then_some(0),
        }
    }
}

/// Has every cell looked at again, after a change to the catalog or to a field.
pub(crate) async fn review(tx: &mut Conn, catalog: &Catalog, now: i64) -> Result<()> {
    Change::reshaping(catalog).log(tx, catalog, now).await?;
    if catalog.fields.is_empty() && catalog.edits().reach(tx, 0, 1).await? == Place::MAX {
        return Ok(());
    }
    Pass::drop_where(tx, catalog.id, |purpose| *purpose == Purpose::Review).await?;
    Pass::start(tx, catalog, &Purpose::Review, now).await
}

impl Pass {
    pub async fn all_of(conn: &mut Conn, catalog: i64) -> Result<Vec<Self>> {
        let query = sqlx::query_as("SELECT id, reached, purpose FROM passes WHERE catalog = $1 ORDER BY id");
        let rows: Vec<(i64, i64, String)> = query.bind(catalog).fetch_all(conn).await?;
        let pass = |(id, reached, purpose): (_, i64, String)| {
            Ok(Self { id, reached: reached as Place, purpose: serde_json::from_str(&purpose)? })
        };
        rows.into_iter().map(pass).collect()
    }

    pub async fn start(tx: &mut Conn, catalog: &Catalog, purpose: &Purpose, now: i64) -> Result<()> {
        sqlx::query("INSERT INTO passes (id, catalog, reached, purpose) VALUES ($1, $2, 0, $3)")
            .bind(take_ids(tx, "passes", 1).await?)
            .bind(catalog.id)
            .bind(serde_json::to_string(purpose)?)
            .execute(&mut *tx)
            .await?;
        wake(tx, catalog, now).await
    }

    pub async fn drop_where(
        tx: &mut Conn,
        catalog: i64,
        is_dropped: impl Fn(&Purpose) -> bool,
    ) -> Result<()> {
        for pass in Self::all_of(tx, catalog).await? {
            if is_dropped(&pass.purpose) {
                pass.end(tx).await?;
            }
        }
        Ok(())
    }

    async fn end(&self, tx: &mut Conn) -> Result<()> {
        sqlx::query("DELETE FROM passes WHERE id = $1").bind(self.id).execute(tx).await?;
        Ok(())
    }
}

impl Sheet {
    /// Works a chunk of the first pass. Returns whether there was one.
    pub(super) async fn advance_pass(&mut self, tx: &mut Conn, size: usize) -> Result<bool> {
        let Some(&Pass { id, reached, ref purpose }) = self.passes.first() else { return Ok(false) };
        let rerun = if let Purpose::Rerun(order) = purpose { Some(order.clone()) } else { None };
        let mut last = Place::MAX;
        let span = match rerun.as_ref().and_then(|order| order.places.as_deref()) {
            Some(places) => Span::Only(places),
            None => {
                // Cells count too, since an import may have removed their items.
                let cells: Vec<_> = self.catalog.fields.iter().map(|field| field.cells()).collect();
                for table in [self.catalog.items()].into_iter().chain(cells) {
                    last = last.min(table.reach(tx, reached, size).await?);
                }
                Span::Between(reached, last)
            }
        };
        self.reconcile(tx, span, rerun.as_ref()).await?;
        if last == Place::MAX {
            self.passes.remove(0).end(tx).await?;
        } else {
            sqlx::query("UPDATE passes SET reached = $2 WHERE id = $1")
                .bind(id)
                .bind(i64::from(last))
                .execute(tx)
                .await?;
        }
        Ok(true)
    }
}
