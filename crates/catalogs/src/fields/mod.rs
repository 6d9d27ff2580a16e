//! Agent fields: columns that an agent keeps filled as a catalog changes.
//!
//! One step, [`Sheet::reconcile`], looks at some items as they are now and moves each of their cells on. It runs
//! on an item that is edited, on those whose answers have arrived, and in passes over the whole catalog. It
//! needs to know nothing of what happened, so it can run any number of times.

mod attach;
mod cell;
mod control;
mod forecast;
mod keeper;
mod pass;
mod reconcile;
mod sheet;
mod status;

use errand_store::{Conn, Db, Result, jobs::Batch};
use errand_tabular::Kind;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::{
    attach::follow,
    cell::{AgentCell, Outlook},
    keeper::wake,
    pass::review,
    sheet::Sheet,
};
pub use self::{
    cell::CellState,
    control::{Control, Rerun},
    forecast::{FieldOffer, FieldTrial},
    keeper::{KEEPER_JOB, Keepers},
    status::FieldStatus,
};
use crate::{FieldSpec, fill, places::Table};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Field {
    /// 0 until it is saved.
    #[serde(skip)]
    pub id: i64,
    pub name: String,
    pub spec: FieldSpec,
    pub targets: Vec<Target>,
    /// A detached field's values still show.
    pub attached: bool,
    pub paused: bool,
    /// The last of its questions that has been queued.
    queued: i64,
    /// Each way in which its cells were written: a hash of the agent and its inputs, and the columns read.
    editions: Vec<(i64, Vec<String>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Target {
    /// `None` for the whole output.
    pub output: Option<String>,
    pub column: String,
    pub kind: Kind,
    /// The column's place in the catalog.
    #[serde(skip)]
    pub index: usize,
}

impl Target {
    pub fn value<'a>(&self, output: &'a Value) -> Option<&'a Value> {
        fill::part(output, self.output.as_deref())
    }
}

impl Field {
    pub async fn all_of(conn: &mut Conn, catalog: i64) -> Result<Vec<Self>> {
        let query = sqlx::query_as::<_, (i64, String)>("SELECT id, field FROM fields WHERE catalog = $1")
            .bind(catalog);
        let rows = query.fetch_all(conn).await?;
        rows.into_iter().map(|(id, field)| Ok(Self { id, ..serde_json::from_str(&field)? })).collect()
    }

    async fn save(&self, tx: &mut Conn) -> Result<()> {
        let update = sqlx::query("UPDATE fields SET field = $2 WHERE id = $1").bind(self.id);
        update.bind(serde_json::to_string(self)?).execute(tx).await?;
        Ok(())
    }

    pub fn fills(&self, column: usize) -> bool {
        self.targets.iter().any(|target| target.index == column)
    }

    pub fn cells(&self) -> Table {
        Table::new("cells", self.id)
    }

    pub fn batch(&self) -> Batch {
        Batch(self.id)
    }
}

pub(crate) async fn delete_discarded(db: &Db) -> Result<()> {
    let discarded = sqlx::query_scalar::<_, i64>("SELECT id FROM fields WHERE catalog IS NULL");
    for field in discarded.fetch_all(db.reader()).await? {
        fill::discard(db, Batch(field)).await?;
        Table::new("cells", field).delete_all(db).await?;
        for sql in [
            "DELETE FROM arrivals WHERE field = $1",
            "DELETE FROM cell_counts WHERE field = $1",
            "DELETE FROM fields WHERE id = $1",
        ] {
            sqlx::query(sql).bind(field).execute(db.writer()).await?;
        }
    }
    Ok(())
}
