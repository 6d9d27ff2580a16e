//! Push through Firebase Cloud Messaging's HTTP v1 API, signed in as a service account.

use aws_lc_rs::{
    rand::SystemRandom,
    signature::{RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use rustls_pki_types::{PrivatePkcs8KeyDer, pem::PemObject};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    GuardedClient, Setback, SetbackKind,
    setback::{answered, post},
};

pub const BASE_URL: &str = "https://fcm.googleapis.com";
const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";
/// A token is renewed this many seconds before it expires.
const MARGIN: i64 = 60;

/// The key file that Google's console gives.
pub struct ServiceAccount {
    file: KeyFile,
    key: RsaKeyPair,
    client: GuardedClient,
}

#[derive(Deserialize)]
struct KeyFile {
    project_id: String,
    client_email: String,
    private_key: String,
    token_uri: String,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    expires_in: i64,
}

pub struct Fcm {
    account: ServiceAccount,
    client: GuardedClient,
    url: String,
    /// The `Authorization` header, and the second until which it is used.
    authorization: Mutex<Option<(String, i64)>>,
}

pub struct Push<'a> {
    pub token: &'a str,
    pub title: Option<&'a str>,
    pub body: &'a str,
    /// For the app.
    pub data: &'a [(&'a str, &'a str)],
}

impl ServiceAccount {
    /// Its errors quote nothing from the file.
    pub fn parse(json: &str) -> Result<Self, String> {
        let file: KeyFile = serde_json::from_str(json).map_err(|_| {
            "expected a service account's JSON key file, with project_id, client_email, private_key and token_uri"
        })?;
        let der = PrivatePkcs8KeyDer::from_pem_slice(file.private_key.as_bytes()).ok();
        let key = der.and_then(|der| RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok());
        let key = key.ok_or("its private_key is not an RSA key in PEM")?;
        let client =
            GuardedClient::for_service(&file.token_uri).map_err(|why| format!("its token_uri is {why}"))?;
        Ok(Self { file, key, client })
    }

    async fn sign_in(&self, seconds: i64) -> Result<Grant, String> {
        let KeyFile { client_email, token_uri, .. } = &self.file;
        let claims = json!({"iss": client_email, "scope": SCOPE, "aud": token_uri, "iat": seconds, "exp": seconds + 3600});
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), claims];
        let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| "cannot sign with the service account's key")?;

        let form = format!(
            "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion={signed}.{}",
            URL_SAFE_NO_PAD.encode(signature)
        );
        let request = post(token_uri.clone(), &[("content-type", "application/x-www-form-urlencoded")], form);
        let response = self.client.send(request).await.map_err(|error| error.to_string())?;
        match response.status {
            200 => serde_json::from_str(&response.body).map_err(|_| "Google's sign-in gave no token".into()),
            status => Err(answered("Google's sign-in", status, &response.body)),
        }
    }
}

impl Fcm {
    pub fn new(base_url: &str, account: ServiceAccount) -> Result<Self, String> {
        let url = format!(
            "{}/v1/projects/{}/messages:send",
            base_url.trim_end_matches('/'),
            account.file.project_id
        );
        Ok(Self {
            account,
            client: GuardedClient::for_service(base_url)?,
            url,
            authorization: Mutex::default(),
        })
    }

    /// Returns the message's name. `seconds` is the time now.
    pub async fn send(&self, push: &Push<'_>, seconds: i64) -> Result<Option<String>, Setback> {
        let authorization = self.authorization(seconds).await?;
        let mut message = json!({"token": push.token, "notification": {"body": push.body}});
        if let Some(title) = push.title {
            message["notification"]["title"] = title.into();
        }
        message["data"] = push.data.iter().copied().collect();
        let headers = [("authorization", &*authorization), ("content-type", "application/json")];
        let body = json!({"message": message}).to_string();
        let response = self.client.send(post(self.url.clone(), &headers, body)).await?;

        let answer: Value = serde_json::from_str(&response.body).unwrap_or_default();
        // A 404 alone may be a wrong project, which says nothing about the token.
        let mut details = answer["error"]["details"].as_array().into_iter().flatten();
        let kind = match response.status {
            200..300 => return Ok(answer["name"].as_str().map(Into::into)),
            _ if details.any(|detail| detail["errorCode"] == "UNREGISTERED") => SetbackKind::BadAddress,
            401 => {
                *self.authorization.lock().await = None;
                SetbackKind::Passing
            }
            429 => SetbackKind::throttled(&response),
            500 | 503 if response.retry_after.is_some() => SetbackKind::throttled(&response),
            500 | 503 => SetbackKind::Passing,
            501.. => SetbackKind::CutOff,
            _ => SetbackKind::Refused,
        };
        let said = answer["error"]["message"].as_str().unwrap_or(&response.body);
        Err(kind.because(answered("FCM", response.status, said)))
    }

    async fn authorization(&self, seconds: i64) -> Result<String, Setback> {
        let mut held = self.authorization.lock().await;
        if let Some((header, _)) = held.as_ref().filter(|(_, until)| seconds < *until) {
            return Ok(header.clone());
        }
        let grant = self.account.sign_in(seconds).await.map_err(|why| SetbackKind::Passing.because(why))?;
        let header = format!("Bearer {}", grant.access_token);
        *held = Some((header.clone(), seconds.saturating_add(grant.expires_in) - MARGIN));
        Ok(header)
    }
}
