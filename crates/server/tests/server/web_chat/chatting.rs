//! Writing, and hearing back.

use errand_store::Role;
use errand_testkit::{Latch, on_both_databases};

use super::*;

on_both_databases! {
    async fn a_reply_streams_and_is_in_the_history_afterwards(scratch: &Scratch) {
        let latch = Latch::default();
        latch.shut();
        let held = latch.clone();
        let shop = Shop::open_with(scratch, Options::default(), move || {
            Play::text("It left on Monday.").halfway_behind(&held)
        }).await;
        let session = shop.stranger().await;
        let mut stream = shop.follow(&session, "").await;
        assert!(stream.history().await.is_empty());

        let message = json!({"text": "Where is it?\n\ndata: <b>", "key": "k-1", "language": "en-GB"});
        for _ in 0..2 {
            send(shop.within(&session, Method::POST, "site/messages").json(&message)).await.ok();
        }
        let own = stream.until("line", |_| true).await;
        assert_eq!([&own["text"], &own["key"]], [&message["text"], &message["key"]]);
        stream.until("draft", |draft| draft["text"].as_str().unwrap().trim_end().ends_with("It left")).await;
        latch.open();
        let reply = stream.until("line", |line| line["role"] == "agent").await;
        assert!(reply["text"].as_str().unwrap().ends_with("It left on Monday."), "{reply}");

        let history = shop.follow(&session, "").await.history().await;
        assert_eq!(shop.written(&session).await.len(), 1);
        assert_eq!((&history[0], history.last()), (&own, Some(&reply)));
        let after = format!("?after={}", own["id"].as_str().unwrap());
        assert_eq!(shop.follow(&session, &after).await.history().await, history[1..]);
        send(shop.within(&session, Method::GET, "site/events?after=soon")).await.refused(400);
        shop.api.stop().await;
        while stream.next().await.is_some() {}
    }

    async fn a_reply_streams_up_to_a_word_that_its_brand_forbids(scratch: &Scratch) {
        let latch = Latch::default();
        latch.shut();
        let plays = Mutex::new(vec![Play::text("It is fair.").halfway_behind(&latch), Play::text("It is cheap, I say.")]);
        let shop = Shop::open_with(scratch, Options::default(), move || plays.lock().unwrap().pop().unwrap()).await;
        shop.api.apply("{kind: brand, name: shop, forbidden_words: [cheap]}\n---
{kind: agent, name: concierge, model: mock/m, instructions: Help., brand: shop}").await;
        let session = shop.stranger().await;
        let mut stream = shop.follow(&session, "").await;
        stream.history().await;
        shop.say(&session, "Is it dear?").await.ok();
        let draft = stream.until("draft", |draft| draft["text"].as_str().unwrap().contains("It")).await;
        assert!(!draft["text"].as_str().unwrap().contains("cheap"), "{draft}");
        latch.open();
        let reply = stream.until("line", |line| line["role"] == "agent").await;
        assert!(reply["text"].as_str().unwrap().ends_with("It is fair."), "{reply}");
        shop.api.stop().await;
    }

    async fn a_reply_that_ends_in_an_error_counts_toward_a_budget_only_if_it_had_begun(scratch: &Scratch) {
        let begun = format!("data: {}\n\n", json!({"choices": [{"index": 0, "delta": {"content": "It left"}}]}));
        let error = format!("data: {}\n\n", json!({"error": {"code": 500, "message": "Broken"}}));
        let bodies = Mutex::new(vec![begun + &error, error]);
        let play = move || {
            Play::raw(200, &bodies.lock().unwrap().pop().unwrap()).header("content-type", "text/event-stream")
        };
        let shop = Shop::open_with(scratch, Options::default(), play).await;
        shop.api.apply(
            "{kind: workspace, name: default, models: {mock/m: {price: {input: 0, output: 1000}}}, budget: {daily: 9}}
---
{kind: agent, name: concierge, model: mock/m, instructions: Help., limits: {output_tokens: 100}}",
        ).await;
        for (count, spent) in [(1, 0.0), (2, 0.1)] {
            let session = shop.stranger().await;
            // Only a reply that somebody watches is streamed.
            let mut stream = shop.follow(&session, "").await;
            stream.history().await;
            shop.say(&session, "Where is it?").await.ok();
            shop.api.until("/runs?state=failed", |runs| runs["items"].as_array().unwrap().len() == count).await;
            assert_eq!(shop.api.get("/budgets").await.ok()["items"][0]["spent"].as_f64(), Some(spent));
        }
    }

    async fn nobody_reads_another_visitors_chat_whatever_line_they_name(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let sessions = [
            shop.stranger().await,
            shop.stranger().await,
            shop.customer("ada", ADAS_TOKEN).await,
            shop.customer("bob", BOBS_TOKEN).await,
        ];
        let mut firsts = Vec::new();
        for (number, session) in sessions.iter().enumerate() {
            shop.say(session, &format!("I am {number}")).await.ok();
            firsts.push(shop.follow(session, "").await.history().await[0]["id"].as_str().unwrap().to_owned());
        }
        for (number, session) in sessions.iter().enumerate() {
            let own = format!("I am {number}");
            assert_eq!(shop.written(session).await, [own.as_str()]);
            for first in &firsts {
                let start = format!("?after={}-0", first.split_once('-').unwrap().0);
                let lines = shop.follow(session, &start).await.history().await;
                assert!(lines.iter().all(|line| line["role"] != "customer" || line["text"] == own), "{lines:?}");
            }
        }
        assert_eq!(shop.written(&shop.customer("ada", ADAS_TOKEN).await).await, ["I am 2"]);
    }

    async fn a_visitor_calls_a_person_and_reads_their_reply_but_not_their_note(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let session = shop.stranger().await;
        let mut stream = shop.follow(&session, "").await;
        send(shop.within(&session, Method::POST, "site/handoff")).await.ok();
        stream.until("status", |status| status["state"] == "queued").await;

        let queue = shop.api.get("/chats?view=queue").await.ok();
        let chat = format!("/chats/{}", queue["items"][0]["id"].as_str().unwrap());
        shop.api.post(&format!("{chat}/notes"), json!({"text": "Between us."})).await.ok();
        shop.api.post(&format!("{chat}/replies"), json!({"text": "Here I am."})).await.ok();
        assert_eq!(stream.until("line", |line| line["role"] != "notice").await["text"], "Here I am.");
        assert!(!json!(shop.follow(&session, "").await.history().await).to_string().contains("Between us"));
        assert!(shop.model.calls().is_empty());
    }

    async fn a_message_that_is_blank_or_too_long_is_refused(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let session = shop.stranger().await;
        shop.say(&session, " \n").await.refused(422);
        shop.say(&session, &"é".repeat(4001)).await.refused(422);
        assert!(shop.say(&session, &"a".repeat(70_000)).await.refused(413).contains("64 KB"));
        assert!(shop.written(&session).await.is_empty());
        for text in ["🥾".repeat(4000), "a\0b".into()] {
            shop.say(&session, &text).await.ok();
        }
        assert_eq!(shop.written(&session).await.len(), 2);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_that_a_worker_writes_streams_on_other_nodes() {
    let Some(scratch) = Scratch::postgres().unwrap() else { return };
    let role = |role| Options { role, ..Options::default() };
    let latch = Latch::default();
    latch.shut();
    let held = latch.clone();
    let play = move || Play::text("It left on Monday.").halfway_behind(&held);
    let shop = Shop::open_with(&scratch, role(Role::Api), play).await;
    let now = shop.now.clone();
    let worker =
        Api::start_with(&scratch, role(Role::Worker), Clock::new(move || *now.lock().unwrap())).await;
    let mut heard = std::pin::pin!(shop.api.app.db().peers.hear(|_| false));
    while tokio::time::timeout(Duration::from_millis(50), &mut heard).await.is_err() {
        worker.app.db().peers.tell("are you there".into(), String::new());
    }

    let session = shop.stranger().await;
    let mut stream = shop.follow(&session, "").await;
    stream.history().await;
    shop.say(&session, "Where is it?").await.ok();
    stream.until("draft", |draft| draft["text"].as_str().unwrap().contains("It")).await;
    latch.open();
    stream.until("line", |line| line["role"] == "agent").await;
}
