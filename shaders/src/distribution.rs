//! The whole next-token distribution, on the host. Measures compare two of them.

use burn::tensor::Tensor;

use crate::{
    Precision, Weight,
    cpu::{
        self, Matrix,
        math::{exponentiate, padded},
        with_simd,
    },
    error::DeviceError,
    gpu::{Gpu, is_gpu},
    matmul::Matmul,
    token,
};
use rayon::prelude::*;

/// For each row of `hidden`, the log-softmax of the logits `hidden` × `table`ᵀ.
pub async fn log_probabilities(
    hidden: &Tensor<2>,
    table: &Weight,
) -> Result<Vec<Vec<f32>>, DeviceError> {
    let (vocabulary, width) = (table.shape[0], table.shape[1]);
    let stride = vocabulary.next_multiple_of(4);
    let mut logits = Vec::new();
    if is_gpu(&hidden.device()) {
        let gpu = Gpu::of(hidden);
        for slab in Matmul::new(&gpu, Precision::F32).logit_slabs(hidden, table) {
            let rows = slab.rows.len() + usize::from(table.is_split());
            logits.extend(token::read_floats(gpu.tensor(slab.logits, [rows, stride])).await?);
            logits.truncate(slab.rows.end * stride);
        }
    } else {
        let (hidden, words) = (cpu::floats(hidden), table.host());
        let words = table.operand(Matrix::new(&words, width).transposed(), Precision::F32);
        logits = cpu::build_product(Matrix::new(&hidden, width), &words, stride, |_, _| ());
    }
    Ok(logits.par_chunks(stride).map(|row| log_softmax(&row[..vocabulary])).collect())
}

fn log_softmax(logits: &[f32]) -> Vec<f32> {
    let mut powers = logits.to_vec();
    powers.resize(padded(logits.len()), f32::NEG_INFINITY);
    let (largest, total) = with_simd!(simd => exponentiate(simd, &mut powers));
    let log_total = largest + total.ln();
    logits.iter().map(|logit| logit - log_total).collect()
}
