//! The web chat's public routes, as the widget calls them.

mod chatting;
mod codes;
mod limits;
mod origins;
mod sessions;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use errand_people::{Change, ProfileId, Who};
use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{ModelServer, Play, database::Scratch};
use jiff::{SignedDuration, Timestamp};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::harness::{Answer, Api, send};

const ORIGIN: &str = "https://shop.example";
const SECRET: &str = "secret: a-sample-secret-of-some-length";
/// For `ada` and `bob`, until an hour after the shop opens. Made with Python's `hmac`.
const ADAS_TOKEN: &str = "1799154000.5d09cf09aeafd743312d5324cf2b9c867f475efce1ede521ee937e68d17f57d4";
const BOBS_TOKEN: &str = "1799154000.94f37721964dceef91fe2a26f0d57d9c16944d71fe48474af0209fada2464e7e";

fn channel(name: &str, more: &str) -> String {
    format!("{{kind: channel, name: {name}, type: web, agent: concierge, origins: ['{ORIGIN}'], {more}}}")
}

/// A server with the web channel `site`, and two customers. Its clock stands still until time is made to pass.
struct Shop {
    api: Api,
    model: ModelServer,
    ada: ProfileId,
    bob: ProfileId,
    now: Arc<Mutex<Timestamp>>,
}

impl Shop {
    async fn open(scratch: &Scratch) -> Self {
        Self::open_with(scratch, Options::default(), || Play::text("At your service.")).await
    }

    async fn open_with(
        scratch: &Scratch,
        options: Options,
        play: impl Fn() -> Play + Send + Sync + 'static,
    ) -> Self {
        let now = Arc::new(Mutex::new("2027-01-05T12:00Z".parse().unwrap()));
        let shared = now.clone();
        let api = Api::start_with(scratch, options, Clock::new(move || *shared.lock().unwrap())).await;
        let model = ModelServer::start(move |_| play());
        api.connect(&model).await;
        let definitions = [
            "{kind: agent, name: concierge, model: mock/m, instructions: Help.}",
            "{kind: channel, name: mail, type: sandbox}",
            &channel("site", &format!("{SECRET}, codes_by: mail")),
        ];
        api.apply(&definitions.join("\n---\n")).await;
        let ada = set(&api, "ada", json!({"first_name": "Ada", "email": "Ada@example.com"})).await;
        let bob = set(&api, "bob", json!({"email": "bob@example.com", "phone": "+15005550001"})).await;
        Self { api, model, ada, bob, now }
    }

    fn pass(&self, minutes: i64) {
        *self.now.lock().unwrap() += SignedDuration::from_mins(minutes);
    }

    /// A request from the shop's page, to `/web_chat/` + `path`.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.api.client.request(method, format!("{}/web_chat/{path}", self.api.url)).header("origin", ORIGIN)
    }

    fn within(&self, session: &str, method: Method, path: &str) -> RequestBuilder {
        self.request(method, path).header("x-errand-session", session)
    }

    async fn knock(&self, proof: Value) -> Answer {
        send(self.request(Method::POST, "site/sessions").json(&proof)).await
    }

    async fn stranger(&self) -> String {
        session_of(self.knock(json!({})).await)
    }

    async fn customer(&self, external_id: &str, token: &str) -> String {
        session_of(self.knock(json!({"external_id": external_id, "token": token})).await)
    }

    async fn say(&self, session: &str, text: &str) -> Answer {
        send(self.within(session, Method::POST, "site/messages").json(&json!({"text": text}))).await
    }

    async fn holds(&self, session: &str) -> bool {
        let status = self.within(session, Method::GET, "site/events").send().await.unwrap().status().as_u16();
        assert!([200, 401].contains(&status), "{status}");
        status == 200
    }

    async fn follow(&self, session: &str, query: &str) -> Stream {
        let response =
            self.within(session, Method::GET, &format!("site/events{query}")).send().await.unwrap();
        Stream { response: response.error_for_status().unwrap(), unread: Vec::new() }
    }

    /// What the customer has written, as a new stream tells it.
    async fn written(&self, session: &str) -> Vec<Value> {
        let history = self.follow(session, "").await.history().await;
        history.iter().filter(|line| line["role"] == "customer").map(|line| line["text"].clone()).collect()
    }

    async fn rows(&self, table: &str) -> i64 {
        let sql = sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}"));
        sqlx::query_scalar(sql).fetch_one(self.api.app.db().reader()).await.unwrap()
    }
}

/// Creates or changes a person.
async fn set(api: &Api, external_id: &str, attributes: Value) -> ProfileId {
    let who = Who::External { id: external_id.into(), create: true };
    let change = Change::Attributes(serde_json::from_value(attributes).unwrap());
    api.app.engine.people.apply(vec![(who, change)]).await.unwrap().remove(0).unwrap()
}

#[track_caller]
fn session_of(answer: Answer) -> String {
    answer.ok()["session"].as_str().unwrap().into()
}

struct Stream {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Stream {
    /// An event's name and data, or `None` at the end.
    async fn next(&mut self) -> Option<(String, Value)> {
        let read = async {
            loop {
                let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                    self.unread.extend(self.response.chunk().await.unwrap()?);
                    continue;
                };
                let block = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
                let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
                if let (Some(event), Some(data)) = (field("event: "), field("data: ")) {
                    return Some((event.to_owned(), serde_json::from_str(data).unwrap()));
                }
            }
        };
        tokio::time::timeout(Duration::from_secs(60), read).await.unwrap()
    }

    /// The next event of this name that fits.
    async fn until(&mut self, name: &str, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            let (event, data) = self.next().await.unwrap();
            if event == name && fits(&data) {
                return data;
            }
        }
    }

    /// The lines before the first status.
    async fn history(&mut self) -> Vec<Value> {
        let mut lines = Vec::new();
        loop {
            match self.next().await.unwrap() {
                (event, line) if event == "line" => lines.push(line),
                (event, _) if event == "status" => return lines,
                _ => {}
            }
        }
    }
}
