//! The forward pass of a BERT encoder. Texts lie end to end, a row to each token, so nothing is padded.

use anyhow::{Result, ensure};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, Softmax, Sum};

use crate::{
    files::{EncoderFiles, Shape, Tensors},
    network::{
        Matrix, Precision,
        linear::{Inputs, Linear, Outputs},
        vector::{add, normalize},
    },
};

pub struct Bert {
    shape: Shape,
    pools_first: bool,
    words: Matrix,
    /// With the first token type's embedding added.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Gives a token's queries, keys and values.
    attention: Dense,
    attended: Dense,
    attention_norm: Norm,
    up: Dense,
    down: Dense,
    norm: Norm,
}

struct Dense {
    linear: Linear,
    bias: Vec<f32>,
}

struct Norm {
    weights: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

/// The rows that wait for a product, and the memory of the last.
#[derive(Default)]
struct Workspace {
    inputs: Inputs,
    outputs: Outputs,
    row: Vec<f32>,
}

impl Bert {
    pub fn load(files: &EncoderFiles) -> Result<Self> {
        let (tensors, shape) = (Tensors::open(std::slice::from_ref(&files.weights))?, files.shape);
        let table = |name, rows| {
            tensors.floats(&format!("embeddings.{name}_embeddings.weight"), &[rows, shape.hidden])
        };
        let (mut positions, types) =
            (table("position", shape.positions)?, table("token_type", shape.token_types)?);
        positions.chunks_exact_mut(shape.hidden).for_each(|position| add(position, &types));
        Ok(Self {
            shape,
            pools_first: files.pools_first,
            words: Matrix::quantize(table("word", shape.vocabulary)?, shape.hidden, Precision::Eight),
            positions,
            norm: Norm::load(&tensors, shape, "embeddings")?,
            layers: (0..shape.layers)
                .map(|layer| Layer::load(&tensors, shape, layer))
                .collect::<Result<_>>()?,
        })
    }

    /// A vector for each text, which does not depend on the others.
    pub fn forward(&self, texts: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let (width, mut states) = (self.shape.hidden, Vec::new());
        for tokens in texts {
            ensure!(!tokens.is_empty(), "it has no tokens");
            for (&token, position) in tokens.iter().zip(self.positions.chunks_exact(width)) {
                ensure!((token as usize) < self.shape.vocabulary, "its tokenizer does not fit its weights");
                let start = states.len();
                self.words.look_up(token as usize, &mut states);
                add(&mut states[start..], position);
                self.norm.apply(&mut states[start..]);
            }
        }

        let (mut workspace, mut projected) = (Workspace::default(), Vec::new());
        for layer in &self.layers {
            projected.clear();
            workspace.push(&states, width);
            layer
                .attention
                .apply(&mut workspace, states.len() / width, |_, row, _| projected.extend_from_slice(row))?;
            let mut rest = &projected[..];
            for tokens in texts {
                let (own, later) = rest.split_at(tokens.len() * 3 * width);
                workspace.push(&attend(self.shape, own)?, width);
                rest = later;
            }
            layer.finish(&mut workspace, &mut states, width)?;
        }

        let mut states = states.chunks_exact(width);
        let pool = |tokens: &&[u32]| {
            let mut sum = vec![0.0; width];
            let own = states.by_ref().take(tokens.len()).enumerate();
            own.filter(|&(index, _)| index == 0 || !self.pools_first)
                .for_each(|(_, state)| add(&mut sum, state));
            sum
        };
        Ok(texts.iter().map(pool).collect())
    }
}

impl Layer {
    fn load(tensors: &Tensors, shape: Shape, number: usize) -> Result<Self> {
        let Shape { hidden, intermediate, .. } = shape;
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        let dense = |parts: &[&str], inputs, outputs| -> Result<Dense> {
            let (mut matrix, mut bias) = (Matrix::default(), Vec::new());
            for part in parts {
                let weights = tensors.floats(&format!("{}.weight", name(part)), &[outputs, inputs])?;
                matrix.append(Matrix::quantize(weights, inputs, Precision::for_this_cpu()));
                bias.extend(tensors.floats(&format!("{}.bias", name(part)), &[outputs])?);
            }
            Ok(Dense { linear: Linear::new(&matrix), bias })
        };
        Ok(Self {
            attention: dense(
                &["attention.self.query", "attention.self.key", "attention.self.value"],
                hidden,
                hidden,
            )?,
            attended: dense(&["attention.output.dense"], hidden, hidden)?,
            attention_norm: Norm::load(tensors, shape, &name("attention.output"))?,
            up: dense(&["intermediate.dense"], hidden, intermediate)?,
            down: dense(&["output.dense"], intermediate, hidden)?,
            norm: Norm::load(tensors, shape, &name("output"))?,
        })
    }

