//! Conversions and experiments.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{World, judge, say};

const SPLIT: &str = "{id: split, type: experiment, control: 20, window: 2d,
    paths: [{name: Agent, share: 40, next: write}, {name: Fixed, share: 40, next: hello}]}";
const WRITE: &str = "{id: write, type: agent, agent: triage, input: {text: x}, save_as: verdict}";

async fn buy(world: &World, id: &str, time: Option<&str>) {
    let purchase =
        json!({"external_id": id, "product_id": "tent", "currency": "USD", "price": 12.5, "time": time});
    world.api.record(json!({"purchases": [purchase]})).await;
}

on_both_databases!(
    async fn a_conversion_counts_once_and_only_within_its_window(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("conversions: [{event: purchase, within: 2d}, {event: shared}]", &[&say("hello")]).await;
        for id in ["twice", "late", "before"] {
            world.does(id, "go").await;
        }
        world.wait("1d").await;
        buy(&world, "twice", None).await;
        buy(&world, "twice", None).await;
        buy(&world, "before", Some("2027-01-04T00:00:00Z")).await;
        world.wait("2d").await;
        buy(&world, "late", None).await;
        world.does("late", "shared").await;
        let figures = world.figures().await;
        assert_eq!(figures["conversions"], json!({"purchase": 1, "shared": 1}));
        assert_eq!((&figures["converted"], &figures["revenue"]), (&json!(1), &json!(25.0)));
    }

    async fn an_experiment_shows_what_the_agent_added_and_cost_and_its_winner_ships(scratch: &Scratch) {
        let world = World::with_model(scratch, |call| judge(call).usage(1000, 0, 0)).await;
        world
            .api
            .apply("{kind: workspace, name: default, models: {mock/m: {price: {input: 10, output: 10}}}}")
            .await;
        world.launch("conversions: [{event: purchase}]\nreentry: {}", &[SPLIT, WRITE, &say("hello")]).await;
        let everyone_goes = async || {
            for first in [0, 75, 150] {
                let event = |n| json!({"external_id": format!("u{n}"), "name": "go"});
                world.api.record(json!({"events": (first..first + 75).map(event).collect::<Vec<_>>()})).await;
            }
            world.settle().await;
        };
        everyone_goes().await;
        let on_path = async |path: &str| -> Vec<String> {
            let sql = "SELECT external_id FROM entries JOIN profiles ON profiles.id = profile WHERE progress LIKE $1 ORDER BY 1";
            let query = sqlx::query_scalar(sql).bind(format!("%\"outcome\":\"{path}\"%"));
            query.fetch_all(world.api.app.db().reader()).await.unwrap()
        };
        let (agent, control) = (on_path("Agent").await, on_path("control").await);
        assert!((70..110).contains(&agent.len()) && (30..60).contains(&control.len()));
        assert_eq!(world.count("deliveries").await as usize, 225 - control.len());
        for id in agent[..40].iter().chain(&control[..4]) {
            buy(&world, id, None).await;
        }

        let outcome = world.api.get("/journeys/j/experiments/split").await.ok();
        let (path, people) = (&outcome["paths"][1], agent.len() as f64);
        let base_rate = 4.0 / control.len() as f64;
        let is_near = |found: &Value, expected: f64| (found.as_f64().unwrap() - expected).abs() < 1e-9;
        assert_eq!((&outcome["baseline"], &path["is_significant"]), (&json!("control"), &json!(true)));
        assert!(is_near(&path["revenue"], 500.0) && is_near(&path["cost"], people * 0.01), "{path}");
        assert!(is_near(&path["uplift"]["value"], 40.0 / people / base_rate - 1.0), "{path}");
        assert!(
            is_near(&path["cost_per_extra_conversion"], people * 0.01 / (40.0 - base_rate * people)),
            "{path}"
        );
        let against_fixed = world.api.get("/journeys/j/experiments/split?baseline=Fixed").await.ok();
        assert!(is_near(&against_fixed["paths"][1]["cost_per_extra_conversion"], people * 0.01 / 40.0));

        everyone_goes().await;
        assert_eq!(
            on_path("control").await,
            control.iter().flat_map(|id| [id.clone(), id.clone()]).collect::<Vec<_>>()
        );

        let mut draft = world.api.get("/definitions/journey/j").await.ok()["body"].clone();
        draft["description"] = "Unfinished.".into();
        world.api.put("/definitions/journey/j", json!({"body": draft})).await.ok();
        world.api.post("/journeys/j/experiments/split/ship", json!({"path": "control"})).await.refused(400);
        world.api.post("/journeys/j/experiments/split/ship", json!({"path": "Agent"})).await.ok();
        world.does(&control[0], "go").await;
        assert_eq!(world.path(&control[0]).await, ["split Agent", "write succeeded", "hello sent"]);
        let shipped = world.api.get("/definitions/journey/j").await.ok();
        assert_eq!(
            (&shipped["body"]["description"], &shipped["body"]["steps"][0]["winner"]),
            (&json!("Unfinished."), &json!("Agent"))
        );
        assert_eq!(shipped["published_body"]["description"], Value::Null);
    }

    async fn a_purchase_counts_once_for_the_latest_entry_however_late_it_is_sent(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.launch("conversions: [{event: purchase, within: 2d}]\nreentry: {}", &[&say("hello")]).await;
        for _ in 0..3 {
            world.does("a", "go").await;
            world.wait("1h").await;
        }
        buy(&world, "a", None).await;
        world.wait("30d").await;
        buy(&world, "a", Some("2027-01-05T12:30:00Z")).await;
        world.set_state("archived").await;
        let figures = world.figures().await;
        assert_eq!((&figures["converted"], &figures["revenue"]), (&json!(2), &json!(25.0)));
        let entries = world.api.get("/journeys/j/entries").await.ok();
        let converted: Vec<_> =
            entries["items"].as_array().unwrap().iter().map(|it| &it["converted"]).collect();
        assert_eq!(converted, [true, false, true]);
    }
);
