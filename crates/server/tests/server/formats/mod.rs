//! What each release stored, today's opens whole, and it finishes the work that was in flight.
//! `scripts/fixtures/sample_workspace.py` makes a format's two files.

use std::{
    fs::File,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
};

use errand_backup::{Key, Restoring};
use errand_server::Options;
use errand_store::{Clock, Db, migrate};
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, send};

const DAY: i64 = 24 * 3_600_000;

struct Sample {
    api: Api,
    /// What the release said of it, and the names of its work in flight.
    facts: Value,
    /// How far its clock is ahead of the real one.
    ahead: Arc<AtomicI64>,
}

fn file(format: i64, ending: &str) -> PathBuf {
    format!("{}/tests/server/formats/{format}.{ending}", env!("CARGO_MANIFEST_DIR")).into()
}

impl Sample {
    /// It is loaded in its own format, so opening it is what migrates it. Its jobs are held, and its clock
    /// goes on from the time of the backup.
    async fn open(scratch: &Scratch, format: i64) -> Self {
        let ahead = Arc::new(AtomicI64::new(0));
        let clock = Clock::new({
            let (ahead, real) = (ahead.clone(), Clock::default());
            move || Clock::timestamp(real.millis() + ahead.load(SeqCst))
        });
        let (db, key) = (Db::connect(&scratch.location, clock.clone()).await.unwrap(), "ab".repeat(32));
        let how = Restoring { key: Key::Given(Some(&key)), keep_format: true };
        let contents =
            errand_backup::restore(&db, File::open(file(format, "gz")).unwrap(), how, &drop).await.unwrap();
        db.close().await;
        assert_eq!(contents.format, format);
        ahead.store(contents.taken_at.as_millisecond() - clock.millis(), SeqCst);

        let facts = serde_json::from_reader(File::open(file(format, "json")).unwrap()).unwrap();
        Self { api: Api::start_with(scratch, Options::default(), clock).await, facts, ahead }
    }

    fn fact(&self, name: &str) -> &str {
        self.facts[name].as_str().unwrap()
    }

    /// With the release's own key.
    async fn says_what_its_release_said(&self) {
        for (path, then) in self.facts["answers"].as_object().unwrap() {
            let now = send(self.api.bare(Method::GET, path).bearer_auth(self.fact("api_key"))).await.ok();
            assert_includes(&now, then, path);
        }
    }

    async fn lets_people_in(&self) {
        let sign_in = self.api.bare(Method::POST, "/session").header("x-requested-with", "errand");
        assert_eq!(send(sign_in.json(&self.facts["admin"])).await.ok()["role"], "admin");
        // The token was signed with the channel's secret.
        let token = json!({"external_id": "sample-1", "token": self.fact("chat_token")});
        send(self.api.client.post(format!("{}/web_chat/site/sessions", self.api.url)).json(&token))
            .await
            .ok();
    }

    async fn finishes_its_work(&self) {
        let api = &self.api;
        let run = async |name| {
            api.until(&format!("/runs/{}", self.fact(name)), |run| run["state"] == "succeeded").await
        };
        assert_eq!(run("cut_off").await["output"], "A new reply.");
        api.until("/catalogs/products/items/A-4", |item| item["values"]["label"] == "new").await;

        api.post(&format!("/approvals/{}", self.fact("awaiting_approval")), json!({"approve": true}))
            .await
            .ok();
        run("awaiting_approval").await;
        assert_eq!(api.get("/catalogs/products/items/A-1").await.ok()["values"]["stock"], 40);

        let message = api.client.post(format!("{}/web_chat/site/messages", api.url));
        let message = message.header("x-errand-session", self.fact("chat_session"));
        send(message.json(&json!({"text": "Still there?", "key": "2"}))).await.ok();
        api.until(&format!("/chats/{}", self.fact("chat")), |chat| chat.to_string().contains("A new reply."))
            .await;

        api.post(&format!("/profile-imports/{}/commit", self.fact("upload")), json!({})).await.ok();
        api.until("/profiles", |page| page.to_string().contains("sample-3")).await;

        self.ahead.fetch_add(DAY, SeqCst);
        api.until("/journeys/follow-up", |journey| journey["completed"] == 1).await;
        let sent = api.get("/deliveries?journey=follow-up").await.ok()["items"].take();
        assert_eq!(
            Vec::from_iter(sent.as_array().unwrap().iter().map(|it| &it["step"])),
            ["later", "thanks"]
        );
        let later = api.get(&format!("/deliveries/{}", sent[0]["id"].as_str().unwrap())).await;
        assert!(later.text().contains("Sample: sample"), "{}", later.text());
    }
}

/// A later release may say more, but nothing else.
fn assert_includes(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().for_each(|(key, then)| {
            assert_includes(now.get(key).unwrap_or(&json!("missing")), then, &format!("{place}.{key}"));
        }),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            (0..now.len()).for_each(|n| assert_includes(&now[n], &then[n], &format!("{place}[{n}]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

async fn opens_whole_and_finishes(scratch: &Scratch, format: i64) {
    let sample = Sample::open(scratch, format).await;
    sample.says_what_its_release_said().await;
    sample.lets_people_in().await;

    let model = ModelServer::start(|call| match call.instructions.contains("Label the sample") {
        true => Play::json(json!({"label": "new"})),
        false => Play::text("A new reply."),
    });
    let url = model.base_url("openai-compatible");
    sample
        .api
        .apply(&format!("{{kind: provider, name: sample, type: openai-compatible, base_url: '{url}'}}"))
        .await;
    errand_backup::resume(sample.api.app.db()).await.unwrap();
    sample.finishes_its_work().await;

    let faults = sqlx::query_scalar::<_, String>("SELECT error FROM jobs WHERE error IS NOT NULL");
    assert_eq!(faults.fetch_all(sample.api.app.db().reader()).await.unwrap(), [""; 0]);
}

on_both_databases!(
    async fn format_1(scratch: &Scratch) {
        opens_whole_and_finishes(scratch, 1).await;
    }
);

#[test]
fn every_earlier_format_has_its_sample() {
    assert!((1..migrate::LATEST).all(|format| file(format, "gz").exists()));
}
