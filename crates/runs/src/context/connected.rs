//! Connected Content: a template's own HTTP requests, guarded, authenticated and cached.

use std::{sync::Arc, time::Duration};

use errand_channels::{HttpError, HttpRequest};
use errand_store::{Db, Error, Result, Secrets};
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};

use super::Web;

const TIMEOUT: Duration = Duration::from_secs(2);
const MOST_BYTES: usize = 1_000_000;
const MOST_CACHED: usize = 64;

pub struct ConnectedContent {
    db: Db,
    pub web: Arc<Web>,
    /// By request.
    cache: Mutex<IndexMap<String, Cached>>,
}

/// When a response expires, and a cell that concurrent renders share.
type Cached = (i64, Arc<OnceCell<Value>>);

impl ConnectedContent {
    pub fn new(db: Db, secrets: Arc<Secrets>, allow_hosts: Vec<String>) -> Self {
        Self { web: Arc::new(Web::new(db.clone(), secrets, allow_hosts)), db, cache: Mutex::default() }
    }

    pub(super) async fn fetch(&self, request: &errand_liquid::HttpRequest) -> Result<Value> {
        let Some(keep) = request.cache_for else { return self.send(request).await };
        let key = json!([request.method, request.url, request.headers, request.body, request.credentials])
            .to_string();
        let cell = {
            let (now, mut cache) = (self.db.clock.millis(), self.cache.lock().await);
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
            self.cache.lock().await.shift_remove(&key);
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
