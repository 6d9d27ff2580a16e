//! Reasoning about conditions, by trying values on the filter's own evaluator.

use errand_filter::{Condition, Filter, Now, Op};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::draft::{Draft, context_name};

/// All that `field` can be at a step, if only agents set it and each has a fixed list.
pub(super) fn choices(draft: &Draft, step: usize, field: &str) -> Option<Vec<Value>> {
    let mut all = Vec::new();
    for setter in draft.setters_before(context_name(field)?, step) {
        let mut schema = item(draft.agent(setter)?.agent.output.schema());
        for key in field.split('.').skip(2) {
            schema = item(schema.get("properties")?.get(key)?);
        }
        match schema["enum"].as_array() {
            Some(values) => all.extend(values.iter().cloned()),
            None if schema["type"] == "boolean" => all.extend([json!(true), json!(false)]),
            None => return None,
        }
    }
    (!all.is_empty()).then_some(all)
}

/// A condition on a list tests its items.
fn item(schema: &Value) -> &Value {
    schema.get("items").unwrap_or(schema)
}

pub(super) fn operands(condition: &Condition) -> &[Value] {
    let value = condition.value();
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn sole_field(filter: &Filter) -> Option<&str> {
    if let [field] = filter.fields()[..] { Some(field) } else { None }
}

/// A value from each range that the filters tell apart, if all they do is compare numbers.
pub(super) fn numbers_between(filters: &[&Filter]) -> Option<Vec<Value>> {
    use Op::{AtLeast, AtMost, Equals, GreaterThan, LessThan, NotEquals};
    const MOST_BOUNDS: usize = 32;
    let bound = |condition: &Condition| {
        let value = condition.value();
        let is_comparison =
            matches!(condition.op(), AtLeast | AtMost | Equals | GreaterThan | LessThan | NotEquals);
        value
            .as_f64()
            .or_else(|| value.as_str()?.parse().ok())
            .filter(|bound| is_comparison && bound.is_finite())
    };
    let mut bounds: Vec<f64> =
        filters.iter().flat_map(|filter| filter.conditions()).map(bound).collect::<Option<_>>()?;
    bounds.sort_by(f64::total_cmp);
    let outside = [bounds.first()? - 1.0, bounds.last()? + 1.0];
    let between = bounds.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let numbers = bounds.iter().copied().chain(between).chain(outside);
    (bounds.len() <= MOST_BOUNDS).then(|| numbers.map(Value::from).collect())
}

pub(super) fn passes(filter: &Filter, value: &Value, now: Timestamp) -> bool {
    filter.matches(&|_| Some(value.clone()), &Now::utc(now))
}
