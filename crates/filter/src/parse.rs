//! The text form. Names and values may be several bare words, since a shell eats one level of
//! quotes, so the text is scanned for operators rather than split into tokens.

use std::str::FromStr;

use serde_json::Value;

use crate::{
    Condition, Error, Filter, MAX_CONDITIONS, MAX_DEPTH, Op, document,
    op::{SPELLINGS, Takes},
    pattern::Reading,
    too_deep, too_many,
};

const MAX_TEXT_BYTES: usize = 256 << 10;
/// The longest name that is looked through for an operator.
const MAX_BARE_NAME_BYTES: usize = 256;
const SYMBOLS: [char; 6] = ['=', '<', '>', '≠', '≥', '≤'];
const AND: [&str; 2] = ["and", "&&"];
const OR: [&str; 2] = ["or", "||"];

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::new(format!(
                "the filter is longer than {} KB, the limit",
                MAX_TEXT_BYTES >> 10
            )));
        }
        let _reading = Reading::begin(true);
        if text.trim_start().starts_with('{') {
            return document::parse(text);
        }
        let mut parser = Parser { text, rest: text, conditions: 0 };
        let filter = parser.any(0)?;
        if !parser.rest.trim_start().is_empty() {
            return Err(
                parser.error("expected `and`, `or` or the end, as in: status = active and price > 10")
            );
        }
        filter.within_limits()
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    conditions: usize,
}

impl<'a> Parser<'a> {
    fn any(&mut self, depth: usize) -> Result<Filter, Error> {
        let mut parts = vec![self.all(depth)?];
        while self.take(&OR) {
            parts.push(self.all(depth)?);
        }
        Ok(group(parts, Filter::Any))
    }

    fn all(&mut self, depth: usize) -> Result<Filter, Error> {
        let mut parts = vec![self.term(depth)?];
        while self.take(&AND) {
            parts.push(self.term(depth)?);
        }
        Ok(group(parts, Filter::All))
    }

    fn term(&mut self, depth: usize) -> Result<Filter, Error> {
        if depth > MAX_DEPTH {
            return Err(self.error(too_deep().message));
        }
        if self.take(&["not", "!"]) {
            return Ok(Filter::Not(Box::new(self.term(depth + 1)?)));
        }
        if self.take(&["("]) {
            let inner = self.any(depth + 1)?;
            let unclosed = "expected `)`, as in: (size = S or size = M) and price > 10";
            return if self.take(&[")"]) { Ok(inner) } else { Err(self.error(unclosed)) };
        }
        self.conditions += 1;
        if self.conditions > MAX_CONDITIONS {
            return Err(self.error(too_many().message));
        }
        self.condition().map(Filter::Condition)
    }

    fn condition(&mut self) -> Result<Condition, Error> {
        const EXPECTED: &str = "expected a field, an operator and a value, as in: status = active, \
            price > 10 or title is not blank; text that holds `and` or `or` needs quotes";
        if let Some(field) = self.quoted()? {
            return self.comparison(&field).unwrap_or_else(|| Err(self.error(EXPECTED)));
        }
        // A name may hold an operator's word, as "Price before tax" does: the first that works is it.
        let name = self.bare(|_| false);
        let mut failure = None;
        let mut previous = ' ';
        for (at, character) in name.char_indices().take_while(|&(at, _)| at <= MAX_BARE_NAME_BYTES) {
            let is_symbol = SYMBOLS.contains(&character) || character == '!';
            let mut attempt = Self { rest: &self.rest[at..], ..*self };
            if at > 0 && (is_symbol || (previous.is_whitespace() && !character.is_whitespace())) {
                match attempt.comparison(name[..at].trim_end()) {
                    Some(Ok(condition)) => {
                        *self = attempt;
                        return Ok(condition);
                    }
                    Some(Err(error)) if is_symbol => return Err(error),
                    Some(Err(error)) => failure = failure.or(Some(error)),
                    None => {}
                }
            }
            previous = character;
        }
        Err(failure.unwrap_or_else(|| self.error(EXPECTED)))
    }

    /// The operator and value that come next, or `None` if no operator does.
    fn comparison(&mut self, field: &str) -> Option<Result<Condition, Error>> {
        let (op, takes, rest) = self.operator()?;
        self.rest = rest.trim_start();
        let start = *self;
        let value = match takes {
            Takes::Nothing => Ok(Value::Null),
            Takes::Value => self.value(|_| false),
            Takes::List => self.list(),
        };
        Some(
            value.and_then(|value| {
                Condition::new(field, op, value).map_err(|error| start.error(error.message))
            }),
        )
    }

    /// The longest operator that comes next, and the text after it.
    fn operator(&self) -> Option<(Op, Takes, &'a str)> {
        let spellings =
            SPELLINGS.iter().flat_map(|&(op, takes, all)| all.split('|').map(move |one| (op, takes, one)));
        let found = spellings.filter_map(|(op, takes, spelling)| {
            let rest = after(self.rest, spelling)?.trim_start();
            let fits = match takes {
                Takes::Nothing => ends_term(rest),
                // `status is in progress` and `title contains all wool` hold no list.
                Takes::List
                    if !spelling.ends_with(" of") && spelling.starts_with(['i', 'c']) && spelling != "in" =>
                {
                    rest.starts_with(['(', '[']) || Self { rest, ..*self }.bare(|_| false).contains(',')
                }
                _ => true,
            };
            fits.then_some((op, takes, rest))
        });
        found.min_by_key(|(.., rest)| rest.len())
    }

