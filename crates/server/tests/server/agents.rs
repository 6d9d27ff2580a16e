//! Invoking agents, and trying drafts of them.

use errand_testkit::{ModelServer, PageServer, Play, database::Scratch, on_both_databases};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, send};

pub const TRIAGE: &str = "
kind: agent
name: triage
model: mock/m
tags: [support]
instructions: Judge this review of {{ input.product }}.
inputs: {text: required, product: optional}
output: {fields: {mood: {type: string, enum: [glad, sad, unknown]}}}
fallback: {mood: unknown}
";

/// Fails on the word `break`.
pub fn judge() -> ModelServer {
    ModelServer::start(|call| {
        if call.input.contains("break") { Play::server_error() } else { Play::json(json!({"mood": "glad"})) }
    })
}

pub async fn with_triage(scratch: &Scratch, model: &ModelServer) -> Api {
    let api = Api::start(scratch).await;
    api.connect(model).await;
    api.apply(TRIAGE).await;
    api
}

pub async fn invoke(api: &Api, text: &str) -> Value {
    api.post("/agents/triage/invoke", json!({"input": {"text": text, "product": "a tent"}})).await.ok()
}

async fn ended(api: &Api, run: &Value) -> Value {
    api.get(&format!("/runs/{}?wait=30s", run["id"].as_str().unwrap())).await.ok()
}

