//! What an event stream hears of chats.

use super::*;
use crate::alerts::{drain, stream_to};

fn streamed(shop: &Shop) -> Vec<Value> {
    let bodies = shop.pages.requests().into_iter().map(|it| serde_json::from_str::<Value>(&it.body).unwrap());
    bodies.flat_map(|body| body["events"].as_array().unwrap().clone()).collect()
}

on_both_databases! {
    async fn a_reply_by_phone_has_no_payload_if_its_agent_drops_them(scratch: &Scratch) {
        let pages = PageServer::start(|_| (200, String::new()));
        let stream = stream_to(&pages, "events: [deliveries], payloads: true");
        let shop = Shop::open_at(scratch, "", &stream, pages).await;
        let mut seen = 0;
        for drops in [false, true] {
            shop.api.apply(&format!("{{kind: agent, name: concierge, model: mock/m, instructions: Help., drop_payloads: {drops}}}")).await;
            shop.text(ADA, &format!("secret {drops}")).await;
            shop.sent().await;
            drain(&shop.api).await;
            let events = streamed(&shop).split_off(seen);
            seen += events.len();
            assert!(!events.is_empty() && events.iter().all(|it| it["payload"].is_null() == drops), "{events:#?}");
            assert_eq!(json!(events).to_string().contains("Re: secret"), !drops);
        }
    }

    async fn what_the_customer_sees_is_streamed_and_its_text_only_on_request(scratch: &Scratch) {
        let pages = PageServer::start(|_| (200, String::new()));
        let stream = stream_to(&pages, "events: [chats]");
        let shop = Shop::open_at(scratch, "", &stream, pages).await;
        let say = async |text| {
            shop.text(ADA, text).await;
            shop.sent().await;
            drain(&shop.api).await;
        };
        say("first").await;
        shop.api.apply(&stream_to(&shop.pages, "events: [chats], payloads: true")).await;
        say("second").await;
        shop.api.apply("{kind: agent, name: concierge, model: mock/m, instructions: Help., drop_payloads: true}").await;
        say("third").await;

        let events = streamed(&shop);
        let lines: Vec<_> = events.iter().map(|it| (it["data"]["role"].as_str().unwrap(), it["payload"]["text"].as_str())).collect();
        let (customer, agent) = (("customer", None), ("agent", None));
        assert_eq!(lines, [customer, agent, ("customer", Some("second")), ("agent", Some("Re: second")), customer, agent]);
        assert_eq!([&events[1]["type"], &events[1]["data"]["external_id"], &events[1]["data"]["channel"]], ["chat.message", "ada", "sms"]);
        assert!(events[1]["data"]["run_id"].is_string());
    }
}
