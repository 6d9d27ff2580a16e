//! Several servers on one database.

use std::time::Duration;

use errand_server::Options;
use errand_store::{Clock, Role};
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::Api;

async fn node(scratch: &Scratch, role: Role) -> Api {
    Api::start_with(scratch, Options { role, ..Options::default() }, Clock::default()).await
}

async fn define(api: &Api, model: &ModelServer, limits: &str) {
    let base_url = model.base_url("openai-compatible");
    api.apply(&format!(
        "{{kind: provider, name: mock, type: openai-compatible, base_url: '{base_url}', {limits}}}\n---\n\
         {{kind: agent, name: a, model: mock/m, instructions: Answer.}}"
    ))
    .await;
}

async fn invoke(api: &Api, number: usize) -> Value {
    api.post("/agents/a/invoke", json!({"input": {"number": number}})).await.ok()
}

/// Spread over the nodes, all at once.
async fn invoke_many(nodes: &[Api], count: usize) {
    for run in join_all((0..count).map(|number| invoke(&nodes[number % nodes.len()], number))).await {
        assert_eq!(run["state"], "succeeded", "{run}");
    }
}

fn answering_after(millis: u64) -> ModelServer {
    ModelServer::start(move |_| Play::text("Yes.").after(Duration::from_millis(millis)))
}

on_both_databases! {
    async fn a_caller_on_an_api_node_gets_a_workers_answer(scratch: &Scratch) {
        let (api, worker, model) = (node(scratch, Role::Api).await, node(scratch, Role::Worker).await, answering_after(0));
        define(&api, &model, "").await;
        assert_eq!(invoke(&api, 0).await["output"], "Yes.");

        let status = async |path| worker.client.get(format!("{}{path}", worker.url)).send().await.unwrap().status();
        assert_eq!([status("/healthz").await, status("/").await, status("/api/v1/runs").await], [200, 404, 404]);
    }

    async fn max_concurrency_holds_for_all_nodes_together_also_with_more_nodes_than_slots(scratch: &Scratch) {
        let nodes = join_all([Role::All; 3].map(|role| node(scratch, role))).await;
        let model = answering_after(40);
        define(&nodes[0], &model, "max_concurrency: 2").await;
        invoke_many(&nodes, 60).await;
        assert!(model.peak_in_flight() <= 2, "{} at once", model.peak_in_flight());
    }

    async fn requests_per_minute_hold_for_all_nodes_together(scratch: &Scratch) {
        let nodes = join_all([Role::All; 3].map(|role| node(scratch, role))).await;
        let model = answering_after(0);
        define(&nodes[0], &model, "requests_per_minute: 1200").await;
        let start = std::time::Instant::now();
        invoke_many(&nodes, 60).await;
        // Each node's first call is free. A slow machine can only take longer.
        assert!(start.elapsed() >= Duration::from_millis(55 * 50), "{:?}", start.elapsed());
    }

    async fn a_node_keeps_to_its_own_concurrency(scratch: &Scratch) {
        let (api, model) = (node(scratch, Role::All).await, answering_after(40));
        api.app.engine.runner.models.cap_calls(2);
        for limits in ["", "max_concurrency: 50"] {
            define(&api, &model, limits).await;
            invoke_many(std::slice::from_ref(&api), 12).await;
        }
        assert!(model.peak_in_flight() <= 2, "{} at once", model.peak_in_flight());
    }
}
