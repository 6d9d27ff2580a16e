//! Lines of many chats at once, each with what is known of its chat.

use std::collections::{BTreeSet, HashMap};

use errand_people::ProfileId;
use errand_store::{Conn, Result, batch, params};

use super::{Chat, Line};
use crate::ConversationId;

pub struct Spoken {
    pub chat: ConversationId,
    pub channel: String,
    pub agent: String,
    pub profile: Option<ProfileId>,
    pub line: Line,
}

impl Spoken {
    /// The agent of each of these chats. Those that are gone are left out.
    pub async fn agents(conn: &mut Conn, chats: BTreeSet<i64>) -> Result<HashMap<i64, String>> {
        let chats = Chat::load_many(conn, &chats.into_iter().map(ConversationId).collect::<Vec<_>>()).await?;
        Ok(chats.into_iter().map(|chat| (chat.id.0, chat.standing.agent)).collect())
    }

    /// By chat and number, in no particular order. Those that are gone are left out.
    pub async fn read(conn: &mut Conn, wanted: &[(i64, i64)]) -> Result<Vec<Self>> {
        let ids: BTreeSet<_> = wanted.iter().map(|&(chat, _)| chat).collect();
        let chats = Chat::load_many(conn, &ids.into_iter().map(ConversationId).collect::<Vec<_>>()).await?;
        let chats: HashMap<_, _> = chats.into_iter().map(|chat| (chat.id.0, chat)).collect();

        let sql = "SELECT conversation, body FROM (VALUES {rows}) AS v CROSS JOIN conversation_messages
                   WHERE conversation = v.column1 AND number = v.column2";
        let keys: Vec<_> = wanted.iter().flat_map(|&(chat, number)| params![chat, number]).collect();
        let rows: Vec<(i64, String)> = batch::fetch(conn, sql, &[], 2, &keys).await?;
        let spoken = |(chat, body): (&Chat, &String)| {
            Ok(Self {
                chat: chat.id,
                channel: chat.channel.clone(),
                agent: chat.standing.agent.clone(),
                profile: chat.profile,
                line: serde_json::from_str(body)?,
            })
        };
        rows.iter().filter_map(|(chat, body)| Some((chats.get(chat)?, body))).map(spoken).collect()
    }
}
