//! Changing, pausing and archiving a journey that people are in.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{A_DAY, NOTHING, World, say};

fn text(body: &str) -> String {
    format!("{{id: hello, type: message, channel: out, body: {body}}}")
}

on_both_databases!(
    async fn waiting_people_get_the_new_text_once_unless_the_publisher_keeps_them(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, &text("one")]).await;
        world.does("finished", "go").await;
        world.wait("1d").await;
        world.does("moved", "go").await;
        world.launch("", &[A_DAY, &text("two")]).await;
        world.does("kept", "go").await;
        world.launch("waiting: keep", &[A_DAY, &text("three")]).await;
        world.does("new", "go").await;
        world.wait("1d").await;
        for (id, body, version) in
            [("finished", "one", 1), ("moved", "two", 2), ("kept", "two", 2), ("new", "three", 3)]
        {
            assert_eq!(
                (world.inbox(id).await, &world.entry(id).await["version"]),
                (vec![body.into()], &json!(version))
            );
        }
        assert_eq!(world.figures().await["steps"]["hello"]["outcomes"]["sent"], 4);
    }

    async fn nobody_repeats_a_step_that_a_new_version_puts_later(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[&say("first"), A_DAY, &say("second")]).await;
        world.does("a", "go").await;
        world.launch("", &[A_DAY, &say("first"), &say("second")]).await;
        world.wait("1d").await;
        assert_eq!(world.inbox("a").await, ["first", "second"]);
        assert_eq!(
            world.figures().await["steps"]["first"],
            json!({"entered": 1, "waiting": 0, "outcomes": {"sent": 1}})
        );
    }

    async fn someone_at_a_removed_step_ends_their_wait_and_gets_no_removed_message(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, &say("mistake"), &text("old")]).await;
        world.does("a", "go").await;
        let draft =
            json!({"entry": {"type": "api"}, "steps": [{"id": "hello", "type": "delay", "for": "1d"}]});
        let estimate = world.api.post("/journeys/j/estimate", json!({"body": draft})).await.ok();
        assert_eq!((&estimate["waiting"], &estimate["stranded"]), (&json!(1), &json!(1)));

        world.launch("", &[&text("new")]).await;
        world.wait("23h").await;
        assert_eq!(world.inbox("a").await, NOTHING);
        world.wait("1h").await;
        assert_eq!(world.path("a").await, ["wait waited", "mistake removed", "hello sent"]);
        assert_eq!(world.inbox("a").await, ["new"]);
    }

    async fn a_pause_lets_nobody_in_moves_nobody_and_loses_nobody(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let steps = [A_DAY, &say("hello")];
        for way in ["button", "document"] {
            let [early, late, buyer] = ["early", "late", "buyer"].map(|id| format!("{id}-{way}"));
            let set = async |live: bool| match way {
                "button" => world.set_state(if live { "active" } else { "paused" }).await,
                _ => {
                    world
                        .launch(
                            &format!(
                                "exit: {{events: [bought]}}\nstate: {}",
                                if live { "live" } else { "paused" }
                            ),
                            &steps,
                        )
                        .await
                }
            };
            world.launch("exit: {events: [bought]}", &steps).await;
            world.does(&early, "go").await;
            world.does(&buyer, "go").await;
            set(false).await;
            world.does(&late, "go").await;
            world.wait("3d").await;
            world.does(&buyer, "bought").await;
            assert_eq!((world.inbox(&early).await, &world.figures().await["active"]), (vec![], &json!(1)));

            set(true).await;
            world.settle().await;
            assert_eq!(world.inbox(&early).await, ["hello"]);
            assert_eq!((world.inbox(&late).await, world.inbox(&buyer).await), (vec![], vec![]));
        }
    }

    async fn archiving_ends_every_entry_and_frees_what_it_used(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("", &[A_DAY, &say("hello")]).await;
        world.does("a", "go").await;
        let archive_channel =
            async || world.api.put("/definitions/channel/out/state", json!({"state": "archived"})).await;
        assert!(archive_channel().await.refused(409).contains("journey/j"));
        world.set_state("archived").await;
        assert_eq!(world.entry("a").await["path"][0]["reason"], "the journey was archived");
        archive_channel().await.ok();
        world.does("b", "go").await;
        let listed = world.api.get("/journeys").await.ok();
        assert_eq!(
            (&listed["items"][0]["state"], &listed["items"][0]["entered"]),
            (&json!("archived"), &json!(1))
        );
    }

    async fn a_copy_of_a_live_journey_is_a_draft(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("api_id: abc", &[&say("hello")]).await;
        world.api.post("/definitions/journey/j/duplicate", json!({"name": "copy"})).await.ok();
        world.does("a", "go").await;
        assert_eq!(world.inbox("a").await, ["hello"]);
    }
);
