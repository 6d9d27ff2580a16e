//! Braze's connected audience object, as a filter.

use errand_filter::{Condition, Filter, MAX_DEPTH, Op};
use errand_people::Audience;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct Comparison {
    custom_attribute_name: Option<String>,
    comparison: String,
    #[serde(default)]
    value: Value,
}

pub(super) fn filter(object: &Map<String, Value>) -> Result<Filter, String> {
    nested(object, 0)
}

fn nested(object: &Map<String, Value>, depth: usize) -> Result<Filter, String> {
    let (1, Some((key, value))) = (object.len(), object.iter().next()) else {
        return Err("each object has exactly one key".into());
    };
    let parts = || {
        let parts = value
            .as_array()
            .filter(|parts| !parts.is_empty())
            .ok_or(format!("{key} takes a list of objects"))?;
        let part = |part: &Value| {
            nested(part.as_object().ok_or(format!("{key} takes a list of objects"))?, depth + 1)
        };
        parts.iter().map(part).collect::<Result<_, _>>()
    };
    let field = match key.as_str() {
        _ if depth > MAX_DEPTH => return Err(format!("it is nested more than {MAX_DEPTH} deep")),
        "AND" => return parts().map(Filter::All),
        "OR" => return parts().map(Filter::Any),
        "custom_attribute" => None,
        "email_subscription_status" => Some("email_subscribe".to_owned()),
        "push_subscription_status" => Some("push_subscribe".to_owned()),
        _ => {
            return Err(format!(
                "{key:?} is not supported; use AND, OR, custom_attribute or a subscription status"
            ));
        }
    };
    let Comparison { custom_attribute_name: name, comparison, value } =
        Comparison::deserialize(value).map_err(|fault| format!("{key}: {fault}"))?;
    let field = field
        .or(name.as_deref().map(Audience::field_of))
        .ok_or("custom_attribute needs a custom_attribute_name")?;
    let (op, value) = translate(&comparison, value)?;
    Condition::new(field, op, value).map(Filter::Condition).map_err(|fault| fault.to_string())
}

fn translate(comparison: &str, value: Value) -> Result<(Op, Value), String> {
    let (name, days) =
        comparison.split_once("_x_days_").map_or((comparison, None), |(name, days)| (name, Some(days)));
    let op = match name {
        "equals" | "is" => Op::Equals,
        "not_equal" | "is_not" => Op::NotEquals,
        "matches_regex" => Op::Matches,
        "does_not_match_regex" => Op::NotMatches,
        "includes_value" => Op::Contains,
        "does_not_include_value" => Op::NotContains,
        "greater_than" => Op::GreaterThan,
        "greater_than_or_equal_to" => Op::AtLeast,
        "less_than" => Op::LessThan,
        "less_than_or_equal_to" => Op::AtMost,
        "before" => Op::Before,
        "after" => Op::After,
        "exists" => return Ok((Op::IsNotBlank, Value::Null)),
        "does_not_exist" => return Ok((Op::IsBlank, Value::Null)),
        _ => return Err(format!("unknown comparison {comparison:?}")),
    };
    let count = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Ok(match (op, days) {
        (_, None) => (op, value),
        (Op::GreaterThan, Some("ago")) => (Op::Before, format!("{count} days ago").into()),
        (Op::LessThan, Some("ago")) => (Op::WithinLast, format!("{count} days").into()),
        (Op::GreaterThan, Some("in_the_future")) => (Op::After, format!("{count} days from now").into()),
        (Op::LessThan, Some("in_the_future")) => (Op::WithinNext, format!("{count} days").into()),
        _ => return Err(format!("unknown comparison {comparison:?}")),
    })
}
