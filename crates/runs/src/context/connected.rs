//! Connected Content: a template's own HTTP requests, guarded, authenticated and cached.

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use errand_channels::{GuardedClient, HttpError, HttpRequest};
use errand_store::{Db, Error, Problem, Result, Secret, Secrets, Spec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};

const TIMEOUT: Duration = Duration::from_secs(2);
const MOST_BYTES: usize = 1_000_000;
const MOST_CACHED: usize = 64;

/// A sign-in that templates name with `:basic_auth NAME` or `:auth_credentials NAME`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CredentialSpec {
    /// The only hosts that it is sent to, as HOST or HOST:PORT.
    pub hosts: Vec<String>,
    /// With a user name, `secret` is a password for basic authentication; without, a bearer token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    pub secret: Secret,
}

impl Spec for CredentialSpec {
    const KIND: &'static str = "credential";
    const IS_SETTING: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        self.hosts.is_empty().then(|| Problem::at(&["hosts"], "name at least one host")).into_iter().collect()
    }

    fn audience(&self) -> String {
        self.hosts.join(", ")
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        vec![("secret", &mut self.secret)]
    }
}

pub struct ConnectedContent {
    db: Db,
    secrets: Arc<Secrets>,
    allow_hosts: Vec<String>,
    /// Built at first use: loading the system's certificates would slow every command's start.
    client: OnceCell<GuardedClient>,
    /// By request.
    cache: Mutex<IndexMap<String, Cached>>,
}

/// When a response expires, and a cell that concurrent renders share.
type Cached = (i64, Arc<OnceCell<Value>>);

impl ConnectedContent {
    pub fn new(db: Db, secrets: Arc<Secrets>, allow_hosts: Vec<String>) -> Self {
        Self { db, secrets, allow_hosts, client: OnceCell::new(), cache: Mutex::default() }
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
        let mut headers = request.headers.clone();
        if let Some(name) = &request.credentials {
            headers.push(("Authorization".into(), self.authorization(name, &request.url).await?));
        }
        let client = self.client.get_or_try_init(async || GuardedClient::new(&self.allow_hosts)).await;
        let request = HttpRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            headers,
            body: request.body.clone(),
            timeout: TIMEOUT,
            max_bytes: MOST_BYTES,
            follow_redirects: false,
        };
        match client.map_err(Error::Invalid)?.send(request).await {
            Ok(response) => Ok(json!({"status": response.status, "body": response.body})),
            // As in Braze, a server that is slow or down renders empty; `:retry` makes it an error.
            Err(HttpError::Unreachable(cause) | HttpError::Failed(cause)) => {
                tracing::debug!(cause, "Connected Content failed");
                Ok(json!({"status": 504, "body": ""}))
            }
            Err(error) => Err(Error::Invalid(error.to_string())),
        }
    }

    async fn authorization(&self, name: &str, url: &str) -> Result<String> {
        let mut conn = self.db.reader().acquire().await?;
        let credential = CredentialSpec::require(&mut conn, name).await?;
        let url = url::Url::parse(url).map_err(|error| Error::Invalid(format!("not a URL: {error}")))?;
        let host = url.host_str().unwrap_or_default();
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        if !credential
            .hosts
            .iter()
            .any(|known| known.eq_ignore_ascii_case(host) || known.eq_ignore_ascii_case(&with_port))
        {
            return Err(Error::Invalid(format!(
                "{with_port} is not among the hosts of the credential {name:?}"
            )));
        }
        let secret =
            self.secrets.reveal(&mut conn, (name, &credential), "secret", &credential.secret).await?;
        Ok(match credential.username {
            Some(user) => format!("Basic {}", STANDARD.encode(format!("{user}:{secret}"))),
            None => format!("Bearer {secret}"),
        })
    }
}
