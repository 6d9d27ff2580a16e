//! Tools on catalogs, profiles and other agents.

use errand_access::Scope;
use errand_testkit::{ModelServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{assert_fails, attempt, call, fault, relaying};
use crate::harness::{Api, send};

const ORDERS: &str = "id,customer,item,total,state,margin
A1,ada,Blue mug,12,open,secret-3
A2,ada,Red teapot,40,shipped,secret-9
B1,ADA,Blue plate,8,open,secret-1
";

/// With the catalog `orders`, and the profile id of `ada`.
async fn shop(scratch: &Scratch) -> (Api, Value) {
    let api = Api::start(scratch).await;
    let sent =
        send(api.request(Method::POST, "/catalogs/orders/imports?file=orders.csv").body(ORDERS)).await.ok();
    let path = format!("/catalogs/orders/imports/{}", sent["id"].as_str().unwrap());
    api.until(&path, |import| import["state"] != "reading").await;
    api.post(&format!("{path}/commit"), json!({})).await.ok();
    api.until(&path, |import| import["state"] == "done").await;
    api.record(
        json!({"attributes": [{"external_id": "ada", "first_name": "Ada", "tier": "gold", "pin": 1234}]}),
    )
    .await;
    let ada = api.get("/profiles").await.ok()["items"][0]["id"].clone();
    (api, ada)
}

fn ids(found: &Value) -> Vec<&str> {
    found["records"]
        .as_array()
        .unwrap_or_else(|| panic!("{found}"))
        .iter()
        .map(|record| record["id"].as_str().unwrap())
        .collect()
}

on_both_databases! {
    async fn a_look_up_neither_shows_nor_matches_other_fields(scratch: &Scratch) {
        let (api, _) = shop(scratch).await;
        api.apply("{kind: tool, name: find, type: look_up_records, catalog: orders, fields: [Item, total], limit: 2}").await;
        let find = async |arguments| call(&api, "find", arguments).await;

        assert_eq!(find(json!({"id": "A1"})).await, json!({"total": 1, "records": [{"id": "A1", "item": "Blue mug", "total": 12}]}));
        assert_eq!(ids(&find(json!({"search": "BLUE", "filter": "total < 10", "id": ""})).await), ["B1"]);
        let dearest = find(json!({"sort": "total", "descending": true})).await;
        assert_eq!((ids(&dearest), &dearest["total"]), (vec!["A2", "A1"], &json!(3)));
        assert_eq!(find(json!({"search": "secret"})).await["total"], 0);
        assert_fails(&find(json!({"filter": "margin contains 9"})).await, "no field \"margin\"");
        api.post("/tools/find/try", json!({"arguments": {"sort": "margin"}})).await.refused(422);

        for (fields, expected) in [
            ("type: look_up_records, fields: [colour]", "no column \"colour\""),
            ("type: update_record, fields: [id]", "cannot change"),
            ("type: create_record, fields: [item]", "a new one needs it"),
            ("type: update_record, fields: [customer], owner: customer", "no model may set"),
        ] {
            assert!(fault(&api, &format!("catalog: orders, {fields}")).await.contains(expected), "{fields}");
        }
        api.stop().await;
    }

    async fn record_tools_reach_only_the_subjects_own_records_that_pass(scratch: &Scratch) {
        let (api, ada) = shop(scratch).await;
        api.apply("
{kind: tool, name: mine, type: look_up_records, catalog: orders, fields: [item], owner: customer}
---
{kind: tool, name: order, type: create_record, catalog: orders, fields: [id, item], owner: customer}
---
{kind: tool, name: amend, type: update_record, catalog: orders, fields: [item], owner: customer, where: state = open}
---
{kind: tool, name: cancel, type: delete_record, catalog: orders, owner: customer, where: state != shipped}").await;
        let as_ada = async |tool, arguments: Value| attempt(&api, tool, json!({"arguments": arguments, "profile": ada})).await;
        let amend = async |id: &str| as_ada("amend", json!({"id": id, "values": {"item": "Green mug"}})).await;

        assert_fails(&call(&api, "mine", json!({})).await, "it has no profile");
        assert_eq!(amend("A1").await, json!({"id": "A1", "item": "Green mug"}));
        for id in ["A2", "B1", "Z9"] {
            assert_fails(&amend(id).await, "there is no record");
            assert_fails(&as_ada("cancel", json!({"id": id})).await, "there is no record");
        }
        api.post("/tools/amend/try", json!({"arguments": {"id": "A1", "values": {"total": 0}}, "profile": ada})).await.refused(422);

        let order = json!({"values": {"id": "A3", "item": "Spoon"}});
        assert_eq!(as_ada("order", order.clone()).await, json!({"id": "A3", "item": "Spoon"}));
        assert_fails(&as_ada("order", order).await, "already has an item");
        assert_eq!(as_ada("cancel", json!({"id": "A1"})).await, json!({"deleted": "A1"}));
        assert_eq!(ids(&as_ada("mine", json!({})).await), ["A2", "A3"]);
        assert_eq!(api.get("/catalogs/orders/items/B1").await.ok()["values"]["item"], "Blue plate");
        api.stop().await;
    }

    async fn profile_tools_act_on_the_subject_within_their_attributes(scratch: &Scratch) {
        let (api, ada) = shop(scratch).await;
        api.apply("
{kind: tool, name: who, type: get_profile, attributes: [first_name, tier, size]}
---
{kind: tool, name: note, type: update_profile, attributes: [size, email]}
---
{kind: tool, name: log, type: log_event, event: complained, parameters: {fields: {about: string}}}").await;
        let trial = |arguments: Value| json!({"arguments": arguments, "profile": ada});

        assert_eq!(attempt(&api, "note", trial(json!({"values": {"size": 38}}))).await, "Done.");
        assert_fails(&attempt(&api, "note", trial(json!({"values": {"size": 40, "email": "none"}}))).await, "email");
        for refused in [json!({"values": {"tier": "x"}}), json!({"values": {"size": {"inc": 1}}}), json!({"values": {}, "external_id": "b"})] {
            api.post("/tools/note/try", trial(refused)).await.refused(422);
        }
        assert_eq!(attempt(&api, "who", trial(json!({}))).await, json!({"first_name": "Ada", "tier": "gold", "size": 38}));
        assert_eq!(attempt(&api, "log", trial(json!({"about": "a mug"}))).await, "Done.");
        let event = &api.get(&format!("/profiles/{}/timeline", ada.as_str().unwrap())).await.ok()["items"][0];
        assert_eq!((&event["name"], &event["properties"]), (&json!("complained"), &json!({"about": "a mug"})));

        let key = api.key_with(&[Scope::DefinitionsWrite, Scope::RunsStart]).await;
        let without_people = api.bare(Method::POST, "/tools/who/try").bearer_auth(key).json(&trial(json!({})));
        assert!(send(without_people).await.refused(403).contains("people:read"));
        api.stop().await;
    }

    async fn an_attached_catalog_is_a_look_up_within_the_callers_rights(scratch: &Scratch) {
        let ((api, _), model) = (shop(scratch).await, relaying("look_up_orders", json!({"search": "teapot"})));
        api.connect(&model).await;
        api.apply("{kind: agent, name: clerk, model: mock/m, instructions: Help., catalogs: [orders]}").await;
        let invoke = async |key: &str| {
            let request = api.bare(Method::POST, "/agents/clerk/invoke").bearer_auth(key).json(&json!({"input": {"text": "?"}}));
            send(request).await.ok()["output"].as_str().unwrap().to_owned()
        };
        assert_eq!(ids(&serde_json::from_str(&invoke(&api.key).await).unwrap()), ["A2"]);
        assert!(invoke(&api.key_with(&[Scope::RunsStart]).await).await.contains("catalogs:read"));
        api.stop().await;
    }

    async fn an_agent_tool_runs_that_agent(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let model = ModelServer::start(|call| match call.tool_results.last() {
            Some(result) => Play::text(result),
            None if call.instructions.starts_with("Shout") => Play::text(&call.input.to_uppercase()),
            None => Play::tool_call("louder", json!({"text": "hello"})),
        });
        api.connect(&model).await;
        api.apply("
{kind: agent, name: shout, model: mock/m, instructions: Shout., inputs: {text: required}}
---
{kind: tool, name: louder, type: agent, agent: shout}
---
{kind: agent, name: clerk, model: mock/m, instructions: Help., tools: [louder]}").await;
        let run = api.post("/agents/clerk/invoke", json!({"input": {"text": "?"}})).await.ok();
        assert!(run["output"].as_str().is_some_and(|output| output.contains("HELLO")), "{run:#}");
        api.stop().await;
    }
}
