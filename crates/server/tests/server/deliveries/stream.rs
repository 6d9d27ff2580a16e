//! What an event stream hears of deliveries.

use errand_testkit::{Mailpit, PageServer, on_both_databases};

use super::*;
use crate::{alerts::Receiver, harness::send};

fn ids(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["id"].as_str().unwrap()).collect()
}

on_both_databases! {
    async fn each_change_of_state_is_an_event_though_the_delivery_has_moved_on(scratch: &Scratch) {
        let tries = std::sync::atomic::AtomicU16::new(0);
        let is_first = move || tries.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 0;
        let (hook, warehouse) = (PageServer::start(move |_| (if is_first() { 503 } else { 200 }, String::new())), Receiver::start());
        let yaml = format!("{{kind: channel, name: out, type: webhook, url: '{}'}}\n---\n{}", hook.url(), warehouse.stream(""));
        let office = Office::open_with(scratch, &yaml, Options::default(), vec![hook.address(), warehouse.server.address()]).await;
        let ada = office.person("ada", json!({})).await;
        office.set_clock(later(office.send("1", ada, hello()).await));
        assert_eq!(office.send("1", ada, hello()).await, SENT);

        let (events, delivery) = (warehouse.drained(&office.api).await, office.latest().await);
        let id = delivery["id"].as_str().unwrap();
        let expected = [("sending", 1), ("retrying", 1), ("sending", 2), ("sent", 2)];
        assert_eq!(ids(&events), expected.map(|(state, attempt)| format!("delivery.{state}:{id}:{attempt}")));
        let data = &events[3]["data"];
        assert_eq!([&data["external_id"], &data["journey"], &data["channel"]], ["ada", "welcome", "out"]);
        assert!(!json!(events).to_string().contains("Hello"));
    }

    async fn a_click_is_an_event_once_and_no_payload_holds_the_link_that_unsubscribes(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&[]).unwrap() else { return };
        let warehouse = Receiver::start();
        let yaml = format!("{}\n---\n{}", email::channel(&mailpit, "security: none"), warehouse.stream("payloads: true"));
        let office = Office::open_with(scratch, &yaml, Options::default(), vec![warehouse.server.address()]).await;
        let ada = office.person("ada", json!({"email": "ada@example.com"})).await;
        let body = "<a href=\"https://shop.example/tents\">Shop</a> <a href=\"{{ unsubscribe_url }}\">Leave</a>";
        office.send("1", ada, json!({"subject": "Hi", "body": body})).await;
        let got = email::ask(&mailpit, "/message/latest").await;
        let [tracked, leave] = email::hrefs(got["HTML"].as_str().unwrap())[..] else { panic!("{got}") };
        for _ in 0..2 {
            assert_eq!(send(email::client().get(tracked)).await.status, 302);
        }

        let events = warehouse.drained(&office.api).await;
        let [_, sent, click] = &events[..] else { panic!("{events:#?}") };
        assert_eq!([&sent["payload"]["address"], &sent["payload"]["content"]["subject"]], ["ada@example.com", "Hi"]);
        assert_eq!([&click["type"], &click["payload"]["url"]], ["delivery.clicked", "https://shop.example/tents"]);
        assert!(!json!(events).to_string().contains(leave));
    }
}
