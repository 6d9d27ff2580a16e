//! Retention, dropped payloads, and exporting and erasing a person, on a clock that stands still until it is moved.
//! Every word of the person's starts with `zq-`, so that a search of the whole database finds what is left of them.

mod dropping;
mod erasure;
mod retention;

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Call, FakeTwilio, Latch, ModelServer, PageServer, Play, database::Scratch};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

use crate::harness::{Api, send};

/// 2027-01-05T12:00:00Z.
const START: i64 = 1_799_150_400_000;
const DAY: i64 = 24 * 60;
const MARK: &str = "zq-";
const PHONE: &str = "+12025550142";
const ORIGIN: &str = "https://shop.example";

const BASICS: &str = "
{kind: tool, name: look, type: http, description: Looks., method: POST, url: 'PAGES/look', parameters: {fields: {objective: string}}}
---
{kind: agent, name: echo, model: mock/m, instructions: Repeat it.}
---
{kind: agent, name: looker, model: mock/m, instructions: Use look, tools: [look]}
---
{kind: agent, name: lead, model: mock/m, instructions: Use looker, team: [looker]}
---
{kind: agent, name: asker, model: mock/m, instructions: Use ask_user}
---
{kind: channel, name: out, type: sandbox, medium: webhook}
---
{kind: channel, name: sms, type: twilio, TWILIO, from: '+15005550006', agent: looker}
---
{kind: channel, name: site, type: web, agent: echo, origins: ['https://shop.example'], secret: a-sample-secret-of-some-length}
";

struct World {
    api: Api,
    model: ModelServer,
    /// Stands for every other system, and answers with the request's path and body.
    pages: PageServer,
    twilio: FakeTwilio,
    /// While it is shut, the model holds its replies to any input that says `slow`.
    latch: Latch,
    now: Arc<AtomicI64>,
}

/// It first calls any tool that its instructions start by naming, and then repeats what it was given. As a judge,
/// it fails any text that promises.
fn parrot(call: &Call) -> Play {
    if let Some((_, text)) = call.input.rsplit_once("\ntext: ").filter(|_| call.input.starts_with("rule: ")) {
        let (line, verdict) =
            text.lines().find(|line| line.contains("promise")).map_or(("", "pass"), |line| (line, "fail"));
        return Play::json(
            json!({"evidence": line, "reason": format!("It says: {line}"), "verdict": verdict, "fix": ""}),
        );
    }
    let tool = call.instructions.strip_prefix("Use ").and_then(|rest| rest.split_whitespace().next());
    match (tool, call.body["messages"].as_array().unwrap().last().unwrap()["role"] == "tool") {
        (_, true) => Play::text(&format!("Found {}", call.tool_results.last().unwrap())),
        (Some("ask_user"), _) => {
            Play::tool_call("ask_user", json!({"question": format!("Why {}?", call.input)}))
        }
        (Some(tool), _) => Play::tool_call(tool, json!({"objective": call.input})),
        _ if call.input.contains("refuse") => Play::bad_request(&call.input),
        _ => Play::text(&format!("Re: {}", call.input)),
    }
}

impl World {
    async fn new(scratch: &Scratch) -> Self {
        let (now, latch) = (Arc::new(AtomicI64::new(START)), Latch::default());
        let held = latch.clone();
        let model = ModelServer::start(move |call| {
            if call.input.contains("slow") { parrot(call).behind(&held) } else { parrot(call) }
        });
        let pages = PageServer::start(|request| (200, format!("{} {}", request.path, request.body)));
        let api = node(scratch, &now, &pages).await;
        api.connect(&model).await;
        let world = Self { api, model, pages, twilio: FakeTwilio::start(|_| None), latch, now };
        world.apply(BASICS).await;
        world
    }

    /// In `yaml`, PAGES stands for that server's address.
    async fn apply(&self, yaml: &str) {
        let (account, token, url) = (FakeTwilio::ACCOUNT, FakeTwilio::TOKEN, self.twilio.url());
        let twilio = format!("account_sid: {account}, auth_token: {token}, base_url: '{url}'");
        self.api.apply(&yaml.replace("PAGES", &self.pages.url()).replace("TWILIO", &twilio)).await;
    }

