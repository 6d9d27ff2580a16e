//! Each provider's strict subset of JSON Schema.

use serde_json::{Map, Value, json};

use super::shape::{Kind, Shape};
use crate::ProviderType;

/// The string formats that both OpenAI and Anthropic enforce.
const FORMATS: &[&str] =
    &["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

pub(super) struct Dialect {
    provider_type: ProviderType,
    /// Optional properties must be sent as required and nullable.
    pub requires_all: bool,
    /// A schema outside the subset can still be sent, as guidance.
    pub takes_loose_schemas: bool,
}

/// The things that providers limit.
#[derive(Default)]
struct Tally {
    properties: usize,
    optional: usize,
    nullable: usize,
    unions: usize,
    choices: usize,
}

impl Dialect {
    pub fn of(provider_type: ProviderType) -> Self {
        use ProviderType::{Anthropic, Databricks, Gemini};
        Self {
            provider_type,
            requires_all: !matches!(provider_type, Anthropic | Gemini),
            takes_loose_schemas: !matches!(provider_type, Anthropic | Databricks),
        }
    }

    /// `None` where the shape is past the provider's limits.
    pub fn write(&self, shape: &Shape) -> Option<Value> {
        let mut tally = Tally::default();
        let schema = self.schema(shape, false, &mut tally);
        let fits = match self.provider_type {
            ProviderType::Openai | ProviderType::Azure => tally.choices <= 1000,
            ProviderType::Anthropic => tally.optional <= 24 && tally.nullable + tally.unions <= 16,
            ProviderType::Databricks => tally.properties <= 64 && tally.unions == 0,
            ProviderType::OpenaiCompatible | ProviderType::Gemini => true,
        };
        fits.then_some(schema)
    }

    fn schema(&self, shape: &Shape, padded: bool, tally: &mut Tally) -> Value {
        let nullable = shape.nullable || padded;
        let typed = |name: &str| if nullable { json!([name, "null"]) } else { json!(name) };
        let mut schema = match &shape.kind {
            Kind::Null => json!({"type": "null"}),
            Kind::Plain(name) if shape.choices.is_empty() => json!({"type": typed(name)}),
            Kind::Plain(name) => self.choice(name, &shape.choices, nullable),
            Kind::List(item) => json!({"type": typed("array"), "items": self.schema(item, false, tally)}),
            Kind::Object(properties) => {
                let (mut schemas, mut required) = (Map::new(), Vec::new());
                for property in properties {
                    let padded = property.optional && self.requires_all;
                    schemas.insert(property.name.clone(), self.schema(&property.shape, padded, tally));
                    required.extend((padded || !property.optional).then_some(&property.name));
                }
                tally.properties += properties.len();
                tally.optional += properties.len() - required.len();
                json!({
                    "type": typed("object"),
                    "properties": schemas,
                    "required": required,
                    "additionalProperties": false,
                })
            }
            Kind::Union(variants) => {
                let mut variants: Vec<_> = variants.iter().map(|v| self.schema(v, false, tally)).collect();
                variants.extend(nullable.then(|| json!({"type": "null"})));
                tally.unions += 1;
                json!({"anyOf": variants})
            }
        };
        tally.nullable += usize::from(nullable);
        tally.choices += shape.choices.len();

        // What the provider cannot enforce, the model is at least told.
        let mut notes = Vec::new();
        for (word, value) in &shape.rules {
            if self.enforces(&shape.kind, word, value) {
                schema[word] = value.clone();
            } else {
                notes.push(format!("{word}: {value}"));
            }
        }
        let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        let description = format!("{}{notes}", shape.description);
        if !description.is_empty() {
            schema["description"] = description.trim_start().into();
        }
        schema
    }

    fn choice(&self, name: &str, choices: &[Value], nullable: bool) -> Value {
        let plain = json!({"type": name, "enum": choices});
        if !nullable {
            return plain;
        }
        if !self.requires_all {
            // Neither Anthropic nor Gemini takes a null among a typed list of values.
            return json!({"anyOf": [plain, {"type": "null"}]});
        }
        json!({"type": [name, "null"], "enum": choices.iter().chain([&Value::Null]).collect::<Vec<_>>()})
    }

    fn enforces(&self, kind: &Kind, word: &str, value: &Value) -> bool {
        use ProviderType::{Anthropic, Gemini, Openai, OpenaiCompatible};
        let bounded = matches!(self.provider_type, Openai | OpenaiCompatible | Gemini);
        match (kind, word) {
            (Kind::Plain("integer" | "number"), "minimum" | "maximum") => bounded,
            (Kind::List(_), "minItems" | "maxItems") => bounded,
            (Kind::Plain("string"), "format") => {
                matches!(self.provider_type, Openai | Anthropic)
                    && FORMATS.iter().any(|format| value == format)
            }
            _ => false,
        }
    }
}
