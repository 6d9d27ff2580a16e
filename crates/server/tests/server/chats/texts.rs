//! SMS and WhatsApp: what is answered, how, and what never reaches the model.

use futures_util::future::join_all;

use super::*;

on_both_databases! {
    async fn a_message_that_comes_ten_times_at_once_has_one_reply(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        join_all((0..10).map(|_| shop.webhook("SMsame", STRANGER, "Hello {{ 1 }}", &[]))).await;
        assert_eq!(shop.sent().await, [format!("{DISCLOSURE}Re: Hello {{{{ 1 }}}}")]);
        assert_eq!((shop.model.call_count(), shop.count("profiles").await), (1, 3));
        shop.text(STRANGER, "Again").await;
        assert_eq!(shop.sent().await[1], "Re: Again");
        assert_eq!(shop.model.calls()[1].messages.len(), 3);
        assert!(!shop.model.calls()[1].is_streamed());

        let callback = shop.twilio.messages()[1]["StatusCallback"].clone();
        let (signature, body) = FakeTwilio::webhook(&callback, &[("MessageSid", "SM2"), ("MessageStatus", "delivered")]);
        send(shop.api.client.post(callback.replace(PUBLIC, &shop.api.url)).header("x-twilio-signature", signature).body(body)).await.ok();
        let chat = shop.chat().await;
        assert_eq!(lines(&chat, "agent").iter().map(|it| &it["delivery"]["state"]).collect::<Vec<_>>(), ["sent", "delivered"]);
        assert_eq!(shop.list("/runs?source=chat:sms").await.len(), 2);
    }

    async fn a_burst_has_one_reply_that_knows_all_of_it(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        shop.latch.shut();
        shop.text(ADA, "where's my order").await;
        shop.until(|| shop.model.call_count() == 1).await;
        shop.text(ADA, "#42").await;
        shop.text(ADA, "thanks").await;
        shop.latch.open();
        assert_eq!(shop.sent().await, [format!("{DISCLOSURE}Re: where's my order\n#42\nthanks")]);
        assert_eq!((shop.model.call_count(), shop.model.peak_in_flight()), (2, 1));
    }

    async fn keywords_never_reach_the_model_and_yes_is_an_answer(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        assert_eq!(shop.ask(ADA, "yes").await, "Re: yes");
        assert!(shop.text(ADA, "help").await.contains("Sample Shop"));
        assert_eq!(shop.ask(ADA, "Still here").await, "Re: Still here");
        shop.text(BOB, "STOP").await;
        let tried = shop.api.app.engine.post.test_channel("sms", BOB).await.unwrap();
        assert_eq!(tried.0.as_str(), "skipped");
        for silent in ["stopall", "Anyone there?", "YES", "Stop.", "START"] {
            assert_eq!(shop.ask(ADA, silent).await, "", "{silent}");
        }
        assert_eq!(shop.chat().await["state"], "closed");
        shop.text(ADA, "Back").await;
        assert_eq!(shop.sent().await[2], format!("{DISCLOSURE}Re: Back"));
        let seen: Vec<_> = shop.model.calls().into_iter().flat_map(|call| call.messages).collect();
        assert_eq!(seen, ["yes", "yes", "Re: yes", "Still here", "Back"]);
    }

    async fn choices_are_numbered_and_long_replies_are_split(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        assert_eq!(shop.ask(ADA, "choose").await, "Which?\n\n1. Cancel it\n2. Keep it\nReply with a number.");
        assert_eq!(shop.ask(ADA, " 1. ").await, "Re: Cancel it");
        assert_eq!(shop.ask(ADA, "2").await, "Re: 2");
        let parts = shop.ask(ADA, "ramble").await;
        assert_eq!(parts.split(" | ").map(|part| (part.len() <= 1600, part.ends_with('.'))).collect::<Vec<_>>(), [(true, true); 2]);
        assert_eq!(parts.replace(" | ", " "), "All is well here. ".repeat(120).trim());
    }

    async fn a_journey_gets_what_it_waits_for_and_the_agent_knows_what_it_sent(scratch: &Scratch) {
        let journey = "{kind: journey, name: offer, state: live, entry: {type: event, event: browsed}, steps: [
            {id: offer, type: message, channel: sms, body: 'Tents are 20% off. Reply DEAL.'},
            {id: wait, type: action_paths, window: 1d, paths: [{name: deal, event: message_received,
                where: {field: event.body, op: equals, value: deal}, next: code}], else: end},
            {id: code, type: message, channel: sms, body: Your code is SAMPLE.}]}";
        let shop = Shop::open(scratch, "", journey).await;
        let track = json!({"attributes": [{"external_id": "ada", "sms_subscribe": "opted_in"}],
            "events": [{"external_id": "ada", "name": "browsed", "time": "2027-01-05T12:00:00Z"}]});
        shop.api.braze(Method::POST, "/users/track", track).await.ok();
        assert_eq!(shop.ask(ADA, "Which tents?").await, "Re: Which tents?");
        assert_eq!(shop.model.calls()[0].messages[1..], ["Tents are 20% off. Reply DEAL.", "Which tents?"]);
        shop.pass(1);
        assert_eq!(shop.ask(ADA, "DEAL").await, "Your code is SAMPLE.");
        assert_eq!(shop.model.call_count(), 1);
        shop.pass(1);
        assert_eq!(shop.ask(ADA, "DEAL").await, "Re: DEAL");
    }

    async fn the_days_turns_are_limited_and_a_silence_ends_a_chat(scratch: &Scratch) {
        let settings = "{kind: chat_settings, name: default, daily_turns: 2, strangers_daily_turns: 1, idle: 1h,
            wording: {en: {limit: Enough.}}}";
        let shop = Shop::open(scratch, "", settings).await;
        assert_eq!(shop.ask(STRANGER, "a").await, "Re: a");
        assert_eq!(shop.ask("+12025550198", "a").await, "Enough.");
        assert_eq!(shop.ask(ADA, "a").await, "Re: a");
        assert_eq!(shop.ask(&format!("whatsapp:{ADA}"), "b").await, "Re: b");
        assert_eq!([shop.ask(ADA, "c").await, shop.ask(ADA, "d").await], ["Enough.", ""]);
        shop.pass(59);
        shop.sent().await;
        assert_eq!(shop.list("/chats?view=open").await.len(), 4);
        shop.pass(12 * 60);
        shop.sent().await;
        assert_eq!((shop.list("/chats?view=open").await.len(), shop.count("jobs WHERE kind = 'chat'").await), (0, 0));
        assert_eq!(shop.ask(ADA, "e").await, "Re: e");
    }

    async fn errands_own_words_follow_the_customers_language(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "").await;
        assert!(shop.ask(ADA, "Wo ist meine Bestellung? Ich habe sie noch nicht.").await.starts_with("Sie schreiben mit einem KI"));
        assert!(shop.model.calls()[0].instructions.contains("seems to be German"));
        shop.ask(ADA, "Sorry, can we do this in English please? Where is my order?").await;
        assert!(shop.model.calls()[1].instructions.contains("seems to be English"));
    }
}