on_both_databases!(
    async fn invoke_answers_with_the_logged_run(scratch: &Scratch) {
        let model = judge();
        let api = with_triage(scratch, &model).await;
        let run = invoke(&api, "Dry all night").await;
        assert_eq!(
            (&run["state"], &run["output"], &run["source"]),
            (&json!("succeeded"), &json!({"mood": "glad"}), &json!("api"))
        );
        assert_eq!(ended(&api, &run).await, run);

        let failed = invoke(&api, "Poles break").await;
        assert_eq!(
            (&failed["reason"], &failed["output"]),
            (&json!("model_unavailable"), &json!({"mood": "unknown"}))
        );
        let listed = &api.get("/agents").await.ok()["items"][0];
        assert_eq!(
            (&listed["runs_today"], &listed["failed_today"], &listed["tags"]),
            (&json!(2), &json!(1), &json!(["support"]))
        );

        let unknown = api.post("/agents/traige/invoke", json!({})).await;
        assert_eq!(unknown.refused(404), "unknown agent \"traige\"; defined: triage");
        assert!(
            api.post("/agents/triage/invoke", json!({"inputs": {}})).await.refused(422).contains("inputs")
        );
        assert!(
            api.post("/agents/triage/invoke", json!({"subject": "x".repeat(9000)}))
                .await
                .refused(422)
                .contains("subject")
        );
    }

    async fn a_change_holds_for_the_very_next_run(scratch: &Scratch) {
        let model = judge();
        let api = with_triage(scratch, &model).await;
        for version in 2..6 {
            api.apply(&TRIAGE.replace("Judge", &format!("Judge, take {version},"))).await;
            assert_eq!(invoke(&api, "Fine").await["version"], version);
            api.put("/definitions/agent/triage/state", json!({"state": "paused"})).await.ok();
            assert_eq!(invoke(&api, "Fine").await["reason"], "paused");
            api.put("/definitions/agent/triage/state", json!({"state": "active"})).await.ok();
        }
        assert_eq!(model.call_count(), 4);
    }

    async fn one_idempotency_key_is_one_run(scratch: &Scratch) {
        let model = judge();
        let api = with_triage(scratch, &model).await;
        let with_key = |key: &str, text| {
            let request = api.bare(Method::POST, "/agents/triage/invoke").bearer_auth(key);
            send(
                request
                    .header("Idempotency-Key", "order-7")
                    .json(&json!({"input": {"text": text}, "fresh": true})),
            )
        };
        let runs: Vec<_> = join_all((0..12).map(|_| with_key(&api.key, "Good")))
            .await
            .into_iter()
            .map(|answer| answer.ok())
            .collect();
        assert!(runs.iter().all(|run| *run == runs[0] && run["state"] == "succeeded"));
        assert_eq!(model.call_count(), 1);
        assert!(with_key(&api.key, "Bad").await.refused(409).contains("different request"));

        let other = api.key_with(&[errand_access::Scope::RunsStart]).await;
        assert_ne!(with_key(&other, "Good").await.ok()["id"], runs[0]["id"]);
    }

    async fn a_preview_runs_what_was_never_saved(scratch: &Scratch) {
        let model = ModelServer::start(|call| Play::text(&call.instructions));
        let api = Api::start(scratch).await;
        api.connect(&model).await;
        let body = json!({"model": "mock/m", "instructions": "Greet {{ name }} of {{ input.city }}.", "limits": {"daily_runs": 2}});
        let draft = json!({"body": body, "input": {"name": "Sample"}});

        let shown = api.post("/agents/greeter/prompt", draft.clone()).await.ok();
        assert_eq!(shown["variables"], json!(["name", "city"]));
        assert_eq!(shown["warnings"], json!(["the variable input.city rendered empty"]));
        assert_eq!((model.call_count(), &shown["daily_credit_ceiling"]), (0, &json!(2.0)));

        for _ in 0..2 {
            let run = ended(&api, &api.post("/agents/greeter/preview", draft.clone()).await.ok()).await;
            assert_eq!(
                (&run["output"], &run["version"], &run["reused"]),
                (&json!("Greet Sample of ."), &json!(0), &json!(false))
            );
            let events = api.get(&format!("/runs/{}/events", run["id"].as_str().unwrap())).await.ok();
            for part in ["instructions", "messages", "schema", "model"] {
                assert_eq!(events["items"][0][part], shown["request"][part]);
            }
        }
        let third = ended(&api, &api.post("/agents/greeter/preview", draft).await.ok()).await;
        assert_eq!((&third["reason"], model.call_count()), (&json!("daily_limit"), 2));
        assert_eq!(api.get("/agents").await.ok()["items"], json!([]));

        let faulty = api
            .post("/agents/greeter/preview", json!({"body": {"instructions": "Hi\n{{ a | nope }}"}}))
            .await;
        faulty.refused(422);
        assert_eq!(faulty.json["error"]["problems"][0]["line"], 2);
    }

    async fn showing_a_prompt_fetches_nothing(scratch: &Scratch) {
        let (api, page) = (Api::start(scratch).await, PageServer::start(|_| (200, "stock".into())));
        let body =
            json!({"instructions": format!("Say {{% connected_content {} :method post %}}", page.url())});
        let shown = api.post("/agents/a/prompt", json!({"body": body})).await.ok();
        assert_eq!((&shown["request"]["instructions"], page.requests().len()), (&json!("Say "), 0));
        assert!(shown["warnings"][0].as_str().unwrap().contains("Connected Content"));
    }

    async fn a_model_that_cannot_be_downloaded_gives_the_fallback(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(&TRIAGE.replace("mock/m", "auto")).await;
        let run = invoke(&api, "Good").await;
        assert_eq!((&run["reason"], &run["used_fallback"]), (&json!("model_unavailable"), &json!(true)));
        assert!(run["message"].as_str().unwrap().contains("there is no hub"));
    }

    async fn every_template_publishes_and_renders_its_sample_cleanly(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let templates = api.get("/agent-templates").await.ok();
        assert_eq!(templates["items"].as_array().unwrap().len(), 6);
        for template in templates["items"].as_array().unwrap() {
            let (name, body) = (template["id"].as_str().unwrap(), &template["body"]);
            api.put(&format!("/definitions/agent/{name}"), json!({"body": body, "publish": true})).await.ok();
            let draft = json!({"body": body, "input": template["sample_input"]});
            let shown = api.post(&format!("/agents/{name}/prompt"), draft).await.ok();
            assert_eq!((&shown["warnings"], &shown["failure"]), (&json!([]), &Value::Null), "{name}");
        }
    }

    async fn every_tag_that_editors_offer_is_known_to_the_parser(scratch: &Scratch) {
        let words = Api::start(scratch).await.get("/liquid").await.ok();
        let fault = |tag: &str| {
            errand_liquid::Template::parse(&format!("{{% {tag} %}}"))
                .err()
                .map(|error| error.message.replace(tag, ""))
        };
        for tag in words["tags"].as_array().unwrap() {
            assert_ne!(fault(tag.as_str().unwrap()), fault("zzzz"), "{tag}");
        }
        assert!(words["filters"].as_array().unwrap().contains(&json!("default")));
    }
);
