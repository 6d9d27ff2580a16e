//! Chats with customers, by text message, on a clock that stands still until it is moved.

mod handoff;
mod locks;
mod mishaps;
mod privacy;
mod restored;
mod stream;
mod texts;
mod workflows;

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{
    Call, FakeTwilio, Latch, ModelServer, PageServer, Play, database::Scratch, on_both_databases,
};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, send};

/// 2027-01-05T12:00:00Z, a Tuesday.
const START: i64 = 1_799_150_400_000;
const PUBLIC: &str = "https://errand.example";
const ADA: &str = "+12025550101";
const BOB: &str = "+12025550102";
const STRANGER: &str = "+12025550199";
const DISCLOSURE: &str = "You are chatting with an AI assistant.\n\n";

struct Shop {
    api: Api,
    model: ModelServer,
    twilio: FakeTwilio,
    /// Stands for every other system, and answers with the request's path and body.
    pages: PageServer,
    /// While it is shut, the model holds its replies.
    latch: Latch,
    now: Arc<AtomicI64>,
    sids: AtomicI64,
}

/// It does whatever the customer says. `please call NAME JSON; NAME JSON` has it make those calls, a step each, and answer
/// with the last result.
fn pushover(call: &Call) -> Play {
    let messages = call.body["messages"].as_array().unwrap();
    let steps =
        messages.iter().rev().take_while(|it| it["role"] != "user").filter(|it| it["role"] == "tool").count();
    match call
        .input
        .lines()
        .last()
        .unwrap()
        .strip_prefix("please call ")
        .map(|calls| calls.split("; ").nth(steps))
    {
        Some(Some(next)) => Play::tool_calls(next.split(" & ").map(|call| {
            let (name, arguments) = call.split_once(' ').unwrap_or((call, "{}"));
            (name, serde_json::from_str(arguments).unwrap())
        })),
        Some(None) => Play::text(call.tool_results.last().unwrap()),
        None if call.input == "break" => Play::bad_key(),
        None if call.input == "choose" => Play::text("Which?\n[[Cancel it|Keep it]]"),
        None if call.input == "ramble" => Play::text(&"All is well here. ".repeat(120)),
        None => Play::text(&format!("Re: {}", call.input)),
    }
}

fn refusal(form: &std::collections::BTreeMap<String, String>) -> Option<(u16, u32)> {
    let has = |word| form.get("Body").is_some_and(|body| body.contains(word));
    has("Busyday").then_some((503, 20503)).or(has("Refused").then_some((400, 30007)))
}

impl Shop {
    /// With the channels `sms` and `whatsapp`, on which `concierge` answers, and with Ada and Bob. In `yaml`, PAGES
    /// stands for that server's address.
    async fn open(scratch: &Scratch, tools: &str, yaml: &str) -> Self {
        Self::open_at(
            scratch,
            tools,
            yaml,
            PageServer::start(|request| (200, format!("{} {}", request.path, request.body))),
        )
        .await
    }

    async fn open_at(scratch: &Scratch, tools: &str, yaml: &str, pages: PageServer) -> Self {
        let (now, latch) = (Arc::new(AtomicI64::new(START)), Latch::default());
        let (time, held) = (now.clone(), latch.clone());
        let (model, twilio) =
            (ModelServer::start(move |call| pushover(call).behind(&held)), FakeTwilio::start(refusal));
        let options = Options { public_url: Some(PUBLIC.parse().unwrap()), ..Options::default() };
        let clock = Clock::new(move || Clock::timestamp(time.load(SeqCst)));
        let api = Api::start_allowing(scratch, options, clock, vec![pages.address()]).await;
        api.connect(&model).await;
        let (account, token, url) = (FakeTwilio::ACCOUNT, FakeTwilio::TOKEN, twilio.url());
        let channel = format!(
            "kind: channel, type: twilio, account_sid: {account}, auth_token: {token}, base_url: '{url}'"
        );
        api.apply(&format!(
            "{{kind: agent, name: concierge, model: mock/m, instructions: 'Help {{{{ first_name | default: \"them\" }}}}.', tools: [{tools}]}}\n---
{{{channel}, name: sms, from: '+15005550006', agent: concierge, help: Sample Shop}}\n---
{{{channel}, name: whatsapp, from: 'whatsapp:+15005550006', agent: concierge}}\n---\n{}",
            yaml.replace("PAGES", &pages.url())
        ))
        .await;
        let people = [("ada", "Ada", ADA), ("bob", "Bob", BOB)].map(|(id, name, phone)| {
            json!({"external_id": id, "first_name": name, "phone": phone, "email": format!("{id}@example.com")})
        });
        api.braze(Method::POST, "/users/track", json!({"attributes": people})).await.ok();
        Self { api, model, twilio, pages, latch, now, sids: AtomicI64::new(0) }
    }

