//! The document form: `{field, op, value}`, `{all}`, `{any}`, `{not}`, or a string in the text form.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::Value;

use crate::{Condition, Error, Filter, MAX_DEPTH, Op, pattern::Reading};

const SHAPES: &str = "{field: status, op: equals, value: active}, {all: [...]}, {any: [...]} or {not: ...}";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    field: Option<String>,
    op: Option<Op>,
    #[serde(default)]
    value: Value,
    all: Option<Vec<Filter>>,
    any: Option<Vec<Filter>>,
    not: Option<Box<Filter>>,
}

impl Document {
    fn into_filter(self) -> Result<Filter, Error> {
        let Self { field, op, value, all, any, not } = self;
        let groups = [all.map(Filter::All), any.map(Filter::Any), not.map(Filter::Not)];
        let mut groups = groups.into_iter().flatten();
        match (field, op, groups.next(), groups.next()) {
            (Some(field), Some(op), None, _) => Condition::new(field, op, value).map(Filter::Condition),
            // An empty `all` would pass everyone, which is never a safe accident.
            (None, None, Some(group), None) if group.parts().is_empty() => {
                Err(Error::new("`all` and `any` need at least one filter"))
            }
            (None, None, Some(group), None) if value.is_null() => group.within_limits(),
            _ => Err(Error::new(format!("a filter is exactly one of {SHAPES}"))),
        }
    }
}

/// Reads the document form from JSON or YAML text.
pub(crate) fn parse(text: &str) -> Result<Filter, Error> {
    let filter = if serde_json::from_str::<de::IgnoredAny>(text).is_ok() {
        serde_json::from_str(text).map_err(|error| error.to_string())
    } else {
        let options = serde_saphyr::options! {
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            with_snippet: false,
            // A group takes a mapping and a list, and so does the condition at the bottom.
            budget: serde_saphyr::budget! { max_depth: 2 * (MAX_DEPTH + 1) },
        };
        serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())
    };
    filter.map_err(|cause| {
        Error::new(format!("{cause}; for example, {{field: status, op: equals, value: active}}"))
    })
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let _reading = Reading::begin(false);
        deserializer.deserialize_any(FilterVisitor)
    }
}

struct FilterVisitor;

impl<'de> Visitor<'de> for FilterVisitor {
    type Value = Filter;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a filter: text such as \"status = active\", {SHAPES}")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Filter, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Filter, A::Error> {
        Document::deserialize(MapAccessDeserializer::new(map))?.into_filter().map_err(de::Error::custom)
    }
}

impl JsonSchema for Filter {
    fn schema_name() -> Cow<'static, str> {
        "Filter".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let (filter, op) = (generator.subschema_for::<Self>(), generator.subschema_for::<Op>());
        let object = |properties: Value, required: &[&str]| {
            json_schema!({
                "type": "object",
                "properties": properties,
                "required": required,
                "additionalProperties": false,
            })
        };
        let filters = json_schema!({"type": "array", "items": filter, "minItems": 1});
        json_schema!({
            "description": "A condition on a record, as text such as `status = active` or as a document.",
            "oneOf": [
                {"type": "string"},
                object(serde_json::json!({"field": {"type": "string"}, "op": op, "value": {}}), &["field", "op"]),
                object(serde_json::json!({"all": filters}), &["all"]),
                object(serde_json::json!({"any": filters}), &["any"]),
                object(serde_json::json!({"not": filter}), &["not"]),
            ],
        })
    }
}
