//! A chat, as it is stored.

use std::collections::VecDeque;

use errand_people::ProfileId;
use errand_runs::{Question, log::RunId, quantity::Amount};
use errand_store::{
    Conn, Result, Statement, Writes,
    batch::{self, Param},
    jobs::{Batch, PARKED},
    params,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::{Row, any::AnyRow};

use super::{ChatSettingsSpec, Preview};
use crate::{ConversationId, conversation::count_change};

/// The least silence after a colleague's message that ends a chat.
const STAFF_PATIENCE_MILLIS: i64 = 24 * 3_600_000;

/// The silence after which an anonymous visitor is taken not to be coming back.
const VISITOR_PATIENCE_MILLIS: i64 = 7 * STAFF_PATIENCE_MILLIS;

static SAVE: Statement = Statement::rows(
    "INSERT INTO chats (id, channel, is_preview, created_at, thread, profile, state, workflow, assignee, queued_at,
         revision, updated_at, standing)
     VALUES {rows} ON CONFLICT (id) DO UPDATE SET
         thread = excluded.thread, profile = excluded.profile, state = excluded.state, workflow = excluded.workflow,
         assignee = excluded.assignee, queued_at = excluded.queued_at, revision = excluded.revision,
         updated_at = excluded.updated_at, standing = excluded.standing",
);

/// Who has the word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChatState {
    #[default]
    Agent,
    /// It waits for a person.
    Queued,
    Person,
    Closed,
}

