//! What people did, and what was done for them: the timeline that segments count.

use errand_runs::quantity::Amount;
use errand_store::{Clock, Conn, Result, Statement, Time, Writes, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{People, ProfileId};

/// The events that Errand names itself.
pub const OWN_EVENTS: [&str; 7] = [
    "purchase",
    "message_sent",
    "message_delivered",
    "message_clicked",
    "message_received",
    "subscribed",
    "unsubscribed",
];

macro_rules! insert {
    ($rows:literal) => {
        concat!("INSERT INTO activity (profile, name, at, revenue, properties) ", $rows)
    };
}
static RECORD: Statement = Statement::rows(insert!("VALUES {rows}"));
/// The person may have been erased since the note was taken.
static NOTE: Statement = Statement::rows(insert!(
    "SELECT * FROM (VALUES {rows}) AS v WHERE EXISTS (SELECT 1 FROM profiles WHERE id = v.column1)"
));

/// Revenue is kept in thousandths, so that a lifetime's sum cannot overflow in any currency.
pub const REVENUE_UNIT: Amount = Amount(1_000_000);

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Activity {
    #[serde(skip)]
    pub id: i64,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    pub name: String,
    #[schemars(with = "Map<String, Value>")]
    pub properties: Value,
}

/// How often one person did one thing.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "ActivityTotal")]
pub struct Total {
    pub name: String,
    #[schemars(with = "Time")]
    pub first: Timestamp,
    #[schemars(with = "Time")]
    pub last: Timestamp,
    pub count: i64,
    pub revenue: f64,
}

pub(crate) fn record(
    writes: &mut Writes,
    profile: ProfileId,
    at: Timestamp,
    name: &str,
    properties: &Map<String, Value>,
    revenue: Amount,
) -> Result<()> {
    let (revenue, properties) = (revenue.0 / REVENUE_UNIT.0, serde_json::to_string(properties)?);
    writes.add(&RECORD, params![profile.0, name, at.as_millisecond(), revenue, properties]);
    Ok(())
}

/// A sum of [`REVENUE_UNIT`]s.
pub fn revenue(stored: i64) -> f64 {
    stored as f64 / (Amount::ONE.0 / REVENUE_UNIT.0) as f64
}

impl People {
    /// Adds to a timeline without telling any listener.
    pub fn note(writes: &mut Writes, profile: ProfileId, at: Timestamp, name: &str, properties: Value) {
        writes.add(&NOTE, params![profile.0, name, at.as_millisecond(), 0_i64, properties.to_string()]);
    }

    /// Newest first.
    pub async fn recent(conn: &mut Conn, profile: ProfileId, most: usize) -> Result<Vec<Activity>> {
        Self::timeline(conn, profile, None, most).await
    }

    /// Newest first, from just past the entry with the time and id `before`.
    pub async fn timeline(
        conn: &mut Conn,
        profile: ProfileId,
        before: Option<(i64, i64)>,
        most: usize,
    ) -> Result<Vec<Activity>> {
        let (at, id) = before.unwrap_or((i64::MAX, 0));
        let query = sqlx::query_as(
            "SELECT id, at, name, properties FROM activity WHERE id IN (
                 SELECT id FROM activity WHERE profile = $1 AND (at, id) < ($2, $3) ORDER BY at DESC, id DESC LIMIT $4
             ) ORDER BY at DESC, id DESC",
        );
        let query = query.bind(profile.0).bind(at).bind(id).bind(i64::try_from(most).unwrap_or(i64::MAX));
        let rows: Vec<(i64, i64, String, String)> = query.fetch_all(conn).await?;
        let activity = |(id, at, name, properties): (i64, i64, String, String)| {
            Ok(Activity {
                id,
                at: Clock::timestamp(at),
                name,
                properties: serde_json::from_str(&properties)?,
            })
        };
        rows.into_iter().map(activity).collect()
    }

    /// By the name of the event.
    pub async fn totals(conn: &mut Conn, profile: ProfileId) -> Result<Vec<Total>> {
        Self::totals_by(conn, profile, "name", "").await
    }

    /// By the id of the product.
    pub async fn purchases(conn: &mut Conn, profile: ProfileId) -> Result<Vec<Total>> {
        // Not the database's JSON functions: PostgreSQL's refuse a text that holds an escaped NUL.
        let mut totals = Vec::<Total>::new();
        let mut bought = Self::totals_by(conn, profile, "properties", "AND name = 'purchase'").await?;
        for total in &mut bought {
            let properties: Value = serde_json::from_str(&total.name)?;
            total.name = properties["product_id"].as_str().unwrap_or_default().to_owned();
        }
        bought.sort_by(|a, b| a.name.cmp(&b.name));
        for one in bought {
            match totals.last_mut().filter(|total| total.name == one.name) {
                Some(total) => {
                    (total.first, total.last) = (total.first.min(one.first), total.last.max(one.last));
                    total.count += one.count;
                    total.revenue += one.revenue;
                }
                None => totals.push(one),
            }
        }
        Ok(totals)
    }

    async fn totals_by(conn: &mut Conn, profile: ProfileId, column: &str, only: &str) -> Result<Vec<Total>> {
        let sql = format!(
            "SELECT {column}, MIN(at), MAX(at), COUNT(*), CAST(SUM(revenue) AS BIGINT) FROM activity
             WHERE profile = $1 {only} GROUP BY 1 ORDER BY 1"
        );
        let rows: Vec<(String, i64, i64, i64, i64)> =
            sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(profile.0).fetch_all(conn).await?;
        let total = |(name, first, last, count, sum)| Total {
            name,
            first: Clock::timestamp(first),
            last: Clock::timestamp(last),
            count,
            revenue: revenue(sum),
        };
        Ok(rows.into_iter().map(total).collect())
    }
}
