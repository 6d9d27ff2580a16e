//! What a write of attributes means: standard ones are checked, and custom ones take operators.

use jiff::{civil::Date, tz::TimeZone};
use serde_json::{Map, Number, Value};

use crate::{Medium, Subscription, address};

/// The standard attributes, each with its name in Liquid.
pub const STANDARD: [(&str, &str); 10] = [
    ("first_name", "first_name"),
    ("last_name", "last_name"),
    ("email", "email_address"),
    ("phone", "phone_number"),
    ("country", "country"),
    ("home_city", "city"),
    ("language", "language"),
    ("time_zone", "time_zone"),
    ("gender", "gender"),
    ("dob", "date_of_birth"),
];

pub(crate) const MOST_ATTRIBUTES: usize = 1000;
pub(crate) const MOST_VALUE_BYTES: usize = 100_000;
pub(crate) const MOST_PROFILE_BYTES: usize = 1_000_000;
const MOST_ITEMS: usize = 500;
/// Stored JSON must parse again, however many times it is wrapped on its way.
const MOST_DEPTH: usize = 32;

pub fn is_standard(name: &str) -> bool {
    STANDARD.iter().any(|(known, _)| *known == name)
}

/// The start of someone's text, for a message about it.
pub fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}

/// Checks the name of an attribute or an event.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() || name.len() > 255 || name.contains(char::is_control) {
        return Err(format!(
            "{:?} cannot be a name: use 1 to 255 bytes, with no control characters",
            excerpt(name)
        ));
    }
    Ok(())
}

/// About how long it is as JSON. What nests too deep counts as too long for any use.
pub fn weight(value: &Value, depth: usize) -> usize {
    match value {
        _ if depth > MOST_DEPTH => MOST_PROFILE_BYTES,
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| weight(item, depth + 1) + 1).sum(),
        Value::Object(members) => members_weight(members, depth + 1),
        _ => 4,
    }
}

pub fn members_weight(members: &Map<String, Value>, depth: usize) -> usize {
    members.iter().map(|(name, value)| name.len() + 4 + weight(value, depth)).sum()
}

/// Takes out the values that no profile could hold, and says why for each, so that the rest can be
/// written. `country` is for a phone number that comes with none.
pub fn sift(attributes: &mut Map<String, Value>, country: Option<&str>) -> Vec<String> {
    // A country that is named but not known is still not the default one.
    let own = attributes.get("country").and_then(Value::as_str).filter(|name| !name.trim().is_empty());
    let had_phone = attributes.contains_key("phone");
    let (country, mut faults) = (own.or(country).map(str::to_owned), Vec::new());
    attributes.retain(|name, value| {
        let checked = match Medium::of_attribute(name) {
            Some(_) => subscription(name, value).map(drop),
            None if is_standard(name) => standard(name, value, country.as_deref()).map(|kept| *value = kept),
            None => check_name(name),
        };
        checked.map_err(|fault| faults.push(fault)).is_ok()
    });
    if had_phone && !attributes.contains_key("phone") {
        // The yes was for the number that could not be read, not for any that they have now.
        let is_no =
            |state: &Value| state.as_str().and_then(Subscription::parse) == Some(Subscription::Unsubscribed);
        attributes.retain(|name, state| {
            !Medium::of_attribute(name).is_some_and(Medium::needs_opt_in) || is_no(state)
        });
    }
    faults
}

/// Null leaves consent as it is.
pub(crate) fn subscription(name: &str, value: &Value) -> Result<Option<Subscription>, String> {
    let state = value.as_str().and_then(Subscription::parse);
    if state.is_none() && !value.is_null() {
        return Err(format!("{name}: {:.80} is not opted_in, subscribed or unsubscribed", value.to_string()));
    }
    Ok(state)
}

/// A standard attribute as it is kept. Null removes it.
pub(crate) fn standard(name: &str, value: &Value, country: Option<&str>) -> Result<Value, String> {
    let text = match value {
        Value::Null => return Ok(Value::Null),
        Value::String(text) if text.trim().is_empty() => return Ok(Value::Null),
        Value::String(text) if text.len() <= 1000 => text.trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return Err(format!("{name}: expected text of at most 1,000 bytes")),
    };
    let kept = match name {
        "email" => address::email(&text),
        "phone" => address::phone(&text, country),
        "time_zone" => time_zone(&text).ok_or_else(|| format!("{text:?} is not a zone such as Europe/Paris")),
        "dob" => birthday(&text).ok_or_else(|| format!("{text:?} is not a date such as 1990-01-31")),
        _ => Ok(text),
    };
    kept.map(Value::from).map_err(|fault| format!("{name}: {fault}"))
}

