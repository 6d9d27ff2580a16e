//! Who joins the segment that a journey starts on. A change to a person shows at once; a sweep finds those who
//! join or leave by the passing of time.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use errand_people::{Audience, People, Profile, ProfileId};
use errand_store::{Clock, Conn, Result, batch, params};
use serde_json::Map;

use super::Marks;
use crate::{
    Journeys, Status, Trigger,
    board::Journey,
    sitting::{Candidate, Sitting},
};

const SWEEP_EVERY: i64 = 3_600_000;
/// The profiles that publishing looks at itself, so that a small workspace misses nobody who joins just after.
const AT_ONCE: usize = 10_000;

async fn add(tx: &mut Conn, journey: i64, people: impl Iterator<Item = ProfileId> + Send) -> Result<()> {
    let sql = "INSERT INTO journey_members (profile, journey) SELECT * FROM (VALUES {rows}) AS v
               WHERE EXISTS (SELECT 1 FROM profiles WHERE id = v.column1) ON CONFLICT DO NOTHING";
    batch::execute(tx, sql, 2, &people.flat_map(|id| params![id.0, journey]).collect::<Vec<_>>()).await
}

/// Forgets the former members, and starts to note who is in `segment` already. Returns the range of profile ids
/// that is left for the keeper.
pub(crate) async fn start_over(
    tx: &mut Conn,
    journey: i64,
    segment: Option<&Audience>,
    now: i64,
) -> Result<(i64, i64)> {
    sqlx::query("DELETE FROM journey_members WHERE journey = $1").bind(journey).execute(&mut *tx).await?;
    let Some(segment) = segment else { return Ok((0, 0)) };
    let (highest, _) = People::census(tx).await?;
    let query = sqlx::query_scalar("SELECT id FROM profiles WHERE id <= $1 ORDER BY id LIMIT $2");
    let ids: Vec<i64> = query.bind(highest).bind(AT_ONCE as i64).fetch_all(&mut *tx).await?;
    let reached = ids.get(AT_ONCE - 1).copied().unwrap_or(highest);
    let people = Profile::load_many(tx, &ids.into_iter().map(ProfileId).collect::<Vec<_>>()).await?;
    let people: Vec<_> = people.values().collect();
    let inside = segment.matches(tx, &people, &|_, _| None, Clock::timestamp(now)).await?;
    let members: Vec<_> =
        people.iter().zip(inside).filter_map(|(person, inside)| inside.then_some(person.id)).collect();
    add(tx, journey, members.into_iter()).await?;
    Ok((reached, highest))
}

/// Notes who of `people` is in the segment now, and lets in those who were not before.
pub(crate) async fn reconsider(
    tx: &mut Conn,
    sitting: &mut Sitting<'_>,
    journey: &Arc<Journey>,
    people: &[ProfileId],
    may_enter: bool,
) -> Result<()> {
    let Some(plan) = journey.plan.as_ref().ok().filter(|_| journey.status != Status::Draft) else {
        return Ok(());
    };
    let Trigger::Segment { segment } = &plan.spec.entry else { return Ok(()) };
    let candidate = |&profile| Candidate::new(profile, Map::new(), format!("they joined {segment}"));
    let candidates: Vec<_> = people.iter().map(candidate).collect();
    let inside = sitting.fit(tx, plan.trigger.as_ref(), &candidates).await?;

    let (sql, own) = (
        "SELECT profile FROM journey_members WHERE journey = ? AND profile IN ({list})",
        params![journey.id],
    );
    let ids: Vec<_> = people.iter().map(|id| id.0.into()).collect();
    let known: HashSet<(i64,)> = batch::fetch(tx, sql, &own, 1, &ids).await?.into_iter().collect();
    let (mut joined, mut left) = (Vec::new(), Vec::new());
    for (candidate, (is_inside, _)) in candidates.into_iter().zip(inside) {
        match (known.contains(&(candidate.profile.0,)), is_inside) {
            (false, true) => joined.push(candidate),
            (true, false) => left.push(candidate.profile.0.into()),
            _ => {}
        }
    }
    let sql = "DELETE FROM journey_members WHERE journey = ? AND profile IN ({list}) RETURNING profile";
    batch::fetch::<(i64,)>(tx, sql, &own, 1, &left).await?;
    add(tx, journey.id, joined.iter().map(|candidate| candidate.profile).collect::<Vec<_>>().into_iter())
        .await?;
    if may_enter && !joined.is_empty() {
        // Of these it is not known yet whether they were in it at the launch.
        let unknown = Marks::read(tx, journey.id).await?.baseline_from + 1..=journey.standing.baseline_to;
        joined.retain(|candidate| !unknown.contains(&candidate.profile.0));
        sitting.admit(tx, journey, joined).await?;
    }
    Ok(())
}

impl Journeys {
    /// One chunk of the first look at the segment, or of a sweep. Returns when to go on.
    pub(super) async fn watch(
        &self,
        journey: &Journey,
        segment: &Audience,
        marks: Marks,
    ) -> Result<Option<i64>> {
        let (now, last) = (self.db.clock.millis(), journey.standing.baseline_to);
        if marks.baseline_from < last {
            let next = segment.next_members(&self.db, ProfileId(marks.baseline_from)).await?;
            let (reached, found) = next.unwrap_or((ProfileId(last), Vec::new()));
            let mut tx = self.db.begin().await?;
            self.hold_board(&mut tx).await?;
            if marks.replace(&mut tx, journey.id, Marks { baseline_from: reached.0, ..marks }).await? {
                add(&mut tx, journey.id, found.into_iter().filter(move |id| id.0 <= last)).await?;
            }
            tx.commit().await?;
        } else if journey.status != Status::Live {
            return Ok(None);
        } else if now < marks.passed + SWEEP_EVERY {
            return Ok(Some(marks.passed + SWEEP_EVERY));
        } else {
            self.sweep(journey, segment, marks).await?;
        }
        Ok(Some(now))
    }

    async fn sweep(&self, journey: &Journey, segment: &Audience, marks: Marks) -> Result<()> {
        let (new, differing) = match segment.next_members(&self.db, ProfileId(marks.swept_to)).await? {
            None => (Marks { passed: self.db.clock.millis(), swept_to: 0, ..marks }, Vec::new()),
            Some((reached, found)) => {
                let sql = "SELECT profile FROM journey_members WHERE profile > $1 AND profile <= $2 AND journey = $3";
                let query = sqlx::query_scalar(sql).bind(marks.swept_to).bind(reached.0).bind(journey.id);
                let known: BTreeSet<_> =
                    query.fetch_all(self.db.reader()).await?.into_iter().map(ProfileId).collect();
                let differing = known.symmetric_difference(&found.into_iter().collect()).copied().collect();
                (Marks { swept_to: reached.0, ..marks }, differing)
            }
        };
        let mut tx = self.db.begin().await?;
        let people = Profile::lock_many(&mut tx, &differing).await?;
        let board = self.hold_board(&mut tx).await?;
        if marks.replace(&mut tx, journey.id, new).await?
            && let Some(journey) = board.journeys.get(&journey.id)
        {
            let differing: Vec<_> = differing.into_iter().filter(|id| people.contains_key(id)).collect();
            let mut sitting = Sitting::with_open(self, &mut tx, board.clone(), &people).await?;
            reconsider(&mut tx, &mut sitting, journey, &differing, true).await?;
            sitting.write(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }
}
