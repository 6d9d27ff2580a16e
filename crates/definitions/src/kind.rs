//! A kind of definition with its type erased, so that one list can hold them all.

use errand_store::{Conn, Problem, Reference, Result, Secret, Spec};
use schemars::{Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use crate::document::PAUSED;

pub struct Kind {
    pub(crate) name: &'static str,
    pub(crate) parse: fn(&Value) -> Result<Box<dyn AnySpec>, Problem>,
    pub(crate) is_setting: bool,
    pub(crate) can_pause: bool,
    schema: fn(&mut SchemaGenerator) -> Schema,
    reference: fn(&mut SchemaGenerator) -> Schema,
}

impl Kind {
    pub fn of<T: Spec>() -> Self {
        Self {
            name: T::KIND,
            parse: parse::<T>,
            is_setting: T::IS_SETTING,
            can_pause: T::CAN_PAUSE,
            schema: T::json_schema,
            reference: SchemaGenerator::subschema_for::<T>,
        }
    }

    /// Adds the schema of its body to a generator's definitions.
    pub fn describe(&self, generator: &mut SchemaGenerator) {
        (self.reference)(generator);
    }

    /// A JSON Schema for documents of these kinds, from which editors complete and check YAML.
    pub fn json_schema(kinds: &[Self]) -> Value {
        let mut generator = SchemaSettings::draft07().into_generator();
        let rule = |kind: &Self| {
            let mut schema = (kind.schema)(&mut generator).to_value();
            schema["properties"]["kind"] = json!({"const": kind.name});
            schema["properties"]["name"] = json!({"type": "string"});
            if kind.can_pause {
                schema["properties"][PAUSED] = json!({"const": true});
            }
            json!({"if": {"properties": {"kind": {"const": kind.name}}, "required": ["kind"]}, "then": schema})
        };
        let rules: Vec<_> = kinds.iter().map(rule).collect();
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Errand definition",
            "type": "object",
            "properties": {"kind": {"enum": kinds.iter().map(|kind| kind.name).collect::<Vec<_>>()}, "name": {"type": "string"}},
            "required": ["kind", "name"],
            "allOf": rules,
            "definitions": generator.take_definitions(true),
        })
    }
}

fn parse<T: Spec>(body: &Value) -> Result<Box<dyn AnySpec>, Problem> {
    Ok(Box::new(read::<T>(body)?))
}

pub(crate) fn read<T: Spec>(body: &Value) -> Result<T, Problem> {
    match serde_path_to_error::deserialize(body) {
        Ok(spec) => Ok(spec),
        Err(error) => {
            let step = |segment: &Segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            };
            let path = error.path().iter().map(step).collect();
            Err(Problem { path, ..Problem::at(&[], error.inner().to_string()) })
        }
    }
}

#[async_trait::async_trait]
pub(crate) trait AnySpec: Send + Sync {
    fn check(&self, name: &str) -> Vec<Problem>;
    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>>;
    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()>;
    fn become_copy(&mut self);
    fn references(&self) -> Vec<Reference>;
    fn audience(&self) -> String;
    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)>;
    /// The one spelling in which it is stored, compared and exported.
    fn body(&self) -> Result<Value>;
}

/// Faults of one definition.
const MOST_TOLD: usize = 200;

#[async_trait::async_trait]
impl<T: Spec> AnySpec for T {
    fn check(&self, name: &str) -> Vec<Problem> {
        Spec::check(self, name).into_iter().take(MOST_TOLD).collect()
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        Spec::check_in(self, conn, name).await
    }

    async fn take_effect(&self, tx: &mut Conn, name: &str, now: i64) -> Result<()> {
        Spec::take_effect(self, tx, name, now).await
    }

    fn become_copy(&mut self) {
        Spec::become_copy(self);
    }

    fn references(&self) -> Vec<Reference> {
        Spec::references(self)
    }

    fn audience(&self) -> String {
        Spec::audience(self)
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        Spec::secrets(self)
    }

    fn body(&self) -> Result<Value> {
        Ok(serde_json::to_value(self)?)
    }
}
