//! Starting a conversation, the ways to its result, and its erasure.

use errand_access::Scope;
use errand_channels::webhook::SigningKey;
use errand_testkit::{Latch, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{World, clerk, path, plan, transcript};
use crate::harness::send;

const START: &str = "/background/conversations";

on_both_databases! {
    async fn an_agent_is_given_its_subject_user_and_context_and_held_to_the_asked_schema(scratch: &Scratch) {
        let world = World::with_model(scratch, |call| Play::json(json!({"saw": call.input}))).await;
        world.tickets().await;
        world.ticket("t1", "open").await;
        world.api.record(json!({"attributes": [{"external_id": "ada", "first_name": "Ada", "secret": "x"}]})).await;
        world.api.apply("{kind: agent, name: picky, model: mock/m, inputs: {text: required, absent: required},
            instructions: 'Help {{${first_name}}} on {{ context.plan }}.'}").await;
        let request = json!({
            "agent": "picky", "objective": "Sort it", "mode": "non_interactive", "user": "ada", "context": {"plan": "gold"},
            "subject": {"catalog": "tickets", "id": "t1"}, "output_schema": {"fields": {"saw": "string"}},
        });
        let it = world.start(request.clone()).await;
        let saw = "text: text of t1\nobjective: Sort it\nplan: gold\nsubject: {\"catalog\":\"tickets\",\"id\":\"t1\"}\nuser: ada";
        assert_eq!(it["last_message"]["output"], json!({"saw": saw}));
        assert!(world.model.calls()[0].instructions.starts_with("Help Ada on gold."));
        assert_eq!([&it["device_type"], &it["state"], &it["plans"][0]["mode"]], ["AI Agent Background", "succeeded", "non_interactive"]);

        let narrow = world.api.key_with(&[Scope::RunsStart]).await;
        let refused = send(world.api.bare(Method::POST, START).bearer_auth(narrow).json(&request)).await;
        assert!(refused.refused(403).contains("catalogs:read"));

        for (field, value, status, says) in [
            ("agent", json!("nobody"), 404, "nobody"),
            ("objective", json!(" "), 422, "objective: this is blank"),
            ("utterances", json!(["a", "x".repeat(25_001)]), 422, "utterances.1: at most 25KB"),
            ("subject", json!({"catalog": "tickets", "id": "t2"}), 404, "t2"),
            ("language", json!("Klingon"), 422, "language: expected"),
            ("inbound_id", json!("other"), 422, "there are: background"),
            ("output_schema", json!({"type": "thing"}), 422, "output_schema"),
            ("callback_url", json!("ftp://example.com"), 422, "callback_url: expected"),
        ] {
            let mut request = request.clone();
            request[field] = value;
            let answer = world.api.post(START, request).await;
            assert!(answer.refused(status).contains(says), "{}", answer.text());
        }
        assert_eq!(world.titles("").await, ["Sort it"]);

        let context = json!({"objective": "mine", "status": "new", "Subject": "Fire"});
        world.start(json!({"objective": "Sort it", "subject": request["subject"], "context": context})).await;
        let shown = world.model.calls().pop().unwrap().input;
        for line in ["objective: Sort it", "context_objective: mine", "status: new", "record_status: open", "Subject: Fire", "request_subject: {"] {
            assert!(shown.lines().any(|it| it.starts_with(line)), "no {line} in {shown}");
        }
        world.api.stop().await;
    }

    async fn a_repeated_request_starts_nothing_and_lists_find_what_was_started(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let post = |objective: &str| {
            let request = world.api.request(Method::POST, &format!("{START}?wait=60s")).header("idempotency-key", "k");
            send(request.json(&json!({"agent": "clerk", "objective": objective})))
        };
        let (first, second) = tokio::join!(post("Über 100%"), post("Über 100%"));
        let first = first.ok();
        assert_eq!((&first, &first["conversation"]["state"]), (&second.ok(), &json!("succeeded")));
        post("Another").await.refused(409);

        let waiting = world.start(json!({"objective": "ask 1000"})).await;
        let by_run = format!("run={}", first["run_id"].as_str().unwrap());
        for (query, title) in [("search=über", "Über 100%"), ("search=100%25", "Über 100%"), (&by_run, "Über 100%"), ("state=waiting&agent=clerk", "ask 1000")] {
            assert_eq!(world.titles(query).await, [title], "{query}");
        }
        let feed = world.api.get("/assistant").await.ok();
        assert_eq!([&feed["waiting"][0]["id"], &feed["recent"][0]["id"], &feed["unread"]], [&waiting["id"], &first["conversation_id"], &json!(1)]);
        let other = world.api.key_with(&[Scope::RunsRead]).await;
        let theirs = send(world.api.bare(Method::GET, "/assistant").bearer_auth(other)).await.ok();
        assert_eq!(theirs, json!({"waiting": [], "recent": [], "unread": 0}));
        world.api.post("/assistant/read", json!({})).await.ok();
        assert_eq!(world.api.get("/assistant").await.ok()["unread"], 0);
        world.api.stop().await;
    }

    async fn messages_come_by_event_stream_and_by_signed_webhook(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let request = json!({"agent": "clerk", "objective": "ask", "callback_url": format!("{}/busy", world.pages.url())});
        let started = world.api.post(START, request).await.ok();
        let it = world.settled(&started["conversation_id"]).await;
        let events = world.api.request(Method::GET, &format!("{}/events", path(&it))).header("last-event-id", "1");
        let events = events.send().await.unwrap();

        let failed = world.api.until(&path(&it), |it| it["callback"]["error"].is_string()).await;
        assert!(failed["callback"]["error"].as_str().unwrap().contains("503"));
        world.pass(1);
        world.api.until(&path(&it), |it| it["callback"]["error"].is_null()).await;
        world.respond(&it, json!({"text": "A-17"})).await;

        let (events, field) = (events.text().await.unwrap(), |line: &&str| line.starts_with("event") || line.starts_with("id"));
        let expected = "event: message id: 2 event: message id: 3 event: message id: 4 event: end";
        assert_eq!(events.lines().filter(field).collect::<Vec<_>>().join(" "), expected);

        let (posted, key) = (world.received("/busy", 3).await, SigningKey::parse(started["callback_secret"].as_str().unwrap()).unwrap());
        for (request, text) in posted.iter().zip(["Which order?", "Which order?", "A-17"]) {
            let [id, time, signature] = ["id", "timestamp", "signature"].map(|it| request.header(&format!("webhook-{it}")).unwrap());
            assert_eq!(key.sign(id, time.parse().unwrap(), &request.body), signature);
            assert_eq!(request.body.parse::<Value>().unwrap()["message"]["text"], text);
        }
        let ids: Vec<_> = posted.iter().map(|request| request.header("webhook-id")).collect();
        assert!(ids[0] == ids[1] && ids[1] != ids[2]);
        world.api.stop().await;
    }

    async fn a_plan_that_is_cancelled_or_erased_in_mid_call_leaves_no_late_answer(scratch: &Scratch) {
        let (latch, held) = (Latch::default(), |call: &errand_testkit::Call| call.input.contains("slow"));
        let gate = latch.clone();
        let world = World::with_model(scratch, move |call| if held(call) { clerk(call).behind(&gate) } else { clerk(call) }).await;
        let before = world.start(json!({"objective": "before any profile", "user": "ada"})).await;
        world.api.record(json!({"attributes": [{"external_id": "ada"}]})).await;
        let waiting = world.start(json!({"objective": "ask", "user": "ada"})).await;
        latch.shut();
        let slow = async |user| world.api.post(START, json!({"agent": "clerk", "objective": "slow", "user": user, "utterances": ["more"]})).await.ok();
        let (hers, his) = (slow("ada").await["conversation"].clone(), slow("bob").await["conversation"].clone());
        world.api.until("/languages", |_| world.model.call_count() == 4).await;

        world.api.delete(&format!("/profiles/{}", hers["profile"].as_str().unwrap())).await.ok();
        assert_eq!(world.api.post(&format!("{}/cancel", plan(&his)), json!({})).await.ok()["state"], "cancelled");
        world.api.post(&format!("{}/cancel", plan(&his)), json!({})).await.refused(409);
        latch.open();
        let his = world.say(&his, "again").await;
        assert_eq!(transcript(&his), ["utterance: slow", "cancelled: This was cancelled.", "utterance: again", "output: objective: again\nuser: bob"]);
        for gone in [&before, &waiting, &hers] {
            world.api.get(&path(gone)).await.refused(404);
            world.api.get(&plan(gone)).await.refused(404);
        }

        world.api.delete(&path(&his)).await.ok();
        for table in ["conversations", "conversation_messages", "conversation_runs", "runs", "run_events", "jobs WHERE kind = 'plan'"] {
            let count = sqlx::query_scalar::<_, i64>(sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
            assert_eq!(count.fetch_one(world.api.app.db().reader()).await.unwrap(), 0, "{table}");
        }
        world.api.stop().await;
    }
}
