//! The XML of the cells that Errand writes.

use std::{borrow::Cow, fmt::Write};

use jiff::civil::{DateTime, Time, date};
use serde_json::Value;

use super::package::style;
use crate::{Cell, Column, Kind, number};

/// A new value for one cell of a row.
pub(super) struct Edit<'a> {
    pub column: usize,
    pub content: Content<'a>,
    pub style: Style,
}

#[derive(Clone, Copy)]
pub(super) enum Style {
    /// Whatever the cell has now.
    Own,
    /// That of the cell to its left.
    Neighbour,
    Index(u32),
}

pub(super) enum Content<'a> {
    Empty,
    /// Typed as text, which a spreadsheet never runs as a formula.
    Text(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
}

impl<'a> Edit<'a> {
    pub fn written(column: usize, value: &'a Value) -> Self {
        let content = match value {
            Value::Null => Content::Empty,
            Value::String(text) => Content::Text(text.into()),
            other => Content::not_text(other),
        };
        Self { column, content, style: Style::Own }
    }

    /// One of a file's own cells, in a new workbook. A formula becomes its result, because the
    /// cells that it names are not where they were.
    pub fn own(index: usize, column: Option<&Column>, cell: &'a Cell) -> Self {
        let plain = |content| Self { column: index, content, style: Style::Own };
        let dated = |text: &str| {
            let (days, style) = serial(text)?;
            Some(Self { column: index, content: Content::Number(days), style: Style::Index(style) })
        };
        let typed = match cell.content() {
            cell if cell.text().is_empty() => Some(plain(Content::Empty)),
            Cell::Number(number) => Some(plain(Content::Number(*number))),
            Cell::Boolean(boolean) => Some(plain(Content::Boolean(*boolean))),
            Cell::Time(text) => dated(text),
            Cell::Json(json) => {
                number::from_json(json).map(|number| plain(Content::not_text(&number.into())))
            }
            _ => column.filter(|column| column.kind != Kind::String).and_then(|column| {
                match column.value(cell) {
                    Value::String(text) if column.kind == Kind::Time => dated(&text),
                    value @ (Value::Number(_) | Value::Bool(_)) => Some(plain(Content::not_text(&value))),
                    _ => None,
                }
            }),
        };
        typed.unwrap_or_else(|| plain(Content::Text(cell.text())))
    }

    /// Appends the cell's element, with `prefix` as the namespace prefix of the sheet.
    pub fn write(&self, row: u64, style: Option<u32>, prefix: &str, xml: &mut String) {
        let p = prefix;
        if matches!(self.content, Content::Empty) && style.is_none() {
            return;
        }
        // Writing to a string cannot fail.
        let _ = write!(xml, "<{p}c r=\"{}{row}\"", Letters(self.column));
        let _ = style.map(|style| write!(xml, " s=\"{style}\""));
        let _ = match &self.content {
            Content::Empty => write!(xml, "/>"),
            Content::Number(number) => write!(xml, "><{p}v>{}</{p}v></{p}c>", number::to_value(*number)),
            Content::Boolean(boolean) => write!(xml, " t=\"b\"><{p}v>{}</{p}v></{p}c>", u8::from(*boolean)),
            Content::Text(text) => {
                xml.extend([" t=\"inlineStr\"><", p, "is><", p, "t xml:space=\"preserve\">"]);
                escape(text, xml);
                write!(xml, "</{p}t></{p}is></{p}c>")
            }
        };
    }
}

impl Content<'_> {
    fn not_text(value: &Value) -> Self {
        match (value, value.as_f64()) {
            (Value::Bool(boolean), _) => Self::Boolean(*boolean),
            // A spreadsheet keeps 15 digits.
            (_, Some(number)) if value.is_f64() || number.abs() < 1e15 => Self::Number(number),
            _ => Self::Text(value.to_string().into()),
        }
    }
}

/// An ISO 8601 date or time as a spreadsheet counts it, with its style. A spreadsheet has no time
/// zones, and miscounts the days before March 1900.
fn serial(iso: &str) -> Option<(f64, u32)> {
    const DAY: f64 = 86_400.0;
    if iso.get(10..).is_some_and(|clock| clock.contains(['Z', 'z', '+', '-', '['])) {
        return None;
    }
    let Ok(moment) = iso.parse::<DateTime>() else {
        return Some((
            iso.parse::<Time>().ok()?.duration_since(Time::midnight()).as_secs_f64() / DAY,
            style::TIME,
        ));
    };
    let days = moment.duration_since(date(1899, 12, 30).into()).as_secs_f64() / DAY;
    (days >= 61.0).then_some((days, if iso.len() == 10 { style::DATE } else { style::DATE_TIME }))
}

/// Appends text as XML. What XML cannot hold is spelled `_x0000_`, as ECMA-376 lays down.
pub(super) fn escape(text: &str, xml: &mut String) {
    for (at, character) in text.char_indices() {
        let reads_as_escape = || matches!(text.as_bytes()[at..], [_, b'x', _, _, _, _, b'_', ..]);
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            '\r' => xml.push_str("&#13;"),
            '\t' | '\n' => xml.push(character),
            '_' if reads_as_escape() => xml.push_str("_x005F_"),
            ..' ' | '\u{fffe}' | '\u{ffff}' => _ = write!(xml, "_x{:04X}_", u32::from(character)),
            _ => xml.push(character),
        }
    }
}

/// A column's index from 0, shown as A, B, … AA.
pub(super) struct Letters(pub usize);

impl Letters {
    /// The column of a reference such as `B7`.
    pub fn of(reference: &str) -> Option<usize> {
        let letters = reference.bytes().take_while(u8::is_ascii_alphabetic).take(3);
        letters
            .fold(0, |sum, letter| sum * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1)
            .checked_sub(1)
    }
}

impl std::fmt::Display for Letters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 >= 26 {
            Self(self.0 / 26 - 1).fmt(f)?;
        }
        f.write_char(char::from(b'A' + (self.0 % 26) as u8))
    }
}
