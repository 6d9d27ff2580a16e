//! Push, against a stand-in for Firebase.

use errand_testkit::{FakeFcm, on_both_databases};

use super::*;

on_both_databases! {
    async fn a_push_reaches_each_device_and_forgets_those_that_are_gone(scratch: &Scratch) {
        let fcm = FakeFcm::start();
        let channel = json!({"kind": "channel", "name": "out", "type": "fcm", "base_url": fcm.url(), "service_account": fcm.service_account()});
        let office = Office::open(scratch, &channel.to_string()).await;
        let owner = async |name, tokens: &[&str]| {
            let tokens: Vec<_> = tokens.iter().map(|token| json!({"app_id": "shop", "token": token})).collect();
            office.person(name, json!({"first_name": "A & \"B\"", "push_tokens": tokens})).await
        };
        let ada = owner("ada", &["gone-1", "phone", "busy-1"]).await;
        let message = json!({"subject": "Hi {{${first_name}}}", "body": "It shipped.", "link": "shop://orders/1"});
        assert_eq!(office.send("1", ada, message).await, SENT);
        let data = json!({"id": office.latest().await["id"], "link": "shop://orders/1"});
        let notification = json!({"title": "Hi A & \"B\"", "body": "It shipped."});
        assert!(fcm.messages().contains(&json!({"token": "phone", "notification": notification, "data": data})));
        assert_eq!(office.profile(ada).await.addresses(errand_people::Medium::Push), ["phone", "busy-1"]);

        let bob = owner("bob", &["gone-2"]).await;
        assert_ended(office.send("2", bob, hello()).await, State::Failed, "UNREGISTERED");
        assert_ended(office.send("3", bob, hello()).await, State::Skipped, "no push token");
        later(office.send("4", owner("cy", &["busy-2"]).await, hello()).await);
        assert_eq!((fcm.messages().len(), fcm.sign_ins()), (5, 1));

        office.set_clock(time("2027-01-05T13:00Z"));
        assert_eq!(office.send("5", ada, hello()).await, SENT);
        assert_eq!(fcm.sign_ins(), 2);
    }
}
