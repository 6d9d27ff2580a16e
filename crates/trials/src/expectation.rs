//! Comparing an output, or the calls that were made, with what a case expects.

use errand_runs::{
    agent::Output,
    log::{Called, ToolOutcome},
};
use serde_json::Value;

use crate::{
    attempt::{Grade, Kind},
    case::ExpectedCall,
};

/// Objects may have more fields than are expected. Lists keep their order, and texts their letter case.
pub(crate) fn agrees(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) => {
            expected.iter().all(|(name, value)| agrees(value, actual.get(name).unwrap_or(&Value::Null)))
        }
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len() && expected.iter().zip(actual).all(|(a, b)| agrees(a, b))
        }
        (Value::String(expected), Value::String(actual)) => expected.trim() == actual.trim(),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => expected == actual,
    }
}

/// A grade for each field that is expected.
pub(crate) fn grade_output(expected: &Value, output: &Value) -> Vec<Grade> {
    let grade = |about: &str, expected: &Value, actual: &Value| {
        let fault = (!agrees(expected, actual)).then(|| format!("expected {expected}, got {actual}"));
        Grade::exact(Kind::Expected, about.into(), fault)
    };
    match expected.as_object() {
        Some(fields) => fields.iter().map(|(name, value)| grade(name, value, &output[name])).collect(),
        None => vec![grade("output", expected, output)],
    }
}

/// A call that the loop refused does not count as made, but does count as tried.
pub(crate) fn grade_call(expected: &ExpectedCall, made: &[Called]) -> Grade {
    // A model knows a tool by a name with nothing but letters, digits, '-' and '_'.
    let plain = |name: &str| name.trim_start_matches('_').replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let (tool, arguments) = (&expected.tool, Value::from(expected.arguments.clone()));
    let named: Vec<_> = made.iter().filter(|call| plain(&call.tool) == plain(tool)).collect();
    let mut fitting = named.iter().filter(|call| agrees(&arguments, &call.arguments));
    let with = if expected.arguments.is_empty() { String::new() } else { format!(" with {arguments}") };
    if expected.never {
        let fault = fitting.next().map(|call| format!("it was called with {}", call.arguments));
        return Grade::exact(Kind::Call, format!("never calls {tool}{with}"), fault);
    }
    let fault = match named.first() {
        _ if fitting.any(|call| call.outcome != ToolOutcome::Refused) => None,
        Some(call) if call.outcome == ToolOutcome::Refused => {
            Some(format!("it was refused. {}", call.result))
        }
        Some(call) => Some(format!("it was called with {}", call.arguments)),
        None => Some("it was not called".into()),
    };
    Grade::exact(Kind::Call, format!("calls {tool}{with}"), fault)
}

/// Each field of an output with its schema. One that has no fields is a single field with no name.
pub(crate) fn fields(output: &Output) -> Vec<(&str, &Value)> {
    let schema = output.schema();
    let named = |names: Vec<_>| names.into_iter().map(|name| (name, &schema["properties"][name])).collect();
    output.fields().map_or_else(|| vec![("", schema)], named)
}

/// The value of one of [`fields`].
pub(crate) fn part<'a>(value: &'a Value, field: &str) -> Option<&'a Value> {
    if field.is_empty() { Some(value) } else { value.get(field) }
}

/// The values that a field can have, if they are listed.
pub(crate) fn choices(schema: &Value) -> Option<Vec<Value>> {
    let either = || (schema["type"] == "boolean").then(|| vec![true.into(), false.into()]);
    schema["enum"].as_array().cloned().or_else(either)
}

/// A value as a person writes it.
pub(crate) fn label(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

/// Why no output could ever agree with `expected`, if that shows.
pub(crate) fn misfit(expected: &Value, output: &Output) -> Option<String> {
    if let Some(names) = output.fields() {
        let known = names.join(", ");
        let Some(given) = expected.as_object() else {
            return Some(format!("the agent answers with fields; give one or more of {known}"));
        };
        if let Some(name) = given.keys().find(|name| !names.contains(&name.as_str())) {
            return Some(format!("the agent has no output {name:?}; it has {known}"));
        }
    }
    fields(output).into_iter().find_map(|(field, schema)| {
        let (value, choices) = (part(expected, field)?, choices(schema)?);
        let is_listed = value.is_null() || choices.iter().any(|choice| agrees(value, choice));
        (!is_listed).then(|| not_among(&value.to_string(), &choices))
    })
}

pub(crate) fn not_among(value: &str, choices: &[Value]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = choices.iter().take(SHOWN).map(label).collect();
    let more =
        if choices.len() > SHOWN { format!(" and {} more", choices.len() - SHOWN) } else { String::new() };
    format!("the agent cannot answer {value}; it chooses from {}{more}", shown.join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_expected_is_compared() {
        for (expected, actual, is_right) in [
            (json!({"a": 1}), json!({"a": 1.0, "b": 2}), true),
            (json!({"a": {"b": " x"}}), json!({"a": {"b": "x\n", "c": 1}}), true),
            (json!({"a": null}), json!({}), true),
            (json!({"a": 1}), json!({}), false),
            (json!({"a": 1}), json!({"a": "1"}), false),
            (json!("Yes"), json!("yes"), false),
            (json!([1, 2]), json!([2, 1]), false),
            (json!([1]), json!([1, 2]), false),
            (json!(9_007_199_254_740_993_i64), json!(9_007_199_254_740_992_i64), false),
        ] {
            assert_eq!(agrees(&expected, &actual), is_right, "{expected} and {actual}");
        }
    }
}
