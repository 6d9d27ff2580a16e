//! Brings a database to this release's format, in one transaction.

use sqlx::AssertSqlSafe;

use crate::{Db, Error, Result};

/// Format N is the first N of these. A released migration is never edited.
const MIGRATIONS: &[&str] = &[concat!(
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
)];

pub(crate) async fn run(db: &Db) -> Result<()> {
    const FORMAT: &str = "SELECT COALESCE(MAX(version), 0) FROM errand_format";
    let known = MIGRATIONS.len() as i64;
    // The usual start takes no write lock. An error here is a new database, or recurs below.
    if sqlx::query_scalar(FORMAT).fetch_one(db.reader()).await.ok() == Some(known) {
        return Ok(());
    }

    let mut tx = db.begin_exclusive("migrate").await?;
    sqlx::raw_sql("CREATE TABLE IF NOT EXISTS errand_format (version BIGINT NOT NULL)")
        .execute(&mut *tx)
        .await?;
    let found: i64 = sqlx::query_scalar(FORMAT).fetch_one(&mut *tx).await?;
    if found > known {
        return Err(Error::NewerFormat { found, known });
    }
    for (version, &sql) in (1_i64..).zip(MIGRATIONS).skip(found as usize) {
        sqlx::raw_sql(AssertSqlSafe(db.pick(for_sqlite(sql), sql.to_owned()))).execute(&mut *tx).await?;
        sqlx::query("INSERT INTO errand_format (version) VALUES ($1)")
            .bind(version)
            .execute(&mut *tx)
            .await?;
    }
    Ok(tx.commit().await?)
}

/// SQLite stores a table in key order only when the key's type is spelled INTEGER.
fn for_sqlite(sql: &str) -> String {
    sql.replace("BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
        .replace("BIGINT PRIMARY KEY", "INTEGER PRIMARY KEY")
}
