//! Escaping for the place where text lands.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Everything but the characters that RFC 3986 calls unreserved.
pub(crate) const URL_COMPONENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where the rendered text will land. Data is escaped for it; the template's own text is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Escape {
    #[default]
    None,
    /// An element's text, or a quoted attribute.
    Html,
    /// The inside of a JSON string.
    Json,
    /// One path segment or query value.
    Url,
    /// One line of an HTTP or email header.
    Header,
}

impl Escape {
    pub(crate) fn write(self, text: &str, out: &mut String) {
        match self {
            Self::None => out.push_str(text),
            Self::Html => substitute(text, out, |c| matches!(c, '&' | '<' | '>' | '"' | '\''), write_entity),
            Self::Json => substitute(text, out, |c| c < ' ' || c == '"' || c == '\\', write_backslashed),
            Self::Url => out.extend(utf8_percent_encode(text, URL_COMPONENT)),
            Self::Header => substitute(text, out, char::is_control, |_, out| out.push(' ')),
        }
    }

    pub(crate) fn apply(self, text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        self.write(text, &mut out);
        out
    }
}

/// Whether `html` ends inside a query value of a quoted `href` or `src`.
pub(crate) fn ends_in_a_query_value(html: &str) -> bool {
    const LONGEST_LINK: usize = 2048;
    let tail = &html.as_bytes()[html.len().saturating_sub(LONGEST_LINK)..];
    let Some(quote) = tail.iter().rposition(|byte| b"\"'<>\n".contains(byte)) else { return false };
    let (Some(name), link) = (tail[..quote].trim_ascii_end().strip_suffix(b"="), &tail[quote + 1..]) else {
        return false;
    };
    let name = name.trim_ascii_end().rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    let parameter = link.rsplit(|byte| b"?&#".contains(byte)).next().unwrap_or_default();
    b"\"'".contains(&tail[quote])
        && (name.eq_ignore_ascii_case(b"href") || name.eq_ignore_ascii_case(b"src"))
        && link.contains(&b'?')
        && parameter.contains(&b'=')
}

fn substitute(text: &str, out: &mut String, special: impl Fn(char) -> bool, write: fn(char, &mut String)) {
    let mut done = 0;
    for (at, character) in text.char_indices().filter(|(_, character)| special(*character)) {
        out.push_str(&text[done..at]);
        write(character, out);
        done = at + character.len_utf8();
    }
    out.push_str(&text[done..]);
}

fn write_entity(character: char, out: &mut String) {
    out.push_str(match character {
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '"' => "&quot;",
        _ => "&#39;",
    });
}

fn write_backslashed(character: char, out: &mut String) {
    match character {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        '"' | '\\' => out.extend(['\\', character]),
        _ => _ = write!(out, "\\u{:04x}", u32::from(character)),
    }
}

/// The destinations for which a run of text needs no more escaping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Safe {
    /// Data.
    #[default]
    Nowhere,
    /// What a filter has already escaped.
    In(Escape),
    /// What the template's author typed, or passed through `raw`.
    Anywhere,
}

impl Safe {
    pub fn covers(self, escape: Escape) -> bool {
        self == Self::Anywhere || self == Self::In(escape)
    }
}
