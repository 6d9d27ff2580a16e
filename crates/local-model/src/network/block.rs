//! One thread's share of a batch: a few dozen tokens, taken through a layer while they are in cache.

use rten_gemm::GemmResult;
use rten_simd::{SimdOp, f16};
use rten_vecmath::{ExtendInit, F32ToF16};

use super::{
    Feed,
    attention::Attention,
    linear::{Inputs, Linear, Matrix, Outputs},
    vector,
    weights::Layer,
};
use crate::config::Config;

/// One token of a batch.
#[derive(Clone, Copy)]
pub struct Row {
    pub feed: usize,
    pub token: u32,
    pub position: usize,
    /// Whether its logits are asked for.
    pub wanted: bool,
}

/// Its buffers are kept from batch to batch.
#[derive(Default)]
pub struct Block {
    rows: Vec<Row>,
    hidden: Vec<f32>,
    /// For each row, the sines and then the cosines of its position's angles.
    angles: Vec<f32>,
    queries: Vec<f32>,
    keys_and_values: Vec<f16>,
    inputs: Inputs,
    outputs: Outputs,
    row: Vec<f32>,
    scores: Vec<f32>,
}

impl Block {
    pub fn embed(&mut self, config: &Config, embeddings: &Matrix, rows: &[Row]) {
        rows.clone_into(&mut self.rows);
        self.hidden.clear();
        self.angles.clear();
        for row in rows {
            embeddings.look_up(row.token as usize, &mut self.hidden);
            let angles = config.frequencies.iter().map(|frequency| frequency * row.position as f32);
            self.angles.extend(angles.clone().map(f32::sin).chain(angles.map(f32::cos)));
        }
    }

    /// The first part of a layer: each row's queries, keys and values.
    pub fn project(&mut self, config: &Config, layer: &Layer) -> GemmResult {
        self.normalize(config, &layer.attention_norm);
        layer.attention_in.multiply(&mut self.inputs, &mut self.outputs)?;
        self.queries.clear();
        self.keys_and_values.clear();
        let scale = (config.head_size as f32).sqrt().recip();
        for (index, angles) in self.angles.chunks_exact(config.head_size).enumerate() {
            layer.attention_in.read(&self.outputs, index, &mut self.row);
            let (sines, cosines) = angles.split_at(config.head_size / 2);
            let heads = self.row.chunks_exact_mut(config.head_size).take(config.heads + config.kv_heads);
            for (number, head) in heads.enumerate() {
                if let Some([queries, keys]) = &layer.head_norms {
                    vector::normalize(
                        head,
                        if number < config.heads { queries } else { keys },
                        config.norm_epsilon,
                    );
                }
                vector::turn(head, sines, cosines);
            }
            let (queries, rest) = self.row.split_at(config.query_width());
            self.queries.extend(queries.iter().map(|query| query * scale));
            self.keys_and_values.reserve(rest.len());
            self.keys_and_values
                .extend_init(|spare| F32ToF16::new(rest, &mut spare[..rest.len()]).dispatch());
        }
        Ok(())
    }

    /// Copies what [`Self::project`] made into the rows' sequences.
    pub fn store(&self, config: &Config, layer: usize, feeds: &mut [Feed]) {
        for (row, values) in self.rows.iter().zip(self.keys_and_values.chunks_exact(2 * config.key_width())) {
            feeds[row.feed].sequence.store(layer, row.position, values);
        }
    }

    /// The rest of a layer, once every block has stored its keys and values.
    pub fn mix(&mut self, config: &Config, number: usize, layer: &Layer, feeds: &[Feed]) -> GemmResult {
        let mut queries = &mut self.queries[..];
        for run in self.rows.chunk_by(|one, next| one.feed == next.feed) {
            let own;
            (own, queries) = queries.split_at_mut(run.len() * config.query_width());
            let (sequence, first_position) = (&*feeds[run[0].feed].sequence, run[0].position);
            Attention {
                config,
                sequence,
                layer: number,
                first_position,
                queries: own,
                scores: &mut self.scores,
            }
            .dispatch();
        }
        self.queries.chunks_exact_mut(config.query_width()).for_each(|found| self.inputs.push(found));
        self.add_product(config, &layer.attention_out)?;

        self.normalize(config, &layer.mlp_norm);
        layer.mlp_in.multiply(&mut self.inputs, &mut self.outputs)?;
        for index in 0..self.rows.len() {
            layer.mlp_in.read(&self.outputs, index, &mut self.row);
            self.inputs.push(vector::gate(&mut self.row));
        }
        self.add_product(config, &layer.mlp_out)
    }

    /// The final states of the rows whose logits are asked for.
    pub fn wanted(&mut self, config: &Config) -> impl Iterator<Item = &mut [f32]> {
        let states = self.hidden.chunks_exact_mut(config.hidden).zip(&self.rows);
        states.filter(|(_, row)| row.wanted).map(|(state, _)| state)
    }

    fn normalize(&mut self, config: &Config, weights: &[f32]) {
        for hidden in self.hidden.chunks_exact(config.hidden) {
            hidden.clone_into(&mut self.row);
            vector::normalize(&mut self.row, weights, config.norm_epsilon);
            self.inputs.push(&mut self.row);
        }
    }

    fn add_product(&mut self, config: &Config, linear: &Linear) -> GemmResult {
        linear.multiply(&mut self.inputs, &mut self.outputs)?;
        for (index, hidden) in self.hidden.chunks_exact_mut(config.hidden).enumerate() {
            linear.read(&self.outputs, index, &mut self.row);
            vector::add(hidden, &self.row);
        }
        Ok(())
    }
}
