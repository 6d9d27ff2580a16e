//! Catalogs: imports, items and agent fields.

mod churn;
mod controls;
mod fields;
mod imports;
mod items;
mod packs;

use std::ops::Deref;

use errand_testkit::{Latch, ModelServer, Play, database::Scratch};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Api, send};

const AGENTS: &str = "
kind: agent
name: shout
model: mock/m
instructions: Shout.
inputs: {text: required}
output: {fields: {loud: {type: string}, length: {type: integer}}}
fallback: {loud: FALLBACK, length: 0}
---
kind: agent
name: wrap
model: mock/m
instructions: Wrap.
inputs: {text: required}
";

/// A server with the catalog `shop`, and agents whose answers follow from their input.
pub struct Shop {
    api: Api,
    model: ModelServer,
    latch: Latch,
}

impl Deref for Shop {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Shop {
    async fn empty(scratch: &Scratch) -> Self {
        let (api, latch) = (Api::start(scratch).await, Latch::default());
        let held = latch.clone();
        let model = ModelServer::start(move |call| {
            let text = call.input.trim_start_matches("text: ");
            let loud = |input: &str| {
                let text = input.trim_start_matches("text: ");
                json!({"loud": text.to_uppercase(), "length": text.len()})
            };
            match &call.schema {
                _ if let Some(rows) = call.rows() => {
                    Play::answers(rows.iter().map(|(key, input)| (*key, loud(input))))
                }
                _ if text.contains("break") && !call.instructions.contains("Mended") => Play::refusal(),
                Some(_) => Play::json(loud(text)),
                None => Play::text(&format!("<{text}>")),
            }
            .behind(&held)
        });
        api.connect(&model).await;
        api.apply(AGENTS).await;
        Self { api, model, latch }
    }

    async fn with(scratch: &Scratch, csv: &str) -> Self {
        let shop = Self::empty(scratch).await;
        shop.import(csv, json!({})).await;
        shop
    }

    async fn send_file(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Answer {
        send(self.request(Method::POST, &format!("/catalogs/shop/imports?file={name}")).body(bytes.into()))
            .await
    }

    /// The import's address, and the import once the file is read.
    async fn review(&self, csv: &str, settings: Value) -> (String, Value) {
        let sent = self.send_file("shop.csv", csv).await.ok();
        let path = format!("/catalogs/shop/imports/{}", sent["id"].as_str().unwrap());
        if settings != json!({}) {
            self.put(&format!("{path}/settings"), settings).await.ok();
        }
        let import = self.until(&path, |import| import["state"] != "reading").await;
        (path, import)
    }

    async fn commit(&self, path: &str) -> Value {
        self.post(&format!("{path}/commit"), json!({})).await.ok();
        let import = self.until(path, |import| import["state"] != "importing").await;
        assert_eq!(import["state"], "done", "{import:#}");
        import["report"].clone()
    }

    async fn import(&self, csv: &str, settings: Value) -> Value {
        self.commit(&self.review(csv, settings).await.0).await
    }

    async fn items(&self, query: &str) -> Vec<Value> {
        self.get(&format!("/catalogs/shop/items?limit=1000&{query}")).await.ok()["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    async fn ids(&self, query: &str) -> String {
        self.items(query).await.iter().map(|item| item["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    /// Each item's value and state in a column, such as `MUG filled`.
    async fn column(&self, name: &str) -> Vec<String> {
        let describe = |item: &Value| {
            let parts =
                [&item["values"][name], &item["cells"][name]["state"], &item["cells"][name]["reason"]];
            parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
        };
        self.items("").await.iter().map(describe).collect()
    }

    async fn edit(&self, id: &str, edit: Value) -> Value {
        self.patch(&format!("/catalogs/shop/items/{id}"), edit).await.ok()
    }

    async fn attach(&self, field: &str, spec: Value) -> Answer {
        self.put(&format!("/catalogs/shop/fields/{field}"), spec).await
    }

    async fn tell(&self, field: &str, what: &str, body: Value) -> Value {
        self.post(&format!("/catalogs/shop/fields/{field}/{what}"), body).await.ok()
    }

    /// The catalog, once no field is at work.
    async fn settled(&self) -> Value {
        let is_at_rest = |field: &Value| field["state"] != "filling" && field["state"] != "stopping";
        self.until("/catalogs/shop", |catalog| catalog["fields"].as_array().unwrap().iter().all(is_at_rest))
            .await
    }

    /// Waits until the model has had this many calls in all.
    async fn called(&self, calls: usize) {
        self.until("/status", |_| self.model.call_count() >= calls).await;
    }
}

fn shout() -> Value {
    json!({"agent": "shout", "inputs": {"text": "name"}})
}

fn shout_with(more: Value) -> Value {
    let mut spec = shout();
    spec.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    spec
}

fn numbered(rows: usize) -> String {
    (1..=rows).fold("id,name\n".to_owned(), |csv, n| csv + &format!("{n},item {n}\n"))
}

/// The named numbers of an object.
fn numbers<const N: usize>(object: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| object[name].as_u64().unwrap_or_else(|| panic!("no {name} in {object:#}")))
}
