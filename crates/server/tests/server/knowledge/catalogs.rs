use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use errand_catalogs::changes;
use errand_store::Clock;
use errand_testkit::{Latch, ModelServer, Play, database::Scratch, on_both_databases};
use jiff::Timestamp;
use serde_json::json;

use super::Library;
use crate::harness::Api;

const FAQ: &str = "id,question,answer,views,status,note
a,Can I return an item?,Yes: within 30 days.,10,live,SECRET
b,When do you ship?,On weekdays.,200,live,SECRET
c,How do I wash the RJ-4 jacket?,At 30 degrees.,30,live,SECRET
d,Do refunds take long?,DRAFT,0,draft,SECRET
";
const SOURCE: &str = "{kind: knowledge_source, name: help, catalog: faq, fields: [question, answer], details: [views], where: status = live}";

async fn with_faq(scratch: &Scratch) -> Library {
    let library = Library::start(scratch).await;
    library.import(FAQ, json!({})).await;
    library.apply(SOURCE).await;
    library.in_state("ready").await;
    library
}

on_both_databases! {
    async fn it_finds_by_meaning_and_words_and_gives_only_what_is_permitted(scratch: &Scratch) {
        let library = with_faq(scratch).await;
        let found = library.search(json!({"query": "money back", "limit": 1})).await;
        let fields = json!({"question": "Can I return an item?", "answer": "Yes: within 30 days.", "views": 10});
        let hit = json!({"source": "help", "id": "a", "title": "Can I return an item?", "score": 0.75, "fields": fields});
        assert_eq!(found, json!({"results": [hit]}));
        assert_eq!(library.best("rj4").await, "c");
        assert_eq!(library.ids(json!({"query": "parcel", "where": "Views < 100"})).await, ["a", "c"]);
        assert!(library.ids(json!({"query": " "})).await.is_empty());
        assert!(!library.embedded().iter().any(|text| text.contains("SECRET") || text.contains("DRAFT")));

        for (search, cause) in [
            (json!({"query": "x", "where": "note = SECRET"}), "its fields are: question, answer, views"),
            (json!({"query": "x", "limit": 0}), "from 1 to 100"),
            (json!({"query": "x".repeat(10_001)}), "at most 10000 bytes"),
        ] {
            assert!(library.post("/knowledge/help/search", search).await.refused(422).contains(cause));
        }
        for (yaml, cause) in [
            (SOURCE.replace("answer", "anwser"), "the columns are: id, question"),
            (SOURCE.replace("views", "Answer"), "named twice"),
            (SOURCE.replace("faq", "fqa"), "unknown catalog"),
            (SOURCE.replace("catalog: faq,", ""), "name the catalog"),
        ] {
            assert!(library.post("/definitions/apply", json!({"yaml": yaml})).await.refused(422).contains(cause));
        }
    }

    async fn it_follows_every_change_and_embeds_only_what_changed(scratch: &Scratch) {
        let library = with_faq(scratch).await;
        let edit = async |id: &str, values| library.patch(&format!("/catalogs/faq/items/{id}"), json!({"values": values})).await.ok();
        edit("d", json!({"status": "live", "answer": "A fortnight."})).await;
        assert_eq!(library.best("fortnight").await, "d");
        edit("b", json!({"views": 7})).await;
        assert_eq!(library.ids(json!({"query": "x", "where": "views = 7"})).await, ["b"]);
        library.delete("/catalogs/faq/items/a").await.ok();
        assert_eq!(library.ids(json!({"query": "Can I return an item?"})).await, ["d", "c", "b"]);
        library.post("/catalogs/faq/items", json!({"values": {"id": "e", "question": "Gift cards?", "status": "live"}})).await.ok();
        assert_eq!(library.best("gift").await, "e");
        library.import("id,answer\nb,On weekdays.\nc,By hand.", json!({})).await;
        assert_eq!(library.ids(json!({"query": "x", "where": "answer contains hand"})).await, ["c"]);
        assert_eq!(library.in_state("ready").await["items"], 4);

        let mut conn = library.app.db().reader().acquire().await.unwrap();
        let log = changes::after(&mut conn, "faq", 0, 100).await.unwrap();
        drop(conn);
        let log = log.iter().filter(|change| !change.reshaped);
        let log: Vec<Vec<_>> = log.map(|change| change.places().map(|place| (place, change.is_new(place))).collect()).collect();
        let old = |place| vec![(place, false)];
        assert_eq!(log, [(1..=4).map(|place| (place, true)).collect(), old(4), old(2), old(1), vec![(5, true)], old(3)]);

        // Another node, or this one after a restart, has the vectors already.
        let other = Api::start(scratch).await;
        assert_eq!(other.post("/knowledge/help/search", json!({"query": "parcel"})).await.ok()["results"][0]["id"], "b");
        let times = || library.embedded().iter().filter(|text| *text == "When do you ship?").count();
        assert_eq!(times(), 1);
        other.stop().await;
        library.post("/knowledge/help/rebuild", json!({})).await.ok();
        library.in_state("ready").await;
        assert_eq!(times(), 2);

        library.import("id,question,views,status\nb,Hello,1,live", json!({"replace": true})).await;
        let error = library.in_state("failed").await["error"].to_string();
        assert!(error.contains("no longer fits its catalog") && error.contains("answer"), "{error}");
        library.post("/knowledge/help/search", json!({"query": "x"})).await.refused(422);
    }

    async fn without_its_model_it_says_so_and_matches_words(scratch: &Scratch) {
        let library = with_faq(scratch).await;
        library.is_down.store(true, SeqCst);
        library.patch("/catalogs/faq/items/b", json!({"values": {"answer": "On Mondays."}})).await.ok();
        let source = library.in_state("failed").await;
        assert_eq!((&source["embedded"], &source["items"]), (&json!(2), &json!(3)));
        assert!(source["error"].as_str().unwrap().contains("cannot embed with vectors/m: HTTP 500"));
        let found = library.search(json!({"query": "monday"})).await;
        assert_eq!(found["results"][0]["id"], "b");
        assert!(found["warning"].as_str().unwrap().starts_with("only words were matched"));

        library.is_down.store(false, SeqCst);
        let found = library.search(json!({"query": "parcel"})).await;
        assert_eq!((&found["results"][0]["id"], found.get("warning")), (&json!("b"), None));
    }

    async fn what_an_agent_field_writes_is_found(scratch: &Scratch) {
        let library = with_faq(scratch).await;
        let latch = Latch::default();
        let held = latch.clone();
        let model = ModelServer::start(move |call| {
            Play::text(if call.input.contains("wash") { "laundry" } else { "orders" }).behind(&held)
        });
        library.connect(&model).await;
        library.apply("{kind: agent, name: topic, model: mock/m, instructions: Name it., inputs: {question: required}}").await;
        library.apply("{kind: catalog, name: faq, fields: {topic: {agent: topic, recalculate: true}}}").await;
        let catalog = library.get("/catalogs/faq").await.ok();
        let column = catalog["fields"][0]["columns"][0].as_str().unwrap();
        library.apply(&SOURCE.replace("answer", column)).await;
        library.until("/catalogs/faq/items/c", |item| item["values"][column] == "laundry").await;
        assert_eq!(library.best("laundry").await, "c");

        latch.shut();
        library.patch("/catalogs/faq/items/a", json!({"values": {"question": "Will it wash?"}})).await.ok();
        let laundry = json!({"query": "x", "where": format!("{column} = laundry")});
        assert_eq!(library.ids(laundry.clone()).await, ["c"]);
        latch.open();
        library.until("/catalogs/faq/items/a", |item| item["values"][column] == "laundry").await;
        assert_eq!(library.ids(laundry).await, ["a", "c"]);
    }

    async fn rows_leave_it_as_time_passes_and_old_vectors_go(scratch: &Scratch) {
        let (days, day) = (Arc::new(AtomicU32::new(0)), Duration::from_secs(24 * 3600));
        let passed = days.clone();
        let library = Library::start_with(scratch, Clock::new(move || Timestamp::now() + passed.load(SeqCst) * day)).await;
        let db = library.app.db();
        let tomorrow = (db.clock.now() + day).strftime("%F");
        library.import(&format!("id,offer,ends\na,Free shipping,{tomorrow}\nb,Easy returns,2999-01-01"), json!({})).await;
        let source = "{kind: knowledge_source, name: help, catalog: faq, fields: [offer], where: ends >= today}";
        library.apply(source).await;
        assert_eq!(library.ids(json!({"query": "parcel"})).await, ["a", "b"]);
        library.apply(&source.replace("[offer]", "[offer, id]")).await;
        assert_eq!(library.ids(json!({"query": "parcel"})).await, ["a", "b"]);
        library.in_state("ready").await;

        days.store(3, SeqCst);
        assert_eq!(library.ids(json!({"query": "parcel"})).await, ["b"]);
        errand_knowledge::tidy(db).await.unwrap();
        let kept = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM embeddings").fetch_one(db.reader()).await;
        assert_eq!(kept.unwrap(), 1);
    }

    async fn an_agent_searches_it(scratch: &Scratch) {
        let library = with_faq(scratch).await;
        let model = ModelServer::start(|call| match call.number {
            0 => Play::tool_call("search_help", json!({"query": "parcel", "where": "views > 100"})),
            _ => Play::text("On weekdays."),
        });
        library.connect(&model).await;
        library.apply("{kind: agent, name: helper, model: mock/m, instructions: Help., knowledge: [help]}").await;
        let run = library.post("/agents/helper/invoke", json!({"input": {"text": "Where is it?"}})).await.ok();
        assert_eq!(run["output"], "On weekdays.", "{run}");
        let sent = model.calls()[1].body.to_string();
        assert!(sent.contains("When do you ship?") && !sent.contains("Can I return") && !sent.contains("SECRET"), "{sent}");

        library.apply("{kind: tool, name: ask, type: search_knowledge, source: help}").await;
        let tried = library.post("/tools/ask/try", json!({"arguments": {"query": "parcel"}})).await.ok();
        assert!(tried["result"].to_string().contains("When do you ship?"), "{tried}");
    }
}
