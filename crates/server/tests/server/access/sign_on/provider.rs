//! An OpenID Connect provider that says whatever a test wants, and holds its client to PKCE.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use aws_lc_rs::{
    digest::{SHA256, digest},
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use errand_testkit::PageServer;
use serde_json::{Value, json};
use url::form_urlencoded;

pub const SECRET: &str = "a sample: secret+";

pub fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub struct Key {
    pub id: &'static str,
    pair: EcdsaKeyPair,
}

impl Key {
    pub fn new(id: &'static str) -> Self {
        Self { id, pair: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap() }
    }

    pub fn public(&self) -> Value {
        let (x, y) = self.pair.public_key().as_ref()[1..].split_at(32);
        json!({"kty": "EC", "crv": "P-256", "kid": self.id, "x": encode(x), "y": encode(y)})
    }

    pub fn sign(&self, claims: &Value) -> String {
        let signed = unsigned(json!({"alg": "ES256", "kid": self.id}), claims);
        format!("{signed}.{}", encode(self.pair.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()))
    }
}

pub fn unsigned(header: Value, claims: &Value) -> String {
    format!("{}.{}", encode(header.to_string()), encode(claims.to_string()))
}

#[derive(Default)]
pub struct Script {
    /// Laid over the usual discovery document.
    pub discovery: Value,
    pub keys: Vec<Value>,
    pub user_info: Value,
    /// Each code's challenge and ID token. A code works again, so that only Errand stands against a replay.
    pub codes: HashMap<String, (String, String)>,
}

pub struct Provider {
    pub server: PageServer,
    pub script: Arc<Mutex<Script>>,
    pub key: Key,
}

/// A null in `changes` takes a field away.
pub fn changed(mut base: Value, changes: &Value) -> Value {
    let fields = base.as_object_mut().unwrap();
    fields.extend(changes.as_object().cloned().unwrap_or_default());
    fields.retain(|_, value| !value.is_null());
    base
}

impl Provider {
    pub fn start() -> Self {
        let key = Key::new("first");
        let keys = vec![json!({"kty": "of the future"}), json!(7), key.public()];
        let script = Arc::new(Mutex::new(Script { keys, ..Script::default() }));
        let shared = script.clone();
        let server = PageServer::start(move |request| {
            let (script, url) =
                (shared.lock().unwrap(), format!("http://{}", request.header("host").unwrap()));
            let answer = match request.path.as_str() {
                "/.well-known/openid-configuration" => {
                    let usual = json!({
                        "issuer": url,
                        "authorization_endpoint": format!("{url}/authorize?tenant=1"),
                        "token_endpoint": format!("{url}/token"),
                        "jwks_uri": format!("{url}/keys"),
                        "userinfo_endpoint": script.user_info.is_object().then(|| format!("{url}/me")),
                    });
                    Some(changed(usual, &script.discovery))
                }
                "/keys" => Some(json!({"keys": script.keys})),
                "/me" if request.header("authorization") == Some("Bearer access") => {
                    Some(script.user_info.clone())
                }
                "/token" => script.redeem(request.header("authorization"), &request.body),
                _ => None,
            };
            answer.map_or((400, json!({"error": "invalid_grant"}).to_string()), |it| (200, it.to_string()))
        });
        Self { server, script, key }
    }
}

impl Script {
    fn redeem(&self, authorization: Option<&str>, form: &str) -> Option<Value> {
        let form: HashMap<_, _> = form_urlencoded::parse(form.as_bytes()).collect();
        let (challenge, id_token) = self.codes.get(&*form["code"])?;
        let is_client = match self.discovery.get("token_endpoint_auth_methods_supported") {
            None => authorization? == format!("Basic {}", STANDARD.encode("errand:a+sample%3A+secret%2B")),
            Some(_) => {
                authorization.is_none() && form["client_id"] == "errand" && form["client_secret"] == SECRET
            }
        };
        (is_client && encode(digest(&SHA256, form["code_verifier"].as_bytes())) == *challenge)
            .then(|| json!({"id_token": id_token, "access_token": "access", "token_type": "Bearer"}))
    }
}
