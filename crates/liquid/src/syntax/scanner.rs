//! Splits source into text, outputs and tags, and applies `{%-` and `-%}`.

use super::Parsed;
use crate::{Error, value::is_space};

pub(super) enum Token<'s> {
    Text(usize, &'s str),
    /// The scanner waits at this `{{`: only the expression's parser can tell where it ends.
    Output(usize),
    Tag(Tag<'s>),
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'s> {
    pub at: usize,
    pub name: &'s str,
    /// The bounds of what follows the name.
    pub start: usize,
    pub end: usize,
}

pub(super) struct Scanner<'s> {
    source: &'s str,
    at: usize,
    /// Inside `{% liquid %}`, where each line is a tag.
    by_line: bool,
    trim_next: bool,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, at: 0, by_line: false, trim_next: false }
    }

    pub fn lines_of(&self, tag: Tag) -> Self {
        Self { source: &self.source[..tag.end], at: tag.start, by_line: true, trim_next: false }
    }

    /// Goes on after a closing `}}` or `%}`.
    pub fn resume(&mut self, at: usize) {
        self.at = at;
        self.trim_next = self.source.as_bytes()[at - 3] == b'-';
    }

    pub fn next(&mut self) -> Parsed<Option<Token<'s>>> {
        if self.by_line {
            return Ok(self.next_line().map(Token::Tag));
        }
        let (at, rest) = (self.at, &self.source[self.at..]);
        let opens = |index: &usize| matches!(rest.as_bytes().get(index + 1), Some(b'{' | b'%'));
        let length = rest.match_indices('{').map(|(index, _)| index).find(opens).unwrap_or(rest.len());
        if length > 0 {
            let mut text = &rest[..length];
            if self.trim_next {
                text = text.trim_start_matches(is_space);
            }
            if rest.as_bytes().get(length + 2) == Some(&b'-') {
                text = text.trim_end_matches(is_space);
            }
            self.at += length;
            Ok(Some(Token::Text(at, text)))
        } else if rest.starts_with("{{") {
            Ok(Some(Token::Output(at)))
        } else if rest.is_empty() {
            Ok(None)
        } else {
            self.delimited_tag(at).map(|tag| Some(Token::Tag(tag)))
        }
    }

    fn next_line(&mut self) -> Option<Tag<'s>> {
        let rest = self.source[self.at..].trim_start_matches(is_space);
        let start = self.source.len() - rest.len();
        self.at = start + rest.find('\n').unwrap_or(rest.len());
        (!rest.is_empty()).then(|| self.tag(start, start, self.at))
    }

    fn delimited_tag(&mut self, at: usize) -> Parsed<Tag<'s>> {
        let Some(length) = self.source[at + 2..].find("%}") else {
            return Err(Error::new(self.source, at, "this `{%` is never closed with `%}`"));
        };
        let inside = &self.source[at + 2..][..length];
        let start = at + 2 + usize::from(inside.starts_with('-'));
        let end = at + 2 + length - usize::from(inside.ends_with('-'));
        self.resume(at + length + 4);
        Ok(self.tag(at, start, end.max(start)))
    }

    fn tag(&self, at: usize, start: usize, end: usize) -> Tag<'s> {
        let inside = self.source[start..end].trim_start_matches(is_space);
        let name = name_at(inside);
        Tag { at, name, start: end - inside.len() + name.len(), end }
    }

    /// Takes the source as it stands up to the next tag with one of these names, and that tag.
    pub fn verbatim_until(&mut self, names: &[&str]) -> Parsed<Option<(&'s str, Tag<'s>)>> {
        let (start, rest) = (self.at, &self.source[self.at..]);
        if self.by_line {
            let tag = std::iter::from_fn(|| self.next_line()).find(|tag| names.contains(&tag.name));
            return Ok(tag.map(|tag| (&self.source[start..tag.at], tag)));
        }
        let named = |(index, _): &(usize, &str)| {
            let inside = &rest[index + 2..];
            names.contains(&name_at(inside.strip_prefix('-').unwrap_or(inside).trim_start_matches(is_space)))
        };
        let Some((length, _)) = rest.match_indices("{%").find(named) else { return Ok(None) };
        Ok(Some((&rest[..length], self.delimited_tag(start + length)?)))
    }

    /// Steps over the `{{` of an output that is commented out.
    pub fn skip_output(&mut self) {
        self.at += 2;
    }
}

fn name_at(text: &str) -> &str {
    let word = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    &text[..if text.starts_with('#') { 1 } else { word }]
}
