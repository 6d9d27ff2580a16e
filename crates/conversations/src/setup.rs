//! The published definitions that conversations go by, kept until any definition changes.

use std::sync::{Arc, PoisonError, RwLock};

use errand_runs::WorkspaceSpec;
use errand_store::{
    Conn, Result, Spec,
    definitions::{self, State},
};
use indexmap::IndexMap;

use crate::{IdentitySpec, TriggerSpec};

pub(crate) struct Setup {
    pub workspace: WorkspaceSpec,
    pub identities: IndexMap<String, IdentitySpec>,
    /// Not those that are paused.
    pub triggers: IndexMap<String, TriggerSpec>,
    pub pulse: i64,
}

#[derive(Default)]
pub(crate) struct Setups(RwLock<Option<Arc<Setup>>>);

impl Setups {
    /// As `conn` sees them. It usually costs one small read.
    pub async fn current(&self, conn: &mut Conn) -> Result<Arc<Setup>> {
        let pulse = definitions::pulse_in(conn).await?;
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(setup) = known.filter(|setup| setup.pulse == pulse) {
            return Ok(setup);
        }
        let workspace = WorkspaceSpec::load(conn).await?;
        let setup = Arc::new(Setup {
            workspace,
            identities: active(conn).await?,
            triggers: active(conn).await?,
            pulse,
        });
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(setup.clone());
        Ok(setup)
    }
}

impl Setup {
    pub fn identity_at(&self, inbound_id: &str) -> Option<(&String, &IdentitySpec)> {
        self.identities.iter().find(|(name, identity)| identity.inbound_id(name) == inbound_id)
    }
}

/// In the order of their names.
pub(crate) async fn active<T: Spec>(conn: &mut Conn) -> Result<IndexMap<String, T>> {
    let mut all = IndexMap::new();
    for head in definitions::list(conn).await? {
        if head.key.kind == T::KIND && head.state == State::Active {
            all.extend(T::published(conn, &head.key.name).await?.map(|spec| (head.key.name, spec)));
        }
    }
    Ok(all)
}
