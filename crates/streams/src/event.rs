//! From a note in the outbox to the event that a receiver gets. Each field is named here, so that nothing new in a
//! log leaves unasked; whatever a person wrote or a service answered goes under `payload`.

use std::collections::{BTreeSet, HashMap};

use errand_conversations::{
    ConversationId,
    chat::{LineRole, Spoken},
};
use errand_deliveries::{
    Content,
    log::{Delivery, DeliveryDetail},
};
use errand_people::{Medium, ProfileId};
use errand_runs::{
    Mode, Question, Reason, State,
    agent::AgentSpec,
    log::{self, Run, RunId, Spent},
};
use errand_store::{Clock, Conn, Db, Result, Spec, batch, outbox::Topic};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::Streams;

pub(crate) struct Note {
    pub id: i64,
    topic: i64,
    what: String,
    item: String,
    part: String,
    at: i64,
}

#[derive(Serialize)]
struct Event<'a, D, P> {
    id: String,
    #[serde(rename = "type")]
    kind: &'a str,
    at: Timestamp,
    data: D,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload: Option<P>,
}

#[derive(Serialize)]
struct RunData<'a> {
    run_id: RunId,
    agent: &'a str,
    version: i64,
    model: &'a str,
    source: &'a str,
    subject: Option<&'a str>,
    parent: Option<RunId>,
    root: Option<RunId>,
    mode: Mode,
    reason: Option<Reason>,
    used_fallback: bool,
    reused: bool,
    usage: Spent,
    duration_ms: i64,
    created_at: Timestamp,
}

#[derive(Serialize)]
struct RunPayload<'a> {
    input: &'a Value,
    output: &'a Value,
    message: Option<&'a str>,
    warnings: &'a [String],
    question: Option<&'a Question>,
}

#[derive(Serialize)]
struct DeliveryData<'a> {
    delivery_id: &'a str,
    profile: ProfileId,
    external_id: Option<&'a str>,
    channel: &'a str,
    medium: Medium,
    is_sandbox: bool,
    journey: &'a str,
    step: &'a str,
    entry: &'a str,
    attempt: Option<i64>,
    link: Option<i64>,
}

#[derive(Serialize)]
struct DeliveryPayload<'a> {
    address: Option<&'a str>,
    reason: Option<&'a str>,
    content: Option<&'a Content>,
    url: Option<&'a String>,
}

#[derive(Serialize)]
struct ChatData<'a> {
    chat_id: ConversationId,
    number: i64,
    role: LineRole,
    channel: &'a str,
    agent: &'a str,
    profile: Option<ProfileId>,
    external_id: Option<&'a str>,
    run_id: Option<RunId>,
    is_withheld: bool,
}

#[derive(Serialize)]
struct ChatPayload<'a> {
    text: &'a str,
    choices: &'a [String],
}

/// What some notes are about, as it stands now.
struct Facts {
    runs: HashMap<i64, Run>,
    deliveries: HashMap<String, DeliveryDetail>,
    lines: HashMap<(i64, i64), Spoken>,
    external_ids: HashMap<i64, Option<String>>,
    has_payloads: bool,
    /// The agents whose payloads may go.
    open_agents: BTreeSet<String>,
    /// By the id of each chat that one of the deliveries is a reply in.
    chat_agents: HashMap<i64, String>,
    /// The runs whose payloads may not, whatever their agent says now.
    closed_runs: BTreeSet<i64>,
}

impl Note {
    pub async fn oldest(db: &Db, stream: &str, most: usize) -> Result<Vec<Self>> {
        // With `=`, PostgreSQL may walk the primary key instead, through another stream's backlog.
        let query = sqlx::query_as(
            "SELECT id, topic, what, item, part, at FROM stream_events WHERE stream BETWEEN $1 AND $1
             ORDER BY stream, id LIMIT $2",
        );
        let note = |(id, topic, what, item, part, at)| Self { id, topic, what, item, part, at };
        Ok(query.bind(stream).bind(most as i64).fetch_all(db.reader()).await?.into_iter().map(note).collect())
    }

