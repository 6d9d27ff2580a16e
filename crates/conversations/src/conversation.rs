//! A conversation, as it is stored.

use std::{
    collections::{HashMap, VecDeque},
    fmt,
};

use errand_people::ProfileId;
use errand_runs::{About, Mode, Question, log::RunId};
use errand_store::{Conn, Error, Result, Statement, Writes, batch, jobs::Batch, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::{Row, any::AnyRow};

use crate::message::{Message, Saying};

/// The sequence that counts changes, for live updates.
pub(crate) const CHANGES: &str = "conversation changes";

static INSERT: Statement = Statement::rows(
    "INSERT INTO conversations (id, profile, person, agent, source, mode, words, starter, addressee, thread, terms,
         created_at, standing, state, messages, unread, for_staff, updated_at)
     VALUES {rows}",
);
static UPDATE: Statement = Statement::rows(
    "UPDATE conversations SET standing = v.column2, state = v.column3, messages = v.column4, unread = v.column5,
         for_staff = v.column6, updated_at = v.column7
     FROM (VALUES {rows}) AS v WHERE conversations.id = v.column1",
);
static COUNT: Statement = Statement::deltas(
    1,
    "INSERT INTO sequences (name, next) VALUES {rows}
     ON CONFLICT (name) DO UPDATE SET next = sequences.next + excluded.next",
);

/// In JSON it is a string, so that clients treat it as a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct ConversationId(pub i64);

/// What a conversation is about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected {\"catalog\": NAME, \"id\": TEXT}, or another system's id as text")]
#[schemars(rename = "ConversationSubject")]
pub enum Subject {
    Record {
        catalog: String,
        id: String,
    },
    /// Another system's id.
    Other(String),
}

/// That of its latest plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConversationState {
    Working,
    Waiting,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone)]
pub(crate) struct Conversation {
    pub id: ConversationId,
    pub profile: Option<ProfileId>,
    pub terms: Terms,
    pub standing: Standing,
    /// The number of its last one.
    pub messages: i64,
    pub unread: bool,
    pub created_at: i64,
    pub updated_at: i64,
}

/// What was asked for, and by whom.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub title: String,
    pub agent: String,
    /// A saved version to use, in place of the published one.
    pub draft: Option<i64>,
    pub mode: Mode,
    pub source: String,
    pub started_by: String,
    /// The id of the colleague or key.
    pub starter: Option<String>,
    pub addressee: Option<String>,
    pub identity: Option<String>,
    pub inbound_id: String,
    pub user: Option<String>,
    pub subject: Option<Subject>,
    /// The subject's fields, as they were at the start.
    pub record: Map<String, Value>,
    pub context: Map<String, Value>,
    /// The names of the values that the model is shown.
    pub inputs: Vec<String>,
    pub output_schema: Option<Value>,
    pub callback_url: Option<String>,
    /// From the request or the profile. Without one, it is detected.
    pub language: Option<String>,
    pub scopes: Option<Vec<String>>,
    pub causes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub plan: Plan,
    pub phase: Phase,
    pub pending: VecDeque<Utterance>,
}

/// Its latest run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub run: RunId,
    pub version: i64,
    /// As the model is given it.
    pub objective: String,
    /// The number of the message that started it.
    pub first_message: i64,
    pub scopes: Option<Vec<String>>,
    /// The user's.
    pub language: Option<String>,
    /// The model's, if it lacks the user's.
    pub pivot: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// This run translates what the user said.
    Hearing(RunId, Box<Message>),
    Working,
    /// This run translates what the agent is to say.
    Telling(RunId, Box<Saying>),
    Waiting(Box<Question>),
    Ended(ConversationState),
}

/// Something that the user says.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Utterance {
    pub text: String,
    pub by: String,
    /// A plan that it starts has no others.
    pub scopes: Option<Vec<String>>,
}

impl Conversation {
    pub async fn load(conn: &mut Conn, id: ConversationId) -> Result<Self> {
        Self::read(conn, &[id], "").await?.remove(&id).ok_or_else(|| id.missing())
    }

    pub async fn lock(tx: &mut Conn, id: ConversationId) -> Result<Self> {
        Self::lock_many(tx, &[id]).await?.remove(&id).ok_or_else(|| id.missing())
    }

    /// Those of `ids` that exist.
    pub async fn load_many(conn: &mut Conn, ids: &[ConversationId]) -> Result<HashMap<ConversationId, Self>> {
        Self::read(conn, ids, "").await
    }

