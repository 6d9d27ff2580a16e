//! Random events, versions, pauses, merges and erasures, with no waiting for the work in between.

use std::collections::{BTreeMap, HashSet};

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{World, outcomes, say};

const RULES: &str =
    "reentry: {overlap: true}\nexit: {events: [quit], if: visits > 6}\nconversions: [{event: bought}]";

fn steps() -> Vec<String> {
    let others = [
        "{id: judge, type: agent, agent: triage, input: {text: x}, save_as: verdict}",
        "{id: wait, type: delay, for: 2h}",
        "{id: watch, type: action_paths, window: 3h, paths: [{name: Bought, event: bought}]}",
        "{id: split, type: experiment, control: 10, paths: [{name: A, share: 90}]}",
        "{id: odd, type: decision, if: visits = 1, then: end}",
        "{id: note, type: profile_update, increment: {visits: 1}}",
    ];
    ["a", "b", "c"].map(say).into_iter().chain(others.map(String::from)).collect()
}

async fn publish(world: &World, random: &mut fastrand::Rng) {
    let mut steps = steps();
    random.shuffle(&mut steps);
    let rules = format!("{RULES}\nwaiting: {}", if random.bool() { "move" } else { "keep" });
    world.launch(&rules, &steps[..random.usize(5..=9)].iter().map(String::as_str).collect::<Vec<_>>()).await;
}

async fn stir(world: &World, random: &mut fastrand::Rng) {
    let (api, mut who) = (&world.api, || format!("u{}", random.u8(..30)));
    let people: Vec<_> = (0..8).map(|_| who()).collect();
    match random.u8(..20) {
        0 | 1 => publish(world, random).await,
        2 | 3 => {
            let state = if random.u8(..3) == 0 { "paused" } else { "active" };
            api.put("/definitions/journey/j/state", json!({"state": state})).await.ok();
        }
        4 => world.erase(&people[0]).await,
        5 => {
            let merge = json!({"identifier_to_merge": {"external_id": people[0]}, "identifier_to_keep": {"external_id": people[1]}});
            api.braze(Method::POST, "/users/merge", json!({"merge_updates": [merge]})).await.ok();
        }
        6..10 => {
            *world.now.lock().unwrap() += jiff::SignedDuration::from_mins(random.i64(0..120));
            api.app.worker.wake();
        }
        _ => {
            let event = |id| json!({"external_id": id, "name": random.choice(["go", "go", "go", "bought", "bought", "quit"])});
            api.record(json!({"events": people.iter().map(event).collect::<Vec<_>>()})).await;
        }
    }
}

on_both_databases!(
    async fn whatever_happens_everyone_ends_nobody_repeats_a_step_and_the_books_balance(scratch: &Scratch) {
        let (world, mut random) = (World::new(scratch).await, fastrand::Rng::with_seed(11));
        publish(&world, &mut random).await;
        for _ in 0..120 {
            stir(&world, &mut random).await;
        }
        world.set_state("active").await;
        for _ in 0..3 {
            world.wait("4h").await;
        }

        let figures = world.figures().await;
        assert!(
            figures["completed"].as_i64() > Some(30) && figures["exited"].as_i64() > Some(30),
            "{figures}"
        );
        assert_eq!(figures["active"], 0);
        assert!(figures["steps"].as_object().unwrap().values().all(|step| step["waiting"] == 0), "{figures}");
        let pool = world.api.app.db().reader();
        let sent: Vec<(i64, String)> =
            sqlx::query_as("SELECT entry, step FROM deliveries").fetch_all(pool).await.unwrap();
        assert_eq!(sent.len(), sent.iter().collect::<HashSet<_>>().len());
        let entries: BTreeMap<i64, String> = sqlx::query_as("SELECT id, progress FROM entries")
            .fetch_all(pool)
            .await
            .unwrap()
            .into_iter()
            .collect();
        for (id, progress) in entries {
            let path = outcomes(&serde_json::from_str::<Value>(&progress).unwrap()["path"]);
            let steps: HashSet<_> = path.iter().map(|stop| stop.split(' ').next()).collect();
            assert_eq!(steps.len(), path.len(), "{path:?}");
            assert!(
                path.iter()
                    .filter_map(|stop| stop.strip_suffix(" sent"))
                    .all(|step| sent.contains(&(id, step.into())))
            );
        }
        assert_eq!(world.count("runs WHERE state IN ('queued', 'running')").await, 0);
        assert_eq!(world.count("runs WHERE subject NOT IN (SELECT 'profile:' || id FROM profiles)").await, 0);
    }
);
