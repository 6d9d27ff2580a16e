//! What the log holds about a person, for when they are erased or merged.

use errand_store::{Conn, Result, batch, jobs::Batch};
use sqlx::AssertSqlSafe;

const TABLES: [&str; 3] = ["runs", "run_events", "reusable_answers"];

/// Deletes their runs and reusable answers. Usage totals name nobody, and stay.
pub async fn erase(tx: &mut Conn, subjects: &[String]) -> Result<()> {
    let subjects: Vec<_> = subjects.iter().map(|subject| subject.as_str().into()).collect();
    // A run that was asked for by name would write itself back. Those of a feature are for it to stop.
    let sql = "SELECT DISTINCT batch FROM runs WHERE subject IN ({list}) AND batch < 0 AND state IN ('queued', 'running')";
    for (batch,) in batch::fetch(tx, sql, &[], 1, &subjects).await? {
        Batch(batch).cancel(tx).await?;
    }
    for table in TABLES {
        batch::execute(tx, &format!("DELETE FROM {table} WHERE subject IN ({{list}})"), 1, &subjects).await?;
    }
    Ok(())
}

pub async fn rename(tx: &mut Conn, from: &str, to: &str) -> Result<()> {
    for table in TABLES {
        let sql = format!("UPDATE {table} SET subject = $2 WHERE subject = $1");
        sqlx::query(AssertSqlSafe(sql)).bind(from).bind(to).execute(&mut *tx).await?;
    }
    Ok(())
}
