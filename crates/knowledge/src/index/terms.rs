//! The terms of a text. A model number such as KX-TG9333 counts in its parts, joined, and by each four characters,
//! since no two people write one alike.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const GRAM: usize = 4;
/// A longer run is no word or code.
const LONGEST: usize = 32;
const STEMS_KEPT: usize = 50_000;

/// Gives terms as hashes.
#[derive(Default)]
pub(super) struct Terms {
    stems: HashMap<u64, u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    /// Of a script that puts no spaces between words.
    Unspaced,
    Other,
}

impl Terms {
    pub fn each(&mut self, text: &str, mut take: impl FnMut(u64)) {
        let (text, mut joined) = (fold(text), String::new());
        for chunk in text.split_whitespace() {
            let (mut parts, mut has_digits) = (0, false);
            joined.clear();
            for (class, part) in runs(chunk) {
                match class {
                    Class::Other => continue,
                    Class::Unspaced => {
                        grams(part, 1).chain(grams(part, 2)).for_each(|gram| take(term(gram)));
                        continue;
                    }
                    Class::Letter => take(self.stem(part)),
                    Class::Digit => take(term(part)),
                }
                joined.push_str(part);
                (parts, has_digits) = (parts + 1, has_digits || class == Class::Digit);
            }
            if joined.len() <= LONGEST {
                if parts > 1 {
                    take(if has_digits { term(&joined) } else { self.stem(&joined) });
                }
                if has_digits {
                    grams(&joined, GRAM).for_each(|gram| take(!term(gram)));
                }
            }
        }
    }

    fn stem(&mut self, word: &str) -> u64 {
        if word.len() > LONGEST {
            return term(word);
        }
        if self.stems.len() >= STEMS_KEPT {
            self.stems.clear();
        }
        *self.stems.entry(term(word)).or_insert_with(|| term(&Stemmer::create(Algorithm::English).stem(word)))
    }
}

fn term(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// In lower case, and without accents.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let bare = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c));
    bare.nfc().flat_map(char::to_lowercase).collect()
}

fn class(c: char) -> Class {
    match c {
        // Thai and Lao, Myanmar, Khmer, kana and Han.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' => Class::Unspaced,
        _ if c.is_numeric() => Class::Digit,
        _ if c.is_alphabetic() || (!c.is_ascii() && is_combining_mark(c)) => Class::Letter,
        _ => Class::Other,
    }
}

fn runs(mut text: &str) -> impl Iterator<Item = (Class, &str)> {
    std::iter::from_fn(move || {
        let first = class(text.chars().next()?);
        let (run, rest) = text.split_at(text.find(|c| class(c) != first).unwrap_or(text.len()));
        text = rest;
        Some((first, run))
    })
}

fn grams(text: &str, size: usize) -> impl Iterator<Item = &str> {
    let bounds = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    bounds().zip(bounds().skip(size)).map(|(start, end)| &text[start..end])
}
