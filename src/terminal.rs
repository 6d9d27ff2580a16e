//! Printing: results to stdout, everything else to stderr.

use std::{
    fmt::Display,
    io::{self, Write},
};

use anyhow::Result;
use errand_definitions::Change;
use indicatif::HumanCount;
use serde::Serialize;

use crate::{logging, progress};

/// Prints a line of the result. Unlike `println!`, it survives `| head`.
pub fn print(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

pub fn print_exactly(text: &str) -> Result<()> {
    let mut out = io::stdout();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string(value)?)
}

/// Prints rows under a header, in columns as wide as their widest cell.
pub fn print_table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<()> {
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|n| rows.iter().map(|row| row[n].chars().count()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        print(harmless(cells.join("  ").trim_end()))
    })
}

pub fn say(line: impl Display) {
    if logging::is_json() {
        return tracing::info!("{line}");
    }
    progress::above_bars(|| drop(writeln!(io::stderr(), "{}", harmless(&line.to_string()))));
}

/// The next line of standard input that is not blank.
pub async fn read_line() -> Option<String> {
    // The runtime would wait for one of its own threads to end, and so for a line after Ctrl-C.
    let (typed, line) = tokio::sync::oneshot::channel();
    std::thread::spawn(|| {
        typed.send(std::io::stdin().lines().map_while(Result::ok).find(|line| !line.trim().is_empty()))
    });
    Some(line.await.ok()??.trim().to_owned())
}

pub fn warn(message: impl Display) {
    if logging::is_json() {
        return tracing::warn!("{message}");
    }
    say(format_args!("warning: {message}"));
}

pub fn error(message: impl Display) {
    if logging::is_json() {
        return tracing::error!("{message}");
    }
    say(format_args!("error: {message}"));
}

/// Text from files and models must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// The start of `text`, on one line.
pub fn excerpt(text: &str, most: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(most).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// `1 row`, `1,200 rows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

pub fn change(Change { key, version, effect, .. }: &Change) -> String {
    format!("{key}: {}, version {version}", effect.as_str())
}

pub fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        || matches!(error.downcast_ref(), Some(errand_catalogs::Error::File(error)) if error.is_broken_pipe())
}
