//! Documents with a kind and a name. Every save is an immutable version, and one is published.
//! What a kind's body means is its feature's business.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Clock, Conn, Db, Error, Result, Time, Tx, take_ids};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DefinitionKey")]
pub struct Key {
    pub kind: String,
    pub name: String,
}

impl Key {
    pub fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), name: name.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DefinitionState")]
pub enum State {
    Active,
    Paused,
    Archived,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Archived => "archived",
        }
    }
}

/// Where a definition stands.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Head {
    #[serde(flatten)]
    pub key: Key,
    pub latest: i64,
    pub published: Option<i64>,
    pub state: State,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Version {
    pub version: i64,
    pub author: String,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    /// The document without its kind and name.
    #[schemars(with = "serde_json::Map<String, Value>")]
    pub body: Value,
}

impl Version {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(T::deserialize(&self.body)?)
    }
}

/// Names go into URLs, templates and model names as they are.
pub fn check_name(name: &str) -> Result<(), String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= 250 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(allowed)
    {
        return Ok(());
    }
    Err(format!(
        "{name:?} must start with a letter or digit, and hold at most 250 letters, digits, '-', '_' and '.'"
    ))
}

/// Begins a change to definitions. Changes take turns, so what one has checked stays true until
/// it commits.
pub async fn begin(db: &Db) -> Result<Tx> {
    let mut tx = db.begin_exclusive("definitions").await?;
    take_ids(&mut tx, "definitions", 1).await?;
    Ok(tx)
}

type HeadRow = (String, String, i64, Option<i64>, String);

fn head_from((kind, name, latest, published, state): HeadRow) -> Head {
    let known = [State::Paused, State::Archived].into_iter().find(|known| known.as_str() == state);
    Head { key: Key { kind, name }, latest, published, state: known.unwrap_or(State::Active) }
}

pub async fn list(conn: &mut Conn) -> Result<Vec<Head>> {
    let rows = sqlx::query_as("SELECT kind, name, latest, published, state FROM definitions")
        .fetch_all(conn)
        .await?;
    let mut heads: Vec<_> = rows.into_iter().map(head_from).collect();
    heads.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(heads)
}

pub async fn find(conn: &mut Conn, key: &Key) -> Result<Option<Head>> {
    let sql = "SELECT kind, name, latest, published, state FROM definitions WHERE kind = $1 AND name = $2";
    Ok(sqlx::query_as(sql).bind(&key.kind).bind(&key.name).fetch_optional(conn).await?.map(head_from))
}

pub async fn head(conn: &mut Conn, key: &Key) -> Result<Head> {
    match find(conn, key).await? {
        Some(head) => Ok(head),
        None => Err(unknown(conn, key).await),
    }
}

/// The error for a name that nothing usable has, with the names that would do.
pub async fn unknown(conn: &mut Conn, key: &Key) -> Error {
    let heads = match list(conn).await {
        Ok(heads) => heads,
        Err(error) => return error,
    };
    let Key { kind, name } = key;
    let names: Vec<_> = heads
        .iter()
        .filter(|head| head.key.kind == *kind && head.state != State::Archived)
        .map(|head| head.key.name.as_str())
        .collect();
    Error::NotFound(match heads.iter().find(|head| head.key == *key) {
        Some(head) if head.state == State::Archived => format!("{kind} {name:?} is archived"),
        Some(_) => format!("{kind} {name:?} has only a draft; publish it first"),
        None if names.is_empty() => format!("unknown {kind} {name:?}; none is defined"),
        None => format!("unknown {kind} {name:?}; defined: {}", names.join(", ")),
    })
}

/// Versions `from..=to`, oldest first.
pub async fn versions(conn: &mut Conn, key: &Key, from: i64, to: i64) -> Result<Vec<Version>> {
    let rows: Vec<(i64, String, i64, String)> = sqlx::query_as(
        "SELECT version, author, created_at, body FROM definition_versions
         WHERE kind = $1 AND name = $2 AND version BETWEEN $3 AND $4 ORDER BY version",
    )
    .bind(&key.kind)
    .bind(&key.name)
    .bind(from)
    .bind(to)
    .fetch_all(conn)
    .await?;
    rows.into_iter().map(version_from).collect()
}

fn version_from((version, author, at, body): (i64, String, i64, String)) -> Result<Version> {
    Ok(Version { version, author, created_at: Clock::timestamp(at), body: serde_json::from_str(&body)? })
}

/// A definition with its latest version, and the body of its published one.
pub struct Standing {
    pub head: Head,
    pub latest: Version,
    pub published_body: Option<Value>,
}

/// Those of one kind, or of all, in no particular order.
pub async fn standings(db: &Db, kind: Option<&str>) -> Result<Vec<Standing>> {
    let query = sqlx::query_as(
        "SELECT d.kind, d.name, latest, published, state, author, created_at, body,
             (SELECT body FROM definition_versions AS p WHERE (p.kind, p.name, p.version) = (d.kind, d.name, published))
         FROM definitions AS d JOIN definition_versions AS v ON (v.kind, v.name, v.version) = (d.kind, d.name, latest)
         WHERE $1 IN (d.kind, '')",
    );
    type Row = (String, String, i64, Option<i64>, String, String, i64, String, Option<String>);
    let rows: Vec<Row> = query.bind(kind.unwrap_or_default()).fetch_all(db.reader()).await?;
    let standing = |(kind, name, latest, published, state, author, at, body, published_body): Row| {
        Ok(Standing {
            head: head_from((kind, name, latest, published, state)),
            latest: version_from((latest, author, at, body))?,
            published_body: published_body.as_deref().map(serde_json::from_str).transpose()?,
        })
    };
    rows.into_iter().map(standing).collect()
}

