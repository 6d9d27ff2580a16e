//! Knowledge sources, on a mock provider whose vectors say which of a few topics a text is about.

mod catalogs;
mod documents;

use std::{
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use errand_store::Clock;
use errand_testkit::{PageServer, database::Scratch};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, send};

const TOPICS: [&[&str]; 3] =
    [&["return", "refund", "money back"], &["ship", "parcel", "arrive"], &["wash", "clean"]];

struct Library {
    api: Api,
    provider: PageServer,
    is_down: Arc<AtomicBool>,
}

impl Deref for Library {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

fn inputs(body: &str) -> Vec<String> {
    serde_json::from_value(serde_json::from_str::<Value>(body).unwrap()["input"].take()).unwrap()
}

impl Library {
    async fn start(scratch: &Scratch) -> Self {
        Self::start_with(scratch, Clock::default()).await
    }

    async fn start_with(scratch: &Scratch, clock: Clock) -> Self {
        let is_down = Arc::new(AtomicBool::new(false));
        let down = is_down.clone();
        let provider = PageServer::start(move |request| {
            if down.load(SeqCst) {
                return (500, "out of order".into());
            }
            let embed = |text: &String| {
                let about =
                    |words: &[&str]| f32::from(words.iter().any(|word| text.to_lowercase().contains(word)));
                json!({"embedding": TOPICS.map(about).into_iter().chain([0.1]).collect::<Vec<_>>()})
            };
            (200, json!({"data": inputs(&request.body).iter().map(embed).collect::<Vec<_>>()}).to_string())
        });
        let api = Api::start_with(scratch, Default::default(), clock).await;
        api.apply(&format!(
            "{{kind: provider, name: vectors, type: openai-compatible, base_url: '{}'}}\n---\n\
             {{kind: workspace, name: default, embedding: vectors/m}}",
            provider.url()
        ))
        .await;
        Self { api, provider, is_down }
    }

    async fn import(&self, csv: &str, settings: Value) {
        let sent =
            send(self.request(Method::POST, "/catalogs/faq/imports?file=faq.csv").body(csv.to_owned()))
                .await
                .ok();
        let path = format!("/catalogs/faq/imports/{}", sent["id"].as_str().unwrap());
        self.put(&format!("{path}/settings"), settings).await.ok();
        self.until(&path, |import| import["state"] == "ready").await;
        self.post(&format!("{path}/commit"), json!({})).await.ok();
        self.until(&path, |import| import["state"] == "done").await;
    }

    async fn in_state(&self, state: &str) -> Value {
        self.until("/knowledge/help", |source| source["state"] == state).await
    }

    async fn search(&self, search: Value) -> Value {
        self.post("/knowledge/help/search", search).await.ok()
    }

    async fn ids(&self, search: Value) -> Vec<String> {
        let found = self.search(search).await;
        found["results"].as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap().into()).collect()
    }

    async fn best(&self, query: &str) -> String {
        self.ids(json!({"query": query})).await.remove(0)
    }

    /// Every text that the provider has been sent.
    fn embedded(&self) -> Vec<String> {
        self.provider.requests().iter().flat_map(|request| inputs(&request.body)).collect()
    }
}
