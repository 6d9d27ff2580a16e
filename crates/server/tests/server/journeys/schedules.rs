//! Entry on a schedule.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{World, say};

async fn expect(world: &World, time: &str, counts: &[(&str, usize)]) {
    world.wait_until(time).await;
    for (id, count) in counts {
        assert_eq!(world.inbox(id).await.len(), *count, "{id} at {time}");
    }
}

on_both_databases!(
    async fn a_campaign_goes_once_to_its_whole_audience(scratch: &Scratch) {
        let world = World::new(scratch).await;
        for first in (0..1500).step_by(75) {
            let person = |n: i32| json!({"external_id": format!("u{n}"), "n": n});
            world
                .api
                .record(json!({"attributes": (first..first + 75).map(person).collect::<Vec<_>>()}))
                .await;
        }
        let rules = "entry: {type: schedule}\naudience: n >= 400\nreentry: {}";
        world.launch(&format!("{rules}\nstate: draft"), &[&say("sale")]).await;
        world.wait("1d").await;
        assert_eq!(world.count("entries").await, 0);
        for id in ["sale", "mended"] {
            world.launch(&format!("{rules}\nstate: draft"), &[&say(id)]).await;
            world.launch(rules, &[&say(id)]).await;
            world.wait("1d").await;
            assert_eq!(world.count("deliveries").await, 1100);
        }
    }

    async fn a_monthly_schedule_on_the_31st_comes_at_each_months_end(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("a", json!({})).await;
        world
            .launch(
                "entry: {type: schedule, at: '2027-01-31T09:00', every: month}\nreentry: {}",
                &[&say("bill")],
            )
            .await;
        for (time, count) in [
            ("01-31T08:59", 0),
            ("01-31T09:00", 1),
            ("02-28T09:00", 2),
            ("03-30T09:00", 2),
            ("03-31T09:00", 3),
        ] {
            expect(&world, &format!("2027-{time}Z"), &[("a", count)]).await;
        }
    }

    async fn local_time_reaches_each_person_at_their_own_nine_across_daylight_saving(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.wait_until("2027-03-12T00:00Z").await;
        world.person("ny", json!({"time_zone": "America/New_York"})).await;
        world.person("flier", json!({"time_zone": "Asia/Tokyo"})).await;
        world.person("home", json!({})).await;
        let daily =
            "entry: {type: schedule, at: '2027-03-13T09:00', every: day, local_time: true}\nreentry: {}";
        world.launch(daily, &[&say("morning")]).await;
        expect(&world, "2027-03-13T00:00Z", &[("flier", 1), ("home", 0), ("ny", 0)]).await;
        world.person("flier", json!({"time_zone": "America/New_York"})).await;
        expect(&world, "2027-03-13T13:59Z", &[("home", 1), ("ny", 0)]).await;
        expect(&world, "2027-03-13T14:00Z", &[("flier", 1), ("ny", 1)]).await;
        expect(&world, "2027-03-14T12:59Z", &[("home", 2), ("ny", 1)]).await;
        expect(&world, "2027-03-14T13:00Z", &[("flier", 2), ("ny", 2)]).await;
    }

    async fn a_long_pause_owes_one_edition_and_a_schedule_that_is_over_owes_none(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("a", json!({})).await;
        world.launch("entry: {type: schedule, at: '2027-01-04T09:00'}", &[&say("stale")]).await;
        expect(&world, "2027-01-05T13:00Z", &[("a", 0)]).await;
        world
            .launch(
                "entry: {type: schedule, at: '2027-01-01T09:00', every: day}\nreentry: {}",
                &[&say("news")],
            )
            .await;
        world.set_state("paused").await;
        expect(&world, "2027-01-15T10:00Z", &[("a", 0)]).await;
        world.set_state("active").await;
        expect(&world, "2027-01-15T11:00Z", &[("a", 1)]).await;
    }

    async fn a_daily_schedule_skips_nobody_whom_it_let_in_late_the_day_before(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.person("a", json!({})).await;
        let daily = "entry: {type: schedule, at: '2027-01-06T09:00', every: day}\nreentry: {after: 1d}";
        world.launch(daily, &[&say("news")]).await;
        expect(&world, "2027-01-06T09:05Z", &[("a", 1)]).await;
        expect(&world, "2027-01-07T09:00Z", &[("a", 2)]).await;
    }
);
