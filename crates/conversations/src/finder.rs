//! Reading single conversations. Callers that ask together share one query, however many of them wait.

use std::collections::HashMap;

use errand_store::{Clerk, Db, Result, batch};
use sqlx::{FromRow, Row, any::AnyRow};

use crate::{ConversationId, Conversations, conversation::Conversation};

/// The start of a query for [`Snapshot`]s.
pub(crate) const SELECT: &str =
    "SELECT c.*, (SELECT body FROM conversation_messages WHERE conversation = c.id AND number = c.messages) AS last
     FROM conversations AS c";

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub it: Conversation,
    /// As JSON.
    pub last_message: String,
    pub callback_error: Option<String>,
}

impl FromRow<'_, AnyRow> for Snapshot {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let (last_message, callback_error) = (row.try_get("last")?, row.try_get("callback_error")?);
        Ok(Self { it: Conversation::from_row(row)?, last_message, callback_error })
    }
}

pub(crate) struct Finder(pub Db);

impl Clerk for Finder {
    type Ask = ConversationId;
    type Answer = Option<Snapshot>;

    const MOST: usize = 256;

    async fn serve(&self, ids: &[ConversationId]) -> Result<Vec<Option<Snapshot>>> {
        let (sql, list) =
            (format!("{SELECT} WHERE id IN ({{list}})"), Vec::from_iter(ids.iter().map(|id| id.0.into())));
        let found: Vec<Snapshot> =
            batch::fetch(&mut *self.0.reader().acquire().await?, &sql, &[], 1, &list).await?;
        let found: HashMap<_, _> = found.into_iter().map(|snapshot| (snapshot.it.id, snapshot)).collect();
        Ok(ids.iter().map(|id| found.get(id).cloned()).collect())
    }
}

impl Conversations {
    pub(crate) async fn find(&self, id: ConversationId) -> Result<Snapshot> {
        self.finder.ask(id).await?.ok_or_else(|| id.missing())
    }
}
