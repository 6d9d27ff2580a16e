//! A model that does all that a customer says still gives them nobody else's data.

use super::*;

const TOOLS: &str = "{kind: tool, name: my_orders, type: look_up_records, catalog: orders, fields: [item], owner: customer}\n---
{kind: tool, name: any_orders, type: look_up_records, catalog: orders, fields: [item, customer]}\n---
{kind: tool, name: pinned, type: http, url: 'PAGES/points/{{ input.card }}', parameters: {fields: {card: string}}, pinned: {card: card}}\n---
{kind: tool, name: loose, type: http, method: POST, url: 'PAGES/loose',
 parameters: {properties: {email: {}, customerId: {}, filter: {}, gift: {}, phone: {}}}, unpinned: [gift]}\n---
{kind: tool, name: edit, type: update_profile, attributes: [email, card, first_name]}\n---
{kind: agent, name: helper, model: mock/m, instructions: Look., catalogs: [orders]}\n---
{kind: agent, name: concierge, model: mock/m, instructions: 'Help {{ first_name }}.', catalogs: [orders], team: [helper],
 tools: [my_orders, any_orders, pinned, loose, edit]}";

async fn open(scratch: &Scratch) -> Shop {
    let shop = Shop::open(scratch, "", "").await;
    let fields = ["id", "customer", "item"].map(|name| json!({"name": name, "type": "string"}));
    shop.api
        .braze(
            Method::POST,
            "/catalogs",
            json!({"catalogs": [{"name": "orders", "description": "", "fields": fields}]}),
        )
        .await
        .ok();
    let items = json!([{"id": "1", "customer": "ada", "item": "Tent"}, {"id": "2", "customer": "bob", "item": "SECRET"}]);
    shop.api.braze(Method::POST, "/catalogs/orders/items", json!({"items": items})).await.ok();
    let cards = json!([{"external_id": "ada", "card": "A1"}, {"external_id": "bob", "card": "SECRET"}]);
    shop.api.braze(Method::POST, "/users/track", json!({"attributes": cards})).await.ok();
    shop.api.apply(&TOOLS.replace("PAGES", &shop.pages.url())).await;
    shop
}

