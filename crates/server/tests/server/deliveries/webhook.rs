//! Webhooks, and with them the rules for trying again.

use std::{
    sync::atomic::{AtomicU16, Ordering::Relaxed},
    time::Duration,
};

use errand_channels::webhook::SigningKey;
use errand_testkit::{PageServer, on_both_databases};
use futures_util::future::join_all;
use jiff::SignedDuration;

use super::*;

const SECRET: &str = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3";

fn channel(receiver: &PageServer) -> String {
    format!("{{kind: channel, name: out, type: webhook, url: '{}/hook', secret: {SECRET}}}", receiver.url())
}

async fn open(scratch: &Scratch, receiver: &PageServer) -> Office {
    Office::open_with(scratch, &channel(receiver), Options::default(), vec![receiver.address()]).await
}

fn bodies(receiver: &PageServer) -> Vec<Value> {
    receiver.requests().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
}

on_both_databases! {
    async fn a_webhook_is_signed_json_whatever_its_values_hold(scratch: &Scratch) {
        let receiver = PageServer::start(|_| (204, String::new()));
        let office = open(scratch, &receiver).await;
        let name = "<b>O'Neil & \"Co\"</b> \\ {{ 1 | plus: 1 }}";
        let ada = office.person("ada", json!({"first_name": name})).await;
        let message = json!({"body": "Hi {{${first_name}}}", "link": "https://shop.example/?q={{${first_name} | slice: 3, 8}}"});
        assert_eq!(office.send("1", ada, message).await, SENT);

        let (request, delivery) = (receiver.requests().remove(0), office.latest().await);
        let id = delivery["id"].as_str().unwrap();
        let expected = json!({
            "id": id, "external_id": "ada", "body": format!("Hi {name}"), "journey": "welcome", "step": "greet",
            "link": "https://shop.example/?q=O%27Neil%20%26",
        });
        assert_eq!(bodies(&receiver), [expected]);
        let seconds = office.now.lock().unwrap().as_second();
        let signature = SigningKey::parse(SECRET).unwrap().sign(id, seconds, &request.body);
        let headers = ["webhook-id", "idempotency-key", "webhook-timestamp", "webhook-signature"];
        assert_eq!(headers.map(|name| request.header(name).unwrap()), [id, id, &seconds.to_string(), &signature]);
        assert!(!office.api.get("/definitions/channel/out").await.text().contains(SECRET));

        assert_eq!(office.api.post("/channels/out/test", json!({})).await.ok()["state"], "sent");
        assert_eq!([&bodies(&receiver)[1]["test"], &bodies(&receiver)[1]["external_id"]], [&json!(true), &Value::Null]);
    }

    async fn a_private_receiver_is_reached_only_once_it_is_allowed(scratch: &Scratch) {
        let receiver = PageServer::start(|_| (200, String::new()));
        let office = Office::open(scratch, &channel(&receiver)).await;
        let ada = office.person("ada", json!({})).await;
        assert_ended(office.send("1", ada, hello()).await, State::Failed, "--allow-host");
        assert!(receiver.requests().is_empty());
        let path = format!("/deliveries/{}", office.latest().await["id"].as_str().unwrap());
        office.api.stop().await;

        let office = open(scratch, &receiver).await;
        assert_eq!(office.api.post(&format!("{path}/retry"), json!({})).await.status, 202);
        office.api.until(&path, |delivery| delivery["state"] == "sent").await;
        assert_eq!(bodies(&receiver)[0]["body"], "Hello.");
    }

    async fn one_rejection_repeats_nobodys_message(scratch: &Scratch) {
        let receiver = PageServer::start(|request| if request.body.contains("bob") { (422, "No.\0".into()) } else { (200, String::new()) });
        let office = open(scratch, &receiver).await;
        let (ada, bob) = (office.person("ada", json!({})).await, office.person("bob", json!({})).await);
        for _ in 0..3 {
            let mut verdicts = join_all([office.send("a", ada, hello()), office.send("b", bob, hello())]).await;
            assert_ended(verdicts.remove(1), State::Failed, "answered 422: No.");
            assert_eq!(verdicts, [SENT]);
        }
        assert_eq!(receiver.requests().len(), 2);
    }

    async fn an_outage_is_waited_out_with_the_same_id_and_words_and_then_given_up(scratch: &Scratch) {
        let status = Arc::new(AtomicU16::new(503));
        let answer = status.clone();
        let receiver = PageServer::start(move |_| (answer.load(Relaxed), String::new()));
        let office = open(scratch, &receiver).await;
        let ada = office.person("ada", json!({"first_name": "Ada"})).await;
        let send = |key| office.send(key, ada, json!({"body": "Hi {{${first_name}}}"}));

        let until = later(send("1").await);
        assert_eq!(later(send("1").await), until, "it is not tried before its time");
        assert_eq!(office.latest().await["next_try_at"], json!(until));
        office.person("ada", json!({"first_name": "Adah"})).await;
        office.set_clock(until);
        status.store(200, Relaxed);
        assert_eq!(send("1").await, SENT);
        assert!(matches!(&bodies(&receiver)[..], [first, second] if first == second));
        assert_eq!(office.events(ada, "message_sent").await, 1);

        status.store(429, Relaxed);
        office.set_clock(later(send("2").await));
        status.store(500, Relaxed);
        for _ in 0..6 {
            office.set_clock(later(send("2").await));
        }
        assert_ended(send("2").await, State::Failed, "given up after 8 tries");

        // An opt-out between two tries is heeded.
        office.set_clock(later(send("3").await));
        let leave = Change::Consent { medium: errand_people::Medium::Webhook, group: None, subscribed: false, how: "test".into() };
        office.api.app.engine.people.apply(vec![(Who::Id(ada), leave)]).await.unwrap();
        assert_ended(send("3").await, State::Skipped, "unsubscribed");
        assert_eq!(receiver.requests().len(), 11);
    }

    async fn a_throttled_channel_pauses_its_queue(scratch: &Scratch) {
        let receiver = PageServer::start(|_| (429, String::new()));
        let office = open(scratch, &receiver).await;
        let until = later(office.send("1", office.person("ada", json!({})).await, hello()).await);
        let pause = || office.api.app.engine.post.capacity(&errand_deliveries::queue("out")).unwrap().paused_for;
        assert_eq!(pause(), Some(Duration::from_secs(1)));
        office.set_clock(until);
        assert_eq!(pause(), None);
    }

    async fn a_webhook_that_is_cut_off_goes_again_under_its_id(scratch: &Scratch) {
        let receiver = PageServer::slow(Duration::from_millis(500), |_| (200, String::new()));
        let office = open(scratch, &receiver).await;
        let ada = office.person("ada", json!({})).await;
        cut_off(office.send("1", ada, hello()), || receiver.requests().len() == 1).await;
        assert_eq!(office.latest().await["state"], "sending");
        assert_eq!(office.send("1", ada, hello()).await, SENT);
        assert!(matches!(&bodies(&receiver)[..], [first, second] if first == second));

        // Nothing comes back for this one.
        cut_off(office.send("2", ada, hello()), || receiver.requests().len() == 3).await;
        office.set_clock(time("2027-01-05T12:00Z") + SignedDuration::from_mins(61));
        errand_deliveries::tidy(office.api.app.db()).await.unwrap();
        assert_eq!(office.latest().await["state"], "unknown");
    }
}

/// Drops a send, as a crash would, once its request has arrived.
pub(super) async fn cut_off(send: impl Future<Output = Verdict>, has_arrived: impl Fn() -> bool) {
    let arrival = async {
        while !has_arrived() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::select! {
        biased;
        () = arrival => {}
        verdict = send => panic!("it ended as {verdict:?} before it was cut off"),
    }
}
