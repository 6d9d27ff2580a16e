//! Pausing, cancelling, rerunning and detaching a field.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{AGENTS, Shop, numbered, numbers, shout};
use crate::harness::{Api, send};

/// Forty items, with the model's two places taken and held.
async fn under_way(scratch: &Scratch) -> Shop {
    let shop = Shop::with(scratch, &numbered(40)).await;
    let base_url = shop.model.base_url("openai-compatible");
    shop.apply(&format!(
        "{{kind: provider, name: mock, type: openai-compatible, base_url: '{base_url}', max_concurrency: 2}}"
    ))
    .await;
    shop.latch.shut();
    shop.attach("loud", shout()).await.ok();
    shop.called(2).await;
    shop
}

/// Waits until no job but the endless ones could start or is running.
async fn quiet(api: &Api) {
    let busy = || {
        sqlx::query_scalar::<_, i64>(
            "SELECT COUNT(*) FROM jobs WHERE kind NOT IN ('chores', 'alert_watch') AND due < $1",
        )
        .bind(i64::MAX - 1)
    };
    while busy().fetch_one(api.app.db().reader()).await.unwrap() > 0 {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
}

on_both_databases!(
    async fn a_paused_field_starts_nothing_until_it_is_resumed(scratch: &Scratch) {
        let shop = under_way(scratch).await;
        assert_eq!(shop.tell("loud", "pause", json!({})).await["state"], "paused");
        shop.post("/catalogs/shop/items", json!({"values": {"id": "new", "name": "new"}})).await.ok();
        shop.latch.open();
        quiet(&shop).await;
        let [filled, queued] =
            numbers(&shop.get("/catalogs/shop/fields/loud").await.ok()["counts"], ["filled", "queued"]);
        assert!(
            filled == shop.model.call_count() as u64 && queued > 25 && filled + queued == 41,
            "{filled} and {queued}"
        );

        shop.tell("loud", "resume", json!({})).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 41);
        assert_eq!(shop.model.call_count(), 41);
    }

    async fn cancelled_cells_stay_empty_until_they_are_rerun(scratch: &Scratch) {
        let shop = under_way(scratch).await;
        shop.tell("loud", "cancel", json!({})).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["empty"], 40);
        shop.latch.open();
        quiet(&shop).await;
        let logged = shop.get("/runs").await.ok()["items"].as_array().unwrap().len();
        assert!(logged == shop.model.call_count() && logged < 15, "runs that had begun are logged: {logged}");
        shop.import("id,name\nnew,new\n", json!({})).await;
        assert_eq!(numbers(&shop.settled().await["fields"][0]["counts"], ["empty", "filled"]), [40, 1]);
        assert_eq!(shop.column("loud").await[0], "empty cancelled");
        assert_eq!(shop.get("/runs?state=running").await.ok()["items"], json!([]));

        assert_eq!(shop.tell("loud", "rerun/estimate", json!({"cells": "empty"})).await["to_ask"], 40);
        shop.tell("loud", "rerun", json!({"cells": "empty"})).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 41);
    }

    async fn a_failed_cell_takes_no_fallback_and_a_rerun_asks_only_what_was_chosen(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\nb,break\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG filled", "failed refused"]);
        let once = || {
            let request =
                shop.request(Method::POST, "/catalogs/shop/fields/loud/rerun").header("idempotency-key", "k");
            send(request.json(&json!({"cells": "all", "items": ["a"]})))
        };
        for _ in 0..2 {
            once().await.ok();
            shop.settled().await;
            assert_eq!(shop.model.call_count(), 3);
        }
        shop.apply(&AGENTS.replace("Shout.", "Mended.")).await;
        shop.tell("loud", "rerun", json!({"cells": "failed"})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG outdated agent_changed", "BREAK filled"]);
    }

    async fn a_limit_or_a_paused_agent_halts_a_field_until_that_is_lifted(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(6)).await;
        let limited =
            |runs: u32| AGENTS.replace("Shout.", &format!("Shout.\nlimits: {{daily_runs: {runs}}}"));
        shop.apply(&limited(4)).await;
        assert!(
            shop.tell("loud", "estimate", shout()).await["warnings"][0]
                .as_str()
                .unwrap()
                .contains("leaves 4")
        );
        shop.attach("loud", shout()).await.ok();
        let is_halted =
            |field: &serde_json::Value| field["state"] == "halted" && field["counts"]["filled"] == 4;
        let field = shop.until("/catalogs/shop/fields/loud", is_halted).await;
        assert!(field["resumes_at"].as_str().unwrap().ends_with("T00:00:00Z"), "{field:#}");

        let set_state = |state| shop.put("/definitions/agent/shout/state", json!({"state": state}));
        set_state("paused").await.ok();
        shop.apply(&limited(9)).await;
        shop.until("/catalogs/shop/fields/loud", |field| {
            field["message"].as_str().is_some_and(|why| why.contains("paused"))
        })
        .await;
        set_state("active").await.ok();
        shop.until("/catalogs/shop/fields/loud", |field| field["counts"]["filled"] == 6).await;
        assert_eq!(shop.model.call_count(), 6);
    }

    async fn detaching_keeps_the_values_and_discarding_removes_them(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\nb,cap\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        shop.edit("b", json!({"values": {"loud": "Mine"}})).await;
        shop.delete("/catalogs/shop/fields/loud").await.ok();
        shop.import("id,name\nc,pen\n", json!({})).await;
        quiet(&shop).await;
        assert_eq!(shop.column("loud").await, ["MUG", "Mine edited", ""]);
        assert_eq!(shop.get("/definitions/agent/shout").await.ok()["used_by"], json!([]));

        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        assert_eq!(
            (shop.column("loud").await.join(", "), shop.model.call_count()),
            ("MUG filled, Mine edited, PEN filled".into(), 3)
        );

        shop.delete("/catalogs/shop/fields/loud?discard=true").await.ok();
        assert_eq!(shop.items("").await[1]["values"], json!({"id": "b", "name": "cap"}));
        errand_catalogs::tidy(shop.app.db()).await.unwrap();
        let left = sqlx::query_scalar::<_, i64>(
            "SELECT (SELECT COUNT(*) FROM cells) + (SELECT COUNT(*) FROM edits)",
        );
        assert_eq!(left.fetch_one(shop.app.db().reader()).await.unwrap(), 0);
    }

    async fn a_fill_goes_on_after_a_restart(scratch: &Scratch) {
        let Shop { api, model, latch } = under_way(scratch).await;
        tokio::join!(api.stop(), async { latch.open() });
        let shop = Shop { api: Api::start(scratch).await, model, latch };
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 40);
        assert_eq!(shop.model.call_count(), 40);
    }
);
