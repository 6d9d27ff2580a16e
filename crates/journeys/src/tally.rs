//! The totals that figures are read from, kept in the transactions that move people.

use std::collections::HashMap;

use errand_store::{Conn, Result, Statement, Writes, params};

static ADD: Statement = Statement::deltas(
    4,
    "INSERT INTO journey_tallies (journey, step, measure, part, total) VALUES {rows}
     ON CONFLICT (journey, step, measure, part) DO UPDATE SET total = journey_tallies.total + excluded.total",
);

#[derive(Clone, Copy)]
pub(crate) enum Measure {
    Entered,
    /// By day.
    EnteredOn,
    /// By outcome.
    Left,
    /// This and the rest are by the path of an experiment. For the journey, this one is by event.
    Converted,
    Assigned,
    Revenue,
    Cost,
    Credits,
}

impl Measure {
    fn as_str(self) -> &'static str {
        match self {
            Self::Entered => "entered",
            Self::EnteredOn => "entered_on",
            Self::Left => "left",
            Self::Converted => "converted",
            Self::Assigned => "assigned",
            Self::Revenue => "revenue",
            Self::Cost => "cost",
            Self::Credits => "credits",
        }
    }
}

/// A step, a measure and a part. The step is empty for the journey as a whole.
pub(crate) type Name<'a> = (&'a str, Measure, &'a str);

/// What one sitting adds.
#[derive(Default)]
pub(crate) struct Additions(HashMap<(i64, String, &'static str, String), i64>);

impl Additions {
    pub fn add(&mut self, journey: i64, (step, measure, part): Name<'_>, amount: i64) {
        if amount != 0 {
            let total = self.0.entry((journey, step.into(), measure.as_str(), part.into())).or_default();
            *total = total.saturating_add(amount);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// With what is stored.
    pub async fn total(&self, conn: &mut Conn, journey: i64, (step, measure, part): Name<'_>) -> Result<i64> {
        let sql = "SELECT total FROM journey_tallies WHERE journey = $1 AND step = $2 AND measure = $3 AND part = $4";
        let query = sqlx::query_scalar(sql).bind(journey).bind(step).bind(measure.as_str()).bind(part);
        let stored: Option<i64> = query.fetch_optional(conn).await?;
        Ok(stored.unwrap_or(0)
            + self.0.get(&(journey, step.into(), measure.as_str(), part.into())).unwrap_or(&0))
    }

    pub fn write(self, writes: &mut Writes) {
        for ((journey, step, measure, part), amount) in self.0 {
            writes.add(&ADD, params![journey, step, measure, part, amount]);
        }
    }
}

/// One journey's totals.
#[derive(Default)]
pub(crate) struct Tallies(Vec<(String, String, String, i64)>);

impl Tallies {
    pub async fn read(conn: &mut Conn, journey: i64) -> Result<Self> {
        let sql =
            "SELECT step, measure, part, total FROM journey_tallies WHERE journey = $1 AND measure <> $2";
        Ok(Self(sqlx::query_as(sql).bind(journey).bind(Measure::EnteredOn.as_str()).fetch_all(conn).await?))
    }

    /// Each step, part and total of a measure.
    pub fn of(&self, measure: Measure) -> impl Iterator<Item = (&str, &str, i64)> {
        let rows = self.0.iter().filter(move |row| row.1 == measure.as_str());
        rows.map(|(step, _, part, total)| (step.as_str(), part.as_str(), *total))
    }

    pub fn get(&self, (step, measure, part): Name<'_>) -> i64 {
        self.of(measure).find(|row| (row.0, row.1) == (step, part)).map_or(0, |row| row.2)
    }
}

/// A number that differs after anyone has entered, moved or converted.
pub async fn pulse(db: &errand_store::Db) -> Result<i64> {
    let sql = "SELECT CAST(SUM(total % 1000000007) AS BIGINT) FROM journey_tallies";
    Ok(sqlx::query_scalar::<_, Option<i64>>(sql).fetch_one(db.reader()).await?.unwrap_or(0))
}
