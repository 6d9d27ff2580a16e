//! What an agent must answer, and reading a model's text as that.

use std::sync::Arc;

use errand_store::Problem;
use serde_json::{Value, json};

use super::{
    schema, strings,
    validator::{Fault, Validator},
};

pub struct Output {
    schema: Value,
    validator: Validator,
    /// The schema that the provider gets; `None` for plain text.
    pub(crate) asked: Option<Arc<Value>>,
    wrapped: bool,
    /// Whether the root was written as `fields`, so that anything else in an answer is mere noise.
    only_fields: bool,
}

impl Output {
    /// Also for a tool's parameters, which are typed the same way.
    pub fn compile(typed: Option<&Value>) -> Result<Self, Problem> {
        let mut schema =
            typed.map_or(Ok(json!({"type": "string"})), |typed| schema::expand(typed, &["output"]))?;
        if schema.get("properties").is_some() && schema.get("type").is_none() {
            schema["type"] = "object".into();
        }
        let validator = Validator::with_formats(&schema).map_err(|fault| Problem::at(&["output"], fault))?;
        let wrapped = typed.is_some() && schema["type"] != "object";
        let asked = typed.map(|_| Arc::new(if wrapped { schema::wrap(&schema) } else { schema.clone() }));
        let only_fields =
            typed.is_some_and(|t| t.get("fields").is_some() && t.get("additionalProperties").is_none());
        Ok(Self { schema, validator, asked, wrapped, only_fields })
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// The names of its fields, if it is an object with named properties.
    pub fn fields(&self) -> Option<Vec<&str>> {
        let properties = self.schema.get("properties").filter(|_| !self.wrapped)?.as_object()?;
        (!properties.is_empty()).then(|| properties.keys().map(String::as_str).collect())
    }

    /// The texts that it lists in an `enum` or a `const`, at any depth.
    pub(super) fn choices(&self) -> Vec<String> {
        let is_listed = |pointer: &str| {
            pointer
                .rsplit_once('/')
                .is_some_and(|(parent, last)| last == "const" || parent.ends_with("/enum"))
        };
        let listed = strings(&self.schema).into_iter().filter(|(pointer, _)| is_listed(pointer));
        listed.map(|(_, text)| text.to_owned()).collect()
    }

    pub(crate) fn check(&self, value: &Value) -> Result<(), String> {
        self.validator.check(value)
    }

    pub(super) fn faults(&self, value: &Value) -> Vec<Fault> {
        self.validator.faults(value)
    }

    /// `value` as a model would write it.
    pub(crate) fn as_answer(&self, value: &Value) -> String {
        match value {
            Value::String(text) if self.asked.is_none() => text.clone(),
            _ if self.wrapped => json!({"value": value}).to_string(),
            _ => value.to_string(),
        }
    }

    /// Reads a model's answer, or says what is wrong with it.
    pub(crate) fn read(&self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("the answer is empty".into());
        }
        if self.asked.is_none() {
            return Ok(text.into());
        }
        let mut value: Value = serde_json::from_str(without_fence(text))
            .map_err(|error| format!("the answer is not JSON ({error})"))?;
        if self.wrapped
            && let Some(inner) = value.get_mut("value")
        {
            value = inner.take();
        }
        if self.only_fields
            && let Some(fields) = value.as_object_mut()
        {
            fields.retain(|name, _| self.schema["properties"].get(name).is_some());
        }
        self.check(&value).map(|()| value)
    }

    /// A rough size of an answer in tokens, for an estimate before any run.
    pub(crate) fn typical_tokens(&self) -> u64 {
        typical_tokens(&self.schema, 0)
    }
}

fn typical_tokens(schema: &Value, depth: u32) -> u64 {
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        _ if schema.get("enum").is_some() || depth > 4 => 3,
        (_, Some(fields)) => {
            2 + fields.values().map(|field| 4 + typical_tokens(field, depth + 1)).sum::<u64>()
        }
        (Some("array"), _) => {
            schema["maxItems"].as_u64().unwrap_or(4).min(10)
                * typical_tokens(&schema["items"], depth + 1).min(20)
        }
        (Some("number" | "integer" | "boolean"), _) => 3,
        _ => schema["maxLength"].as_u64().map_or(50, |length| length.div_ceil(4).min(200)),
    }
}

/// Models that cannot be held to a schema like to put the whole answer in a Markdown fence.
pub(crate) fn without_fence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|text| text.strip_suffix("```"));
    inside
        .map_or(text, |inside| inside.strip_prefix("json").or(inside.strip_prefix("JSON")).unwrap_or(inside))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(typed: Value) -> Output {
        Output::compile(Some(&typed)).unwrap()
    }

    #[test]
    fn a_fence_around_the_answer_goes_and_one_inside_it_stays() {
        let output = output(json!({"fields": {"code": "string"}}));
        let answer = json!({"code": "```js\nx()\n```"});
        assert_eq!(output.read(&answer.to_string()), Ok(answer.clone()));
        assert_eq!(output.read(&format!("```json\n{answer}\n```")), Ok(answer));
    }

    #[test]
    fn a_root_that_is_no_object_is_wrapped_for_the_provider_only() {
        let tree = output(
            json!({"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/leaf"}, {"$ref": "#"}]}, "$defs": {"leaf": "integer"}}),
        );
        let asked = jsonschema::validator_for(tree.asked.as_ref().unwrap()).unwrap();
        assert!(asked.is_valid(&json!({"value": [1, [2, [3]]]})));
        assert!(!asked.is_valid(&json!({"value": [1, ["x"]]})));
        assert_eq!(tree.read(r#"{"value": [1, [2]]}"#), Ok(json!([1, [2]])));
    }

    #[test]
    fn an_answer_off_the_schema_is_refused_with_its_place() {
        let output = output(json!({"fields": {"stars": {"type": "integer", "maximum": 5}, "tags": "list"}}));
        assert_eq!(
            output.read(r#"{"stars": 5, "tags": [], "aside": 1}"#),
            Ok(json!({"stars": 5, "tags": []}))
        );
        assert!(output.read(r#"{"stars": 9, "tags": []}"#).unwrap_err().starts_with("stars: 9 is greater"));
        assert!(output.read(r#"{"stars": 1}"#).unwrap_err().contains("\"tags\" is a required"));
        assert!(output.read("five stars").unwrap_err().contains("not JSON"));
    }

    #[test]
    fn a_misspelt_keyword_is_an_error_at_its_place() {
        let problem = Output::compile(Some(&json!({"fields": {"tone": {"enums": ["a"]}}}))).err().unwrap();
        assert_eq!(problem.path, ["output", "fields", "tone", "enums"]);
    }
}
