//! What a feature may have against a publication, beyond the document's own faults.

use errand_store::{Conn, Problem, Result, definitions::Key};
use serde_json::Value;

use crate::{Change, Definitions};

/// One definition whose published version is about to be a different one.
pub struct Publishing<'a> {
    pub key: &'a Key,
    pub body: &'a Value,
    /// What was published until now.
    pub before: Option<&'a Value>,
    /// All that is applied with it, and itself.
    pub changes: &'a [Change],
}

/// Asked in the transaction that publishes, which already shows every change as published. It is asked only once the
/// documents have no faults, and never about one that is unchanged.
#[async_trait::async_trait]
pub trait Gate: Send + Sync {
    async fn objections(&self, tx: &mut Conn, publishing: &Publishing<'_>) -> Result<Vec<Problem>>;

    /// What it has against resuming a paused definition.
    async fn against_resuming(&self, _tx: &mut Conn, _key: &Key) -> Result<Vec<Problem>> {
        Ok(Vec::new())
    }

    /// What it has against a published definition, asked before and after a change to something that this uses. Only
    /// what is new refuses that change.
    async fn against_user(&self, _tx: &mut Conn, _key: &Key) -> Result<Vec<Problem>> {
        Ok(Vec::new())
    }
}

impl Definitions {
    pub(crate) async fn against_user(&self, tx: &mut Conn, key: &Key) -> Result<Vec<Problem>> {
        let mut all = Vec::new();
        for gate in &self.gates {
            all.extend(gate.against_user(tx, key).await?);
        }
        Ok(all)
    }
}
