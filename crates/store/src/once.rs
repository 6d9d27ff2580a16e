//! Idempotency keys: a request that is sent again starts nothing new.

use crate::{Conn, Db, Error, Result};

const KEPT_MILLIS: i64 = 24 * 3_600_000;

/// A caller's key for one request. The default is no key, and never stops anything.
#[derive(Debug, Clone, Default)]
pub struct Once(Option<Hashes>);

/// Requests may hold personal data, so only hashes are kept.
#[derive(Debug, Clone)]
struct Hashes {
    key: String,
    request: blake3::Hash,
}

impl Once {
    /// `target` says what is asked for, such as a method and a path.
    pub fn new(caller: &str, key: &[u8], target: &str) -> Self {
        let key = blake3::keyed_hash(blake3::hash(caller.as_bytes()).as_bytes(), key).to_hex().to_string();
        Self(Some(Hashes { key, request: blake3::hash(target.as_bytes()) }))
    }

    /// Whether the request may come again.
    pub fn has_key(&self) -> bool {
        self.0.is_some()
    }

    /// Adds the request's body to what a repeat must match.
    pub fn of(mut self, body: &impl serde::Serialize) -> Result<Self> {
        if let Some(Hashes { request, .. }) = &mut self.0 {
            let mut body = serde_json::to_value(body)?;
            body.sort_all_objects();
            *request = blake3::keyed_hash(request.as_bytes(), body.to_string().as_bytes());
        }
        Ok(self)
    }

    /// Call it in the transaction that starts the work with the id `starting`. If the key has started
    /// something already, this returns that id instead, and the transaction should be dropped.
    pub async fn earlier(&self, tx: &mut Conn, starting: i64, now: i64) -> Result<Option<i64>> {
        let Some(Hashes { key, request }) = &self.0 else { return Ok(None) };
        let request = request.to_hex();
        let inserted = sqlx::query(
            "INSERT INTO started_once (key, request, started, expires_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        );
        let inserted = inserted.bind(key).bind(request.as_str()).bind(starting).bind(now + KEPT_MILLIS);
        if inserted.execute(&mut *tx).await?.rows_affected() == 1 {
            return Ok(None);
        }
        let query = sqlx::query_as("SELECT request, started FROM started_once WHERE key = $1").bind(key);
        let (first, started): (String, i64) = query.fetch_one(tx).await?;
        if first != request.as_str() {
            return Err(Error::Conflict("this Idempotency-Key was used for a different request".into()));
        }
        Ok(Some(started))
    }

    pub async fn forget_expired(db: &Db) -> Result<()> {
        db.delete_expired("started_once").await
    }
}
