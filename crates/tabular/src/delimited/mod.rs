//! CSV and TSV.

mod records;
mod sniff;
mod write;

pub(crate) use records::Records;
use serde::{Deserialize, Serialize};
pub(crate) use sniff::open;
pub(crate) use write::{Sink, could_run};

/// How a text file was saved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialect {
    pub delimiter: char,
    pub line_ending: String,
    /// The file starts with a byte order mark.
    pub bom: bool,
    /// The first line, such as `sep=;`, that tells Excel the delimiter.
    pub sep_line: Option<String>,
    /// Every cell has quotes around it.
    pub quote_all: bool,
    /// A quote is a character like any other, as in many TSV files.
    pub bare_quotes: bool,
    /// A space follows each delimiter.
    pub padded: bool,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            delimiter: ',',
            line_ending: "\n".to_owned(),
            bom: false,
            sep_line: None,
            quote_all: false,
            bare_quotes: false,
            padded: false,
        }
    }
}
