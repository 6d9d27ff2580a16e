//! Splits lines into cells. The `csv` crate accepts any quoting by design, so that one stray quote
//! joins the rest of a file into a cell; this reports it instead.

use crate::{
    Cell, Dialect, Row,
    error::{Fault, Result},
    limits,
    lines::Lines,
};

pub(crate) struct Records {
    lines: Lines,
    delimiter: u8,
    bare_quotes: bool,
    padded: bool,
    /// The number of cells in the last row that had several.
    width: usize,
    pub(super) seen: Seen,
}

/// How the rows so far have used quotes.
#[derive(Default)]
pub(super) struct Seen {
    pub unquoted_cell: bool,
    /// A quote inside a cell that has none around it.
    pub stray_quote: bool,
    /// A doubled quote, or a tab quoted within one line, as only a program that quotes would write.
    pub escape: bool,
    pub line_break: bool,
    /// The first and last line of a row, each of whose lines would make a whole row by itself.
    pub joined_rows: Option<(u64, u64)>,
}

/// The lines of one row.
struct Span {
    first: u64,
    bytes: usize,
    /// The fewest and the most cells that one of the lines would have as a row by itself.
    widths: (usize, usize),
}

impl Records {
    pub(super) fn new(lines: Lines) -> Self {
        Self { lines, delimiter: b',', bare_quotes: false, padded: false, width: 0, seen: Seen::default() }
    }

    /// Goes back to the first row, to read it in another dialect.
    pub(super) fn restart(&mut self, dialect: &Dialect) -> Result<()> {
        self.lines.rewind()?;
        if dialect.sep_line.is_some() {
            self.lines.advance()?;
        }
        self.delimiter = dialect.delimiter as u8;
        self.bare_quotes = dialect.bare_quotes;
        self.padded = dialect.padded;
        self.width = 0;
        self.seen = Seen::default();
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Row>> {
        if !self.lines.advance()? {
            return Ok(None);
        }
        let mut span =
            Span { first: self.lines.number, bytes: self.lines.text.len(), widths: (usize::MAX, 0) };
        let mut cells = Vec::with_capacity(self.width);
        let mut at = 0;
        loop {
            let rest = &self.lines.text[at..];
            let is_quoted =
                !self.bare_quotes && (rest.starts_with('"') || (self.padded && rest.starts_with(" \"")));
            let (text, end) = if is_quoted { self.quoted(at, &mut span)? } else { self.unquoted(at) };
            cells.push(Cell::Text(text));
            limits::check_columns(cells.len(), span.first)?;
            if self.lines.text.as_bytes().get(end) != Some(&self.delimiter) {
                break;
            }
            at = end + 1;
        }
        if self.lines.number > span.first {
            self.judge_line_breaks(&mut span, cells.len());
        }
        if cells.len() > 1 {
            self.width = cells.len();
        }
        Ok(Some(Row { line: span.first, cells }))
    }

    pub fn note(&self) -> Option<String> {
        self.seen.joined_rows.map(|(first, last)| {
            format!(
                "lines {first} to {last} are read as one row, because quotes enclose their line breaks; \
                 if they are separate rows, remove the stray quote on line {first}"
            )
        })
    }

    /// The cell that starts at `at`, and where it ends.
    fn unquoted(&mut self, at: usize) -> (String, usize) {
        let rest = &self.lines.body()[at..];
        let text = &rest[..memchr::memchr(self.delimiter, rest.as_bytes()).unwrap_or(rest.len())];
        self.seen.unquoted_cell = true;
        self.seen.stray_quote |= self.delimiter == b'\t' && text.contains('"');
        (text.to_owned(), at + text.len())
    }

    /// The quoted cell that starts at `start`, and where it ends, which may be on a later line.
    fn quoted(&mut self, start: usize, span: &mut Span) -> Result<(String, usize)> {
        let opened = self.lines.number;
        let padding = if self.lines.text[start..].starts_with(' ') { " " } else { "" };
        let mut text = padding.to_owned();
        let mut at = start + padding.len() + 1;
        loop {
            let rest = &self.lines.text[at..];
            let Some(quote) = memchr::memchr(b'"', rest.as_bytes()) else {
                text.push_str(rest);
                self.continue_row(opened, span)?;
                at = 0;
                continue;
            };
            text.push_str(&rest[..quote]);
            at += quote + 1;
            if !self.lines.text[at..].starts_with('"') {
                break;
            }
            text.push('"');
            at += 1;
        }

        let rest = &self.lines.body().as_bytes()[at..];
        let spaces = rest.iter().take_while(|&&byte| byte == b' ' && byte != self.delimiter).count();
        if rest.get(spaces).is_none_or(|&byte| byte == self.delimiter) {
            self.seen.escape |= self.delimiter == b'\t'
                && (text.contains('"') || (self.lines.number == opened && text.contains('\t')));
            return Ok((text, at + spaces));
        }
        if self.lines.number == opened {
            // "Best" mug: the quotes are part of the text.
            let (text, end) = self.unquoted(start);
            if end >= at && text.matches('"').count().is_multiple_of(2) {
                return Ok((text, end));
            }
        }
        Err(unclosed(opened, &format!("is followed by more text on line {}", self.lines.number)))
    }

    fn continue_row(&mut self, opened: u64, span: &mut Span) -> Result<()> {
        self.measure_line(span);
        if !self.lines.advance()? {
            return Err(unclosed(opened, "is missing"));
        }
        span.bytes += self.lines.text.len();
        limits::check_row_bytes(span.bytes, span.first)
    }

    fn measure_line(&self, span: &mut Span) {
        let line = self.lines.body();
        if !line.is_empty() {
            let cells = memchr::memchr_iter(self.delimiter, line.as_bytes()).count() + 1;
            span.widths = (span.widths.0.min(cells), span.widths.1.max(cells));
        }
    }

    /// Tells a cell with line breaks from rows that two stray quotes happen to enclose.
    fn judge_line_breaks(&mut self, span: &mut Span, cells: usize) {
        self.measure_line(span);
        let width = if self.width == 0 { cells } else { self.width };
        // In two columns, a comma on each of two lines is common in honest text.
        let is_telling = self.delimiter == b'\t' || width > 2 || self.lines.number > span.first + 1;
        if width > 1 && span.widths == (width, width) && is_telling {
            self.seen.joined_rows.get_or_insert((span.first, self.lines.number));
        } else {
            self.seen.line_break = true;
        }
    }
}

fn unclosed(line: u64, problem: &str) -> Fault {
    Fault::at(
        line,
        format!(
            "a cell opens with a quote, but its closing quote {problem}; close it, and write each quote \
             inside the cell twice (\"\")"
        ),
    )
}
