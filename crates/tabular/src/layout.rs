//! What a file's columns mean, and how the file was saved. This is a stored format.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Cell, DateOrder, Dialect, Format, Row, Sheet, error::excerpt, number, time};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub format: Format,
    pub columns: Vec<Column>,
    /// What the user should be told about how the file was read.
    pub notes: Vec<String>,
    /// The file has no header row.
    pub headless: bool,
    /// The rows above the header, blank ones too.
    pub title_rows: Vec<Row>,
    /// How many cells the header had. Empty ones at its end are not columns until a row fills them.
    pub header_width: usize,
    /// The decimal mark of the file's numbers, where it shows one.
    pub decimal: Option<char>,
    pub dialect: Dialect,
    pub sheet: Option<Sheet>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    /// Unique, trimmed and never blank.
    pub name: String,
    pub kind: Kind,
    /// The header as written, where that is not the name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The decimal mark, where a number depends on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<char>,
    /// The order of day and month, where a date depends on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,
    /// What kind of JSON it was declared to hold, such as `array`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<String>,
    /// The file has a space after each separator, which is no part of the value.
    pub padded: bool,
    /// Every cell was blank, so `kind` is only a default.
    pub empty: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ColumnKind")]
pub enum Kind {
    #[default]
    String,
    Number,
    Boolean,
    /// A date, with or without a time, as ISO 8601 text.
    Time,
    /// Lists, objects or a mixture of types.
    Json,
}

