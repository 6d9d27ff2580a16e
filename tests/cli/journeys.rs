//! A journey through the real server, which is killed again and again.

use std::{
    collections::{BTreeMap, BTreeSet},
    thread::sleep,
    time::{Duration, Instant},
};

use errand_testkit::{PageServer, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::Workspace;

const DEFINITIONS: &str = r#"
kind: agent
name: triage
model: mock/m
instructions: Judge this review of {{ input.product }}.
inputs: {text: required, product: optional}
output:
  fields:
    sentiment: {type: string, enum: [positive, neutral, negative]}
fallback: {sentiment: neutral}
---
kind: channel
name: hook
type: webhook
url: HOOK/hook
---
kind: journey
name: follow-up
state: live
entry: {type: event, event: reviewed}
steps:
  - {id: judge, type: agent, agent: triage, input: {text: "{{ context.text }}"}, save_as: verdict}
  - {id: angry, type: decision, if: {field: context.verdict.sentiment, op: equals, value: negative}, then: sorry, else: end}
  - {id: sorry, type: message, channel: hook, body: "Sorry, {{${first_name} | default: 'friend'}}."}
"#;
const KILLS: usize = 10;

on_both_databases!(
    fn after_repeated_kills_every_event_is_processed_and_no_message_has_two_ids(scratch: &Scratch) {
        let people = std::env::var("ERRAND_TEST_PEOPLE").map_or(1000, |count| count.parse().unwrap());
        let hook = PageServer::start(|_| (200, String::new()));
        let workspace = Workspace::empty(scratch, |call| {
            Play::json(
                json!({"sentiment": if call.input.contains("awful") { "negative" } else { "positive" }}),
            )
        });
        workspace.provider("");
        workspace.apply(&DEFINITIONS.replace("HOOK", &hook.url())).exits(0);
        let (key, address) = (workspace.key(), hook.address());
        let serve = || workspace.serve(&key, &["--allow-host", &address]);

        let is_angry = |n: &usize| !n.is_multiple_of(4);
        let event = |n: &usize| {
            let text = if is_angry(n) { "awful" } else { "lovely" };
            json!({"external_id": format!("u{n}"), "name": "reviewed", "properties": {"text": text}})
        };
        let (mut random, mut cut_short) = (fastrand::Rng::with_seed(9), 0);
        for share in Vec::from_iter(0..people).chunks(people / KILLS) {
            let (server, before) = (serve(), hook.requests().len());
            share
                .chunks(75)
                .for_each(|some| server.track(json!({"events": some.iter().map(event).collect::<Vec<_>>()})));
            // Half of the kills come amid the agents' runs, and half amid the sending.
            let start = Instant::now();
            while share[0] / share.len() % 2 == 1
                && hook.requests().len() == before
                && start.elapsed().as_secs() < 30
            {
                sleep(Duration::from_millis(2));
            }
            sleep(Duration::from_millis(random.u64(..20)));
            cut_short += usize::from(server.get("/journeys/follow-up")["active"] != 0);
        }
        assert!(cut_short >= KILLS / 2, "only {cut_short} kills came amid the work");

        let (server, start) = (serve(), Instant::now());
        while server.get("/journeys/follow-up")["completed"] != people {
            assert!(start.elapsed() < Duration::from_secs(300), "{}", server.get("/journeys/follow-up"));
            sleep(Duration::from_millis(100));
        }
        let mut ids = BTreeMap::<String, BTreeSet<String>>::new();
        for request in hook.requests() {
            let body: Value = serde_json::from_str(&request.body).unwrap();
            assert_eq!(body["body"], "Sorry, friend.");
            ids.entry(body["external_id"].as_str().unwrap().into())
                .or_default()
                .insert(body["id"].to_string());
        }
        let angry: BTreeSet<_> = (0..people).filter(is_angry).map(|n| format!("u{n}")).collect();
        assert!(ids.keys().eq(&angry) && ids.values().all(|ids| ids.len() == 1));
        assert_eq!(
            server.get("/journeys/follow-up")["steps"]["sorry"]["outcomes"],
            json!({"sent": angry.len()})
        );
        let runs = workspace.runs();
        assert!(runs.len() == people && runs.iter().all(|run| run["state"] == "succeeded"));
    }
);