/// A number that differs after any save, publication, pause or archiving.
pub async fn pulse(db: &Db) -> Result<i64> {
    pulse_in(&mut *db.reader().acquire().await?).await
}

pub async fn pulse_in(conn: &mut Conn) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = 'definitions'");
    Ok(query.fetch_optional(conn).await?.unwrap_or(0))
}

pub async fn version(conn: &mut Conn, key: &Key, number: i64) -> Result<Version> {
    let found = versions(conn, key, number, number).await?.pop();
    found.ok_or_else(|| Error::NotFound(format!("{key} has no version {number}")))
}

/// The version that users of `key` follow, unless it is unknown, a mere draft or archived.
pub async fn published(conn: &mut Conn, key: &Key) -> Result<Option<Version>> {
    match find(conn, key).await? {
        Some(Head { published: Some(number), state: State::Active | State::Paused, .. }) => {
            version(conn, key, number).await.map(Some)
        }
        _ => Ok(None),
    }
}

/// Like [`published`], for a definition that must be there.
pub async fn require(conn: &mut Conn, key: &Key) -> Result<Version> {
    match published(conn, key).await? {
        Some(version) => Ok(version),
        None => Err(unknown(conn, key).await),
    }
}

pub struct Save<'a> {
    pub key: &'a Key,
    pub body: &'a Value,
    pub author: &'a str,
    pub at: Timestamp,
    /// The latest version that the author had seen, 0 for none. `None` saves over anything.
    pub after: Option<i64>,
}

/// Saves a draft and returns its number. A body equal to the latest is that version.
pub async fn save(tx: &mut Tx, save: Save<'_>) -> Result<i64> {
    let Save { key, body, author, at, after } = save;
    let latest = find(tx, key).await?.map_or(0, |head| head.latest);
    // Compared as text: the order of keys is the order of output fields.
    let body = body.to_string();
    if let Some(last) = versions(tx, key, latest, latest).await?.pop() {
        if after == Some(0) {
            return Err(Error::Conflict(format!("{key} already exists")));
        }
        if after.is_some_and(|seen| seen != latest) {
            return Err(Error::Conflict(format!(
                "{key} was changed by {}, in version {latest}",
                last.author
            )));
        }
        if serde_json::to_string(&last.body)? == body {
            return Ok(latest);
        }
    }
    sqlx::query(
        "INSERT INTO definitions (kind, name, latest, state) VALUES ($1, $2, $3, 'active')
         ON CONFLICT (kind, name) DO UPDATE SET latest = excluded.latest",
    )
    .bind(&key.kind)
    .bind(&key.name)
    .bind(latest + 1)
    .execute(&mut **tx)
    .await?;
    sqlx::query(
        "INSERT INTO definition_versions (kind, name, version, body, author, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(&key.kind)
    .bind(&key.name)
    .bind(latest + 1)
    .bind(body)
    .bind(author)
    .bind(at.as_millisecond())
    .execute(&mut **tx)
    .await?;
    Ok(latest + 1)
}

/// Publishes a version that refers to `uses`, and brings the definition back if it was archived.
pub async fn publish(tx: &mut Tx, key: &Key, number: i64, uses: &[Key]) -> Result<()> {
    version(tx, key, number).await?;
    sqlx::query(
        "UPDATE definitions SET published = $3, state = CASE state WHEN 'archived' THEN 'active' ELSE state END
         WHERE kind = $1 AND name = $2",
    )
    .bind(&key.kind)
    .bind(&key.name)
    .bind(number)
    .execute(&mut **tx)
    .await?;
    set_uses(tx, key, uses).await
}

/// Pauses, resumes or archives. What is in use cannot be archived.
pub async fn set_state(tx: &mut Tx, key: &Key, state: State) -> Result<()> {
    let before = head(tx, key).await?.state;
    if state == State::Archived {
        let users: Vec<_> = used_by(tx, key).await?.iter().map(Key::to_string).collect();
        if !users.is_empty() {
            return Err(Error::Conflict(format!(
                "{key} cannot be archived: it is used by {}",
                users.join(", ")
            )));
        }
        set_uses(tx, key, &[]).await?;
    } else if before == State::Archived {
        return Err(Error::Conflict(format!("{key} is archived; publish a version to bring it back")));
    }
    let query = sqlx::query("UPDATE definitions SET state = $3 WHERE kind = $1 AND name = $2");
    query.bind(&key.kind).bind(&key.name).bind(state.as_str()).execute(&mut **tx).await?;
    Ok(())
}

pub async fn used_by(conn: &mut Conn, key: &Key) -> Result<Vec<Key>> {
    let sql =
        "SELECT kind, name FROM definition_uses WHERE used_kind = $1 AND used_name = $2 ORDER BY kind, name";
    let rows: Vec<(String, String)> =
        sqlx::query_as(sql).bind(&key.kind).bind(&key.name).fetch_all(conn).await?;
    Ok(rows.into_iter().map(|(kind, name)| Key { kind, name }).collect())
}

async fn set_uses(tx: &mut Tx, key: &Key, uses: &[Key]) -> Result<()> {
    let query = sqlx::query("DELETE FROM definition_uses WHERE kind = $1 AND name = $2");
    query.bind(&key.kind).bind(&key.name).execute(&mut **tx).await?;
    let rows: Vec<_> = uses
        .iter()
        .flat_map(|used| crate::params![&*key.kind, &*key.name, &*used.kind, &*used.name])
        .collect();
    let sql =
        "INSERT INTO definition_uses (kind, name, used_kind, used_name) VALUES {rows} ON CONFLICT DO NOTHING";
    crate::batch::execute(tx, sql, 4, &rows).await
}
