//! BM25 over the slots' terms.

use std::collections::HashMap;

use super::terms::Terms;

const K1: f32 = 1.2;
const B: f32 = 0.75;

#[derive(Default)]
pub(super) struct Words {
    /// For each term, the slots that have or had it, each with how often.
    postings: HashMap<u64, Vec<(u32, f32)>>,
    /// Each slot's number of terms; `None` once it is empty.
    lengths: Vec<Option<f32>>,
    terms: Terms,
}

impl Words {
    /// Fills the next slot. A term of `first` counts double.
    pub fn push(&mut self, first: &str, rest: &str) {
        let (slot, mut length) = (self.lengths.len() as u32, 0.0);
        for (text, weight) in [(first, 2.0), (rest, 1.0)] {
            self.terms.each(text, |term| {
                let postings = self.postings.entry(term).or_default();
                match postings.last_mut() {
                    Some((last, count)) if *last == slot => *count += weight,
                    _ => postings.push((slot, weight)),
                }
                length += weight;
            });
        }
        self.lengths.push(Some(length));
    }

    pub fn remove(&mut self, slot: usize) {
        self.lengths[slot] = None;
    }

    pub fn retain(&mut self, kept: &[bool]) {
        let before =
            |count: &mut u32, &is_kept: &bool| Some(std::mem::replace(count, *count + u32::from(is_kept)));
        let moved: Vec<_> = kept.iter().scan(0, before).collect();
        self.postings.retain(|_, postings| {
            postings.retain(|&(slot, _)| kept[slot as usize]);
            postings.iter_mut().for_each(|(slot, _)| *slot = moved[*slot as usize]);
            !postings.is_empty()
        });
        self.lengths.retain(Option::is_some);
    }

    /// For each slot, its share of the best score.
    pub fn score(&self, query: &str) -> Vec<f32> {
        let mut terms = Vec::new();
        Terms::default().each(query, |term| terms.push(term));
        terms.sort_unstable();
        terms.dedup();

        let (slots, total) = self
            .lengths
            .iter()
            .flatten()
            .fold((0_u32, 0_u64), |(n, sum), &length| (n + 1, sum + length as u64));
        let (slots, per_term) = (slots as f32, K1 * B * slots as f32 / total.max(1) as f32);
        let mut scores = vec![0.0_f32; self.lengths.len()];
        for postings in terms.iter().filter_map(|term| self.postings.get(term)) {
            let found =
                postings.iter().filter(|(slot, _)| self.lengths[*slot as usize].is_some()).count() as f32;
            let rarity = ((slots - found + 0.5) / (found + 0.5)).ln_1p();
            for &(slot, count) in postings {
                if let Some(length) = self.lengths[slot as usize] {
                    scores[slot as usize] += rarity * count / (count + K1 * (1.0 - B) + per_term * length);
                }
            }
        }
        let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        scores.iter_mut().for_each(|score| *score /= best);
        scores
    }
}