/// RCS counts as SMS.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChatMedium {
    #[default]
    Web,
    Sms,
    Whatsapp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChatOutcome {
    Completed,
    HandedOff,
    Abandoned,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Handoff {
    pub cause: HandoffCause,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HandoffCause {
    Agent,
    Customer,
    Failure,
    Staff,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Colleague {
    pub id: String,
    pub name: String,
}

#[derive(Clone)]
pub(crate) struct Chat {
    pub(crate) id: ConversationId,
    pub(super) channel: String,
    pub(super) thread: String,
    pub(super) profile: Option<ProfileId>,
    pub(super) revision: i64,
    pub(super) created_at: i64,
    pub(super) updated_at: i64,
    pub(super) standing: Standing,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Standing {
    pub medium: ChatMedium,
    pub agent: String,
    /// Whether the customer is known to be its profile's person. If not, no tool acts for that.
    pub is_verified: bool,
    /// Whether they have an external id, which a stranger cannot come by.
    pub is_known: bool,
    pub preview: Option<Preview>,
    pub language: Option<String>,

    pub state: ChatState,
    pub handoff: Option<Handoff>,
    pub assignee: Option<Colleague>,
    pub queued_at: Option<i64>,
    pub outcome: Option<ChatOutcome>,

    /// The one that it is in, and the last that it was.
    pub workflow: Option<String>,
    pub last_workflow: Option<String>,
    pub attributes: Map<String, Value>,
    /// Whether the figures have the end of its workflow, or of a chat that has had none.
    pub is_tallied: bool,

    /// The number of its last line, of the customer's last that wants an answer, and of the last that has had one.
    pub lines: i64,
    pub asked: i64,
    pub answered: i64,
    pub turn: Option<Turn>,
    /// The run that was last stopped, and the line that has its calls. One of them may still be under way.
    pub dropped: Option<(RunId, i64)>,
    /// Those that the last message offered.
    pub choices: Vec<String>,
    pub is_disclosed: bool,
    /// Until when they know that they have had the day's turns.
    pub limited_until: i64,
    /// The clients' ids of the latest messages.
    pub keys: VecDeque<String>,

    pub outbox: VecDeque<Outgoing>,
    /// Not before this.
    pub send_at: i64,

    pub last_text: String,
    /// When the customer last wrote, and when anyone last said what they could see.
    pub heard_at: i64,
    pub spoken_at: i64,
    pub turns: u64,
    pub cost: Amount,
}

/// The run that is answering.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Turn {
    pub run: RunId,
    /// The agent's, from the first step on.
    pub version: Option<i64>,
    /// The last line of its input, and the last that it has been told of since.
    pub input: i64,
    pub heard: i64,
    /// When its next step is due.
    pub due: i64,
    pub limited_since: Option<i64>,
    /// Whether that step calls tools.
    pub is_acting: bool,
    pub work: Vec<errand_model::Message>,
    pub question: Option<Question>,
    /// The workflow that it has finished, whose figures it still counts in.
    pub finished: Option<String>,
    /// Why the agent has called for a person.
    pub wants_person: Option<String>,
}

/// A line that has yet to be sent to a phone.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Outgoing {
    pub line: i64,
    pub is_staffs: bool,
}

impl Chat {
    pub(super) async fn load(conn: &mut Conn, id: ConversationId) -> Result<Self> {
        Self::load_many(conn, &[id]).await?.pop().ok_or_else(|| id.missing())
    }

    pub(super) async fn load_many(conn: &mut Conn, ids: &[ConversationId]) -> Result<Vec<Self>> {
        Self::read(conn, "id IN ({list})", id_list(ids), false).await
    }

    /// Also holds their rows until the transaction ends.
    pub(crate) async fn lock_many(tx: &mut Conn, ids: &[ConversationId]) -> Result<Vec<Self>> {
        Self::read(tx, "id IN ({list})", id_list(ids), true).await
    }

    /// The open chats of these threads. Nobody else opens one in them until the transaction ends.
    pub(super) async fn lock_open(tx: &mut Conn, threads: &[&str]) -> Result<Vec<Self>> {
        let mut threads: Vec<Param> = threads.iter().map(|&thread| thread.into()).collect();
        threads.sort_unstable();
        if tx.backend_name() == "PostgreSQL" {
            let sql = "SELECT CAST(pg_advisory_xact_lock(hashtextextended(v.column1, 0)) AS TEXT) FROM (VALUES {rows}) AS v";
            batch::execute(tx, sql, 1, &threads).await?;
        }
        // `|| ''` keeps the planner to the threads' index.
        Self::read(tx, "thread IN ({list}) AND state || '' <> 'closed'", threads, true).await
    }

    async fn read(conn: &mut Conn, which: &str, list: Vec<Param>, locks: bool) -> Result<Vec<Self>> {
        let lock = if locks && conn.backend_name() == "PostgreSQL" { "ORDER BY id FOR UPDATE" } else { "" };
        batch::fetch(conn, &format!("SELECT * FROM chats WHERE {which} {lock}"), &[], 1, &list).await
    }

    pub(crate) fn batch(&self) -> Batch {
        Batch::of_chat(self.id.0)
    }

    /// Whether it was closed, with all its lines sent.
    pub(crate) fn was_over_before(&self, time: i64) -> bool {
        self.standing.state == ChatState::Closed && self.standing.outbox.is_empty() && self.updated_at < time
    }

    pub(super) fn is_preview(&self) -> bool {
        self.standing.preview.is_some()
    }

    /// The person for whom its tools act.
    pub(super) fn subject(&self) -> Option<ProfileId> {
        self.profile.filter(|_| self.standing.is_verified)
    }

    pub(super) fn question(&self) -> Option<&Question> {
        self.standing.turn.as_ref()?.question.as_ref()
    }

    pub(super) fn needs_approval(&self) -> bool {
        self.question().is_some_and(Question::is_approval)
    }

    pub(super) fn is_typing(&self) -> bool {
        self.standing.turn.as_ref().is_some_and(|turn| turn.question.is_none())
    }

    /// After a failure it keeps trying, for as long as nobody has come.
    pub(super) fn agent_may_speak(&self) -> bool {
        let has_failed = self.standing.handoff.as_ref().is_some_and(|it| it.cause == HandoffCause::Failure);
        self.standing.state == ChatState::Agent || (self.standing.state == ChatState::Queued && has_failed)
    }

    /// When it ends if nothing is said. A known customer who waits for a person is never given up on.
    pub(super) fn idle_at(&self, settings: &ChatSettingsSpec) -> Option<i64> {
        let Standing { state, medium, spoken_at, asked, answered, .. } = self.standing;
        let idle = settings.idle_millis(medium);
        match state {
            ChatState::Agent if !self.is_typing() && !self.needs_approval() => Some(spoken_at + idle),
            ChatState::Agent => None,
            ChatState::Person if answered >= asked => Some(spoken_at + idle.max(STAFF_PATIENCE_MILLIS)),
            // Nobody can be reached in it any more.
            _ if state != ChatState::Closed && self.profile.is_none() => {
                Some(spoken_at + idle.max(VISITOR_PATIENCE_MILLIS))
            }
            _ => None,
        }
    }

    /// When its job next has something to do; `None` if it never will.
    pub(super) fn due(&self, settings: &ChatSettingsSpec) -> Option<i64> {
        let Standing { state, turn, outbox, send_at, .. } = &self.standing;
        let times = [
            (!outbox.is_empty()).then_some(*send_at),
            turn.as_ref().map(|turn| turn.due),
            self.idle_at(settings),
            (*state != ChatState::Closed).then_some(PARKED),
        ];
        times.into_iter().flatten().min()
    }

    pub(super) fn save(&self, writes: &mut Writes) -> Result<()> {
        let standing = &self.standing;
        let row = params![
            self.id.0,
            &*self.channel,
            self.is_preview(),
            self.created_at,
            &*self.thread,
            self.profile.map(|profile| profile.0),
            standing.state.as_str(),
            standing.last_workflow.as_deref(),
            standing.assignee.as_ref().map(|it| it.id.as_str()),
            standing.queued_at.filter(|_| !self.is_preview()),
            self.revision + 1,
            self.updated_at,
            serde_json::to_string(standing)?,
        ];
        writes.add(&SAVE, row);
        count_change(writes);
        Ok(())
    }
}

fn id_list(ids: &[ConversationId]) -> Vec<Param> {
    let mut ids: Vec<Param> = ids.iter().map(|id| id.0.into()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

impl sqlx::FromRow<'_, AnyRow> for Chat {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let standing = serde_json::from_str(&row.try_get::<String, _>("standing")?);
        Ok(Self {
            id: ConversationId(row.try_get("id")?),
            channel: row.try_get("channel")?,
            thread: row.try_get("thread")?,
            profile: row.try_get::<Option<i64>, _>("profile")?.map(ProfileId),
            revision: row.try_get("revision")?,
            created_at: row.try_get("created_at")?,
            updated_at: row.try_get("updated_at")?,
            standing: standing.map_err(|error| sqlx::Error::Decode(error.into()))?,
        })
    }
}

impl ChatState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Queued => "queued",
            Self::Person => "person",
            Self::Closed => "closed",
        }
    }
}
