//! Paging, searching, sorting and editing items.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{Shop, numbered, shout};

const GOODS: &str = "id;name;price;sold\na;Émile's mug;10,5;2024-03-01\nb;blue CAP;9;\nc;Apron, blue;;2023-12-31\nd;100%_cap;-1;\n";

on_both_databases!(
    async fn search_filter_and_sort_go_by_what_shows(scratch: &Scratch) {
        let shop = Shop::with(scratch, GOODS).await;
        for (query, ids) in [
            ("sort=price", "d b a c"),
            ("sort=price&descending=true", "a b d c"),
            ("sort=NAME", "d c b a"),
            ("search=ÉMILE", "a"),
            ("search=cap+Blue", "b"),
            ("search=%25_", "d"),
            ("filter=price+>+0&sort=price", "b a"),
            ("filter=sold+<+2024-01-01", "c"),
        ] {
            assert_eq!(shop.ids(query).await, ids, "{query}");
        }
        shop.edit("c", json!({"values": {"price": "9.5", "name": "smock"}})).await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        for (query, ids) in [
            ("sort=price", "d b c a"),
            ("search=apron", ""),
            ("sort=length", "c b d a"),
            ("filter=loud=SMOCK", "c"),
        ] {
            assert_eq!(shop.ids(query).await, ids, "{query}");
        }
        assert!(shop.get("/catalogs/shop/export?format=csv").await.text().contains("c;smock;9,5;"));
        assert!(
            shop.get("/catalogs/shop/items?sort=prize")
                .await
                .refused(422)
                .contains("the columns are: id, name")
        );
        assert!(shop.get("/catalogs/shop/items?filter=price+>").await.refused(422).starts_with("filter: "));
    }

    async fn cursors_and_offsets_give_each_item_once_around_gaps(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(9)).await;
        for deleted in [vec![], vec![1, 5, 9]] {
            for id in &deleted {
                assert_eq!(shop.delete(&format!("/catalogs/shop/items/{id}")).await.status, 204);
            }
            let ids: Vec<_> = (1..=9).filter(|id| !deleted.contains(id)).map(|id| id.to_string()).collect();
            for query in ["limit=3", "limit=3&search=item"] {
                let (mut seen, mut cursor, mut pages) = (Vec::new(), Some(String::new()), 0);
                while let Some(after) = cursor {
                    let page = shop.get(&format!("/catalogs/shop/items?{query}{after}")).await.ok();
                    assert_eq!(page["total"], ids.len());
                    seen.extend(
                        page["items"]
                            .as_array()
                            .unwrap()
                            .iter()
                            .map(|item| item["id"].as_str().unwrap().to_owned()),
                    );
                    (cursor, pages) =
                        (page["next_cursor"].as_str().map(|next| format!("&cursor={next}")), pages + 1);
                }
                assert_eq!((&seen, pages), (&ids, ids.len() / 3));
            }
            assert_eq!(shop.ids("offset=4").await, ids[4..].join(" "));
            assert_eq!(shop.ids("offset=4294967295").await, "");
        }
    }

    async fn a_sorted_page_goes_on_after_the_one_before_is_deleted(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(6)).await;
        let query = "sort=name&descending=true";
        let page = shop.get(&format!("/catalogs/shop/items?{query}&limit=3")).await.ok();
        for id in 4..=6 {
            shop.delete(&format!("/catalogs/shop/items/{id}")).await.ok();
        }
        let next = format!("{query}&cursor={}", page["next_cursor"].as_str().unwrap());
        shop.until(&format!("/catalogs/shop/items?{next}"), |page| page["stale"] == false).await;
        assert_eq!(shop.ids(&next).await, "3 2 1");
    }

    async fn an_edit_must_fit_its_column_and_cannot_change_the_id(scratch: &Scratch) {
        let shop = Shop::with(scratch, GOODS).await;
        for (values, fault) in [
            (json!({"name": "ok", "price": "cheap"}), "\"cheap\" is not a number"),
            (json!({"sold": "03/04/2024"}), "is not a date"),
            (json!({"id": "z"}), "identifies the item"),
            (json!({"colour": "red"}), "the columns are"),
        ] {
            let refusal = shop.patch("/catalogs/shop/items/a", json!({"values": values})).await;
            assert!(refusal.refused(422).contains(fault), "{}", refusal.text());
        }
        let item = shop.edit("a", json!({"values": {"id": "a", "price": "1,25", "sold": null}})).await;
        assert_eq!(item["values"], json!({"id": "a", "name": "Émile's mug", "price": 1.25, "sold": null}));
        assert_eq!(
            shop.edit("a", json!({"values": {"name": "a\u{0}\tb\n"}})).await["values"]["name"],
            "a\u{0}\tb\n"
        );
    }

    async fn an_item_is_added_once_and_its_edits_go_with_it(scratch: &Scratch) {
        let shop = Shop::with(scratch, GOODS).await;
        let add = |id: &str| shop.post("/catalogs/shop/items", json!({"values": {"id": id, "price": 2}}));
        assert_eq!(add("e/1").await.status, 201);
        add("e/1").await.refused(409);
        add(" ").await.refused(422);
        shop.edit("e%2F1", json!({"values": {"name": "mine"}})).await;
        shop.delete("/catalogs/shop/items/e%2F1").await.ok();
        shop.get("/catalogs/shop/items/e%2F1").await.refused(404);
        assert_eq!(
            add("e/1").await.ok()["values"],
            json!({"id": "e/1", "name": null, "price": 2, "sold": null})
        );
    }

    async fn templates_look_up_what_shows(scratch: &Scratch) {
        let shop = Shop::with(scratch, GOODS).await;
        shop.apply(
            "{kind: catalog, name: shop, selections: {longest: {sort: length, descending: true, limit: 1}},
              fields: {loud: {agent: shout, inputs: {text: name}}}}",
        )
        .await;
        shop.settled().await;
        shop.edit("b", json!({"values": {"price": 7}})).await;
        let instructions = "{% catalog_items shop b %}{{ items[0].price }} {% catalog_selection_items shop longest %}{{ items[0].loud }}";
        let prompt = shop
            .post("/agents/new/prompt", json!({"body": {"instructions": instructions, "model": "mock/m"}}))
            .await
            .ok();
        assert!(
            prompt["request"]["instructions"].as_str().unwrap().starts_with("7 ÉMILE'S MUG"),
            "{prompt:#}"
        );
    }

    async fn a_filter_is_given_in_both_forms(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let checked = shop.post("/filters/check", json!({"filter": {"not": "price > 3"}})).await.ok();
        assert_eq!(checked["document"], json!({"not": {"field": "price", "op": "greater_than", "value": 3}}));
        assert_eq!(shop.post("/filters/check", json!({"filter": checked["text"]})).await.ok(), checked);
        assert!(shop.post("/filters/check", json!({"filter": "price >"})).await.ok()["problem"].is_string());
    }
);
