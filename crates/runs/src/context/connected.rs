//! Connected Content: a template's own HTTP requests, guarded, authenticated and cached.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use errand_channels::{HttpError, HttpRequest};
use errand_store::{Db, Error, Result, Secrets};
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};

use super::Web;
use crate::subjects;

const TIMEOUT: Duration = Duration::from_secs(2);
const MOST_BYTES: usize = 1_000_000;
const MOST_CACHED: usize = 64;
/// How soon the cache notices an erasure.
const WATCH_EVERY: Duration = Duration::from_millis(500);

pub struct ConnectedContent {
    db: Db,
    pub web: Arc<Web>,
    cache: Arc<Mutex<Cache>>,
}

#[derive(Default)]
struct Cache {
    by_request: IndexMap<String, Cached>,
    is_watched: bool,
}

/// A response may be about anyone, so any erasure, on any node, empties the cache. This ends once it is empty.
async fn watch(db: Db, cache: Weak<Mutex<Cache>>, erasures: i64) {
    loop {
        tokio::time::sleep(WATCH_EVERY).await;
        let is_stale = subjects::erasures(&db).await.is_ok_and(|now| now != erasures);
        let Some(cache) = cache.upgrade() else { return };
        let (now, mut cache) = (db.clock.millis(), cache.lock().await);
        cache.by_request.retain(|_, (expires, _)| !is_stale && *expires > now);
        if cache.by_request.is_empty() {
            cache.is_watched = false;
            return;
        }
    }
}

/// When a response expires, and a cell that concurrent renders share.
type Cached = (i64, Arc<OnceCell<Value>>);

impl ConnectedContent {
    pub fn new(db: Db, secrets: Arc<Secrets>, allow_hosts: Vec<String>) -> Self {
        Self { web: Arc::new(Web::new(db.clone(), secrets, allow_hosts)), db, cache: Arc::default() }
    }

    pub(super) async fn fetch(&self, request: &errand_liquid::HttpRequest) -> Result<Value> {
        let Some(keep) = request.cache_for else { return self.send(request).await };
        let key = json!([request.method, request.url, request.headers, request.body, request.credentials])
            .to_string();
        let cell = {
            let (now, mut cache) = (self.db.clock.millis(), self.cache.lock().await);
            if !cache.is_watched {
                tokio::spawn(watch(
                    self.db.clone(),
                    Arc::downgrade(&self.cache),
                    subjects::erasures(&self.db).await?,
                ));
                cache.is_watched = true;
            }
            let cache = &mut cache.by_request;
            cache.retain(|_, (expires, _)| *expires > now);
            if cache.len() >= MOST_CACHED && !cache.contains_key(&key) {
                cache.shift_remove_index(0);
            }
            cache
                .entry(key.clone())
                .or_insert_with(|| (now + keep.as_millis() as i64, Arc::default()))
                .1
                .clone()
        };
        let response = cell.get_or_try_init(|| self.send(request)).await?;
        if !response["status"].as_u64().is_some_and(|status| (200..300).contains(&status)) {
            self.cache.lock().await.by_request.shift_remove(&key);
        }
        Ok(response.clone())
    }

    async fn send(&self, request: &errand_liquid::HttpRequest) -> Result<Value> {
        let credential = request.credentials.as_deref();
        let request = HttpRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            headers: request.headers.clone(),
            body: request.body.clone(),
            timeout: TIMEOUT,
            max_bytes: MOST_BYTES,
            follow_redirects: false,
        };
        match self.web.send(request, credential).await? {
            Ok(response) => Ok(json!({"status": response.status, "body": response.body})),
            // As in Braze, a server that is slow or down renders empty; `:retry` makes it an error.
            Err(HttpError::Unreachable(cause) | HttpError::Failed(cause)) => {
                tracing::debug!(cause, "Connected Content failed");
                Ok(json!({"status": 504, "body": ""}))
            }
            Err(error) => Err(Error::Invalid(error.to_string())),
        }
    }
}
