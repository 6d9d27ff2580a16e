//! A transaction, which knows when its commit may or may not have happened.

use std::ops::{Deref, DerefMut};

use sqlx::{Any, Transaction};

use crate::{Conn, error};

pub struct Tx(pub(crate) Transaction<'static, Any>);

impl Tx {
    /// If the connection fails meanwhile, the error [is in doubt](crate::Error::is_in_doubt).
    pub async fn commit(self) -> sqlx::Result<()> {
        let is_remote = self.0.backend_name() == "PostgreSQL";
        self.0.commit().await.map_err(|cause| if is_remote { error::at_commit(cause) } else { cause })
    }

    pub async fn rollback(self) -> sqlx::Result<()> {
        self.0.rollback().await
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.0
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.0
    }
}
