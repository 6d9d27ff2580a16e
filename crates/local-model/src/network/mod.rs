//! The forward pass of a Llama or Qwen3 decoder, over a batch of sequences of any lengths.

mod attention;
mod block;
pub mod linear;
mod sequence;
#[cfg(test)]
mod tests;
pub mod vector;
mod weights;

use anyhow::Result;
use rayon::prelude::*;

use self::{
    block::{Block, Row},
    linear::{Inputs, Linear, Outputs},
    weights::Layer,
};
pub use self::{
    linear::{Matrix, Precision},
    sequence::{PAGE, Pages, Sequence, shared_length},
    weights::tensor_shapes,
};
use crate::{config::Config, files::quantized::Quantized};

pub struct Network {
    pub config: Config,
    pub pages: Pages,
    embeddings: Matrix,
    layers: Vec<Layer>,
    final_norm: Vec<f32>,
    head: Linear,
}

/// Tokens to add to one sequence.
pub struct Feed<'a> {
    pub sequence: &'a mut Sequence,
    pub tokens: &'a [u32],
    /// How many of the last tokens need logits.
    pub wanted: usize,
}

/// Memory that one forward pass leaves for the next.
#[derive(Default)]
pub struct Workspace {
    blocks: Vec<Block>,
    inputs: Inputs,
    outputs: Outputs,
    logits: Vec<Vec<f32>>,
}

impl Network {
    pub fn load(config: &Config, weights: &Quantized) -> Result<Self> {
        let table = |name| weights.matrix(name, config.vocabulary, config.hidden);
        let embeddings = table(weights::EMBEDDINGS)?;
        let untied = (!config.tied_embeddings).then(|| table(weights::HEAD)).transpose()?;
        let layers = (0..config.layers).into_par_iter().map(|layer| Layer::load(config, weights, layer));
        Ok(Self {
            config: config.clone(),
            pages: Pages::new(config),
            layers: layers.collect::<Result<_>>()?,
            final_norm: weights.vector(weights::FINAL_NORM, config.hidden)?,
            head: Linear::new(untied.as_ref().unwrap_or(&embeddings)),
            embeddings,
        })
    }

    /// Extends each feed's sequence, and returns the wanted logits in order.
    pub fn forward<'a>(
        &self,
        feeds: &mut [Feed],
        workspace: &'a mut Workspace,
    ) -> Result<&'a mut [Vec<f32>]> {
        let config = &self.config;
        let rows = self.extend(feeds);
        let shares = rows.chunks(block_size(rows.len()));
        workspace.blocks.resize_with(workspace.blocks.len().max(shares.len()), Block::default);
        let blocks = &mut workspace.blocks[..shares.len()];
        let shares: Vec<_> = shares.collect();

        blocks.par_iter_mut().zip(shares).try_for_each(|(block, rows)| {
            block.embed(config, &self.embeddings, rows);
            block.project(config, &self.layers[0])
        })?;
        for (number, layer) in self.layers.iter().enumerate() {
            blocks.iter().for_each(|block| block.store(config, number, feeds));
            blocks.par_iter_mut().with_max_len(1).try_for_each(|block| {
                block.mix(config, number, layer, feeds)?;
                self.layers.get(number + 1).map_or(Ok(()), |next| block.project(config, next))
            })?;
        }

        for state in blocks.iter_mut().flat_map(|block| block.wanted(config)) {
            vector::normalize(state, &self.final_norm, config.norm_epsilon);
            workspace.inputs.push(state);
        }
        let wanted = feeds.iter().map(|feed| feed.wanted).sum();
        if wanted > 0 {
            self.head.multiply(&mut workspace.inputs, &mut workspace.outputs)?;
        }
        workspace.logits.resize_with(workspace.logits.len().max(wanted), Vec::new);
        let logits = &mut workspace.logits[..wanted];
        logits.par_iter_mut().enumerate().for_each(|(row, out)| self.head.read(&workspace.outputs, row, out));
        Ok(logits)
    }

    fn extend(&self, feeds: &mut [Feed]) -> Vec<Row> {
        let mut rows = Vec::new();
        for (number, feed) in feeds.iter().enumerate() {
            let (start, unwanted) = (feed.sequence.tokens().len(), feed.tokens.len() - feed.wanted);
            rows.extend(feed.tokens.iter().enumerate().map(|(index, &token)| Row {
                feed: number,
                token,
                position: start + index,
                wanted: index >= unwanted,
            }));
        }
        feeds.par_iter_mut().for_each(|feed| feed.sequence.extend(feed.tokens, &self.pages));
        rows
    }
}

/// Equal shares for the threads: large enough to repay reading the weights, small enough for the
/// cache, and in the kernels' steps of 8 rows.
fn block_size(rows: usize) -> usize {
    let blocks = rows.div_ceil(64).max(1).next_multiple_of(rayon::current_num_threads());
    rows.div_ceil(blocks).next_multiple_of(8).max(16)
}
