//! People in the loop: the queue, taking over, approvals and failures.

use super::*;

const ALERTS: &str = "{kind: channel, name: hook, type: webhook, url: 'PAGES/alert'}\n---
{kind: chat_settings, name: default, alerts: [{channel: hook}], staffed: {days: [tue], from: '09:00', until: '17:00'}}";

on_both_databases! {
    async fn the_agent_never_talks_over_a_person(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        shop.latch.shut();
        shop.text(ADA, "Hello").await;
        shop.until(|| shop.model.call_count() == 1).await;
        assert_eq!(shop.act("replies", json!({"text": "A person here."})).await["state"], "person");
        shop.latch.open();
        assert_eq!(shop.sent().await, ["A person here."]);
        assert_eq!(shop.ask(ADA, "Good. Is it in stock?").await, "");
        shop.act("notes", json!({"text": "Only for staff."})).await;
        shop.act("hand_back", json!({})).await;
        assert_eq!(shop.sent().await[1..], [format!("{DISCLOSURE}Re: Good. Is it in stock?")]);
        assert_eq!(shop.model.calls()[1].messages, ["Hello", "(A colleague wrote:) A person here.", "Good. Is it in stock?"]);
        assert_eq!(shop.act("resolve", json!({})).await["outcome"], "handed_off");
        shop.api.post(&format!("{}/replies", shop.path().await), json!({"text": "Late"})).await.refused(409);
    }

    async fn no_call_is_made_once_a_person_has_taken_over(scratch: &Scratch) {
        let shop = Shop::open(scratch, "refund", "{kind: tool, name: refund, type: http, method: POST, url: 'PAGES/refund'}").await;
        shop.latch.shut();
        shop.text(ADA, "please call refund").await;
        shop.until(|| shop.model.call_count() == 1).await;
        shop.act("take_over", json!({})).await;
        shop.latch.open();
        assert_eq!((shop.sent().await.len(), shop.pages.requests().len()), (0, 0));
        assert_eq!(shop.list("/runs").await[0]["state"], "cancelled");
    }

    async fn the_agent_or_the_customer_calls_a_person_and_staff_are_alerted(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", ALERTS).await;
        assert!(shop.ask(ADA, r#"please call hand_off {"reason": "A broken tent."}"#).await.starts_with("A person will reply here."));
        assert_eq!(shop.ask(ADA, "Hello?").await, "");
        shop.pass(6 * 60);
        let told = shop.ask(BOB, "Human, please!").await;
        assert!(told.starts_with("I have asked a colleague") && told.contains("Our team is away"), "{told}");
        assert_eq!(shop.model.call_count(), 2);

        shop.pass(30 * 24 * 60);
        shop.sent().await;
        let queue = shop.list("/chats?view=queue").await;
        assert_eq!(queue.iter().map(|it| [&it["label"], &it["handoff"]["cause"]]).collect::<Vec<_>>(), [["Ada", "agent"], ["Bob", "customer"]]);
        assert_eq!(shop.list(&format!("/chats?view=queue&cursor={}", queue[0]["id"].as_str().unwrap())).await, queue[1..]);
        let alerts = shop.pages.requests();
        assert_eq!(alerts.len(), 2);
        assert!(alerts[0].body.contains(&format!("{PUBLIC}/inbox/")) && !alerts[0].body.contains("tent"));
        assert_eq!(shop.api.get("/inbox").await.ok()["queued"], 2);
    }

    async fn a_failure_is_neither_silence_nor_an_internal_error(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", ALERTS).await;
        assert_eq!(shop.ask(ADA, "break").await, "Sorry, I can't answer just now. I have asked a colleague to help you.");
        let chat = shop.chat().await;
        assert_eq!([&chat["state"], &chat["handoff"]["cause"]], ["queued", "failure"]);
        assert!(lines(&chat, "event")[0]["detail"].is_string());
        // Nobody has come, so it tries again.
        assert_eq!(shop.ask(ADA, "And now?").await, "Re: break\nAnd now?");
        shop.api.put("/definitions/agent/concierge/state", json!({"state": "paused"})).await.ok();
        assert!(shop.ask(BOB, "Hello").await.starts_with("Sorry"));
        assert_eq!(shop.pages.requests().len(), 2);
    }

    async fn a_supervised_call_needs_the_customers_yes_and_then_staffs(scratch: &Scratch) {
        let shop = Shop::open(scratch, "move_booking", &MOVE.replace("confirm: true", "confirm: true, supervised: true")).await;
        shop.ask(ADA, r#"please call move_booking {"day": "Friday"}"#).await;
        assert!(shop.list("/approvals").await.is_empty());
        let run = shop.list("/runs").await[0]["id"].as_str().unwrap().to_owned();
        shop.api.post(&format!("/runs/{run}/respond"), json!({"approve": true})).await.refused(409);
        assert!(shop.ask(ADA, "yes").await.starts_with("A colleague has to approve"));
        assert_eq!(shop.list("/approvals").await[0]["question"]["arguments"], json!({"day": "Friday"}));
        assert_eq!((shop.list("/chats?view=queue").await.len(), shop.pages.requests().len()), (1, 0));
        shop.api.post(&format!("/approvals/{run}"), json!({"approve": true})).await.ok();
        assert_eq!(shop.sent().await[2], r#"/move {"day":"Friday","customer":"ada"}"#);
        assert_eq!(shop.api.get("/inbox").await.ok()["approvals"], 0);
        assert!(shop.list("/chats?view=queue").await.is_empty());
    }

    async fn after_a_day_whatsapp_takes_only_a_template_and_photos_reach_the_inbox(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        let (own, other) = (format!("{}/Media/ME1", shop.twilio.url()), format!("{}/elsewhere", shop.pages.url()));
        let media = [("MediaUrl0", &*own), ("MediaContentType0", "image/svg+xml"), ("MediaUrl1", &*other), ("MediaContentType1", "image/png")];
        shop.webhook("MM1", &format!("whatsapp:{ADA}"), "", &media).await;
        shop.sent().await;
        assert!(shop.model.calls()[0].input.starts_with("(A photo is attached."));
        let path = shop.path().await;
        let file = shop.api.get(&format!("{path}/lines/1/media/0")).await;
        assert_eq!((file.text(), file.headers["content-disposition"].to_str().unwrap()), (FakeTwilio::MEDIA.into(), "attachment"));
        shop.api.get(&format!("{path}/lines/1/media/1")).await.refused(404);
        assert!(shop.pages.requests().is_empty());

        shop.act("take_over", json!({})).await;
        shop.text(&format!("whatsapp:{ADA}"), "Well?").await;
        shop.pass(25 * 60);
        assert!(shop.api.post(&format!("{path}/replies"), json!({"text": "Hi"})).await.refused(409).contains("template"));
        let sid = format!("HX{:032}", 0);
        shop.act("replies", json!({"text": "Hi", "content_sid": sid, "content_variables": {"1": "{{ Ada }}"}})).await;
        shop.sent().await;
        let form = shop.twilio.messages().pop().unwrap();
        assert_eq!([&form["ContentSid"], &form["ContentVariables"]], [&sid, r#"{"1":"{{ Ada }}"}"#]);
    }
}
