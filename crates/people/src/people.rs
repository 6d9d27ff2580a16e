//! The way in for changes: callers' changes share transactions, and listeners hear of each.

use std::sync::{Arc, PoisonError, RwLock, Weak};

use errand_store::{Conn, Db, Error, Result};
use tokio::sync::{mpsc, oneshot};

use crate::{
    Change, Listener, Medium, Profile, ProfileId, Who,
    apply::{self, Source},
    keys::{self, Key},
};

/// A transaction takes no further caller once it has this many changes, so that others get to write.
const GROUP: usize = 4096;

type Outcomes = Vec<Result<ProfileId, String>>;
type Waiting = (Vec<(Who, Change)>, oneshot::Sender<Result<Outcomes>>);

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
    inbox: mpsc::UnboundedSender<Waiting>,
}

impl People {
    pub fn new(db: Db) -> Self {
        let (listeners, (inbox, waiting)) = (Listeners::default(), mpsc::unbounded_channel());
        tokio::spawn(serve(db.clone(), listeners.clone(), waiting));
        Self { db, listeners, inbox }
    }

    pub fn listen(&self, listener: Weak<dyn Listener>) {
        self.listeners.0.write().unwrap_or_else(PoisonError::into_inner).push(listener);
    }

    /// Commits the changes in their order, and says for each whom it changed or why it was refused.
    pub async fn apply(&self, changes: Vec<(Who, Change)>) -> Result<Outcomes> {
        let (answer, answered) = oneshot::channel();
        let _ = self.inbox.send((changes, answer));
        answered.await.unwrap_or_else(|_| Err(Error::Stopped("profiles can no longer be changed".into())))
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

async fn serve(db: Db, listeners: Listeners, mut inbox: mpsc::UnboundedReceiver<Waiting>) {
    while let Some(first) = inbox.recv().await {
        let (mut size, mut group) = (first.0.len(), vec![first]);
        while let Some(next) = (size < GROUP).then(|| inbox.try_recv().ok()).flatten() {
            size += next.0.len();
            group.push(next);
        }
        // A group that the database refuses is halved until the caller at fault stands alone.
        let mut groups = vec![group];
        while let Some(mut group) = groups.pop() {
            let changes: Vec<_> = group.iter().flat_map(|(changes, _)| changes).collect();
            match Error::outlast(|| commit(&db, &listeners, &changes)).await {
                Ok(outcomes) => {
                    let mut outcomes = outcomes.into_iter();
                    for (changes, to) in group {
                        let _ = to.send(Ok(outcomes.by_ref().take(changes.len()).collect()));
                    }
                }
                Err(error) if group.len() == 1 => drop(group.remove(0).1.send(Err(error))),
                Err(error) if error.is_outage() => {
                    group
                        .into_iter()
                        .for_each(|(_, to)| drop(to.send(Err(Error::Stopped(error.to_string())))));
                }
                Err(_) => groups.extend([group.split_off(group.len() / 2), group]),
            }
        }
    }
}

async fn commit(db: &Db, listeners: &Listeners, changes: &[&(Who, Change)]) -> Result<Outcomes> {
    let mut tx = db.begin().await?;
    let outcomes = apply::run(&mut tx, changes, Source::Api, db.clock.now(), listeners).await?;
    tx.commit().await?;
    Ok(outcomes)
}
