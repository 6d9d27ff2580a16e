//! API keys. They belong to the workspace, not to whoever made them.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use errand_store::{Clock, Db, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Caller, Error, MINUTE, Result, Role, Scope, Who, audit, begin, input, links, token};

/// Lets people and secret scanners recognise a key.
const PREFIX: &str = "errand_";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ApiKey {
    #[serde(serialize_with = "crate::id_as_text")]
    #[schemars(with = "String")]
    pub id: i64,
    pub name: String,
    /// How the key ends.
    pub last_four: String,
    pub scopes: Vec<Scope>,
    pub created_by: String,
    /// `user:ID`, `key:ID` or `cli`.
    pub created_by_id: String,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    #[schemars(with = "Option<Time>")]
    pub expires_at: Option<Timestamp>,
    /// To within a minute.
    #[schemars(with = "Option<Time>")]
    pub used_at: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    /// What uses it. No two keys share a name.
    pub name: String,
    /// An editor's scopes, if left out.
    pub scopes: Option<Vec<Scope>>,
    /// If left out, never; or when the key that makes this one expires.
    #[schemars(with = "Option<Time>")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CreatedKey {
    /// What to send as `Authorization: Bearer`. Only its hash is kept, so it cannot be shown again.
    pub secret: String,
    pub key: ApiKey,
}

pub async fn create(db: &Db, by: &Caller, new: &NewKey) -> Result<CreatedKey> {
    let name = input::name(&new.name)?;
    let mut scopes = new.scopes.clone().unwrap_or_else(|| Role::Editor.scopes());
    scopes.sort();
    scopes.dedup();
    if scopes.is_empty() {
        return Err(Error::invalid("scopes", "a key needs at least one scope"));
    }
    by.must_hold(&scopes)?;
    let now = db.clock.millis();
    let expires_at = new.expires_at.map(|at| at.as_millisecond()).into_iter().chain(by.expires_at).min();
    if expires_at.is_some_and(|at| at <= now) {
        return Err(Error::invalid("expires_at", "the expiry must be in the future"));
    }

    let secret = format!("{PREFIX}{}", token::new()?);
    let last_four = secret[secret.len() - 4..].to_owned();
    let listed = scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(" ");
    let mut tx = begin(db).await?;
    let id = sqlx::query_scalar(
        "INSERT INTO api_keys (hash, name, last_four, scopes, maker, maker_name, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (name) DO NOTHING RETURNING id",
    )
    .bind(token::hash(&secret))
    .bind(name)
    .bind(&last_four)
    .bind(&listed)
    .bind(by.id())
    .bind(by.author())
    .bind(now)
    .bind(expires_at)
    .fetch_optional(&mut *tx)
    .await?;
    let id = id.ok_or_else(|| Error::conflict(format!("there is already a key named {name:?}")))?;
    audit::write(&mut tx, db, by, "Create an API key", name, &listed).await?;
    tx.commit().await?;
    let row = (id, name.to_owned(), last_four, listed, by.id(), by.author.clone(), now, expires_at, None);
    Ok(CreatedKey { secret, key: ApiKey::read(row)? })
}

type Row = (i64, String, String, String, String, String, i64, Option<i64>, Option<i64>);

impl ApiKey {
    fn read(row: Row) -> Result<Self> {
        let (id, name, last_four, scopes, created_by_id, created_by, created_at, expires_at, used_at) = row;
        Ok(Self {
            id,
            name,
            last_four,
            scopes: read_scopes(&scopes)?,
            created_by,
            created_by_id,
            created_at: Clock::timestamp(created_at),
            expires_at: expires_at.map(Clock::timestamp),
            used_at: used_at.map(Clock::timestamp),
        })
    }
}

fn read_scopes(listed: &str) -> Result<Vec<Scope>> {
    listed.split(' ').map(|scope| Ok(scope.parse()?)).collect()
}

/// Oldest first, expired ones too.
pub async fn list(db: &Db) -> Result<Vec<ApiKey>> {
    let query = sqlx::query_as(
        "SELECT id, name, last_four, scopes, maker, maker_name, created_at, expires_at, used_at
         FROM api_keys ORDER BY id",
    );
    query.fetch_all(db.reader()).await?.into_iter().map(ApiKey::read).collect()
}

pub async fn find(db: &Db, name: &str) -> Result<ApiKey> {
    let key = list(db).await?.into_iter().find(|key| key.name == name.trim());
    key.ok_or_else(|| Error::not_found(format!("there is no key named {name:?}")))
}

/// Takes effect on the key's next request, on every node.
pub async fn revoke(db: &Db, by: &Caller, id: i64) -> Result<()> {
    let mut tx = begin(db).await?;
    let delete = sqlx::query_scalar("DELETE FROM api_keys WHERE id = $1 RETURNING name").bind(id);
    let name: Option<String> = delete.fetch_optional(&mut *tx).await?;
    let name = name.ok_or_else(|| Error::not_found("there is no such key"))?;
    links::void_made_by(&mut tx, Who::Key(id)).await?;
    audit::write(&mut tx, db, by, "Revoke an API key", &name, "").await?;
    Ok(tx.commit().await?)
}

/// Finds out whose a key is, with one indexed read.
#[derive(Default)]
pub struct Checker {
    /// When this process last noted each key's use.
    noted: Mutex<HashMap<i64, i64>>,
}

impl Checker {
    pub async fn caller(&self, db: &Db, secret: &str) -> Result<Option<Caller>> {
        let now = db.clock.millis();
        let query = sqlx::query_as("SELECT id, name, scopes, expires_at FROM api_keys WHERE hash = $1");
        let row: Option<(i64, String, String, Option<i64>)> =
            query.bind(token::hash(secret)).fetch_optional(db.reader()).await?;
        let Some((id, name, scopes, expires_at)) = row.filter(|row| row.3.is_none_or(|at| at > now)) else {
            return Ok(None);
        };
        self.note_use(db, id, now);
        let (author, scopes) = (format!("{name} (key)"), read_scopes(&scopes)?);
        Ok(Some(Caller { who: Who::Key(id), author, scopes, expires_at }))
    }

    /// At most once a minute, and with no request waiting for it.
    fn note_use(&self, db: &Db, id: i64, now: i64) {
        let mut noted = self.noted.lock().unwrap_or_else(PoisonError::into_inner);
        if noted.get(&id).is_some_and(|&at| now < at + MINUTE) {
            return;
        }
        noted.insert(id, now);
        let db = db.clone();
        tokio::spawn(async move {
            let update = sqlx::query("UPDATE api_keys SET used_at = $2 WHERE id = $1").bind(id).bind(now);
            if let Err(error) = update.execute(db.writer()).await {
                tracing::debug!(%error, "cannot note a key's use");
            }
        });
    }
}
