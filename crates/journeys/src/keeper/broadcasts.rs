//! Letting a whole audience in, when a schedule or a request says so.

use errand_filter::Filter;
use errand_people::{Audience, Profile, ProfileId};
use errand_store::{Clock, Conn, Error, Result};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{CHUNK, Marks};
use crate::{
    Journeys, Status,
    board::Journey,
    sitting::{Candidate, Sitting},
    time::{Length, Schedule},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Terms {
    /// Besides the journey's own audience.
    pub only: Option<Filter>,
    pub context: Map<String, Value>,
    /// The time that a schedule named, and whether that was in each person's own zone.
    pub pass: Option<(i64, bool)>,
}

impl Terms {
    pub async fn start(&self, tx: &mut Conn, journey: i64) -> Result<i64> {
        let query = sqlx::query_scalar(
            "INSERT INTO broadcasts (journey, terms, done_to) VALUES ($1, $2, 0) RETURNING id",
        );
        Ok(query.bind(journey).bind(serde_json::to_string(self)?).fetch_one(tx).await?)
    }

    fn candidate(&self, person: &Profile, home: &TimeZone) -> Candidate {
        let day = |(at, is_local): (i64, bool)| {
            let day = if is_local { person.time_zone(home) } else { home.clone() }
                .to_datetime(Clock::timestamp(at))
                .date();
            errand_runs::start_of(day).as_millisecond() / Length::days(1).millis()
        };
        let how = if self.pass.is_some() { "the schedule let them in" } else { "a broadcast let them in" };
        Candidate {
            occasion: self.pass.map_or(0, day),
            ..Candidate::new(person.id, self.context.clone(), how)
        }
    }
}

impl Journeys {
    /// Starts the schedule's next pass if it is due. Returns when to look again.
    pub(super) async fn follow(
        &self,
        journey: &Journey,
        schedule: &Schedule,
        home: &TimeZone,
        marks: Marks,
    ) -> Result<Option<i64>> {
        let (now, launch) = (self.db.clock.millis(), Clock::timestamp(journey.standing.triggered_since));
        // After a long pause or outage, nobody wants each of the editions that they missed.
        let oldest = if schedule.every.is_some() { now - Length::days(1).millis() } else { 0 };
        let Some(pass) = schedule.next_pass(Clock::timestamp(marks.passed.max(oldest)), launch, home) else {
            return Ok(None);
        };
        let at = pass.at.as_millisecond();
        if at > now {
            // The workspace's time zone may change meanwhile.
            return Ok(Some(at.min(now + Length::hours(1).millis())));
        }
        let mut tx = self.db.begin().await?;
        self.hold_board(&mut tx).await?;
        if marks.replace(&mut tx, journey.id, Marks { passed: at, ..marks }).await? {
            let terms = Terms { only: pass.only, context: Map::new(), pass: Some((at, schedule.local_time)) };
            terms.start(&mut tx, journey.id).await?;
        }
        tx.commit().await?;
        Ok(Some(now))
    }

    /// Takes the oldest broadcast one chunk further. Returns whether there was one.
    pub(super) async fn broadcast_some(&self, journey: &Journey) -> Result<bool> {
        let query = sqlx::query_as(
            "SELECT id, terms, done_to FROM broadcasts WHERE journey = $1 ORDER BY id LIMIT 1",
        );
        let first: Option<(i64, String, i64)> =
            query.bind(journey.id).fetch_optional(self.db.reader()).await?;
        let Some((id, terms, done_to)) =
            first.filter(|_| matches!(journey.status, Status::Live | Status::Archived))
        else {
            return Ok(false);
        };
        let terms: Terms = serde_json::from_str(&terms)?;
        let Some((mut reached, mut found)) = self.next_chunk(journey, &terms, ProfileId(done_to)).await?
        else {
            sqlx::query("DELETE FROM broadcasts WHERE id = $1").bind(id).execute(self.db.writer()).await?;
            return Ok(true);
        };
        if found.len() > CHUNK {
            found.truncate(CHUNK);
            reached = found[CHUNK - 1];
        }
        let mut tx = self.db.begin().await?;
        let people = Profile::lock_many(&mut tx, &found).await?;
        let board = self.hold_board(&mut tx).await?;
        let Some(journey) = board.journeys.get(&journey.id).filter(|now| now.status == Status::Live) else {
            return Ok(true);
        };
        let query = sqlx::query("UPDATE broadcasts SET done_to = $3 WHERE id = $1 AND done_to = $2");
        if query.bind(id).bind(done_to).bind(reached.0).execute(&mut *tx).await?.rows_affected() > 0 {
            let candidates =
                found.iter().filter_map(|id| Some(terms.candidate(people.get(id)?, &board.time_zone)));
            let mut sitting = Sitting::with_open(self, &mut tx, board.clone(), &people).await?;
            sitting.admit(&mut tx, journey, candidates.collect()).await?;
            sitting.write(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(true)
    }

    async fn next_chunk(
        &self,
        journey: &Journey,
        terms: &Terms,
        after: ProfileId,
    ) -> Result<Option<(ProfileId, Vec<ProfileId>)>> {
        let Some(plan) = journey.plan.as_ref().ok().filter(|_| journey.status == Status::Live) else {
            return Ok(None);
        };
        // A scan has no context to read. Admission tests the audience again in any case.
        let own = plan.audience.iter().filter(|audience| audience.extra_fields().next().is_none());
        let filter = Filter::All(terms.only.iter().chain(own.map(Audience::filter)).cloned().collect());
        let audience = Audience::compile(&mut *self.db.reader().acquire().await?, &filter).await;
        match audience {
            // A segment that the request named has been archived since.
            Err(Error::Invalid(_)) => Ok(None),
            audience => audience?.next_members(&self.db, after).await,
        }
    }
}
