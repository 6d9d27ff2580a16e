//! The calls that wait for staff to approve them, in chats and in the background alike.

use errand_runs::{Question, log::RunId};
use errand_store::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{ConversationId, Conversations};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Approval {
    pub run: RunId,
    pub agent: String,
    /// Null for a run in the background.
    pub chat: Option<ConversationId>,
    pub question: Question,
}

pub(super) const WAITING: &str = "FROM runs
     LEFT JOIN conversation_runs ON conversation_runs.run = runs.id LEFT JOIN chats ON chats.id = conversation
     WHERE awaits_approval = 1 AND question IS NOT NULL AND root IS NULL AND COALESCE(is_preview, 0) = 0";

impl Conversations {
    /// Oldest first, from after the run `after`.
    pub async fn approvals(&self, after: Option<i64>, most: usize) -> Result<Vec<Approval>> {
        let sql = format!(
            "SELECT runs.id, agent, chats.id, question {WAITING} AND runs.id > $1 ORDER BY runs.id LIMIT $2"
        );
        let query = sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(after.unwrap_or(0)).bind(most as i64);
        let rows: Vec<(i64, String, Option<i64>, String)> = query.fetch_all(self.db.reader()).await?;
        let approval = |(run, agent, chat, question): (i64, String, Option<i64>, String)| {
            Ok(Approval {
                run: RunId(run),
                agent,
                chat: chat.map(ConversationId),
                question: serde_json::from_str(&question)?,
            })
        };
        rows.into_iter().map(approval).collect()
    }

    /// The chat that a run is a turn of.
    pub async fn chat_of(&self, run: RunId) -> Result<Option<ConversationId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM chats JOIN conversation_runs ON conversation = id
             WHERE run = COALESCE((SELECT root FROM runs WHERE runs.id = $1), $1)",
        );
        Ok(query.bind(run.0).fetch_optional(self.db.reader()).await?.map(ConversationId))
    }
}
