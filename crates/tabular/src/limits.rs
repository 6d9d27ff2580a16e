//! The sizes past which a file is refused.

use crate::error::{Fault, Result};

/// The most bytes in one row.
pub const ROW_BYTES: usize = 16 << 20;
/// The most columns in a file, or different keys in JSON Lines.
pub const COLUMNS: usize = 4096;
/// The most rows above the header.
pub const TITLE_ROWS: u64 = 1000;
/// The deepest that lists and objects may nest in one JSON value.
pub const JSON_DEPTH: usize = 64;
/// The most bytes that a workbook may unpack to.
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// The most bytes in a part of a workbook that has to be held in memory, such as its shared text.
pub const WORKBOOK_PART_BYTES: u64 = 512 << 20;

pub(crate) fn check_columns(count: usize, line: u64) -> Result<()> {
    if count > COLUMNS {
        return Err(Fault::at(line, format!("more than {COLUMNS} columns, the limit; remove some")));
    }
    Ok(())
}

pub(crate) fn check_row_bytes(bytes: usize, line: u64) -> Result<()> {
    if bytes > ROW_BYTES {
        let limit = ROW_BYTES >> 20;
        let message = format!("the row is longer than {limit} MB, the limit; is a closing quote missing?");
        return Err(Fault::at(line, message));
    }
    Ok(())
}
