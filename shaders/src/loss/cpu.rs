use burn::tensor::Tensor;
use fearless_simd::Simd;
use rayon::prelude::*;

use super::Targets;
use crate::{
    Plane, Weight,
    cpu::{
        self, Matrix,
        math::{LANES, exponentiate, sum},
        widest,
    },
};

/// Rows whose logits are kept until the table's gradient has taken them.
const SLAB_ROWS: usize = 384;
/// Rows in a task.
const TASK_ROWS: usize = 96;

/// Returns the losses, and with a `scale` the gradient of `hidden`.
pub fn loss(
    hidden: &Tensor<2>,
    table: &Weight,
    targets: &Targets,
    scale: Option<f32>,
) -> (Tensor<1>, Option<Tensor<2>>) {
    let ([rows, width], vocabulary) = (hidden.dims(), table.shape[0]);
    let (hidden, words) = (cpu::floats(hidden), table.host());
    let (hidden, words) = (Matrix::new(&hidden, width), Matrix::new(&words, width));
    let (labels, weights) = (cpu::integers(&targets.labels), cpu::floats(&targets.weights));
    let stride = vocabulary.next_multiple_of(LANES);

    let slab = rows.div_ceil(rows.div_ceil(SLAB_ROWS));
    let mut logits = vec![0.0; slab * stride];
    let mut losses = vec![0.0; rows];
    let mut gradient = vec![0.0; rows * width];
    for start in (0..rows).step_by(slab) {
        let count = slab.min(rows - start);
        let block = cpu::block_rows(count, TASK_ROWS);
        let logits = &mut logits[..count * stride];
        let tasks = (logits.par_chunks_mut(block * stride))
            .zip(losses[start..].par_chunks_mut(block))
            .zip(gradient[start * width..].par_chunks_mut(block * width));
        tasks.enumerate().for_each(|(task, ((logits, losses), gradient))| {
            let first = start + task * block;
            cpu::product(logits, stride, hidden.rows(first, logits.len() / stride), words.transposed());
            widest!(simd => for (row, (logits, loss)) in (first..).zip(logits.chunks_exact_mut(stride).zip(losses)) {
                let scale = scale.map(|scale| scale * weights[row]);
                *loss = weights[row] * row_loss(simd, logits, vocabulary, labels[row] as usize, targets.smoothing, scale);
            });
            if scale.is_some() {
                cpu::product(gradient, width, Matrix::new(logits, stride).columns(0, vocabulary), words);
            }
        });
        if scale.is_some() {
            let by_word = Matrix::new(logits, stride).transposed();
            add_table_gradient(table, by_word, hidden.rows(start, count));
        }
    }
    (cpu::tensor(losses, [rows]), scale.map(|_| cpu::tensor(gradient, [rows, width])))
}

/// One row's loss. With a `scale`, its logits become their gradient.
#[inline(always)]
fn row_loss<S: Simd>(
    simd: S,
    logits: &mut [f32],
    vocabulary: usize,
    label: usize,
    smoothing: f32,
    scale: Option<f32>,
) -> f32 {
    let spread = smoothing / vocabulary as f32;
    let expected = (1.0 - smoothing) * logits[label] + spread * sum(simd, &logits[..vocabulary]);
    logits[vocabulary..].fill(f32::NEG_INFINITY);
    let (largest, total) = exponentiate(simd, logits);
    if let Some(scale) = scale {
        let (stretch, shift) = (scale / total, scale * spread);
        for value in logits.iter_mut() {
            *value = *value * stretch - shift;
        }
        logits[label] -= scale * (1.0 - smoothing);
    }
    largest + total.ln() - expected
}

fn add_table_gradient(table: &Weight, by_word: Matrix, hidden: Matrix) {
    let (width, block) = (table.shape[1], cpu::block_rows(table.shape[0], 288));
    table.buffer(Plane::Gradient).write(|gradient| {
        gradient[table.range()].par_chunks_mut(block * width).enumerate().for_each(
            |(task, out)| {
                cpu::add_product(out, width, by_word.rows(task * block, out.len() / width), hidden);
            },
        );
    });
}
