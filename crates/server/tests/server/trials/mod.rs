//! Test sets, tests and simulations.

mod cases;
mod comparing;
mod publishing;
mod simulations;

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, ModelServer, PageServer, Play, database::Scratch};
use serde_json::{Value, json};

use crate::harness::Api;

/// [`moods`] plays it.
const MOOD: &str =
    "{kind: agent, name: mood, model: mock/m, instructions: Judge it., inputs: {text: required},
    output: {fields: {mood: {type: string, enum: [good, bad]}}}, fallback: {mood: good}}";

struct World {
    api: Api,
    model: ModelServer,
    /// What tools call.
    shop: PageServer,
}

/// Only the word "awful" is bad, unless the instructions say "sour": then "not" is too.
fn moods(call: &Call) -> Play {
    let is_bad =
        call.input.contains("awful") || (call.instructions.contains("sour") && call.input.contains("not"));
    match () {
        () if call.input.contains("garble") || call.messages.len() > 1 => Play::text("no JSON"),
        () if call.input.contains("outage") => Play::server_error(),
        () => Play::json(json!({"mood": if is_bad { "bad" } else { "good" }})),
    }
}

/// The judge's answer, if the call is the judge's: a rule holds if the text has the rule's last word.
fn judge(call: &Call) -> Option<Play> {
    let rule = call.input.strip_prefix("rule: ")?.lines().next()?;
    let (word, text) = (rule.split(' ').next_back()?, call.input.split_once("\ntext: ")?.1);
    let verdict = match word {
        "unsure" | "not_applicable" => word,
        "broken" => return Some(Play::server_error()),
        _ if text.contains(word) => "pass",
        _ => "fail",
    };
    Some(Play::json(
        json!({"evidence": "", "reason": format!("Looked for {word}."), "verdict": verdict, "fix": ""}),
    ))
}

/// One part of each item.
fn each(items: &Value, pointer: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

impl World {
    async fn new(
        scratch: &Scratch,
        yaml: &str,
        script: impl Fn(&Call) -> Play + Send + Sync + 'static,
    ) -> Self {
        let model = ModelServer::start(move |call| judge(call).unwrap_or_else(|| script(call)));
        let shop = PageServer::start(|_| (200, "from the shop".into()));
        let api =
            Api::start_allowing(scratch, Options::default(), Clock::default(), vec![shop.address()]).await;
        api.connect(&model).await;
        api.apply(&yaml.replace("SHOP", &shop.url())).await;
        Self { api, model, shop }
    }

    /// The address of a new test of the set `s`.
    async fn start(&self, request: Value) -> String {
        format!("/tests/{}", self.api.post("/test-sets/s/tests", request).await.ok()["id"].as_str().unwrap())
    }

    /// The same, once it has ended.
    async fn test(&self, request: Value) -> String {
        let test = self.start(request).await;
        assert_eq!(self.api.get(&format!("{test}?wait=60s")).await.ok()["state"], "done");
        test
    }

    async fn results(&self, test: &str, query: &str) -> Value {
        self.api.get(&format!("{test}/results?{query}")).await.ok()["items"].take()
    }

    /// Saves a draft of the agent `mood` with one key changed.
    async fn draft(&self, key: &str, value: Value) {
        let mut body = self.api.get("/definitions/agent/mood/versions").await.ok()["items"][0]["body"].take();
        body[key] = value;
        self.api.put("/definitions/agent/mood", json!({"body": body})).await.ok();
    }
}
