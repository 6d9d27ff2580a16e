//! Sign-ins to other services, and the guarded requests that carry them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::Duration,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use errand_channels::{GuardedClient, HttpError, HttpRequest, HttpResponse};
use errand_store::{Db, Error, Problem, Result, Secret, Secrets, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Url, form_urlencoded};

const TOKEN_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_GRANT: usize = 100_000;
/// How long a token is kept when its issuer does not say, in seconds.
const USUAL_LIFE: i64 = 300;
/// A shorter secret would be found in ordinary text.
const SHORTEST_HIDDEN: usize = 8;

/// A sign-in that tools name with `credential`, and templates with `:basic_auth NAME` or `:auth_credentials NAME`.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CredentialSpec {
    /// The only hosts that it is sent to, as HOST or HOST:PORT.
    pub hosts: Vec<String>,
    /// With a user name, `secret` is a password for basic authentication; without, a bearer token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    /// A header that carries the secret as it is, such as `X-Api-Key`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// OAuth2 client credentials: where `client_id` and `secret` are exchanged for a bearer token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// OAuth2: the scopes to ask for, with spaces between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    pub secret: Secret,
}

impl Spec for CredentialSpec {
    const KIND: &'static str = "credential";
    const IS_SETTING: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let ways = [&self.username, &self.header, &self.token_url].into_iter().flatten().count();
        let is_web = |url: &String| Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        let faults = [
            ("hosts", self.hosts.is_empty(), "name at least one host"),
            (
                "hosts",
                self.hosts.iter().any(|host| host.contains('/')),
                "expected hosts alone, such as api.example.com",
            ),
            ("secret", self.secret == Secret::Text(String::new()), "it is empty"),
            ("header", self.header.as_ref().is_some_and(String::is_empty), "name the header"),
            ("secret", ways > 1, "give only one of username, header and token_url"),
            ("token_url", !self.token_url.iter().all(is_web), "expected an http:// or https:// address"),
            (
                "client_id",
                self.client_id.is_some() != self.token_url.is_some(),
                "client_id and token_url go together",
            ),
            ("scope", self.scope.is_some() && self.token_url.is_none(), "it needs a token_url"),
        ];
        faults
            .iter()
            .filter(|(_, holds, _)| *holds)
            .map(|(field, _, fault)| Problem::at(&[field], *fault))
            .collect()
    }

    fn audience(&self) -> String {
        self.hosts.iter().chain(&self.token_url).map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        vec![("secret", &mut self.secret)]
    }
}

/// A credential as one request carries it.
pub struct Pass {
    pub header: String,
    pub value: String,
    /// Whether another could be had, were this one refused.
    is_token: bool,
}

impl Pass {
    /// Some services quote what they were sent, and their answers reach models and logs.
    pub fn hide_in(&self, text: String) -> String {
        let secret = ["Bearer ", "Basic "]
            .iter()
            .find_map(|scheme| self.value.strip_prefix(scheme))
            .unwrap_or(&self.value);
        if secret.len() >= SHORTEST_HIDDEN && text.contains(secret) {
            text.replace(secret, "[secret]")
        } else {
            text
        }
    }
}

struct Token {
    /// Of the credential that it was issued for.
    terms: blake3::Hash,
    value: String,
    renew_at: i64,
}

/// Requests to addresses that definitions give.
pub struct Web {
    db: Db,
    secrets: Arc<Secrets>,
    allow_hosts: Vec<String>,
    client: OnceLock<Result<GuardedClient, String>>,
    /// By credential. Concurrent calls wait for one exchange.
    tokens: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Token>>>>>,
}

impl Web {
    pub fn new(db: Db, secrets: Arc<Secrets>, allow_hosts: Vec<String>) -> Self {
        Self { db, secrets, allow_hosts, client: OnceLock::new(), tokens: Mutex::default() }
    }

    pub fn client(&self) -> Result<&GuardedClient> {
        let client = self.client.get_or_init(|| GuardedClient::new(&self.allow_hosts));
        client.as_ref().map_err(|fault| Error::Invalid(fault.clone()))
    }

