//! What a schema expects at one place in an answer.

use serde_json::Value;

/// References may be circular, so only this many schemas are followed for one place.
const MOST_FOLLOWED: usize = 4096;

/// One step from an answer's root toward a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Field(String),
    Item(usize),
}

/// The schemas of which the value at one place may follow any.
pub struct Expected<'a>(Vec<&'a Value>);

impl<'a> Expected<'a> {
    pub fn at(root: &'a Value, path: impl IntoIterator<Item = Step>) -> Self {
        let mut schemas = vec![root];
        for step in path {
            let outer = alternatives(root, schemas);
            schemas = outer.into_iter().filter_map(|schema| child(schema, &step)).collect();
        }
        let mut schemas = alternatives(root, schemas);
        schemas.retain(|schema| is_listed(schema) || branches(root, schema).next().is_none());
        Self(schemas)
    }

    /// Every possible value as JSON text, when the schema lists them all.
    pub fn labels(&self) -> Option<Vec<String>> {
        let mut labels = Vec::new();
        for schema in &self.0 {
            if let Some(values) = schema["enum"].as_array() {
                labels.extend(values.iter().map(Value::to_string));
            } else if let Some(value) = schema.get("const") {
                labels.push(value.to_string());
            } else {
                let types = &schema["type"];
                for name in types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice) {
                    match name.as_str()? {
                        "boolean" => labels.extend(["true".to_owned(), "false".to_owned()]),
                        "null" => labels.push("null".to_owned()),
                        _ => return None,
                    }
                }
            }
        }
        Some(labels).filter(|labels| !labels.is_empty())
    }

    pub fn max_length(&self) -> Option<usize> {
        self.0.iter().filter_map(|schema| schema["maxLength"].as_u64()).max().map(|length| length as usize)
    }

    pub fn wants_unique_items(&self) -> bool {
        self.0.iter().any(|schema| schema["uniqueItems"] == true)
    }
}

fn is_listed(schema: &Value) -> bool {
    schema.get("enum").is_some() || schema.get("const").is_some()
}

fn child<'a>(schema: &'a Value, step: &Step) -> Option<&'a Value> {
    match step {
        Step::Field(name) => schema["properties"].get(name).or(schema.get("additionalProperties")),
        Step::Item(index) => schema["prefixItems"].get(index).or(schema.get("items")),
    }
    .filter(|child| **child != false)
}

fn branches<'a>(root: &'a Value, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
    let target = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    let listed = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array());
    listed.flatten().chain(target)
}

/// The schemas, and all that they refer to or branch into.
fn alternatives<'a>(root: &'a Value, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
    let mut next = 0;
    while next < schemas.len() && schemas.len() < MOST_FOLLOWED {
        if !is_listed(schemas[next]) {
            schemas.extend(branches(root, schemas[next]));
        }
        next += 1;
    }
    schemas
}
