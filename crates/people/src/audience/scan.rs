//! Finds an audience's members by reading profiles: many rows as one text, since the driver's work for
//! each row would be most of a scan, and of each profile only what the filter reads. A restore leaves a gap of
//! billions among the ids, so every walk jumps to the next id that someone has.

use std::fmt;

use errand_filter::Now;
use errand_runs::WorkspaceSpec;
use errand_store::{Clock, Conn, Db, Error, Result, batch, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{
    Deserializer, Serialize,
    de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Map, Value};
use tokio::task::JoinSet;

use super::{
    Audience, Compiled,
    field::Field,
    figures::{Figures, Span},
};
use crate::{People, Profile, ProfileId};

/// Ids read at once. Profiles of the greatest size still fit one text on both engines.
const CHUNK: i64 = 900;
/// Chunks in one step of [`Audience::next_members`], and in one task of a count.
const STRIDE: i64 = 4;
const WINDOW: i64 = CHUNK * STRIDE;
/// Tasks of one count at a time: some read while others sift.
const AT_ONCE: usize = 3;
/// This many profiles put an estimate within 1% of everyone, 19 times in 20.
const SAMPLE: i64 = 10_000;

/// How many people an audience holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "AudienceSize")]
pub struct Size {
    pub people: u64,
    /// All profiles.
    pub of: u64,
    /// False when it comes from a sample.
    pub exact: bool,
}

#[derive(Default)]
struct Found {
    members: Vec<ProfileId>,
    read: u64,
}

/// Windows of ids that together hold everyone, and of which none is empty: the id before each, in order.
async fn windows(db: &Db) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar(
        "WITH RECURSIVE starts (low) AS (
             SELECT MIN(id) FROM profiles
             UNION ALL
             SELECT (SELECT MIN(id) FROM profiles WHERE id >= low + $1) FROM starts WHERE low IS NOT NULL
         ) SELECT low - 1 FROM starts WHERE low IS NOT NULL ORDER BY low",
    );
    Ok(query.bind(WINDOW).fetch_all(db.reader()).await?)
}

impl Audience {
    /// One step of a scan in the order of ids: how far it reached, and whom it found. `None` at the end.
    pub async fn next_members(
        &self,
        db: &Db,
        after: ProfileId,
    ) -> Result<Option<(ProfileId, Vec<ProfileId>)>> {
        let (highest, _) = People::census(&mut *db.reader().acquire().await?).await?;
        if after.0 >= highest {
            return Ok(None);
        }
        let query = sqlx::query_scalar::<_, Option<i64>>("SELECT MIN(id) - 1 FROM profiles WHERE id > $1");
        let after = query.bind(after.0).fetch_one(db.reader()).await?.unwrap_or(highest).min(highest);
        let last = highest.min(after + WINDOW);
        Ok(Some((ProfileId(last), self.between(db, after, last).await?)))
    }

    /// The members with an id above `after`, up to and with `last`, in order.
    async fn between(&self, db: &Db, after: i64, last: i64) -> Result<Vec<ProfileId>> {
        let mut members = self.sift(db.clone(), Span::Between(after, last), db.clock.now()).await?.members;
        members.sort_unstable();
        Ok(members)
    }

    /// The `most` members with the highest ids up to `last`, if there are as many; highest first.
    pub(crate) async fn newest(&self, db: &Db, mut last: i64, most: usize) -> Result<Vec<ProfileId>> {
        // A page of a common audience is found at once, and a rare one in steps that keep the readers busy.
        let (mut found, mut step) = (Vec::new(), (most as i64).min(CHUNK));
        while last > 0 && found.len() < most {
            let query = sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM profiles WHERE id <= $1");
            last = query.bind(last).fetch_one(db.reader()).await?;
            let [low, middle] = [2, 1].map(|steps| (last - steps * step).max(0));
            let (upper, lower) =
                tokio::try_join!(self.between(db, middle, last), self.between(db, low, middle))?;
            found.extend(lower.into_iter().chain(upper).rev());
            (last, step) = (low, (step * 4).min(WINDOW));
        }
        found.truncate(most);
        Ok(found)
    }

    /// Exact for a small workspace, and from a sample for a large one.
    pub async fn estimate(&self, db: &Db) -> Result<Size> {
        let (_, of) = People::census(&mut *db.reader().acquire().await?).await?;
        if of <= 2 * SAMPLE.unsigned_abs() || self.0.fields.is_empty() {
            return self.count(db).await;
        }
        let windows = windows(db).await?;
        let width = windows.len() as i64 * WINDOW;
        // One id from each of many equal ranges of the windows, laid end to end. They are the same each time,
        // so that a figure holds still.
        let (ranges, mut random) = (SAMPLE * width / of as i64, fastrand::Rng::with_seed(0));
        let pick = |range| {
            let place = random.i64(range * width / ranges..(range + 1) * width / ranges);
            ProfileId(windows[(place / WINDOW) as usize] + 1 + place % WINDOW)
        };
        let ids: Vec<_> = (0..ranges).map(pick).collect();
        let spans: Vec<_> = ids.chunks(1024).map(|ids| Span::Only(ids.to_vec())).collect();
        let (members, read) = self.tally(db, spans).await?;
        Ok(Size { people: (members * of + read / 2) / read.max(1), of, exact: false })
    }

