//! Makes any JSON Schema sendable. Providers enforce only a subset; the caller validates the answer
//! against the original, so what is left out here is still checked.

mod dialect;
mod shape;

use std::borrow::Cow;

use serde_json::{Value, value::RawValue};

use crate::{ProviderType, Request};
use dialect::Dialect;
use shape::Shape;

/// A schema as it travels in a provider's own field for it.
#[derive(Clone, Copy)]
pub(crate) struct Format<'a> {
    pub schema: &'a RawValue,
    pub strict: bool,
}

/// A schema, rewritten and serialized once for all of an agent's calls.
pub(crate) struct Prepared {
    sent: Option<Box<RawValue>>,
    strict: bool,
    /// Set where optional properties were sent as required and nullable.
    padded: Option<Shape>,
    original: String,
    pub has_descriptions: bool,
}

fn has_descriptions(schema: &str) -> bool {
    schema.contains(r#""description":""#)
}

fn add_schema(instructions: &str, schema: &str) -> String {
    let gap = if instructions.is_empty() { "" } else { "\n\n" };
    format!("{instructions}{gap}Give your final answer as JSON alone, fitting this schema:\n{schema}")
}

impl Request {
    /// The instructions for a model that is held to the schema without seeing it. A schema with
    /// descriptions is added, since they were written to be read.
    pub fn instructions_with_descriptions(&self) -> Cow<'_, str> {
        match self.schema.as_ref().map(ToString::to_string).filter(|schema| has_descriptions(schema)) {
            Some(schema) => add_schema(&self.instructions, &schema).into(),
            None => Cow::from(&self.instructions),
        }
    }
}

impl Prepared {
    pub fn new(schema: &Value, provider_type: ProviderType) -> Self {
        let dialect = Dialect::of(provider_type);
        let shape = Shape::read(schema);
        let strict = shape.as_ref().and_then(|shape| dialect.write(shape));
        let mut plain = schema.clone();
        if let Some(keywords) = plain.as_object_mut() {
            keywords.shift_remove("$schema");
        }
        let sent = strict.as_ref().or(dialect.takes_loose_schemas.then_some(&plain));
        let original = plain.to_string();
        Self {
            sent: sent.and_then(|sent| serde_json::value::to_raw_value(sent).ok()),
            strict: strict.is_some(),
            padded: shape.filter(|shape| strict.is_some() && dialect.requires_all && shape.has_optional()),
            has_descriptions: has_descriptions(&original),
            original,
        }
    }

    /// `None` where the provider has no way to take this schema.
    pub fn format(&self) -> Option<Format<'_>> {
        Some(Format { schema: self.sent.as_deref()?, strict: self.strict })
    }

    pub fn add_to(&self, instructions: &str) -> String {
        add_schema(instructions, &self.original)
    }

    /// Removes the nulls that stand for absent properties.
    pub fn restore(&self, answer: &mut String) {
        if let Some(shape) = &self.padded
            && answer.contains("null")
            && let Ok(mut value) = serde_json::from_str(answer)
        {
            shape.strip_padding(&mut value);
            *answer = value.to_string();
        }
    }
}
