//! The text and headings of an HTML page, in one pass.

use std::ops::Range;

use html5gum::{DefaultEmitter, Token, Tokenizer};

/// Nothing in these is the page's own text.
const UNREAD: [&str; 8] = ["script", "style", "title", "template", "noscript", "iframe", "svg", "select"];
const PARAGRAPHS: [&str; 15] = [
    "p",
    "div",
    "section",
    "article",
    "main",
    "header",
    "footer",
    "aside",
    "blockquote",
    "pre",
    "table",
    "ul",
    "ol",
    "dl",
    "hr",
];
const LINES: [&str; 7] = ["br", "li", "tr", "dt", "dd", "summary", "figcaption"];

pub struct Heading {
    pub level: usize,
    pub title: String,
    /// Where it stands in the text.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Genre {
    /// Its navigation is left out, and a table's row is one line.
    #[default]
    Article,
    /// Its tables are layout, and its pictures and links may be all that it says.
    Email,
}

#[derive(Default)]
struct Page {
    genre: Genre,
    text: String,
    headings: Vec<Heading>,
    /// The level and start of the heading that is open.
    heading: Option<(usize, usize)>,
    /// What belongs before the next word.
    gap: Gap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Cell,
    Line,
    Paragraph,
}

pub fn read(html: &str, genre: Genre) -> (String, Vec<Heading>) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut page, mut unread, mut link) = (Page { genre, ..Page::default() }, None, None);
    let is_email = genre == Genre::Email;
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::EndTag(tag) if unread.is_some_and(|name: &str| tag.name == name.as_bytes()) => {
                unread = None
            }
            _ if unread.is_some() => {}
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            Token::StartTag(tag) => {
                let mut skipped = UNREAD.into_iter().chain((!is_email).then_some("nav"));
                unread = skipped.find(|name| tag.name == name.as_bytes() && !tag.self_closing);
                let attribute =
                    |name: &str| tag.attributes.get(name.as_bytes()).map(|it| String::from_utf8_lossy(it));
                if tag.name == b"a" {
                    let address = attribute("href").map(|address| address.trim().to_owned());
                    link = address
                        .filter(|address| genre.shows(address))
                        .map(|address| (address, page.text.len()));
                } else if tag.name == b"img" && is_email {
                    page.write(&attribute("alt").unwrap_or_default());
                }
                page.tag(&tag.name, true);
            }
            Token::EndTag(tag) => match link.take_if(|_| tag.name == b"a") {
                Some((address, start)) if is_email || page.heading.is_none() => {
                    page.end_link(&address, start)
                }
                _ => page.tag(&tag.name, false),
            },
            _ => {}
        }
    }
    page.end_heading();
    (page.text, page.headings)
}

impl Genre {
    /// Whether a link's address is of use to someone who has only the text.
    fn shows(self, address: &str) -> bool {
        match (self, address.split_once(':')) {
            (Self::Email, Some((scheme, _))) => !scheme.eq_ignore_ascii_case("javascript"),
            _ => address.starts_with("http"),
        }
    }
}

impl Page {
    fn write(&mut self, text: &str) {
        for c in text.chars() {
            if c.is_whitespace() {
                self.gap = self.gap.max(Gap::Space);
                continue;
            }
            self.text.push_str(match std::mem::take(&mut self.gap) {
                Gap::None => "",
                Gap::Space => " ",
                Gap::Cell => " | ",
                Gap::Line => "\n",
                Gap::Paragraph => "\n\n",
            });
            self.text.push(c);
        }
    }

    fn tag(&mut self, name: &[u8], opens: bool) {
        let is_among = |names: &[&str]| names.iter().any(|known| known.as_bytes() == name);
        let gap = match name {
            [b'h', level @ b'1'..=b'6'] => {
                self.end_heading();
                self.heading = opens.then_some((usize::from(level - b'0'), self.text.len()));
                Gap::Paragraph
            }
            // This also ends a heading that was never closed.
            b"p" => {
                self.end_heading();
                Gap::Paragraph
            }
            b"td" | b"th" if self.genre == Genre::Email => Gap::Line,
            b"td" | b"th" => Gap::Cell,
            _ if is_among(&PARAGRAPHS) => Gap::Paragraph,
            _ if is_among(&LINES) => Gap::Line,
            _ => Gap::None,
        };
        self.gap = self.gap.max(gap);
    }

    /// The link's own words began at `start`.
    fn end_link(&mut self, address: &str, start: usize) {
        match self.text[start..].trim_start() {
            "" => self.write(&format!(" {address} ")),
            words if words == address => {}
            _ => self.write(&format!(" ({address})")),
        }
    }

    fn end_heading(&mut self) {
        if let Some((level, start)) = self.heading.take() {
            let title = self.text[start..].split_whitespace().collect::<Vec<_>>().join(" ");
            self.headings.push(Heading { level, title, range: start..self.text.len() });
        }
    }
}
