//! The OpenAPI document, made from each handler's own types. Their JSON Schemas are those that
//! definitions already have for editors, so no type is described twice.

use axum::http::StatusCode;
use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform,
};
use serde_json::{Map, Value, json};

use super::{Access, Frame, Route, error::ErrorBody};
use crate::braze::BrazeError;

/// Something that a handler takes.
pub(crate) trait Input {
    fn describe(_: &mut Operation) {}
}

/// Something that a handler gives.
pub(crate) trait Output {
    fn describe(operation: &mut Operation);
}

/// A handler that takes `Args`.
pub(crate) trait Described<Args> {
    fn describe(operation: &mut Operation);
}

macro_rules! described {
    ($(($($arg:ident),*))*) => {$(
        impl<F, Answer, $($arg: Input),*> Described<($($arg,)*)> for F
        where
            F: FnOnce($($arg),*) -> Answer,
            Answer: Future<Output: Output>,
        {
            fn describe(operation: &mut Operation) {
                $($arg::describe(operation);)*
                <Answer::Output as Output>::describe(operation);
            }
        }
    )*};
}

described! { () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, G) (A, B, C, D, E, G, H) }

pub(crate) struct Document {
    /// As types are read: a field with a default is optional.
    inputs: SchemaGenerator,
    /// As types are written: a field that is always there is required, even if it may be null.
    outputs: SchemaGenerator,
    paths: Value,
    tags: Vec<Value>,
}

/// One route's entry, while it is being described.
pub(crate) struct Operation<'a> {
    document: &'a mut Document,
    entry: Value,
    parameters: Vec<Value>,
}

impl Default for Document {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|it| it.definitions_path = "/components/schemas".into())
            .with_transform(RecursiveTransform(join_reference));
        let (inputs, outputs) =
            (settings.clone().into_generator(), settings.for_serialize().into_generator());
        Self { inputs, outputs, paths: json!({}), tags: Vec::new() }
    }
}

impl Document {
    /// For naming schemas that no route does.
    pub fn inputs(&mut self) -> &mut SchemaGenerator {
        &mut self.inputs
    }

    pub(super) fn section(&mut self, title: &str, about: &str) {
        self.tags.push(json!({"name": title, "description": about}));
    }

    pub(super) fn add(&mut self, route: &mut Route, describe: fn(&mut Operation)) {
        let in_path = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let text = json!({"type": "string", "minLength": 1});
        let parameters =
            in_path.map(|name| json!({"name": name, "in": "path", "required": true, "schema": text}));
        let entry = json!({
            "operationId": route.name,
            "summary": route.summary,
            "tags": [route.section],
            "security": security(route.access),
        });
        let mut operation = Operation { parameters: parameters.collect(), document: self, entry };
        describe(&mut operation);

        let Operation { mut entry, parameters, .. } = operation;
        let in_query = parameters.iter().filter(|parameter| parameter["in"] == "query");
        route.query_names =
            in_query.filter_map(|parameter| parameter["name"].as_str().map(Into::into)).collect();
        if !parameters.is_empty() {
            entry["parameters"] = parameters.into();
        }
        let errors = if route.frame == Frame::Braze { ["BrazeError"; 2] } else { ["Refused", "Failed"] };
        for (class, name) in ["4XX", "5XX"].into_iter().zip(errors) {
            entry["responses"][class] = json!({"$ref": format!("#/components/responses/{name}")});
        }
        self.paths[&route.path][route.method.as_str().to_lowercase()] = entry;
    }

    pub(super) fn finish(mut self) -> Value {
        let error = json!({"application/json": {"schema": self.outputs.subschema_for::<ErrorBody>()}});
        let braze = json!({"application/json": {"schema": self.outputs.subschema_for::<BrazeError>()}});
        // A type that goes both ways is given as it is read, which is the looser of the two.
        let mut schemas = self.outputs.take_definitions(true);
        schemas.extend(self.inputs.take_definitions(true));
        schemas.sort_keys();
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Errand",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "Everything that the console does. Send a key from `errand keys create NAME` as \
                                `Authorization: Bearer KEY`.",
            },
            "tags": self.tags,
            "paths": self.paths,
            "components": {
                "schemas": schemas,
                "responses": {
                    "Refused": {"description": "The request was refused. A 429 carries `Retry-After`.", "content": error},
                    "Failed": {"description": "The server failed. A 503 is worth another try.", "content": error},
                    "BrazeError": {"description": "The request was refused, or the server failed.", "content": braze},
                },
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            },
        })
    }
}

/// Client generators drop the properties that stand beside a `$ref`.
fn join_reference(schema: &mut Schema) {
    if schema.get("properties").is_some()
        && let Some(reference) = schema.remove("$ref")
    {
        *schema = schemars::json_schema!({"allOf": [{"$ref": reference}, schema]});
    }
}

fn security(access: Access) -> Value {
    match access {
        Access::Anyone => json!([]),
        Access::SignedIn => json!([{"key": []}]),
        Access::Scope(scope) => json!([{"key": [scope.as_str()]}]),
    }
}

impl Operation<'_> {
    pub fn input_schema<T: JsonSchema>(&mut self) -> Value {
        self.document.inputs.subschema_for::<T>().into()
    }

    pub fn output_schema<T: JsonSchema>(&mut self) -> Value {
        self.document.outputs.subschema_for::<T>().into()
    }

    pub fn parameter(&mut self, parameter: Value) {
        self.parameters.push(parameter);
    }

    /// A query parameter for each of the struct's fields.
    pub fn query<T: JsonSchema>(&mut self) {
        let whole = T::json_schema(&mut self.document.inputs).to_value();
        for (name, schema) in whole["properties"].as_object().into_iter().flatten() {
            let mut schema = never_null(schema.as_object().cloned().unwrap_or_default());
            let required = whole["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let mut parameter = json!({"name": name, "in": "query", "required": required});
            if let Some(description) = schema.shift_remove("description") {
                parameter["description"] = description;
            }
            parameter["schema"] = schema.into();
            self.parameter(parameter);
        }
    }

    pub fn body(&mut self, media_type: &str, schema: Value) {
        self.entry["requestBody"]["required"] = true.into();
        self.entry["requestBody"]["content"][media_type] = json!({"schema": schema});
    }

    pub fn answer(&mut self, status: StatusCode, content: Option<(&str, Value)>) {
        let response = &mut self.entry["responses"][status.as_str()];
        response["description"] = status.canonical_reason().into();
        if let Some((media_type, schema)) = content {
            response["content"][media_type] = json!({"schema": schema});
        }
    }
}

/// An optional parameter is left out: a query string has no null.
fn never_null(mut schema: Map<String, Value>) -> Map<String, Value> {
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".into(), types[0].clone());
    }
    if let Some(Value::Array(mut choices)) = schema.shift_remove("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        match &choices[..] {
            [Value::Object(only)] => schema.extend(only.clone()),
            _ => drop(schema.insert("anyOf".into(), choices.into())),
        }
    }
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    schema.retain(|keyword, value| keyword != "default" || !value.is_null());
    schema
}
