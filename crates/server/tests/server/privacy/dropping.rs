//! An agent's `drop_payloads`.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{MARK, World, id, node};
use crate::harness::send;

/// The member `looker` has no switch of its own.
const AGENTS: &str = "
{kind: agent, name: echo, model: mock/m, instructions: Repeat it., drop_payloads: true, guards: [{rule: Be calm.}]}
---
{kind: agent, name: lead, model: mock/m, instructions: Use looker, team: [looker], drop_payloads: true}
---
{kind: agent, name: asker, model: mock/m, instructions: Use ask_user, drop_payloads: true}
---
{kind: agent, name: boss, model: mock/m, instructions: Use asker, team: [asker]}";

async fn open(scratch: &Scratch) -> World {
    let world = World::new(scratch).await;
    world.apply(AGENTS).await;
    world
}

impl World {
    async fn assert_not_in_the_log(&self) {
        let in_the_log = |place: &String| {
            ["runs.", "run_events.", "reusable_", "owed_"].iter().any(|table| place.starts_with(table))
        };
        assert_eq!(self.places_of(MARK).await.into_iter().find(in_the_log), None);
    }
}

on_both_databases! {
    async fn a_waiting_caller_on_any_node_gets_the_answer_and_then_nothing_keeps_it(scratch: &Scratch) {
        let world = open(scratch).await;
        // This node claims nothing, so the other one works its runs.
        let front = node(scratch, &world.now, &world.pages).await;
        front.app.worker.halt().await;
        let invoke = async |agent: &str, text: &str| front.post(&format!("/agents/{agent}/invoke"), json!({"input": {"text": text}})).await.ok();

        for _ in 0..2 {
            let run = invoke("echo", "zq-a").await;
            assert_eq!([&run["output"], &run["reused"], &run["payload_dropped"]], [&json!("Re: text: zq-a"), &json!(false), &json!("agent")]);
        }
        assert!(id(&invoke("echo", "zq-refuse").await["message"]).contains("zq-refuse"));
        let run = invoke("lead", "zq-team").await;
        assert!(id(&run["output"]).contains("zq-team"));
        world.assert_nowhere(MARK).await;

        let path = format!("/runs/{}", id(&run["id"]));
        let later = world.api.get(&path).await.ok();
        assert_eq!([&later["output"], &later["state"], &later["usage"]], [&Value::Null, &json!("succeeded"), &run["usage"]]);
        assert!(world.api.post(&format!("{path}/replay"), json!({})).await.refused(409).contains("drop_payloads"));
        assert_eq!(world.count("runs").await, 7);
    }

    async fn a_caller_who_may_come_back_has_a_quarter_of_an_hour(scratch: &Scratch) {
        let world = open(scratch).await;
        let invoke = async || {
            let request = world.api.request(Method::POST, "/agents/echo/invoke").header("idempotency-key", "k");
            send(request.json(&json!({"input": {"text": "zq-a"}}))).await.ok()["output"].take()
        };
        assert_eq!(invoke().await, "Re: text: zq-a");
        let (_, run) = world.ask("lead", "zq-b", json!({"callback_url": format!("{}/callback", world.pages.url())})).await;
        world.pass(14).await;
        assert_eq!(invoke().await, "Re: text: zq-a");
        assert!(id(&world.api.get(&format!("/runs/{run}?wait=1s")).await.ok()["output"]).contains("zq-b"));
        assert!(world.pages.requests().iter().any(|request| request.path == "/callback" && request.body.contains("Found")));
        assert!(!world.api.get("/runs").await.text().contains(MARK));

        world.pass(10).await;
        world.assert_not_in_the_log().await;
        world.assert_nowhere("zq-a").await;
    }

    async fn a_journey_a_chat_and_a_test_get_their_answers(scratch: &Scratch) {
        let world = open(scratch).await;
        world.apply("{kind: channel, name: sms, type: twilio, TWILIO, from: '+15005550006', agent: echo}\n---
            {kind: journey, name: j, state: live, entry: {type: event, event: go}, steps: [
              {id: ask, type: agent, agent: lead, input: {text: '{{ context.text }}'}, save_as: said},
              {id: say, type: message, channel: out, body: \"{{ context.said | default: 'nothing' }}\"}]}\n---
            {kind: test_set, name: s, agent: lead, cases: [{input: {text: typed}, calls: [{tool: look}]}]}").await;
        world.does("ada", "go", "zq-entry").await;
        world.text("zq-text").await;
        let test = world.api.post("/test-sets/s/tests", json!({})).await.ok();
        world.settle().await;

        assert!(id(&world.list("/deliveries?journey=j").await[0]["summary"]).contains("zq-entry"));
        assert!(world.twilio.messages()[0]["Body"].ends_with("Re: zq-text"));
        assert_eq!(world.api.get(&format!("/tests/{}", id(&test["id"]))).await.ok()["passes"], true);
        world.assert_not_in_the_log().await;
    }

    async fn a_run_keeps_what_it_needs_until_it_ends_however_it_ends(scratch: &Scratch) {
        let world = open(scratch).await;
        let (_, answered) = world.ask("asker", "zq-a", json!({})).await;
        let (_, cancelled) = world.ask("asker", "zq-b", json!({})).await;
        world.ask("asker", "zq-never-answered", json!({})).await;
        let (_, above) = world.ask("boss", "of the boss", json!({})).await;
        world.pass(60).await;
        let waiting = world.api.get(&format!("/runs/{answered}")).await.ok();
        assert_eq!([&waiting["state"], &waiting["payload_dropped"]], [&json!("waiting"), &Value::Null]);

        world.api.post(&format!("/runs/{answered}/respond"), json!({"text": "zq-because"})).await.ok();
        assert!(id(&world.api.get(&format!("/runs/{answered}?wait=60s")).await.ok()["output"]).contains("zq-because"));
        for run in [&cancelled, &above] {
            world.api.post(&format!("/runs/{run}/cancel"), json!({})).await.ok();
        }
        world.pass(8 * super::DAY).await;
        world.pass(30).await;
        world.assert_not_in_the_log().await;
        assert_eq!(world.count("runs WHERE input <> 'null'").await, 1);
        assert_eq!(world.count(&format!("run_events WHERE run <> {above}")).await, 0);
    }
}
