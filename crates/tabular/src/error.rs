//! What went wrong, in which file and on which line.

use std::{io, path::Path};

/// A file could not be read or written. The text names the file, the line, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {}", .fault.line.map(|line| format!(", line {line}")).unwrap_or_default(), .fault.message)]
pub struct Error {
    file: String,
    fault: Fault,
}

impl Error {
    /// Whether whoever read the output has gone away, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        self.fault.io == Some(io::ErrorKind::BrokenPipe)
    }

    /// The line, or the worksheet row, at fault.
    pub fn line(&self) -> Option<u64> {
        self.fault.line
    }
}

/// An error that does not yet know its file.
#[derive(Debug)]
pub(crate) struct Fault {
    line: Option<u64>,
    message: String,
    io: Option<io::ErrorKind>,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), io: None }
    }

    pub fn at(line: u64, message: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::new(message) }
    }

    pub fn in_file(self, path: &Path) -> Error {
        Error { file: path.display().to_string(), fault: self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self { io: Some(error.kind()), ..Self::new(error.to_string()) }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        io::Error::from(error).into()
    }
}

/// The start of a user's text, quoted for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
