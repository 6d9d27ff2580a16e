//! What publishing, pausing, resuming and archiving a journey do.

use std::collections::BTreeSet;

use errand_people::Audience;
use errand_store::{Conn, Hold, Result, Spec, definitions, take_ids};
use serde::{Deserialize, Serialize};

use crate::{
    ActionSpec, JourneySpec, Schedule, Status, Trigger,
    entry::ENTRY_IDS,
    keeper::{self, members},
    spec::Waiting,
};

/// Sittings share it, so none works from a journey's former state.
pub(crate) const LOCK: &str = "journeys";

/// A schedule that is launched up to this long after its time still runs.
pub(crate) const GRACE: i64 = 3_600_000;

/// What a journey's versions have left behind.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub version: i64,
    /// Entries with an id below this one go on in the version `moved_to`.
    pub moved_before: i64,
    pub moved_to: i64,
    /// The events that any version's action paths wait for.
    pub awaited: BTreeSet<String>,
    /// A hash of the schedule, or of the segment with all that it holds, while that is in force.
    trigger: Option<String>,
    pub triggered_since: i64,
    /// The highest profile id at that time.
    pub baseline_to: i64,
}

impl Schedule {
    /// Whether a journey has been launched on this very schedule.
    pub async fn is_launched(&self, conn: &mut Conn, journey: &str) -> Result<bool> {
        let query = sqlx::query_scalar::<_, String>("SELECT standing FROM journeys WHERE name = $1");
        let Some(standing) = query.bind(journey).fetch_optional(conn).await? else { return Ok(false) };
        Ok(serde_json::from_str::<Standing>(&standing)?.trigger == Some(hash(serde_json::to_string(self)?)))
    }
}

fn hash(trigger: String) -> String {
    blake3::hash(trigger.as_bytes()).to_string()
}

pub(crate) async fn take_effect(spec: &JourneySpec, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
    Hold::Alone.take(tx, LOCK).await?;
    let head = definitions::head(tx, &JourneySpec::key(name)).await?;
    let Some(version) = head.published else { return Ok(()) };
    let query = sqlx::query_as(
        "INSERT INTO journeys (name, standing) VALUES ($1, $2)
         ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id, standing",
    );
    let query = query.bind(name).bind(serde_json::to_string(&Standing::default())?);
    let (id, standing): (i64, String) = query.fetch_one(&mut *tx).await?;
    let mut standing: Standing = serde_json::from_str(&standing)?;

    if standing.version != version && spec.waiting == Waiting::Move {
        (standing.moved_before, standing.moved_to) = (take_ids(tx, ENTRY_IDS, 0).await?, version);
    }
    standing.version = version;
    for step in &spec.steps {
        if let ActionSpec::ActionPaths(step) = &step.action {
            standing.awaited.extend(step.paths.iter().map(|path| path.event.clone()));
        }
    }

    let (trigger, segment) = match &spec.entry {
        _ if matches!(Status::of(head.state, spec.state), Status::Draft | Status::Archived) => (None, None),
        Trigger::Schedule(schedule) => (Some(serde_json::to_string(schedule)?), None),
        Trigger::Segment { segment } => {
            let audience = Audience::compile(tx, &Audience::segment(segment)).await?;
            (Some(serde_json::to_string(audience.filter())?), Some(audience))
        }
        Trigger::Event { .. } | Trigger::Api {} => (None, None),
    };
    let trigger = trigger.map(hash);
    // A schedule that has run must not run again for having been a draft in between.
    let is_shelved = trigger.is_none() && matches!(spec.entry, Trigger::Schedule(_));
    if trigger != standing.trigger && !is_shelved {
        let (baseline_from, baseline_to) = members::start_over(tx, id, segment.as_ref(), now).await?;
        (standing.trigger, standing.triggered_since, standing.baseline_to) = (trigger, now, baseline_to);
        let passed = if segment.is_some() { now } else { now - GRACE };
        let query =
            sqlx::query("UPDATE journeys SET passed = $2, baseline_from = $3, swept_to = 0 WHERE id = $1");
        query.bind(id).bind(passed).bind(baseline_from).execute(&mut *tx).await?;
    }
    let query = sqlx::query("UPDATE journeys SET standing = $2 WHERE id = $1");
    query.bind(id).bind(serde_json::to_string(&standing)?).execute(&mut *tx).await?;
    keeper::summon(tx, id, now).await
}
