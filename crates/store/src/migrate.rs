//! Brings a database to this release's format, in one transaction.

use sqlx::AssertSqlSafe;

use crate::{Clock, Conn, Db, Error, Hold, Process, Result};

/// Format N is the first N of these. A released migration is never edited.
const MIGRATIONS: &[&str] = &[
    concat!(
        include_str!("../migrations/0001/store.sql"),
        include_str!("../migrations/0001/runs.sql"),
        include_str!("../migrations/0001/catalogs.sql"),
        include_str!("../migrations/0001/access.sql"),
        include_str!("../migrations/0001/people.sql"),
        include_str!("../migrations/0001/deliveries.sql"),
        include_str!("../migrations/0001/journeys.sql"),
        include_str!("../migrations/0001/conversations.sql"),
        include_str!("../migrations/0001/chats.sql"),
        include_str!("../migrations/0001/knowledge.sql"),
        include_str!("../migrations/0001/standards.sql"),
        include_str!("../migrations/0001/trials.sql"),
        include_str!("../migrations/0001/web_chat.sql"),
    ),
    concat!(
        include_str!("../migrations/0002/nodes.sql"),
        include_str!("../migrations/0002/single_sign_on.sql"),
        include_str!("../migrations/0002/privacy.sql"),
        include_str!("../migrations/0002/monitoring.sql"),
        include_str!("../migrations/0002/alerts.sql"),
    ),
];

/// The format that this release writes.
pub const LATEST: i64 = MIGRATIONS.len() as i64;

pub(crate) const FORMAT: &str = "SELECT COALESCE(MAX(version), 0) FROM errand_format";

/// The lock that a change of format holds alone.
pub const LOCK: &str = "migrate";

/// A database that was copied away has the time of that among its formats. So every release refuses it,
/// also one that knows nothing of copies.
const FIRST_TIME: i64 = 1_000_000;

pub(crate) async fn run(db: &Db) -> Result<()> {
    // The usual start takes no write lock.
    if found(&mut *db.reader().acquire().await?).await? == LATEST {
        return Ok(());
    }

    let mut tx = db.begin_exclusive(LOCK).await?;
    let found = found(&mut tx).await?;
    if (1..LATEST).contains(&found) && Process::any_lives(db, &mut tx).await? {
        return Err(Error::OlderRunning { found, known: LATEST });
    }
    apply(&mut tx, found, LATEST).await?;
    Ok(tx.commit().await?)
}

/// The database's format, or 0 if it has no tables yet. Fails unless this release may work on it.
pub async fn found(conn: &mut Conn) -> Result<i64> {
    known(highest(conn).await?)
}

pub(crate) fn known(highest: i64) -> Result<i64> {
    match highest {
        at @ FIRST_TIME.. => Err(Error::Moved { at: Clock::timestamp(at) }),
        found if found > LATEST => Err(Error::NewerFormat { found, known: LATEST }),
        found => Ok(found),
    }
}

/// Keeps a process from joining a database that was migrated or moved since it opened it.
pub(crate) async fn confirm(tx: &mut Conn) -> Result<()> {
    Hold::Shared.take(tx, LOCK).await?;
    found(tx).await.map(drop)
}

/// Runs the migrations after format `from`, up to format `to`.
pub async fn apply(tx: &mut Conn, from: i64, to: i64) -> Result<()> {
    sqlx::raw_sql("CREATE TABLE IF NOT EXISTS errand_format (version BIGINT NOT NULL)")
        .execute(&mut *tx)
        .await?;
    for (version, &sql) in (1..=to).zip(MIGRATIONS).skip(from as usize) {
        let sql = if is_postgres(tx) { sql.to_owned() } else { for_sqlite(sql) };
        let applied = sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *tx).await;
        applied.map_err(|cause| Error::Migration { to: version, cause })?;
        record(tx, version).await?;
    }
    Ok(())
}

/// From this commit on, no process opens or joins the database.
pub async fn mark_moved(tx: &mut Conn, now: i64) -> Result<()> {
    record(tx, now.max(FIRST_TIME)).await
}

/// Returns when it had been moved, if it had.
pub async fn unmark_moved(tx: &mut Conn) -> Result<Option<i64>> {
    let delete = sqlx::query_scalar("DELETE FROM errand_format WHERE version >= $1 RETURNING version");
    Ok(if highest(tx).await? == 0 { None } else { delete.bind(FIRST_TIME).fetch_optional(tx).await? })
}

async fn record(tx: &mut Conn, version: i64) -> Result<()> {
    sqlx::query("INSERT INTO errand_format (version) VALUES ($1)").bind(version).execute(tx).await?;
    Ok(())
}

async fn highest(conn: &mut Conn) -> Result<i64> {
    let exists = match is_postgres(conn) {
        true => {
            "SELECT 1 FROM pg_tables WHERE tablename = 'errand_format' AND schemaname = ANY (current_schemas(false))"
        }
        false => "SELECT 1 FROM sqlite_schema WHERE name = 'errand_format'",
    };
    if sqlx::query(exists).fetch_optional(&mut *conn).await?.is_none() {
        return Ok(0);
    }
    Ok(sqlx::query_scalar(FORMAT).fetch_one(conn).await?)
}

fn is_postgres(conn: &Conn) -> bool {
    conn.backend_name() == "PostgreSQL"
}

/// SQLite stores a table in key order only when the key's type is spelled INTEGER.
fn for_sqlite(sql: &str) -> String {
    sql.replace("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
        .replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY")
}