    pub async fn count(&self, db: &Db) -> Result<Size> {
        let (highest, of) = People::census(&mut *db.reader().acquire().await?).await?;
        if self.0.fields.is_empty() {
            let is_everyone = self.0.filter.matches(&|_| None, &Now::utc(db.clock.now()));
            return Ok(Size { people: if is_everyone { of } else { 0 }, of, exact: true });
        }
        let starts = windows(db).await?.into_iter();
        let spans = starts.map(|after| Span::Between(after, highest.min(after + WINDOW))).collect();
        let (people, of) = self.tally(db, spans).await?;
        Ok(Size { people, of, exact: true })
    }

    /// How many members the spans hold, and how many profiles.
    async fn tally(&self, db: &Db, spans: Vec<Span>) -> Result<(u64, u64)> {
        let (mut spans, mut tasks, now) = (spans.into_iter(), JoinSet::new(), db.clock.now());
        let (mut members, mut read) = (0, 0);
        loop {
            for span in spans.by_ref().take(AT_ONCE - tasks.len()) {
                let (audience, db) = (self.clone(), db.clone());
                tasks.spawn(async move { audience.sift(db, span, now).await });
            }
            let Some(found) = tasks.join_next().await else { return Ok((members, read)) };
            let found = found.map_err(|fault| Error::Stopped(fault.to_string()))??;
            (members, read) = (members + found.members.len() as u64, read + found.read);
        }
    }

    async fn sift(&self, db: Db, span: Span, now: Timestamp) -> Result<Found> {
        let (compiled, mut conn) = (self.0.clone(), db.reader().acquire().await?);
        let texts = compiled.read(&mut conn, &span).await?;
        let figures = Figures::read(&mut conn, compiled.tallies().collect(), &span, now).await?;
        let home = WorkspaceSpec::now_for(&mut conn, compiled.by_day(), now).await?;
        drop(conn);
        let sifted = tokio::task::spawn_blocking(move || compiled.sift(&texts, &figures, &home)).await;
        sifted.map_err(|fault| Error::Stopped(fault.to_string()))?
    }
}

impl Compiled {
    /// In the order that [`Self::sift`] reads them. What the filter does not need is empty.
    fn columns(&self) -> [&'static str; 4] {
        let column = |sql, needs: fn(&Field) -> bool| {
            if self.fields.iter().any(|(_, field)| needs(field)) { sql } else { "''" }
        };
        [
            column("COALESCE(external_id, '')", |field| matches!(field, Field::ExternalId)),
            column("created_at", |field| matches!(field, Field::CreatedAt)),
            column("reach", Field::reads_reach),
            if self.reads_days {
                "attributes"
            } else {
                column("attributes", |field| !field.attributes().is_empty())
            },
        ]
    }

    /// A line for each profile: its id and its columns, with tabs between.
    async fn read(&self, conn: &mut Conn, span: &Span) -> Result<Vec<String>> {
        let columns = self.columns().join(" || '\t' || ");
        let select = format!("SELECT string_agg(id || '\t' || {columns}, '\n') FROM profiles");
        let mut texts: Vec<(Option<String>,)> = Vec::new();
        match *span {
            Span::Only(ref ids) => {
                let sql = select + " WHERE id IN ({list})";
                texts = batch::fetch(conn, &sql, &[], 1, &ProfileId::params(ids)).await?;
            }
            Span::Between(after, last) => {
                let sql = select + " WHERE id > ? AND id <= {list}";
                for after in (after..last).step_by(CHUNK as usize) {
                    let last = params![last.min(after + CHUNK)];
                    texts.extend(batch::fetch(conn, &sql, &params![after], 1, &last).await?);
                }
            }
        }
        Ok(texts.into_iter().filter_map(|(text,)| text).collect())
    }

    fn sift(&self, texts: &[String], figures: &Figures, home: &Now) -> Result<Found> {
        let mut wanted: Vec<_> = self.fields.iter().flat_map(|(_, field)| field.attributes()).collect();
        wanted.extend(self.reads_days.then_some("time_zone"));
        wanted.dedup();
        let (mut found, mut profile) = (Found::default(), Profile::new(ProfileId(0), home.at));
        for line in texts.iter().flat_map(|text| text.split('\n')) {
            let mut values = line.splitn(5, '\t');
            let [id, external_id, created_at, reach, attributes] =
                [(); 5].map(|()| values.next().unwrap_or_default());
            profile.id = ProfileId(id.parse().unwrap_or_default());
            profile.external_id = (!external_id.is_empty()).then(|| external_id.to_owned());
            profile.created_at = created_at.parse().map_or(home.at, Clock::timestamp);
            if !reach.is_empty() {
                profile.reach = serde_json::from_str(reach)?;
            }
            if !attributes.is_empty() {
                profile.attributes.clear();
                let picker = Picker { wanted: &wanted, into: &mut profile.attributes };
                serde_json::Deserializer::from_str(attributes).deserialize_map(picker)?;
            }
            found.read += 1;
            let now = self.now_of(&profile, home);
            let passes = self.filter.matches(&|name| self.get(name, &profile, figures, &|_| None), &now);
            found.members.extend(passes.then_some(profile.id));
        }
        Ok(found)
    }
}

/// Reads the wanted members of a JSON object, and skips the others.
struct Picker<'a> {
    wanted: &'a [&'a str],
    into: &'a mut Map<String, Value>,
}

impl<'de> Visitor<'de> for Picker<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("attributes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key_seed(Among(self.wanted))? {
            match name {
                Some(name) => drop(self.into.insert(name.to_owned(), members.next_value()?)),
                None => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Reads a key as the one of these that it equals, without copying it.
struct Among<'a>(&'a [&'a str]);

impl<'de, 'a> DeserializeSeed<'de> for Among<'a> {
    type Value = Option<&'a str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Among<'a> {
    type Value = Option<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().copied().find(|wanted| *wanted == name))
    }
}
