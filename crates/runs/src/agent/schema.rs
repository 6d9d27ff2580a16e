//! Turns an agent's `output`, with its short forms, into plain JSON Schema.

use errand_store::Problem;
use serde_json::{Map, Value, json};

/// Keywords whose value is a schema or a list of schemas.
const HOLD_SCHEMAS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema";
/// Keywords whose value maps names to schemas.
const NAME_SCHEMAS: &str = "properties patternProperties dependentSchemas $defs definitions";
const HOLD_DATA: &str = "$schema $id $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor \
    $vocabulary $comment type enum const title description default examples deprecated readOnly writeOnly format \
    multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern contentEncoding \
    contentMediaType minItems maxItems uniqueItems minContains maxContains minProperties maxProperties required \
    dependentRequired dependencies propertyOrdering";

fn among(keywords: &str, keyword: &str) -> bool {
    keywords.split_whitespace().any(|known| known == keyword)
}

/// Expands type names and `fields` at any depth. An unknown keyword is an error, since a validator
/// would silently pass over a misspelt one.
pub fn expand(typed: &Value, path: &[&str]) -> Result<Value, Problem> {
    let schema = match typed {
        Value::Object(schema) => schema,
        Value::Bool(_) => return Ok(typed.clone()),
        Value::String(name) if name == "list" => {
            return Ok(json!({"type": "array", "items": {"type": "string"}}));
        }
        Value::String(name) if among("string number integer boolean", name) => {
            return Ok(json!({"type": name}));
        }
        _ => {
            return Err(Problem::at(
                path,
                "expected string, number, integer, boolean, list, or a JSON Schema",
            ));
        }
    };
    let mut expanded = Map::new();
    for (keyword, value) in schema {
        let path = &[path, &[keyword.as_str()]].concat();
        let value = match value {
            _ if keyword == "fields" => {
                let fields = expand_named(value, path)?;
                if fields.is_empty() || schema.contains_key("properties") {
                    return Err(Problem::at(
                        path,
                        "needs at least one field, and takes the place of `properties`",
                    ));
                }
                let required: Vec<_> = fields.keys().cloned().collect();
                expanded.entry("type").or_insert("object".into());
                expanded.insert("properties".into(), fields.into());
                expanded.entry("required").or_insert(required.into());
                expanded.entry("additionalProperties").or_insert(false.into());
                continue;
            }
            Value::Array(list) if among(HOLD_SCHEMAS, keyword) => {
                list.iter().map(|schema| expand(schema, path)).collect::<Result<_, _>>()?
            }
            _ if among(HOLD_SCHEMAS, keyword) => expand(value, path)?,
            _ if among(NAME_SCHEMAS, keyword) => expand_named(value, path)?.into(),
            _ if among(HOLD_DATA, keyword) || keyword.starts_with("x-") => value.clone(),
            _ => return Err(Problem::at(path, "not a JSON Schema keyword; named outputs go under `fields`")),
        };
        expanded.insert(keyword.clone(), value);
    }
    Ok(expanded.into())
}

fn expand_named(schemas: &Value, path: &[&str]) -> Result<Map<String, Value>, Problem> {
    let schemas =
        schemas.as_object().ok_or_else(|| Problem::at(path, "expected names, each with its schema"))?;
    schemas
        .iter()
        .map(|(name, schema)| Ok((name.clone(), expand(schema, &[path, &[name.as_str()]].concat())?)))
        .collect()
}

/// Providers want an object at the root, so anything else is asked for as `{"value": …}`.
pub(super) fn wrap(schema: &Value) -> Value {
    let outer = json!({"type": "object", "properties": {"value": {}}, "required": ["value"], "additionalProperties": false});
    nest(schema, outer, "/properties/value")
}

/// Puts `schema` at the pointer `place` within `outer`.
pub(crate) fn nest(schema: &Value, mut outer: Value, place: &str) -> Value {
    let mut inner = schema.clone();
    repoint(&mut inner, place);
    for keyword in ["$schema", "$id", "$defs", "definitions"] {
        if let Some(moved) = inner.as_object_mut().and_then(|inner| inner.shift_remove(keyword)) {
            outer[keyword] = moved;
        }
    }
    if let Some(slot) = outer.pointer_mut(place) {
        *slot = inner;
    }
    outer
}

/// Makes references into the root follow it to its new place. Definitions stay at the root.
fn repoint(schema: &mut Value, place: &str) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(|schema| repoint(schema, place)),
        Value::Object(fields) => {
            if let Some(Value::String(target)) = fields.get_mut("$ref")
                && (target == "#" || target.starts_with("#/"))
                && !["#/$defs/", "#/definitions/"].iter().any(|kept| target.starts_with(kept))
            {
                target.insert_str(1, place);
            }
            fields.values_mut().for_each(|schema| repoint(schema, place));
        }
        _ => {}
    }
}
