//! All that is kept about one person: what erasing them would delete, in the shapes that the API gives it.

use std::collections::BTreeSet;

use errand_conversations::{ConversationDetail, ConversationId, Conversations, chat::ChatDetail};
use errand_deliveries::{
    Post,
    log::{DeliveryDetail, DeliveryFilter},
    suppressions::Suppression,
};
use errand_journeys::{
    Journeys,
    results::{EntryDetail, EntryFilter},
};
use errand_people::{Activity, Alias, Choice, Marks, People, Profile, ProfileId, PushToken, is_subject};
use errand_runs::log::{self, Run, RunEvent, RunId};
use errand_standards::Verdict;
use errand_store::{
    Clock, Db, Error, Result, Time,
    batch::{self, Param},
};
use errand_trials::{PersonalCase, PersonalResult, Trials};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

/// More than one person has of anything.
const ALL: usize = u32::MAX as usize;

pub enum Person {
    Profile(ProfileId),
    /// An external id that no profile has. Runs, conversations and test cases may name it all the same.
    Stranger(String),
}

/// Each list is oldest first.
#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "PersonExport")]
pub struct Dossier {
    #[schemars(with = "Time")]
    exported_at: Timestamp,
    external_id: Option<String>,
    profile: Option<ExportedProfile>,
    events: Vec<Activity>,
    entries: Vec<EntryDetail>,
    /// Of each journey in which entries of theirs have expired.
    past_entries: Vec<PastEntry>,
    deliveries: Vec<DeliveryDetail>,
    /// Of their addresses.
    suppressions: Vec<Suppression>,
    conversations: Vec<ConversationDetail>,
    chats: Vec<ChatDetail>,
    runs: Vec<ExportedRun>,
    /// The results of standards that quote a message for them.
    standards: Vec<Verdict>,
    test_cases: Vec<PersonalCase>,
    test_results: Vec<PersonalResult>,
}

#[derive(Serialize, JsonSchema)]
struct ExportedProfile {
    id: ProfileId,
    attributes: Map<String, Value>,
    consent: Vec<Choice>,
    aliases: Vec<Alias>,
    push_tokens: Vec<PushToken>,
    segments: Vec<String>,
    #[schemars(with = "Time")]
    created_at: Timestamp,
    #[schemars(with = "Time")]
    updated_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct PastEntry {
    journey: String,
    #[schemars(with = "Time")]
    last_entered_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct ExportedRun {
    run: Run,
    events: Vec<RunEvent>,
}

/// The features that keep anything about people.
pub struct Sources<'a> {
    pub db: &'a Db,
    pub people: &'a People,
    pub journeys: &'a Journeys,
    pub post: &'a Post,
    pub conversations: &'a Conversations,
    pub trials: &'a Trials,
}

impl Dossier {
    /// Whether nothing at all is kept about them.
    pub fn is_empty(&self) -> bool {
        self.profile.is_none()
            && self.runs.is_empty()
            && self.conversations.is_empty()
            && self.test_cases.is_empty()
            && self.test_results.is_empty()
    }
}

impl Sources<'_> {
    /// What goes on meanwhile may or may not be in it.
    pub async fn export(&self, person: &Person) -> Result<Dossier> {
        let (profile, name) = match person {
            Person::Profile(id) => {
                let profile = Profile::load(&mut *self.db.reader().acquire().await?, *id).await?;
                (Some(profile.clone()), profile.external_id)
            }
            Person::Stranger(name) => (None, Some(name.clone())),
        };
        let marks = Marks::of(&profile, name.as_slice());
        let own: Vec<Param> = profile.iter().map(|it| it.id.0.into()).collect();
        let names: Vec<Param> = name.iter().map(|it| it.as_str().into()).collect();
        let mut subjects: Vec<_> = profile
            .iter()
            .map(|it| it.id.subject())
            .chain(name.clone().filter(|it| is_subject(it)))
            .collect();
        let mut dossier =
            Dossier { exported_at: self.db.clock.now(), external_id: name, ..Dossier::default() };
        if let Some(profile) = profile {
            self.add_profile(&mut dossier, profile).await?;
        }

        let mut conversations =
            self.ids("SELECT id FROM conversations WHERE profile IN ({list})", &own).await?;
        conversations
            .extend(self.ids("SELECT id FROM conversations WHERE person IN ({list})", &names).await?);
        for &id in &conversations {
            dossier
                .conversations
                .extend(Error::unless_gone(self.conversations.detail(ConversationId(id)).await)?);
        }
        for id in self.ids("SELECT id FROM chats WHERE profile IN ({list})", &own).await? {
            let chat = self.conversations.chat_with(ConversationId(id), ALL as i64).await;
            dossier.chats.extend(Error::unless_gone(chat)?.map(|chat| ChatDetail { person: None, ..chat }));
            subjects.push(ConversationId(id).subject());
            conversations.insert(id);
        }
        (dossier.test_cases, dossier.test_results) = self.trials.about(&subjects, &marks).await?;

        let subjects: Vec<Param> = subjects.into_iter().map(Into::into).collect();
        let mut runs = self.ids("SELECT id FROM runs WHERE subject IN ({list})", &subjects).await?;
        let sql = "SELECT run FROM conversation_runs WHERE conversation IN ({list})";
        runs.extend(self.ids(sql, &list(&conversations)).await?);
        runs.extend(dossier.test_results.iter().flat_map(|result| &result.attempt.runs).map(|run| run.0));
        runs.extend(self.ids("SELECT id FROM runs WHERE root IN ({list})", &list(&runs)).await?);
        for id in runs.into_iter().map(RunId) {
            if let Some(run) = Error::unless_gone(log::get(self.db, id).await)? {
                dossier.runs.push(ExportedRun { run, events: log::events(self.db, id).await? });
            }
        }
        Ok(dossier)
    }

