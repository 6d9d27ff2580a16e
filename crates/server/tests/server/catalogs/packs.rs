//! Fields whose rows share calls, and what the editor is told of that.

use errand_testkit::{database::Scratch, on_both_databases};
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
