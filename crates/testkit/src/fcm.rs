//! Stands in for Firebase Cloud Messaging and for Google's sign-in, which checks the JWT that it is sent.
#![allow(clippy::expect_used, reason = "a test cannot go on without its key")]

use std::sync::LazyLock;

use aws_lc_rs::{
    encoding::{AsDer, Pkcs8V1Der},
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use serde_json::{Value, json};

use crate::{PageRequest, PageServer, twilio::form};

const SEND: &str = "/v1/projects/sample/messages:send";
const CLIENT: &str = "sender@sample.example";

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("an RSA key"));

/// A device whose token starts with `gone` is unregistered, and one with `busy` meets an outage.
pub struct FakeFcm(PageServer);

impl FakeFcm {
    pub fn start() -> Self {
        Self(PageServer::start(|request| {
            let error = |status: u16, code: &str| {
                let detail = json!({"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": code});
                (status, json!({"error": {"code": status, "message": code, "details": [detail]}}))
            };
            let (status, body) = match (request.path.as_str(), message(request)["token"].as_str()) {
                ("/token", _) if is_signed_in(request) == Some(true) => (
                    200,
                    json!({"access_token": "sample-access", "expires_in": 3599, "token_type": "Bearer"}),
                ),
                ("/token", _) => (400, json!({"error": "invalid_grant"})),
                _ if request.header("authorization") != Some("Bearer sample-access") => {
                    error(401, "UNAUTHENTICATED")
                }
                (SEND, Some(token)) if token.starts_with("gone") => error(404, "UNREGISTERED"),
                (SEND, Some(token)) if token.starts_with("busy") => error(503, "UNAVAILABLE"),
                (SEND, Some(_)) => (200, json!({"name": "projects/sample/messages/1"})),
                _ => error(400, "INVALID_ARGUMENT"),
            };
            (status, body.to_string())
        }))
    }

    pub fn url(&self) -> String {
        self.0.url()
    }

    /// The text of a key file that it accepts.
    pub fn service_account(&self) -> String {
        let der: Pkcs8V1Der<'_> = KEY.as_der().expect("the key as PKCS #8");
        let label = "PRIVATE KEY";
        let pem =
            format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(der.as_ref()));
        let token_uri = format!("{}/token", self.url());
        json!({"project_id": "sample", "client_email": CLIENT, "private_key": pem, "token_uri": token_uri})
            .to_string()
    }

    pub fn messages(&self) -> Vec<Value> {
        self.0.requests().iter().filter(|request| request.path == SEND).map(message).collect()
    }

    pub fn sign_ins(&self) -> usize {
        self.0.requests().iter().filter(|request| request.path == "/token").count()
    }
}

fn message(request: &PageRequest) -> Value {
    serde_json::from_str::<Value>(&request.body).unwrap_or_default()["message"].clone()
}

fn is_signed_in(request: &PageRequest) -> Option<bool> {
    let form = form(request);
    let (signed, signature) = form.get("assertion")?.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref());
    key.verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    let claims: Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()?;
    Some(
        form.get("grant_type")? == "urn:ietf:params:oauth:grant-type:jwt-bearer"
            && claims["iss"] == CLIENT
            && claims["scope"] == "https://www.googleapis.com/auth/firebase.messaging"
            && claims["aud"] == format!("http://{}/token", request.header("host")?)
            && claims["exp"].as_i64()? - claims["iat"].as_i64()? <= 3600,
    )
}
