//! Fields whose rows share calls, and what the editor is told of that.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::SeqCst},
};

use errand_server::Options;
use errand_store::Clock;
use errand_testkit::{Latch, ModelServer, Play, database::Scratch, on_both_databases};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{AGENTS, Shop, numbered, numbers, shout, shout_with};
use crate::harness::Api;

fn packing(rows: usize) -> String {
    AGENTS.replace("instructions: Shout.", &format!("instructions: Shout.\nrows_per_call: {rows}"))
}

on_both_databases!(
    async fn a_field_fills_in_packs_and_a_new_size_outdates_no_cell(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(25)).await;
        shop.apply(&packing(10)).await;
        let estimate = shop.tell("loud", "estimate", shout()).await;
        assert_eq!((&estimate["packing"]["packed"]["calls"], &estimate["credits"]), (&json!(3), &json!(3.0)));

        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        assert_eq!(
            shop.column("loud").await,
            (1..=25).map(|n| format!("ITEM {n} filled")).collect::<Vec<_>>()
        );
        shop.apply(&packing(5)).await;
        assert_eq!(numbers(&shop.settled().await["fields"][0]["counts"], ["filled", "outdated"]), [25, 0]);
        assert_eq!(shop.model.call_count(), 3);
    }

    async fn rows_that_a_bad_key_held_up_share_a_call_again(scratch: &Scratch) {
        let ahead = Arc::new(AtomicI64::new(0));
        let skipped = ahead.clone();
        let clock = Clock::new(move || Timestamp::now() + SignedDuration::from_mins(skipped.load(SeqCst)));
        let api = Api::start_with(scratch, Options::default(), clock).await;
        let model = ModelServer::start(|call| match call.rows() {
            Some(rows) if call.number > 0 => {
                Play::answers(rows.iter().map(|(key, _)| (*key, json!({"loud": "YES", "length": 3}))))
            }
            _ => Play::bad_key(),
        });
        api.connect(&model).await;
        let shop = Shop { api, model, latch: Latch::default() };
        shop.apply(&packing(10)).await;
        shop.import(&numbered(8), json!({})).await;
        shop.attach("loud", shout()).await.ok();
        shop.until("/catalogs/shop/fields/loud", |field| field["state"] == "halted").await;
        ahead.store(2, SeqCst);
        shop.app.worker.wake();
        shop.until("/catalogs/shop/fields/loud", |field| field["counts"]["filled"] == 8).await;
        assert_eq!(shop.model.call_count(), 2);
    }

    async fn a_budget_is_not_reached_because_a_pack_does_not_fit_it(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(10)).await;
        // A row may cost a dollar, and costs a few cents.
        shop.apply("{kind: workspace, name: default, models: {mock/m: {price: {input: 0, output: 1000}}}}")
            .await;
        let limits = "Shout.\nlimits: {output_tokens: 1000, budget: {daily: 1.5}}";
        shop.apply(&packing(10).replace("Shout.", limits)).await;
        shop.attach("loud", shout()).await.ok();
        shop.until("/catalogs/shop/fields/loud", |field| field["counts"]["filled"] == 10).await;
        assert_eq!(shop.model.call_count(), 10);
        let refusals =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM allowances WHERE refused_under > 0");
        assert_eq!(refusals.fetch_one(shop.app.db().reader()).await.unwrap(), 0);
    }

    async fn an_item_that_changes_under_a_pack_gets_no_stale_answer(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(4)).await;
        shop.apply(&packing(10)).await;
        shop.latch.shut();
        shop.attach("loud", shout_with(json!({"recalculate": true}))).await.ok();
        shop.called(1).await;
        shop.edit("2", json!({"values": {"name": "changed"}})).await;
        shop.latch.open();
        shop.settled().await;
        assert_eq!(
            shop.column("loud").await,
            ["ITEM 1 filled", "CHANGED filled", "ITEM 3 filled", "ITEM 4 filled"]
        );
    }

    async fn the_editor_hears_of_a_variable_that_defeats_the_cache_or_packing(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.apply(
            "{kind: provider, name: own, type: openai-compatible, base_url: 'https://models.example/v1'}",
        )
        .await;
        let rules = "Keep to the facts. ".repeat(30);
        let thrift = async |model: &str, instructions: String, rows: u32| {
            let body = json!({"model": model, "instructions": instructions, "rows_per_call": rows});
            let thrift = api.post("/agents/a/prompt", json!({"body": body})).await.ok()["thrift"].take();
            ["prefix_cache", "packing"].map(|note| thrift[note].as_str().unwrap_or_default().to_owned())
        };
        let (early, late) =
            (format!("Hello.\n{{{{ input.city }}}}\n{rules}"), format!("{rules}{{{{ input.city }}}}"));
        assert_eq!(thrift("own/m", rules.clone(), 10).await, ["", ""]);
        assert_eq!(thrift("own/m", late.clone(), 1).await, ["", ""]);
        let [cache, packing] = thrift("own/m", early.clone(), 10).await;
        assert!(
            cache.contains("input.city (line 2)") && packing.contains("input.city (line 2)"),
            "{cache} {packing}"
        );

        // Anthropic caches nothing this short, and a longer prompt only up to the end of its instructions.
        assert_eq!(thrift("anthropic/m", early, 1).await, ["", ""]);
        assert!(thrift("anthropic/m", rules.repeat(9) + &late, 1).await[0].contains("prefix cache"));
        assert!(thrift("auto", rules, 10).await[1].contains("built-in"));
    }
);
