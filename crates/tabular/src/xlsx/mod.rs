//! XLSX workbooks. One is written by patching a sheet's XML inside a copy of its source, or of an
//! empty workbook, so that whatever Errand does not change stays as it was.

mod cells;
mod package;
mod patch;
mod read;
mod write;

use std::fmt::Display;

pub(crate) use read::Rows;
use serde::{Deserialize, Serialize};
pub(crate) use write::Sink;

use crate::error::Fault;

/// The most rows that a worksheet can hold.
const ROWS: u64 = 1 << 20;

/// The worksheet that a layout was read from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sheet {
    pub name: String,
    /// The header's row, or 0 if there is none.
    pub header_row: u64,
    /// A checksum of the workbook, to notice that its rows may have moved since.
    pub checksum: u32,
}

fn damaged(cause: impl Display) -> Fault {
    Fault::new(format!(
        "this is not a readable XLSX workbook ({cause}); save it again as .xlsx, or if it is text, give \
         --input-format csv"
    ))
}

impl From<zip::result::ZipError> for Fault {
    fn from(error: zip::result::ZipError) -> Self {
        match error {
            zip::result::ZipError::Io(error) => error.into(),
            error => damaged(error),
        }
    }
}

impl From<quick_xml::Error> for Fault {
    fn from(error: quick_xml::Error) -> Self {
        damaged(error)
    }
}

impl From<calamine::XlsxError> for Fault {
    fn from(error: calamine::XlsxError) -> Self {
        damaged(error)
    }
}
