//! What goes wrong between a customer, the agent and the phone.

use super::*;

const REFUND: &str = "{kind: tool, name: refund, type: http, method: POST, url: 'PAGES/refund', confirm: true,
    parameters: {fields: {order: string, email: string}}, pinned: {order: workflow.order, email: workflow.email}}\n---
{kind: workflow, name: refunds, purpose: Refund., attributes: {order: {}, email: {}}, steps: [{instructions: Refund., tools: [refund]}]}";

on_both_databases! {
    async fn what_is_pinned_to_the_workflow_is_shown_current_and_the_customers_own(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", REFUND).await;
        let begin = r#"please call start_workflow {"name": "refunds"}; set_attributes {"order": "41", "email": "bob@example.com"}; refund"#;
        assert!(shop.ask(ADA, begin).await.contains("Order: 41\nEmail: bob@example.com"));
        assert!(shop.ask(ADA, "yes").await.contains("not this customer's own"));
        let together = r#"please call set_attributes {"order": "42", "email": "ada@example.com"} & refund"#;
        assert!(shop.ask(ADA, together).await.contains("Make it again"));
        shop.ask(ADA, "please call refund").await;
        assert_eq!(shop.ask(ADA, "yes").await, r#"/refund {"order":"42","email":"ada@example.com"}"#);
        assert_eq!(shop.pages.requests().len(), 1);
    }

    async fn a_call_is_not_made_once_the_customer_has_written_again(scratch: &Scratch) {
        let shop = Shop::open(scratch, "move_booking", &MOVE.replace("confirm: true,", "")).await;
        shop.latch.shut();
        shop.text(ADA, r#"please call move_booking {"day": "Friday"}"#).await;
        shop.until(|| shop.model.call_count() == 1).await;
        shop.text(ADA, "no, wait").await;
        shop.latch.open();
        assert!(shop.sent().await[0].ends_with("no, wait"));
        assert!(shop.pages.requests().is_empty());
    }

    async fn a_call_that_is_under_way_at_a_takeover_is_recorded(scratch: &Scratch) {
        let (release, held) = std::sync::mpsc::channel::<()>();
        let (held, began) = (std::sync::Mutex::new(held), Arc::new(AtomicI64::new(0)));
        let count = began.clone();
        let shop = Shop::open_at(scratch, "refund", "{kind: tool, name: refund, type: http, method: POST, url: 'PAGES/refund'}", PageServer::start(move |_| {
            count.fetch_add(1, SeqCst);
            let _ = held.lock().unwrap().recv();
            (200, "paid".into())
        })).await;
        shop.text(ADA, "please call refund").await;
        shop.until(|| began.load(SeqCst) == 1).await;
        shop.act("take_over", json!({})).await;
        drop(release);
        assert!(shop.sent().await.is_empty());
        assert_eq!(lines(&shop.chat().await, "work")[0]["calls"][0]["result"], "paid");
        assert_eq!(shop.list("/runs").await[0]["state"], "cancelled");
    }

    async fn a_question_that_never_arrived_is_not_confirmed_and_a_refused_reply_calls_a_person(scratch: &Scratch) {
        let shop = Shop::open(scratch, "move_booking", MOVE).await;
        shop.ask(ADA, r#"please call move_booking {"day": "Busyday"}"#).await;
        shop.text(ADA, "ok").await;
        assert_eq!(shop.sent().await.last().unwrap(), &format!("{DISCLOSURE}Re: ok"));
        assert!(shop.pages.requests().is_empty());
        shop.ask(ADA, "Refused").await;
        assert_eq!(shop.chat().await["handoff"]["reason"], "The customer could not be reached.");
    }

    async fn a_chat_stays_with_its_person_and_its_number(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        let track = async |phone: &str| {
            shop.api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "new", "phone": phone}]})).await.ok();
        };
        shop.ask(STRANGER, "human").await;
        shop.act("take_over", json!({})).await;
        track(STRANGER).await;
        assert_eq!(shop.ask(STRANGER, "I have signed up").await, "");
        assert_eq!((shop.list("/chats").await.len(), &shop.chat().await["label"]), (1, &json!("new")));
        track("+12025550177").await;
        shop.act("replies", json!({"text": "Welcome."})).await;
        assert_eq!(shop.sent().await.len(), 1);
        assert!(lines(&shop.chat().await, "event").pop().unwrap()["text"].as_str().unwrap().contains("no longer has the number"));
        assert!(shop.text(&format!("whatsapp:{BOB}"), "Help!").await.contains("HUMAN"));
    }
}
