//! Catalogs that another system keeps.

use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Answer, Api, send};

const ITEMS: &str = "/catalogs/shop/items";

fn fields(all: &[(&str, &str)]) -> Value {
    all.iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect()
}

async fn create(api: &Api, fields: Value) -> Answer {
    api.braze(
        Method::POST,
        "/catalogs",
        json!({"catalogs": [{"name": "shop", "description": "Wares", "fields": fields}]}),
    )
    .await
}

async fn shop(scratch: &Scratch) -> Api {
    let api = Api::start(scratch).await;
    create(&api, fields(&[("id", "string"), ("name", "string"), ("price", "number"), ("tags", "array")]))
        .await
        .ok();
    api
}

async fn write(api: &Api, method: Method, path: &str, items: Value) -> Answer {
    api.braze(method, &format!("{ITEMS}{path}"), json!({"items": items})).await
}

async fn items(api: &Api) -> Value {
    api.braze(Method::GET, ITEMS, Value::Null).await.ok()["items"].clone()
}

fn fault(answer: &Answer) -> (u16, &str) {
    (answer.status, answer.json["errors"][0]["id"].as_str().unwrap_or_default())
}

on_both_databases! {
    async fn items_are_created_changed_replaced_and_deleted(scratch: &Scratch) {
        let api = shop(scratch).await;
        let first = json!([{"id": "007", "name": "Mug", "price": 1.5, "tags": ["a", "b"]}, {"id": "b", "name": "Cap", "price": "2"}]);
        assert_eq!(write(&api, Method::POST, "", first).await.status, 202);
        assert_eq!(write(&api, Method::POST, "/c", json!([{"name": "Pen"}])).await.status, 201);
        let changes = json!([{"id": "007", "tags": {"$add": ["c", "b"], "$remove": ["a"]}}, {"id": "gone", "price": 1}]);
        assert_eq!(write(&api, Method::PATCH, "", changes).await.ok()["errors"][0]["index"], 1);
        write(&api, Method::PUT, "/b", json!([{"price": 3}])).await.ok();
        write(&api, Method::DELETE, "", json!([{"id": "c"}, {"id": "gone"}])).await.ok();
        assert_eq!(
            items(&api).await,
            json!([{"id": "007", "name": "Mug", "price": 1.5, "tags": ["b", "c"]}, {"id": "b", "name": null, "price": 3, "tags": null}])
        );
        assert_eq!(api.get("/catalogs/shop/items?filter=price>2").await.ok()["items"][0]["id"], "b");
        api.braze(Method::DELETE, &format!("{ITEMS}/b"), Value::Null).await.ok();
        let listed = api.braze(Method::GET, "/catalogs", Value::Null).await.ok()["catalogs"][0].clone();
        assert_eq!((&listed["num_items"], &listed["description"], &listed["fields"][3]["type"]), (&json!(1), &json!("Wares"), &json!("array")));
        api.stop().await;
    }

    async fn a_fault_has_brazes_id_and_nothing_of_its_request_is_written(scratch: &Scratch) {
        let api = shop(scratch).await;
        write(&api, Method::PUT, "/a", json!([{"name": "Mug"}])).await.ok();
        let before = items(&api).await;
        for (method, path, body, wanted) in [
            (Method::POST, "", json!([{"id": "b"}, {"id": "c", "price": "dear"}]), (400, "unable-to-coerce-value")),
            (Method::PUT, "", json!([{"id": "a"}, {"id": "c", "colour": 1}]), (400, "invalid-fields")),
            (Method::POST, "", json!([{"id": "b"}, {"id": "b"}]), (400, "ids-not-unique")),
            (Method::POST, "", json!([{"name": "b"}]), (400, "items-missing-ids")),
            (Method::POST, "", json!([{"id": " a"}]), (400, "invalid-ids")),
            (Method::POST, "/a", json!([{}]), (400, "item-already-exists")),
            (Method::PUT, "/a", json!([{"id": "b"}]), (400, "id-in-body")),
            (Method::PATCH, "/b", json!([{}]), (404, "item-not-found")),
        ] {
            assert_eq!(fault(&write(&api, method, path, body).await), wanted);
        }
        assert_eq!(items(&api).await, before);
        for (path, wanted) in [
            ("/catalogs/shop/items/b", (404, "item-not-found")),
            ("/catalogs/nope/items/a", (404, "catalog-not-found")),
            ("/catalogs/shop/items?cursor=x", (400, "invalid-cursor")),
        ] {
            assert_eq!(fault(&api.braze(Method::GET, path, Value::Null).await), wanted);
        }
        assert_eq!(fault(&create(&api, fields(&[("id", "string")])).await), (400, "catalog-name-already-exists"));
        assert_eq!(fault(&create(&api, fields(&[("sku", "string")])).await), (400, "id-not-first-column"));
        api.stop().await;
    }

    async fn columns_come_and_go_and_a_deleted_catalog_starts_afresh(scratch: &Scratch) {
        let api = shop(scratch).await;
        write(&api, Method::PUT, "/a", json!([{"name": "Mug", "price": 2}])).await.ok();
        api.patch("/catalogs/shop/items/a", json!({"values": {"name": "By hand", "price": 4}})).await.ok();
        let column = async |name: &str| api.braze(Method::DELETE, &format!("/catalogs/shop/fields/{name}"), Value::Null).await;
        column("name").await.ok();
        assert_eq!(fault(&column("id").await), (400, "invalid-fields"));
        let add = async |name| api.braze(Method::POST, "/catalogs/shop/fields", json!({"fields": fields(&[(name, "time")])})).await;
        add("name").await.ok();
        assert_eq!(fault(&add("Price").await), (400, "invalid-fields"));
        assert_eq!(items(&api).await, json!([{"id": "a", "price": 4, "tags": null, "name": null}]));

        api.braze(Method::DELETE, "/catalogs/shop", Value::Null).await.ok();
        assert_eq!(fault(&api.braze(Method::GET, ITEMS, Value::Null).await), (404, "catalog-not-found"));
        create(&api, fields(&[("id", "string"), ("price", "number")])).await.ok();
        write(&api, Method::PUT, "/b", json!([{"price": 1}])).await.ok();
        assert_eq!(items(&api).await, json!([{"id": "b", "price": 1}]));
        api.stop().await;
    }

    async fn an_agent_keeps_filling_an_imported_catalog_that_is_written_back_as_it_was_read(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let model = ModelServer::start(|call| Play::text(&call.input.trim_start_matches("name: ").to_uppercase()));
        api.connect(&model).await;
        api.apply("{kind: agent, name: shout, model: mock/m, instructions: Shout., inputs: {name: required}}").await;
        let sent = send(api.request(Method::POST, "/catalogs/shop/imports?file=a.csv").body("id,name\na,mug\n")).await.ok();
        let path = format!("/catalogs/shop/imports/{}", sent["id"].as_str().unwrap());
        api.until(&path, |import| import["state"] == "ready").await;
        api.post(&format!("{path}/commit"), json!({})).await.ok();
        api.until(&path, |import| import["state"] == "done").await;
        api.put("/catalogs/shop/fields/loud", json!({"agent": "shout", "recalculate": true})).await.ok();
        let shows = async |id: &str, text: &'static str| {
            let has = |item: &Value| item["values"].as_object().unwrap().values().any(|value| value == text);
            api.until(&format!("{ITEMS}/{id}"), has).await
        };
        shows("a", "MUG").await;

        let mut read = items(&api).await[0].clone();
        read["name"] = "jug".into();
        write(&api, Method::PUT, "", json!([read, {"id": "b", "name": "cap"}])).await.ok();
        shows("a", "JUG").await;
        shows("b", "CAP").await;
        api.stop().await;
    }
}
