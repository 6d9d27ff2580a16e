//! Utterances, follow-ups and closing messages.

use std::time::Duration;

use errand_access::Scope;
use errand_testkit::{Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{World, path, plan, transcript};
use crate::harness::send;

on_both_databases! {
    async fn utterances_answer_and_follow_up_in_order(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let it = world.start(json!({"objective": "ask twice", "utterances": ["A-17", "late", "thanks"]})).await;
        assert_eq!(transcript(&it), [
            "utterance: ask twice", "question: Which order?", "answer: A-17", "question: Why?", "answer: late",
            "output: A-17, late", "utterance: thanks", "output: objective: thanks",
        ]);
        assert_eq!((it["plans"].as_array().unwrap().len(), &it["messages"][2]["by"]), (2, &json!("script")));
        let recalled = ["ask twice", "Which order?", "A-17", "Why?", "late", "A-17, late", "objective: thanks"];
        assert_eq!(world.model.calls().pop().unwrap().messages, recalled);

        let it = world.say(&world.say(&it, "ask").await, "B-2").await;
        assert_eq!(transcript(&it)[8..], ["utterance: ask", "question: Which order?", "answer: B-2", "output: B-2"]);
        world.api.stop().await;
    }

    async fn no_utterance_approves(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let it = world.start(json!({"objective": "refund", "utterances": ["yes"]})).await;
        let it = world.say(&it, "approve").await;
        assert_eq!((&it["state"], &it["pending"]), (&json!("waiting"), &json!(["yes", "approve"])));
        assert!(world.pages.requests().is_empty());
        let anyone = world.api.key_with(&[Scope::RunsRead]).await;
        assert_eq!(send(world.api.bare(Method::GET, "/assistant").bearer_auth(anyone)).await.ok()["waiting"][0]["id"], it["id"]);

        let it = world.respond(&it, json!({"approve": true})).await;
        let start = ["utterance: refund", "approval: Approval is needed for: refund {\"order\":\"A-17\"}", "decision: Approved.", "output: paid", "utterance: yes"];
        assert_eq!(transcript(&it)[..5], start);
        assert_eq!((world.pages.requests().len(), it["plans"].as_array().unwrap().len()), (1, 3));
        world.api.stop().await;
    }

    async fn each_plan_closes_once_whoever_answers_cancels_or_speaks_at_the_same_time(scratch: &Scratch) {
        let (world, mut random) = (World::new(scratch).await, fastrand::Rng::with_seed(6));
        for _ in 0..12 {
            let it = world.start(json!({"objective": "ask"})).await;
            let (respond, cancel, say) = (plan(&it) + "/respond", plan(&it) + "/cancel", path(&it) + "/messages");
            let mut after = |path, body| {
                let (api, pause) = (&world.api, Duration::from_millis(random.u64(..25)));
                async move {
                    tokio::time::sleep(pause).await;
                    api.post(path, body).await.status
                }
            };
            let text = json!({"text": "A-17"});
            let statuses = tokio::join!(after(&respond, text.clone()), after(&respond, text.clone()), after(&cancel, json!({})), after(&say, text));
            assert!(matches!(statuses, (200, 409, 200 | 409, 202) | (409, 200 | 409, 200 | 409, 202)), "{statuses:?}");

            let it = world.settled(&it["id"]).await;
            for run in it["plans"].as_array().unwrap() {
                let own = it["messages"].as_array().unwrap().iter().filter(|message| message["run_id"] == run["id"]);
                let kinds: Vec<_> = own.map(|message| message["kind"].as_str().unwrap()).collect();
                let closing = if run["state"] == "cancelled" { "cancelled" } else { "output" };
                let whole = [vec!["utterance"], vec!["utterance", "question"], vec!["utterance", "question", "answer"]];
                assert!(kinds.ends_with(&[closing]) && whole.iter().any(|start| start[..] == kinds[..kinds.len() - 1]), "{it:#}");
            }
            assert_eq!(it["plans"][0]["state"] == "cancelled", statuses.2 == 200);
        }
        world.api.stop().await;
    }

    async fn a_failure_is_one_message_that_keeps_the_cause_for_staff(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let unanswered = world.start(json!({"objective": "ask"})).await;
        world.pass(7 * 24 * 60 + 1);
        let it = world.api.until(&path(&unanswered), |it| it["state"] == "failed").await;
        assert_eq!(transcript(&it)[2..], ["failure: I stopped, because nobody answered."]);

        let it = world.start(json!({"objective": "break"})).await;
        assert_eq!(transcript(&it), ["utterance: break", "failure: Sorry, I could not finish this."]);
        assert_eq!([&it["last_message"]["reason"], &it["last_message"]["detail"]], [&json!("provider_auth"), &it["plans"][0]["message"]]);
        world.api.stop().await;
    }

    async fn a_follow_up_has_only_the_rights_of_whoever_sends_it(scratch: &Scratch) {
        let world = World::with_model(scratch, |call| match call.tool_results.first() {
            Some(result) => Play::text(result),
            None => Play::tool_call(&call.tools[0], json!({})),
        })
        .await;
        world.tickets().await;
        world.ticket("t1", "open").await;
        let draft = json!({"body": {"model": "mock/m", "instructions": "Look.", "catalogs": ["tickets"]}});
        world.api.put("/definitions/agent/looker", draft).await.ok();
        let it = world.start(json!({"agent": "looker", "version": 1, "objective": "Look"})).await;
        assert!(transcript(&it)[1].contains("text of t1"), "{it:#}");

        let narrow = world.api.key_with(&[Scope::RunsStart, Scope::RunsRead]).await;
        let again = world.api.bare(Method::POST, &format!("{}/messages", path(&it))).bearer_auth(narrow);
        send(again.json(&json!({"text": "Again"}))).await.ok();
        assert!(transcript(&world.settled(&it["id"]).await)[3].contains("lacks the right catalogs:read"));
        world.api.stop().await;
    }
}
