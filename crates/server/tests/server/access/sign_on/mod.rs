//! Sign-in through OpenID Connect. The console's tests use a certified provider; this one can also lie.

mod admission;
mod protocol;
mod provider;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::database::Scratch;
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use self::provider::{Provider, SECRET, changed};
use super::{cookies, from_console};
use crate::harness::{Answer, Api, send};

const EVERYONE: &str = "admit: [{domain: example.com, role: viewer}]";

struct Office {
    api: Api,
    provider: Provider,
    /// How far the clock has been put forward, in milliseconds.
    skipped: Arc<AtomicI64>,
}

/// A sign-in that has reached the provider.
struct Begun {
    cookie: String,
    asked: HashMap<String, String>,
}

fn behind_one_address() -> Options {
    Options { public_url: "https://errand.example".parse().ok(), ..Options::default() }
}

async fn post(api: &Api, path: &str, cookie: &str, body: Value) -> Answer {
    send(from_console(api, Method::POST, path).header("cookie", cookie).json(&body)).await
}

impl Office {
    async fn open(scratch: &Scratch, settings: &str) -> Self {
        let skipped = Arc::new(AtomicI64::new(0));
        let shared = skipped.clone();
        let clock =
            Clock::new(move || Clock::timestamp(Timestamp::now().as_millisecond() + shared.load(SeqCst)));
        let api = Api::start_with(scratch, behind_one_address(), clock).await;
        let office = Self { api, provider: Provider::start(), skipped };
        office.set(settings).await.ok();
        office
    }

    fn yaml(&self, more: &str) -> Value {
        let issuer = self.provider.server.url();
        json!({"yaml": format!(
            "{{kind: single_sign_on, name: default, label: Sample ID, issuer: '{issuer}/', client_id: errand, \
             client_secret: '{SECRET}', {more}}}"
        )})
    }

    async fn set(&self, more: &str) -> Answer {
        self.api.post("/definitions/apply", self.yaml(more)).await
    }

    fn wait_minutes(&self, minutes: i64) {
        self.skipped.fetch_add(minutes * 60_000, SeqCst);
    }

    async fn begin(&self, next: &str, cookie: &str) -> Begun {
        let answer = post(&self.api, "/sign-on/start", cookie, json!({"next": next})).await;
        let cookie = cookies(&answer);
        let url = Url::parse(answer.json["url"].as_str().unwrap()).unwrap();
        Begun { cookie, asked: url.query_pairs().into_owned().collect() }
    }

    /// Those of ada@example.com, with `changes`.
    fn claims(&self, begun: &Begun, changes: &Value) -> Value {
        let now = Timestamp::now().as_second();
        let usual = json!({
            "iss": self.provider.server.url(), "aud": "errand", "sub": "ada", "iat": now, "exp": now + 3600,
            "nonce": begun.asked["nonce"], "email": "Ada@Example.com", "email_verified": true, "name": "Sample Ada",
        });
        changed(usual, changes)
    }

    /// What the provider sends the browser back with.
    fn grant(&self, begun: &Begun, id_token: String) -> Value {
        let code = format!("code-{}", fastrand::u64(..));
        let granted = (begun.asked["code_challenge"].clone(), id_token);
        self.provider.script.lock().unwrap().codes.insert(code.clone(), granted);
        json!({"state": begun.asked["state"], "code": code})
    }

    fn grant_to(&self, begun: &Begun, changes: Value) -> Value {
        self.grant(begun, self.provider.key.sign(&self.claims(begun, &changes)))
    }

    async fn finish(&self, begun: &Begun, back: Value) -> Answer {
        post(&self.api, "/sign-on/finish", &begun.cookie, back).await
    }

    async fn sign_on(&self, changes: Value) -> Answer {
        let begun = self.begin("", "").await;
        self.finish(&begun, self.grant_to(&begun, changes)).await
    }

    async fn session(&self, entered: &Answer) -> Answer {
        send(self.api.bare(Method::GET, "/session").header("cookie", cookies(entered))).await
    }

    /// Who is signed in with these claims.
    async fn enter(&self, changes: Value) -> Value {
        self.session(&self.sign_on(changes).await).await.ok()
    }

    async fn refuses(&self, changes: Value, because: &str) {
        assert_refused(&self.sign_on(changes).await, 403, because);
    }
}

#[track_caller]
fn assert_refused(answer: &Answer, status: u16, because: &str) {
    assert!(answer.refused(status).contains(because), "{because}: {}", answer.text());
    assert!(!answer.headers.contains_key("set-cookie"));
}
