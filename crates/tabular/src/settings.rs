//! [`ReadOptions`] as a form or an API call gives them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DateOrder, ReadOptions};

/// Messages about files name the command's options. A form has settings for them.
const WORDS: [(&str, &str); 7] = [
    ("--date-order", "the order of dates"),
    ("--decimal", "the decimal mark"),
    ("--delimiter", "the separator"),
    ("--encoding", "the encoding"),
    ("--header-row", "the header row"),
    ("--input-format", "the file a name that ends in"),
    ("--sheet", "the sheet"),
];

/// How to read a file. Whatever is left out is taken from the file itself.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadSettings {
    /// `.` or `,`.
    pub decimal: Option<char>,
    /// For dates such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// A workbook's sheet, by name or number.
    pub sheet: Option<String>,
    /// The header's line; 0 if there is none.
    pub header_row: Option<u64>,
    /// One character, or `tab`.
    pub delimiter: Option<String>,
    /// For text that is not UTF-8, such as `windows-1252`.
    pub encoding: Option<String>,
}

impl ReadSettings {
    pub fn options(self) -> Result<ReadOptions, String> {
        let Self { decimal, date_order, sheet, header_row, delimiter, encoding } = self;
        let delimiter = delimiter.as_deref().map(ReadOptions::delimiter).transpose();
        let delimiter = delimiter.map_err(|fault| format!("delimiter: {fault}"))?;
        Ok(ReadOptions { format: None, encoding, delimiter, sheet, header_row, decimal, date_order })
    }

    /// A message about a file, for someone who has these settings and no command line.
    pub fn reword(message: &str) -> String {
        WORDS.iter().fold(message.to_owned(), |message, (option, setting)| message.replace(option, setting))
    }
}
