//! Asks whether the database would take a write.

use crate::{Db, Result};

impl Db {
    /// Fails on a standby, or a file that is read-only. It changes no row, so it costs no flush.
    pub async fn probe_write(&self) -> Result<()> {
        sqlx::query("UPDATE sequences SET next = next WHERE name = ''").execute(self.writer()).await?;
        Ok(())
    }
}
