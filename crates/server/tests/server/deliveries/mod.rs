//! Messages to people: each is sent as a journey's step sends it, and seen through the API.

mod email;
mod feed;
mod log;
mod push;
mod rules;
mod stream;
mod twilio;
mod webhook;

use std::sync::{Arc, Mutex};

use errand_deliveries::{Letter, Message, Origin, State, Verdict};
use errand_people::{Change, Profile, ProfileId, Who};
use errand_server::Options;
use errand_store::Clock;
use errand_testkit::database::Scratch;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::Api;

const SENT: Verdict = Verdict::Ended { state: State::Sent, reason: None };
const SANDBOX: &str = "{kind: channel, name: out, type: sandbox}";

/// A server whose clock stands still until it is set. Messages go through the channel `out` unless they say.
struct Office {
    api: Api,
    now: Arc<Mutex<Timestamp>>,
}

impl Office {
    async fn open(scratch: &Scratch, yaml: &str) -> Self {
        Self::open_with(scratch, yaml, Options::default(), Vec::new()).await
    }

    async fn open_with(scratch: &Scratch, yaml: &str, options: Options, allow_hosts: Vec<String>) -> Self {
        let now = Arc::new(Mutex::new(time("2027-01-05T12:00Z")));
        let shared = now.clone();
        let clock = Clock::new(move || *shared.lock().unwrap());
        let api = Api::start_allowing(scratch, options, clock, allow_hosts).await;
        api.apply(yaml).await;
        Self { api, now }
    }

    fn set_clock(&self, now: Timestamp) {
        *self.now.lock().unwrap() = now;
    }

    /// Creates or changes a person.
    async fn person(&self, external_id: &str, attributes: Value) -> ProfileId {
        let who = Who::External { id: external_id.into(), create: true };
        let change = Change::Attributes(serde_json::from_value(attributes).unwrap());
        self.api.app.engine.people.apply(vec![(who, change)]).await.unwrap().remove(0).unwrap()
    }

    async fn profile(&self, id: ProfileId) -> Profile {
        Profile::load(&mut self.api.app.db().reader().acquire().await.unwrap(), id).await.unwrap()
    }

    async fn send(&self, key: &str, to: ProfileId, message: Value) -> Verdict {
        let (profile, message) = (self.profile(to).await, compile(message));
        self.api.app.engine.post.send(letter(key, &profile, &message)).await.unwrap()
    }

    /// The newest delivery, with its content.
    async fn latest(&self) -> Value {
        let list = self.api.get("/deliveries?limit=1").await.ok();
        self.api.get(&format!("/deliveries/{}", list["items"][0]["id"].as_str().unwrap())).await.ok()
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        self.api.get(path).await.ok()["items"].as_array().unwrap().clone()
    }

    /// How many times the person has had this event.
    async fn events(&self, person: ProfileId, name: &str) -> i64 {
        let query = sqlx::query_scalar("SELECT COUNT(*) FROM activity WHERE profile = $1 AND name = $2");
        query.bind(person.0).bind(name).fetch_one(self.api.app.db().reader()).await.unwrap()
    }
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn hello() -> Value {
    json!({"body": "Hello."})
}

fn compile(mut message: Value) -> Message {
    message.as_object_mut().unwrap().entry("channel").or_insert("out".into());
    Message::compile(&serde_json::from_value(message).unwrap()).unwrap()
}

fn letter<'a>(key: &str, profile: &'a Profile, message: &'a Message) -> Letter<'a> {
    let origin = Origin { journey: "welcome".into(), step: "greet".into(), entry: 1 };
    let variables = Default::default();
    Letter { key: key.into(), profile, message, variables, null_outputs: &[], origin, wanted: None }
}

#[track_caller]
fn assert_ended(verdict: Verdict, expected: State, why: &str) {
    let is_so = matches!(&verdict, Verdict::Ended { state, reason: Some(it) } if *state == expected && it.contains(why));
    assert!(is_so, "expected {expected:?} because of {why:?}, not {verdict:?}");
}

#[track_caller]
fn later(verdict: Verdict) -> Timestamp {
    let Verdict::Later { until } = verdict else { panic!("expected a wait, not {verdict:?}") };
    until
}
