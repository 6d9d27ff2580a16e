//! Reads a file of any format as a layout and rows.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Cell, DateOrder, Error, Format, Layout, Row, delimited,
    error::{Fault, Result, excerpt},
    header::{self, Names},
    infer::{self, Tally},
    jsonl, limits,
    lines::Lines,
    xlsx,
};

/// How many rows are looked at to find the header.
const SAMPLE_ROWS: usize = 50;

/// What the user says about a file. Whatever is left out is taken from the file itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    pub format: Option<Format>,
    pub encoding: Option<String>,
    pub delimiter: Option<u8>,
    /// A sheet's name, or its number from 1.
    pub sheet: Option<String>,
    /// The header's line, from 1; or 0 for none.
    pub header_row: Option<u64>,
    pub decimal: Option<char>,
    /// For dates that could be read either way.
    pub date_order: Option<DateOrder>,
}

impl ReadOptions {
    /// A separator as a person names it.
    pub fn delimiter(text: &str) -> Result<u8, String> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(b'\t'),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
            _ => Err("expected one character such as ';', or `tab`".into()),
        }
    }
}

pub struct Reader {
    path: PathBuf,
    source: Source,
    layout: Layout,
    names: Names,
    /// Rows that were read while looking for the header.
    ahead: VecDeque<Row>,
    tallies: Vec<Tally>,
    decimal: Option<char>,
    date_order: Option<DateOrder>,
    /// The latest row's line, if it looks like a row of totals.
    totals: Option<u64>,
}

enum Source {
    Delimited(delimited::Records),
    Jsonl(jsonl::Objects),
    Xlsx(xlsx::Rows),
}

