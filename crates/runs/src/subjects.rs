//! What the log holds about a person, for when they are erased or merged.

use errand_store::{
    Conn, Db, Result,
    batch::{self, Param},
    jobs::Batch,
    take_ids,
};
use sqlx::AssertSqlSafe;

use crate::log::RunId;

const TABLES: [&str; 3] = ["runs", "run_events", "reusable_answers"];
/// The sequence that counts erasures.
const ERASURES: &str = "erasures";

/// Deletes their runs and reusable answers. Usage totals name nobody, and stay.
pub async fn erase(tx: &mut Conn, subjects: &[String]) -> Result<()> {
    let subjects: Vec<_> = subjects.iter().map(|subject| subject.as_str().into()).collect();
    // A run that was asked for by name would write itself back. Those of a feature are for it to stop.
    let sql = "SELECT DISTINCT batch FROM runs WHERE subject IN ({list}) AND batch < 0 AND state IN ('queued', 'running')";
    for (batch,) in batch::fetch(tx, sql, &[], 1, &subjects).await? {
        Batch(batch).cancel(tx).await?;
    }
    // A turn that was under way during a merge has written its events and its children under the old subject.
    let own: Vec<(i64,)> =
        batch::fetch(tx, "SELECT id FROM runs WHERE subject IN ({list})", &[], 1, &subjects).await?;
    erase_runs(tx, &own.into_iter().map(|(id,)| RunId(id)).collect::<Vec<_>>()).await?;
    for table in TABLES {
        batch::execute(tx, &format!("DELETE FROM {table} WHERE subject IN ({{list}})"), 1, &subjects).await?;
    }
    take_ids(tx, ERASURES, 1).await.map(drop)
}

/// A number that differs after anyone is erased, by any process.
pub(crate) async fn erasures(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = $1").bind(ERASURES);
    Ok(query.fetch_optional(db.reader()).await?.unwrap_or(0))
}

/// Deletes these runs, and the runs below them.
pub async fn erase_runs(tx: &mut Conn, roots: &[RunId]) -> Result<()> {
    let mut ids: Vec<Param> = roots.iter().map(|id| id.0.into()).collect();
    let below: Vec<(i64,)> =
        batch::fetch(tx, "SELECT id FROM runs WHERE root IN ({list})", &[], 1, &ids).await?;
    ids.extend(below.into_iter().map(|(id,)| id.into()));
    delete_runs(tx, &ids).await
}

/// Deletes just these.
pub async fn delete_runs(tx: &mut Conn, ids: &[Param]) -> Result<()> {
    batch::execute(tx, "DELETE FROM owed_answers WHERE run IN ({list})", 1, ids).await?;
    batch::execute(tx, "DELETE FROM run_events WHERE run IN ({list})", 1, ids).await?;
    batch::execute(tx, "DELETE FROM runs WHERE id IN ({list})", 1, ids).await
}

pub async fn rename(tx: &mut Conn, from: &str, to: &str) -> Result<()> {
    for table in TABLES {
        let sql = format!("UPDATE {table} SET subject = $2 WHERE subject = $1");
        sqlx::query(AssertSqlSafe(sql)).bind(from).bind(to).execute(&mut *tx).await?;
    }
    Ok(())
}
