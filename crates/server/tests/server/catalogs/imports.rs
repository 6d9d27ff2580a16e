//! Sending a file, reviewing it and committing it.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{Shop, numbered, numbers, shout, shout_with};
use crate::harness::send;

on_both_databases!(
    async fn nothing_shows_until_a_reviewed_file_is_committed(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let (path, import) = shop.review("id,price,zip\na,1.50,01234\nb,2,10001\n", json!({})).await;
        let kinds =
            import["report"]["columns"].as_array().unwrap().iter().map(|column| column["kind"].clone());
        assert_eq!(kinds.collect::<Vec<_>>(), ["string", "number", "string"]);
        assert_eq!(import["report"]["columns"][1]["examples"], json!([1.5, 2]));
        shop.get("/catalogs/shop").await.refused(404);
        assert_eq!(shop.get("/catalogs/shop/imports").await.ok()["items"][0]["file"], "shop.csv");

        assert_eq!(shop.commit(&path).await["added"], 2);
        assert_eq!(shop.commit(&path).await["added"], 2, "a second commit does nothing");
        assert_eq!(shop.items("").await[0]["values"], json!({"id": "a", "price": 1.5, "zip": "01234"}));
        assert_eq!(shop.get("/catalogs/shop/imports").await.ok()["items"], json!([]));
        assert_eq!(shop.get("/catalogs").await.ok()["items"][0]["items"], 2);
    }

    async fn rows_that_cannot_be_items_are_reported_and_the_rest_go_in(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let csv = "id,price,day\na,1,01/02/2024\n,2,\na,3,\nb,=n/a,\nc,\"1,5\",\nd,4,soon\n";
        let settings = json!({"types": {"price": "number", "day": "time"}, "date_order": "day_first"});
        let (path, import) = shop.review(csv, settings).await;
        assert_eq!(numbers(&import["report"], ["added", "rejected"]), [1, 5]);
        shop.commit(&path).await;
        assert_eq!(shop.items("").await[0]["values"], json!({"id": "a", "price": 1, "day": "2024-02-01"}));
        assert_eq!(
            shop.get(&format!("{path}/rejected")).await.text().replace('"', ""),
            "line,reason,id,price,day\n3,the id in the column id is blank,,2,\n4,the id a is also on line 2,a,3,\n\
             5,in the column price, =n/a is not a number,b,'=n/a,\n\
             6,in the column price, 1,5 is not a number, unless the decimal mark is a comma,c,1,5,\n\
             7,in the column day, soon is not a date such as 2024-01-31,d,4,soon\n"
        );
    }

    async fn a_file_that_cannot_be_read_says_where_and_a_setting_mends_it(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let sent = shop.send_file("people.csv", *b"id,name\n1,Jos\xE9\n").await.ok();
        let path = format!("/catalogs/shop/imports/{}", sent["id"].as_str().unwrap());
        let failed = shop.until(&path, |import| import["state"] == "failed").await;
        let error = failed["error"].as_str().unwrap();
        assert!(
            error.starts_with("people.csv, line 2") && error.contains("encoding") && !error.contains("--"),
            "{error}"
        );
        shop.post(&format!("{path}/commit"), json!({})).await.refused(409);

        shop.put(&format!("{path}/settings"), json!({"encoding": "windows-1252"})).await.ok();
        shop.until(&path, |import| import["state"] == "ready").await;
        shop.commit(&path).await;
        assert_eq!(shop.column("name").await, ["José"]);
        shop.send_file("..", "id\n1\n").await.refused(422);
    }

    async fn a_key_can_span_columns_and_matches_whatever_the_order(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        shop.import("sku,size,price\nmug,S,1\nmug,L,2\nmug|S,,3\n", json!({"key": ["sku", "size"]})).await;
        assert_eq!(shop.ids("").await, r"mug|S mug|L mug\|S|");
        let report = shop.import("Size,SKU,price\nL,mug,9\nS,cap,4\nS,mug,1\n", json!({})).await;
        assert_eq!(numbers(&report, ["added", "changed", "unchanged", "kept"]), [1, 1, 1, 1]);
        assert_eq!(
            report["changes"],
            json!([{"id": "mug|L", "column": "price", "from": 2, "to": 9, "edited": false}])
        );

        let export = shop.get("/catalogs/shop/export?format=csv").await.text();
        assert_eq!(shop.import(&export, json!({})).await["unchanged"], 4);
        assert_eq!(shop.get("/catalogs/shop").await.ok()["columns"].as_array().unwrap().len(), 3);
        let (_, rekeyed) = shop.review("sku\nmug\n", json!({"key": ["sku"]})).await;
        assert!(rekeyed["error"].as_str().unwrap().contains("replace the whole catalog"), "{rekeyed:#}");
    }

    async fn a_new_import_keeps_answers_and_edits_and_has_only_new_rows_asked(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,name,note\na,mug,x\nb,cap,y\nc,pen,z\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        shop.edit("a", json!({"values": {"note": "mine", "loud": "Mine"}})).await;

        let (path, import) =
            shop.review("id,note,name\nd,w,hat\nb,y,cap\na,new,mug\n", json!({"replace": true})).await;
        let report = &import["report"];
        assert_eq!(numbers(report, ["added", "changed", "unchanged", "removed"]), [1, 1, 1, 1]);
        assert_eq!(report["changes"][0]["edited"], true);
        assert_eq!(report["fills"], json!([{"field": "loud", "runs": 1, "credits": 1.0, "cost": null}]));
        shop.commit(&path).await;
        assert_eq!(shop.settled().await["fields"][0]["counts"]["filled"], 3);
        assert_eq!(shop.column("loud").await, ["Mine edited", "CAP filled", "HAT filled"]);
        assert_eq!(shop.column("note").await, ["mine edited", "y", "w"]);
        assert_eq!(shop.model.call_count(), 4);
        assert_eq!(shop.edit("a", json!({"hand_back": ["note"]})).await["values"]["note"], "new");
    }

    async fn a_download_holds_what_shows_and_imports_again_as_no_change(scratch: &Scratch) {
        let shop = Shop::with(scratch, "name\n=mug\ncap\n").await;
        shop.attach("loud", shout()).await.ok();
        shop.settled().await;
        let csv = shop.get("/catalogs/shop/export?format=csv").await.text();
        assert!(csv.starts_with("id,name,loud,length\n") && csv.contains(",'=mug,'=MUG,4\n"), "{csv}");

        let workbook = shop.get("/catalogs/shop/export?format=xlsx").await.bytes;
        let path = format!(
            "/catalogs/shop/imports/{}",
            shop.send_file("shop.xlsx", workbook).await.ok()["id"].as_str().unwrap()
        );
        shop.until(&path, |import| import["state"] == "ready").await;
        for report in [shop.commit(&path).await, shop.import(&csv, json!({"replace": true})).await] {
            assert_eq!(numbers(&report, ["added", "unchanged"]), [0, 2]);
        }
        shop.settled().await;
        assert_eq!(shop.column("loud").await, ["=MUG filled", "CAP filled"]);
        assert_eq!(shop.model.call_count(), 2);
    }

    async fn an_export_comes_back_without_harm_to_ids_or_to_what_lies_under_an_answer(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let (plain, with_id) = ("sku,name,title\ns1,mug,Own\n", "sku,id,name,title\ns1,7,mug,Own\n");
        for (csv, key) in [
            (plain, json!([])),
            (plain, json!(["sku"])),
            (with_id, json!([])),
            (with_id, json!(["sku"])),
            (with_id, json!(["id", "sku"])),
        ] {
            shop.import(csv, json!({"key": key, "replace": true})).await;
            let before = shop.items("").await;
            shop.attach("loud", shout_with(json!({"outputs": {"loud": "title"}, "overwrite": true})))
                .await
                .ok();
            shop.settled().await;
            for format in ["csv", "jsonl"] {
                let export = shop.get(&format!("/catalogs/shop/export?format={format}")).await.bytes;
                let sent = shop.send_file(&format!("shop.{format}"), export).await.ok();
                let path = format!("/catalogs/shop/imports/{}", sent["id"].as_str().unwrap());
                shop.until(&path, |import| import["state"] != "reading").await;
                assert_eq!(
                    numbers(&shop.commit(&path).await, ["added", "unchanged"]),
                    [0, 1],
                    "{format} by {key}"
                );
            }
            shop.delete("/catalogs/shop/fields/loud?discard=true").await.ok();
            assert_eq!(shop.items("").await, before, "by {key}");
            assert_eq!(shop.import(csv, json!({})).await["unchanged"], 1, "by {key}");
        }
    }

    async fn a_replacement_removes_nothing_that_was_rejected_or_that_its_review_did_not_show(
        scratch: &Scratch,
    ) {
        let shop = Shop::with(scratch, "id,price\na,1\nb,2\n").await;
        let settings = json!({"replace": true, "types": {"price": "number"}});
        assert_eq!(shop.review("id,price\n", settings.clone()).await.1["state"], "failed");
        let (path, import) = shop.review("id,price\na,5\nb,n/a\n", settings).await;
        assert_eq!(numbers(&import["report"], ["kept", "removed", "rejected"]), [1, 0, 1]);

        shop.import("id,price\nc,3\n", json!({})).await;
        shop.post(&format!("{path}/commit"), json!({})).await.ok();
        let import = shop.until(&path, |import| import["state"] != "importing").await;
        assert_eq!((&import["state"], &import["report"]["removed"]), (&json!("ready"), &json!(1)));
        assert_eq!(shop.ids("").await, "a b c");
        shop.commit(&path).await;
        assert_eq!(shop.ids("sort=price").await, "b a");
    }

    async fn a_column_keeps_its_type_through_other_notations_and_a_chosen_one_through_any_file(
        scratch: &Scratch,
    ) {
        let shop = Shop::empty(scratch).await;
        shop.import(
            "id;price;day;zip\n;EUR;;\na;1,50;31/01/2024;10001\n",
            json!({"types": {"zip": "string"}}),
        )
        .await;
        let report = shop
            .import("id,price,day,zip\na,1.5,2024-01-31,10001\nb,2.75,02/13/2024,10002\n", json!({}))
            .await;
        assert_eq!(
            report["changes"].as_array().unwrap().iter().filter(|change| change["column"] == "price").count(),
            0
        );
        let values: Vec<_> = shop.items("").await.iter().map(|item| item["values"].clone()).collect();
        assert_eq!(values[0], json!({"id": "a", "price": 1.5, "day": "2024-01-31", "zip": "10001"}));
        assert_eq!(values[1], json!({"id": "b", "price": 2.75, "day": "2024-02-13", "zip": "10002"}));

        shop.edit("a", json!({"values": {"day": "2020-01-01"}})).await;
        let report = shop.import("id,price,zip\na,free,3\n", json!({"replace": true})).await;
        assert!(report["notes"].to_string().contains("changes from"), "{report:#}");
        shop.import("id,day\na,soon\n", json!({})).await;
        assert_eq!(
            shop.items("").await[0]["values"],
            json!({"id": "a", "price": "free", "zip": "3", "day": "soon"})
        );
    }

    async fn another_key_never_hands_an_edit_to_another_row(scratch: &Scratch) {
        let shop = Shop::with(scratch, "id,sku,name\n1,2,mug\n2,1,cap\n").await;
        shop.edit("1", json!({"values": {"name": "my mug"}})).await;
        let report =
            shop.import("id,sku,name\n1,2,mug\n2,1,cap\n", json!({"key": ["sku"], "replace": true})).await;
        assert_eq!(numbers(&report, ["added", "removed"]), [2, 2]);
        assert_eq!(shop.column("name").await, ["mug", "cap"]);
    }

    async fn an_item_added_during_the_review_is_kept(scratch: &Scratch) {
        let shop = Shop::with(scratch, &numbered(5000)).await;
        let (path, _) = shop.review("id,name\n4999,new\nx,last\n", json!({})).await;
        shop.post("/catalogs/shop/items", json!({"values": {"id": "late"}})).await.ok();
        assert_eq!(numbers(&shop.commit(&path).await, ["added", "changed", "kept"]), [1, 1, 5000]);
        assert_eq!(shop.ids("offset=4998").await, "4999 5000 late x");
    }

    async fn a_repeated_upload_is_one_import_and_a_dropped_one_leaves_nothing(scratch: &Scratch) {
        let shop = Shop::empty(scratch).await;
        let upload = |csv: &'static str| {
            send(
                shop.request(Method::POST, "/catalogs/shop/imports?file=a.csv")
                    .header("idempotency-key", "k")
                    .body(csv),
            )
        };
        let id = upload("id\n1\n\"\"\n").await.ok()["id"].clone();
        assert_eq!(upload("id\n1\n\"\"\n").await.ok()["id"], id);
        upload("id\n2\n").await.refused(409);

        let path = format!("/catalogs/shop/imports/{}", id.as_str().unwrap());
        shop.until(&path, |import| import["state"] == "ready").await;
        assert_eq!(shop.delete(&path).await.status, 204);
        shop.get(&path).await.refused(404);
        errand_catalogs::tidy(shop.app.db()).await.unwrap();
        let left = sqlx::query_scalar::<_, i64>(
            "SELECT (SELECT COUNT(*) FROM items) + (SELECT COUNT(*) FROM imports)",
        );
        assert_eq!(left.fetch_one(shop.app.db().reader()).await.unwrap(), 0);
    }
);