impl Reader {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        Self::start(path, options).map_err(|fault| fault.in_file(path))
    }

    /// The columns so far. Their kinds are known only once the reader is finished.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The next row that is not blank. It may be shorter than the final list of columns.
    pub fn next_row(&mut self) -> Result<Option<Row>, Error> {
        Ok(self.next_uncounted()?.inspect(|row| self.count(row)))
    }

    /// The next row, which says nothing of the columns' kinds unless it is given to [`Self::count`].
    pub fn next_uncounted(&mut self) -> Result<Option<Row>, Error> {
        self.advance().map_err(|fault| fault.in_file(&self.path))
    }

    pub fn count(&mut self, row: &Row) {
        let format = self.layout.format;
        if self.tallies.len() < row.cells.len() {
            self.tallies.resize_with(row.cells.len(), Tally::default);
        }
        for (tally, cell) in self.tallies.iter_mut().zip(&row.cells) {
            tally.add(cell, row.line, format);
        }
        self.totals = (format != Format::Jsonl && looks_like_totals(row)).then_some(row.line);
    }

    /// The layout, with the kinds that the rows read so far show.
    pub fn finish(mut self) -> Layout {
        let notes = &mut self.layout.notes;
        notes.extend(self.names.take_note().filter(|_| !self.layout.headless));
        notes.extend(match &self.source {
            Source::Delimited(records) => records.note(),
            Source::Xlsx(rows) => rows.note(),
            Source::Jsonl(_) => None,
        });
        notes.extend(self.totals.map(|line| {
            format!(
                "the last row (line {line}) looks like totals and is read like any other; delete it if so"
            )
        }));
        self.tallies.resize_with(self.layout.columns.len(), Tally::default);
        infer::settle(&mut self.layout, &self.tallies, self.decimal, self.date_order);
        self.layout
    }

    fn start(path: &Path, options: &ReadOptions) -> Result<Self> {
        if options.decimal.is_some_and(|mark| mark != '.' && mark != ',') {
            return Err(Fault::new("--decimal must be '.' or ','"));
        }
        let mut layout = Layout::default();
        let source = Source::open(path, options, &mut layout)?;
        let mut reader = Self {
            path: path.to_owned(),
            source,
            layout,
            names: Names::default(),
            ahead: VecDeque::new(),
            tallies: Vec::new(),
            decimal: options.decimal,
            date_order: options.date_order,
            totals: None,
        };
        reader.read_ahead(options.header_row.unwrap_or(0))?;
        if reader.layout.format != Format::Jsonl {
            reader.take_header(options.header_row)?;
        }
        Ok(reader)
    }

    fn read_ahead(&mut self, header_row: u64) -> Result<()> {
        if header_row > limits::TITLE_ROWS {
            return Err(Fault::new(format!("--header-row can be at most {}", limits::TITLE_ROWS)));
        }
        let (mut rows, mut bytes) = (0, 0);
        while rows < SAMPLE_ROWS && (bytes < limits::ROW_BYTES || rows < 2) {
            let Some(row) = self.read()? else { break };
            bytes += row.cells.iter().map(|cell| cell.text().len()).sum::<usize>();
            rows += usize::from(!row.is_blank() && row.line >= header_row);
            if !row.is_blank() || row.line <= limits::TITLE_ROWS {
                self.ahead.push_back(row);
            }
        }
        if self.ahead.iter().all(Row::is_blank) && self.layout.columns.is_empty() {
            return Err(Fault::new("the file is empty: it has no header and no rows"));
        }
        Ok(())
    }

    /// The line of the header, or 0 if there is none.
    fn find_header(&mut self) -> u64 {
        let rows: Vec<&Row> = self.ahead.iter().filter(|row| !row.is_blank()).collect();
        // A worksheet leaves its blank rows out; in text, a jump in lines is a cell with line breaks.
        let is_sheet = self.layout.format == Format::Xlsx;
        let follows_gap = |row: &Row| {
            let above = self.ahead.iter().take_while(|above| above.line < row.line).last();
            above.is_some_and(|above| above.is_blank() || (is_sheet && above.line + 1 < row.line))
        };
        let Some(index) = header::find(&rows, follows_gap) else {
            self.layout.notes.push(format!(
                "line {0} looks like data, not a header, so the columns are called column_1, column_2 and so \
                 on; if it is the header, give --header-row {0}",
                rows[0].line
            ));
            return 0;
        };
        if index > 0 {
            let title = rows[0].cells.iter().find(|cell| !cell.is_blank()).map(|cell| cell.text());
            self.layout.notes.push(format!(
                "line {} is taken as the header, and the title above it ({}) is passed over; if that is \
                 wrong, give --header-row",
                rows[index].line,
                excerpt(&title.unwrap_or_default())
            ));
        }
        rows[index].line
    }

    fn take_header(&mut self, given: Option<u64>) -> Result<()> {
        let line = given.unwrap_or_else(|| self.find_header());
        if line == 0 {
            self.layout.headless = true;
            let first = self.ahead.iter().find(|row| !row.is_blank());
            self.extend_columns(first.map_or(0, |row| row.cells.len()));
            return Ok(());
        }
        let titles = self.ahead.iter().take_while(|row| row.line < line).count();
        self.layout.title_rows = self.ahead.drain(..titles).collect();
        let header = self.ahead.pop_front().filter(|row| row.line == line && !row.is_blank());
        let Row { mut cells, .. } =
            header.ok_or_else(|| Fault::at(line, "there is no header here; check --header-row"))?;
        self.layout.header_width = cells.len();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells.iter().for_each(|cell| self.names.reserve(&cell.text()));
        for cell in &cells {
            self.add_column(&cell.text());
        }
        self.layout.notes.extend(self.names.take_note());
        if let Some(sheet) = &mut self.layout.sheet {
            sheet.header_row = line;
        }
        Ok(())
    }

    fn add_column(&mut self, header: &str) {
        let mut column = self.names.column(header);
        column.padded = self.layout.dialect.padded;
        self.layout.columns.push(column);
    }

    fn extend_columns(&mut self, count: usize) {
        while self.layout.columns.len() < count {
            self.add_column("");
        }
    }

    fn read(&mut self) -> Result<Option<Row>> {
        match &mut self.source {
            Source::Delimited(records) => records.next(),
            Source::Xlsx(rows) => rows.next(),
            Source::Jsonl(objects) => objects.next(|key| self.layout.columns.push(self.names.column(key))),
        }
    }

    fn advance(&mut self) -> Result<Option<Row>> {
        let format = self.layout.format;
        let mut row = loop {
            match self.ahead.pop_front().map_or_else(|| self.read(), |row| Ok(Some(row)))? {
                // An object with nothing in it is still a record that somebody wrote.
                Some(row) if row.is_blank() && format != Format::Jsonl => {}
                Some(row) => break row,
                None => return Ok(None),
            }
        };
        if row.cells.len() > self.layout.columns.len() {
            self.fit(&mut row);
        }
        Ok(Some(row))
    }

    /// Makes room for a row that is wider than the columns so far.
    fn fit(&mut self, row: &mut Row) {
        let known = self.layout.columns.len();
        while row.cells.len() > known && row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let (found, expected) = (row.cells.len(), self.layout.header_width);
        if matches!(self.source, Source::Delimited(_)) && known <= expected && expected < found {
            self.layout.notes.push(format!(
                "line {} has {found} cells but the header has {expected}, so the rest are kept as more \
                 columns; a cell that holds the separator needs quotes around it",
                row.line
            ));
        }
        self.extend_columns(found);
    }
}

