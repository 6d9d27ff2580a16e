//! What the widget is shown of a customer's chats, as it happens. A reply that is being written is kept nowhere, and reaches
//! other nodes as a hint; everything else comes from the database.

use std::{
    collections::HashMap,
    fmt,
    str::FromStr,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
    time::{Duration, Instant},
};

use errand_model::Sink;
use errand_runs::log::RunId;
use errand_store::{Clock, Db, Error, Hint, Peers, Result, Time, batch, jobs::Worker};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;

use super::{Chat, ChatState, Line, LineRole, WebCustomer, text};
use crate::{ConversationId, Conversations};

/// How often changes by other nodes are looked for.
const POLL: Duration = Duration::from_millis(400);
/// The least time between two drafts. Each holds the whole reply so far.
const DRAFT_PACE: Duration = Duration::from_millis(40);
/// The same, for those that go to other nodes.
const HINT_PACE: Duration = Duration::from_millis(100);
/// The topic of those, followed by the thread.
const DRAFT: &str = "draft/";
/// Of what is shown after a reload.
const MOST_CHATS: i64 = 3;
const MOST_LINES: i64 = 200;

/// A line's place among all of a customer's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(into = "String")]
#[schemars(with = "String", rename = "ChatCursor")]
pub struct Cursor {
    chat: i64,
    line: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PublicLine {
    pub id: Cursor,
    pub role: LineRole,
    pub text: String,
    /// A colleague's first name.
    pub name: Option<String>,
    pub choices: Vec<String>,
    pub key: Option<String>,
    #[schemars(with = "Time")]
    pub at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ChatStatus")]
pub struct Status {
    /// Null before the first message.
    pub state: Option<ChatState>,
    pub is_typing: bool,
}

#[derive(Debug)]
pub enum Update {
    Line(PublicLine),
    /// The whole reply so far. An empty one withdraws it.
    Draft(String),
    Status(Status),
}

/// The threads that someone follows in this process.
#[derive(Default)]
pub(crate) struct Hub {
    threads: Mutex<HashMap<String, Bells>>,
    /// Set once it watches the database.
    watching: OnceLock<()>,
}

#[derive(Default)]
struct Bells {
    changed: watch::Sender<()>,
    draft: watch::Sender<Option<(RunId, String)>>,
    /// The sum of its chats' revisions, at the last look.
    stamp: i64,
}

impl Hub {
    fn threads(&self) -> MutexGuard<'_, HashMap<String, Bells>> {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn ring(&self, thread: &str) {
        self.threads().get(thread).inspect(|bells| bells.changed.send_replace(()));
    }

    /// `None` if nobody can be there to watch it being written.
    pub(super) fn sink(&self, peers: &Arc<Peers>, thread: &str, run: RunId) -> Option<Sink> {
        if let Some(bells) = self.threads().get(thread).filter(|bells| !bells.changed.is_closed()) {
            let draft = bells.draft.clone();
            return Some(Sink::new(move |reply| {
                drop(draft.send_replace(Some((run, text::so_far(reply).into()))))
            }));
        }
        let (peers, thread, told_at) = (peers.clone(), thread.to_owned(), Mutex::new(None::<Instant>));
        peers.are_present().then(|| {
            Sink::new(move |reply| {
                let mut told_at = told_at.lock().unwrap_or_else(PoisonError::into_inner);
                let so_far = text::so_far(reply);
                if so_far.is_empty() || told_at.is_none_or(|at| at.elapsed() >= HINT_PACE) {
                    *told_at = (!so_far.is_empty()).then(Instant::now);
                    tell(&peers, &thread, run, so_far);
                }
            })
        })
    }

    pub(super) fn withdraw(&self, peers: &Peers, thread: &str, run: RunId) {
        if let Some(bells) = self.threads().get(thread) {
            bells.draft.send_if_modified(|draft| draft.take_if(|(of, _)| *of == run).is_some());
        }
        tell(peers, thread, run, "");
    }

    fn hear(&self, hint: &Hint) {
        if let Some(thread) = hint.topic.strip_prefix(DRAFT)
            && let Some(bells) = self.threads().get(thread)
            && let Ok(draft) = serde_json::from_str(&hint.text)
        {
            bells.draft.send_replace(Some(draft));
        }
    }

    /// However many follow, it is one small read while nothing changes, and one more when something has.
    async fn keep_watch(hub: Weak<Self>, db: Db) {
        let mut seen = None;
        loop {
            tokio::time::sleep(POLL).await;
            let Some(hub) = hub.upgrade() else { return };
            hub.threads().retain(|_, bells| !bells.changed.is_closed());
            if hub.threads().is_empty() {
                continue;
            }
            let pulse = crate::pulse(&db).await.ok();
            if pulse != seen && hub.look(&db).await.is_ok() {
                seen = pulse;
            }
        }
    }

    async fn look(&self, db: &Db) -> Result<()> {
        let threads: Vec<batch::Param> = self.threads().keys().map(|thread| thread.as_str().into()).collect();
        let sql = "SELECT thread, CAST(SUM(revision) AS BIGINT) FROM chats WHERE thread IN ({list}) GROUP BY thread";
        let stamps = batch::fetch(&mut *db.reader().acquire().await?, sql, &[], 1, &threads).await?;
        let stamps: HashMap<String, i64> = stamps.into_iter().collect();
        for (thread, bells) in self.threads().iter_mut() {
            let stamp = stamps.get(thread).copied().unwrap_or(0);
            if std::mem::replace(&mut bells.stamp, stamp) != stamp {
                bells.changed.send_replace(());
            }
        }
        Ok(())
    }
}

fn tell(peers: &Peers, thread: &str, run: RunId, draft: &str) {
    if peers.are_present() {
        peers.tell(format!("{DRAFT}{thread}"), serde_json::json!([run, draft]).to_string());
    }
}

pub struct Follower {
    db: Db,
    thread: String,
    changed: watch::Receiver<()>,
    drafts: watch::Receiver<Option<(RunId, String)>>,
    /// Of the open chat's job.
    commits: Option<(ConversationId, watch::Receiver<()>)>,
    is_stale: bool,
    after: Option<Cursor>,
    /// The last line that has been given of each chat.
    seen: HashMap<ConversationId, i64>,
    status: Option<Status>,
    /// The run whose reply may be shown, and what has been of it.
    run: Option<RunId>,
    shown: String,
}

impl Conversations {
    /// From after that line, or else from the start of their last few chats.
    pub fn follow(&self, customer: WebCustomer, after: Option<Cursor>) -> Follower {
        self.hub.watching.get_or_init(|| {
            let hub = Arc::downgrade(&self.hub);
            tokio::spawn(Hub::keep_watch(hub.clone(), self.db.clone()));
            tokio::spawn(
                self.db.peers.hear(move |hint| hub.upgrade().inspect(|hub| hub.hear(&hint)).is_some()),
            );
        });
        let (thread, mut threads) = (customer.thread(), self.hub.threads());
        let bells = threads.entry(thread.clone()).or_default();
        Follower {
            db: self.db.clone(),
            thread,
            changed: bells.changed.subscribe(),
            drafts: bells.draft.subscribe(),
            commits: None,
            is_stale: true,
            after,
            seen: HashMap::new(),
            status: None,
            run: None,
            shown: String::new(),
        }
    }
}

impl Follower {
    /// Waits until there is news. The first call has the history and the status at once. Dropping it loses nothing.
    pub async fn next(&mut self, worker: &Worker) -> Result<Vec<Update>> {
        loop {
            let mut updates = if self.is_stale { self.read(worker).await? } else { Vec::new() };
            let draft = self.drafts.borrow_and_update().clone().filter(|(run, _)| Some(*run) == self.run);
            let draft = draft.map(|(_, text)| text).unwrap_or_default();
            if draft != self.shown {
                self.shown.clone_from(&draft);
                updates.push(Update::Draft(draft));
            }
            if !updates.is_empty() {
                return Ok(updates);
            }
            if !self.is_stale {
                self.wait().await?;
            }
        }
    }

