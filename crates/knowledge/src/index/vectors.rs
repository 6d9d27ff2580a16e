//! The slots' vectors, a byte to each dimension. A search reads them all, so it misses nothing.

use base64::{Engine, engine::general_purpose::STANDARD};
use rten_simd::{Isa, SimdOp};

/// A query keeps 12 bits, which leaves room for the sum over 8,000 dimensions.
const QUERY_LEVELS: f32 = 2047.0;

pub(crate) struct Vector {
    values: Vec<i8>,
    scale: f32,
}

impl Vector {
    /// The mean of their directions. So its product with a direction is the mean of their cosines.
    pub fn mean(vectors: impl Iterator<Item = Vec<f32>>) -> Self {
        let (mut sum, mut count) = (Vec::new(), 0.0);
        for vector in vectors {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            sum.resize(vector.len(), 0.0);
            sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value / length);
            count += 1.0;
        }
        let step = largest(&sum) / 127.0;
        Self { values: sum.iter().map(|value| (value / step).round() as i8).collect(), scale: step / count }
    }

    pub fn to_text(&self) -> String {
        let bytes =
            self.scale.to_le_bytes().into_iter().chain(self.values.iter().map(|value| value.cast_unsigned()));
        STANDARD.encode(bytes.collect::<Vec<_>>())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let bytes = STANDARD.decode(text).ok()?;
        let (scale, values) = bytes.split_first_chunk().filter(|(_, values)| !values.is_empty())?;
        Some(Self {
            values: values.iter().map(|value| value.cast_signed()).collect(),
            scale: f32::from_le_bytes(*scale),
        })
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(1e-30, |largest, value| value.abs().max(largest))
}

#[derive(Default)]
pub(super) struct Vectors {
    width: usize,
    values: Vec<i8>,
    /// NaN for a slot that has no vector.
    scales: Vec<f32>,
}

impl Vectors {
    pub fn width(&self) -> Option<usize> {
        Some(self.width).filter(|&width| width > 0)
    }

    /// Returns whether it has the width of the others.
    pub fn set(&mut self, slot: usize, vector: &Vector) -> bool {
        self.width = self.width().unwrap_or(vector.values.len());
        if vector.values.len() != self.width {
            return false;
        }
        if self.scales.len() <= slot {
            self.scales.resize(slot + 1, f32::NAN);
            self.values.resize((slot + 1) * self.width, 0);
        }
        self.scales[slot] = vector.scale;
        self.values[slot * self.width..][..self.width].copy_from_slice(&vector.values);
        true
    }

    pub fn remove(&mut self, slot: usize) {
        if let Some(scale) = self.scales.get_mut(slot) {
            *scale = f32::NAN;
        }
    }

    pub fn retain(&mut self, kept: &[bool]) {
        let mut count = 0;
        for slot in (0..self.scales.len()).filter(|&slot| kept[slot]) {
            self.scales[count] = self.scales[slot];
            self.values.copy_within(slot * self.width..(slot + 1) * self.width, count * self.width);
            count += 1;
        }
        self.scales.truncate(count);
        self.values.truncate(count * self.width);
    }

    /// For each slot, from 0 for the farthest to 1 for the nearest, or NaN. Later slots may be left out.
    pub fn score(&self, query: &[f32]) -> Vec<f32> {
        if self.width() != Some(query.len()) {
            return Vec::new();
        }
        let step = largest(query) / QUERY_LEVELS;
        let query = &query.iter().map(|value| (value / step).round() as i16).collect::<Vec<_>>();
        let mut scores = Scan { vectors: self, query }.dispatch();
        let (low, high) =
            scores.iter().fold((f32::MAX, f32::MIN), |(low, high), &score| (low.min(score), high.max(score)));
        let range = (high - low).max(f32::MIN_POSITIVE);
        scores.iter_mut().for_each(|score| *score = 1.0 - (high - *score) / range);
        scores
    }
}

/// A plain loop, which is compiled for each width of vectors that a CPU may have.
struct Scan<'a> {
    vectors: &'a Vectors,
    query: &'a [i16],
}

impl SimdOp for Scan<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Vec<f32> {
        let mut scores = self.vectors.scales.clone();
        for (score, row) in scores.iter_mut().zip(self.vectors.values.chunks_exact(self.query.len())) {
            let mut sum = 0_i32;
            for (&value, &factor) in row.iter().zip(self.query) {
                sum = sum.wrapping_add(i32::from(value) * i32::from(factor));
            }
            *score *= sum as f32;
        }
        scores
    }
}
