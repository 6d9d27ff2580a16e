//! Arithmetic on one row of activations.

use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Silu, SumSquare};

/// Runs `work` compiled for this CPU's widest vectors. Only what is inlined into it gains.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// Root-mean-square normalization.
pub fn normalize(row: &mut [f32], weights: &[f32], epsilon: f32) {
    let scale = (SumSquare::new(row).dispatch() / row.len() as f32 + epsilon).sqrt().recip();
    vectorized(|| row.iter_mut().zip(weights).for_each(|(value, weight)| *value *= scale * weight));
}

pub fn largest_magnitude(row: &[f32]) -> f32 {
    // Magnitudes sort as their bits do, and a maximum of integers vectorizes where one of floats does not.
    f32::from_bits(vectorized(
        #[inline(always)]
        || row.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())),
    ))
}

pub fn add(row: &mut [f32], other: &[f32]) {
    vectorized(|| row.iter_mut().zip(other).for_each(|(value, other)| *value += other));
}

/// SwiGLU: gates the second half of the row by the first, and returns the first.
pub fn gate(row: &mut [f32]) -> &mut [f32] {
    let (gates, values) = row.split_at_mut(row.len() / 2);
    Silu {}.map_mut(gates);
    vectorized(|| gates.iter_mut().zip(values).for_each(|(gate, value)| *gate *= *value));
    gates
}

/// Rotary position embedding: turns each pair of a head's dimensions by its angle.
pub fn turn(head: &mut [f32], sines: &[f32], cosines: &[f32]) {
    let (firsts, seconds) = head.split_at_mut(sines.len());
    for ((first, second), (sin, cos)) in firsts.iter_mut().zip(seconds).zip(sines.iter().zip(cosines)) {
        (*first, *second) = (*first * cos - *second * sin, *second * cos + *first * sin);
    }
}

const BLOCK: usize = 64;

/// Arbitrary signs, so that a row's mean does not gather in one place, times the factor that makes
/// the transform keep lengths.
const SIGNS: [f32; BLOCK] = {
    let mut signs = [0.125; BLOCK];
    let mut index = 0;
    while index < BLOCK {
        if 0x9E37_79B9_7F4A_7C15_u64 >> index & 1 == 1 {
            signs[index] = -0.125;
        }
        index += 1;
    }
    signs
};

/// Spreads each value over its block of 64 with a Hadamard transform.
///
/// A few activations are many times larger than the rest, and would leave the rest only a few of a
/// byte's 256 levels. The transform is a rotation, so applying it to weights and activations alike
/// leaves their products as they were.
pub fn spread(row: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            for block in row.as_chunks_mut::<BLOCK>().0 {
                flip(block);
                hadamard(block);
            }
        },
    );
}

/// Undoes [`spread`].
pub fn gather(row: &mut [f32]) {
    for block in row.as_chunks_mut::<BLOCK>().0 {
        hadamard(block);
        flip(block);
    }
}

#[inline(always)]
fn flip(block: &mut [f32; BLOCK]) {
    block.iter_mut().zip(SIGNS).for_each(|(value, sign)| *value *= sign);
}

/// Six identical rounds, a form that compilers turn into vector shuffles.
#[inline(always)]
fn hadamard(block: &mut [f32; BLOCK]) {
    for _ in 0..BLOCK.ilog2() {
        let before = *block;
        for index in 0..BLOCK / 2 {
            block[2 * index] = before[index] + before[index + BLOCK / 2];
            block[2 * index + 1] = before[index] - before[index + BLOCK / 2];
        }
    }
}
