//! The text form and the document form.

use errand_filter::{Condition, Filter, Op};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::parse;

#[test]
fn text_reads_as_people_type_it() {
    for (typed, meant) in [
        (r#"Status = active AND "Variant Price">10"#, r#"Status = active and "Variant Price" > 10"#),
        ("Title Is Not Blank", "Title is not blank"),
        ("Body (HTML) contains wool", r#""Body (HTML)" contains wool"#),
        ("(Body (HTML) is empty)||a==1&&b<>2", r#""Body (HTML)" is blank or (a = 1 and b != 2)"#),
        ("Price before tax >= 5", r#""Price before tax" >= 5"#),
        ("Is in stock = true", r#""Is in stock" = true"#),
        ("Made in is Italy", r#""Made in" = Italy"#),
        ("Status is in progress", r#"Status = "in progress""#),
        ("Status is not in [a, 'b c']", r#"Status not in (a, "b c")"#),
        ("size in S, M and a in b", "size in (S, M) and a in (b)"),
        ("Title is blank slate", r#"Title = "blank slate""#),
        ("Title contains all wool", r#"Title contains "all wool""#),
        ("state = OR or state in (OR, WA)", r#"state = "OR" or state in ("OR", WA)"#),
        ("Vendor = Levi's", r#"Vendor = "Levi's""#),
        ("Vendor = “Black and White”", r#"Vendor = "Black and White""#),
        ("notes starts_with a and order not_equals 1", "notes starts with a and order != 1"),
        ("a = null or b != \"\"", "a is blank or b is not blank"),
        ("!(context.verdict.sentiment = negative)", "not context.verdict.sentiment = negative"),
        ("{field: zip, op: equals, value: 01234}", "zip = 01234"),
        ("{field: country, op: in, value: [no, se]}", "country in (no, se)"),
        (r#"{"any": ["a = 1", {"not": {"field": "b", "op": "is_blank"}}]}"#, "a = 1 or not b is blank"),
    ] {
        assert_eq!(parse(typed).to_string(), meant);
    }
}

#[test]
fn errors_give_the_place_and_an_example() {
    for (typed, position, words) in [
        ("", 1, "status = active"),
        ("status", 1, "status = active"),
        ("é = 1 and", 10, "expected a field"),
        ("a =", 4, "expected a value"),
        ("a = 1 b = 2", 9, "join conditions"),
        ("colour = black and white", 20, "needs quotes"),
        ("(a = 1", 7, "expected `)`"),
        ("a = 1)", 6, "or the end"),
        ("a = \"b", 5, "never closed"),
        ("a in (1, 2", 11, "expected a list"),
        ("price > 10,5", 9, "1234.5"),
        ("day before 01/02/2024", 12, "2024-01-31"),
        ("a matches \"(\"", 11, "unclosed group"),
    ] {
        let error = typed.parse::<Filter>().unwrap_err();
        assert!(error.position == Some(position) && error.message.contains(words), "{typed}: {error}");
    }
}

#[test]
fn documents_of_the_wrong_shape_are_refused() {
    for (document, words) in [
        (json!({"field": "a", "op": "equals", "vaule": 1}), "unknown field `vaule`"),
        (json!({"field": "a", "op": "equal", "value": 1}), "not_equals"),
        (json!({"field": "a", "op": "equals"}), "is blank"),
        (json!({"field": "a", "op": "equals", "value": [1]}), "use in"),
        (json!({"field": "a", "op": "is_blank", "value": false}), "no value"),
        (json!({"all": ["a = 1"], "any": ["a = 1"]}), "exactly one"),
        (json!({"all": []}), "at least one"),
    ] {
        let error = serde_json::from_value::<Filter>(document).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn nesting_and_size_are_bounded() {
    for text in [
        "(".repeat(100_000),
        "not ".repeat(50_000),
        format!("{}'a = 1'{}", "{not: ".repeat(20), "}".repeat(20)),
        vec!["a = 1"; 1000].join(" or "),
        r"a matches (\w{1000}){1000}".to_owned(),
    ] {
        let error = text.parse::<Filter>().unwrap_err().to_string();
        assert!(error.contains("limit"), "{error}");
    }
    assert!("{not: ".repeat(20_000).parse::<Filter>().is_err());
    assert!(r#"{"not":"#.repeat(20_000).parse::<Filter>().is_err());
}

#[test]
fn fields_are_listed_once_in_order() {
    assert_eq!(parse("b = 1 and not (Unit Price > 2 or b = 3)").fields(), ["b", "Unit Price"]);
}

#[test]
fn the_schema_names_every_shape_and_operator() {
    let schema = schemars::schema_for!(Filter).to_value();
    assert_eq!(schema["oneOf"].as_array().unwrap().len(), 5);
    assert!(schema["$defs"]["FilterOp"]["enum"].as_array().unwrap().contains(&json!("not_equals")));
}

fn words(rng: &mut Rng) -> String {
    const PIECES: [&str; 28] = [
        "a", "é", " ", "and", "or", "not", "in", "is", "any", "all", "null", "blank", "true", "\"", "'", "(",
        ")", ",", "=", "!", "<", "\\", "0", "1.5", "_", "{", "today", "\n",
    ];
    (0..rng.usize(1..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

fn value(rng: &mut Rng) -> Value {
    match rng.u8(..8) {
        0 => Value::Null,
        1 => rng.i64(..).into(),
        2 => (rng.f64() * 10f64.powi(rng.i32(-30..30))).into(),
        3 => rng.bool().into(),
        4 => (0..rng.usize(1..4)).map(|_| value(rng)).collect(),
        5 => "3 days".into(),
        _ => words(rng).into(),
    }
}

fn filter(rng: &mut Rng, ops: &[Op], depth: u8) -> Filter {
    let parts = |rng: &mut Rng| (0..rng.usize(1..5)).map(|_| filter(rng, ops, depth - 1)).collect();
    match rng.u8(..if depth == 0 { 1 } else { 6 }) {
        3 => Filter::All(parts(rng)),
        4 => Filter::Any(parts(rng)),
        5 => Filter::Not(Box::new(filter(rng, ops, depth - 1))),
        _ => loop {
            if let Ok(condition) = Condition::new(words(rng), ops[rng.usize(..ops.len())], value(rng)) {
                break Filter::Condition(condition);
            }
        },
    }
}

#[test]
fn any_filter_survives_both_forms() {
    let ops: Vec<Op> = serde_json::from_value(schemars::schema_for!(Op).to_value()["enum"].take()).unwrap();
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let filter = filter(&mut rng, &ops, 3);
        assert_eq!(parse(&filter.to_string()), filter, "{filter}");
        assert_eq!(serde_json::from_value::<Filter>(json!(filter)).unwrap(), filter);
    }
}

#[test]
fn any_text_is_an_error_or_a_filter_that_prints_back() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let text = (0..rng.usize(1..6)).map(|_| words(&mut rng)).collect::<Vec<_>>().join(" ");
        if let Ok(filter) = text.parse::<Filter>() {
            assert_eq!(parse(&filter.to_string()), filter, "{text}");
        }
    }
}
