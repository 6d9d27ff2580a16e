//! The steps that wait, split and write.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{A_DAY, NOTHING, World, say};

const ACTIONS: &str = "window: 2d, else: end, paths: [
    {name: Big, event: bought, where: event.total > 100, next: thanks}, {name: Looked, event: viewed, next: thanks}]";
const THANKS: &str = "{id: thanks, type: message, channel: out, body: 'For {{ event_properties.total }}'}";

on_both_databases!(
    async fn a_delay_over_the_end_of_daylight_saving_fires_once_at_the_local_time(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.wait_until("2027-10-24T17:00Z").await;
        world.api.apply("{kind: workspace, name: default, time_zone: Asia/Tokyo}").await;
        world.launch("", &["{id: wait, type: delay, for: 15d, at: '09:00'}", &say("hello")]).await;
        world.person("a", json!({"time_zone": "America/New_York"})).await;
        world.does("a", "go").await;
        world.does("b", "go").await;
        assert_eq!(world.entry("b").await["until"], "2027-11-09T00:00:00Z");

        world.wait_until("2027-11-08T13:59:59Z").await;
        assert_eq!(world.inbox("a").await, NOTHING);
        world.wait("1s").await;
        assert_eq!(world.inbox("a").await, ["hello"]);
        world.wait("2d").await;
        assert_eq!(world.inbox("a").await, ["hello"]);
    }

    async fn a_delay_until_a_persons_own_date_ends_the_journey_if_that_has_passed(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world
            .launch("", &["{id: wait, type: delay, until: '{{ context.on }}', at: '08:00'}", &say("renew")])
            .await;
        for (id, on) in [("soon", json!("2027-01-31")), ("past", json!("2026-01-31")), ("none", json!(null))]
        {
            world.does_with(id, "go", json!({"on": on})).await;
        }
        assert_eq!(world.entry("past").await["path"][0]["reason"], "2026-01-31 08:00 UTC has passed");
        assert_eq!(world.path("none").await, ["wait exited"]);
        world.wait_until("2027-01-31T08:00Z").await;
        assert_eq!(world.inbox("soon").await, ["renew"]);
    }

    async fn deletion_or_unsubscribing_during_a_delay_stops_the_message(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: channel, name: mail, type: sandbox}").await;
        world
            .launch("", &[A_DAY, "{id: hello, type: message, channel: mail, subject: hello, body: Hi}"])
            .await;
        for id in ["gone", "quiet", "keen"] {
            world.person(id, json!({"email": format!("{id}@example.com")})).await;
            world.does(id, "go").await;
        }
        world.erase("gone").await;
        world.person("quiet", json!({"email_subscribe": "unsubscribed"})).await;
        assert_eq!(world.figures().await["steps"]["wait"]["waiting"], 2);

        world.wait("1d").await;
        assert_eq!(world.path("quiet").await, ["wait waited", "hello skipped"]);
        assert_eq!(world.inbox("keen").await, ["hello"]);
        assert_eq!(
            (world.count("deliveries WHERE state = 'sent'").await, &world.figures().await["active"]),
            (1, &json!(0))
        );
    }

    async fn quiet_hours_hold_a_message_and_an_exit_meanwhile_stops_it(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: delivery_rules, name: default, quiet_hours: {from: '11:00', until: '15:00'}}\n---\n{kind: channel, name: mail, type: sandbox}").await;
        world
            .launch(
                "exit: {events: [bought]}",
                &["{id: hello, type: message, channel: mail, subject: hello, body: Hi}"],
            )
            .await;
        world.does("a", "go").await;
        world.does("b", "go").await;
        assert_eq!(world.entry("a").await["until"], "2027-01-05T15:00:00Z");
        world.does("b", "bought").await;
        world.wait("3h").await;
        assert_eq!((world.inbox("a").await, world.inbox("b").await), (vec!["hello".into()], vec![]));
    }

    async fn audience_paths_take_the_first_match_and_unset_values_match_nothing(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let split = "{id: split, type: audience_paths, else: end, paths: [
            {name: Few, if: orders < 3, next: end}, {name: Active, if: events.go.count >= 1 and orders < 10, next: end}]}";
        world.launch("", &[split]).await;
        for (id, orders, way) in
            [("a", json!(1), "split Few"), ("b", json!(5), "split Active"), ("c", json!(null), "split else")]
        {
            world.person(id, json!({"orders": orders})).await;
            world.does(id, "go").await;
            assert_eq!(world.path(id).await, [way]);
        }
        assert_eq!(
            world.entry("c").await["path"][0]["reason"],
            "orders is blank; events.go.count is 1, orders is blank"
        );
    }

    async fn action_paths_take_the_first_thing_done_in_the_window(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let open = "{id: open, type: decision, if: plan is blank}";
        world.launch("", &[open, &format!("{{id: watch, type: action_paths, {ACTIONS}}}"), THANKS]).await;
        // One request: the events apply in its order.
        let event =
            |id, name, total| json!({"external_id": id, "name": name, "properties": {"total": total}});
        let events = [
            event("a", "go", 0),
            event("b", "bought", 500),
            event("a", "bought", 50),
            event("b", "go", 0),
            event("a", "bought", 150),
            event("a", "viewed", 0),
        ];
        world.api.record(json!({"events": events})).await;
        world.settle().await;
        assert_eq!(world.path("a").await, ["open then", "watch Big", "thanks sent"]);
        assert_eq!(world.inbox("a").await, ["For 150"]);
        world.wait("2d").await;
        assert_eq!(world.path("b").await, ["open then", "watch else"]);
    }

    async fn ranked_action_paths_wait_out_the_window_and_take_the_highest(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world
            .launch("", &[&format!("{{id: watch, type: action_paths, ranked: true, {ACTIONS}}}"), THANKS])
            .await;
        for (event, total) in [("go", 0), ("viewed", 1), ("bought", 200), ("viewed", 2)] {
            world.does_with("a", event, json!({"total": total})).await;
        }
        assert_eq!(world.path("a").await, NOTHING);
        world.wait("2d").await;
        assert_eq!(world.inbox("a").await, ["For 200"]);
    }

    async fn context_steps_keep_typed_values_and_say_what_they_could_not(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: content_block, name: motto, content: Mend it.}").await;
        let plain = "{id: plain, type: context, types: {double: number, bad: number, when: time}, set: {
            double: '{{ context.n | times: 2 }}', same: '{{ context.n }}', bad: many, when: '2027-03-01', yes: true}}";
        world
            .launch(
                "",
                &[plain, "{id: looked_up, type: context, set: {motto: '{{content_blocks.${motto}}}'}}"],
            )
            .await;
        world.does_with("a", "go", json!({"n": 4})).await;
        let entry = world.entry("a").await;
        let context = json!({"n": 4, "double": 8, "same": 4, "when": "2027-03-01T00:00:00Z", "yes": true, "motto": "Mend it."});
        assert_eq!(
            (&entry["context"], &entry["path"][0]["reason"]),
            (&context, &json!("bad: it is not a number"))
        );
    }

    async fn a_profile_update_is_seen_by_the_next_step_and_by_exits(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let steps = [
            "{id: note, type: profile_update, set: {tier: '{{ context.tier }}'}, increment: {visits: 2}, remove: [old]}",
            "{id: check, type: decision, if: visits = 3, else: end}",
            &say("hello"),
        ];
        world.launch("exit: {if: tier = banned}", &steps).await;
        for (id, tier) in [("a", json!("gold")), ("b", json!("banned")), ("c", json!({"inc": 5}))] {
            world.person(id, json!({"visits": 1, "old": true})).await;
            world.does_with(id, "go", json!({"tier": tier})).await;
        }
        assert_eq!(world.api.person("a").await["attributes"], json!({"visits": 3, "tier": "gold"}));
        assert_eq!(world.api.person("c").await["attributes"], json!({"visits": 3}));
        assert_eq!(world.inbox("a").await, ["hello"]);
        assert_eq!((&world.entry("b").await["state"], world.inbox("b").await), (&json!("exited"), vec![]));
    }

    async fn an_update_renders_nested_texts_and_leaves_out_only_what_is_bad(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &["{id: note, type: profile_update, set: {tags: {add: ['{{ context.tag }}']}, email: nonsense}}"]).await;
        world.does_with("a", "go", json!({"tag": "hiker"})).await;
        assert_eq!(world.api.person("a").await["attributes"], json!({"tags": ["hiker"]}));
    }
);
