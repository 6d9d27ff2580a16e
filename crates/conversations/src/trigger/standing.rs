//! How far a trigger has got, and what publishing, pausing and resuming it do.

use errand_catalogs::changes;
use errand_runs::WorkspaceSpec;
use errand_store::{
    Clock, Conn, Result, Spec, Time, Writes,
    definitions::{self, State},
    jobs::{Batch, INTERNAL, Lane, NewJob, Owner},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SCHEDULE_JOB, TriggerSpec, spec::When};
use crate::{Conversations, conversation::count_change};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Standing {
    /// The catalog or the schedule, while it is active. What came before that began never fires it.
    pub watching: Option<String>,
    /// The last of the catalog's changes that is dealt with, and the last place of the one after.
    pub cursor: (i64, u32),
    /// When the schedule last fired, or began.
    pub passed: i64,
    pub fired: u64,
    pub stopped: u64,
    pub last_fired_at: Option<i64>,
    pub last_stop: Option<(i64, String)>,
    /// When the guard's present period began, and the firings in it.
    pub period: (i64, u32),
}

#[derive(Serialize, JsonSchema)]
pub struct TriggerSummary {
    pub name: String,
    pub state: State,
    pub description: Option<String>,
    pub agent: String,
    /// `record`, `event` or `schedule`.
    #[serde(rename = "type")]
    pub when: &'static str,
    pub fired: u64,
    /// Firings that the guard or a fault stopped.
    pub stopped: u64,
    #[schemars(with = "Option<Time>")]
    pub last_fired_at: Option<Timestamp>,
    #[schemars(with = "Option<Time>")]
    pub last_stopped_at: Option<Timestamp>,
    /// Why.
    pub last_stop: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub next_at: Option<Timestamp>,
}

impl Standing {
    /// Holds its row until the transaction ends, so that its firings take turns.
    pub async fn lock(tx: &mut Conn, name: &str) -> Result<Self> {
        let query = sqlx::query_scalar::<_, String>(
            "INSERT INTO triggers (name, standing) VALUES ($1, '{}')
             ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING standing",
        );
        Ok(serde_json::from_str(&query.bind(name).fetch_one(tx).await?)?)
    }

    pub async fn save(&self, tx: &mut Conn, name: &str, writes: &mut Writes) -> Result<()> {
        let query = sqlx::query("UPDATE triggers SET standing = $2 WHERE name = $1");
        query.bind(name).bind(serde_json::to_string(self)?).execute(tx).await?;
        count_change(writes);
        Ok(())
    }

    pub fn stop(&mut self, now: i64, why: String) {
        (self.stopped, self.last_stop) = (self.stopped + 1, Some((now, why)));
    }

    pub fn next_pass(&self, when: &When, workspace: &WorkspaceSpec) -> Option<Timestamp> {
        let (schedule, passed) =
            (self.watching.as_ref().and(when.schedule())?, Clock::timestamp(self.passed));
        schedule.next_pass(passed, passed, &workspace.time_zone()).map(|pass| pass.at)
    }
}

fn schedule_batch(name: &str) -> Batch {
    Batch::named(&format!("{SCHEDULE_JOB}/{name}"))
}

pub(super) fn schedule(writes: &mut Writes, name: &str, at: Option<Timestamp>) {
    if let Some(due) = at.map(Timestamp::as_millisecond) {
        let (payload, batch, owner) = (name.to_owned(), schedule_batch(name), Owner::SHARED);
        writes.enqueue(NewJob {
            kind: SCHEDULE_JOB,
            queue: INTERNAL,
            lane: Lane::Journey,
            due,
            payload,
            batch,
            owner,
        });
    }
}

pub(super) async fn take_effect(spec: &TriggerSpec, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
    schedule_batch(name).cancel(tx).await?;
    let is_active = definitions::head(tx, &TriggerSpec::key(name)).await?.state == State::Active;
    let (mut standing, mut writes) = (Standing::lock(tx, name).await?, Writes::default());
    let watching = match &spec.when {
        When::Record { catalog, .. } if is_active => Some(catalog.clone()),
        When::Schedule { .. } if is_active => Some(serde_json::to_string(&spec.when.schedule())?),
        _ => None,
    };
    if watching != standing.watching {
        let latest = changes::latest(tx, spec.when.catalog().unwrap_or_default()).await?;
        (standing.watching, standing.cursor, standing.passed) = (watching, (latest, 0), now);
    }
    schedule(&mut writes, name, standing.next_pass(&spec.when, &WorkspaceSpec::load(tx).await?));
    standing.save(tx, name, &mut writes).await?;
    writes.apply(tx).await
}

impl Conversations {
    /// Those that are not archived, as published, or else as last saved.
    pub async fn triggers(&self) -> Result<Vec<TriggerSummary>> {
        let rows: Vec<(String, String)> =
            sqlx::query_as("SELECT name, standing FROM triggers").fetch_all(self.db.reader()).await?;
        let setup = self.setup().await?;
        let mut all = Vec::new();
        for definition in definitions::standings(&self.db, Some(TriggerSpec::KIND)).await? {
            let (head, body) = (definition.head, definition.published_body.unwrap_or(definition.latest.body));
            let Some(spec) = TriggerSpec::deserialize(body).ok().filter(|_| head.state != State::Archived)
            else {
                continue;
            };
            let stored = rows.iter().find(|(name, _)| *name == head.key.name);
            let standing: Standing = serde_json::from_str(stored.map_or("{}", |(_, standing)| standing))?;
            all.push(TriggerSummary {
                next_at: standing.next_pass(&spec.when, &setup.workspace),
                name: head.key.name,
                state: head.state,
                description: spec.description,
                agent: spec.agent,
                when: spec.when.word(),
                fired: standing.fired,
                stopped: standing.stopped,
                last_fired_at: standing.last_fired_at.map(Clock::timestamp),
                last_stopped_at: standing.last_stop.as_ref().map(|(at, _)| Clock::timestamp(*at)),
                last_stop: standing.last_stop.map(|(_, why)| why),
            });
        }
        Ok(all)
    }
}