    /// The rest of the layer, once the workspace holds what attention found.
    fn finish(&self, workspace: &mut Workspace, states: &mut [f32], width: usize) -> Result<()> {
        let rows = states.len() / width;
        self.attended.apply(workspace, rows, |index, row, next| {
            add(row, &states[index * width..]);
            self.attention_norm.apply(row);
            states[index * width..][..width].copy_from_slice(row);
            next.push(row);
        })?;
        self.up.apply(workspace, rows, |_, row, next| {
            Gelu {}.map_mut(row);
            next.push(row);
        })?;
        self.down.apply(workspace, rows, |index, row, _| {
            let state = &mut states[index * width..][..width];
            add(state, row);
            self.norm.apply(state);
        })
    }
}

/// What each token of one text finds among all of them. `projected` has their queries, keys and values.
fn attend(shape: Shape, projected: &[f32]) -> Result<Vec<f32>> {
    let (width, size, gemm) =
        (shape.hidden, shape.hidden / shape.heads, GemmExecutor::<f32, f32, f32>::new());
    let tokens = projected.len() / (3 * width);
    let (mut scores, mut one, mut all) =
        (vec![0.0; tokens * tokens], vec![0.0; tokens * size], vec![0.0; tokens * width]);
    for head in (0..width).step_by(size) {
        let part = |number: usize| {
            NdTensorView::from_slice_with_strides(
                [tokens, size],
                &projected[number * width + head..],
                [3 * width, 1],
            )
        };
        let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);
        let scaled = GemmOptions { alpha: (size as f32).sqrt().recip(), ..GemmOptions::default() };
        gemm.gemm(
            &mut scores,
            GemmInputA::Unpacked(queries),
            GemmInputB::Unpacked(keys.transposed()),
            scaled,
        )?;
        for row in scores.chunks_exact_mut(tokens) {
            Softmax::new_mut(row).dispatch();
        }
        let weights = GemmInputA::Unpacked(NdTensorView::from_data([tokens, tokens], &scores[..]));
        gemm.gemm(&mut one, weights, GemmInputB::Unpacked(values), GemmOptions::default())?;
        for (row, found) in all.chunks_exact_mut(width).zip(one.chunks_exact(size)) {
            row[head..][..size].copy_from_slice(found);
        }
    }
    Ok(all)
}

impl Workspace {
    fn push(&mut self, rows: &[f32], width: usize) {
        for row in rows.chunks_exact(width) {
            row.clone_into(&mut self.row);
            self.inputs.push(&mut self.row);
        }
    }
}

impl Dense {
    /// Multiplies the waiting rows, and hands each result to `take`, which may add to the next product.
    fn apply(
        &self,
        Workspace { inputs, outputs, row }: &mut Workspace,
        rows: usize,
        mut take: impl FnMut(usize, &mut [f32], &mut Inputs),
    ) -> Result<()> {
        self.linear.multiply(inputs, outputs)?;
        for index in 0..rows {
            self.linear.read(outputs, index, row);
            add(row, &self.bias);
            take(index, row, inputs);
        }
        Ok(())
    }
}

impl Norm {
    fn load(tensors: &Tensors, shape: Shape, owner: &str) -> Result<Self> {
        let part = |name| tensors.floats(&format!("{owner}.LayerNorm.{name}"), &[shape.hidden]);
        Ok(Self { weights: part("weight")?, bias: part("bias")?, epsilon: shape.norm_epsilon })
    }

    fn apply(&self, row: &mut [f32]) {
        let mean = Sum::new(row).dispatch() / row.len() as f32;
        row.iter_mut().for_each(|value| *value -= mean);
        normalize(row, &self.weights, self.epsilon);
        add(row, &self.bias);
    }
}
