//! Files in and out, through the public API and the stored form, as an import and an export use them.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod jsonl;
mod kinds;
mod outside;
mod properties;
mod reading;
mod writing;
mod xlsx;

use std::{
    fs,
    path::{Path, PathBuf},
};

use errand_tabular::{Cell, Error, Field, Format, Layout, ReadOptions, Reader, Row, WriteOptions, Writer};
use serde_json::Value;
use tempfile::TempDir;

/// A file that has been read, stored as JSON and loaded again.
struct Table {
    path: PathBuf,
    layout: Layout,
    rows: Vec<Row>,
    folder: TempDir,
}

fn try_read(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, Error> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    let mut reader = Reader::open(&path, options)?;
    let rows: Vec<Row> = std::iter::from_fn(|| reader.next_row().transpose()).collect::<Result<_, _>>()?;
    let (layout, rows) =
        serde_json::from_str(&serde_json::to_string(&(reader.finish(), rows)).unwrap()).unwrap();
    Ok(Table { path, layout, rows, folder })
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Table {
    try_read(name, bytes, &ReadOptions::default()).unwrap()
}

fn read_path(path: &Path) -> Table {
    read(path.file_name().unwrap().to_str().unwrap(), fs::read(path).unwrap())
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    try_read(name, bytes, &ReadOptions::default()).err().unwrap().to_string()
}

impl Table {
    fn names(&self) -> Vec<&str> {
        self.layout.columns.iter().map(|column| column.name.as_str()).collect()
    }

    fn cells<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a Cell> {
        row.cells.iter().chain(std::iter::repeat(&Cell::Blank)).take(self.layout.columns.len())
    }

    fn texts(&self) -> Vec<Vec<String>> {
        self.rows.iter().map(|row| self.cells(row).map(|cell| cell.text().into_owned()).collect()).collect()
    }

    fn values(&self) -> Value {
        let typed = |row| {
            self.cells(row)
                .zip(&self.layout.columns)
                .map(|(cell, column)| column.value(cell))
                .collect::<Value>()
        };
        self.rows.iter().map(typed).collect()
    }

    fn has_note(&self, words: &str) -> bool {
        self.layout.notes.iter().any(|note| note.contains(words))
    }

    fn options(&self, format: Format, added: &[&str]) -> WriteOptions {
        let added = added.iter().map(|&header| header.to_owned()).collect();
        WriteOptions { format, added, source: Some(self.path.clone()), guard_own_cells: false }
    }

    /// Writes the table with each of `written`, which is a row's index, a column's and a value.
    fn try_write(&self, options: WriteOptions, written: &[(usize, usize, Value)]) -> Result<Vec<u8>, Error> {
        let path = self.folder.path().join("out");
        let added = options.added.len();
        let mut writer = Writer::create(&path, &self.layout, options)?;
        for (index, row) in self.rows.iter().enumerate() {
            let mut fields: Vec<_> = self.cells(row).map(Field::Own).collect();
            fields.extend(vec![Field::Written(&Value::Null); added]);
            for (_, column, value) in written.iter().filter(|(row, ..)| *row == index) {
                fields[*column] = Field::Written(value);
            }
            writer.write_row(row.line, &fields)?;
        }
        writer.finish()?;
        Ok(fs::read(path).unwrap())
    }

    fn copy(&self, format: Format) -> Vec<u8> {
        self.try_write(self.options(format, &[]), &[]).unwrap()
    }

    /// The table in its own format, with a column called `new` that holds `values`.
    fn enriched(&self, values: &[Value]) -> String {
        let column = self.layout.columns.len();
        let written: Vec<_> =
            values.iter().enumerate().map(|(row, value)| (row, column, value.clone())).collect();
        String::from_utf8(self.try_write(self.options(self.layout.format, &["new"]), &written).unwrap())
            .unwrap()
    }
}
