//! Matrix products in 8-bit integers, with one scale per row of weights and of activations.
//!
//! Integer sums are exact and no scale is shared between rows, so a row's result does not depend on
//! what it was batched with.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, GemmResult, PackedBMatrix, QuantParams};
use rten_tensor::NdTensorView;

use super::vector::{gather, largest_magnitude, spread, vectorized};

/// The byte that stands for an activation of zero.
const ZERO: u8 = 128;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

/// How many bits a weight keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Eight,
    /// Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights would overflow.
    Seven,
}

impl Precision {
    pub fn for_this_cpu() -> Self {
        if GEMM.with(GemmExecutor::may_saturate) { Self::Seven } else { Self::Eight }
    }

    pub fn bits(self) -> u8 {
        match self {
            Self::Eight => 8,
            Self::Seven => 7,
        }
    }
}

/// Quantized weights, one row per output.
#[derive(Default)]
pub struct Matrix {
    pub values: Vec<i8>,
    pub scales: Vec<f32>,
    pub width: usize,
}

impl Matrix {
    pub fn quantize(mut weights: Vec<f32>, width: usize, precision: Precision) -> Self {
        let largest = f32::from((1_u8 << (precision.bits() - 1)) - 1);
        let mut matrix = Self { values: Vec::with_capacity(weights.len()), scales: Vec::new(), width };
        for row in weights.chunks_exact_mut(width) {
            spread(row);
            let scale = (largest_magnitude(row) / largest).max(f32::MIN_POSITIVE);
            matrix.values.extend(row.iter().map(|weight| (weight / scale).round() as i8));
            matrix.scales.push(scale);
        }
        matrix
    }

    /// Appends one row, as it was before quantization, to `out`.
    pub fn look_up(&self, row: usize, out: &mut Vec<f32>) {
        let start = out.len();
        let values = &self.values[row * self.width..][..self.width];
        out.extend(values.iter().map(|&value| f32::from(value) * self.scales[row]));
        gather(&mut out[start..]);
    }

    pub fn append(&mut self, mut other: Self) {
        self.width = other.width;
        self.values.append(&mut other.values);
        self.scales.append(&mut other.scales);
    }
}

/// Quantized rows of activations, waiting for a product.
#[derive(Default)]
pub struct Inputs {
    values: Vec<u8>,
    scales: Vec<f32>,
}

impl Inputs {
    /// Overwrites `row`.
    pub fn push(&mut self, row: &mut [f32]) {
        spread(row);
        let scale = (largest_magnitude(row) / 127.0).max(f32::MIN_POSITIVE);
        let start = self.values.len();
        self.values.resize(start + row.len(), 0);
        // Floats this large are whole numbers, so adding one rounds and leaves the byte in the low bits.
        let (inverse, rounder) = (scale.recip(), 12_582_912.0 + f32::from(ZERO));
        vectorized(
            #[inline(always)]
            || {
                for (byte, value) in self.values[start..].iter_mut().zip(row) {
                    *byte = (*value * inverse + rounder).to_bits() as u8;
                }
            },
        );
        self.scales.push(scale);
    }
}

/// The result of a product, and the memory for the next.
#[derive(Default)]
pub struct Outputs {
    sums: Vec<i32>,
    scales: Vec<f32>,
}

/// A [`Matrix`] laid out for this CPU's kernel.
pub struct Linear {
    packed: PackedBMatrix<i8>,
    scales: Vec<f32>,
}

impl Linear {
    pub fn new(matrix: &Matrix) -> Self {
        let view = NdTensorView::from_data([matrix.scales.len(), matrix.width], &matrix.values[..]);
        Self { packed: GEMM.with(|gemm| gemm.prepack_b(view.transposed())), scales: matrix.scales.clone() }
    }

    /// Multiplies all of `inputs`, and empties it. [`Self::read`] gives the rows.
    pub fn multiply(&self, inputs: &mut Inputs, outputs: &mut Outputs) -> GemmResult {
        let rows = inputs.scales.len();
        let size = rows * self.scales.len();
        if outputs.sums.len() < size {
            outputs.sums.resize(size, 0);
        }
        let left = NdTensorView::from_data([rows, self.packed.rows()], &inputs.values[..]);
        GEMM.with(|gemm| {
            let left = gemm.prepack_a_quantized(left, QuantParams { zero_point: &vec![ZERO; rows] })?;
            let (left, right) = (GemmInputA::Packed(&left), GemmInputB::Packed(&self.packed));
            gemm.gemm(&mut outputs.sums[..size], left, right, GemmOptions::default())
        })?;
        std::mem::swap(&mut inputs.scales, &mut outputs.scales);
        inputs.values.clear();
        inputs.scales.clear();
        Ok(())
    }

    /// Replaces `out` with one row of the last product.
    pub fn read(&self, outputs: &Outputs, row: usize, out: &mut Vec<f32>) {
        let width = self.scales.len();
        let (sums, row_scale) = (&outputs.sums[row * width..][..width], outputs.scales[row]);
        out.resize(width, 0.0);
        vectorized(
            #[inline(always)]
            || {
                for (value, (&sum, scale)) in out.iter_mut().zip(sums.iter().zip(&self.scales)) {
                    *value = sum as f32 * scale * row_scale;
                }
            },
        );
    }
}
