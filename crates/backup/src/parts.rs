//! A workspace on its way: a header, then each table's heading and rows, and an end.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;

/// Is told how many rows are done.
pub type Progress<'a> = &'a dyn Fn(u64);

/// Nulls, whole numbers and texts. Bytes travel as hex digits.
pub(crate) type Row = Vec<Value>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    /// The version of Errand that wrote it.
    pub errand_backup: String,
    pub format: i64,
    pub taken_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Heading {
    pub table: String,
    pub columns: Vec<String>,
    /// The highest id that the database has generated for it, whether or not that row is still there.
    pub last_id: Option<i64>,
}

pub(crate) enum Part {
    Table(Heading),
    Rows(Vec<Row>),
    /// A stream that stops without this has failed.
    End,
}

/// What was carried.
#[derive(Debug)]
pub struct Contents {
    pub format: i64,
    pub taken_at: Timestamp,
    /// Each with its number of rows.
    pub tables: Vec<(String, u64)>,
}

impl Contents {
    pub(crate) fn new(header: &Header) -> Self {
        Self { format: header.format, taken_at: header.taken_at, tables: Vec::new() }
    }

    pub fn rows(&self) -> u64 {
        self.tables.iter().map(|(_, rows)| rows).sum()
    }

    pub fn secrets(&self) -> u64 {
        self.tables.iter().find(|(name, _)| name == crate::schema::SECRETS).map_or(0, |(_, rows)| *rows)
    }
}

/// A few parts are under way at once, which is what bounds memory.
pub(crate) fn channel() -> (mpsc::Sender<Part>, mpsc::Receiver<Part>) {
    mpsc::channel(4)
}

/// Gathers rows into parts of a bounded size.
#[derive(Default)]
pub(crate) struct Gatherer {
    rows: Vec<Row>,
    bytes: usize,
}

impl Gatherer {
    const ROWS: usize = 1024;
    const BYTES: usize = 1 << 20;

    /// Returns a part once it has a full one.
    pub fn add(&mut self, row: Row) -> Option<Part> {
        self.bytes += row.iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
        self.rows.push(row);
        if self.rows.len() < Self::ROWS && self.bytes < Self::BYTES { None } else { self.rest() }
    }

    pub fn rest(&mut self) -> Option<Part> {
        let Self { rows, .. } = std::mem::take(self);
        (!rows.is_empty()).then_some(Part::Rows(rows))
    }
}

/// A table's content. It is the same in any order of rows, since engines sort texts differently.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Digest {
    pub rows: u64,
    sum: u128,
}

impl Digest {
    pub fn add(&mut self, row: &Row) {
        let mut bytes = Vec::with_capacity(1024);
        for cell in row {
            match (cell.as_i64(), cell.as_str()) {
                (Some(number), _) => bytes.extend([1].into_iter().chain(number.to_le_bytes())),
                (_, Some(text)) => {
                    bytes.extend([2].into_iter().chain(text.len().to_le_bytes()));
                    bytes.extend_from_slice(text.as_bytes());
                }
                _ => bytes.push(0),
            }
        }
        let hash = blake3::hash(&bytes);
        self.sum =
            self.sum.wrapping_add(hash.as_bytes().first_chunk().map_or(0, |half| u128::from_le_bytes(*half)));
        self.rows += 1;
    }
}
