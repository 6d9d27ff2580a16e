//! What each stream has yet to send, and the bound on that.

use errand_store::{Clock, Db, Result, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use sqlx::{Row, any::AnyRow};

/// Notes deleted in one transaction.
const CHUNK: i64 = 4096;
/// What a receiver answered may quote an event, where no erasure finds it.
const ERROR_KEPT_MILLIS: i64 = 24 * 3_600_000;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "EventStreamStatus")]
pub struct StreamStatus {
    pub name: String,
    /// The events that the receiver has yet to take.
    pub backlog: i64,
    pub max_backlog: i64,
    /// When the first of those happened.
    #[schemars(with = "Option<Time>")]
    pub oldest_at: Option<Timestamp>,
    /// Events that the receiver has taken.
    pub sent: i64,
    #[schemars(with = "Option<Time>")]
    pub sent_at: Option<Timestamp>,
    /// Events that were lost because the backlog was full.
    pub dropped: i64,
    /// The last one within a day, which may be over.
    pub error: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub error_at: Option<Timestamp>,
    /// Null unless the last try failed.
    #[schemars(with = "Option<Time>")]
    pub failing_since: Option<Timestamp>,
}

/// Of each published stream.
pub async fn statuses(db: &Db) -> Result<Vec<StreamStatus>> {
    let query = sqlx::query(
        "SELECT streams.*, (SELECT COUNT(*) FROM stream_events WHERE stream = name) AS backlog,
             (SELECT at FROM stream_events WHERE stream BETWEEN name AND name ORDER BY stream, id LIMIT 1)
                 AS oldest_at
         FROM streams",
    );
    let status = |row: AnyRow| {
        let time = |column| row.try_get::<Option<i64>, _>(column).map(|millis| millis.map(Clock::timestamp));
        Ok(StreamStatus {
            name: row.try_get("name")?,
            backlog: row.try_get("backlog")?,
            max_backlog: row.try_get("max_backlog")?,
            oldest_at: time("oldest_at")?,
            sent: row.try_get("sent")?,
            sent_at: time("sent_at")?,
            dropped: row.try_get("dropped")?,
            error: row.try_get("error")?,
            error_at: time("error_at")?,
            failing_since: time("failing_since")?,
        })
    };
    query.fetch_all(db.reader()).await?.into_iter().map(status).collect()
}

/// Drops the oldest events of each backlog that is over its bound, and forgets old errors.
pub async fn tidy(db: &Db) -> Result<()> {
    let forget = sqlx::query("UPDATE streams SET error = NULL, error_at = NULL WHERE error_at <= $1");
    forget.bind(db.clock.millis() - ERROR_KEPT_MILLIS).execute(db.writer()).await?;
    for stream in statuses(db).await?.iter().filter(|stream| stream.backlog > stream.max_backlog) {
        // By id, so that what the receiver takes meanwhile costs no newer event its place.
        let query = sqlx::query_scalar(
            "SELECT id FROM stream_events WHERE stream = $1 ORDER BY id DESC LIMIT 1 OFFSET $2",
        );
        let last = query.bind(&stream.name).bind(stream.max_backlog).fetch_optional(db.reader()).await?;
        let dropped = drop_up_to(db, &stream.name, last.unwrap_or(0)).await?;
        tracing::warn!(stream = stream.name, dropped, "an event stream's backlog is full");
    }
    Ok(())
}

/// Returns how many there were.
pub(crate) async fn drop_up_to(db: &Db, stream: &str, last: i64) -> Result<i64> {
    let mut all = 0;
    loop {
        let mut tx = db.begin().await?;
        let delete = sqlx::query(
            "DELETE FROM stream_events WHERE id IN (
                 SELECT id FROM stream_events WHERE stream = $1 AND id <= $2 ORDER BY id LIMIT $3)",
        );
        let dropped =
            delete.bind(stream).bind(last).bind(CHUNK).execute(&mut *tx).await?.rows_affected() as i64;
        let count = sqlx::query("UPDATE streams SET dropped = dropped + $2 WHERE name = $1");
        count.bind(stream).bind(dropped).execute(&mut *tx).await?;
        tx.commit().await?;
        all += dropped;
        if dropped == 0 {
            return Ok(all);
        }
    }
}
