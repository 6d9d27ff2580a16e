//! The way in for changes: callers' changes share transactions, and listeners hear of each.

use std::sync::{Arc, PoisonError, RwLock, Weak};

use errand_store::{Clerk, Conn, Db, Desk, Result};

use crate::{
    Change, Listener, Medium, Profile, ProfileId, Who,
    apply::{self, Source},
    keys::{self, Key},
};

type Outcomes = Vec<Result<ProfileId, String>>;

#[derive(Clone, Default)]
pub(crate) struct Listeners(Arc<RwLock<Vec<Weak<dyn Listener>>>>);

impl Listeners {
    pub fn all(&self) -> Vec<Arc<dyn Listener>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).iter().filter_map(Weak::upgrade).collect()
    }
}

pub struct People {
    pub(crate) db: Db,
    pub(crate) listeners: Listeners,
    desk: Desk<Registrar>,
}

impl People {
    pub fn new(db: Db) -> Self {
        let listeners = Listeners::default();
        let desk = Desk::start(Registrar { db: db.clone(), listeners: listeners.clone() });
        Self { db, listeners, desk }
    }

    pub fn listen(&self, listener: Weak<dyn Listener>) {
        self.listeners.0.write().unwrap_or_else(PoisonError::into_inner).push(listener);
    }

    /// Commits the changes in their order, and says for each whom it changed or why it was refused.
    pub async fn apply(&self, changes: Vec<(Who, Change)>) -> Result<Outcomes> {
        self.desk.ask(changes).await
    }

    /// Like [`Self::apply`], in the caller's transaction.
    pub async fn apply_in(&self, tx: &mut Conn, changes: Vec<(Who, Change)>) -> Result<Outcomes> {
        let changes: Vec<_> = changes.iter().collect();
        apply::run(tx, &changes, Source::Api, self.db.clock.now(), &self.listeners).await
    }

    pub async fn find(conn: &mut Conn, who: &Who) -> Result<Option<ProfileId>> {
        let ids = match (who, Key::of(who)) {
            (Who::Id(id), _) => vec![*id],
            (_, Ok(Some(key))) => Self::holding(conn, &key).await?,
            _ => Vec::new(),
        };
        Ok(keys::foremost(Profile::load_many(conn, &ids).await?.values()))
    }

    /// Everyone who has this email address, phone number or push token.
    pub async fn at_address(conn: &mut Conn, medium: Medium, address: &str) -> Result<Vec<ProfileId>> {
        Self::holding(conn, &Key::address(medium, address)).await
    }

    async fn holding(conn: &mut Conn, key: &Key) -> Result<Vec<ProfileId>> {
        let mut ids: Vec<_> = Key::holders(conn, [key]).await?.into_iter().map(|(_, id)| id).collect();
        ids.sort_unstable();
        Ok(ids)
    }
}

struct Registrar {
    db: Db,
    listeners: Listeners,
}

impl Clerk for Registrar {
    type Ask = Vec<(Who, Change)>;
    type Answer = Outcomes;

    const MOST: usize = 4096;

    fn weight(changes: &Self::Ask) -> usize {
        changes.len()
    }

    async fn serve(&self, asks: &[Self::Ask]) -> Result<Vec<Outcomes>> {
        let (changes, mut tx) = (asks.iter().flatten().collect::<Vec<_>>(), self.db.begin().await?);
        let outcomes =
            apply::run(&mut tx, &changes, Source::Api, self.db.clock.now(), &self.listeners).await?;
        tx.commit().await?;
        let mut outcomes = outcomes.into_iter();
        Ok(asks.iter().map(|changes| outcomes.by_ref().take(changes.len()).collect()).collect())
    }
}
