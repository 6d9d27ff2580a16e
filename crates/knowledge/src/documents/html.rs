//! The text and headings of an HTML page.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::passages::Heading;

/// Nothing in these is the page's own text.
const UNREAD: [&str; 9] =
    ["script", "style", "title", "template", "noscript", "iframe", "svg", "nav", "select"];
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

#[derive(Default)]
struct Page {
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

pub(super) fn read(html: &str) -> (String, Vec<Heading>) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let (mut page, mut unread, mut link) = (Page::default(), None, None);
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::EndTag(tag) if unread.is_some_and(|name: &str| tag.name == name.as_bytes()) => {
                unread = None
            }
            _ if unread.is_some() => {}
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            Token::StartTag(tag) => {
                unread = UNREAD.into_iter().find(|name| tag.name == name.as_bytes() && !tag.self_closing);
                if tag.name == b"a" {
                    let address =
                        tag.attributes.get(&b"href"[..]).filter(|address| address.starts_with(b"http"));
                    link = address.map(|address| format!(" ({})", String::from_utf8_lossy(address)));
                }
                page.tag(&tag.name, true);
            }
            Token::EndTag(tag) => match link.take_if(|_| tag.name == b"a") {
                Some(address) if page.heading.is_none() => page.write(&address),
                _ => page.tag(&tag.name, false),
            },
            _ => {}
        }
    }
    page.end_heading();
    (page.text, page.headings)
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
            b"td" | b"th" => Gap::Cell,
            _ if is_among(&PARAGRAPHS) => Gap::Paragraph,
            _ if is_among(&LINES) => Gap::Line,
            _ => Gap::None,
        };
        self.gap = self.gap.max(gap);
    }

    fn end_heading(&mut self) {
        if let Some((level, start)) = self.heading.take() {
            let title = self.text[start..].split_whitespace().collect::<Vec<_>>().join(" ");
            self.headings.push(Heading { level, title, range: start..self.text.len() });
        }
    }
}