    /// With the outer error, the request had no effect. A token that is refused is renewed once.
    pub async fn send(
        &self,
        request: HttpRequest,
        credential: Option<&str>,
    ) -> Result<Result<HttpResponse, HttpError>> {
        let client = self.client()?;
        let Some(name) = credential else { return Ok(client.send(request).await) };
        let mut refused = None;
        loop {
            let pass = self.pass(name, &request.url, refused.as_ref()).await?;
            let mut signed = request.clone();
            signed.headers.push((pass.header.clone(), pass.value.clone()));
            match client.send(signed).await {
                Ok(response) if response.status == 401 && pass.is_token && refused.is_none() => {
                    refused = Some(pass)
                }
                sent => {
                    return Ok(
                        sent.map(|response| HttpResponse { body: pass.hide_in(response.body), ..response })
                    );
                }
            }
        }
    }

    /// The credential `name`, if it may go to `url`.
    pub async fn pass(&self, name: &str, url: &str, refused: Option<&Pass>) -> Result<Pass> {
        let mut conn = self.db.reader().acquire().await?;
        let credential = CredentialSpec::require(&mut conn, name).await?;
        let url = Url::parse(url).map_err(|error| Error::Invalid(format!("not a URL: {error}")))?;
        let host = url.host_str().unwrap_or_default();
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        let is_named =
            |known: &String| known.eq_ignore_ascii_case(host) || known.eq_ignore_ascii_case(&with_port);
        if !credential.hosts.iter().any(is_named) {
            return Err(Error::Invalid(format!(
                "{with_port} is not among the hosts of the credential {name:?}"
            )));
        }
        let secret =
            self.secrets.reveal(&mut conn, (name, &credential), "secret", &credential.secret).await?;
        drop(conn);

        let value = match &credential {
            CredentialSpec { token_url: Some(_), .. } => {
                self.token(name, &credential, &secret, refused).await?
            }
            CredentialSpec { username: Some(user), .. } => basic(user, &secret),
            CredentialSpec { header: Some(_), .. } => secret,
            _ => format!("Bearer {secret}"),
        };
        let header = credential.header.unwrap_or_else(|| "Authorization".into());
        Ok(Pass { header, value, is_token: credential.token_url.is_some() })
    }

    async fn token(
        &self,
        name: &str,
        credential: &CredentialSpec,
        secret: &str,
        refused: Option<&Pass>,
    ) -> Result<String> {
        let terms = blake3::hash(&serde_json::to_vec(&(credential, secret))?);
        let slot = self
            .tokens
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name.into())
            .or_default()
            .clone();
        let (mut kept, now) = (slot.lock().await, self.db.clock.millis());
        if let Some(token) = &*kept
            && token.terms == terms
            && token.renew_at > now
            && refused.is_none_or(|pass| pass.value != token.value)
        {
            return Ok(token.value.clone());
        }
        let no_token =
            |cause: String| Error::Invalid(format!("the credential {name:?} got no token: {cause}"));
        let response = self.client()?.send(grant_request(credential, secret)).await;
        let response = response.map_err(|error| no_token(error.to_string()))?;
        let grant: Value = serde_json::from_str(&response.body).unwrap_or_default();
        let Some(token) = grant["access_token"].as_str().filter(|_| response.status == 200) else {
            let code = grant["error"].as_str().map(|code| format!(" ({code:.60})")).unwrap_or_default();
            return Err(no_token(format!("its token_url answered {}{code}", response.status)));
        };
        let life = &grant["expires_in"];
        let seconds = life.as_i64().or_else(|| life.as_str()?.parse().ok()).unwrap_or(USUAL_LIFE);
        // After nine tenths of its life, so that it does not expire on the way.
        let renew_at = now.saturating_add(seconds.saturating_mul(900));
        Ok(kept.insert(Token { terms, value: format!("Bearer {token}"), renew_at }).value.clone())
    }
}

fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}

/// RFC 6749, sections 4.4.2 and 2.3.1.
fn grant_request(credential: &CredentialSpec, secret: &str) -> HttpRequest {
    let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let client = basic(&encoded(credential.client_id.as_deref().unwrap_or_default()), &encoded(secret));
    let scope = credential.scope.as_ref().map(|scope| format!("&scope={}", encoded(scope)));
    let headers = [
        ("Authorization", client.as_str()),
        ("Content-Type", "application/x-www-form-urlencoded"),
        ("Accept", "application/json"),
    ];
    HttpRequest {
        method: "POST".into(),
        url: credential.token_url.clone().unwrap_or_default(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        body: Some(format!("grant_type=client_credentials{}", scope.unwrap_or_default())),
        timeout: TOKEN_TIMEOUT,
        max_bytes: LONGEST_GRANT,
        follow_redirects: false,
    }
}
