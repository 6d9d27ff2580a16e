//! An alert, as it is stored and shown.

use errand_store::{Clock, Db, Error, Result, Statement, Time, Writes, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    BudgetNear,
    BudgetReached,
    DailyLimitNear,
    DailyLimitReached,
    ProviderFailing,
    ErrorSpike,
    JobsSetAside,
    StreamFailing,
    StreamBacklog,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Alert {
    pub id: i64,
    pub kind: AlertKind,
    /// Tells it from the others of its kind. It names an agent, a budget, a provider or a stream.
    pub target: String,
    pub title: String,
    /// How things stood when the trouble was last seen, and what to do.
    pub detail: String,
    /// The console's page for that.
    pub path: String,
    #[schemars(with = "Time")]
    pub opened_at: Timestamp,
    /// While the trouble is no longer seen: when it resolves, unless that comes back.
    #[schemars(with = "Option<Time>")]
    pub resolves_at: Option<Timestamp>,
    #[schemars(with = "Option<Time>")]
    pub resolved_at: Option<Timestamp>,
    /// Who has said that they know of it.
    pub acknowledged_by: Option<String>,
    /// Why the webhook has not taken the last news of it.
    pub webhook_error: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct AlertFilter {
    /// Only those that are open, or only those that are resolved.
    pub open: Option<bool>,
    /// A part of the title, in any letter case.
    pub search: Option<String>,
}

impl AlertKind {
    pub(crate) fn word(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

macro_rules! select {
    ($which:literal, $order:literal) => {
        concat!(
            "SELECT * FROM alerts WHERE ",
            $which,
            " AND ($2 = '' OR REPLACE(LOWER(title), $2, '') <> LOWER(title)) ORDER BY ",
            $order,
            " DESC LIMIT $3"
        )
    };
}

/// Newest first, from before the id `before`.
pub async fn list(db: &Db, filter: &AlertFilter, before: Option<i64>, most: usize) -> Result<Vec<Alert>> {
    let query = sqlx::query(match filter.open {
        // `+ 0` keeps the planner to the index of those that are open.
        Some(true) => select!("resolved_at IS NULL AND id + 0 < $1", "id + 0"),
        Some(false) => select!("resolved_at IS NOT NULL AND id < $1", "id"),
        None => select!("id < $1", "id"),
    });
    let search = filter.search.as_deref().unwrap_or_default().trim().to_lowercase();
    let query =
        query.bind(before.unwrap_or(i64::MAX)).bind(search).bind(i64::try_from(most).unwrap_or(i64::MAX));
    query.fetch_all(db.reader()).await?.iter().map(alert).collect()
}

pub(crate) async fn get(db: &Db, id: i64) -> Result<Alert> {
    let row = sqlx::query("SELECT * FROM alerts WHERE id = $1").bind(id).fetch_optional(db.reader()).await?;
    alert(&row.ok_or_else(|| Error::NotFound(format!("there is no alert {id}")))?)
}

pub async fn open_count(db: &Db) -> Result<i64> {
    Ok(sqlx::query_scalar("SELECT COUNT(*) FROM alerts WHERE resolved_at IS NULL")
        .fetch_one(db.reader())
        .await?)
}

/// It stays open, and the console stops pointing to it.
pub async fn acknowledge(db: &Db, id: i64, by: &str) -> Result<Alert> {
    static ACKNOWLEDGE: Statement = Statement::rows(
        "UPDATE alerts SET acknowledged_by = v.column2 FROM (VALUES {rows}) AS v
         WHERE alerts.id = v.column1 AND acknowledged_by IS NULL",
    );
    let (mut tx, mut writes) = (db.begin().await?, Writes::default());
    writes.add(&ACKNOWLEDGE, params![id, by]);
    count_change(&mut writes);
    writes.apply(&mut tx).await?;
    tx.commit().await?;
    get(db, id).await
}

pub(crate) fn count_change(writes: &mut Writes) {
    static COUNT: Statement = Statement::deltas(
        1,
        "INSERT INTO sequences AS s (name, next) VALUES {rows} ON CONFLICT (name) DO UPDATE SET next = s.next + 1",
    );
    writes.add(&COUNT, params!["alert_changes", 1_i64]);
}

/// A number that differs after any change to an alert.
pub async fn pulse(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = 'alert_changes'");
    Ok(query.fetch_optional(db.reader()).await?.unwrap_or(0))
}

fn alert(row: &AnyRow) -> Result<Alert> {
    let time = |column| row.try_get::<Option<i64>, _>(column).map(|millis| millis.map(Clock::timestamp));
    Ok(Alert {
        id: row.try_get("id")?,
        kind: serde_json::from_value(row.try_get::<String, _>("kind")?.into())?,
        target: row.try_get("target")?,
        title: row.try_get("title")?,
        detail: row.try_get("detail")?,
        path: row.try_get("path")?,
        opened_at: Clock::timestamp(row.try_get("opened_at")?),
        resolves_at: time("resolves_at")?,
        resolved_at: time("resolved_at")?,
        acknowledged_by: row.try_get("acknowledged_by")?,
        webhook_error: row.try_get("webhook_error")?,
    })
}
