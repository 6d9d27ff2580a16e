//! Who may enter a journey.

use std::{collections::HashMap, sync::Arc};

use errand_people::{Audience, ProfileId};
use errand_store::{Conn, Result, batch, params, take_ids};
use serde_json::{Map, Value};

use super::Sitting;
use crate::{
    EntryId, EntryState, JourneySpec, Status, Trigger,
    board::Journey,
    entry::{self, ENTRY_IDS, Entry, Progress},
    plan::Plan,
    spec::{Caps, Reentry},
    tally::Measure,
    time::Length,
};

pub(crate) struct Candidate {
    pub profile: ProfileId,
    pub context: Map<String, Value>,
    pub how: String,
    /// The local day of the schedule that brings them, or 0.
    pub occasion: i64,
    /// The time of the event that brings them.
    pub since: Option<i64>,
}

impl Candidate {
    pub fn new(profile: ProfileId, context: Map<String, Value>, how: impl Into<String>) -> Self {
        Self { profile, context, how: how.into(), occasion: 0, since: None }
    }
}

/// One person's earlier entries in one journey.
#[derive(Clone, Copy, Default)]
struct Past {
    entered_at: i64,
    occasion: i64,
    in_the_last_hour: i64,
    is_inside: bool,
}

fn refusal(spec: &JourneySpec, past: Past, occasion: i64, now: i64) -> Option<String> {
    let Some(Reentry { after, overlap }) = &spec.reentry else {
        return Some("they have entered before, and the journey lets people in once".into());
    };
    // A schedule lets each person in a moment after its time, and some of its days are short.
    let days = (occasion != 0 && past.occasion != 0).then_some(occasion - past.occasion);
    let is_too_soon = |after: &Length| {
        days.map_or(now < past.entered_at + after.millis(), |days| days < after.least_days())
    };
    // A journey's own steps can cause what starts it.
    let most_an_hour = match spec.entry {
        Trigger::Segment { .. } => 5,
        Trigger::Event { .. } => 100,
        Trigger::Api {} | Trigger::Schedule(_) => i64::MAX,
    };
    Some(match after.filter(is_too_soon) {
        _ if days == Some(0) => "the schedule has let them in today".into(),
        _ if past.is_inside && !overlap => "they are still in the journey".into(),
        _ if past.in_the_last_hour >= most_an_hour => {
            format!("they have entered {most_an_hour} times in an hour")
        }
        Some(after) => format!("they last entered less than {after} ago"),
        None => return None,
    })
}