    /// The id of a stream's newest, or 0.
    pub async fn last(db: &Db, stream: &str) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM stream_events WHERE stream = $1");
        Ok(query.bind(stream).fetch_one(db.reader()).await?)
    }

    fn is_of(&self, topic: Topic) -> bool {
        self.topic == topic as i64
    }

    /// Its item and its part. Each is 0 unless it is a number.
    fn numbers(&self) -> (i64, i64) {
        (self.item.parse().unwrap_or(0), self.part.parse().unwrap_or(0))
    }

    fn json(&self, noun: &str, data: impl Serialize, payload: Option<impl Serialize>) -> Result<String> {
        let Self { what, item, part, .. } = self;
        let kind = &format!("{noun}.{what}");
        let id = if part.is_empty() { format!("{kind}:{item}") } else { format!("{kind}:{item}:{part}") };
        // After a restore, a chat gives its lines' numbers out again.
        let id = if self.is_of(Topic::Chats) { format!("{id}:{}", self.at) } else { id };
        Ok(serde_json::to_string(&Event { id, kind, at: Clock::timestamp(self.at), data, payload })?)
    }
}

pub(crate) fn test(at: Timestamp) -> Result<String> {
    let (id, data) = (format!("test:{}", at.as_nanosecond()), serde_json::Map::new());
    Ok(serde_json::to_string(&Event { id, kind: "test", at, data, payload: None::<()> })?)
}

impl Streams {
    /// Each note's event, as JSON. There is none where what it was about has been erased or has expired.
    pub(crate) async fn events(&self, notes: &[Note], has_payloads: bool) -> Result<Vec<Option<String>>> {
        let facts = self.facts(notes, has_payloads).await?;
        let event = |note: &Note| match note {
            _ if note.is_of(Topic::Runs) => facts.run(note),
            _ if note.is_of(Topic::Deliveries) => facts.delivery(note),
            _ => facts.line(note),
        };
        notes.iter().map(|note| event(note).transpose()).collect()
    }

    async fn facts(&self, notes: &[Note], has_payloads: bool) -> Result<Facts> {
        let of = |topic| notes.iter().filter(move |note| note.is_of(topic));
        let runs: Vec<_> = of(Topic::Runs).map(|note| RunId(note.numbers().0)).collect();
        let deliveries: Vec<_> = of(Topic::Deliveries).map(|note| &*note.item).collect();
        let lines: Vec<_> = of(Topic::Chats).map(Note::numbers).collect();

        let deliveries = if deliveries.is_empty() { Vec::new() } else { self.post.many(&deliveries).await? };
        let conn = &mut *self.db.reader().acquire().await?;
        let (runs, lines) = (log::many(conn, runs).await?, Spoken::read(conn, &lines).await?);

        let people =
            deliveries.iter().map(|it| it.delivery.profile).chain(lines.iter().filter_map(|it| it.profile));
        let people: Vec<_> = people.map(|profile| profile.0.into()).collect();
        let sql = "SELECT id, external_id FROM profiles WHERE id IN ({list})";
        let external_ids = batch::fetch(conn, sql, &[], 1, &people).await?.into_iter().collect();
        let chats = deliveries.iter().filter(|_| has_payloads).filter_map(|it| chat_of(&it.delivery));
        let chat_agents = Spoken::agents(conn, chats.collect()).await?;
        let agents = runs.iter().map(|run| &run.agent).chain(lines.iter().map(|it| &it.agent));
        let agents: BTreeSet<_> = agents.chain(chat_agents.values()).collect();
        let mut open_agents = BTreeSet::new();
        for agent in agents {
            if has_payloads && keeps_payloads(conn, agent).await? {
                open_agents.insert(agent.clone());
            }
        }
        let ids: Vec<_> = runs.iter().filter(|_| has_payloads).map(|run| run.id.0.into()).collect();
        let sql = "SELECT id FROM runs WHERE id IN ({list}) AND dropped IS NOT NULL";
        let closed_runs = batch::fetch(conn, sql, &[], 1, &ids).await?.into_iter().map(|(id,)| id).collect();
        Ok(Facts {
            closed_runs,
            runs: runs.into_iter().map(|run| (run.id.0, run)).collect(),
            deliveries: deliveries.into_iter().map(|it| (it.delivery.id.clone(), it)).collect(),
            lines: lines.into_iter().map(|it| ((it.chat.0, it.line.id), it)).collect(),
            external_ids,
            has_payloads,
            open_agents,
            chat_agents,
        })
    }
}

