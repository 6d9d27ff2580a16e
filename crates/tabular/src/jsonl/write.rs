//! Writes each row as one JSON object.

use std::{collections::HashSet, io::Write};

use crate::{
    Cell, Column, Field, Format, Kind, Layout, WriteOptions,
    error::{Fault, Result, excerpt},
};

pub(crate) struct Sink {
    columns: Vec<Column>,
    /// Each own and added column's key, as JSON.
    keys: Vec<String>,
    same_format: bool,
    line_ending: String,
    /// The indexes of the current row's fields, in the order to write them.
    order: Vec<usize>,
}

impl Sink {
    pub fn start(out: &mut impl Write, layout: &Layout, options: &WriteOptions) -> Result<Self> {
        let same_format = layout.format == Format::Jsonl;
        let own =
            layout.columns.iter().map(|column| if same_format { column.header() } else { &column.name });
        let mut seen = HashSet::new();
        let mut keys = Vec::new();
        for key in own.chain(options.added.iter().map(String::as_str)) {
            if !seen.insert(key) {
                return Err(Fault::new(format!("two columns are called {}; rename one", excerpt(key))));
            }
            keys.push(serde_json::to_string(key)?);
        }
        if same_format && layout.dialect.bom {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let line_ending = if same_format { &layout.dialect.line_ending } else { "\n" }.to_owned();
        Ok(Self { columns: layout.columns.clone(), keys, same_format, line_ending, order: Vec::new() })
    }

    pub fn write_row(&mut self, out: &mut impl Write, fields: &[Field<'_>]) -> Result<()> {
        self.put_in_order(fields);
        out.write_all(b"{")?;
        for (count, &index) in self.order.iter().enumerate() {
            for piece in [if count == 0 { "" } else { "," }, &self.keys[index], ":"] {
                out.write_all(piece.as_bytes())?;
            }
            match fields[index] {
                Field::Own(cell) => self.write_cell(out, index, cell.content())?,
                Field::Written(value) => serde_json::to_writer(&mut *out, value)?,
            }
        }
        out.write_all(b"}")?;
        Ok(out.write_all(self.line_ending.as_bytes())?)
    }

    fn put_in_order(&mut self, fields: &[Field<'_>]) {
        self.order.clear();
        let mut moved = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            match field {
                Field::Own(Cell::Blank) if self.same_format => {}
                Field::Own(Cell::Moved(position, _)) => moved.push((*position, index)),
                _ => self.order.push(index),
            }
        }
        moved.sort_unstable();
        for (position, index) in moved {
            self.order.insert(position.min(self.order.len()), index);
        }
    }

    fn write_cell(&self, out: &mut impl Write, index: usize, cell: &Cell) -> Result<()> {
        let added = Column::new("", Kind::Json);
        let column = self.columns.get(index).unwrap_or(&added);
        match cell {
            Cell::Json(json) => out.write_all(json.as_bytes())?,
            Cell::Boolean(boolean) if self.same_format => write!(out, "{boolean}")?,
            Cell::Text(text) if self.same_format && cell.is_blank() => serde_json::to_writer(out, text)?,
            _ => serde_json::to_writer(out, &column.value(cell))?,
        }
        Ok(())
    }
}
