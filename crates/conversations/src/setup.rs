//! The published definitions that conversations go by, kept until any definition changes.

use std::sync::{Arc, PoisonError, RwLock};

use errand_runs::WorkspaceSpec;
use errand_store::{
    Clerk, Conn, Db, Result, Spec,
    definitions::{self, State},
    outbox::Topic,
};
use indexmap::IndexMap;

use crate::{Conversations, IdentitySpec, TriggerSpec, chat::ChatSetup};

pub(crate) struct Setup {
    pub workspace: WorkspaceSpec,
    pub identities: IndexMap<String, IdentitySpec>,
    /// Not those that are paused.
    pub triggers: IndexMap<String, TriggerSpec>,
    pub chat: ChatSetup,
    pub streams_chats: bool,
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
            chat: ChatSetup::load(conn).await?,
            streams_chats: Topic::Chats.is_wanted(conn).await?,
            pulse,
        });
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(setup.clone());
        Ok(setup)
    }
}

/// Callers that come together share one look at the definitions.
pub(crate) struct Looker(pub Db, pub Arc<Setups>);

impl Clerk for Looker {
    type Ask = ();
    type Answer = Arc<Setup>;

    const MOST: usize = usize::MAX;

    async fn serve(&self, asks: &[()]) -> Result<Vec<Arc<Setup>>> {
        let setup = self.1.current(&mut *self.0.reader().acquire().await?).await?;
        Ok(vec![setup; asks.len()])
    }
}

impl Conversations {
    /// Never older than this call. It takes a connection, so the caller must hold none.
    pub(crate) async fn setup(&self) -> Result<Arc<Setup>> {
        self.looker.ask(()).await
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
