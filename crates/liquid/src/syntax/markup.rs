//! Reads the words and signs inside a tag or an output.

use super::{Parsed, braces::Braces, usage::Notes};
use crate::{Error, error::quoted, value::is_space};

pub(super) struct Markup<'s, 'n> {
    /// The template's source, cut off where the tag ends.
    pub source: &'s str,
    pub at: usize,
    pub depth: usize,
    pub braces: Braces,
    pub notes: &'n mut Notes,
}

impl<'s, 'n> Markup<'s, 'n> {
    pub fn new(source: &'s str, at: usize, notes: &'n mut Notes) -> Self {
        Self { source, at, depth: 0, braces: Braces::Loose, notes }
    }

    /// Skips white space, and gives what is left.
    pub fn rest(&mut self) -> &'s str {
        let rest = self.source[self.at..].trim_start_matches(is_space);
        self.at = self.source.len() - rest.len();
        rest
    }

    /// Where the next word or sign starts.
    pub fn position(&mut self) -> usize {
        self.rest();
        self.at
    }

    /// The source from `start` up to here.
    pub fn since(&self, start: usize) -> &'s str {
        self.source[start..self.at].trim_matches(is_space)
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        let found = self.rest().starts_with(sign);
        if found {
            self.at += sign.len();
        }
        found
    }

    pub fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    pub fn at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub fn end(&mut self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the tag")) }
    }

    /// A name starts with a letter or `_`, may hold digits and `-`, and may end with `?`.
    pub fn name(&mut self) -> Option<&'s str> {
        let rest = self.rest();
        if !rest.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return None;
        }
        let mut length = word_length(rest);
        if rest[length..].starts_with('?') {
            length += 1;
        } else if rest[..length].ends_with('-') && rest[length..].starts_with("}}") {
            length -= 1;
        }
        self.at += length;
        Some(&rest[..length])
    }

    pub fn expect_name(&mut self, what: &str) -> Parsed<&'s str> {
        self.name().ok_or_else(|| self.expected(what))
    }

    /// The name of a variable to set, which may be quoted or start with a digit.
    pub fn target(&mut self) -> Parsed<String> {
        let name = match self.string()? {
            Some(name) => name,
            None => {
                let rest = self.rest();
                let length = if rest.starts_with('-') { 0 } else { word_length(rest) };
                self.at += length;
                &rest[..length]
            }
        };
        if name.is_empty() { Err(self.expected("a variable's name")) } else { Ok(name.to_owned()) }
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let start = self.at;
        let found = self.name() == Some(word);
        if !found {
            self.at = start;
        }
        found
    }

    /// `name:`
    pub fn label(&mut self) -> Option<&'s str> {
        let start = self.at;
        let label = self.name().filter(|_| self.eat(":"));
        if label.is_none() {
            self.at = start;
        }
        label
    }

    pub fn string(&mut self) -> Parsed<Option<&'s str>> {
        let rest = self.rest();
        let Some(quote) = rest.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
            return Ok(None);
        };
        let length =
            rest[1..].find(quote).ok_or_else(|| self.error(self.at, "this quote is never closed"))?;
        self.at += length + 2;
        Ok(Some(&rest[1..=length]))
    }

    pub fn error(&self, at: usize, message: impl Into<String>) -> Error {
        Error::new(self.source, at, message)
    }

    pub fn expected(&mut self, what: &str) -> Error {
        let found = match self.rest().split(is_space).next().unwrap_or_default() {
            "" => "nothing".to_owned(),
            word if word.starts_with(['‘', '’', '“', '”']) => "a curly quote; use ' or \"".to_owned(),
            word => quoted(word),
        };
        self.error(self.at, format!("expected {what}, found {found}"))
    }
}

fn word_length(text: &str) -> usize {
    text.find(|next: char| !next.is_alphanumeric() && next != '_' && next != '-').unwrap_or(text.len())
}
