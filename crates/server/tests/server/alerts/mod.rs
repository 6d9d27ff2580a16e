//! Alerts and event streams, on a clock that stands still until it is moved.

mod limits;
mod streams;
mod troubles;
mod webhook;

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, AtomicU16, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, ModelServer, PageServer, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::Api;

/// 2027-01-05T12:00:00Z.
const START: i64 = 1_799_150_400_000;
const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3";

/// Stands for a warehouse, or for Slack. It answers with `status`, and keeps the bodies that it took.
pub struct Receiver {
    pub server: PageServer,
    status: Arc<AtomicU16>,
    taken: Arc<std::sync::Mutex<Vec<Value>>>,
}

/// The agent `a` does as its input says.
struct Watched {
    api: Api,
    receiver: Receiver,
    now: Arc<AtomicI64>,
    _model: ModelServer,
}

fn obey(call: &Call) -> Play {
    match &call.input {
        _ if !call.tool_results.is_empty() => Play::text("Thanks."),
        said if said.contains("refuse") => Play::refusal(),
        said if said.contains("bad key") => Play::bad_key(),
        said if said.contains("outage") => Play::server_error(),
        said if said.contains("ask") => Play::tool_call("ask_user", json!({"question": "Which parcel?"})),
        _ => Play::text("Fine.").usage(0, 100, 0),
    }
}

impl Receiver {
    pub fn start() -> Self {
        let (status, taken) = (Arc::new(AtomicU16::new(200)), Arc::<std::sync::Mutex<Vec<Value>>>::default());
        let (answer, kept) = (status.clone(), taken.clone());
        let server = PageServer::start(move |request| match answer.load(SeqCst) {
            200 => {
                kept.lock().unwrap().push(serde_json::from_str(&request.body).unwrap());
                (200, "ok".into())
            }
            status => (status, "not now".into()),
        });
        Self { server, status, taken }
    }

    fn answer(&self, status: u16) {
        self.status.store(status, SeqCst);
    }

    fn taken(&self) -> Vec<Value> {
        self.taken.lock().unwrap().clone()
    }

    /// The definition of the stream `w`, which posts here.
    pub fn stream(&self, more: &str) -> String {
        stream_to(&self.server, more)
    }

    fn events(&self) -> Vec<Value> {
        self.taken().iter().flat_map(|body| body["events"].as_array().cloned().unwrap_or_default()).collect()
    }

    /// All the events so far, once no stream has any left.
    pub async fn drained(&self, api: &Api) -> Vec<Value> {
        drain(api).await;
        self.events()
    }
}

pub fn stream_to(server: &PageServer, more: &str) -> String {
    format!("{{kind: event_stream, name: w, url: '{}/events', secret: {SECRET}, {more}}}", server.url())
}

/// Has the streams send all that they have, without their rests.
pub async fn drain(api: &Api) {
    let start = Instant::now();
    while items(api, "/event-streams").await.iter().any(|stream| stream["backlog"] != 0) {
        assert!(start.elapsed() < Duration::from_secs(60), "{}", api.get("/event-streams").await.text());
        let hasten = sqlx::query("UPDATE jobs SET due = 0 WHERE kind = 'event_stream' AND holder IS NULL");
        hasten.execute(api.app.db().writer()).await.unwrap();
        api.app.worker.wake();
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn items(api: &Api, path: &str) -> Vec<Value> {
    api.get(path).await.ok()["items"].as_array().unwrap().clone()
}

fn each<'a>(values: &'a [Value], pointer: &str) -> Vec<&'a str> {
    values.iter().map(|value| value.pointer(pointer).and_then(Value::as_str).unwrap_or("none")).collect()
}

impl Watched {
    async fn new(scratch: &Scratch, agent: &str) -> Self {
        let (now, receiver, model) =
            (Arc::new(AtomicI64::new(START)), Receiver::start(), ModelServer::start(obey));
        let api = Self::node(scratch, &now, &receiver).await;
        api.connect(&model).await;
        let watched = Self { api, receiver, now, _model: model };
        watched.agent(agent).await;
        watched.pass(0).await;
        watched
    }

    async fn node(scratch: &Scratch, now: &Arc<AtomicI64>, receiver: &Receiver) -> Api {
        let now = now.clone();
        let clock = Clock::new(move || Clock::timestamp(now.load(SeqCst)));
        Api::start_allowing(scratch, Options::default(), clock, vec![receiver.server.address()]).await
    }

    async fn agent(&self, more: &str) {
        let agent =
            format!("{{kind: agent, name: a, model: mock/m, instructions: Obey., reuse: false, {more}}}");
        self.api.apply(&agent).await;
    }

    async fn rules(&self, more: &str) {
        self.api.apply(&format!("{{kind: alert_rules, name: default, {more}}}")).await;
        self.pass(0).await;
    }

    async fn send_alerts(&self) {
        self.rules(&format!("url: '{}/T0KEN', secret: {SECRET}", self.receiver.server.url())).await;
    }

    async fn run(&self, text: &str) -> Value {
        self.api.post("/agents/a/invoke", json!({"input": {"text": text}})).await.ok()
    }

    async fn runs(&self, count: usize, text: &str) -> Vec<Value> {
        futures_util::future::join_all((0..count).map(|_| self.run(text))).await
    }

    /// Moves the clock, and waits for all that is then due.
    async fn pass(&self, seconds: i64) {
        let (now, start) = (self.now.fetch_add(seconds * 1000, SeqCst) + seconds * 1000, Instant::now());
        self.api.app.worker.wake();
        let due = || sqlx::query_scalar::<_, String>("SELECT kind FROM jobs WHERE due <= $1").bind(now);
        while let Some(kind) = due().fetch_optional(self.api.app.db().reader()).await.unwrap() {
            assert!(start.elapsed() < Duration::from_secs(60), "a job of the kind {kind} stays due");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// The kinds that are open after so many seconds, oldest first.
    async fn open_after(&self, seconds: i64) -> Vec<String> {
        self.pass(seconds).await;
        each(&items(&self.api, "/alerts?open=true").await, "/kind")
            .into_iter()
            .rev()
            .map(Into::into)
            .collect()
    }

    /// Newest first.
    async fn alerts(&self) -> Vec<Value> {
        items(&self.api, "/alerts").await
    }
}

const NONE: [&str; 0] = [];
