//! Who enters, who may again, and who leaves early.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{A_DAY, NOTHING, World, say};

const ON_JOINING: &str = "entry: {type: segment, segment: gold}\nreentry: {}";

on_both_databases!(
    async fn entering_again_during_a_delay_is_refused_unless_entries_may_overlap(scratch: &Scratch) {
        let world = World::new(scratch).await;
        for (id, rule, messages) in [
            ("once", "", 1),
            ("in-turn", "reentry: {}", 2),
            ("overlapping", "reentry: {overlap: true}", 3),
            ("weekly", "reentry: {after: 1w, overlap: true}", 1),
        ] {
            world.launch(rule, &[A_DAY, &say("hello")]).await;
            for pause in ["1h", "1d", "1d"] {
                world.does(id, "go").await;
                world.wait(pause).await;
            }
            assert_eq!(world.inbox(id).await.len(), messages, "{id}");
        }
        world.wait("1w").await;
        world.does("weekly", "go").await;
        assert_eq!(world.figures().await["active"], 1);
    }

    async fn only_matching_events_of_people_in_the_audience_enter(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let rules = "entry: {type: event, event: go, where: event.cart.total > 50}\naudience: country = PT";
        world.launch(rules, &[&say("hello")]).await;
        for (id, country, total, entered) in [("a", "PT", 20, 0), ("b", "DE", 80, 0), ("c", "PT", 80, 1)] {
            world.person(id, json!({"country": country})).await;
            world.does_with(id, "go", json!({"cart": {"total": total}})).await;
            assert_eq!(world.inbox(id).await.len(), entered, "{id}");
        }
    }

    async fn caps_hold_when_many_come_at_once(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("caps: {per_day: 7, total: 10}", &[&say("hello")]).await;
        for (day, entered) in [(0, 7), (1, 10), (2, 10)] {
            let event = |n| json!({"external_id": format!("{day}-{n}"), "name": "go"});
            let requests = (0..4).map(|n| {
                world.api.record(json!({"events": (5 * n..5 * n + 5).map(event).collect::<Vec<_>>()}))
            });
            futures_util::future::join_all(requests).await;
            world.wait("1d").await;
            assert_eq!(world.figures().await["entered"], entered);
        }
    }

    async fn an_exit_acts_at_once_and_never_on_the_entry_that_its_event_starts(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world
            .launch("reentry: {}\nexit: {events: [bought, go], if: plan = gold}", &[A_DAY, &say("remind")])
            .await;
        for id in ["buyer", "gold", "again"] {
            world.does(id, "go").await;
        }
        world.wait("12h").await;
        world.does("buyer", "bought").await;
        world.person("gold", json!({"plan": "gold"})).await;
        world.does("again", "go").await;
        assert_eq!(world.entry("buyer").await["path"][0]["reason"], "they did bought");
        assert_eq!(
            world.entry("gold").await["path"][0]["reason"],
            "they met the exit condition: plan is \"gold\""
        );
        assert_eq!(
            world.figures().await["steps"]["wait"],
            json!({"entered": 4, "waiting": 1, "outcomes": {"exited": 3}})
        );

        world.wait("12h").await;
        assert_eq!(world.count("deliveries").await, 0);
        world.wait("12h").await;
        assert_eq!(world.inbox("again").await, ["remind"]);
    }

    async fn joining_a_segment_enters_but_being_in_it_or_widening_it_does_not(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("old", json!({"plan": "gold"})).await;
        world.person("silver", json!({"plan": "silver"})).await;
        world.api.apply("{kind: segment, name: paying, where: plan = gold}\n---\n{kind: segment, name: gold, where: segment = paying}").await;
        world.launch(ON_JOINING, &[&say("welcome")]).await;
        world.person("old", json!({"city": "Porto"})).await;
        for plan in ["gold", "gold", "free", "gold"] {
            world.person("new", json!({"plan": plan})).await;
        }
        assert_eq!(world.inbox("new").await, ["welcome", "welcome"]);

        world.api.apply("{kind: segment, name: paying, where: 'plan in (gold, silver)'}").await;
        world.person("silver", json!({"city": "Porto"})).await;
        world.wait("2h").await;
        assert_eq!(world.figures().await["entered"], 2);
    }

    async fn time_alone_can_make_someone_join(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: segment, name: gold, where: events.visit.last before 30 days ago}").await;
        world.launch(ON_JOINING, &[&say("come-back")]).await;
        world.does("a", "visit").await;
        world.wait("29d").await;
        assert_eq!(world.inbox("a").await, NOTHING);
        for _ in 0..2 {
            world.wait("2d").await;
            assert_eq!(world.inbox("a").await, ["come-back"]);
        }
    }

    async fn a_sweep_and_a_broadcast_cross_a_gap_among_the_ids(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: segment, name: gold, where: events.visit.last before 1 days ago}").await;
        for id in ["a", "b"] {
            world.does(id, "visit").await;
            world.api.skip_profile_ids().await;
        }
        world.launch(ON_JOINING, &[&say("come-back")]).await;
        world.wait("2d").await;
        assert_eq!([world.inbox("a").await, world.inbox("b").await], [["come-back"]; 2]);

        world.launch("entry: {type: api}\nreentry: {}", &[&say("news")]).await;
        world
            .api
            .braze(Method::POST, "/canvas/trigger/send", json!({"canvas_id": "j", "broadcast": true}))
            .await
            .ok();
        world.settle().await;
        assert_eq!([world.inbox("a").await.len(), world.inbox("b").await.len()], [2, 2]);
    }

    async fn the_first_members_of_a_large_workspace_do_not_enter(scratch: &Scratch) {
        let world = World::new(scratch).await;
        // Publishing looks at the lowest ids itself, and leaves the rest to a job.
        world.api.crowd(10_000, json!({})).await;
        world.api.skip_profile_ids().await;
        world.person("old", json!({"plan": "gold"})).await;
        world.person("late", json!({"plan": "free"})).await;
        world.api.apply("{kind: segment, name: gold, where: plan = gold}").await;
        world.launch(ON_JOINING, &[&say("welcome")]).await;
        world.settle().await;
        world.person("old", json!({"city": "Porto"})).await;
        world.person("late", json!({"plan": "gold"})).await;
        world.wait("2h").await;
        assert_eq!((world.inbox("old").await, world.inbox("late").await), (vec![], vec!["welcome".into()]));
    }

    async fn two_profiles_of_one_person_get_one_message_once_merged(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, &say("hello")]).await;
        for id in ["a", "a2", "b2"] {
            world.does(id, "go").await;
        }
        world.person("b", json!({})).await;
        let merge = |into: &str| json!({"identifier_to_merge": {"external_id": format!("{into}2")}, "identifier_to_keep": {"external_id": into}});
        world
            .api
            .braze(Method::POST, "/users/merge", json!({"merge_updates": [merge("a"), merge("b")]}))
            .await
            .ok();
        world.wait("1d").await;
        assert_eq!((world.inbox("a").await.len(), world.inbox("b").await.len()), (1, 1));
    }

    async fn a_person_can_be_found_by_step_and_taken_out(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, &say("hello")]).await;
        world.does("a", "go").await;
        world.does("b", "go").await;
        let page = world.api.get("/journeys/j/entries?step=wait&limit=1").await.ok();
        assert_eq!(page["items"][0]["label"], "b");
        let next = world
            .api
            .get(&format!("/journeys/j/entries?step=wait&cursor={}", page["next_cursor"].as_str().unwrap()))
            .await
            .ok();
        world
            .api
            .delete(&format!("/journeys/j/entries/{}", next["items"][0]["id"].as_str().unwrap()))
            .await
            .ok();
        world.wait("1d").await;
        assert_eq!(world.api.get("/journeys/j/entries?state=exited").await.ok()["items"][0]["label"], "a");
        assert_eq!(world.inbox("a").await, NOTHING);
    }

    async fn events_act_on_an_entry_by_their_own_times(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("exit: {events: [bought]}\nconversions: [{event: bought}]", &[A_DAY]).await;
        let event = |id, name, time| json!({"external_id": id, "name": name, "time": time});
        let events = [
            event("old", "go", "2027-01-05T11:50:00Z"),
            event("old", "bought", "2019-01-01T00:00:00Z"),
            event("new", "go", "2027-01-05T11:50:00Z"),
            event("new", "bought", "2027-01-05T11:55:00Z"),
        ];
        world.api.record(json!({"events": events})).await;
        let (old, new) = (world.entry("old").await, world.entry("new").await);
        assert_eq!(
            (&old["state"], &new["state"], &new["converted"]),
            (&json!("active"), &json!("exited"), &json!(true))
        );
    }

    async fn a_journey_that_starts_itself_is_stopped(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: segment, name: gold, where: plan = gold}").await;
        let steps = [
            "{id: a, type: profile_update, set: {plan: free}}",
            "{id: b, type: profile_update, set: {plan: gold}}",
        ];
        world.launch("entry: {type: segment, segment: gold}\nreentry: {overlap: true}", &steps).await;
        world.person("a", json!({"plan": "gold"})).await;
        assert_eq!(world.figures().await["entered"], 5);
    }
);
