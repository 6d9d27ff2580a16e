//! Causal attention over a paged sequence.
//!
//! Each query sums in order of position, whatever it is grouped with, so batching and prefix reuse
//! change no bit of the result.

use std::array;

use rten_simd::{
    Isa, Simd, SimdOp, SimdUnaryOp, f16,
    ops::{BitOps, Extend, NumOps},
};
use rten_vecmath::Exp;

use super::sequence::{PAGE, Sequence};
use crate::config::Config;

/// Queries worked on together. Their 12 running sums fit AVX2's 16 registers.
const TOGETHER: usize = 6;

/// Attention in one layer, for consecutive tokens of one sequence.
pub struct Attention<'a> {
    pub config: &'a Config,
    pub sequence: &'a Sequence,
    pub layer: usize,
    pub first_position: usize,
    /// Each token's scaled queries, which are replaced by what they find.
    pub queries: &'a mut [f32],
    pub scores: &'a mut Vec<f32>,
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let count = self.queries.len() / self.config.key_width();
        for head in 0..self.config.kv_heads {
            let mut done = 0;
            while done < count {
                done += match count - done {
                    1 => self.attend::<I, 1>(isa, head, done),
                    2 => self.attend::<I, 2>(isa, head, done),
                    3 => self.attend::<I, 3>(isa, head, done),
                    4 | 5 => self.attend::<I, 4>(isa, head, done),
                    _ => self.attend::<I, TOGETHER>(isa, head, done),
                };
            }
        }
    }
}

impl Attention<'_> {
    /// Answers `N` of the queries that share the key head `head`, from the `first`, and returns `N`.
    #[inline(always)]
    fn attend<I: Isa, const N: usize>(&mut self, isa: I, head: usize, first: usize) -> usize {
        let Config { heads, kv_heads, head_size, .. } = *self.config;
        let (floats, group) = (isa.f32(), heads / kv_heads);
        let (lanes, width) = (floats.len(), head_size.next_multiple_of(PAGE));
        let starts: [usize; N] = array::from_fn(|n| {
            ((first + n) / group * heads + head * group + (first + n) % group) * head_size
        });
        let visible: [usize; N] = array::from_fn(|n| self.first_position + (first + n) / group + 1);
        let pages = visible[N - 1].div_ceil(PAGE);
        let stride = pages * PAGE;
        self.scores.resize(self.scores.len().max(N * stride), 0.0);

        let queries: [&[f32]; N] = array::from_fn(|n| &self.queries[starts[n]..][..head_size]);
        for page in 0..pages {
            let (keys, _) = self.sequence.tiles(page, self.layer, head);
            for column in (0..PAGE).step_by(2 * lanes) {
                let sums = accumulate(isa, [[floats.zero(); 2]; N], queries, &keys[column..], PAGE);
                for (n, [low, high]) in sums.into_iter().enumerate() {
                    let out = &mut self.scores[n * stride + page * PAGE + column..];
                    floats.store(low, out);
                    floats.store(high, &mut out[lanes..]);
                }
            }
        }

        let mut scales = [0.0; N];
        for (n, scores) in self.scores.chunks_exact_mut(stride).take(N).enumerate() {
            scores[visible[n]..].fill(f32::MIN);
            scales[n] = exponentiate(isa, scores).recip();
        }

        for column in (0..head_size).step_by(2 * lanes) {
            let mut sums = [[floats.zero(); 2]; N];
            for page in 0..pages {
                let (_, values) = self.sequence.tiles(page, self.layer, head);
                let count = PAGE.min(visible[N - 1] - page * PAGE);
                let weights = array::from_fn(|n| &self.scores[n * stride + page * PAGE..][..count]);
                sums = accumulate(isa, sums, weights, &values[column..], width);
            }
            let count = (2 * lanes).min(head_size - column);
            for (n, [low, high]) in sums.into_iter().enumerate() {
                let mut found = [0.0; PAGE];
                floats.store(floats.mul(low, floats.splat(scales[n])), &mut found);
                floats.store(floats.mul(high, floats.splat(scales[n])), &mut found[lanes..]);
                self.queries[starts[n] + column..][..count].copy_from_slice(&found[..count]);
            }
        }
        N
    }
}

/// Softmax, short of dividing by the sum, which it returns. `scores` is whole vectors long.
#[inline(always)]
fn exponentiate<I: Isa>(isa: I, scores: &mut [f32]) -> f32 {
    let floats = isa.f32();
    let mut highest = floats.splat(f32::MIN);
    for scores in scores.chunks_exact(floats.len()) {
        highest = floats.max(highest, floats.load(scores));
    }
    let highest = floats.splat(highest.to_array().into_iter().fold(f32::MIN, f32::max));
    // Smaller weights count for nothing, and would end as subnormal numbers, which are slow.
    let (least, mut sum) = (floats.splat(-40.0), floats.zero());
    for scores in scores.chunks_exact_mut(floats.len()) {
        let gaps = floats.sub(floats.load(scores), highest);
        let weights = Exp::apply(isa, floats.max(gaps, least));
        let weights = floats.select(weights, floats.zero(), floats.gt(gaps, least));
        floats.store(weights, scores);
        sum = floats.add(sum, weights);
    }
    floats.sum(sum)
}

/// Adds `factors[n][i] * tile[i * stride..]`, two vectors wide, to `sums[n]` for every `i`.
#[inline(always)]
fn accumulate<I: Isa, const N: usize>(
    isa: I,
    mut sums: [[I::F32; 2]; N],
    mut factors: [&[f32]; N],
    tile: &[f16],
    stride: usize,
) -> [[I::F32; 2]; N] {
    let (floats, halves) = (isa.f32(), isa.f16());
    // Slices of one known length need no bounds checks below.
    let count = factors[0].len();
    for factors in &mut factors {
        *factors = &factors[..count];
    }
    for index in 0..count {
        let row = halves.load(&tile[index * stride..]);
        let (low, high) = (halves.extend_low(row), halves.extend_high(row));
        for (sums, factors) in sums.iter_mut().zip(factors) {
            let factor = floats.splat(factors[index]);
            *sums = [floats.mul_add(factor, low, sums[0]), floats.mul_add(factor, high, sums[1])];
        }
    }
    sums
}
