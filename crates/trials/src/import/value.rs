//! A cell as the value that an output should have.

use errand_tabular::{Cell, Column, Layout};
use serde_json::Value;

use crate::expectation::{self, agrees, label};

pub(super) fn read(cell: &Cell, column: &Column, layout: &Layout, schema: &Value) -> Result<Value, String> {
    let (whole, meant) = (cell.text(), column.value(cell));
    let text = whole.trim();
    let kind = schema["type"].as_str().or_else(|| schema["type"][0].as_str()).unwrap_or_default();
    let off = |wanted: &str| format!("{text:?} is not {wanted}");
    if kind == "boolean" {
        return match text.to_lowercase().as_str() {
            "true" | "yes" | "y" | "1" => Ok(true.into()),
            "false" | "no" | "n" | "0" => Ok(false.into()),
            _ => meant.as_bool().map(Into::into).ok_or_else(|| off("true or false")),
        };
    }
    if let Some(choices) = expectation::choices(schema) {
        let exact = choices.iter().find(|choice| label(choice) == text || agrees(choice, &meant));
        let alike = || choices.iter().find(|choice| label(choice).to_lowercase() == text.to_lowercase());
        return exact
            .or_else(alike)
            .cloned()
            .ok_or_else(|| expectation::not_among(&format!("{text:?}"), &choices));
    }
    match kind {
        "number" | "integer" if meant.is_number() => Ok(meant),
        "number" | "integer" => layout.amount(cell).map(Into::into).ok_or_else(|| off("a number")),
        "array" | "object" => {
            let value = serde_json::from_str(text).ok();
            let fits = |value: &Value| if kind == "array" { value.is_array() } else { value.is_object() };
            value.filter(fits).ok_or_else(|| off(&format!("a JSON {kind}")))
        }
        "string" => Ok(text.into()),
        _ => Ok(column.as_written(cell)),
    }
}

/// One on each line, or in each item of a list.
pub(super) fn statements(value: Value) -> Vec<String> {
    let all = match &value {
        Value::Array(items) => items.iter().map(label).collect(),
        other => label(other).lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>(),
    };
    all.into_iter().filter(|statement| !statement.is_empty()).collect()
}
