//! Who is or was in a journey, and one person's path.

use errand_people::{Profile, ProfileId};
use errand_store::{Clock, Conn, Error, Result, Time, batch::Param};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{EntryId, EntryState, Journeys, Stop, entry::Entry};

#[derive(Default, Deserialize, JsonSchema)]
pub struct EntryFilter {
    pub profile: Option<ProfileId>,
    pub state: Option<EntryState>,
    /// The step that they are at now.
    pub step: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Entry")]
pub struct EntrySummary {
    pub id: EntryId,
    pub journey: String,
    pub profile: ProfileId,
    /// What to call the person.
    pub label: String,
    pub state: EntryState,
    /// Where they are, while it is active.
    pub step: Option<String>,
    /// When their wait ends.
    #[schemars(with = "Option<Time>")]
    pub until: Option<Timestamp>,
    pub version: i64,
    pub converted: bool,
    #[schemars(with = "Time")]
    pub entered_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct EntryDetail {
    #[serde(flatten)]
    pub summary: EntrySummary,
    /// What let them in.
    pub how: String,
    pub path: Vec<Stop>,
    pub context: Map<String, Value>,
    /// The properties of the event that last chose their path.
    pub event: Option<Map<String, Value>>,
}

impl Journeys {
    /// Newest first, from below the id `before`.
    pub async fn entries(
        &self,
        journey: Option<&str>,
        filter: &EntryFilter,
        before: Option<i64>,
        most: usize,
    ) -> Result<Vec<EntrySummary>> {
        let mut conn = self.db.reader().acquire().await?;
        let journey = match journey {
            Some(name) => Some(self.board(&mut conn).await?.require(&mut conn, name).await?.id),
            None => None,
        };
        // A person has far fewer entries than a journey, which the planner cannot know.
        let by = |wide, narrow| if filter.profile.is_some() { narrow } else { wide };
        let conditions = [
            (by("journey =", "journey + 0 ="), journey.map(Param::from)),
            ("profile =", filter.profile.map(|id| id.0.into())),
            ("state =", filter.state.map(|state| state.as_str().into())),
            ("step =", filter.step.as_deref().map(Param::from)),
            (by("id <", "id + 0 <"), before.map(Param::from)),
        ];
        let (tests, values): (Vec<_>, Vec<_>) =
            conditions.into_iter().filter_map(|(test, value)| Some((test, value?))).unzip();
        let tests: String = (1..).zip(tests).map(|(n, test)| format!(" AND {test} ${n}")).collect();
        let sql = format!(
            "SELECT id FROM entries WHERE TRUE{tests} ORDER BY {} DESC LIMIT {most}",
            by("id", "id + 0")
        );
        let ids = sqlx::query_scalar_with(sqlx::AssertSqlSafe(sql), Param::arguments(&values)?)
            .fetch_all(&mut *conn)
            .await?;
        let details = self.details(&mut conn, &ids.into_iter().map(EntryId).collect::<Vec<_>>()).await?;
        Ok(details.into_iter().rev().map(|detail| detail.summary).collect())
    }

    pub async fn entry(&self, journey: &str, id: EntryId) -> Result<EntryDetail> {
        let found = self.details(&mut *self.db.reader().acquire().await?, &[id]).await?.pop();
        let unknown = || Error::NotFound(format!("the journey {journey:?} has no entry {id}"));
        found.filter(|entry| entry.summary.journey == journey).ok_or_else(unknown)
    }

    async fn details(&self, conn: &mut Conn, ids: &[EntryId]) -> Result<Vec<EntryDetail>> {
        let board = self.board(conn).await?;
        let entries = Entry::load(conn, &board, ids).await?;
        let people =
            Profile::load_many(conn, &entries.iter().map(|entry| entry.profile).collect::<Vec<_>>()).await?;
        let detail = |entry: Entry| {
            let (version, Entry { id, journey, profile, state, step, progress, entered_at, .. }) =
                (entry.wanted_version(), entry);
            let summary = EntrySummary {
                id,
                journey: journey.name.clone(),
                profile,
                label: people.get(&profile)?.label(),
                state,
                step,
                until: progress.wait.map(|wait| Clock::timestamp(wait.until)),
                version,
                converted: !progress.converted.is_empty(),
                entered_at: Clock::timestamp(entered_at),
            };
            Some(EntryDetail {
                summary,
                how: progress.how,
                path: progress.path,
                context: progress.context,
                event: progress.event,
            })
        };
        Ok(entries.into_iter().filter_map(detail).collect())
    }
}