fn birthday(text: &str) -> Option<String> {
    let date = text.get(..10).and_then(|day| day.parse::<Date>().ok());
    let date = date.or_else(|| Date::strptime("%m/%d/%Y", text).ok())?;
    (date.year() >= 1000).then(|| date.to_string())
}

/// An IANA name, or one of the Rails names that Braze also takes.
fn time_zone(text: &str) -> Option<String> {
    let name = match text {
        "Eastern Time (US & Canada)" => "America/New_York",
        "Central Time (US & Canada)" => "America/Chicago",
        "Mountain Time (US & Canada)" => "America/Denver",
        "Pacific Time (US & Canada)" => "America/Los_Angeles",
        other => other,
    };
    let named = |area| TimeZone::get(&format!("{area}{}", name.replace(' ', "_"))).ok();
    let zone =
        ["", "Europe/", "America/", "Asia/", "Australia/", "Africa/", "Pacific/"].into_iter().find_map(named);
    zone?.iana_name().map(str::to_owned)
}

/// What a custom attribute that holds `old` becomes. Null removes it.
pub(crate) fn custom(old: Option<&Value>, written: &Value, merges: bool) -> Result<Value, String> {
    let is_only = |operators: &[&str]| {
        let members = written.as_object().filter(|members| !members.is_empty());
        members.is_some_and(|members| members.keys().all(|key| operators.contains(&key.as_str())))
    };
    let new = if is_only(&["inc"]) {
        sum(old.unwrap_or(&0.into()), &written["inc"])
            .ok_or("inc needs a number, and adds only to a number")?
            .into()
    } else if is_only(&["add", "remove"]) {
        edit_set(items(old), written)
    } else if is_only(&["$add", "$remove", "$update"]) {
        edit_objects(items(old), written)?
    } else if let Some(old) = old.filter(|_| merges) {
        merged(old.clone(), written)
    } else {
        written.clone()
    };
    if weight(&new, 0) > MOST_VALUE_BYTES {
        return Err(format!("a value may hold 100 KB, nested {MOST_DEPTH} deep"));
    }
    Ok(new)
}

fn sum(left: &Value, right: &Value) -> Option<Number> {
    match left.as_i64().zip(right.as_i64()) {
        Some((left, right)) => left.checked_add(right).map(Number::from),
        None => Number::from_f64(left.as_f64()? + right.as_f64()?),
    }
}

fn items(value: Option<&Value>) -> Vec<Value> {
    match value {
        Some(Value::Array(items)) => items.clone(),
        None | Some(Value::Null) => Vec::new(),
        Some(one) => vec![one.clone()],
    }
}

/// Adding an item again moves it to the end, and a full list drops its oldest.
fn edit_set(mut set: Vec<Value>, written: &Value) -> Value {
    set.extend(items(written.get("add")));
    let mut seen: std::collections::HashSet<_> = items(written.get("remove")).into_iter().collect();
    let mut kept: Vec<_> =
        set.into_iter().rev().filter(|item| seen.insert(item.clone())).take(MOST_ITEMS).collect();
    kept.reverse();
    kept.into()
}

fn edit_objects(mut objects: Vec<Value>, written: &Value) -> Result<Value, String> {
    let (removals, updates) = (items(written.get("$remove")), items(written.get("$update")));
    if removals.len() + updates.len() > MOST_ITEMS {
        return Err(format!("$remove and $update take {MOST_ITEMS} objects at a time"));
    }
    let picks = |order: &Value, object: &Value| {
        let held = order["$identifier_key"].as_str().and_then(|key| object.get(key));
        held == Some(&order["$identifier_value"])
    };
    objects.extend(items(written.get("$add")));
    objects.retain(|object| !removals.iter().any(|order| picks(order, object)));
    for order in &updates {
        for object in objects.iter_mut().filter(|object| picks(order, object)) {
            *object = merged(object.take(), order.get("$new_object").ok_or("$update needs $new_object")?);
        }
    }
    Ok(objects.into())
}

fn merged(old: Value, written: &Value) -> Value {
    let (Value::Object(mut members), Value::Object(changes)) = (old, written) else { return written.clone() };
    for (name, change) in changes {
        let member = members.entry(name).or_insert(Value::Null);
        *member = merged(member.take(), change);
    }
    members.retain(|_, member| !member.is_null());
    members.into()
}
