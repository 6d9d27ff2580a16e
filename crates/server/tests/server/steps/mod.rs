//! Runs of several steps: tools, people and teams.

mod calls;
mod people;
mod teams;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::SeqCst},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, ModelServer, PageServer, Play, database::Scratch};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::Api;

const TOOLS: &str = "
{kind: tool, name: look, type: http, description: Finds an order., method: GET, url: 'SHOP/look', parameters: {fields: {order: string}}}
---
{kind: tool, name: ship, type: http, description: Ships an order., method: POST, url: 'SHOP/ship', parameters: {fields: {order: string}}}
---
{kind: tool, name: refund, type: http, description: Refunds an order., method: POST, url: 'SHOP/refund', parameters: {fields: {order: string}}, supervised: true}
";

/// The agent `a` has the tools `look`, `ship` and the supervised `refund`, which call a shop.
struct Desk {
    api: Api,
    model: ModelServer,
    shop: PageServer,
    /// How far the clock has been put forward.
    skipped: Arc<AtomicI64>,
}

fn order(id: &str) -> Value {
    json!({"order": id})
}

/// Makes these moves in turn, and then answers with what the last one gave.
fn moves(all: Vec<Play>) -> impl Fn(&Call) -> Play + Send + Sync + 'static {
    move |call| {
        all.get(call.number)
            .cloned()
            .unwrap_or_else(|| Play::text(call.tool_results.last().map_or("Done.", |it| it)))
    }
}

impl Desk {
    async fn new(scratch: &Scratch, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let shop = PageServer::start(|request| match &request.path {
            path if path.contains("lost") => (404, "no such order".into()),
            path if path.contains("long") => (200, "é".repeat(30_000)),
            _ => (200, "fine".into()),
        });
        Self::with_shop(scratch, shop, script).await
    }

    async fn with_shop(
        scratch: &Scratch,
        shop: PageServer,
        script: impl Fn(&Call) -> Play + Send + Sync + 'static,
    ) -> Self {
        let skipped = Arc::new(AtomicI64::new(0));
        let shared = skipped.clone();
        let clock =
            Clock::new(move || Clock::timestamp(Timestamp::now().as_millisecond() + shared.load(SeqCst)));
        let api = Api::start_allowing(scratch, Options::default(), clock, vec![shop.address()]).await;
        let desk = Self { api, model: ModelServer::start(script), shop, skipped };
        desk.api.connect(&desk.model).await;
        desk.api.apply(&TOOLS.replace("SHOP", &desk.shop.url())).await;
        desk.agent("a", "tools: [look, ship, refund]").await;
        desk
    }

    async fn agent(&self, name: &str, more: &str) {
        self.api
            .apply(&format!(
                "{{kind: agent, name: {name}, model: mock/m, instructions: You are {name}., {more}}}"
            ))
            .await;
    }

    async fn invoke(&self) -> Value {
        self.api.post("/agents/a/invoke", json!({"input": {"text": "Help."}})).await.ok()
    }

    /// The run, once it waits or has ended.
    async fn start(&self, mode: &str) -> Value {
        let request = json!({"agent": "a", "objective": "Help.", "mode": mode});
        self.settled(&self.api.post("/background/conversations", request).await.ok()["run_id"]).await
    }

    async fn settled(&self, id: &Value) -> Value {
        self.api.get(&format!("/runs/{}?wait=60s", id.as_str().unwrap())).await.ok()
    }

    async fn respond(&self, run: &Value, response: Value) -> Value {
        self.api.post(&path(run, "/respond"), response).await.ok();
        self.settled(&run["id"]).await
    }

    fn hits(&self) -> Vec<String> {
        self.shop
            .requests()
            .iter()
            .map(|request| format!("{} {}", request.path, request.body).trim().into())
            .collect()
    }

    async fn events(&self, run: &Value) -> Vec<Value> {
        self.api.get(&path(run, "/events")).await.ok()["items"].as_array().unwrap().clone()
    }
}

fn path(run: &Value, more: &str) -> String {
    format!("/runs/{}{more}", run["id"].as_str().unwrap())
}

#[track_caller]
fn assert_failed(run: &Value, reason: &str, naming: &str) {
    assert!(
        run["state"] == "failed"
            && run["reason"] == reason
            && run["message"].as_str().unwrap().contains(naming),
        "{run:#}"
    );
}
