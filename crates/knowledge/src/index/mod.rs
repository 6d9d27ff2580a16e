//! A source's entries in memory, scored by their words and their vectors together.
//!
//! Each entry has a slot. One whose text changes gets a new slot, and the empty ones are closed up now and then.

mod terms;
#[cfg(test)]
mod tests;
mod vectors;
mod words;

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use errand_catalogs::Record;
use serde_json::Value;

pub(crate) use self::vectors::Vector;
use self::{vectors::Vectors, words::Words};
use crate::{cache::Cached, hash};

/// The share of a score that comes from meaning. The rest comes from words.
const MEANING: f32 = 0.75;
/// Embedding models read little more, and some refuse a longer text.
const EMBEDDED_BYTES: usize = 2000;

pub(crate) struct Entry {
    pub place: u32,
    pub id: String,
    pub values: Vec<Value>,
    /// How many of its values are searched, and their hash.
    searched: usize,
    hash: i64,
}

/// An entry that waits for its vector, which is the mean of its texts' vectors.
pub(crate) struct Unembedded {
    pub place: u32,
    pub hash: i64,
    pub texts: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Index {
    slots: Vec<Option<Entry>>,
    slot_of: HashMap<u32, usize>,
    /// Places.
    unembedded: BTreeSet<u32>,
    words: Words,
    vectors: Vectors,
}

impl Entry {
    /// `None` if it has nothing to search.
    pub fn new(Record { place, id, values }: Record<Vec<Value>>, searched: usize) -> Option<Self> {
        let mut entry = Self { place, id, values, searched, hash: 0 };
        let (first, rest) = entry.texts();
        let is_blank = first.trim().is_empty() && rest.trim().is_empty();
        entry.hash = hash(format!("{first}\0{rest}").as_bytes());
        (!is_blank).then_some(entry)
    }

    /// Its first field, and the others that are searched.
    fn texts(&self) -> (Cow<'_, str>, String) {
        let rest = self.values[1..self.searched].iter().map(text_of).filter(|text| !text.trim().is_empty());
        (text_of(&self.values[0]), rest.collect::<Vec<_>>().join("\n"))
    }
}

pub(crate) fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", ").into(),
        other => other.to_string().into(),
    }
}

pub(crate) fn embedded_part(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(EMBEDDED_BYTES)].to_owned()
}

impl Index {
    pub fn len(&self) -> usize {
        self.slot_of.len()
    }

    pub fn embedded(&self) -> usize {
        self.len() - self.unembedded.len()
    }

    pub fn has(&self, place: u32) -> bool {
        self.slot_of.contains_key(&place)
    }

    pub fn is_embedded(&self, place: u32) -> bool {
        self.has(place) && !self.unembedded.contains(&place)
    }

    /// That of its vectors, once it has one.
    pub fn width(&self) -> Option<usize> {
        self.vectors.width()
    }

    /// Sets what is at a place.
    pub fn put(&mut self, place: u32, entry: Option<Entry>) {
        if let Some(&slot) = self.slot_of.get(&place) {
            let hash_of = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.hash);
            if hash_of(&self.slots[slot]) == hash_of(&entry) {
                self.slots[slot] = entry;
                return;
            }
            self.slots[slot] = None;
            self.slot_of.remove(&place);
            self.unembedded.remove(&place);
            self.words.remove(slot);
            self.vectors.remove(slot);
        }
        if let Some(entry) = entry {
            let (first, rest) = entry.texts();
            self.words.push(&first, &rest);
            self.slot_of.insert(place, self.slots.len());
            self.unembedded.insert(place);
            self.slots.push(Some(entry));
        }
        if self.slots.len() > self.len() + self.len() / 4 + 16 {
            self.close_up();
        }
    }

    fn close_up(&mut self) {
        let kept: Vec<_> = self.slots.iter().map(Option::is_some).collect();
        self.words.retain(&kept);
        self.vectors.retain(&kept);
        self.slots.retain(Option::is_some);
        self.slot_of =
            self.slots.iter().flatten().enumerate().map(|(slot, entry)| (entry.place, slot)).collect();
    }

    pub fn unembedded(&self, most: usize) -> Vec<Unembedded> {
        let entries =
            self.unembedded.iter().filter_map(|place| self.slots[*self.slot_of.get(place)?].as_ref());
        let waiting = |entry: &Entry| {
            let (first, rest) = entry.texts();
            let mut texts = vec![embedded_part(&format!("{first}\n{rest}")), embedded_part(&first)];
            texts.retain(|text| !text.is_empty());
            texts.dedup();
            Unembedded { place: entry.place, hash: entry.hash, texts }
        };
        entries.take(most).map(waiting).collect()
    }

    /// Takes the vectors that are of its entries as they now are. Returns whether all of those had its width.
    pub fn embed(&mut self, vectors: &Cached) -> bool {
        let mut all_fit = true;
        for (place, (hash, vector)) in vectors {
            if let Some(&slot) = self.slot_of.get(place)
                && self.slots[slot].as_ref().is_some_and(|entry| entry.hash == *hash)
            {
                if self.vectors.set(slot, vector) {
                    self.unembedded.remove(place);
                } else {
                    all_fit = false;
                }
            }
        }
        all_fit
    }

    /// The best entries that pass, with their scores. Equals are in the order of their places.
    pub fn search(
        &self,
        query: &str,
        vector: Option<&[f32]>,
        limit: usize,
        passes: impl Fn(&Entry) -> bool,
    ) -> Vec<(f32, &Entry)> {
        let meanings = vector.map(|vector| self.vectors.score(vector)).unwrap_or_default();
        let mut best: Vec<(f32, &Entry)> = Vec::with_capacity(limit + 1);
        for (slot, words) in self.words.score(query).into_iter().enumerate() {
            let score = match meanings.get(slot).filter(|meaning| !meaning.is_nan()) {
                Some(meaning) => MEANING * meaning + (1.0 - MEANING) * words,
                None if words > 0.0 => words,
                None => continue,
            };
            // The filter is the costly part, so it sees only what would be among the best.
            if best.get(limit - 1).is_none_or(|(last, _)| score >= *last)
                && let Some(entry) = self.slots[slot].as_ref().filter(|entry| passes(entry))
            {
                let is_ahead = |(other, its): &(f32, &Entry)| (*other, entry.place) > (score, its.place);
                best.insert(best.partition_point(is_ahead), (score, entry));
                best.truncate(limit);
            }
        }
        best
    }
}
