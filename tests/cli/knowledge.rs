//! `errand search` and `errand knowledge`, with no server, on the real default embedding model.

use std::collections::HashSet;

use errand_testkit::{data::outside, database::Scratch, on_both_databases};

use crate::harness::{Workspace, echo, table};

const SOURCE: &str = "kind: knowledge_source\nname: help\ncatalog: faq\nfields: [question, answer]";

on_both_databases! {
    fn each_line_gets_its_results(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        workspace.write("faq.csv", "id,question,answer\n1,Can I return an item?,Within 30 days.\n2,When do you ship?,On weekdays.");
        workspace.errand(&["import", "catalog", "faq", "faq.csv"]).exits(0);
        workspace.apply(SOURCE).exits(0);
        workspace.errand(&["knowledge", "list"]).prints("behind");
        workspace.write("queries.txt", "\u{feff}delivery times\r\n\r\nrefund\r\n");
        let lines = workspace.errand(&["search", "help", "--queries", "queries.txt", "--json"]).exits(0).lines();
        assert_eq!(lines.iter().map(|line| line[0]["id"].as_str()).collect::<Vec<_>>(), [Some("2"), None, Some("1")]);
        assert!(lines[0][0]["score"].as_f64() > lines[0][1]["score"].as_f64());
        workspace.errand(&["knowledge", "list"]).prints("2/2").prints("ready");
        workspace.errand(&["search", "hlep", "refund"]).exits(1).says("defined: help");

        workspace.write("care.md", "# Washing\n\nAt 30 degrees.");
        workspace.errand(&["knowledge", "add", "help", "care.md"]).exits(1).says("takes no documents");
        workspace.apply("{kind: knowledge_source, name: guides}").exits(0);
        workspace.errand(&["knowledge", "add", "guides", "care.md"]).exits(0).says("1 passage");
        workspace.errand(&["search", "guides", "laundry"]).exits(0).prints("care.md#1  Washing");
    }
}

/// The share of queries whose first result is the item that they belong to.
fn hit_rate(items: &[[&str; 3]], queries: &[[&str; 2]]) -> f64 {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::empty(&scratch, echo);
    let mut file = csv::Writer::from_path(workspace.path("faq.csv")).unwrap();
    [["id", "question", "answer"]].iter().chain(items).for_each(|row| file.write_record(row).unwrap());
    drop(file);
    workspace.errand(&["import", "catalog", "faq", "faq.csv"]).exits(0);
    workspace.apply(SOURCE).exits(0);
    workspace.write(
        "queries.txt",
        queries.iter().map(|[_, query]| query.replace('\n', " ") + "\n").collect::<String>(),
    );
    let lines = workspace.errand(&["search", "help", "--queries", "queries.txt", "--json"]).exits(0).lines();
    assert_eq!(lines.len(), queries.len());
    lines.iter().zip(queries).filter(|(line, [id, _])| line[0]["id"] == *id).count() as f64
        / queries.len() as f64
}

#[test]
fn it_finds_products_by_another_shops_titles() {
    let Some(folder) = outside("retrieval-abt-buy") else { return };
    let [abt, buy] = ["AbtBuy_Abt.csv", "AbtBuy_Buy.csv"].map(|file| table(&folder.join(file)));
    let mut ids = HashSet::new();
    let items: Vec<_> =
        abt[1..].iter().filter(|row| ids.insert(&row[0])).map(|row| [&*row[0], &row[1], &row[2]]).collect();
    let queries: Vec<_> =
        buy[1..].iter().filter(|row| ids.contains(&row[0])).map(|row| [&*row[0], &row[1]]).collect();
    let rate = hit_rate(&items, &queries);
    assert!(rate >= 0.9, "{rate}");
}

/// Of 77 intents, each is known by one message and its name. Words alone find 37%.
#[test]
fn it_finds_questions_that_are_put_another_way() {
    let Some(folder) = outside("intent-banking77") else { return };
    let rows = table(&folder.join("test.csv"));
    let intents = rows[1..].chunk_by(|one, next| one[1] == next[1]);
    let items: Vec<_> = intents.clone().map(|rows| [&*rows[0][1], &rows[0][0], &rows[0][1]]).collect();
    let queries: Vec<_> =
        intents.flat_map(|rows| rows[1..].iter().step_by(4)).map(|row| [&*row[1], &row[0]]).collect();
    let rate = hit_rate(&items, &queries);
    assert!(rate >= 0.55, "{rate}");
}
