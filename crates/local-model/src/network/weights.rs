//! Which tensors a model has, and how they are grouped for the forward pass.

use anyhow::Result;

use super::linear::{Linear, Matrix};
use crate::{config::Config, files::quantized::Quantized};

pub const EMBEDDINGS: &str = "model.embed_tokens.weight";
pub const FINAL_NORM: &str = "model.norm.weight";
pub const HEAD: &str = "lm_head.weight";

pub struct Layer {
    pub attention_norm: Vec<f32>,
    /// Queries, keys and values in one product.
    pub attention_in: Linear,
    /// For queries and for keys.
    pub head_norms: Option<[Vec<f32>; 2]>,
    pub attention_out: Linear,
    pub mlp_norm: Vec<f32>,
    /// Gates and values in one product.
    pub mlp_in: Linear,
    pub mlp_out: Linear,
}

const LAYER_NORMS: [&str; 2] = ["input_layernorm", "post_attention_layernorm"];
const HEAD_NORMS: [&str; 2] = ["self_attn.q_norm", "self_attn.k_norm"];

/// A layer's four products: each one's input width, and the name and rows of the matrices in it.
fn products(config: &Config) -> [(usize, Vec<(&'static str, usize)>); 4] {
    let Config { hidden, intermediate, .. } = *config;
    let (queries, keys) = (config.query_width(), config.key_width());
    [
        (hidden, vec![("self_attn.q_proj", queries), ("self_attn.k_proj", keys), ("self_attn.v_proj", keys)]),
        (queries, vec![("self_attn.o_proj", hidden)]),
        (hidden, vec![("mlp.gate_proj", intermediate), ("mlp.up_proj", intermediate)]),
        (intermediate, vec![("mlp.down_proj", hidden)]),
    ]
}

fn name(layer: usize, part: &str) -> String {
    format!("model.layers.{layer}.{part}.weight")
}

/// The name and shape of every tensor that is read.
pub fn tensor_shapes(config: &Config) -> Vec<(String, Vec<usize>)> {
    let table = vec![config.vocabulary, config.hidden];
    let mut shapes =
        vec![(EMBEDDINGS.to_owned(), table.clone()), (FINAL_NORM.to_owned(), vec![config.hidden])];
    if !config.tied_embeddings {
        shapes.push((HEAD.to_owned(), table));
    }
    for layer in 0..config.layers {
        shapes.extend(LAYER_NORMS.map(|part| (name(layer, part), vec![config.hidden])));
        if config.head_norms {
            shapes.extend(HEAD_NORMS.map(|part| (name(layer, part), vec![config.head_size])));
        }
        for (width, parts) in products(config) {
            shapes.extend(parts.into_iter().map(|(part, rows)| (name(layer, part), vec![rows, width])));
        }
    }
    shapes
}

impl Layer {
    pub fn load(config: &Config, weights: &Quantized, layer: usize) -> Result<Self> {
        let [attention_in, attention_out, mlp_in, mlp_out] = products(config).map(|(width, parts)| {
            let mut matrix = Matrix::default();
            for (part, rows) in parts {
                matrix.append(weights.matrix(&name(layer, part), rows, width)?);
            }
            anyhow::Ok(Linear::new(&matrix))
        });
        let [attention_norm, mlp_norm] =
            LAYER_NORMS.map(|part| weights.vector(&name(layer, part), config.hidden));
        let head_norms = config.head_norms.then(|| {
            let [queries, keys] = HEAD_NORMS.map(|part| weights.vector(&name(layer, part), config.head_size));
            anyhow::Ok([queries?, keys?])
        });
        Ok(Self {
            attention_norm: attention_norm?,
            attention_in: attention_in?,
            head_norms: head_norms.transpose()?,
            attention_out: attention_out?,
            mlp_norm: mlp_norm?,
            mlp_in: mlp_in?,
            mlp_out: mlp_out?,
        })
    }
}
