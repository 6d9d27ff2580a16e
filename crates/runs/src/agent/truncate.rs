//! Cuts input down to a size, longest values first, keeping its structure.

use serde_json::{Map, Value};

use super::input::lines;

/// No string is cut shorter than this; past that point, long lists lose their ends.
const SHORTEST: usize = 16;

/// Cuts `values` until they take at most `limit` bytes as a message, and returns the names of
/// those that were cut. `None` if they cannot fit.
pub(super) fn truncate(values: &mut Map<String, Value>, limit: usize) -> Option<Vec<String>> {
    let fits = |values: &Map<String, Value>| values.is_empty() || lines(values).len() <= limit;
    if fits(values) {
        return Some(Vec::new());
    }
    let cut = |bytes, items| {
        values.iter().map(|(name, value)| (name.clone(), capped(value, bytes, items))).collect()
    };
    let fitted: Map<_, _> = match largest(SHORTEST, limit, |bytes| fits(&cut(bytes, limit))) {
        Some(bytes) => cut(bytes, limit),
        None => {
            // Fewer items that can be read are of more use than many stumps.
            let bytes = (limit / 50).max(SHORTEST);
            let with =
                |bytes| largest(1, limit, |items| fits(&cut(bytes, items))).map(|items| cut(bytes, items));
            with(bytes).or_else(|| with(SHORTEST))?
        }
    };
    let names =
        fitted.iter().filter(|&(name, value)| values.get(name) != Some(value)).map(|(name, _)| name.clone());
    let names = names.collect();
    *values = fitted;
    Some(names)
}

/// `value` with at most `bytes` in each string and `items` in each list.
fn capped(value: &Value, bytes: usize, items: usize) -> Value {
    match value {
        Value::String(text) => text[..text.floor_char_boundary(bytes)].into(),
        Value::Array(list) => list.iter().take(items).map(|item| capped(item, bytes, items)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), capped(field, bytes, items))).collect()
        }
        other => other.clone(),
    }
}

/// The largest number in `low..=high` that `holds`, which holds for every smaller one too.
fn largest(mut low: usize, mut high: usize, holds: impl Fn(usize) -> bool) -> Option<usize> {
    if !holds(low) {
        return None;
    }
    while low < high {
        let middle = high - (high - low) / 2;
        if holds(middle) { low = middle } else { high = middle - 1 }
    }
    Some(low)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(value: Value) -> Map<String, Value> {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn the_longest_value_gives_way_first() {
        let mut values =
            object(json!({"title": "Mug", "body": "é".repeat(900), "notes": "n".repeat(300), "price": 4}));
        assert_eq!(truncate(&mut values, 1000).unwrap(), ["body"]);
        assert_eq!((&values["title"], &values["notes"]), (&json!("Mug"), &json!("n".repeat(300))));
        assert!((999..=1000).contains(&lines(&values).len()));
    }

    #[test]
    fn a_list_of_numbers_loses_its_end_and_too_many_keys_do_not_fit() {
        let mut values = object(json!({"scores": (0..1000).collect::<Vec<_>>()}));
        assert_eq!(truncate(&mut values, 21).unwrap(), ["scores"]);
        assert_eq!(values["scores"], json!([0, 1, 2, 3, 4, 5]));
        assert_eq!(truncate(&mut (0..100).map(|n| (format!("k{n}"), json!(n))).collect(), 50), None);
    }

    #[test]
    fn whatever_is_cut_fits_and_keeps_its_keys_and_starts() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let mut text = || {
                (0..random.usize(..400))
                    .map(|_| ['a', '\n', '"', 'é', '🧵'][random.usize(..5)])
                    .collect::<String>()
            };
            let before = object(json!({"a": text(), "b": {"c": text(), "d": [text(), text()]}}));
            let (mut after, limit) = (before.clone(), random.usize(200..1500));
            truncate(&mut after, limit).unwrap();
            assert!(lines(&after).len() <= limit);
            let (before, after) = (Value::Object(before), Value::Object(after));
            for pointer in ["/a", "/b/c", "/b/d/0", "/b/d/1"] {
                let text = |value: &Value| value.pointer(pointer).unwrap().as_str().unwrap().to_owned();
                assert!(text(&before).starts_with(&text(&after)));
            }
        }
    }
}