fn looks_like_totals(row: &Row) -> bool {
    row.cells.iter().find(|cell| !cell.is_blank()).is_some_and(|cell| {
        let Cell::Text(text) = cell else { return false };
        let label = text.trim().trim_end_matches(':');
        ["total", "totals", "grand total", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word))
    })
}

impl Source {
    fn open(path: &Path, options: &ReadOptions, layout: &mut Layout) -> Result<Self> {
        let mut file = open_seekable(path)?;
        let mut magic = Vec::new();
        (&mut file).take(4).read_to_end(&mut magic)?;
        file.rewind()?;
        if magic.is_empty() {
            return Err(Fault::new("the file is empty"));
        }
        if magic == b"\xd0\xcf\x11\xe0" {
            return Err(Fault::new(
                "this is an old .xls workbook, or one with a password; save it as .xlsx without one",
            ));
        }
        if magic.starts_with(b"\x1f\x8b") {
            return Err(Fault::new("this file is compressed; unpack it first, with gunzip"));
        }
        let format = options.format.or_else(|| Format::from_path(path));
        if format == Some(Format::Xlsx) || magic == b"PK\x03\x04" {
            return xlsx::Rows::open(file, options.sheet.as_deref(), layout).map(Self::Xlsx);
        }
        if options.sheet.is_some() {
            return Err(Fault::new("only an XLSX workbook has sheets; leave out --sheet"));
        }

        let mut lines = Lines::open(file, options.encoding.as_deref())?;
        while lines.advance()? && lines.text.trim().is_empty() {}
        check_first_line(&lines)?;
        if let ending @ ("\r\n" | "\r") = lines.ending() {
            ending.clone_into(&mut layout.dialect.line_ending);
        }
        let named_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let is_json = named_json || lines.text.trim_start().starts_with('{');
        lines.rewind()?;
        if format.map_or(is_json, |format| format == Format::Jsonl) {
            layout.format = Format::Jsonl;
            layout.dialect.bom = lines.bom;
            return Ok(Self::Jsonl(jsonl::Objects::new(lines)));
        }
        // Without the mark, a spreadsheet would take the UTF-8 that is written back for the old encoding.
        layout.dialect.bom = lines.bom || lines.transcoded;
        delimited::open(lines, format, options.delimiter, layout).map(Self::Delimited)
    }
}

/// Opens a file that can be read more than once; a pipe is copied first.
fn open_seekable(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(Fault::new("this is a folder; name a file"));
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        return Ok(file);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut file, &mut copy)?;
    copy.rewind()?;
    Ok(copy)
}

fn check_first_line(lines: &Lines) -> Result<()> {
    let message = if lines.text.contains('\0') {
        "this is not UTF-8 text; if it is UTF-16, give --encoding utf-16le"
    } else if lines.text.starts_with("```") {
        "the file starts with a Markdown code fence; remove the ``` lines at its top and bottom"
    } else {
        return Ok(());
    };
    Err(Fault::at(lines.number, message))
}
