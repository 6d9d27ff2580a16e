//! Errors, and their places in the source.

/// Why a template could not be parsed or rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    pub message: String,
}

impl Error {
    pub(crate) fn new(source: &str, at: usize, message: impl Into<String>) -> Self {
        let (line, column) = Locator::new(source).locate(at);
        Self { line, column, message: message.into() }
    }
}

/// The result of code that knows what went wrong but not where. Its caller adds the place.
pub(crate) type Fallible<T> = Result<T, String>;

/// Turns rising byte offsets into lines and columns in one pass.
pub(crate) struct Locator<'s> {
    source: &'s str,
    at: usize,
    line: usize,
    column: usize,
}

impl<'s> Locator<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, at: 0, line: 1, column: 1 }
    }

    pub fn locate(&mut self, at: usize) -> (usize, usize) {
        for character in self.source.get(self.at..at).unwrap_or_default().chars() {
            (self.line, self.column) =
                if character == '\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        }
        self.at = at;
        (self.line, self.column)
    }
}

/// Quotes the start of some text for a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("`{}…`", &text[..cut]),
        None => format!("`{text}`"),
    }
}
