//! Standards, and the guards of agents.

mod checks;
mod guards;
mod judging;
mod launching;
mod samples;

use errand_testkit::{Call, ModelServer, Play, database::Scratch};
use serde_json::{Value, json};

use crate::harness::{Answer, Api};

const BASICS: &str = "
{kind: channel, name: mail, type: sandbox}
---
{kind: channel, name: mail2, type: sandbox}
---
{kind: channel, name: text, type: sandbox, medium: sms}
---
{kind: channel, name: push, type: sandbox, medium: push}
---
{kind: channel, name: out, type: sandbox, medium: webhook}
---
{kind: brand, name: shop, forbidden_words: [cheap]}
---
{kind: content_block, name: foot, content: '<a href=\"{{ unsubscribe_url }}\">Leave</a>'}
---
{kind: agent, name: mood, model: mock/m, instructions: Feel., output: {fields: {tone: {enum: [glad, sad]}}}, fallback: {tone: glad}}
---
{kind: agent, name: scarce, model: mock/m, instructions: Feel., output: {fields: {tone: {enum: [glad, sad]}}}, fallback: {tone: glad}, limits: {daily_runs: 1}}
---
{kind: agent, name: pitch, model: mock/m, instructions: Sell., output: {fields: {line: string}}}
";

/// Its journey is called `j`.
struct Shop {
    api: Api,
    model: ModelServer,
}

fn is_judge(call: &Call) -> bool {
    call.input.starts_with("rule: ")
}

/// Fails a text that promises, and cannot tell about one that says perhaps.
fn judge(call: &Call) -> Play {
    let text = call.input.rsplit_once("\ntext: ").unwrap().1;
    let line = |word| text.lines().find(|line| line.contains(word));
    let (verdict, evidence) = match (line("promise"), line("perhaps")) {
        (Some(line), _) => ("fail", line.trim()),
        (_, Some(_)) => ("unsure", ""),
        _ => ("pass", ""),
    };
    Play::json(
        json!({"evidence": evidence, "reason": format!("It says: {evidence}"), "verdict": verdict, "fix": "Do not."}),
    )
}

impl Shop {
    async fn new(scratch: &Scratch) -> Self {
        Self::with_model(scratch, judge).await
    }

    async fn with_model(scratch: &Scratch, script: impl Fn(&Call) -> Play + Send + Sync + 'static) -> Self {
        let (api, model) = (Api::start(scratch).await, ModelServer::start(script));
        api.connect(&model).await;
        api.apply(BASICS).await;
        Self { api, model }
    }

    async fn try_apply(&self, yaml: &str) -> Answer {
        self.api.post("/definitions/apply", json!({"yaml": yaml})).await
    }

    async fn check(&self) -> Value {
        self.api.post("/journeys/j/check", json!({})).await.ok()
    }

    async fn evaluate(&self) -> Value {
        self.api.post("/journeys/j/evaluations", json!({})).await.ok()
    }

    async fn people(&self, people: Value) {
        self.api.record(json!({"attributes": people})).await;
    }
}

/// It starts on the event `go`, and has a webhook message for each step's id and body.
fn journey(state: &str, messages: &[(&str, &str)]) -> String {
    let step =
        |(id, body): &(&str, &str)| json!({"id": id, "type": "message", "channel": "out", "body": body});
    let (entry, steps) = (json!({"type": "event", "event": "go"}), Vec::from_iter(messages.iter().map(step)));
    json!({"kind": "journey", "name": "j", "state": state, "entry": entry, "steps": steps}).to_string()
}

/// Each Fail and Warning, as `rule at step`, sorted.
fn broken(report: &Value) -> Vec<String> {
    let results = report["results"].as_array().unwrap().iter();
    let broken = results.filter(|result| result["status"] == "fail" || result["status"] == "warning");
    let place =
        |result: &Value| result["step"].as_str().map(|step| format!(" at {step}")).unwrap_or_default();
    let mut broken: Vec<_> =
        broken.map(|result| format!("{}{}", result["rule"].as_str().unwrap(), place(result))).collect();
    broken.sort();
    broken
}

/// The worst of a rule's results.
#[track_caller]
fn result<'r>(report: &'r Value, rule: &str) -> &'r Value {
    report["results"].as_array().unwrap().iter().find(|result| result["rule"] == rule).unwrap()
}

const NOTHING: [&str; 0] = [];
