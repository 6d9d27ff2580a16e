//! A cell as the file holds it, and its stored form.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, MapAccess, Visitor},
    ser::SerializeMap,
};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The line on which the row starts, or its number in a worksheet, from 1.
    pub line: u64,
    pub cells: Vec<Cell>,
}

impl Row {
    pub(crate) fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.content().is_blank())
    }
}

/// Stored as JSON, the first four are `null`, a string, a number and a boolean; the rest are objects.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// No cell at all, or an absent JSON key.
    #[default]
    Blank,
    Text(String),
    /// A worksheet's number.
    Number(f64),
    Boolean(bool),
    /// A worksheet's date, time of day or both, in ISO 8601.
    Time(String),
    /// A JSON number, list, object or `null`, as it was spelled.
    Json(String),
    /// A worksheet's formula, without its `=`, and the result that was saved with it.
    Formula(String, Box<Cell>),
    /// A JSON value whose key stood out of column order, and its position in its object.
    Moved(usize, Box<Cell>),
}

impl Cell {
    /// Whether there is nothing here but whitespace. A formula is never blank, even when its result
    /// is, so that filling blanks cannot replace one.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Blank => true,
            Self::Text(text) => text.trim_start().is_empty(),
            Self::Json(json) => json == "null",
            Self::Moved(_, cell) => cell.is_blank(),
            Self::Number(_) | Self::Boolean(_) | Self::Time(_) | Self::Formula(..) => false,
        }
    }

    /// Takes off the apostrophe that kept this text from running as a formula in an export.
    pub fn unguard(&mut self) {
        if let Self::Text(text) = self
            && text.strip_prefix('\'').is_some_and(crate::delimited::could_run)
        {
            text.remove(0);
        }
    }

    /// The cell as text; for a formula, its result.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Blank => "".into(),
            Self::Json(json) if json == "null" => "".into(),
            Self::Text(text) | Self::Time(text) | Self::Json(text) => text.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Boolean(true) => "true".into(),
            Self::Boolean(false) => "false".into(),
            Self::Formula(_, cell) | Self::Moved(_, cell) => cell.text(),
        }
    }

    /// The value itself, without the formula or the position around it.
    pub(crate) fn content(&self) -> &Self {
        match self {
            Self::Formula(_, cell) | Self::Moved(_, cell) => cell.content(),
            cell => cell,
        }
    }

    /// Whether dropping the cell would lose nothing, not even a space.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::Blank) || matches!(self, Self::Text(text) if text.is_empty())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Blank,
            Value::String(text) => Self::Text(text.clone()),
            Value::Bool(boolean) => Self::Boolean(*boolean),
            other => Self::Json(other.to_string()),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tag {
    Time,
    Json,
    Formula,
    Moved,
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn tagged<S: Serializer>(serializer: S, tag: Tag, value: impl Serialize) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(Some(1))?;
            map.serialize_entry(&tag, &value)?;
            map.end()
        }
        match self {
            Self::Blank => serializer.serialize_unit(),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Boolean(boolean) => serializer.serialize_bool(*boolean),
            Self::Time(time) => tagged(serializer, Tag::Time, time),
            Self::Json(json) => tagged(serializer, Tag::Json, json),
            Self::Formula(formula, result) => tagged(serializer, Tag::Formula, (formula, result)),
            Self::Moved(position, cell) => tagged(serializer, Tag::Moved, (position, cell)),
        }
    }
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CellVisitor)
    }
}

struct CellVisitor;

impl<'de> Visitor<'de> for CellVisitor {
    type Value = Cell;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a stored cell")
    }

    fn visit_unit<E>(self) -> Result<Cell, E> {
        Ok(Cell::Blank)
    }

    fn visit_str<E>(self, text: &str) -> Result<Cell, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, boolean: bool) -> Result<Cell, E> {
        Ok(Cell::Boolean(boolean))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Cell, E> {
        Ok(Cell::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Cell, E> {
        Ok(Cell::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Cell, E> {
        Ok(Cell::Number(number as f64))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Cell, A::Error> {
        match map.next_key()?.ok_or_else(|| de::Error::invalid_length(0, &self))? {
            Tag::Time => map.next_value().map(Cell::Time),
            Tag::Json => map.next_value().map(Cell::Json),
            Tag::Formula => map.next_value().map(|(formula, result)| Cell::Formula(formula, result)),
            Tag::Moved => map.next_value().map(|(position, cell)| Cell::Moved(position, cell)),
        }
    }
}
