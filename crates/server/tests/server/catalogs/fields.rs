//! Which cells an agent field fills, and when.

use errand_access::Scope;
use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{AGENTS, Shop, numbered, numbers, shout, shout_with};
use crate::harness::send;

fn wrap(column: &str) -> Value {
    json!({"agent": "wrap", "inputs": {"text": column}, "recalculate": true})
}

on_both_databases!(
    async fn a_field_is_tried_estimated_and_then_fills_several_columns_from_one_run(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name,secret\na,mug,1\nb,,2\nc,mug,3\nd,cap,4\ne,pen,5\n").await;
        let spec = shout_with(json!({"where": "id != e"}));
        let tried = shop.tell("loud", "try", spec.clone()).await["rows"].clone();
        assert_eq!(
            (&tried[2]["item"], &tried[2]["input"], &tried[3]),
            (&json!("d"), &json!({"text": "cap"}), &Value::Null)
        );
        for row in tried.as_array().unwrap() {
            assert_eq!(
                shop.get(&format!("/runs/{}?wait=30s", row["run"].as_str().unwrap())).await.ok()["state"],
                "succeeded"
            );
        }
        let estimate = shop.tell("loud", "estimate", spec.clone()).await;
        assert_eq!(
            numbers(&estimate, ["rows", "to_ask", "sharing", "missing_input", "filtered_out"]),
            [5, 2, 1, 1, 1]
        );
        assert_eq!((&estimate["credits"], &estimate["columns_sent"]), (&json!(2.0), &json!(["name"])));
        assert_eq!(shop.get("/catalogs/shop").await.ok()["fields"], json!([]));

        let before = shop.model.call_count();
        shop.attach("loud", spec).await.ok();
        let field = &shop.settled().await["fields"][0];
        assert_eq!(numbers(&field["counts"], ["filled", "skipped"]), [3, 2]);
        assert_eq!(
            shop.column("loud").await,
            ["MUG filled", "skipped missing_input", "MUG filled", "CAP filled", "skipped filtered"]
        );
        assert_eq!((shop.model.call_count() - before, &field["runs"]), (2, &json!(2)));

        let item = shop.get("/catalogs/shop/items/d").await.ok();
        let run = shop.get(&format!("/runs/{}", item["cells"]["length"]["run"].as_str().unwrap())).await.ok();
        assert_eq!(
            (&item["values"]["length"], &run["source"], &run["input"]),
            (&json!(3), &json!("catalog:shop"), &json!({"text": "cap"}))
        );
        assert_eq!(shop.ids("field=loud&state=skipped").await, "b e");
    }

    async fn new_and_completed_rows_are_filled_by_themselves(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        shop.post("/catalogs/shop/items", json!({"values": {"id": "b", "name": "cap"}})).await.ok();
        shop.edit("a", json!({"values": {"name": "mug"}})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG filled", "CAP filled"]);
    }

    async fn changed_inputs_outdate_a_cell_or_with_recalculate_rerun_only_that(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name,note\na,mug,\nb,cap,\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        shop.import("id,name,note\na,jug,\nb,cap,unread\n", json!({})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG outdated inputs_changed", "CAP filled"]);

        let recalculating = shout_with(json!({"recalculate": true}));
        assert_eq!(shop.tell("loud", "estimate", recalculating.clone()).await["to_ask"], 1);
        shop.attach("loud", recalculating).await.ok();
        shop.settled().await;
        shop.edit("b", json!({"values": {"name": "hat"}})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["JUG filled", "HAT filled"]);
        assert_eq!(shop.edit("b", json!({"hand_back": ["name"]})).await["values"]["loud"], "CAP");
        assert_eq!(shop.model.call_count(), 4);
    }

    async fn an_answer_to_stale_input_is_dropped_and_an_edit_is_never_overwritten(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\nb,cap\nc,pen\n").await;
        shop.latch.shut();
        shop.attach("loud", shout()).await.ok();
        shop.called(3).await;
        shop.edit("a", json!({"values": {"name": "jug"}})).await;
        shop.edit("b", json!({"values": {"loud": "Mine"}})).await;
        shop.import("id,name\nc,ink\n", json!({})).await;
        shop.latch.open();
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["JUG filled", "Mine edited", "INK filled"]);

        shop.tell("loud", "rerun", json!({"cells": "all"})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await[1], "Mine edited");
        assert_eq!(shop.edit("b", json!({"hand_back": ["loud"]})).await["values"]["loud"], "CAP");
    }

    async fn a_field_waits_for_one_that_it_reads_and_a_cycle_is_refused(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\nb,break\n").await;
        shop.latch.shut();
        shop.attach("loud", shout_with(json!({"recalculate": true}))).await.ok();
        shop.attach("wrap", wrap("loud")).await.ok();
        shop.until("/catalogs/shop/fields/wrap", |field| field["counts"]["waiting"] == 2).await;
        shop.latch.open();
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG filled", "failed refused"]);
        assert_eq!(shop.column("wrap").await, ["<MUG> filled", "skipped input_unfilled"]);

        shop.edit("a", json!({"values": {"name": "jug"}})).await;
        shop.edit("b", json!({"values": {"loud": "Mine"}})).await;
        shop.settled().await;
        assert_eq!(shop.column("wrap").await, ["<JUG> filled", "<Mine> filled"]);

        for circular in [json!({"inputs": {"text": "wrap"}}), json!({"where": "wrap contains x"})] {
            assert!(
                shop.attach("loud", shout_with(circular)).await.refused(422).contains("cycle: loud, wrap")
            );
        }
        assert!(
            shop.delete("/catalogs/shop/fields/loud?discard=true")
                .await
                .refused(409)
                .contains("\"wrap\" reads")
        );
    }

    async fn a_field_that_cannot_work_is_refused_with_its_place(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\n").await;
        shop.attach("loud", shout()).await.ok();
        for (spec, fault) in [
            (json!({"agent": "wrap"}), "fields.x.inputs: choose a column for the required input \"text\""),
            (wrap("nmae"), "fields.x.inputs.text: it names the column \"nmae\""),
            (
                json!({"agent": "wrap", "inputs": {"text": "name", "more": "id"}}),
                "there is no input \"more\"",
            ),
            (shout(), "is filled by the field \"loud\""),
            (shout_with(json!({"outputs": {"loud": "id"}})), "identifies the items"),
            (shout_with(json!({"outputs": {"quiet": "q"}})), "it has: loud, length"),
            (json!({"agent": "nobody"}), "unknown agent"),
        ] {
            let refusal = shop.attach("x", spec).await;
            assert!(refusal.refused(422).contains(fault), "{}", refusal.text());
        }
    }

    async fn an_existing_column_has_its_blanks_filled_unless_told_to_overwrite(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name,title\na,mug,Own\nb,cap,\n").await;
        shop.attach("loud", shout_with(json!({"outputs": {"loud": "Title"}}))).await.ok();
        shop.attach("wrap", json!({"agent": "wrap", "inputs": {"text": "id"}})).await.ok();
        shop.settled().await;
        assert_eq!(shop.column("title").await, ["Own skipped has_value", "CAP filled"]);

        let rewriting = json!({"agent": "wrap", "inputs": {"text": "name"}, "outputs": {"wrap": "name"}, "overwrite": true, "recalculate": true});
        shop.attach("rewrite", rewriting).await.ok();
        shop.settled().await;
        assert_eq!(
            shop.column("name").await,
            ["<mug> filled", "<cap> filled"],
            "it reads the file's value, not its own"
        );
    }

    async fn publishing_an_agent_outdates_its_cells_and_starts_nothing(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\nb,cap\nc,\n").await;
        shop.attach("loud", shout_with(json!({"recalculate": true}))).await.ok();
        shop.settled().await;
        shop.apply(&AGENTS.replace("Shout.", "Shout.\ndescription: Only words about it.")).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 2);

        shop.apply(&AGENTS.replace("Shout.", "Louder.").replace("text: required", "text: optional")).await;
        shop.import("id,name\na,mug\n", json!({})).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["outdated"], 2);
        assert_eq!(
            shop.column("loud").await,
            ["MUG outdated agent_changed", "CAP outdated agent_changed", "empty"]
        );
        assert_eq!(shop.model.call_count(), 2);

        let refill = json!({"cells": "outdated"});
        assert_eq!(shop.tell("loud", "rerun/estimate", refill.clone()).await["credits"], 2.0);
        shop.tell("loud", "rerun", refill).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 2);
        assert!(
            shop.model.calls()[2..].iter().map(|call| call.instructions.contains("Louder")).eq([true, true])
        );
    }

    async fn a_new_output_of_the_agent_starts_nothing(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name,loud,length\na,mug,Own,1\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        shop.apply(
            &AGENTS
                .replace("{loud: {", "{more: {type: string}, loud: {")
                .replace("{loud: FALL", "{more: x, loud: FALL"),
        )
        .await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["skipped"], 1);
        assert_eq!(shop.model.call_count(), 0);
    }

    async fn detaching_an_unfinished_field_has_nothing_filled_from_its_blanks(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\n").await;
        shop.apply(&AGENTS.replace("text: required", "text: optional")).await;
        shop.latch.shut();
        shop.attach("loud", shout()).await.ok();
        shop.attach("wrap", wrap("loud")).await.ok();
        shop.called(1).await;
        shop.delete("/catalogs/shop/fields/loud").await.ok();
        assert_eq!(numbers(&shop.settled().await["fields"][0]["counts"], ["queued", "empty"]), [0, 1]);
        assert_eq!(shop.column("wrap").await, ["skipped input_unfilled"]);
    }

    async fn a_field_cannot_be_slipped_in_as_a_definition(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\n").await;
        let key = shop.key_with(&[Scope::DefinitionsWrite, Scope::CatalogsWrite]).await;
        let save = json!({"body": {"fields": {"loud": shout()}}, "publish": true});
        let refusal =
            send(shop.bare(Method::PUT, "/definitions/catalog/shop").bearer_auth(key).json(&save)).await;
        assert!(refusal.refused(403).contains("runs:start"));
    }

    async fn an_agent_in_use_keeps_its_outputs_and_cannot_be_archived(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\n").await;
        shop.attach("loud", shout()).await.ok();
        let shorter = AGENTS.replace(", length: {type: integer}", "").replace(", length: 0", "");
        let refusal = shop.post("/definitions/apply", json!({"yaml": shorter})).await;
        assert!(refusal.refused(422).contains("would break catalog/shop"), "{}", refusal.text());
        assert!(
            shop.put("/definitions/agent/shout/state", json!({"state": "archived"}))
                .await
                .refused(409)
                .contains("catalog/shop")
        );
    }

    async fn an_import_that_takes_an_input_away_says_so_and_the_next_one_mends_it(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\na,mug\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        let notes =
            shop.import("id,title\na,mug\nb,cap\n", json!({"replace": true})).await["notes"].to_string();
        assert!(notes.contains("cannot work"), "{notes}");
        assert_eq!(shop.settled().await["fields"][0]["state"], "broken");
        shop.import("id,name\na,mug\nb,cap\n", json!({})).await;
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["MUG filled", "CAP filled"]);
    }

    async fn a_large_catalog_is_estimated_from_a_sample_and_shares_answers_across_chunks(scratch: &Scratch) {
        let csv = numbered(3000).replace("item ", "item,");
        let shop = Shop::with(scratch, &csv.replace("id,name", "id,name,n")).await;
        let estimate = shop.tell("loud", "estimate", shout()).await;
        assert_eq!(
            (numbers(&estimate, ["rows", "to_ask"]), &estimate["sampled"]),
            ([3000, 3000], &json!(true))
        );
        let few = shop.tell("loud", "estimate", shout_with(json!({"where": "n = 1234"}))).await;
        assert_eq!(numbers(&few, ["rows", "to_ask", "filtered_out"]), [3000, 1, 2999]);

        shop.latch.shut();
        shop.attach("loud", shout()).await.ok();
        shop.until("/catalogs/shop/items/3000", |_| shop.model.call_count() == 1).await;
        shop.latch.open();
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 3000);
        assert_eq!(shop.model.call_count(), 1);
    }
);
