use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::Library;
use crate::harness::{Answer, send};

/// Printed by Chromium from two pages of HTML.
const PDF: &[u8] = include_bytes!("care.pdf");

async fn add(library: &Library, name: &str, file: impl Into<Vec<u8>>) -> Answer {
    send(library.request(Method::POST, &format!("/knowledge/help/documents?file={name}")).body(file.into()))
        .await
}

on_both_databases! {
    async fn documents_are_added_cited_replaced_and_deleted(scratch: &Scratch) {
        let library = Library::start(scratch).await;
        library.apply("{kind: knowledge_source, name: help}").await;
        assert!(library.ids(json!({"query": "anything"})).await.is_empty());
        let policy = "# Policy\n\n## Shipping\n\nIn two days.\n\n## Returns\n\nWithin 30 days.";
        assert_eq!(add(&library, "policy.md", policy).await.ok()["passages"], 2);
        add(&library, "care.pdf", PDF).await.ok();
        add(&library, "about.html", "<h1>About</h1><p>Founded in <b>1987</b>.</p>").await.ok();

        let hit = library.search(json!({"query": "money back"})).await["results"][0].take();
        assert_eq!(hit["id"], "policy.md#2");
        assert_eq!(hit["fields"], json!({"heading": "Policy › Returns", "text": "Within 30 days.", "document": "policy.md"}));
        let hit = library.search(json!({"query": "clean"})).await["results"][0].take();
        let text = "Wash the waterproof fleece at 30 °C,\nand dry it flat in a café.";
        assert_eq!(hit["fields"], json!({"text": text, "document": "care.pdf", "page": 2}));
        assert_eq!(library.ids(json!({"query": "clean", "where": "document = about.html"})).await, ["about.html#1"]);

        for (name, file, cause) in [
            ("policy.md", b"\xff\xfa".to_vec(), "cannot read policy.md: it is not UTF-8"),
            ("care.pdf", PDF[..200].to_vec(), "cannot read care.pdf"),
            ("a%2Fb.md", b"x".to_vec(), "a name such as"),
        ] {
            assert!(add(&library, name, file).await.refused(422).contains(cause), "{name}");
        }
        assert_eq!(library.in_state("ready").await["items"], 5);

        add(&library, "policy.md", "No refunds.").await.ok();
        assert_eq!(library.search(json!({"query": "money back"})).await["results"][0]["fields"]["text"], "No refunds.");
        library.delete("/knowledge/help/documents/care.pdf").await.ok();
        library.delete("/knowledge/help/documents/care.pdf").await.refused(404);
        assert_eq!(library.ids(json!({"query": "founded"})).await, ["about.html#1", "policy.md#1"]);
        let documents = library.get("/knowledge/help/documents").await.ok();
        assert_eq!([&documents["items"][0]["name"], &documents["items"][1]["name"]], ["about.html", "policy.md"]);
    }
}
