//! Journeys, on a clock that stands still until it is set.

mod agents;
mod churn;
mod definitions;
mod drafts;
mod entering;
mod experiments;
mod publishing;
mod schedules;
mod steps;
mod triggers;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, ModelServer, Play, database::Scratch};
use jiff::{Span, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::Api;

const START: &str = "2027-01-05T12:00:00Z";
const BASICS: &str = "
{kind: channel, name: out, type: sandbox, medium: webhook}
---
kind: agent
name: triage
model: mock/m
instructions: Judge the review.
inputs: {text: required, product: optional}
output: {fields: {sentiment: string}}
";

/// Its journey is called `j`, and sends through the channel `out`.
struct World {
    api: Api,
    model: ModelServer,
    now: Arc<Mutex<Timestamp>>,
}

fn judge(call: &Call) -> Play {
    Play::json(json!({"sentiment": if call.input.contains("awful") { "negative" } else { "positive" }}))
}

/// A message step that says its own id.
fn say(id: &str) -> String {
    format!("{{id: {id}, type: message, channel: out, body: {id}}}")
}

impl World {
    async fn new(scratch: &Scratch) -> Self {
        Self::with_model(scratch, judge).await
    }

    async fn with_model(scratch: &Scratch, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let now = Arc::new(Mutex::new(START.parse().unwrap()));
        let shared = now.clone();
        let api =
            Api::start_with(scratch, Options::default(), Clock::new(move || *shared.lock().unwrap())).await;
        let model = ModelServer::start(script);
        api.connect(&model).await;
        api.apply(BASICS).await;
        Self { api, model, now }
    }

    /// Publishes `j`, live. It starts on the event `go`, unless `more` says otherwise.
    async fn launch(&self, more: &str, steps: &[&str]) {
        self.api.apply(&yaml(more, steps)).await;
    }

    async fn set_state(&self, state: &str) {
        self.api.put("/definitions/journey/j/state", json!({"state": state})).await.ok();
        self.settle().await;
    }

    async fn person(&self, id: &str, mut attributes: Value) {
        attributes["external_id"] = id.into();
        self.api.record(json!({"attributes": [attributes]})).await;
        self.settle().await;
    }

    async fn does(&self, id: &str, event: &str) {
        self.does_with(id, event, json!({})).await;
    }

    async fn does_with(&self, id: &str, event: &str, properties: Value) {
        self.api
            .record(json!({"events": [{"external_id": id, "name": event, "properties": properties}]}))
            .await;
        self.settle().await;
    }

    async fn erase(&self, id: &str) {
        self.api.braze(Method::POST, "/users/delete", json!({"external_ids": [id]})).await.ok();
    }

    async fn profile_id(&self, id: &str) -> String {
        self.api.person(id).await["id"].as_str().unwrap().into()
    }

    fn now(&self) -> Timestamp {
        *self.now.lock().unwrap()
    }

    async fn wait(&self, length: &str) {
        let later = self.now().in_tz("UTC").unwrap().checked_add(length.parse::<Span>().unwrap()).unwrap();
        self.wait_until(&later.timestamp().to_string()).await;
    }

    async fn wait_until(&self, time: &str) {
        *self.now.lock().unwrap() = time.parse().unwrap();
        self.settle().await;
    }

    async fn count(&self, rows: &str) -> i64 {
        let query = sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows}")));
        query.fetch_one(self.api.app.db().reader()).await.unwrap()
    }

    /// Waits until nothing is due, and checks that everyone who is waiting has exactly one job.
    async fn settle(&self) {
        let (start, now) = (Instant::now(), self.now().as_millisecond());
        while self.count(&format!("jobs WHERE kind IN ('step', 'journey') AND due <= {now}")).await > 0 {
            assert!(start.elapsed() < Duration::from_secs(60), "jobs stay due");
            self.api.app.worker.wake();
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let query = sqlx::query_scalar::<_, String>("SELECT error FROM jobs WHERE error IS NOT NULL");
        assert_eq!(query.fetch_optional(self.api.app.db().reader()).await.unwrap(), None);
        let waiting = self.count("entries WHERE state = 'active' AND held = 0").await;
        assert_eq!(self.count("jobs WHERE kind = 'step'").await, waiting);
    }

    /// What a person has been sent, oldest first.
    async fn inbox(&self, id: &str) -> Vec<String> {
        let page = self.api.get(&format!("/deliveries?search={id}&state=sent")).await.ok();
        page["items"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|it| it["summary"].as_str().unwrap().into())
            .collect()
    }

    /// A person's newest entry.
    async fn entry(&self, id: &str) -> Value {
        let page = self.api.get(&format!("/entries?profile={}", self.profile_id(id).await)).await.ok();
        self.api.get(&format!("/journeys/j/entries/{}", page["items"][0]["id"].as_str().unwrap())).await.ok()
    }

    /// Each step that they left, as `step outcome`.
    async fn path(&self, id: &str) -> Vec<String> {
        outcomes(&self.entry(id).await["path"])
    }

    async fn figures(&self) -> Value {
        self.api.get("/journeys/j").await.ok()
    }
}

fn yaml(more: &str, steps: &[&str]) -> String {
    let entry = if more.contains("entry: {type") { "" } else { "entry: {type: event, event: go}" };
    let state = if more.contains("state:") { "" } else { "state: live" };
    let steps: String = steps.iter().map(|step| format!("  - {step}\n")).collect();
    format!("kind: journey\nname: j\nsteps:\n{steps}{state}\n{entry}\n{more}")
}

fn outcomes(stops: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    stops.as_array().unwrap().iter().map(|stop| word(&stop["step"]) + " " + &word(&stop["outcome"])).collect()
}

const NOTHING: [&str; 0] = [];
const A_DAY: &str = "{id: wait, type: delay, for: 1d}";
