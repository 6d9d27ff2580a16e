//! Who may be written to.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::GROUPS;
use crate::harness::Api;

on_both_databases! {
    async fn sms_and_whatsapp_each_need_an_opt_in_for_the_very_number(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let set = async |mut attributes: serde_json::Value| {
            attributes["external_id"] = "a".into();
            api.braze(reqwest::Method::POST, "/users/track", json!({"attributes": [attributes]})).await.ok();
            api.person("a").await["reachable"].clone()
        };
        assert_eq!(set(json!({"email": "a@example.com", "phone": "+14155550123"})).await, json!(["email"]));
        assert_eq!(set(json!({"phone": "n/a", "sms_subscribe": "opted_in"})).await, json!(["email"]));
        assert_eq!(set(json!({"sms_subscribe": "opted_in"})).await, json!(["email", "sms"]));
        assert_eq!(set(json!({"phone": "+1 (415) 555-0123"})).await, json!(["email", "sms"]));
        assert_eq!(set(json!({"phone": "+14155550124"})).await, json!(["email"]));
        assert_eq!(set(json!({"whatsapp_subscribe": "subscribed", "phone": "+14155550125"})).await, json!(["email", "whatsapp"]));
        api.stop().await;
    }

    async fn an_opt_out_reaches_everyone_at_the_address_and_only_a_yes_lifts_it(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let at_home = |id| json!({"external_id": id, "email": "home@example.com"});
        api.record(json!({"attributes": [at_home("a"), at_home("b"), {"external_id": "c", "email": "c@example.com"}]})).await;
        let path = format!("{}/consent", api.person_path("a").await);
        let left = api.put(&path, json!({"medium": "email", "subscribed": false})).await.ok();
        assert!(left["consent"][0]["how"].as_str().unwrap().starts_with("recorded by "));
        api.record(json!({"attributes": [at_home("d"), {"external_id": "a", "email_subscribe": null}]})).await;
        assert_eq!(api.members("reachable contains email").await, ["c"]);

        api.put(&path, json!({"medium": "email", "subscribed": true})).await.ok();
        api.record(json!({"attributes": [at_home("e")]})).await;
        assert_eq!(api.members("reachable contains email").await, ["a", "c", "e"]);
        assert_eq!(api.members("events.unsubscribed.count = 1").await, ["a", "b", "d"]);
        api.stop().await;
    }

    async fn a_group_is_joined_on_its_own_medium_and_has_an_id_of_its_own(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(GROUPS).await;
        api.record(json!({"attributes": [{"external_id": "a"}, {"external_id": "b"}]})).await;
        let path = format!("{}/consent", api.person_path("a").await);
        let join = |medium, group| json!({"medium": medium, "group": group, "subscribed": true});
        assert!(api.put(&path, join("sms", "news")).await.refused(422).contains("is for email"));
        assert!(api.put(&path, join("email", "gossip")).await.refused(422).contains("gossip"));
        api.put(&path, join("email", "7f3c-news")).await.ok();
        assert_eq!(api.members("groups contains news").await, ["a"]);

        let twin = "{kind: subscription_group, name: twin, medium: email, api_id: 7f3c-news}";
        let refused = api.post("/definitions/apply", json!({"yaml": twin})).await;
        assert!(refused.refused(422).contains("already stands for the group news"));
        api.stop().await;
    }
}
