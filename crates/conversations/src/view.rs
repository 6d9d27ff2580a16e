//! Conversations as every interface shows them.

use errand_people::ProfileId;
use errand_runs::{
    Mode, Question,
    log::{self, Run, RunId},
};
use errand_store::{Clock, Result, Time, Writes, batch::Param};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::AssertSqlSafe;

use crate::{
    BACKGROUND, ConversationId, ConversationState, Conversations, DEVICE_TYPE, Message, Subject,
    conversation::{Conversation, count_change},
    finder::{SELECT, Snapshot},
};

/// In each part of the feed.
const MOST_FED: usize = 50;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Conversation")]
pub struct ConversationView {
    pub id: ConversationId,
    /// The start of its objective.
    pub title: String,
    pub agent: String,
    /// `background`, or the name of a channel identity.
    pub channel: String,
    pub inbound_id: String,
    pub device_type: &'static str,
    pub mode: Mode,
    pub language: Option<String>,
    /// `api`, `console`, `cli`, `trigger:NAME` or `identity:NAME`.
    pub source: String,
    pub started_by: String,
    pub user: Option<String>,
    pub profile: Option<ProfileId>,
    pub subject: Option<Subject>,
    pub state: ConversationState,
    /// Its latest plan.
    pub run_id: RunId,
    pub question: Option<Question>,
    pub last_message: Message,
    pub unread: bool,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    #[schemars(with = "Time")]
    pub updated_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct ConversationDetail {
    #[serde(flatten)]
    pub conversation: ConversationView,
    pub messages: Vec<Message>,
    /// Its root runs that have not expired, oldest first.
    pub plans: Vec<Run>,
    /// The runs that translated for it.
    pub translations: Vec<RunId>,
    pub context: Map<String, Value>,
    /// Its subject's fields, as they were at the start.
    pub record: Map<String, Value>,
    /// Utterances that have not been played.
    pub pending: Vec<String>,
    pub callback: Option<Callback>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ConversationCallback")]
pub struct Callback {
    url: String,
    /// Why the latest try at posting a message failed.
    error: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ConversationFilter {
    pub agent: Option<String>,
    pub state: Option<ConversationState>,
    /// Such as `api` or `trigger:NAME`.
    pub source: Option<String>,
    pub mode: Option<Mode>,
    pub user: Option<String>,
    pub profile: Option<ProfileId>,
    /// The one that has this plan or translation.
    pub run: Option<RunId>,
    /// A part of the title, in any letter case.
    pub search: Option<String>,
}

/// A colleague or a key, whose conversations are those that they started or are named in.
pub struct Reader {
    pub id: String,
    pub email: Option<String>,
}

/// The latest change comes first.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AssistantFeed")]
pub struct Feed {
    /// For anyone's approval, or for the reader's answer.
    pub waiting: Vec<ConversationView>,
    /// The reader's others.
    pub recent: Vec<ConversationView>,
    /// How many of those are unread.
    pub unread: usize,
}

impl Conversations {
    pub async fn view(&self, id: ConversationId) -> Result<ConversationView> {
        view_from(self.find(id).await?)
    }

    pub async fn detail(&self, id: ConversationId) -> Result<ConversationDetail> {
        let snapshot = self.find(id).await?;
        let (conversation, Snapshot { it, callback_error: error, .. }) =
            (view_from(snapshot.clone())?, snapshot);
        let mut conn = self.db.reader().acquire().await?;
        let messages = crate::message::between(&mut conn, id, 0, it.messages + 1).await?;
        let query =
            sqlx::query_as("SELECT run, is_plan FROM conversation_runs WHERE conversation = $1 ORDER BY run");
        let runs: Vec<(i64, i64)> = query.bind(id.0).fetch_all(&mut *conn).await?;
        let setup = self.setups.current(&mut conn).await?;
        drop(conn);

        let (translations, plans): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|(_, is_plan)| *is_plan == 0);
        let translations = translations.into_iter().map(|(run, _)| RunId(run)).collect();
        let plans =
            log::get_each(&self.db, Vec::from_iter(plans.into_iter().map(|(run, _)| RunId(run)))).await?;
        // An address may hold a token after its host.
        let of_identity = || setup.identities.get(it.terms.identity.as_ref()?)?.url.as_ref();
        let url =
            it.terms.callback_url.as_ref().or_else(of_identity).and_then(|url| url::Url::parse(url).ok());
        let callback = url.map(|url| Callback { url: url.origin().ascii_serialization(), error });
        let pending = it.standing.pending.into_iter().map(|said| said.text).collect();
        Ok(ConversationDetail {
            conversation,
            messages,
            plans,
            translations,
            context: it.terms.context,
            record: it.terms.record,
            pending,
            callback,
        })
    }

    /// Newest first, from the one before `before`.
    pub async fn list(
        &self,
        filter: ConversationFilter,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<ConversationView>> {
        let pattern = |text: String| {
            format!("%{}%", text.to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_"))
        };
        let tests: [(_, Option<Param>); 9] = [
            ("id < ?", Some(before.unwrap_or(i64::MAX).into())),
            ("agent = ?", filter.agent.map(Into::into)),
            ("state = ?", filter.state.map(|state| state.as_str().into())),
            ("source = ?", filter.source.map(Into::into)),
            ("mode = ?", filter.mode.map(|mode| mode.as_str().into())),
            ("person = ?", filter.user.map(Into::into)),
            ("profile = ?", filter.profile.map(|profile| profile.0.into())),
            (
                "id = (SELECT r.conversation FROM conversation_runs AS r WHERE run = ?)",
                filter.run.map(|run| run.0.into()),
            ),
            ("words LIKE ? ESCAPE '!'", filter.search.map(|text| pattern(text).into())),
        ];
        let given = tests.into_iter().filter_map(|(test, value)| Some((test, value?)));
        let (tests, values): (Vec<_>, Vec<_>) =
            (1..).zip(given).map(|(n, (test, value))| (test.replace('?', &format!("${n}")), value)).unzip();
        self.select(&tests.join(" AND "), &values, "id", most).await
    }

    pub async fn feed(&self, reader: &Reader) -> Result<Feed> {
        let mut waiting = self.select("for_staff = 1", &[], "updated_at", MOST_FED).await?;
        let mut recent = Vec::new();
        for (column, value) in reader.columns() {
            for (part, test) in [(&mut waiting, "="), (&mut recent, "<>")] {
                let test = format!("{column} = $1 AND state {test} 'waiting'");
                part.extend(self.select(&test, &[value.as_str().into()], "updated_at", MOST_FED).await?);
            }
        }
        for part in [&mut waiting, &mut recent] {
            part.sort_by_key(|it| std::cmp::Reverse((it.updated_at, it.id.0)));
            part.dedup_by_key(|it| it.id);
            part.truncate(MOST_FED);
        }
        Ok(Feed { unread: recent.iter().filter(|it| it.unread).count(), waiting, recent })
    }

    /// Marks one of the reader's conversations as read, or all.
    pub async fn mark_read(&self, reader: &Reader, only: Option<ConversationId>) -> Result<()> {
        let (mut tx, mut writes) = (self.db.begin().await?, Writes::default());
        let (from, to) = only.map_or((0, i64::MAX), |id| (id.0, id.0));
        for (column, value) in reader.columns() {
            let sql = format!(
                "UPDATE conversations SET unread = 0 WHERE {column} = $1 AND unread = 1 AND id BETWEEN $2 AND $3"
            );
            if sqlx::query(AssertSqlSafe(sql))
                .bind(value)
                .bind(from)
                .bind(to)
                .execute(&mut *tx)
                .await?
                .rows_affected()
                > 0
            {
                count_change(&mut writes);
            }
        }
        writes.apply(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    async fn select(
        &self,
        test: &str,
        values: &[Param],
        order: &str,
        most: usize,
    ) -> Result<Vec<ConversationView>> {
        let sql = AssertSqlSafe(format!("{SELECT} WHERE {test} ORDER BY {order} DESC LIMIT {most}"));
        let found = sqlx::query_as_with(sql, Param::arguments(values)?).fetch_all(self.db.reader()).await?;
        found.into_iter().map(view_from).collect()
    }
}

impl Reader {
    fn columns(&self) -> Vec<(&'static str, String)> {
        let addressee = self.email.as_ref().map(|email| ("addressee", email.to_lowercase()));
        [("starter", self.id.clone())].into_iter().chain(addressee).collect()
    }
}

fn view_from(Snapshot { it, last_message, .. }: Snapshot) -> Result<ConversationView> {
    let (state, question) = (it.state(), it.question().cloned());
    let Conversation { id, profile, terms, standing, unread, created_at, updated_at, .. } = it;
    Ok(ConversationView {
        id,
        title: terms.title,
        agent: terms.agent,
        channel: terms.identity.unwrap_or_else(|| BACKGROUND.into()),
        inbound_id: terms.inbound_id,
        device_type: DEVICE_TYPE,
        mode: terms.mode,
        language: standing.plan.language,
        source: terms.source,
        started_by: terms.started_by,
        user: terms.user,
        profile,
        subject: terms.subject,
        state,
        run_id: standing.plan.run,
        question,
        last_message: serde_json::from_str(&last_message)?,
        unread,
        created_at: Clock::timestamp(created_at),
        updated_at: Clock::timestamp(updated_at),
    })
}
