//! Chats, as staff see them.

use errand_deliveries::State;
use errand_model::Message;
use errand_people::{Activity, People, Profile, ProfileId};
use errand_runs::{Question, log::RunId, quantity::Amount};
use errand_store::{Clock, Error, Result, Time, batch::Param};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::AssertSqlSafe;

use super::{
    Chat, ChatState, Colleague, Line, LineRole, approvals, outbox,
    record::{ChatMedium, ChatOutcome, Handoff},
};
use crate::{ConversationId, Conversations};

const MOST_LINES: i64 = 1000;
const MOST_ACTIVITY: usize = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Shelf {
    /// Those that wait for a person or an approval, longest first.
    Queue,
    /// The open ones that are assigned to the caller.
    Mine,
    Open,
    Closed,
    #[default]
    All,
    Previews,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct ChatFilter {
    #[serde(default)]
    pub view: Shelf,
    pub channel: Option<String>,
    /// The last that it was in.
    pub workflow: Option<String>,
    pub profile: Option<ProfileId>,
    /// The one that this run is a turn of, preview or not.
    pub run: Option<RunId>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Chat")]
pub struct ChatView {
    pub id: ConversationId,
    pub channel: String,
    pub medium: ChatMedium,
    pub agent: String,
    pub state: ChatState,
    /// Once it has ended.
    pub outcome: Option<ChatOutcome>,
    pub handoff: Option<Handoff>,
    pub assignee: Option<Colleague>,
    pub profile: Option<ProfileId>,
    /// What to call the customer.
    pub label: String,
    /// Whether the customer is known to be that profile's person.
    pub is_verified: bool,
    pub is_preview: bool,
    pub is_typing: bool,
    pub needs_approval: bool,
    /// The one that it is in, or last was.
    pub workflow: Option<String>,
    pub language: Option<String>,
    pub last_text: String,
    pub turns: u64,
    pub cost: Amount,
    #[schemars(with = "Option<Time>")]
    pub queued_at: Option<Timestamp>,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatDetail {
    #[serde(flatten)]
    pub chat: ChatView,
    /// The last 1,000.
    pub lines: Vec<ChatLine>,
    pub person: Option<ChatPerson>,
    /// The workflow's.
    pub attributes: Map<String, Value>,
    pub approval: Option<Question>,
    pub approval_run: Option<RunId>,
    /// Whether WhatsApp's 24 hours have passed.
    pub needs_template: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatPerson {
    pub id: ProfileId,
    pub label: String,
    pub external_id: Option<String>,
    pub attributes: Map<String, Value>,
    pub activity: Vec<Activity>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatLine {
    pub id: i64,
    pub role: LineRole,
    pub text: String,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    pub by: Option<String>,
    pub run_id: Option<RunId>,
    pub choices: Vec<String>,
    pub media: Vec<ChatMedia>,
    /// The journey that sent it.
    pub journey: Option<String>,
    pub calls: Vec<ChatCall>,
    /// Why a run failed.
    pub detail: Option<String>,
    /// A keyword, or taken by a journey. No model sees it.
    pub is_aside: bool,
    /// A person took over before it was sent.
    pub is_withheld: bool,
    /// Of the part that has come least far.
    pub delivery: Option<ChatDelivery>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatMedia {
    pub content_type: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatCall {
    pub tool: String,
    pub arguments: Value,
    pub result: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChatDelivery {
    pub state: State,
    pub reason: Option<String>,
}

/// How much there is to do.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Waiting {
    pub queued: i64,
    pub mine: i64,
    pub approvals: i64,
}

impl ChatView {
    fn new(it: &Chat, profile: Option<&Profile>) -> Self {
        let standing = &it.standing;
        Self {
            id: it.id,
            channel: it.channel.clone(),
            medium: standing.medium,
            agent: standing.agent.clone(),
            state: standing.state,
            outcome: standing.outcome,
            handoff: standing.handoff.clone(),
            assignee: standing.assignee.clone(),
            profile: it.profile,
            label: profile.map_or_else(|| format!("Visitor {}", it.id), Profile::label),
            is_verified: standing.is_verified,
            is_preview: it.is_preview(),
            is_typing: it.is_typing(),
            needs_approval: it.needs_approval(),
            workflow: standing.last_workflow.clone(),
            language: standing.language.clone(),
            last_text: standing.last_text.clone(),
            turns: standing.turns,
            cost: standing.cost,
            queued_at: standing.queued_at.map(Clock::timestamp),
            created_at: Clock::timestamp(it.created_at),
            updated_at: Clock::timestamp(it.updated_at),
        }
    }
}

impl ChatLine {
    fn new(line: Line, delivery: Option<ChatDelivery>) -> Self {
        let text = line.whole_text();
        let Line {
            id, role, at, by, run, choices, media, journey, work, detail, is_aside, is_withheld, ..
        } = line;
        let (mut calls, mut answered) = (Vec::new(), 0);
        for message in work.into_iter().flat_map(|(messages, _)| messages) {
            match message {
                Message::Assistant { tool_calls, .. } => {
                    calls.extend(tool_calls.into_iter().map(|it| ChatCall {
                        tool: it.name,
                        arguments: it.arguments,
                        result: String::new(),
                    }))
                }
                Message::Tool { content, .. } if answered < calls.len() => {
                    calls[answered].result = content;
                    answered += 1;
                }
                _ => {}
            }
        }
        let media = media.into_iter().map(|file| ChatMedia { content_type: file.content_type }).collect();
        // It may have been on its way already.
        let is_withheld = is_withheld && !delivery.as_ref().is_some_and(|it| it.state.is_sent());
        let at = Clock::timestamp(at);
        Self {
            id,
            role,
            text,
            at,
            by,
            run_id: run,
            choices,
            media,
            journey,
            calls,
            detail,
            is_aside,
            is_withheld,
            delivery,
        }
    }
}

impl Conversations {
    /// Newest first, but for the queue. `after` is the last chat of the page before, and `me` the caller's id.
    pub async fn chats(
        &self,
        filter: ChatFilter,
        me: &str,
        after: Option<i64>,
        most: usize,
    ) -> Result<Vec<ChatView>> {
        let ChatFilter { view, channel, workflow, profile, run } = filter;
        let (shelf, next, order) = match view {
            _ if run.is_some() => ("1 = 1", "id < ?", "id DESC"),
            Shelf::Queue => (
                "queued_at IS NOT NULL",
                "(queued_at, id) > (SELECT COALESCE(c.queued_at, 0), c.id FROM chats AS c WHERE c.id = ?)",
                "queued_at, id",
            ),
            Shelf::Mine | Shelf::Open => ("state <> 'closed' AND is_preview = 0", "id < ?", "id DESC"),
            Shelf::Closed => ("state = 'closed' AND is_preview = 0", "id < ?", "id DESC"),
            Shelf::All => ("is_preview = 0", "id < ?", "id DESC"),
            Shelf::Previews => ("is_preview = 1", "id < ?", "id DESC"),
        };
        let of_run = match run {
            Some(run) => Some(self.chat_of(run).await?.map_or(0, |id| id.0)),
            None => None,
        };
        let tests = [
            (next, after.map(Param::from)),
            ("id = ?", of_run.map(Param::from)),
            ("assignee = ?", (view == Shelf::Mine).then(|| me.into())),
            ("channel = ?", channel.map(Param::from)),
            ("workflow = ?", workflow.map(Param::from)),
            ("profile = ?", profile.map(|id| id.0.into())),
        ];
        let (mut sql, mut values) = (format!("SELECT * FROM chats WHERE {shelf}"), Vec::new());
        for (test, value) in tests.into_iter().filter_map(|(test, value)| Some((test, value?))) {
            values.push(value);
            sql += &format!(" AND {}", test.replace('?', &format!("${}", values.len())));
        }
        sql += &format!(" ORDER BY {order} LIMIT {most}");
        let conn = &mut *self.db.reader().acquire().await?;
        let found: Vec<Chat> =
            sqlx::query_as_with(AssertSqlSafe(sql), Param::arguments(&values)?).fetch_all(&mut *conn).await?;
        let people =
            Profile::load_many(conn, &found.iter().filter_map(|it| it.profile).collect::<Vec<_>>()).await?;
        Ok(found.iter().map(|it| ChatView::new(it, it.profile.and_then(|id| people.get(&id)))).collect())
    }

    pub async fn chat(&self, id: ConversationId) -> Result<ChatDetail> {
        self.chat_with(id, MOST_LINES).await
    }

    /// With this many of its last lines.
    pub async fn chat_with(&self, id: ConversationId, most_lines: i64) -> Result<ChatDetail> {
        let mut conn = self.db.reader().acquire().await?;
        let (setup, it) = (self.setups.current(&mut conn).await?, Chat::load(&mut conn, id).await?);
        let lines = Line::read(&mut conn, id, it.standing.lines - most_lines, it.standing.lines).await?;
        let profile = Profile::load_many(&mut conn, it.profile.as_slice()).await?.into_values().next();
        let mut activity = match &profile {
            Some(profile) => People::recent(&mut conn, profile.id, MOST_ACTIVITY + 3 * lines.len()).await?,
            None => Vec::new(),
        };
        // Each text adds events of its own, which would crowd out what the person did.
        activity.retain(|it| !["message_received", "message_sent", "message_delivered"].contains(&&*it.name));
        activity.truncate(MOST_ACTIVITY);
        drop(conn);

        let keys = |line: &Line| {
            let is_sent = it.standing.medium != ChatMedium::Web
                && line.role.is_public()
                && line.role != LineRole::Customer;
            let parts = if is_sent { it.parts(line, &setup.chat.settings).len() } else { 0 };
            (0..parts).map(|part| outbox::key(&it, line, part)).collect::<Vec<_>>()
        };
        let mut states = self.post.states(&lines.iter().flat_map(keys).collect::<Vec<_>>()).await?;
        let shown = |line: Line| {
            let parts = keys(&line).into_iter().filter_map(|key| states.remove(&key));
            let least = parts.min_by_key(|(state, _)| {
                [State::Sent, State::Delivered, State::Read].iter().position(|it| it == state)
            });
            ChatLine::new(line, least.map(|(state, reason)| ChatDelivery { state, reason }))
        };
        let waiting = it.standing.turn.as_ref().filter(|_| it.needs_approval());
        Ok(ChatDetail {
            chat: ChatView::new(&it, profile.as_ref()),
            lines: lines.into_iter().map(shown).collect(),
            person: profile.map(|profile| ChatPerson {
                id: profile.id,
                label: profile.label(),
                external_id: profile.external_id,
                attributes: profile.attributes,
                activity,
            }),
            attributes: it.standing.attributes.clone(),
            approval: waiting.and_then(|turn| turn.question.clone()),
            approval_run: waiting.map(|turn| turn.run),
            needs_template: it.needs_template(self.db.clock.millis()),
        })
    }

    /// A file that came with a line, and the type that its sender gave it.
    pub async fn chat_media(&self, id: ConversationId, line: i64, index: usize) -> Result<(String, Vec<u8>)> {
        let mut conn = self.db.reader().acquire().await?;
        let it = Chat::load(&mut conn, id).await?;
        let line = Line::read(&mut conn, id, line.saturating_sub(1), line).await?.pop();
        drop(conn);
        let file = line.and_then(|line| line.media.into_iter().nth(index));
        let file = file.ok_or_else(|| Error::NotFound("that line has no such file".into()))?;
        Ok((file.content_type, self.post.media(&it.channel, &file.url).await?))
    }

    pub async fn waiting(&self, me: &str) -> Result<Waiting> {
        let sql = format!(
            "SELECT (SELECT COUNT(*) FROM chats WHERE queued_at IS NOT NULL),
                 (SELECT COUNT(*) FROM chats WHERE assignee = $1 AND state || '' <> 'closed' AND is_preview = 0),
                 (SELECT COUNT(*) {})",
            approvals::WAITING
        );
        let (queued, mine, approvals) =
            sqlx::query_as(AssertSqlSafe(sql)).bind(me).fetch_one(self.db.reader()).await?;
        Ok(Waiting { queued, mine, approvals })
    }
}