    async fn count(&self, rows: &str) -> i64 {
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows}")));
        query.fetch_one(self.api.app.db().reader()).await.unwrap()
    }

    async fn until(&self, holds: impl AsyncFn() -> bool) {
        let start = std::time::Instant::now();
        while !holds().await {
            assert!(start.elapsed().as_secs() < 60, "it did not come about");
            self.api.app.worker.wake();
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    }

    /// Waits until no job is due, the clean-ups among them.
    async fn settle(&self) {
        self.until(async || self.count(&format!("jobs WHERE due <= {}", self.now.load(SeqCst))).await == 0)
            .await;
    }

    async fn pass(&self, minutes: i64) {
        self.settle().await;
        self.now.fetch_add(minutes * 60_000, SeqCst);
        self.settle().await;
    }

    async fn invoke(&self, agent: &str, text: &str, subject: Option<&str>) -> Value {
        self.api
            .post(&format!("/agents/{agent}/invoke"), json!({"input": {"text": text}, "subject": subject}))
            .await
            .ok()
    }

    /// The ids of a background conversation and its run, once that waits or has ended.
    async fn ask(&self, agent: &str, objective: &str, mut more: Value) -> (String, String) {
        (more["agent"], more["objective"], more["mode"]) =
            (agent.into(), objective.into(), "interactive".into());
        let started = self.api.post("/background/conversations", more).await.ok();
        self.settle().await;
        (id(&started["conversation_id"]), id(&started["run_id"]))
    }

    async fn does(&self, who: &str, event: &str, text: &str) {
        self.api
            .record(json!({"events": [{"external_id": who, "name": event, "properties": {"text": text}}]}))
            .await;
    }

    async fn text(&self, body: &str) {
        let url = format!("{}/channels/sms", self.api.url);
        let sid = format!("SM{}", fastrand::u64(..));
        let (signature, body) =
            FakeTwilio::webhook(&url, &[("MessageSid", &sid), ("From", PHONE), ("Body", body)]);
        send(self.api.client.post(url).header("x-twilio-signature", signature).body(body)).await.ok();
    }

    async fn widget(&self, session: Option<&str>, path: &str, body: Value) -> Value {
        let mut request =
            self.api.client.post(format!("{}/web_chat/site/{path}", self.api.url)).header("origin", ORIGIN);
        if let Some(session) = session {
            request = request.header("x-errand-session", session);
        }
        send(request.json(&body)).await.ok()
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        self.api.get(path).await.ok()["items"].as_array().unwrap().clone()
    }

    async fn erase(&self, external_id: &str) {
        self.api.braze(Method::POST, "/users/delete", json!({"external_ids": [external_id]})).await.ok();
    }

    /// Each `table.column` that holds `text` anywhere.
    async fn places_of(&self, text: &str) -> BTreeSet<String> {
        self.search(text).await.into_iter().map(|(place, _)| place).collect()
    }

    /// The same, each with the value that holds it. The database's own catalog names the columns.
    async fn search(&self, text: &str) -> Vec<(String, String)> {
        let db = self.api.app.db();
        let columns = db.pick(
            "SELECT t.name, c.name, c.type FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'",
            "SELECT table_name::text, column_name::text, data_type::text FROM information_schema.columns
             WHERE table_schema = current_schema()",
        );
        let columns: Vec<(String, String, String)> =
            sqlx::query_as(columns).fetch_all(db.reader()).await.unwrap();
        assert!(columns.len() > 300);
        let mut places = Vec::new();
        for some in columns.chunks(100) {
            let search = |(table, column, kind): &(String, String, String)| {
                let value = if kind == "bytea" {
                    format!("encode(\"{column}\", 'escape')")
                } else {
                    format!("CAST(\"{column}\" AS TEXT)")
                };
                format!(
                    "SELECT CAST('{table}.{column}' AS TEXT), {value} FROM \"{table}\" WHERE LOWER({value}) LIKE '%{text}%'"
                )
            };
            let sql = some.iter().map(search).collect::<Vec<_>>().join(" UNION ");
            places.extend(
                sqlx::query_as::<_, (String, String)>(AssertSqlSafe(sql))
                    .fetch_all(db.reader())
                    .await
                    .unwrap(),
            );
        }
        places
    }

    async fn assert_nowhere(&self, text: &str) {
        assert_eq!(self.places_of(text).await, BTreeSet::new(), "{text}");
    }
}

async fn node(scratch: &Scratch, now: &Arc<AtomicI64>, pages: &PageServer) -> Api {
    let now = now.clone();
    let clock = Clock::new(move || Clock::timestamp(now.load(SeqCst)));
    Api::start_allowing(scratch, Options::default(), clock, vec![pages.address()]).await
}

fn id(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
