//! Entry on request, by Errand's route and by Braze's.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::World;
use crate::harness::{Answer, send};

const ON_REQUEST: &str = "entry: {type: api}\napi_id: 9c1e-canvas\nreentry: {}";
const ORDER: &str = "{id: order, type: message, channel: out,
    body: '{{${first_name}}} {{canvas_entry_properties.${shop}}} {{api_trigger_properties.${order}}}'}";

async fn canvas(world: &World, mut body: Value) -> Answer {
    body["canvas_id"] = "9c1e-canvas".into();
    let answer = world.api.braze(Method::POST, "/canvas/trigger/send", body).await;
    world.settle().await;
    answer
}

on_both_databases!(
    async fn a_request_enters_once_for_its_idempotency_key_or_says_why_not(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("entry: {type: api}", &[ORDER]).await;
        world.person("a", json!({"first_name": "Ada"})).await;
        let body = json!({"external_id": "a", "context": {"shop": "north", "order": 7}});
        let keyed = || {
            send(
                world
                    .api
                    .request(Method::POST, "/journeys/j/entries")
                    .header("idempotency-key", "k")
                    .json(&body),
            )
        };
        assert_eq!(keyed().await.ok(), keyed().await.ok());
        assert!(
            world.api.post("/journeys/j/entries", body.clone()).await.refused(409).contains("entered before")
        );
        world.api.post("/journeys/j/entries", json!({"external_id": "nobody"})).await.refused(404);
        let large = json!({"external_id": "a", "context": {"text": "x".repeat(60_000)}});
        assert!(world.api.post("/journeys/j/entries", large).await.refused(422).contains("50 KB"));
        world.settle().await;
        assert_eq!(world.inbox("a").await, ["Ada north 7"]);

        world.launch("", &[ORDER]).await;
        assert!(world.api.post("/journeys/j/entries", body).await.refused(422).contains("entered by event"));
    }

    async fn brazes_recipients_get_their_attributes_and_their_own_context(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch(ON_REQUEST, &[ORDER]).await;
        world.person("a", json!({"first_name": "Old"})).await;
        let recipients = json!([
            {"external_user_id": "a", "attributes": {"first_name": "Ada"}, "canvas_entry_properties": {"order": 1}},
            {"external_user_id": "unknown"},
            {"external_user_id": "b", "send_to_existing_only": false, "attributes": {"first_name": "Bo"}, "context": {"shop": "south"}},
        ]);
        let answer =
            canvas(&world, json!({"context": {"shop": "north", "order": 0}, "recipients": recipients})).await;
        assert_eq!(
            (answer.status, &answer.json["message"], &answer.json["errors"][0]["index"]),
            (201, &json!("success"), &json!(1))
        );
        assert_eq!(
            (world.inbox("a").await, world.inbox("b").await),
            (vec!["Ada north 1".into()], vec!["Bo south 0".into()])
        );

        let campaign = json!({"campaign_id": "j", "trigger_properties": {"order": 2}, "recipients": [{"external_user_id": "b"}]});
        world.api.braze(Method::POST, "/campaigns/trigger/send", campaign).await.ok();
        world.settle().await;
        assert_eq!(world.inbox("b").await[1], "Bo  2");

        world.set_state("paused").await;
        let answer = canvas(&world, json!({"recipients": [{"external_user_id": "a"}]})).await.ok();
        assert_eq!(answer["notice"], "the journey \"j\" is paused, so nobody entered");
    }

    async fn a_broadcast_must_be_asked_for_and_keeps_to_both_audiences(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch(&format!("{ON_REQUEST}\naudience: country = PT"), &[ORDER]).await;
        for (id, country, seen) in
            [("a", "PT", "2027-01-04"), ("b", "PT", "2026-01-04"), ("c", "DE", "2027-01-04")]
        {
            world.person(id, json!({"first_name": id, "country": country, "seen": seen})).await;
        }
        let lately = json!({"custom_attribute": {"custom_attribute_name": "seen", "comparison": "less_than_x_days_ago", "value": 7}});
        for (body, fault) in [
            (json!({"recipients": []}), "set broadcast to true"),
            (json!({"broadcast": true, "recipients": [{"external_user_id": "a"}]}), "not both"),
            (json!({"broadcast": true, "audience": {"last_used_app": {}}}), "is not supported"),
            (json!({"broadcast": true, "audience": {}}), "exactly one key"),
        ] {
            assert!(canvas(&world, body).await.refused(400).contains(fault), "{fault}");
        }
        canvas(
            &world,
            json!({"broadcast": true, "audience": {"AND": [lately]}, "context": {"shop": "north"}}),
        )
        .await
        .ok();
        assert_eq!((world.inbox("a").await, world.count("entries").await), (vec!["a north".into()], 1));
    }
);