    fn pass(&self, minutes: i64) {
        self.now.fetch_add(minutes * 60_000, SeqCst);
        self.api.app.worker.wake();
    }

    /// Posts what Twilio would, and returns the TwiML.
    async fn webhook(&self, sid: &str, from: &str, body: &str, more: &[(&str, &str)]) -> String {
        let path = if from.starts_with("whatsapp:") { "/channels/whatsapp" } else { "/channels/sms" };
        let fields = [&[("MessageSid", sid), ("From", from), ("Body", body)], more].concat();
        let (signature, body) = FakeTwilio::webhook(&format!("{PUBLIC}{path}"), &fields);
        let request =
            self.api.client.post(format!("{}{path}", self.api.url)).header("x-twilio-signature", signature);
        let answer = send(request.body(body)).await;
        assert_eq!(answer.status, 200, "{}", answer.text());
        answer.text()
    }

    async fn text(&self, from: &str, body: &str) -> String {
        self.webhook(&format!("SM{}", self.sids.fetch_add(1, SeqCst)), from, body, &[]).await
    }

    async fn until(&self, holds: impl Fn() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < Duration::from_secs(60), "sent: {:#?}", self.twilio.messages());
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Waits until no job is due, and returns the bodies of all that has been sent.
    async fn sent(&self) -> Vec<String> {
        let start = Instant::now();
        loop {
            let due = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM jobs WHERE due <= $1")
                .bind(self.now.load(SeqCst));
            if due.fetch_one(self.api.app.db().reader()).await.unwrap() == 0 {
                return self
                    .twilio
                    .messages()
                    .iter()
                    .map(|form| form.get("Body").cloned().unwrap_or_default())
                    .collect();
            }
            assert!(start.elapsed() < Duration::from_secs(60), "sent: {:#?}", self.twilio.messages());
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// What comes back, without the disclosure.
    async fn ask(&self, from: &str, body: &str) -> String {
        let before = self.sent().await.len();
        self.text(from, body).await;
        self.sent().await[before..].join(" | ").replace(DISCLOSURE, "")
    }

    async fn list(&self, path: &str) -> Vec<Value> {
        self.api.get(path).await.ok()["items"].as_array().unwrap().clone()
    }

    /// The latest.
    async fn chat(&self) -> Value {
        self.api.get(&self.path().await).await.ok()
    }

    async fn path(&self) -> String {
        format!("/chats/{}", self.list("/chats").await[0]["id"].as_str().unwrap())
    }

    async fn act(&self, action: &str, body: Value) -> Value {
        self.api.post(&format!("{}/{action}", self.path().await), body).await.ok()
    }

    async fn count(&self, rows: &str) -> i64 {
        let query = sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {rows}")));
        query.fetch_one(self.api.app.db().reader()).await.unwrap()
    }
}

fn lines<'a>(chat: &'a Value, role: &str) -> Vec<&'a Value> {
    chat["lines"].as_array().unwrap().iter().filter(|line| line["role"] == role).collect()
}

const MOVE: &str =
    "{kind: tool, name: move_booking, type: http, method: POST, url: 'PAGES/move', confirm: true,
    parameters: {fields: {day: string, customer: string}}, pinned: {customer: external_id}}";
