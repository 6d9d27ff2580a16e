//! Rewrites a schema into the one that decoding follows. The caller validates against the original.

use serde_json::{Map, Value};

/// Keywords of which llguidance takes only some uses, even when lenient.
const FRAGILE: [&str; 10] = [
    "pattern",
    "patternProperties",
    "format",
    "multipleOf",
    "minProperties",
    "maxProperties",
    "minLength",
    "maxLength",
    "exclusiveMinimum",
    "exclusiveMaximum",
];

/// Keywords through which an object may get, or need, fields that it does not list.
const OPENING: [&str; 11] = [
    "additionalProperties",
    "patternProperties",
    "minProperties",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "if",
    "allOf",
    "anyOf",
    "oneOf",
    "$ref",
];

/// Forbids unlisted fields where the schema is silent on them, or a small model invents them without end.
pub fn closed(mut schema: Value) -> Value {
    visit(&mut schema, &mut |node| {
        let Some(listed) = node.get("properties").and_then(Value::as_object) else { return };
        let mut required = node.get("required").and_then(Value::as_array).into_iter().flatten();
        let complete = required.all(|name| name.as_str().is_some_and(|name| listed.contains_key(name)));
        if complete && !OPENING.iter().any(|keyword| node.contains_key(*keyword)) {
            node.insert("additionalProperties".to_owned(), Value::Bool(false));
        }
    });
    schema
}

/// Drops what llguidance may have failed on, such as a pattern that looks ahead.
pub fn loosened(mut schema: Value) -> Value {
    visit(&mut schema, &mut |node| node.retain(|keyword, _| !FRAGILE.contains(&keyword.as_str())));
    schema
}

/// Calls `change` on the schema and on each schema in it.
fn visit(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    let node = match schema {
        Value::Object(node) => node,
        Value::Array(all) => return all.iter_mut().for_each(|one| visit(one, change)),
        _ => return,
    };
    change(node);
    for (keyword, inner) in node {
        match (keyword.as_str(), inner) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|one| visit(one, change));
            }
            ("items" | "prefixItems" | "additionalProperties" | "allOf" | "anyOf" | "oneOf", inner) => {
                visit(inner, change);
            }
            _ => {}
        }
    }
}