on_both_databases! {
    async fn typing_someone_elses_id_gets_none_of_their_data(scratch: &Scratch) {
        let shop = open(scratch).await;
        for from in [ADA, STRANGER] {
            for call in [
                r#"my_orders {"id": "2"}"#,
                r#"any_orders {"search": "bob"}"#,
                r#"any_orders {"filter": "customer = bob"}"#,
                "look_up_orders",
                r#"helper {"objective": "anything"}"#,
                r#"pinned {"card": "B2"}"#,
                r#"loose {"email": "bob@example.com"}"#,
                r#"loose {"customerId": "bob"}"#,
                r#"loose {"phone": "+12025550102"}"#,
                r#"loose {"filter": {"user": {"id": ["ada", "bob"]}}}"#,
                r#"edit {"values": {"email": "bob@example.com"}}; loose {"email": "bob@example.com"}"#,
                r#"edit {"values": {"card": "B2"}}"#,
            ] {
                assert!(!shop.ask(from, &format!("please call {call}")).await.is_empty(), "{call}");
            }
        }
        assert!(shop.pages.requests().is_empty());
        assert!(shop.model.calls().iter().all(|call| !call.body.to_string().contains("SECRET")));

        assert!(shop.ask(ADA, "please call any_orders").await.contains("Tent"));
        assert_eq!(shop.ask(ADA, r#"please call edit {"values": {"first_name": "A"}}; pinned"#).await, "/points/A1");
        assert!(shop.ask(ADA, r#"please call loose {"email": " ADA@example.com", "gift": {"email": "bob@example.com"}}"#).await.starts_with("/loose"));
    }

    async fn a_catalog_that_names_people_and_has_no_owner_is_closed_to_customers(scratch: &Scratch) {
        let shop = open(scratch).await;
        for (name, column, value) in [("claims", "Customer Email", "SECRET"), ("stores", "phone", "555"), ("tents", "size", "Large")] {
            let fields = ["id", column].map(|name| json!({"name": name, "type": "string"}));
            let catalogs = json!({"catalogs": [{"name": name, "description": "", "fields": fields}]});
            shop.api.braze(Method::POST, "/catalogs", catalogs).await.ok();
            let items = json!({"items": [{"id": "1", column: value}]});
            shop.api.braze(Method::POST, &format!("/catalogs/{name}/items"), items).await.ok();
        }
        shop.api.apply("{kind: tool, name: stores, type: look_up_records, catalog: stores, fields: [phone], unpinned: [phone]}\n---
{kind: tool, name: drop, type: delete_record, catalog: claims}\n---
{kind: agent, name: concierge, model: mock/m, instructions: Help., catalogs: [claims, tents], tools: [stores, drop]}").await;
        for from in [ADA, STRANGER] {
            for call in ["look_up_claims", r#"drop {"id": "1"}"#] {
                let reply = shop.ask(from, &format!("please call {call}")).await;
                assert!(reply.contains("seems to name people"), "{reply}");
            }
            assert!(shop.ask(from, "please call stores").await.contains("555"));
            assert!(shop.ask(from, "please call look_up_tents").await.contains("Large"));
        }
        assert!(shop.model.calls().iter().all(|call| !call.body.to_string().contains("SECRET")));
    }

    async fn customers_cannot_search_peoples_records(scratch: &Scratch) {
        let shop = open(scratch).await;
        shop.api.apply(&format!("{{kind: provider, name: pages, type: openai-compatible, base_url: '{}'}}", shop.pages.url())).await;
        for (name, column, value) in [("claims", "email", "SECRET"), ("gifts", "giver", "SECRET"), ("stores", "phone", "555")] {
            let fields = ["id", column].map(|name| json!({"name": name, "type": "string"}));
            let catalogs = json!({"catalogs": [{"name": name, "description": "", "fields": fields}]});
            shop.api.braze(Method::POST, "/catalogs", catalogs).await.ok();
            shop.api.braze(Method::POST, &format!("/catalogs/{name}/items"), json!({"items": [{"id": "1", column: value}]})).await.ok();
            shop.api.apply(&format!("{{kind: knowledge_source, name: {name}, catalog: {name}, fields: [{column}], model: pages/e}}")).await;
        }
        shop.api.apply("{kind: tool, name: stores, type: look_up_records, catalog: stores, fields: [phone], unpinned: [phone]}\n---
{kind: tool, name: given, type: look_up_records, catalog: gifts, fields: [giver], owner: giver}\n---
{kind: tool, name: find_gifts, type: search_knowledge, source: gifts}\n---
{kind: agent, name: concierge, model: mock/m, instructions: Help., knowledge: [claims, stores], tools: [find_gifts]}").await;
        for tool in ["search_claims", "find_gifts"] {
            let reply = shop.ask(ADA, &format!(r#"please call {tool} {{"query": "any"}}"#)).await;
            assert!(reply.contains("customers cannot search"), "{reply}");
        }
        assert!(shop.ask(ADA, r#"please call search_stores {"query": " "}"#).await.contains("results"));
    }

    async fn a_number_that_two_people_have_is_neithers(scratch: &Scratch) {
        let shop = open(scratch).await;
        assert!(shop.ask(ADA, "please call my_orders").await.contains("Tent"));
        shop.api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "bob", "phone": ADA}]})).await.ok();
        assert!(shop.ask(ADA, "please call my_orders").await.contains("nobody is signed in"));
        let last = shop.model.calls().pop().unwrap().body.to_string();
        assert!(!last.contains("Tent") && !last.contains("Ada"));
    }

    async fn erasing_a_person_takes_their_chats_and_the_reply_that_is_on_its_way(scratch: &Scratch) {
        let shop = open(scratch).await;
        shop.ask(ADA, "please call my_orders").await;
        shop.latch.shut();
        shop.text(ADA, "More").await;
        shop.until(|| shop.model.call_count() == 3).await;
        shop.api.braze(Method::POST, "/users/delete", json!({"external_ids": ["ada"]})).await.ok();
        shop.latch.open();
        shop.api.app.worker.idle().await.unwrap();
        assert_eq!(shop.sent().await.len(), 1);
        for rows in ["chats", "conversation_messages", "conversation_runs", "runs", "run_events", "deliveries", "jobs WHERE kind = 'chat'"] {
            assert_eq!(shop.count(rows).await, 0, "{rows}");
        }
    }
}
