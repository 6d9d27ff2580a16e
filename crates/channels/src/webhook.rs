//! Webhooks, signed as the Standard Webhooks specification says.

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{
    GuardedClient, Setback, SetbackKind,
    setback::{answered, post},
};

/// How far a request's timestamp may be from now, which bounds replays.
const TOLERANCE_SECONDS: u64 = 300;

pub struct Webhook {
    client: GuardedClient,
    url: String,
    key: Option<SigningKey>,
}

pub struct SigningKey(hmac::Key);

impl SigningKey {
    pub fn parse(secret: &str) -> Result<Self, String> {
        let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).ok();
        key.filter(|key| (24..=64).contains(&key.len()))
            .map(|key| Self(hmac::Key::new(hmac::HMAC_SHA256, &key)))
            .ok_or_else(|| "expected whsec_ and 24 to 64 bytes in base64 (`openssl rand -base64 32`)".into())
    }

    /// The value of `webhook-signature`.
    pub fn sign(&self, id: &str, seconds: i64, body: &str) -> String {
        format!("v1,{}", STANDARD.encode(hmac::sign(&self.0, format!("{id}.{seconds}.{body}").as_bytes())))
    }

    /// Checks a request by its three `webhook-` headers. One of several signatures is enough.
    pub fn verify(
        &self,
        id: &str,
        timestamp: &str,
        body: &[u8],
        signatures: &str,
        now: i64,
    ) -> Result<(), &'static str> {
        let signed = [format!("{id}.{timestamp}.").as_bytes(), body].concat();
        let mut tags =
            signatures.split(' ').take(8).filter_map(|it| STANDARD.decode(it.strip_prefix("v1,")?).ok());
        if id.is_empty() || !tags.any(|tag| hmac::verify(&self.0, &signed, &tag).is_ok()) {
            return Err("webhook-signature does not hold for this webhook-id, webhook-timestamp and body");
        }
        let is_recent =
            timestamp.parse().is_ok_and(|seconds: i64| seconds.abs_diff(now) <= TOLERANCE_SECONDS);
        if is_recent {
            Ok(())
        } else {
            Err("webhook-timestamp is not within five minutes of now, in seconds")
        }
    }
}

impl Webhook {
    /// For a definition's address, as it is typed.
    pub fn check_url(text: &str) -> Result<(), String> {
        let is_web = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if is_web { Ok(()) } else { Err("expected an http:// or https:// address".into()) }
    }

    pub fn new(client: GuardedClient, url: String, key: Option<SigningKey>) -> Self {
        Self { client, url, key }
    }

    /// Every try at one message has the same `id`, by which the receiver drops repeats.
    pub async fn send(&self, id: &str, seconds: i64, json: String) -> Result<(), Setback> {
        let (time, signature) =
            (seconds.to_string(), self.key.as_ref().map(|key| key.sign(id, seconds, &json)));
        let mut headers = vec![
            ("content-type", "application/json"),
            ("idempotency-key", id),
            ("webhook-id", id),
            ("webhook-timestamp", &time),
        ];
        headers.extend(signature.as_deref().map(|signature| ("webhook-signature", signature)));

        let response = self.client.send(post(self.url.clone(), &headers, json)).await?;
        let kind = match response.status {
            200..300 => return Ok(()),
            429 => SetbackKind::throttled(&response),
            408 | 500.. => SetbackKind::Passing,
            _ => SetbackKind::Refused,
        };
        Err(kind.because(answered("the receiver", response.status, &response.body)))
    }
}