    fn list(&mut self) -> Result<Value, Error> {
        const EXPECTED: &str = "expected a list, as in: size in (S, M, \"One size\")";
        let close = [("(", ")"), ("[", "]")].into_iter().find(|(open, _)| self.take(&[open]));
        let mut items = Vec::new();
        while items.is_empty() || self.take(&[","]) {
            items.push(self.value(|character| character == ',')?);
        }
        let is_whole = match close {
            Some((_, close)) => self.take(&[close]),
            // In `Made in is Italy`, the words after `in` are no list.
            None => items.len() > 1 || !items[0].as_str().is_some_and(|text| text.contains(' ')),
        };
        if is_whole { Ok(items.into()) } else { Err(self.error(EXPECTED)) }
    }

    fn value(&mut self, ends: impl Fn(char) -> bool) -> Result<Value, Error> {
        if let Some(text) = self.quoted()? {
            return Ok(text.into());
        }
        let text = self.bare(ends).trim_end();
        if text.is_empty() {
            return Err(self.error("expected a value, as in: status = active"));
        }
        if let Some(at) = text.find(SYMBOLS) {
            self.rest = &self.rest[at..];
            return Err(self.error(
                "a second operator; join conditions with `and` or `or`, or put the value in quotes, as in: \
                 body contains \"<b>\"",
            ));
        }
        self.rest = &self.rest[text.len()..];
        Ok(bare_value(text))
    }

    /// The text up to the next `and`, `or` or bracket that it did not open. Its first word is always
    /// text, so `state = OR` works.
    fn bare(&self, ends: impl Fn(char) -> bool) -> &'a str {
        let mut depth = 0_usize;
        for (at, character) in self.rest.char_indices() {
            match character {
                '(' | '[' => depth += 1,
                ')' | ']' if depth > 0 => depth -= 1,
                ')' | ']' => return &self.rest[..at],
                _ if depth > 0 => {}
                _ if ends(character) => return &self.rest[..at],
                _ if character.is_whitespace() || matches!(character, '&' | '|') => {
                    let next =
                        &self.rest[at + if character.is_whitespace() { character.len_utf8() } else { 0 }..];
                    if !next.starts_with(char::is_whitespace) && is_connective(next) {
                        return &self.rest[..at];
                    }
                }
                _ => {}
            }
        }
        self.rest
    }

    /// Text in quotes, if that comes next. A quote inside it is written twice.
    fn quoted(&mut self) -> Result<Option<String>, Error> {
        self.rest = self.rest.trim_start();
        let mut characters = self.rest.chars();
        let close = match characters.next() {
            Some(quote @ ('"' | '\'' | '`')) => quote,
            Some('“') => '”',
            Some('‘') => '’',
            _ => return Ok(None),
        };
        let mut text = String::new();
        while let Some(character) = characters.next() {
            if character == close {
                if !characters.as_str().starts_with(close) {
                    self.rest = characters.as_str();
                    return Ok(Some(text));
                }
                characters.next();
            }
            text.push(character);
        }
        Err(self.error("this quote is never closed; write it as in: \"Variant Price\" > 10"))
    }

    fn take(&mut self, spellings: &[&str]) -> bool {
        let rest = spellings.iter().find_map(|spelling| after(self.rest, spelling));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn error(&self, message: impl Into<String>) -> Error {
        let read = &self.text[..self.text.len() - self.rest.trim_start().len()];
        Error { message: message.into(), position: Some(read.chars().count() + 1) }
    }
}

fn group(mut parts: Vec<Filter>, join: fn(Vec<Filter>) -> Filter) -> Filter {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

/// What follows `phrase`, if `text` starts with its words in any case, spaced or joined by `_`.
fn after<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let mut rest = text;
    for (index, word) in phrase.split(' ').enumerate() {
        rest = rest.strip_prefix('_').filter(|_| index > 0).unwrap_or(rest).trim_start();
        rest = rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word))?.1;
        if word.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphanumeric) {
            return None;
        }
    }
    let is_boundary = |next: char| next.is_whitespace() || "()[\"'`“‘&|".contains(next);
    (!phrase.ends_with(char::is_alphabetic) || rest.chars().next().is_none_or(is_boundary)).then_some(rest)
}

fn is_connective(text: &str) -> bool {
    AND.iter().chain(&OR).any(|word| after(text, word).is_some())
}

fn ends_term(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(')') || is_connective(rest)
}

/// A value without quotes is a number or a boolean only if that prints as it was typed.
pub(crate) fn bare_value(text: &str) -> Value {
    let typed =
        serde_json::from_str::<Value>(text).ok().filter(|value| value.is_number() || value.is_boolean());
    typed.filter(|value| value.to_string().as_str() == text).unwrap_or_else(|| text.into())
}
