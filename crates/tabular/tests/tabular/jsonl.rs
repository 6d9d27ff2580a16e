//! JSON Lines.

use errand_tabular::{Format, Kind};
use serde_json::json;

use crate::{read, refusal};

#[test]
fn values_key_order_and_absent_keys_are_kept() {
    let text = r#"{"id":123456789012345678901234567890,"c":1.10,"":" "}
{"id":2,"b":{"z": [1e400], "a":null},"c":null}
{"c":"x","b":"\ud83d","":true,"id":3}
{}
"#;
    let table = read("a.jsonl", text);
    assert_eq!(String::from_utf8(table.copy(Format::Jsonl)).unwrap(), text);
    assert_eq!(table.values()[0][0], "123456789012345678901234567890");
    assert!(table.enriched(&[json!({"k": [1]})]).contains(r#""":" ","new":{"k":[1]}}"#));
}

#[test]
fn json_keeps_its_own_types() {
    let table = read("a.jsonl", "{\"s\":\"12\",\"n\":1,\"mix\":1}\n\n{\"n\":2.5,\"mix\":\"a\",\"list\":[1]}");
    let kinds: Vec<_> = table.layout.columns.iter().map(|column| column.kind).collect();
    assert_eq!(kinds, [Kind::String, Kind::Number, Kind::Json, Kind::Json]);
    assert_eq!(table.values(), json!([["12", 1, 1, null], [null, 2.5, "a", [1]]]));
}

#[test]
fn a_bad_line_is_named() {
    assert!(refusal("a.jsonl", "{\"a\":1}\n{\"a\":\n").contains("line 2"));
    assert!(refusal("a.json", "[{\"a\":1}]").contains("jq -c '.[]'"));
    assert!(refusal("a.jsonl", "{\"a\":1,\"a\":2}").contains("\"a\" appears twice"));
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(refusal("a.jsonl", deep).contains("nested more than 64"));
}
