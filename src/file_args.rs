//! The options of commands that read a table from a file.

use errand_tabular::{DateOrder, Format, ReadOptions};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading the file (only where the file does not show it)")]
pub struct FileArgs {
    /// csv, tsv, xlsx or jsonl
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<Format>,
    /// For text that is not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// One character, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = ReadOptions::delimiter)]
    delimiter: Option<u8>,
    /// A workbook's sheet, by name or number
    #[arg(long)]
    sheet: Option<String>,
    /// The header's line; 0 if there is none
    #[arg(long, value_name = "LINE")]
    header_row: Option<u64>,
    /// The decimal mark: `.` or `,`
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
    /// For dates such as 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER", value_parser = date_order)]
    date_order: Option<DateOrder>,
}

impl From<FileArgs> for ReadOptions {
    fn from(
        FileArgs { input_format, encoding, delimiter, sheet, header_row, decimal, date_order }: FileArgs,
    ) -> Self {
        Self { format: input_format, encoding, delimiter, sheet, header_row, decimal, date_order }
    }
}

fn date_order(text: &str) -> Result<DateOrder, &'static str> {
    match text {
        "day-first" => Ok(DateOrder::DayFirst),
        "month-first" => Ok(DateOrder::MonthFirst),
        _ => Err("expected day-first or month-first"),
    }
}
