//! Random edits, imports and orders while two chained fields are at work.

use std::collections::BTreeMap;

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{Shop, shout_with};

#[derive(Default)]
struct Expected {
    imported: String,
    name: Option<String>,
    loud: Option<String>,
}

async fn churn(shop: &Shop, items: &mut BTreeMap<String, Expected>, random: &mut fastrand::Rng) {
    let (id, word) = (format!("i{}", random.u8(..8)), format!("w{}", random.u8(..12)));
    let field = ["loud", "wrap"][random.usize(..2)];
    match (random.u8(..12), items.get_mut(&id)) {
        (0..=1, Some(item)) => {
            shop.edit(&id, json!({"values": {"name": word}})).await;
            item.name = Some(word);
        }
        (2, Some(item)) => {
            shop.edit(&id, json!({"values": {"loud": word}})).await;
            item.loud = Some(word);
        }
        (3, Some(item)) => {
            shop.edit(&id, json!({"hand_back": ["name", "loud"]})).await;
            (item.name, item.loud) = (None, None);
        }
        (4, Some(_)) => {
            shop.delete(&format!("/catalogs/shop/items/{id}")).await.ok();
            items.remove(&id);
        }
        (0..=4, None) => {
            shop.post("/catalogs/shop/items", json!({"values": {"id": id, "name": word}})).await.ok();
            items.entry(id).or_default().imported = word;
        }
        (5..=6, _) => {
            let rows: BTreeMap<_, _> =
                (0..5).map(|_| (format!("i{}", random.u8(..8)), format!("w{}", random.u8(..12)))).collect();
            let replace = random.bool();
            let csv =
                rows.iter().fold("id,name\n".to_owned(), |csv, (id, name)| csv + &format!("{id},{name}\n"));
            shop.import(&csv, json!({"replace": replace})).await;
            items.retain(|id, _| !replace || rows.contains_key(id));
            rows.into_iter().for_each(|(id, name)| items.entry(id).or_default().imported = name);
        }
        (7, _) => shop.latch.shut(),
        (8, _) => shop.latch.open(),
        (9, _) => drop(shop.tell(field, "rerun", json!({"cells": "all"})).await),
        _ => drop(shop.tell(field, ["pause", "resume", "cancel"][random.usize(..3)], json!({})).await),
    }
}

on_both_databases!(
    async fn whatever_happens_cells_end_up_matching_their_items_and_their_counts(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name\ni0,w0\n").await;
        shop.attach("loud", shout_with(json!({"recalculate": true}))).await.ok();
        shop.attach("wrap", json!({"agent": "wrap", "inputs": {"text": "loud"}, "recalculate": true}))
            .await
            .ok();
        let mut items =
            BTreeMap::from([("i0".into(), Expected { imported: "w0".into(), ..Expected::default() })]);

        for seed in 0..6 {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..25 {
                churn(&shop, &mut items, &mut random).await;
            }
            shop.latch.open();
            for field in ["loud", "wrap"] {
                shop.tell(field, "resume", json!({})).await;
            }
            // Only what was cancelled is left to ask for.
            for (field, cells) in
                [("loud", "empty"), ("loud", "outdated"), ("wrap", "empty"), ("wrap", "outdated")]
            {
                shop.settled().await;
                shop.tell(field, "rerun", json!({"cells": cells})).await;
            }
            let (catalog, shown) = (shop.settled().await, shop.items("").await);
            assert_eq!(shown.len(), items.len(), "seed {seed}");
            for item in shown {
                let Expected { imported, name, loud } = &items[item["id"].as_str().unwrap()];
                let loud = loud.clone().unwrap_or_else(|| name.as_ref().unwrap_or(imported).to_uppercase());
                assert_eq!(
                    [&item["values"]["loud"], &item["values"]["wrap"]],
                    [&loud, &format!("<{loud}>")],
                    "seed {seed}: {item:#}"
                );
            }
            for field in catalog["fields"].as_array().unwrap() {
                assert_eq!(field["counts"]["filled"], items.len(), "seed {seed}: {field:#}");
            }
        }
    }
);
