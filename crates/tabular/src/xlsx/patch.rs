//! Copies a worksheet's XML from top to bottom, changing some cells on the way.

use std::{
    collections::HashMap,
    io::{BufRead, Write},
    mem,
};

use quick_xml::events::{BytesStart, Event};

use super::{
    cells::{Edit, Letters, Style},
    damaged,
    package::{attribute, without},
};
use crate::error::{Fault, Result};

pub(super) struct Patcher<W: Write> {
    source: quick_xml::Reader<Box<dyn BufRead + Send>>,
    buffer: Vec<u8>,
    out: quick_xml::Writer<W>,
    /// The namespace prefix of the sheet's elements, with its colon.
    prefix: String,
    /// The source's next row, if it has one.
    next: Option<SourceRow>,
    last_edited: u64,
    /// Shared formulas whose first cell was replaced, by id, with that cell's row and column.
    orphaned: HashMap<String, (String, (u32, u32))>,
}

struct SourceRow {
    number: u64,
    tag: BytesStart<'static>,
    cells: Vec<SourceCell>,
}

struct SourceCell {
    column: usize,
    tag: BytesStart<'static>,
    formula: Option<Formula>,
    /// The XML inside the cell, after any formula.
    rest: Vec<u8>,
}

struct Formula {
    tag: BytesStart<'static>,
    /// As escaped in the XML.
    text: String,
}

impl<W: Write> Patcher<W> {
    /// Copies what stands above the rows of a sheet that will be `width` columns wide.
    pub fn start(source: Box<dyn BufRead + Send>, out: W, width: usize) -> Result<Self> {
        let mut source = quick_xml::Reader::from_reader(source);
        source.config_mut().expand_empty_elements = true;
        let mut out = quick_xml::Writer::new(out);
        let mut buffer = Vec::new();
        let prefix = loop {
            match next_event(&mut source, &mut buffer)? {
                Event::Start(tag) if tag.local_name().as_ref() == "dimension" => {
                    out.write_event(Event::Start(widen(&tag, width)))?;
                }
                Event::Start(tag) if tag.local_name().as_ref() == "sheetData" => {
                    out.write_event(Event::Start(tag.borrow()))?;
                    break tag.name().0.trim_end_matches("sheetData").to_owned();
                }
                event => out.write_event(event)?,
            }
        };
        let mut patcher =
            Self { source, buffer, out, prefix, next: None, last_edited: 0, orphaned: HashMap::new() };
        patcher.next = patcher.read_row(0)?;
        Ok(patcher)
    }