/// An agent that drops its payloads has them for as long as a run waits, and in its chats' transcripts.
/// One that is not published may have been such an agent.
async fn keeps_payloads(conn: &mut Conn, agent: &str) -> Result<bool> {
    Ok(AgentSpec::published(conn, agent).await?.is_some_and(|spec| !spec.drop_payloads))
}

/// The chat that it is a reply in.
fn chat_of(delivery: &Delivery) -> Option<i64> {
    delivery.entry.parse().ok().filter(|&chat| chat != 0 && delivery.journey.is_empty())
}

impl Facts {
    fn external_id(&self, profile: Option<ProfileId>) -> Option<&str> {
        self.external_ids.get(&profile?.0)?.as_deref()
    }

    fn run(&self, note: &Note) -> Option<Result<String>> {
        let run = self.runs.get(&note.numbers().0)?;
        // A run that has waited may have gone on since. One that was called off may have ended otherwise after all.
        let is_wait = note.what == State::Waiting.as_str();
        if !is_wait && note.what != run.state.as_str() {
            return None;
        }
        let data = RunData {
            run_id: run.id,
            agent: &run.agent,
            version: run.version,
            model: &run.model,
            source: &run.source,
            subject: run.subject.as_deref(),
            parent: run.parent,
            root: run.root,
            mode: run.mode,
            reason: run.reason.filter(|_| !is_wait),
            used_fallback: run.used_fallback && !is_wait,
            reused: run.reused,
            usage: run.usage,
            duration_ms: run.duration_ms,
            created_at: run.created_at,
        };
        let is_open = self.open_agents.contains(&run.agent) && !self.closed_runs.contains(&run.id.0);
        let payload = is_open.then(|| RunPayload {
            input: &run.input,
            output: if is_wait { &Value::Null } else { &run.output },
            message: run.message.as_deref().filter(|_| !is_wait),
            warnings: &run.warnings,
            question: run.question.as_ref().filter(|question| question.id == note.part),
        });
        Some(note.json("run", data, payload))
    }

    fn delivery(&self, note: &Note) -> Option<Result<String>> {
        let DeliveryDetail { delivery: it, content } = self.deliveries.get(&note.item)?;
        let (number, is_click) = (note.numbers().1, note.what == "clicked");
        let data = DeliveryData {
            delivery_id: &it.id,
            profile: it.profile,
            external_id: self.external_id(Some(it.profile)),
            channel: &it.channel,
            medium: it.medium,
            is_sandbox: it.is_sandbox,
            journey: &it.journey,
            step: &it.step,
            entry: &it.entry,
            attempt: (!is_click).then_some(number),
            link: is_click.then_some(number),
        };
        let is_open = chat_of(it).map_or(self.has_payloads, |chat| {
            self.chat_agents.get(&chat).is_some_and(|agent| self.open_agents.contains(agent))
        });
        let payload = is_open.then(|| DeliveryPayload {
            address: it.address.as_deref(),
            reason: it.reason.as_deref().filter(|_| note.what == it.state.as_str()),
            content: content.as_ref(),
            url: content
                .as_ref()
                .filter(|_| is_click)
                .and_then(|content| content.tracked.get(number as usize)),
        });
        Some(note.json("delivery", data, payload))
    }

    fn line(&self, note: &Note) -> Option<Result<String>> {
        let Spoken { chat, channel, agent, profile, line } = self.lines.get(&note.numbers())?;
        let data = ChatData {
            chat_id: *chat,
            number: line.id,
            role: line.role,
            channel,
            agent,
            profile: *profile,
            external_id: self.external_id(*profile),
            run_id: line.run,
            is_withheld: line.is_withheld,
        };
        let payload = self
            .open_agents
            .contains(agent)
            .then(|| ChatPayload { text: &line.text, choices: &line.choices });
        Some(note.json("chat", data, payload))
    }
}
