//! The keys and values of a run of tokens, in pages that sequences share until one writes to them.

use std::sync::Arc;

use rten_simd::f16;

use crate::config::Config;

/// Tokens per page: one AVX-512 vector of `f16`.
pub const PAGE: usize = 32;

/// Makes sequences, and counts the pages that they hold between them.
#[derive(Clone)]
pub struct Pages {
    layers: usize,
    heads: usize,
    /// A head's size, padded to whole vectors.
    width: usize,
    tally: Arc<()>,
}

#[derive(Clone)]
struct Page {
    /// For each layer and head: keys by dimension then token, then values by token then dimension.
    data: Vec<f16>,
    _tally: Arc<()>,
}

impl Pages {
    pub fn new(config: &Config) -> Self {
        let width = config.head_size.next_multiple_of(PAGE);
        Self { layers: config.layers, heads: config.kv_heads, width, tally: Arc::default() }
    }

    pub fn sequence(&self) -> Sequence {
        Sequence { tokens: Vec::new(), pages: Vec::new(), heads: self.heads, width: self.width }
    }

    pub fn bytes_each(&self) -> usize {
        self.values_each() * size_of::<f16>()
    }

    pub fn in_use(&self) -> usize {
        Arc::strong_count(&self.tally) - 1
    }

    fn values_each(&self) -> usize {
        self.layers * self.heads * 2 * PAGE * self.width
    }
}

/// Cloning one copies no page.
#[derive(Clone)]
pub struct Sequence {
    tokens: Vec<u32>,
    pages: Vec<Arc<Page>>,
    heads: usize,
    width: usize,
}

impl Sequence {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn pages(&self) -> usize {
        self.pages.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.tokens.truncate(length);
        self.pages.truncate(length.div_ceil(PAGE));
    }

    /// Makes room for `tokens`, whose keys and values must then be stored for every layer.
    pub(super) fn extend(&mut self, tokens: &[u32], pages: &Pages) {
        self.tokens.extend(tokens);
        self.pages.resize_with(self.tokens.len().div_ceil(PAGE), || {
            Arc::new(Page { data: vec![f16::default(); pages.values_each()], _tally: pages.tally.clone() })
        });
    }

    /// `row` is one token's keys for each head, then its values for each head.
    pub(super) fn store(&mut self, layer: usize, position: usize, row: &[f16]) {
        let (size, slot) = (PAGE * self.width, position % PAGE);
        let page = Arc::make_mut(&mut self.pages[position / PAGE]);
        let head_size = row.len() / 2 / self.heads;
        let (keys, values) = row.split_at(row.len() / 2);
        for (head, (keys, values)) in
            keys.chunks_exact(head_size).zip(values.chunks_exact(head_size)).enumerate()
        {
            let start = (layer * self.heads + head) * 2 * size;
            let (key_tile, value_tile) = page.data[start..][..2 * size].split_at_mut(size);
            key_tile.chunks_exact_mut(PAGE).zip(keys).for_each(|(dimension, &key)| dimension[slot] = key);
            value_tile[slot * self.width..][..head_size].copy_from_slice(values);
        }
    }

    /// One head's keys and values in one page.
    #[inline(always)]
    pub(super) fn tiles(&self, page: usize, layer: usize, head: usize) -> (&[f16], &[f16]) {
        let size = PAGE * self.width;
        self.pages[page].data[(layer * self.heads + head) * 2 * size..][..2 * size].split_at(size)
    }
}

/// How many tokens two runs start with in common.
pub fn shared_length(one: &[u32], other: &[u32]) -> usize {
    one.iter().zip(other).take_while(|(one, other)| one == other).count()
}
