//! Writes rows into a copy of their own workbook, or into a new one.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Cursor, Seek, Write},
    path::Path,
};

use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    ROWS, Sheet,
    cells::{Content, Edit, Letters, Style},
    package::{self, Package, style},
    patch::Patcher,
};
use crate::{
    Column, Field, Format, Layout, WriteOptions,
    error::{Fault, Result},
};

/// The most UTF-16 units that a cell can hold.
const CELL_LENGTH: usize = 32_767;

pub(crate) struct Sink {
    /// Writes to a file that has no name, because a ZIP archive is best written with seeks.
    patcher: Patcher<BufWriter<ZipWriter<File>>>,
    columns: Vec<Column>,
    /// In a new workbook, the last row written. In a copy, rows stay where they were.
    appended: Option<u64>,
}

impl Sink {
    pub fn start(layout: &Layout, options: &WriteOptions) -> Result<Self> {
        let mut archive = ZipWriter::new(tempfile::tempfile()?);
        let source = options.source.as_deref().zip(layout.sheet.as_ref());
        let (part, xml): (_, Box<dyn BufRead + Send>) = if let Some((path, sheet)) = source {
            let (part, xml) = reopen(path, sheet)?.copy_around(&sheet.name, &mut archive)?;
            (part, Box::new(BufReader::new(xml)))
        } else {
            let name = layout.sheet.as_ref().map_or("Sheet1", |sheet| &sheet.name);
            let (part, xml) = package::empty_around(name, &mut archive)?;
            (part, Box::new(Cursor::new(xml)))
        };
        archive.start_file(part, SimpleFileOptions::default().compression_level(Some(2)))?;
        let width = layout.columns.len() + options.added.len();
        let patcher = Patcher::start(xml, BufWriter::with_capacity(1 << 16, archive), width)?;
        let mut sink = Self { patcher, columns: layout.columns.clone(), appended: None };
        match source {
            Some((_, sheet)) if sheet.header_row > 0 => {
                let added = options.added.iter().map(String::as_str);
                sink.edit(sheet.header_row, &headers(layout.columns.len(), added, Style::Neighbour))?;
            }
            Some(_) => {}
            None => sink.appended = Some(sink.write_head(layout, &options.added)?),
        }
        Ok(sink)
    }

    /// Writes a new workbook's titles and header, and returns the last row that they take.
    fn write_head(&mut self, layout: &Layout, added: &[String]) -> Result<u64> {
        let same_format = layout.format == Format::Xlsx;
        if same_format && layout.headless {
            return Ok(0);
        }
        for title in layout.title_rows.iter().filter(|_| same_format) {
            let edits = title.cells.iter().enumerate().map(|(index, cell)| Edit::own(index, None, cell));
            self.edit(title.line, &edits.collect::<Vec<_>>())?;
        }
        let own =
            layout.columns.iter().map(|column| if same_format { column.header() } else { &column.name });
        let row = layout.sheet.as_ref().map_or(1, |sheet| sheet.header_row.max(1));
        self.edit(
            row,
            &headers(0, own.chain(added.iter().map(String::as_str)), Style::Index(style::HEADER)),
        )?;
        Ok(row)
    }

    pub fn write_row(&mut self, line: u64, fields: &[Field<'_>]) -> Result<()> {
        let edits = fields.iter().enumerate().filter_map(|(index, field)| match *field {
            Field::Written(value) => Some(Edit::written(index, value)),
            Field::Own(cell) => self.appended.map(|_| Edit::own(index, self.columns.get(index), cell)),
        });
        let edits: Vec<_> = edits.collect();
        self.appended = self.appended.map(|last| last + 1);
        self.edit(self.appended.unwrap_or(line), &edits)
    }

    fn edit(&mut self, row: u64, edits: &[Edit<'_>]) -> Result<()> {
        if row > ROWS {
            return Err(Fault::new(format!(
                "a worksheet holds only {ROWS} rows; write CSV or JSON Lines instead"
            )));
        }
        let is_too_long = |edit: &&Edit<'_>| {
            matches!(&edit.content, Content::Text(text)
                if text.len() > CELL_LENGTH && text.encode_utf16().count() > CELL_LENGTH)
        };
        if let Some(edit) = edits.iter().find(is_too_long) {
            let message = format!(
                "the text for column {} is longer than the {CELL_LENGTH} characters that a worksheet's cell \
                 holds; write CSV or JSON Lines instead",
                Letters(edit.column)
            );
            return Err(Fault::at(row, message));
        }
        self.patcher.edit_row(row, edits)
    }

    pub fn finish(self, out: &mut impl Write) -> Result<()> {
        let archive = self.patcher.finish()?.into_inner().map_err(io::IntoInnerError::into_error)?;
        let mut workbook = archive.finish()?;
        workbook.rewind()?;
        io::copy(&mut workbook, out)?;
        Ok(())
    }
}

fn reopen(path: &Path, sheet: &Sheet) -> Result<Package> {
    let name = path.display();
    let file = File::open(path).map_err(|error| Fault::new(format!("cannot copy {name}: {error}")))?;
    let package = Package::open(file)?;
    if package.checksum != sheet.checksum {
        return Err(Fault::new(format!("{name} has changed since it was read; run the command again")));
    }
    Ok(package)
}

fn headers<'a>(first: usize, texts: impl Iterator<Item = &'a str>, style: Style) -> Vec<Edit<'a>> {
    let content = |text: &'a str| if text.is_empty() { Content::Empty } else { Content::Text(text.into()) };
    texts.zip(first..).map(|(text, column)| Edit { column, content: content(text), style }).collect()
}