    /// Copies the rows above row `number`, then that row with `edits`, which are in column order.
    pub fn edit_row(&mut self, number: u64, edits: &[Edit<'_>]) -> Result<()> {
        if number <= mem::replace(&mut self.last_edited, number) {
            return Err(Fault::at(number, "the rows of a workbook must be written in their own order"));
        }
        self.copy_rows_above(number)?;
        let row = self.take_row(number)?.unwrap_or_else(|| {
            let tag = BytesStart::new(format!("{}row", self.prefix));
            SourceRow {
                number,
                tag: tag.with_attributes([("r", number.to_string().as_str())]),
                cells: Vec::new(),
            }
        });
        self.write_row(row, edits)
    }

    /// Copies the rest of the sheet.
    pub fn finish(mut self) -> Result<W> {
        self.copy_rows_above(u64::MAX)?;
        write!(self.out.get_mut(), "</{}sheetData>", self.prefix)?;
        loop {
            self.buffer.clear();
            match self.source.read_event_into(&mut self.buffer)? {
                Event::Eof => return Ok(self.out.into_inner()),
                event => self.out.write_event(event)?,
            }
        }
    }

    fn copy_rows_above(&mut self, number: u64) -> Result<()> {
        while let Some(row) = self.take_row(number - 1)? {
            self.write_row(row, &[])?;
        }
        Ok(())
    }

    /// The source's next row, unless it lies below row `last`.
    fn take_row(&mut self, last: u64) -> Result<Option<SourceRow>> {
        let row = self.next.take_if(|row| row.number <= last);
        if let Some(row) = &row {
            self.next = self.read_row(row.number)?;
        }
        Ok(row)
    }

    fn read_row(&mut self, previous: u64) -> Result<Option<SourceRow>> {
        let tag = loop {
            match next_event(&mut self.source, &mut self.buffer)? {
                // `spans` is an optional hint at the row's width, which is about to change.
                Event::Start(tag) => break without(&tag, &["spans"]),
                Event::End(_) => return Ok(None),
                _ => {}
            }
        };
        let number = attribute(&tag, "r").and_then(|number| number.parse().ok()).unwrap_or(previous + 1);
        let mut cells: Vec<SourceCell> = Vec::new();
        loop {
            match next_event(&mut self.source, &mut self.buffer)?.into_owned() {
                Event::Start(cell) if cell.local_name().as_ref() == "c" => {
                    cells.push(self.read_cell(
                        cell,
                        number,
                        cells.last().map_or(0, |last| last.column + 1),
                    )?);
                }
                Event::Start(other) => _ = self.source.read_to_end_into(other.name(), &mut self.buffer)?,
                Event::End(_) => return Ok(Some(SourceRow { number, tag, cells })),
                _ => {}
            }
        }
    }

    fn read_cell(
        &mut self,
        mut tag: BytesStart<'static>,
        row: u64,
        next_column: usize,
    ) -> Result<SourceCell> {
        let column =
            attribute(&tag, "r").and_then(|reference| Letters::of(&reference)).unwrap_or_else(|| {
                tag.push_attribute(("r", format!("{}{row}", Letters(next_column)).as_str()));
                next_column
            });
        let mut formula = None;
        let mut rest = quick_xml::Writer::new(Vec::new());
        loop {
            match next_event(&mut self.source, &mut self.buffer)? {
                Event::Start(inner) if inner.local_name().as_ref() == "f" => {
                    let tag = inner.into_owned();
                    self.buffer.clear();
                    let text =
                        self.source.read_text_into(tag.name(), &mut self.buffer)?.into_inner().into_owned();
                    formula = Some(Formula { tag, text });
                }
                Event::End(end) if end.name() == tag.name() => break,
                event => rest.write_event(event)?,
            }
        }
        Ok(SourceCell { column, tag, formula, rest: rest.into_inner() })
    }

    fn write_row(&mut self, row: SourceRow, edits: &[Edit<'_>]) -> Result<()> {
        let style_of = |cell: &SourceCell| attribute(&cell.tag, "s")?.parse::<u32>().ok();
        self.out.write_event(Event::Start(row.tag.borrow()))?;
        let mut cells = row.cells.iter().peekable();
        let mut left = None;
        let mut xml = String::new();
        for edit in edits {
            while let Some(cell) = cells.next_if(|cell| cell.column < edit.column) {
                self.copy_cell(cell, row.number)?;
                left = Some(cell);
            }
            let replaced = cells.next_if(|cell| cell.column == edit.column);
            if let Some(Formula { tag, text }) = replaced.and_then(|cell| cell.formula.as_ref())
                && let (Some(id), false) = (attribute(tag, "si"), text.is_empty())
            {
                let formula = quick_xml::escape::unescape(text).map_err(damaged)?.into_owned();
                self.orphaned.insert(id, (formula, position(row.number, edit.column)));
            }
            let style = match edit.style {
                Style::Own => replaced.and_then(style_of),
                Style::Neighbour => left.and_then(style_of),
                Style::Index(index) => Some(index),
            };
            xml.clear();
            edit.write(row.number, style, &self.prefix, &mut xml);
            self.out.get_mut().write_all(xml.as_bytes())?;
        }
        cells.try_for_each(|cell| self.copy_cell(cell, row.number))?;
        Ok(self.out.write_event(Event::End(row.tag.to_end()))?)
    }

    fn copy_cell(&mut self, cell: &SourceCell, row: u64) -> Result<()> {
        self.out.write_event(Event::Start(cell.tag.borrow()))?;
        if let Some(Formula { tag, text }) = &cell.formula {
            let name = tag.name().0;
            match attribute(tag, "si").and_then(|id| self.orphaned.get(&id)) {
                Some((shared, origin)) => {
                    let own = calamine::expand_shared_formula(shared, *origin, position(row, cell.column))?;
                    write!(self.out.get_mut(), "<{name}>{}</{name}>", quick_xml::escape::escape(own))?;
                }
                None => write!(self.out.get_mut(), "<{}>{text}</{name}>", &**tag)?,
            }
        }
        self.out.get_mut().write_all(&cell.rest)?;
        Ok(self.out.write_event(Event::End(cell.tag.to_end()))?)
    }
}

fn next_event<'b>(
    source: &mut quick_xml::Reader<impl BufRead>,
    buffer: &'b mut Vec<u8>,
) -> Result<Event<'b>> {
    buffer.clear();
    match source.read_event_into(buffer)? {
        Event::Eof => Err(damaged("its sheet breaks off")),
        event => Ok(event),
    }
}

/// A cell's place as calamine counts it.
fn position(row: u64, column: usize) -> (u32, u32) {
    (row.saturating_sub(1) as u32, column as u32)
}

/// The sheet's stated extent, made at least `width` columns wide: streaming readers stop at it.
fn widen(dimension: &BytesStart<'_>, width: usize) -> BytesStart<'static> {
    let range = attribute(dimension, "ref").unwrap_or_default();
    let (first, last) = range.split_once(':').unwrap_or((&range, &range));
    let column = Letters(Letters::of(last).unwrap_or(0).max(width.saturating_sub(1)));
    let range = format!("{first}:{column}{}", last.trim_start_matches(char::is_alphabetic));
    without(dimension, &["ref"]).with_attributes([("ref", range.as_str())])
}
