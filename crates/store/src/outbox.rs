//! Where features note what has happened, in the transaction in which it does, for each event stream that wants it.
//! A note holds ids only, so erasure and retention need not look here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Conn, Result, Statement, Writes, params};

static NOTE: Statement = Statement::rows(
    "INSERT INTO stream_events (stream, topic, what, item, part, at)
     SELECT s.name, v.column1, v.column2, v.column3, v.column4, v.column5
     FROM streams AS s CROSS JOIN (VALUES {rows}) AS v WHERE (s.topics & v.column1) <> 0",
);

/// Its number is its bit, as stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "EventTopic")]
pub enum Topic {
    Runs = 1,
    Deliveries = 2,
    Chats = 4,
}

impl Topic {
    pub const ALL: [Self; 3] = [Self::Runs, Self::Deliveries, Self::Chats];

    /// Whether any stream wants it. A busy path asks, to spare itself notes that would go nowhere.
    pub async fn is_wanted(self, conn: &mut Conn) -> Result<bool> {
        let query = sqlx::query("SELECT name FROM streams WHERE (topics & $1) <> 0 LIMIT 1");
        Ok(query.bind(self as i64).fetch_optional(conn).await?.is_some())
    }

    /// `what` happened to `item`. If that can happen again, `part` tells the times apart.
    pub fn note(self, writes: &mut Writes, what: &str, item: impl ToString, part: impl ToString, at: i64) {
        writes.add(&NOTE, params![self as i64, what, item.to_string(), part.to_string(), at]);
    }
}
