//! Outgoing webhooks, signed as the Standard Webhooks specification says.

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{
    GuardedClient, Setback, SetbackKind,
    setback::{answered, post},
};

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
}

impl Webhook {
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
