//! Values as text: in an output, as a filter's input, and as JSON.

use super::{Builder, Text, Value};
use crate::{Escape, budget::Budget, error::Fallible, escape::Safe};

/// How lists and objects are spelled out.
struct Notation {
    nil: &'static str,
    comma: &'static str,
    colon: &'static str,
    sorts_keys: bool,
}

const RUBY: Notation = Notation { nil: "nil", comma: ", ", colon: "=>", sorts_keys: false };
const JSON: Notation = Notation { nil: "null", comma: ",", colon: ":", sorts_keys: false };
const CANONICAL: Notation = Notation { sorts_keys: true, ..JSON };

impl<'a> Value<'a> {
    /// Writes the value as `{{ }}` does: a list's items run together.
    pub fn print(&self, out: &mut Builder) -> Fallible<()> {
        out.budget.handle(self.bytes())?;
        match self {
            Self::Text(text) => out.append(text),
            Self::Array(_) | Self::List(_) => self.items().try_for_each(|item| item.print(out)),
            _ => out.append(&self.text(out.budget)?),
        }
    }

    /// The value as a string filter sees it.
    pub fn text(&self, budget: &Budget) -> Fallible<Text<'a>> {
        let text = match self {
            Self::Text(text) => return Ok(text.clone()),
            Self::Nil | Self::Loop(_) => return Ok(Text::Borrowed("", Safe::Anywhere)),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Range(first, last) => format!("{first}..{last}"),
            Self::Time(time) => time.strftime("%Y-%m-%d %H:%M:%S %z").to_string(),
            Self::Array(_) | Self::List(_) | Self::Object(_) => self.spelled(&RUBY, budget)?,
        };
        Ok(Text::new(text, Safe::Nowhere))
    }

    pub fn json(&self, budget: &Budget) -> Fallible<String> {
        self.spelled(&JSON, budget)
    }

    /// Text that is the same for values that are the same, whatever the order of their keys.
    pub fn canonical(&self, budget: &Budget) -> Fallible<String> {
        self.spelled(&CANONICAL, budget)
    }

    fn spelled(&self, notation: &Notation, budget: &Budget) -> Fallible<String> {
        let mut out = Builder::for_destination(Escape::Json, 0, budget);
        self.spell(notation, &mut out)?;
        Ok(out.into_string())
    }

    fn spell(&self, notation: &Notation, out: &mut Builder) -> Fallible<()> {
        out.budget.handle(self.bytes())?;
        match self {
            Self::Nil | Self::Loop(_) => out.push(notation.nil, Safe::Anywhere),
            Self::Bool(_) | Self::Number(_) => out.append(&self.text(out.budget)?),
            Self::Text(_) | Self::Time(_) => {
                out.push("\"", Safe::Anywhere)?;
                out.push(&self.text(out.budget)?, Safe::Nowhere)?;
                out.push("\"", Safe::Anywhere)
            }
            Self::Array(_) | Self::List(_) | Self::Range(..) => {
                out.push("[", Safe::Anywhere)?;
                for (index, item) in self.items().enumerate() {
                    out.push(if index == 0 { "" } else { notation.comma }, Safe::Anywhere)?;
                    item.spell(notation, out)?;
                }
                out.push("]", Safe::Anywhere)
            }
            Self::Object(object) => {
                let mut entries = Vec::from_iter(*object);
                if notation.sorts_keys {
                    entries.sort_unstable_by_key(|(key, _)| *key);
                }
                out.push("{", Safe::Anywhere)?;
                for (index, (key, value)) in entries.into_iter().enumerate() {
                    out.push(if index == 0 { "" } else { notation.comma }, Safe::Anywhere)?;
                    Value::data(key).spell(notation, out)?;
                    out.push(notation.colon, Safe::Anywhere)?;
                    Value::from(value).spell(notation, out)?;
                }
                out.push("}", Safe::Anywhere)
            }
        }
    }
}
