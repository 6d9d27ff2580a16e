//! The sequences of calls that have ended, kept for later calls that start the same way.

use std::collections::VecDeque;

use crate::network::{Sequence, shared_length};

const MOST_KEPT: usize = 16;
/// Prompts that share fewer tokens than this have only the template in common.
pub const WORTH_SHARING: usize = 16;

/// The oldest is first.
#[derive(Default)]
pub struct Prefixes(VecDeque<Sequence>);

impl Prefixes {
    pub fn iter(&self) -> impl Iterator<Item = &Sequence> {
        self.0.iter()
    }

    /// When full, a sequence replaces the one most like it, so that one agent's many rows do not
    /// push out the instructions of the others.
    pub fn keep(&mut self, sequence: Sequence) {
        if self.0.len() == MOST_KEPT {
            let shared =
                self.0.iter().map(|kept| shared_length(kept.tokens(), sequence.tokens())).enumerate();
            let closest =
                shared.rev().filter(|&(_, length)| length >= WORTH_SHARING).max_by_key(|&(_, length)| length);
            self.0.remove(closest.map_or(0, |(index, _)| index));
        }
        self.0.push_back(sequence);
    }

    /// Returns false when there was none.
    pub fn drop_oldest(&mut self) -> bool {
        self.0.pop_front().is_some()
    }
}
