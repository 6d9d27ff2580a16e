//! Jobs that another copy of the workspace may have done wait for an operator's word.

use super::Owner;
use crate::{Conn, Db, Result};

impl Owner {
    /// No process has this id.
    pub const HELD: Self = Self(-1);
}

/// Holds every job that there is now. Later ones are worked as usual.
pub async fn hold_all(tx: &mut Conn) -> Result<()> {
    let sql = "UPDATE jobs SET owner = $1, holder = NULL, token = token + 1";
    sqlx::query(sql).bind(Owner::HELD.0).execute(tx).await?;
    Ok(())
}

/// How many are held.
pub async fn held(db: &Db) -> Result<u64> {
    let count = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM jobs WHERE owner = $1 AND holder IS NULL");
    Ok(count.bind(Owner::HELD.0).fetch_one(db.reader()).await?.unsigned_abs())
}

/// Gives the held jobs to any server, in their places in line. Returns how many there were.
pub async fn release_held(db: &Db) -> Result<u64> {
    let release = sqlx::query("UPDATE jobs SET owner = $1 WHERE owner = $2 AND holder IS NULL");
    Ok(release.bind(Owner::SHARED.0).bind(Owner::HELD.0).execute(db.writer()).await?.rows_affected())
}
