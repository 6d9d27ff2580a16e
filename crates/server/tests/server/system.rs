//! What an operator watches: metrics, readiness, queues, providers, and jobs that were set aside.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering::SeqCst},
    },
};

use errand_access::Scope;
use errand_server::Options;
use errand_store::{
    Clock, Role, Writes,
    jobs::{Batch, Lane, MOST_COUNTED, NewJob, Owner, PARKED},
};
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Api, send};

const START: i64 = 1_800_000_000_000;
const MINUTE: i64 = 60_000;

/// Its clock stands still until it is set.
async fn node(scratch: &Scratch, role: Role, now: &Arc<AtomicI64>) -> Api {
    let (now, options) =
        (now.clone(), Options { role, node_name: format!("{role}-1"), ..Options::default() });
    Api::start_with(scratch, options, Clock::new(move || Clock::timestamp(now.load(SeqCst)))).await
}

async fn root(api: &Api, path: &str) -> Answer {
    api.braze(Method::GET, path, Value::Null).await
}

async fn enqueue(api: &Api, kind: &'static str, jobs: &[(Lane, i64)]) {
    let mut writes = Writes::default();
    for &(lane, due) in jobs {
        let (payload, batch, owner) = (String::new(), Batch::NONE, Owner::SHARED);
        writes.enqueue(NewJob { kind, queue: "q", lane, due, payload, batch, owner });
    }
    writes.apply(&mut api.app.db().writer().acquire().await.unwrap()).await.unwrap();
}

async fn invoke(api: &Api, agent: &str, text: &str) -> Value {
    api.post(&format!("/agents/{agent}/invoke"), json!({"input": {"text": text}})).await.ok()
}

#[track_caller]
fn shows(scrape: &str, lines: &[&str]) {
    for line in lines {
        assert!(scrape.lines().any(|found| found == *line), "no {line} in:\n{scrape}");
    }
}

/// Has Prometheus's own tool parse and lint a scrape.
fn promtool_accepts(scrape: &str) {
    let Some(program) = std::env::var_os("ERRAND_TEST_PROMTOOL") else {
        // Written past the test harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: ERRAND_TEST_PROMTOOL names no promtool");
        return;
    };
    let mut check = Command::new(program).args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    check.stdin.take().unwrap().write_all(scrape.as_bytes()).unwrap();
    assert!(check.wait().unwrap().success(), "{scrape}");
}

