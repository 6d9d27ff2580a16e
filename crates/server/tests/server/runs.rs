//! The run log and usage.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use errand_store::Clock;
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::{
    agents::{TRIAGE, invoke, judge, with_triage},
    harness::Api,
};

const NOON: i64 = 1_801_396_800_000;
const MINUTE: i64 = 60_000;

/// A server whose clock stands at 2027-01-31T12:00Z until it is moved.
async fn at_noon(scratch: &Scratch, model: &ModelServer) -> (Api, Arc<AtomicI64>) {
    let now = Arc::new(AtomicI64::new(NOON));
    let read = now.clone();
    let api =
        Api::start_with(scratch, Default::default(), Clock::new(move || Clock::timestamp(read.load(SeqCst))))
            .await;
    api.connect(model).await;
    api.apply(TRIAGE).await;
    (api, now)
}

async fn every_page(api: &Api, query: &str) -> Vec<Value> {
    let (mut runs, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("/runs?limit=3{query}{cursor}")).await.ok();
        runs.extend(page["items"].as_array().unwrap().clone());
        let Some(next) = page["next_cursor"].as_str() else { return runs };
        cursor = format!("&cursor={next}");
    }
}

on_both_databases!(
    async fn any_filters_give_exactly_their_runs_across_pages(scratch: &Scratch) {
        let (model, mut random) = (judge(), fastrand::Rng::with_seed(4));
        let (api, now) = at_noon(scratch, &model).await;
        api.apply(&TRIAGE.replace("name: triage", "name: other")).await;
        let mut all = Vec::new();
        for n in 0..30 {
            if n == 15 {
                api.apply(&TRIAGE.replace("Judge", "Weigh")).await;
            }
            now.fetch_add(random.i64(0..2) * MINUTE, SeqCst);
            let input =
                json!({"text": random.choice(["fine", "break"]), "product": random.choice(["", "tent"])});
            let body =
                json!({"input": input, "subject": random.choice([None, Some("u1"), Some("u2")]).unwrap()});
            let agent = random.choice(["triage", "other"]).unwrap();
            all.insert(0, api.post(&format!("/agents/{agent}/invoke"), body).await.ok());
        }
        for _ in 0..25 {
            let (like, mut query, mut wanted) = (&all[random.usize(..all.len())], String::new(), all.clone());
            for field in ["agent", "version", "model", "state", "reason", "source", "subject"] {
                if random.u8(..3) == 0 && !like[field].is_null() {
                    query += &format!("&{field}={}", like[field].to_string().trim_matches('"'));
                    wanted.retain(|run| run[field] == like[field]);
                }
            }
            let time = like["created_at"].as_str().unwrap();
            match random.u8(..5) {
                0 => {
                    query += &format!("&from={time}");
                    wanted.retain(|run| run["created_at"].as_str().unwrap() >= time);
                }
                1 => {
                    query += &format!("&to={time}");
                    wanted.retain(|run| run["created_at"].as_str().unwrap() < time);
                }
                2 => {
                    query += "&warned=true";
                    wanted.retain(|run| run["warnings"] != json!([]));
                }
                _ => {}
            }
            assert_eq!(every_page(&api, &query).await, wanted, "{query}");
        }
        assert!(api.get("/runs?agnet=triage").await.refused(400).contains("agent"));
        api.get("/runs?cursor=abc").await.refused(400);
        api.get("/runs?limit=0").await.refused(400);
    }

    async fn waiting_ends_with_the_run_or_with_the_wait(scratch: &Scratch) {
        let model = ModelServer::start(|_| Play::hang());
        let api = with_triage(scratch, &model).await;
        let draft = json!({"body": {"model": "mock/m", "instructions": "Hi", "limits": {"timeout": "3s"}}});
        let path =
            format!("/runs/{}", api.post("/agents/a/preview", draft).await.ok()["id"].as_str().unwrap());
        api.until(&format!("{path}?wait=20ms"), |run| run["state"] == "running").await;
        assert_eq!(api.get(&format!("{path}?wait=60")).await.ok()["reason"], "timeout");
        api.get(&format!("{path}?wait=1h")).await.refused(400);
        api.get("/runs/999?wait=60s").await.refused(404);
        api.get("/runs/abc").await.refused(404);
    }

    async fn a_replay_takes_the_latest_draft_and_always_calls(scratch: &Scratch) {
        let model = judge();
        let api = with_triage(scratch, &model).await;
        let run = invoke(&api, "Good").await;
        let mut body = api.get("/definitions/agent/triage").await.ok()["body"].take();
        body["instructions"] = "Be harsh.".into();
        api.put("/definitions/agent/triage", json!({"body": body})).await.ok();
        for calls in 2..4 {
            let replay =
                api.post(&format!("/runs/{}/replay", run["id"].as_str().unwrap()), Value::Null).await.ok();
            let replay = api.get(&format!("/runs/{}?wait=30s", replay["id"].as_str().unwrap())).await.ok();
            assert_eq!(
                (&replay["version"], &replay["source"], &replay["input"]),
                (&json!(2), &json!("replay"), &run["input"])
            );
            assert_eq!((model.call_count(), &*model.calls()[calls - 1].instructions), (calls, "Be harsh."));
        }
        assert_eq!(invoke(&api, "Other").await["version"], 1);
    }

    async fn an_export_holds_the_whole_result_as_text(scratch: &Scratch) {
        let model = judge();
        let api = with_triage(scratch, &model).await;
        assert_eq!(api.get("/runs/export").await.text().lines().count(), 1);
        let body = json!({"input": {"text": "Fine"}, "subject": "=1+1"});
        api.post("/agents/triage/invoke", body).await.ok();
        let (runner, inputs) = (&api.app.engine.runner, vec![serde_json::Map::new(); 1100]);
        let assignment = &runner.published("triage").await.unwrap();
        let requests = errand_runs::direct::Requests {
            assignment,
            inputs: &inputs,
            source: "cli",
            subject: None,
            fresh: false,
            once: Default::default(),
            mandate: Default::default(),
        };
        errand_runs::direct::start(runner, &api.app.worker, requests)
            .await
            .unwrap()
            .wait(runner, &api.app.worker)
            .await
            .unwrap();

        let failed = api.get("/runs/export?format=jsonl&reason=missing_input").await.text();
        let ids: std::collections::HashSet<_> = failed
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].to_string())
            .collect();
        assert_eq!(ids.len(), 1100);
        let csv = api.get("/runs/export?source=api").await;
        assert_eq!(csv.headers["content-disposition"], "attachment; filename*=UTF-8''runs.csv");
        assert!(csv.text().lines().count() == 2 && csv.text().contains("'=1+1"), "{}", csv.text());
        assert!(api.get("/runs/export?format=xlsx&source=api").await.bytes.starts_with(b"PK"));
    }

    async fn usage_adds_up_and_survives_the_merging_of_old_totals(scratch: &Scratch) {
        let model = ModelServer::start(|call| match &*call.input {
            input if input.contains("break") => Play::server_error(),
            input if input.contains("slow") => {
                Play::json(json!({"mood": "sad"})).after(Duration::from_millis(300))
            }
            _ => Play::json(json!({"mood": "glad"})),
        });
        let (api, now) = at_noon(scratch, &model).await;
        api.apply("{kind: workspace, name: default, budget: {daily: 5}, models: {mock/m: {price: {input: 10, output: 100}}}}").await;
        for text in ["a", "a", "break", "slow", "b"] {
            invoke(&api, text).await;
            now.fetch_add(MINUTE, SeqCst);
        }
        let minutes = api.get("/usage?step=minute&from=2027-01-31T12:00:00Z").await.ok();
        let runs: Vec<_> = minutes["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(|point| point["total"]["runs"].clone())
            .collect();
        assert_eq!(runs, [1, 1, 1, 1, 1, 0]);
        let total = &minutes["summary"]["total"];
        assert_eq!(total["outcomes"], json!({"model_unavailable": 1, "reused": 1, "succeeded": 3}));
        assert_eq!(
            (&total["input_tokens"], &total["credits"], &total["cost"]),
            (&json!(300), &json!(3.0), &json!(0.009))
        );
        assert!(total["latency_ms"]["p95"].as_u64().unwrap() >= 300);
        assert_eq!(minutes["summary"]["groups"]["triage"], *total);
        assert_eq!(api.get("/budgets").await.ok()["items"][0]["spent"], 0.009);

        for (later, step) in [(5 * 60, "hour"), (10 * 24 * 60, "day")] {
            now.fetch_add(later * MINUTE, SeqCst);
            errand_runs::tidy(api.app.db()).await.unwrap();
            assert_eq!(
                api.get(&format!("/usage?step={step}&by=model")).await.ok()["summary"]["groups"]["mock/m"],
                *total
            );
            let later_minutes =
                api.get("/usage?step=minute&from=2027-01-31T12:01:00Z&to=2027-01-31T13:00:00Z").await.ok();
            assert_eq!(later_minutes["summary"]["total"]["runs"], 0);
        }
        assert!(api.get("/usage?step=minute&from=2020-01-01T00:00:00Z").await.refused(422).contains("1500"));
    }
);
