//! The Background channel, on a clock that stands still until it is moved.

mod identities;
mod languages;
mod requests;
mod scripts;
mod triggers;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::SeqCst},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, ModelServer, PageRequest, PageServer, Play, database::Scratch};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::Api;

/// 2027-01-05T12:00:00Z.
const START: i64 = 1_799_150_400_000;

struct World {
    api: Api,
    model: ModelServer,
    /// Stands for every other system. `/busy` refuses its first request.
    pages: PageServer,
    now: Arc<AtomicI64>,
}

/// It asks or refunds if its objective says so, and answers with what it was given.
fn clerk(call: &Call) -> Play {
    match (call.tool_results.len(), call.input.lines().next().unwrap()) {
        (0, objective) if objective.contains("ask") => {
            Play::tool_call("ask_user", json!({"question": "Which order?"}))
        }
        (1, objective) if objective.contains("twice") => {
            Play::tool_call("ask_user", json!({"question": "Why?"}))
        }
        (0, objective) if objective.contains("refund") => Play::tool_call("refund", json!({"order": "A-17"})),
        (_, objective) if objective.contains("break") => Play::bad_key(),
        (0, _) => Play::text(&call.input),
        _ => Play::text(&call.tool_results.join(", ")),
    }
}

impl World {
    async fn new(scratch: &Scratch) -> Self {
        Self::with_model(scratch, clerk).await
    }

    /// With the agent `clerk`, whose tool `refund` is supervised.
    async fn with_model(scratch: &Scratch, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let (now, tries) = (Arc::new(AtomicI64::new(START)), AtomicI64::new(0));
        let pages = PageServer::start(move |request| {
            (
                if request.path == "/busy" && tries.fetch_add(1, SeqCst) == 0 { 503 } else { 200 },
                "paid".into(),
            )
        });
        let (time, model) = (now.clone(), ModelServer::start(script));
        let clock = Clock::new(move || Clock::timestamp(time.load(SeqCst)));
        let api = Api::start_allowing(scratch, Options::default(), clock, vec![pages.address()]).await;
        api.connect(&model).await;
        api.apply(&format!(
            "{{kind: tool, name: refund, type: http, description: Refunds., method: POST, url: '{}/refund',
               parameters: {{fields: {{order: string}}}}, supervised: true}}\n---
{{kind: agent, name: clerk, model: mock/m, instructions: Help., tools: [refund]}}",
            pages.url()
        ))
        .await;
        Self { api, model, pages, now }
    }

    fn pass(&self, minutes: i64) {
        self.now.fetch_add(minutes * 60_000, SeqCst);
        self.api.app.worker.wake();
    }

    /// The conversation, once it waits or has ended.
    async fn start(&self, mut request: Value) -> Value {
        request.as_object_mut().unwrap().entry("agent").or_insert("clerk".into());
        self.settled(&self.api.post("/background/conversations", request).await.ok()["conversation_id"]).await
    }

    async fn settled(&self, id: &Value) -> Value {
        self.api.get(&format!("/conversations/{}?wait=60s", id.as_str().unwrap())).await.ok()
    }

    async fn say(&self, conversation: &Value, text: &str) -> Value {
        self.api.post(&format!("{}/messages", path(conversation)), json!({"text": text})).await.ok();
        self.settled(&conversation["id"]).await
    }

    async fn respond(&self, conversation: &Value, response: Value) -> Value {
        self.api.post(&format!("{}/respond", plan(conversation)), response).await.ok();
        self.settled(&conversation["id"]).await
    }

    /// Oldest first.
    async fn titles(&self, query: &str) -> Vec<String> {
        let page = self.api.get(&format!("/conversations?limit=1000&{query}")).await.ok();
        page["items"]
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .map(|it| it["title"].as_str().unwrap().into())
            .collect()
    }

    /// The catalog `tickets`, with the columns `text` and `status`.
    async fn tickets(&self) {
        let fields = ["id", "text", "status"].map(|name| json!({"name": name, "type": "string"}));
        let catalog = json!({"name": "tickets", "description": "Sample", "fields": fields});
        self.api.braze(Method::POST, "/catalogs", json!({"catalogs": [catalog]})).await.ok();
    }

    async fn ticket(&self, id: &str, status: &str) {
        let values = json!({"id": id, "text": format!("text of {id}"), "status": status});
        self.api.post("/catalogs/tickets/items", json!({"values": values})).await.ok();
    }

    /// The requests to `path`, once there are `count` of them.
    async fn received(&self, path: &str, count: usize) -> Vec<PageRequest> {
        let all = || Vec::from_iter(self.pages.requests().into_iter().filter(|request| request.path == path));
        self.api.until("/languages", |_| all().len() >= count).await;
        all()
    }
}

fn path(conversation: &Value) -> String {
    format!("/conversations/{}", conversation["id"].as_str().unwrap())
}

fn plan(conversation: &Value) -> String {
    format!("/runs/{}", conversation["run_id"].as_str().unwrap())
}

/// Each message as `KIND: TEXT`.
fn transcript(conversation: &Value) -> Vec<String> {
    let line = |message: &Value| {
        format!("{}: {}", message["kind"].as_str().unwrap(), message["text"].as_str().unwrap())
    };
    conversation["messages"].as_array().unwrap().iter().map(line).collect()
}
