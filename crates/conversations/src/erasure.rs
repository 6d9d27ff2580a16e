//! What conversations do when people act, are merged or are erased, and deleting one.

use std::collections::{HashMap, HashSet};

use errand_people::{Happening, Listener, Profile, ProfileId};
use errand_runs::log::RunId;
use errand_store::{
    Conn, Error, Result, Writes,
    batch::{self, Param},
};

use crate::{
    ConversationId, Conversations, callback,
    chat::Chat,
    conversation::{Conversation, count_change},
};

impl Conversations {
    /// With its messages and runs. What it was doing stops.
    pub async fn delete(&self, id: ConversationId) -> Result<()> {
        Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            Conversation::load(&mut tx, id).await?;
            erase(&mut tx, &[id]).await?;
            Ok(tx.commit().await?)
        })
        .await
    }

    /// The same for a chat.
    pub async fn delete_chat(&self, id: ConversationId) -> Result<()> {
        Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            Chat::lock_many(&mut tx, &[id]).await?.pop().ok_or_else(|| id.missing())?;
            erase(&mut tx, &[id]).await?;
            Ok(tx.commit().await?)
        })
        .await
    }
}

/// Whom a run that carries no subject is about: the `user` that its conversation names, or else its chat.
pub async fn subject_of(conn: &mut Conn, run: RunId) -> Result<Option<String>> {
    let sql = "SELECT person, chats.id FROM conversation_runs LEFT JOIN conversations ON conversations.id = conversation
               LEFT JOIN chats ON chats.id = conversation WHERE run = $1";
    let found: Option<(Option<String>, Option<i64>)> =
        sqlx::query_as(sql).bind(run.0).fetch_optional(conn).await?;
    Ok(found.and_then(|(person, chat)| person.or(chat.map(|id| ConversationId(id).subject()))))
}

/// The subjects that stand for these people's chats.
pub async fn chat_subjects(conn: &mut Conn, people: &[ProfileId]) -> Result<Vec<String>> {
    let profiles: Vec<Param> = people.iter().map(|id| id.0.into()).collect();
    let found: Vec<(i64,)> =
        batch::fetch(conn, "SELECT id FROM chats WHERE profile IN ({list})", &[], 1, &profiles).await?;
    Ok(found.into_iter().map(|(id,)| ConversationId(id).subject()).collect())
}

impl ConversationId {
    /// Stands for a chat's customer, whoever they turn out to be.
    pub fn subject(self) -> String {
        format!("chat:{}", self.0)
    }
}

/// Deletes those of these that have ended, have been quiet since before `cutoff`, and owe no callback. Returns them.
pub async fn expire(tx: &mut Conn, ids: &[ConversationId], cutoff: i64) -> Result<Vec<ConversationId>> {
    let (conversations, chats) = (Conversation::lock_many(tx, ids).await?, Chat::lock_many(tx, ids).await?);
    let calling: HashSet<_> = callback::jobs(tx, 0).await?.into_iter().map(|(_, id)| id).collect();
    let is_over =
        |it: &&Conversation| it.state().has_ended() && it.updated_at < cutoff && !calling.contains(&it.id);
    let chats = chats.iter().filter(|it| it.was_over_before(cutoff)).map(|it| it.id);
    let over: Vec<_> = conversations.values().filter(is_over).map(|it| it.id).chain(chats).collect();
    erase(tx, &over).await.map(|()| over)
}

/// Deletes conversations and chats, with their messages and runs. What they were doing stops.
pub async fn erase(tx: &mut Conn, ids: &[ConversationId]) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    // With its job gone, nothing that a plan was about to commit is written.
    for it in Conversation::lock_many(tx, ids).await?.values().filter(|it| !it.state().has_ended()) {
        it.batch().cancel(tx).await?;
    }
    for chat in Chat::lock_many(tx, ids).await? {
        chat.batch().cancel(tx).await?;
    }
    // A callback that was set aside has an error, which may quote a message. The others find it gone, and end.
    let set_aside = callback::jobs(tx, i64::MAX).await?.into_iter().filter(|(_, about)| ids.contains(about));
    let set_aside: Vec<_> = set_aside.map(|(job, _)| job.into()).collect();
    batch::execute(tx, "DELETE FROM jobs WHERE id IN ({list})", 1, &set_aside).await?;
    let ids: Vec<Param> = ids.iter().map(|id| id.0.into()).collect();
    let sql = "DELETE FROM conversation_runs WHERE conversation IN ({list}) RETURNING run";
    let runs: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, &ids).await?;
    errand_runs::subjects::erase_runs(tx, &runs.into_iter().map(|(run,)| RunId(run)).collect::<Vec<_>>())
        .await?;
    batch::execute(tx, "DELETE FROM conversation_messages WHERE conversation IN ({list})", 1, &ids).await?;
    batch::execute(tx, "DELETE FROM conversations WHERE id IN ({list})", 1, &ids).await?;
    batch::execute(tx, "DELETE FROM chats WHERE id IN ({list})", 1, &ids).await?;
    let mut writes = Writes::default();
    count_change(&mut writes);
    writes.apply(tx).await
}

async fn erase_found(tx: &mut Conn, sql: &str, list: &[Param]) -> Result<()> {
    let found: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, list).await?;
    erase(tx, &Vec::from_iter(found.into_iter().map(|(id,)| ConversationId(id)))).await
}

#[async_trait::async_trait]
impl Listener for Conversations {
    async fn heard(
        &self,
        tx: &mut Conn,
        people: &HashMap<ProfileId, Profile>,
        happenings: &[Happening],
        may_enter: bool,
    ) -> Result<()> {
        if may_enter { self.fire_on_events(tx, people, happenings).await } else { Ok(()) }
    }

    async fn erased(&self, tx: &mut Conn, people: &[ProfileId]) -> Result<()> {
        let profiles: Vec<Param> = people.iter().map(|id| id.0.into()).collect();
        erase_found(tx, "SELECT id FROM conversations WHERE profile IN ({list})", &profiles).await?;
        erase_found(tx, "SELECT id FROM chats WHERE profile IN ({list})", &profiles).await
    }

    /// Those that named them while they had no profile.
    async fn erased_names(&self, tx: &mut Conn, names: &[String]) -> Result<()> {
        let names: Vec<Param> = names.iter().map(|name| name.as_str().into()).collect();
        erase_found(tx, "SELECT id FROM conversations WHERE person IN ({list})", &names).await
    }

    async fn merged(&self, tx: &mut Conn, from: ProfileId, into: ProfileId) -> Result<()> {
        crate::chat::merge(tx, from, into).await?;
        let name = Profile::load(tx, from).await?.external_id;
        for query in [
            sqlx::query("UPDATE conversations SET profile = $1 WHERE profile = $2").bind(into.0).bind(from.0),
            sqlx::query("UPDATE conversations SET profile = $1 WHERE person = $2").bind(into.0).bind(name),
        ] {
            query.execute(&mut *tx).await?;
        }
        Ok(())
    }
}