impl Sitting<'_> {
    /// Lets in those who may, and takes them as far as they get at once. Their open entries must be seated.
    pub async fn admit(
        &mut self,
        tx: &mut Conn,
        journey: &Arc<Journey>,
        candidates: Vec<Candidate>,
    ) -> Result<Vec<Result<EntryId, String>>> {
        let plan = match &journey.plan {
            Ok(plan) if journey.status == Status::Live && !candidates.is_empty() => plan,
            _ => {
                return Ok(vec![
                    Err(format!("the journey is {}", journey.status.as_str()));
                    candidates.len()
                ]);
            }
        };
        if plan.spec.caps != Caps::default() {
            // Admissions take turns on this row.
            take_ids(tx, ENTRY_IDS, 0).await?;
        }
        let refusals = self.refusals(tx, journey, plan, &candidates).await?;
        let count = refusals.iter().filter(|refusal| refusal.is_none()).count();
        let mut id = if count > 0 { take_ids(tx, ENTRY_IDS, count).await? } else { 0 };
        let (mut outcomes, mut ready) = (Vec::new(), Vec::new());
        for (candidate, refusal) in candidates.into_iter().zip(refusals) {
            if refusal.is_none() {
                ready.push(self.enter(EntryId(id), journey, plan, candidate));
                id += 1;
            }
            outcomes.push(refusal.map_or(Ok(EntryId(id - 1)), Err));
        }
        self.tallies.add(journey.id, ("", Measure::EnteredOn, &self.today()), count as i64);
        self.advance(tx, ready).await?;
        Ok(outcomes)
    }

    fn today(&self) -> String {
        self.board.time_zone.to_datetime(self.now).date().to_string()
    }

    pub async fn fit(
        &self,
        conn: &mut Conn,
        audience: Option<&Audience>,
        candidates: &[Candidate],
    ) -> Result<Vec<(bool, String)>> {
        let Some(audience) = audience else { return Ok(vec![(true, String::new()); candidates.len()]) };
        let people: Vec<_> = candidates.iter().map(|candidate| &self.people[&candidate.profile]).collect();
        let extra = |n: usize, name: &str| entry::field(name, &candidates[n].context, &candidates[n].context);
        audience.explain(conn, &people, &extra, self.now).await
    }

    /// Why each would be kept out, if they came in this order.
    pub async fn refusals(
        &self,
        conn: &mut Conn,
        journey: &Journey,
        plan: &Plan,
        candidates: &[Candidate],
    ) -> Result<Vec<Option<String>>> {
        let fits = self.fit(conn, plan.audience.as_ref(), candidates).await?;
        let (mut pasts, mut room) =
            (self.pasts(conn, journey, candidates).await?, self.room(conn, journey, plan).await?);
        let now = self.now.as_millisecond();
        let decide = |(&Candidate { profile, occasion, .. }, (fits, facts)): (&Candidate, (bool, String))| {
            let again = || refusal(&plan.spec, *pasts.get(&profile)?, occasion, now);
            let refusal = (!fits).then(|| format!("they are not in the audience: {facts}")).or_else(again);
            let refusal =
                refusal.or_else(|| (room <= 0).then(|| "the journey has reached a cap on entries".into()));
            if refusal.is_none() {
                room -= 1;
                let past = pasts.entry(profile).or_default();
                *past = Past {
                    entered_at: now,
                    occasion,
                    in_the_last_hour: past.in_the_last_hour + 1,
                    is_inside: true,
                };
            }
            refusal
        };
        Ok(candidates.iter().zip(fits).map(decide).collect())
    }

    async fn pasts(
        &self,
        conn: &mut Conn,
        journey: &Journey,
        candidates: &[Candidate],
    ) -> Result<HashMap<ProfileId, Past>> {
        // The sum keeps the planner off the index of all of a journey's entries.
        let sql = "SELECT profile, MAX(entered_at), MAX(occasion), COUNT(CASE WHEN entered_at > ? THEN 1 END) FROM (
                       SELECT profile, journey, entered_at, occasion FROM entries
                       UNION ALL SELECT profile, journey, entered_at, occasion FROM past_entries
                   ) AS ever
                   WHERE journey + 0 = ? AND profile IN ({list}) GROUP BY profile";
        let ids: Vec<_> = candidates.iter().map(|candidate| candidate.profile.0.into()).collect();
        let fixed = params![self.now.as_millisecond() - Length::hours(1).millis(), journey.id];
        let rows: Vec<(i64, i64, i64, i64)> = batch::fetch(conn, sql, &fixed, 1, &ids).await?;
        let stored = |(id, entered_at, occasion, in_the_last_hour)| {
            (ProfileId(id), Past { entered_at, occasion, in_the_last_hour, is_inside: false })
        };
        let mut pasts: HashMap<_, _> = rows.into_iter().map(stored).collect();
        let seated = candidates.iter().flat_map(|candidate| self.entries_of(candidate.profile));
        for (_, entry) in seated.filter(|(_, entry)| entry.journey.id == journey.id) {
            let past = pasts.entry(entry.profile).or_default();
            past.in_the_last_hour += i64::from(entry.is_new);
            past.entered_at = past.entered_at.max(entry.entered_at);
            past.is_inside |= entry.is_active();
        }
        Ok(pasts)
    }

    /// How many more the caps allow.
    async fn room(&self, conn: &mut Conn, journey: &Journey, plan: &Plan) -> Result<i64> {
        let (Caps { total, per_day }, today, mut room) = (&plan.spec.caps, self.today(), i64::MAX);
        for (cap, name) in [(total, ("", Measure::Entered, "")), (per_day, ("", Measure::EnteredOn, &today))]
        {
            if let Some(cap) = cap {
                room = room.min(i64::from(*cap) - self.tallies.total(conn, journey.id, name).await?);
            }
        }
        Ok(room)
    }

    pub fn enter(&mut self, id: EntryId, journey: &Arc<Journey>, plan: &Plan, candidate: Candidate) -> usize {
        let (Candidate { profile, context, how, occasion, since }, first) = (candidate, &plan.steps[0].id);
        let began_at = since.unwrap_or(self.now.as_millisecond());
        for index in self.by_person.get(&profile).cloned().unwrap_or_default() {
            let older = &mut self.entries[index];
            if older.journey.id == journey.id && older.progress.followed_at.is_none() {
                (older.progress.followed_at, older.is_changed) = (Some(began_at), true);
            }
        }
        self.tallies.add(journey.id, ("", Measure::Entered, ""), 1);
        self.tallies.add(journey.id, (first, Measure::Entered, ""), 1);
        self.seat(Entry {
            id,
            journey: journey.clone(),
            profile,
            entered_at: self.now.as_millisecond(),
            occasion,
            version: plan.version,
            state: EntryState::Active,
            step: Some(first.clone()),
            held: false,
            turn: 0,
            progress: Progress { how, began_at, context, ..Progress::default() },
            next: None,
            is_new: true,
            is_changed: true,
            has_job: false,
        })
    }
}