impl Layout {
    /// The column with this name, or else the only one that differs in case or surrounding space.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.position(name).or_else(|| {
            let wanted = name.trim().to_lowercase();
            let mut alike =
                (0..self.columns.len()).filter(|&i| self.columns[i].name.to_lowercase() == wanted);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// A cell of a mixed column as a number, if it is one with or without a currency or percent sign.
    /// `None` too where the two decimal marks would give different numbers and the file shows neither.
    pub fn amount(&self, cell: &Cell) -> Option<f64> {
        let text = cell.text();
        let bare = text.trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%".contains(c));
        match [self.decimal.unwrap_or('.'), self.decimal.unwrap_or(',')].map(|mark| number::parse(bare, mark))
        {
            [Some(one), Some(other)] => (one == other).then_some(one),
            [one, other] => one.or(other),
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// Takes in the columns of another file, and returns the index that each of them has here.
    /// Where the two disagree on what a column holds, it becomes text, which misreads neither.
    /// Where only their notations differ, the other's cells need [`Column::adopt`].
    pub fn absorb(&mut self, other: &Self) -> Vec<usize> {
        let mut taken: HashSet<usize> = other.columns.iter().filter_map(|c| self.position(&c.name)).collect();
        let mut indexes = Vec::with_capacity(other.columns.len());
        for column in &other.columns {
            let known = self
                .position(&column.name)
                .or_else(|| self.find(&column.name).filter(|i| !taken.contains(i)));
            let index = known.unwrap_or(self.columns.len());
            match known {
                Some(_) => self.columns[index].widen(column),
                None => self.columns.push(Column { header: None, ..column.clone() }),
            }
            taken.insert(index);
            indexes.push(index);
        }
        self.headless &= other.headless;
        self.dialect.bare_quotes &= other.dialect.bare_quotes;
        indexes
    }
}

impl Column {
    /// A column that came from no file.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, ..Self::default() }
    }

    /// The header as the file had it, which may be blank or repeated.
    pub fn header(&self) -> &str {
        self.header.as_deref().unwrap_or(&self.name)
    }

    /// The cell as the file has it: text stays text, whatever the rest of the column holds.
    pub fn as_written(&self, cell: &Cell) -> Value {
        self.read(Kind::Json, cell)
    }

    /// The cell as a value of this column's kind. Blank is null; a cell of another kind is its text.
    pub fn value(&self, cell: &Cell) -> Value {
        self.read(self.kind, cell)
    }

    /// Why the cell is no value of this column's kind, if it is none.
    pub fn misfit(&self, cell: &Cell) -> Option<String> {
        let (cell, value) = (cell.content(), self.value(cell));
        let text = cell.text();
        let wanted = match self.kind {
            _ if value.is_null() => return None,
            Kind::Number if self.decimal.is_none() && text.contains(',') => {
                "a number, unless the decimal mark is a comma"
            }
            Kind::Number if !value.is_number() => "a number",
            Kind::Boolean if !value.is_boolean() => "true or false",
            Kind::Time if !value.as_str().is_some_and(time::is_iso) => "a date such as 2024-01-31",
            _ => return None,
        };
        Some(format!("{} is not {wanted}", excerpt(&text)))
    }

    /// The cell for a value that a person or a program gives, which reads the same whatever file the
    /// column came from.
    pub fn accept(&self, value: &Value) -> Result<Cell, String> {
        let cell = Cell::from(value);
        match (self.kind, value) {
            (Kind::String, _) => return Ok(cell),
            (Kind::Json, Value::String(text)) => {
                return Ok(serde_json::from_str::<Value>(text).map_or(cell, |value| Cell::from(&value)));
            }
            _ => {}
        }
        // Forms show numbers with a point, so that mark comes first.
        let decimal = self.decimal.filter(|&mark| mark == ',' && cell.text().contains(mark));
        let column = Self { decimal, padded: false, ..self.clone() };
        column.misfit(&cell).map_or_else(|| Ok(Cell::from(&column.value(&cell))), Err)
    }

    fn read(&self, kind: Kind, cell: &Cell) -> Value {
        let cell = cell.content();
        if cell.is_blank() {
            return Value::Null;
        }
        let typed = match (kind, cell) {
            (Kind::String, _) => None,
            (Kind::Number, Cell::Text(text)) => {
                number::parse(text.trim(), self.decimal.unwrap_or('.')).map(number::to_value)
            }
            (Kind::Boolean, Cell::Text(text)) => parse_boolean(text.trim()).map(Value::Bool),
            (Kind::Time, Cell::Text(text)) => time::to_iso(text.trim(), self.date_order).map(Value::String),
            (_, Cell::Number(number)) => Some(number::to_value(*number)),
            (_, Cell::Boolean(boolean)) => Some(Value::Bool(*boolean)),
            (_, Cell::Json(json)) if json.starts_with(['[', '{']) => serde_json::from_str(json).ok(),
            (_, Cell::Json(json)) => number::from_json(json).map(Value::Number),
            _ => None,
        };
        typed.unwrap_or_else(|| {
            let text = cell.text();
            text.strip_prefix(' ').filter(|_| self.padded).unwrap_or(&text).into()
        })
    }

    /// A cell of the column `from`, such that it means the same here, whatever their notations.
    pub fn adopt(&self, cell: Cell, from: &Self) -> Cell {
        let differs = match from.kind {
            Kind::Number => from.decimal.is_some_and(|mark| mark != self.decimal.unwrap_or('.')),
            Kind::Time => from.date_order.is_some_and(|order| Some(order) != self.date_order),
            _ => false,
        };
        if differs && self.kind == from.kind { Cell::from(&from.value(&cell)) } else { cell }
    }

    fn widen(&mut self, other: &Self) {
        if other.empty {
            return;
        }
        if self.empty {
            self.kind = other.kind;
        } else if self.kind == Kind::Json || other.kind == Kind::Json {
            self.kind = Kind::Json;
        } else if self.kind != other.kind {
            self.kind = Kind::String;
        }
        self.empty = false;
        self.padded |= other.padded;
        self.decimal = self.decimal.or(other.decimal);
        self.date_order = self.date_order.or(other.date_order);
    }
}

pub(crate) fn parse_boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| text.eq_ignore_ascii_case(word).then_some(value))
}
