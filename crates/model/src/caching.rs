//! Decides which prompts are worth a provider's cache. Writing to one costs more than plain input,
//! so instructions that differ on every row should stay out of it.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::ProviderType;

/// This many new prompts are cached on trust; later ones from the second time that they are seen.
const TRUSTED: u64 = 8;
const REMEMBERED: usize = 256;

/// Roughly the 1,024 tokens below which providers cache nothing.
pub(crate) const SHORTEST_CACHED_BYTES: usize = 4096;

impl ProviderType {
    /// Whether a request can say where its fixed part ends. The others find it themselves.
    pub(crate) fn marks_prefixes(self) -> bool {
        !matches!(self, Self::OpenaiCompatible | Self::Gemini)
    }
}

pub(crate) struct Prefixes {
    seen: [AtomicU64; REMEMBERED],
    new: AtomicU64,
}

impl Default for Prefixes {
    fn default() -> Self {
        Self { seen: std::array::from_fn(|_| AtomicU64::new(0)), new: AtomicU64::new(0) }
    }
}

impl Prefixes {
    pub fn may_recur(&self, instructions: &str) -> bool {
        let hash = fingerprint(instructions);
        self.seen[hash as usize % REMEMBERED].swap(hash, Relaxed) == hash
            || self.new.fetch_add(1, Relaxed) < TRUSTED
    }
}

pub(crate) fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
