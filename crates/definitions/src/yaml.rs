//! YAML in and out. What is read remembers the line of each of its parts.

use std::fmt;

use errand_store::{Error, Fault, Problem, Result};
use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::{Options, Spanned, UserMessageFormatter};

/// A value, and where its keys or items are.
#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub value: Value,
    pub places: Places,
}

/// Each key or index of a collection, with its line and the places within it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Places(Vec<(String, u64, Places)>);

impl Places {
    /// The line of the deepest part of `path` that is there; that of the first key if none is.
    pub fn line(&self, path: &[String]) -> Option<u64> {
        let (mut line, mut within) = (self.0.first()?.1, self);
        for step in path {
            let Some((_, found, inner)) = within.0.iter().find(|(name, ..)| name == step) else { break };
            (line, within) = (*found, inner);
        }
        Some(line)
    }
}

fn options() -> Options {
    // Otherwise `no` would be false and `01234` a number, which nobody who lists labels means.
    let mut options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: 48,
            max_documents: 20_000,
            max_events: 1_000_000,
            max_total_scalar_bytes: 20_000_000,
        },
    };
    options.alias_limits.max_total_replayed_events = 100_000;
    options
}

/// The documents of `text`, which `source` names in errors.
pub(crate) fn documents(source: &str, text: &str) -> Result<Vec<Node>> {
    serde_saphyr::from_multiple_with_options(text, options()).map_err(|error| {
        let line = error.location().map(|place| place.line() as usize);
        let place = line.map_or_else(|| source.to_owned(), |line| format!("{source}:{line}"));
        let problem =
            Problem { line, ..Problem::at(&[], error.render_with_formatter(&UserMessageFormatter)) };
        Error::Faults(vec![Fault { place, problem }])
    })
}

/// One value, as typed on a command line.
pub fn from_yaml(text: &str) -> Result<Value> {
    Ok(documents("the value", text)?.pop().unwrap_or_default().value)
}

pub fn to_yaml(value: &Value) -> Result<String> {
    serde_saphyr::to_string(value).map_err(|error| Error::Invalid(format!("cannot write YAML: {error}")))
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! visit_scalars {
    ($($method:ident($scalar:ty)),*) => {$(
        fn $method<E: de::Error>(self, scalar: $scalar) -> Result<Node, E> {
            Ok(Node { value: scalar.into(), places: Places::default() })
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let (mut values, mut places) = (Vec::new(), Vec::new());
        while let Some(Spanned { value: item, referenced, .. }) = items.next_element::<Spanned<Node>>()? {
            places.push((values.len().to_string(), referenced.line(), item.places));
            values.push(item.value);
        }
        Ok(Node { value: values.into(), places: Places(places) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let (mut values, mut places) = (serde_json::Map::new(), Vec::new());
        while let Some((Spanned { value: key, referenced, .. }, node)) =
            entries.next_entry::<Spanned<String>, Node>()?
        {
            places.push((key.clone(), referenced.line(), node.places));
            values.insert(key, node.value);
        }
        Ok(Node { value: values.into(), places: Places(places) })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn labels_that_look_like_other_things_stay_text() {
        assert_eq!(
            from_yaml("[yes, no, 01234, 12, true, 1.5]").unwrap(),
            json!(["yes", "no", "01234", 12, true, 1.5])
        );
    }

    #[test]
    fn any_text_is_read_back_as_it_was_written() {
        let long = "word ".repeat(30);
        let pieces = [
            "no", "null", "~", "1", "01", "1e3", "0x1", " ", "  ", "\n", "\n\n", "\r\n", "\t", ": ", "# ",
            "- ", "---", "...", "{{ a }}", "'", "\"", "\\", "é", "\u{85}", "\u{feff}", "<<", &long,
        ];
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..3000 {
            let mut text =
                || (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let value = json!({"a": text(), "b": [text(), {text(): text()}], "z": 1});
            let yaml = to_yaml(&value).unwrap();
            assert_eq!(from_yaml(&yaml).ok().as_ref(), Some(&value), "{yaml}");
        }
    }
}
