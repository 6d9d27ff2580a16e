//! Works out how a delimited file was saved.

use std::collections::HashMap;

use super::{Dialect, Records};
use crate::{
    Format, Layout, Row,
    error::{Fault, Result},
    lines::Lines,
};

/// Of two that fit equally well, the later wins: it is the less likely to be part of the text.
const DELIMITERS: [char; 4] = ['|', ',', ';', '\t'];
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;

/// Sets the layout's format and dialect, and returns the file's rows from the top.
pub(crate) fn open(
    mut lines: Lines,
    format: Option<Format>,
    given: Option<u8>,
    layout: &mut Layout,
) -> Result<Records> {
    let dialect = &mut layout.dialect;
    lines.advance()?;
    let declared = declared_delimiter(lines.body());
    dialect.sep_line = declared.map(|_| lines.body().to_owned());
    let mut records = Records::new(lines);

    dialect.delimiter = match given.or(declared) {
        Some(b'"' | b'\r' | b'\n' | 0x80..) => {
            return Err(Fault::new("--delimiter must be one ASCII character, not a quote or a line break"));
        }
        Some(delimiter) => delimiter.into(),
        None => find_delimiter(&mut records, dialect, format == Some(Format::Tsv))?,
    };
    let is_tabbed = dialect.delimiter == '\t';
    layout.format = format.unwrap_or(if is_tabbed { Format::Tsv } else { Format::Csv });

    let (rows, is_clean) = sample(&mut records, &Dialect { padded: true, ..dialect.clone() })?;
    dialect.padded = is_padded(&rows);
    dialect.quote_all = is_clean && !dialect.padded && !records.seen.unquoted_cell;
    dialect.bare_quotes = is_tabbed && !dialect.quote_all && has_bare_quotes(&mut records, dialect)?;
    records.restart(dialect)?;
    if dialect.bare_quotes {
        layout.notes.push(
            "the quotes in this file do not enclose whole cells, so each line is one row and \
             quotes are part of its text"
                .to_owned(),
        );
    }
    Ok(records)
}

/// Whether the first row, and most of the rest, have a space after each delimiter.
fn is_padded(rows: &[Row]) -> bool {
    let spaced =
        |row: &&Row| row.cells[1..].iter().all(|cell| cell.is_empty() || cell.text().starts_with(' '));
    let split: Vec<&Row> =
        rows.iter().filter(|row| row.cells[1..].iter().any(|cell| !cell.is_blank())).collect();
    split.first().is_some_and(spaced) && split.iter().copied().filter(spaced).count() * 2 > split.len()
}

fn declared_delimiter(line: &str) -> Option<u8> {
    let (key, rest) = line.trim_matches('"').split_at_checked(4)?;
    let first = rest.bytes().next()?;
    (key.eq_ignore_ascii_case("sep=") && rest.bytes().all(|byte| byte == first)).then_some(first)
}

/// The first rows that are not blank, and whether they were read without a fault.
fn sample(records: &mut Records, dialect: &Dialect) -> Result<(Vec<Row>, bool)> {
    records.restart(dialect)?;
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
        match records.next() {
            Ok(Some(row)) => {
                bytes += row.cells.iter().map(|cell| cell.text().len() + 1).sum::<usize>();
                rows.extend((!row.is_blank()).then_some(row));
            }
            Ok(None) => break,
            // A fault that is the file's, not the dialect's, comes up again when the rows are read.
            Err(_) => return Ok((rows, false)),
        }
    }
    Ok((rows, true))
}

fn find_delimiter(records: &mut Records, dialect: &Dialect, named_tsv: bool) -> Result<char> {
    let mut best = ((0, false), if named_tsv { '\t' } else { ',' });
    for delimiter in DELIMITERS {
        let mut dialect = Dialect { delimiter, padded: true, ..dialect.clone() };
        let (mut rows, is_clean) = sample(records, &dialect)?;
        if !is_clean && (delimiter == '\t' || rows.len() < 2) {
            dialect.bare_quotes = true;
            rows = sample(records, &dialect)?.0;
        }
        let widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
        let fit = match (named_tsv, delimiter, fit(&widths)) {
            (true, '\t', 1..) => return Ok(delimiter),
            (true, _, ..PERFECT) => 0,
            (_, _, fit) => fit,
        };
        if fit > 0 && (fit, is_clean) >= best.0 {
            best = ((fit, is_clean), delimiter);
        }
    }
    Ok(best.1)
}

const PERFECT: usize = 1000;

/// How much rows of these widths look like a table, from 0 to `PERFECT`.
fn fit(widths: &[usize]) -> usize {
    let titles = widths.iter().take_while(|&&width| width == 1).count();
    let mut counts = HashMap::new();
    widths.iter().filter(|&&width| width > 1).for_each(|width| *counts.entry(width).or_insert(0) += 1);
    let split: usize = counts.values().sum();
    let alike = counts.values().max().copied().unwrap_or(0);
    if split == 0 || (titles > 0 && (split < 2 || split * 3 < (widths.len() - titles) * 2)) {
        return 0;
    }
    (split + alike + usize::from(titles == 0)) * PERFECT / (2 * widths.len() + 1)
}

/// Spreadsheets quote the cells of a TSV file, and most other programs never do. One quote that
/// cannot be quoting, anywhere in the file, shows which it was.
fn has_bare_quotes(records: &mut Records, dialect: &Dialect) -> Result<bool> {
    records.restart(dialect)?;
    loop {
        let row = records.next();
        let seen = &records.seen;
        match row {
            _ if seen.line_break => return Ok(false),

            Ok(Some(_)) => {}
            Ok(None) => return Ok((seen.stray_quote || seen.joined_rows.is_some()) && !seen.escape),
            Err(_) => return Ok(true),
        }
    }
}