on_both_databases! {
    async fn a_scrape_counts_this_nodes_work_and_names_nobody(scratch: &Scratch) {
        let model = ModelServer::start(|call| match call.input.contains("fail") {
            true => Play::server_error(),
            false => Play::text("Dear Ada").usage(1000, 200, 400),
        });
        let now = Arc::new(AtomicI64::new(START));
        let api = node(scratch, Role::All, &now).await;
        api.connect(&model).await;
        api.apply(r#"
{kind: workspace, name: default, models: {'mock/m"\': {price: {input: 250, output: 1250}}}}
---
{kind: agent, name: a, model: 'mock/m"\', instructions: Greet.}
---
{kind: channel, name: out, type: sandbox}
---
{kind: journey, name: j, state: live, entry: {type: event, event: e}, steps: [{id: m, type: message, channel: out, body: Hi}]}
"#).await;
        for text in ["Ada 1", "Ada 2", "Ada fails"] {
            invoke(&api, "a", text).await;
        }
        let event = json!({"external_id": "Ada", "name": "e", "time": "2027-01-15T08:00:00Z"});
        api.braze(Method::POST, "/users/track", json!({"events": [event]})).await.ok();
        api.get("/runs/987654321").await.refused(404);
        api.braze(Method::from_bytes(b"Ada").unwrap(), "/Ada?Ada", Value::Null).await;
        enqueue(&api, "k", &[(Lane::Bulk, START + 1)]).await;

        let sent = r#"errand_deliveries_total{channel="out",outcome="sent"} 1"#;
        let mut scrape = String::new();
        for _ in 0..3000 {
            scrape = root(&api, "/metrics").await.text();
            if scrape.contains(sent) {
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        shows(&scrape, &[
            sent,
            r#"errand_runs_total{agent="a",outcome="succeeded"} 2"#,
            r#"errand_runs_total{agent="a",outcome="model_unavailable"} 1"#,
            r#"errand_run_duration_seconds_count{agent="a"} 3"#,
            r#"errand_model_calls_total{model="mock/m\"\\",outcome="answered"} 2"#,
            r#"errand_tokens_total{agent="a",model="mock/m\"\\",type="input"} 2000"#,
            r#"errand_tokens_total{agent="a",model="mock/m\"\\",type="cached"} 800"#,
            r#"errand_cost_dollars_total{agent="a"} 1"#,
            r#"errand_http_requests_total{method="POST",route="/api/v1/agents/{name}/invoke",status="200"} 3"#,
            r#"errand_http_requests_total{method="GET",route="/api/v1/runs/{id}",status="404"} 1"#,
            r#"errand_workspace_jobs_later{lane="bulk",queue="q"} 1"#,
            r#"errand_workspace_provider_state{provider="mock",state="degraded"} 1"#,
            "errand_lease_held 1",
        ]);
        assert!(scrape.contains(r#"{method="(other)",route="(other)""#) && !scrape.contains("Ada"), "{scrape}");
        let memory = scrape.lines().find_map(|line| line.strip_prefix("process_resident_memory_bytes "));
        assert!(memory.unwrap().parse::<u64>().unwrap() > 1_000_000);
        promtool_accepts(&scrape);

        // Another node has the workspace's figures, and none of the first one's.
        let worker = node(scratch, Role::Worker, &now).await;
        let key = api.key_with(&[Scope::SystemRead]).await;
        let scrape = send(worker.client.get(format!("{}/metrics", worker.url)).bearer_auth(key)).await;
        assert_eq!(scrape.headers["content-type"], "text/plain; version=0.0.4");
        shows(&scrape.text(), &[
            r#"errand_workspace_nodes{role="all"} 1"#,
            r#"errand_workspace_nodes{role="worker"} 1"#,
            r#"errand_workspace_nodes{role="api"} 0"#,
            r#"errand_workspace_provider_state{provider="mock",state="degraded"} 1"#,
        ]);
        assert!(!scrape.text().contains("errand_runs_total"));
    }

    async fn each_lane_has_its_depth_and_age_and_counting_has_an_end(scratch: &Scratch) {
        let api = node(scratch, Role::Api, &Arc::new(AtomicI64::new(START))).await;
        let jobs = [(Lane::Chat, START - 500), (Lane::Chat, START), (Lane::Chat, START + 1), (Lane::Journey, PARKED)];
        enqueue(&api, "k", &jobs).await;
        let many = sqlx::query(
            "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
             INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner) SELECT 'k', 'q', 2, $2, '', 1, 0 FROM n",
        );
        many.bind(MOST_COUNTED).bind(START - MINUTE).execute(api.app.db().writer()).await.unwrap();

        let system = api.get("/system").await.ok();
        let lines = system["jobs"]["lines"].as_array().unwrap().iter().filter(|line| line["queue"] == "q");
        assert_eq!(Value::from_iter(lines.cloned()), json!([
            {"queue": "q", "lane": "chat", "due": 2, "later": 1, "age_ms": 500},
            {"queue": "q", "lane": "bulk", "due": MOST_COUNTED, "later": 0, "age_ms": MINUTE},
        ]));
        assert_eq!((&system["nodes"][0]["name"], &system["nodes"][0]["role"]), (&json!("api-1"), &json!("api")));
    }

    async fn a_job_that_was_set_aside_shows_its_error_and_can_be_retried(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        enqueue(&api, "unheard-of", &[(Lane::Bulk, 0); 3]).await;
        api.until("/system", |system| system["jobs"]["set_aside"] == 3).await;
        let page = api.get("/system/jobs?limit=2").await.ok();
        assert_eq!(page["items"][0]["error"], "nothing handles jobs of kind \"unheard-of\"");
        let rest = api.get(&format!("/system/jobs?cursor={}", page["next_cursor"].as_str().unwrap())).await.ok();
        assert_eq!(rest["items"].as_array().unwrap().len(), 1);

        // As after an upgrade that knows what to do with them.
        let mend = sqlx::query("UPDATE jobs SET kind = 'chores' WHERE kind = 'unheard-of'");
        mend.execute(api.app.db().writer()).await.unwrap();
        let retry = format!("/system/jobs/{}/retry", page["items"][1]["id"]);
        api.post(&retry, Value::Null).await.ok();
        assert!(api.post(&retry, Value::Null).await.refused(404).contains("is not set aside"));
        assert_eq!(api.get("/system").await.ok()["jobs"]["set_aside"], 2);
        assert_eq!(api.post("/system/jobs/retry", Value::Null).await.ok(), json!({"retried": 2}));
        let are_worked = |system: &Value| {
            system["jobs"]["lines"].as_array().unwrap().iter().any(|line| line["queue"] == "q" && line["later"] == 3)
        };
        assert_eq!(api.until("/system", are_worked).await["jobs"]["set_aside"], 0);
    }

    async fn an_outage_shows_on_every_node_even_if_a_backup_answers(scratch: &Scratch) {
        let is_down = Arc::new(AtomicBool::new(true));
        let down = is_down.clone();
        let model = ModelServer::start(move |call| match call.model == "m" && down.load(SeqCst) {
            true => Play::server_error(),
            false => Play::text("fine"),
        });
        let now = Arc::new(AtomicI64::new(START));
        let (api, other) = (node(scratch, Role::All, &now).await, node(scratch, Role::Api, &now).await);
        api.connect(&model).await;
        api.apply(&format!(
            "{{kind: provider, name: spare, type: openai-compatible, base_url: '{}'}}\n---
{{kind: agent, name: a, model: mock/m, backup_models: [spare/s], instructions: Greet.}}",
            model.base_url("openai-compatible")
        )).await;
        let states = async || {
            let providers = other.get("/system").await.ok()["providers"].take();
            [0, 1].map(|n| providers[n]["state"].as_str().unwrap().to_owned())
        };
        assert_eq!(states().await, ["idle", "idle"]);
        for n in 0..5 {
            assert_eq!(invoke(&api, "a", &n.to_string()).await["state"], "succeeded");
        }
        assert_eq!(states().await, ["failing", "healthy"]);

        is_down.store(false, SeqCst);
        now.fetch_add(MINUTE, SeqCst);
        invoke(&api, "a", "again").await;
        assert_eq!(states().await, ["degraded", "healthy"]);
        now.fetch_add(5 * MINUTE, SeqCst);
        assert_eq!(states().await, ["healthy", "idle"]);
    }

    async fn a_node_is_ready_only_while_it_can_write(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let ready = || send(api.client.get(format!("{}/readyz", api.url)));
        assert_eq!(ready().await.ok(), json!({"ok": true}));

        let mut blocker = api.app.db().begin().await.unwrap();
        if scratch.is_postgres() {
            sqlx::query("LOCK TABLE sequences IN EXCLUSIVE MODE").execute(&mut *blocker).await.unwrap();
        }
        assert_eq!(ready().await.refused(503), "the database does not answer");
        root(&api, "/healthz").await.ok();
        blocker.rollback().await.unwrap();
        ready().await.ok();

        api.app.worker.stop().await.unwrap();
        assert_eq!(ready().await.refused(503), "this node holds no lease");
    }
}