    /// With all that only someone who has a profile can have.
    async fn add_profile(&self, dossier: &mut Dossier, profile: Profile) -> Result<()> {
        let (id, mut conn) = (profile.id, self.db.reader().acquire().await?);
        let segments = self.people.segments_of(&mut conn, &profile).await?;
        dossier.events = People::recent(&mut conn, id, ALL).await?;
        dossier.events.reverse();
        dossier.standards = errand_standards::quotes(&mut conn, id).await?;
        let sql = "SELECT name, entered_at FROM past_entries JOIN journeys ON id = journey WHERE profile = $1 ORDER BY entered_at";
        for (journey, at) in sqlx::query_as(sql).bind(id.0).fetch_all(&mut *conn).await? {
            dossier.past_entries.push(PastEntry { journey, last_entered_at: Clock::timestamp(at) });
        }
        drop(conn);

        let theirs = EntryFilter { profile: Some(id), ..EntryFilter::default() };
        for entry in self.journeys.entries(None, &theirs, None, ALL).await?.into_iter().rev() {
            dossier.entries.extend(Error::unless_gone(self.journeys.entry(&entry.journey, entry.id).await)?);
        }
        let theirs = DeliveryFilter { profile: Some(id), ..DeliveryFilter::default() };
        dossier.deliveries = self.post.details(&theirs, None, ALL).await?;
        dossier.deliveries.reverse();
        for address in ["email", "phone"].into_iter().filter_map(|name| profile.text(name)) {
            let found = self.post.suppressions(Some(address), None, ALL).await?.into_iter();
            // The delivery that caused one may have been to someone else at that address.
            dossier.suppressions.extend(found.map(|it| Suppression { profile: None, delivery: None, ..it }));
        }
        dossier.profile = Some(ExportedProfile {
            id,
            consent: profile.choices().to_vec(),
            aliases: profile.aliases().to_vec(),
            push_tokens: profile.push_tokens().to_vec(),
            segments,
            created_at: profile.created_at,
            updated_at: profile.updated_at,
            attributes: profile.attributes,
        });
        Ok(())
    }

    async fn ids(&self, sql: &str, list: &[Param]) -> Result<BTreeSet<i64>> {
        let found: Vec<(i64,)> =
            batch::fetch(&mut *self.db.reader().acquire().await?, sql, &[], 1, list).await?;
        Ok(found.into_iter().map(|(id,)| id).collect())
    }
}

fn list(ids: &BTreeSet<i64>) -> Vec<Param> {
    ids.iter().map(|&id| id.into()).collect()
}
