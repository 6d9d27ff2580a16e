//! Who changed what, and when. Entries hold ids and names, never a request's body.

use errand_store::{Clock, Conn, Db, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use crate::{Caller, Result};

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AuditEntry")]
pub struct Entry {
    #[serde(serialize_with = "crate::id_as_text")]
    #[schemars(with = "String")]
    pub id: i64,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    /// `user:ID`, `key:ID`, `cli`, or `sso` for someone whom single sign-on refused.
    pub actor: String,
    /// Their name at the time.
    pub actor_name: String,
    pub action: String,
    /// The name or id of what changed.
    pub target: String,
    pub detail: String,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Filter {
    /// `user:ID`, `key:ID`, `cli` or `sso`.
    pub actor: Option<String>,
    /// One of the actions in the log, spelled in full.
    pub action: Option<String>,
    /// Text within the actor's name, the action, the target or the detail, in any letter case.
    pub search: Option<String>,
    /// At or after this time.
    #[schemars(with = "Option<Time>")]
    pub from: Option<Timestamp>,
    /// Before this time.
    #[schemars(with = "Option<Time>")]
    pub to: Option<Timestamp>,
}

/// What the log can be filtered by.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AuditFacets")]
pub struct Facets {
    pub actors: Vec<Actor>,
    pub actions: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AuditActor")]
pub struct Actor {
    pub id: String,
    /// The name on their latest entry.
    pub name: String,
}

/// Notes a change that has been committed.
pub async fn record(db: &Db, by: &Caller, action: &str, target: &str, detail: &str) -> Result<()> {
    write(&mut *db.writer().acquire().await?, db, by, action, target, detail).await
}

pub(crate) async fn write(
    tx: &mut Conn,
    db: &Db,
    by: &Caller,
    action: &str,
    target: &str,
    detail: &str,
) -> Result<()> {
    write_as(tx, db, (&by.id(), by.author()), action, target, detail).await
}

/// For an actor who is no caller, by id and name.
pub(crate) async fn write_as(
    tx: &mut Conn,
    db: &Db,
    (actor, name): (&str, &str),
    action: &str,
    target: &str,
    detail: &str,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO audit (at, actor, actor_name, action, target, detail) VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(db.clock.millis())
    .bind(actor)
    .bind(name)
    .bind(action)
    .bind(storable(target))
    .bind(storable(detail))
    .execute(tx)
    .await?;
    Ok(())
}

/// Up to `limit` entries with ids below `before`, newest first.
pub async fn list(db: &Db, filter: &Filter, before: Option<i64>, limit: usize) -> Result<Vec<Entry>> {
    const TEXT: &str = "LOWER(actor_name || ' ' || action || ' ' || target || ' ' || detail)";
    let mut sql = String::from(
        "SELECT id, at, actor, actor_name, action, target, detail FROM audit WHERE id < $1 AND at >= $2 AND at < $3",
    );
    // Each text is bound either way, so that a placeholder keeps its place and its type.
    let texts =
        [&filter.actor, &filter.action, &filter.search].map(|text| text.as_deref().unwrap_or_default());
    let tests = ["actor = $5", "action = $6", &format!("REPLACE({TEXT}, LOWER($7), '') <> {TEXT}")];
    for ((text, test), place) in texts.iter().zip(tests).zip(5..) {
        sql += &if text.is_empty() { format!(" AND ${place} = ''") } else { format!(" AND {test}") };
    }
    sql += " ORDER BY id DESC LIMIT $4";

    let query = sqlx::query_as(AssertSqlSafe(sql))
        .bind(before.unwrap_or(i64::MAX))
        .bind(filter.from.map_or(i64::MIN, |at| at.as_millisecond()))
        .bind(filter.to.map_or(i64::MAX, |at| at.as_millisecond()))
        .bind(limit as i64);
    let rows = texts.into_iter().fold(query, |query, text| query.bind(storable(text))).fetch_all(db.reader());
    let read = |(id, at, actor, actor_name, action, target, detail)| Entry {
        id,
        at: Clock::timestamp(at),
        actor,
        actor_name,
        action,
        target,
        detail,
    };
    Ok(rows.await?.into_iter().map(read).collect())
}

pub async fn facets(db: &Db) -> Result<Facets> {
    let actors = sqlx::query_as(
        "SELECT actor, actor_name FROM audit WHERE id IN (SELECT MAX(id) FROM audit GROUP BY actor)",
    );
    let actors = actors.fetch_all(db.reader()).await?.into_iter().map(|(id, name)| Actor { id, name });
    let mut actors: Vec<_> = actors.collect();
    actors.sort_by_key(|actor| actor.name.to_lowercase());
    let actions = sqlx::query_scalar("SELECT DISTINCT action FROM audit ORDER BY action");
    Ok(Facets { actors, actions: actions.fetch_all(db.reader()).await? })
}

/// PostgreSQL's text holds no NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
