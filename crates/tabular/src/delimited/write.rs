//! Writes rows as CSV or TSV.

use std::{borrow::Cow, io::Write};

use serde_json::Value;

use super::Dialect;
use crate::{Cell, Field, Format, Layout, WriteOptions, error::Result, number};

pub(crate) struct Sink {
    dialect: Dialect,
    guard_own_cells: bool,
    /// The decimal mark of each own and added column.
    decimals: Vec<char>,
    own_columns: usize,
    /// The file's empty last columns, which stay where they were.
    spare_columns: usize,
    /// The row being written, with a delimiter after each cell.
    row: String,
}

impl Sink {
    pub fn start(out: &mut impl Write, layout: &Layout, options: &WriteOptions) -> Result<Self> {
        let same_format = options.format == layout.format;
        let mut dialect = layout.dialect.clone();
        if !same_format {
            let delimiter = if options.format == Format::Tsv { '\t' } else { ',' };
            // What came from a spreadsheet goes back to one, which needs the mark to see UTF-8.
            dialect = Dialect {
                delimiter,
                bom: dialect.bom || layout.format == Format::Xlsx,
                ..Dialect::default()
            };
        }
        // A spreadsheet takes bare quotes for quoting, so they could hide a formula.
        dialect.bare_quotes &= !options.guard_own_cells;
        let marks =
            layout.columns.iter().map(|column| column.decimal).chain(options.added.iter().map(|_| None));
        let mut sink = Self {
            dialect,
            guard_own_cells: options.guard_own_cells,
            decimals: marks.map(|mark| mark.or(layout.decimal).unwrap_or('.')).collect(),
            own_columns: layout.columns.len(),
            spare_columns: if same_format {
                layout.header_width.saturating_sub(layout.columns.len())
            } else {
                0
            },
            row: String::new(),
        };

        if sink.dialect.bom {
            out.write_all("\u{feff}".as_bytes())?;
        }
        if let Some(line) = &sink.dialect.sep_line {
            write!(out, "{line}{}", sink.dialect.line_ending)?;
        }
        for title in layout.title_rows.iter().filter(|_| same_format) {
            title.cells.iter().for_each(|cell| sink.push(&cell.text(), options.guard_own_cells));
            sink.end_row(out)?;
        }
        if !(same_format && layout.headless) {
            for column in &layout.columns {
                sink.push(if same_format { column.header() } else { &column.name }, options.guard_own_cells);
            }
            sink.push_spares();
            options.added.iter().for_each(|header| sink.push(header, true));
            sink.end_row(out)?;
        }
        Ok(sink)
    }

    pub fn write_row(&mut self, out: &mut impl Write, fields: &[Field<'_>]) -> Result<()> {
        for (index, field) in fields.iter().enumerate() {
            let decimal = self.decimals[index];
            match field {
                Field::Own(cell) => match cell.content() {
                    Cell::Number(_) => self.push_number(&cell.text(), decimal),
                    Cell::Json(json) if decimal != '.' && number::from_json(json).is_some() => {
                        self.push_number(json, decimal);
                    }
                    cell => self.push(&cell.text(), self.guard_own_cells),
                },
                Field::Written(Value::Null) => self.push("", false),
                Field::Written(Value::String(text)) => self.push(text, true),
                Field::Written(Value::Number(number)) => self.push_number(&number.to_string(), decimal),
                Field::Written(value) => self.push(&value.to_string(), false),
            }
            if index + 1 == self.own_columns {
                self.push_spares();
            }
        }
        self.end_row(out)
    }

    fn push_spares(&mut self) {
        (0..self.spare_columns).for_each(|_| self.push("", false));
    }

    fn push_number(&mut self, number: &str, decimal: char) {
        self.push(&number.replace('.', decimal.encode_utf8(&mut [0; 4])), false);
    }

    fn push(&mut self, text: &str, guard: bool) {
        let Dialect { delimiter, quote_all, bare_quotes, .. } = self.dialect;
        let visible = if bare_quotes { text.trim_start_matches('"') } else { text };
        let text = if guard && could_run(visible) { Cow::from(format!("'{text}")) } else { text.into() };
        let breaks_row = |byte| matches!(byte, b'\n' | b'\r') || byte == delimiter as u8;
        if bare_quotes && text.bytes().any(breaks_row) {
            // Such a file has no way to hold these but the escapes that database dumps use.
            self.row += &text.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r");
        } else if !bare_quotes && (quote_all || text.bytes().any(|byte| byte == b'"' || breaks_row(byte))) {
            self.row.push('"');
            for piece in text.split('"') {
                self.row.extend([piece, "\"\""]);
            }
            self.row.pop();
        } else {
            self.row += &text;
        }
        self.row.push(delimiter);
    }

    fn end_row(&mut self, out: &mut impl Write) -> Result<()> {
        self.row.pop();
        self.row += &self.dialect.line_ending;
        out.write_all(self.row.as_bytes())?;
        self.row.clear();
        Ok(())
    }
}

/// Whether a spreadsheet could take the text for a formula. Signed numbers and phone numbers can
/// call nothing, so they stay as they are.
pub(crate) fn could_run(text: &str) -> bool {
    let mut rest = text.trim_start().chars();
    match rest.next() {
        Some('=' | '@' | '＝' | '＠') => true,
        Some('+' | '-' | '＋' | '－') => {
            let is_inert = |c: char| c.is_ascii_digit() || " ().,-%€$£\u{a0}\u{202f}".contains(c);
            !rest.all(is_inert) && !text.trim().replace(',', ".").parse().is_ok_and(f64::is_finite)
        }
        _ => false,
    }
}
