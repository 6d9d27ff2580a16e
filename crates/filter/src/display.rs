//! Prints a filter as text that reads back as the same filter.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use crate::{Condition, Filter, op::Takes, parse::bare_value};

impl Display for Filter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.has_text_form() {
            return self.write(f);
        }
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Filter {
    /// A group of one has no `and` or `or` to show what it is.
    fn has_text_form(&self) -> bool {
        !matches!(self, Self::All(parts) | Self::Any(parts) if parts.len() < 2)
            && self.parts().iter().all(Self::has_text_form)
    }

    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (first, between) = match self {
            Self::Condition(condition) => return condition.fmt(f),
            Self::All(_) => ("", " and "),
            Self::Any(_) => ("", " or "),
            Self::Not(_) => ("not ", ""),
        };
        for (index, part) in self.parts().iter().enumerate() {
            let (open, close) =
                if matches!(part, Self::All(_) | Self::Any(_)) { ("(", ")") } else { ("", "") };
            write!(f, "{}{open}", if index == 0 { first } else { between })?;
            part.write(f)?;
            f.write_str(close)?;
        }
        Ok(())
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (takes, value) = match self.value() {
            Value::Null => (Takes::Nothing, String::new()),
            Value::Array(items) => {
                (Takes::List, format!(" ({})", items.iter().map(value).collect::<Vec<_>>().join(", ")))
            }
            one => (Takes::Value, format!(" {}", value(one))),
        };
        write!(f, "{} {}{value}", word(self.field()), self.op().spelling(takes).unwrap_or_default())
    }
}

fn value(value: &Value) -> String {
    match value {
        Value::String(text) if bare_value(text).is_string() => word(text),
        Value::String(text) => quoted(text),
        other => other.to_string(),
    }
}

/// The text as it is, or in quotes where it could be read as something else.
fn word(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["and", "or", "not", "null", "any", "all", "none", "of", "is"];
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.' | '-'))
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword));
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