    async fn wait(&mut self) -> Result<()> {
        let (pace, drafts) =
            (if self.shown.is_empty() { Duration::ZERO } else { DRAFT_PACE }, &mut self.drafts);
        let drafted = async {
            if !pace.is_zero() {
                tokio::time::sleep(pace).await;
            }
            drafts.changed().await
        };
        let committed = async {
            match &mut self.commits {
                Some((_, commits)) => commits.changed().await,
                None => std::future::pending().await,
            }
        };
        let woken = tokio::select! {
            woken = self.changed.changed() => woken.map(|()| true),
            woken = committed => woken.map(|()| true),
            woken = drafted => woken.map(|()| false),
        };
        self.is_stale = woken.map_err(|_| Error::Stopped("the server is stopping".into()))?;
        Ok(())
    }

    async fn read(&mut self, worker: &Worker) -> Result<Vec<Update>> {
        let conn = &mut *self.db.reader().acquire().await?;
        let query = sqlx::query_as(
            "SELECT * FROM chats WHERE thread = $1 ORDER BY state = 'closed', id DESC LIMIT $2",
        );
        let chats: Vec<Chat> = query.bind(&self.thread).bind(MOST_CHATS).fetch_all(&mut *conn).await?;
        let mut updates = Vec::new();
        for it in chats.iter().rev() {
            let given = self.seen.get(&it.id).copied().unwrap_or(match self.after {
                Some(after) if after.chat == it.id.0 => after.line,
                Some(after) if after.chat > it.id.0 && it.standing.state == ChatState::Closed => {
                    it.standing.lines
                }
                _ => 0,
            });
            if given < it.standing.lines {
                let lines =
                    Line::read(conn, it.id, given.max(it.standing.lines - MOST_LINES), it.standing.lines)
                        .await?;
                updates.extend(lines.into_iter().filter_map(|line| line.public(it.id)).map(Update::Line));
            }
        }

        self.seen = chats.iter().map(|it| (it.id, it.standing.lines)).collect();
        let current = chats.first();
        self.run = current.and_then(|it| Some(it.standing.turn.as_ref()?.run));
        let status = Status {
            state: current.map(|it| it.standing.state),
            is_typing: current.is_some_and(Chat::is_typing),
        };
        if self.status.replace(status) != Some(status) {
            updates.push(Update::Status(status));
        }
        // A commit between that read and this would be missed, so then it reads once more.
        let unwatched = current.filter(|it| self.commits.as_ref().is_none_or(|(id, _)| *id != it.id));
        self.is_stale = unwatched.is_some();
        if let Some(it) = unwatched {
            self.commits = Some((it.id, worker.commits(it.batch())));
        }
        Ok(updates)
    }
}

impl Line {
    fn public(self, chat: ConversationId) -> Option<PublicLine> {
        let Self { id, role, text, by, choices, key, at, .. } = self;
        // A colleague who has given no name goes by an address, which is not for customers.
        let name =
            by.as_deref().filter(|by| !by.contains(['@', ':'])).and_then(|by| by.split_whitespace().next());
        let (id, name, at) =
            (Cursor { chat: chat.0, line: id }, name.map(str::to_owned), Clock::timestamp(at));
        role.is_public().then_some(PublicLine { id, role, text, name, choices, key, at })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.chat, self.line)
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (chat, line) = text.split_once('-')?;
            Some(Self { chat: chat.parse().ok()?, line: line.parse().ok()? })
        };
        read().ok_or_else(|| Error::Invalid("expected a line's id, such as 12-3".into()))
    }
}