    /// Also holds their rows until the transaction ends.
    pub async fn lock_many(tx: &mut Conn, ids: &[ConversationId]) -> Result<HashMap<ConversationId, Self>> {
        let lock = if tx.backend_name() == "PostgreSQL" { "ORDER BY id FOR UPDATE" } else { "" };
        Self::read(tx, ids, lock).await
    }

    async fn read(
        conn: &mut Conn,
        ids: &[ConversationId],
        lock: &str,
    ) -> Result<HashMap<ConversationId, Self>> {
        let sql = format!(
            "SELECT id, profile, terms, standing, messages, unread, created_at, updated_at FROM conversations
             WHERE id IN ({{list}}) {lock}"
        );
        let mut ids: Vec<batch::Param> = ids.iter().map(|id| id.0.into()).collect();
        ids.sort_unstable();
        let all: Vec<Self> = batch::fetch(conn, &sql, &[], 1, &ids).await?;
        Ok(all.into_iter().map(|conversation| (conversation.id, conversation)).collect())
    }

    /// That of its plan's job. Like a direct run's, it needs no number of its own.
    pub fn batch(&self) -> Batch {
        Batch(-self.standing.plan.run.0)
    }

    pub fn state(&self) -> ConversationState {
        match self.standing.phase {
            Phase::Hearing(..) | Phase::Working | Phase::Telling(..) => ConversationState::Working,
            Phase::Waiting(_) => ConversationState::Waiting,
            Phase::Ended(state) => state,
        }
    }

    pub fn question(&self) -> Option<&Question> {
        if let Phase::Waiting(question) = &self.standing.phase { Some(question) } else { None }
    }

    pub fn is_translating(&self) -> bool {
        matches!(self.standing.phase, Phase::Hearing(..) | Phase::Telling(..))
    }

    /// Anyone may approve, and anyone may answer where nobody in particular was meant to.
    fn is_for_staff(&self) -> bool {
        let Terms { starter, addressee, identity, .. } = &self.terms;
        let is_nobodys = starter.is_none() && addressee.is_none() && identity.is_none();
        self.question().is_some_and(|question| is_nobodys || matches!(question.about, About::Approval { .. }))
    }

    pub fn insert(&self, writes: &mut Writes, thread: Option<&str>) -> Result<()> {
        let Self { id, terms, .. } = self;
        let row = params![
            id.0,
            self.profile.map(|profile| profile.0),
            terms.user.as_deref(),
            &*terms.agent,
            &*terms.source,
            terms.mode.as_str(),
            terms.title.to_lowercase(),
            terms.starter.as_deref(),
            terms.addressee.as_deref(),
            thread,
            serde_json::to_string(terms)?,
            self.created_at,
            serde_json::to_string(&self.standing)?,
            self.state().as_str(),
            self.messages,
            self.unread,
            self.is_for_staff(),
            self.updated_at,
        ];
        writes.add(&INSERT, row);
        count_change(writes);
        Ok(())
    }

    pub fn update(&self, writes: &mut Writes) -> Result<()> {
        let (standing, state) = (serde_json::to_string(&self.standing)?, self.state().as_str());
        let row = params![
            self.id.0,
            standing,
            state,
            self.messages,
            self.unread,
            self.is_for_staff(),
            self.updated_at
        ];
        writes.add(&UPDATE, row);
        count_change(writes);
        Ok(())
    }
}

pub(crate) fn count_change(writes: &mut Writes) {
    writes.add(&COUNT, params![CHANGES, 1_i64]);
}

impl sqlx::FromRow<'_, AnyRow> for Conversation {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let unreadable = |error: serde_json::Error| sqlx::Error::Decode(error.into());
        Ok(Self {
            id: ConversationId(row.try_get("id")?),
            profile: row.try_get::<Option<i64>, _>("profile")?.map(ProfileId),
            terms: serde_json::from_str(&row.try_get::<String, _>("terms")?).map_err(unreadable)?,
            standing: serde_json::from_str(&row.try_get::<String, _>("standing")?).map_err(unreadable)?,
            messages: row.try_get("messages")?,
            unread: row.try_get::<i64, _>("unread")? != 0,
            created_at: row.try_get("created_at")?,
            updated_at: row.try_get("updated_at")?,
        })
    }
}

impl ConversationState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Working | Self::Waiting)
    }
}

impl ConversationId {
    pub(crate) fn missing(self) -> Error {
        Error::NotFound(format!("there is no conversation {self}"))
    }
}

impl fmt::Display for ConversationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<ConversationId> for String {
    fn from(id: ConversationId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for ConversationId {
    type Error = std::num::ParseIntError;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        id.parse().map(Self)
    }
}
