use std::sync::Mutex;

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::Targets;
use crate::{
    Precision, Quantity, Weight,
    cpu::{
        self, Matrix,
        math::{exponentiate, padded, sum},
        with_simd,
    },
};

/// The most rows whose logits are kept until the table's gradient has taken them.
const SLAB_ROWS: usize = 600;
const UNPOISONED: &str = "nothing panics while it holds the losses";

/// Returns the losses, and with a `scale` the gradient of `hidden`.
pub fn loss(
    hidden: &Tensor<2>,
    table: &Weight,
    targets: &Targets,
    scale: Option<f32>,
    _: Precision,
) -> (Tensor<1>, Option<Tensor<2>>) {
    let ([rows, width], vocabulary) = (hidden.dims(), table.shape[0]);
    let (hidden, words) = (cpu::floats(hidden), table.host());
    let (hidden, words) = (Matrix::new(&hidden, width), Matrix::new(&words, width));
    let (labels, weights) = (cpu::integers(&targets.labels), cpu::floats(&targets.weights));
    let stride = padded(vocabulary);

    let slab = rows.div_ceil(rows.div_ceil(SLAB_ROWS));
    let threads = rayon::current_num_threads();
    let losses = Mutex::new(vec![0.0; rows]);
    let mut gradient = Vec::new();
    for start in (0..rows).step_by(slab) {
        let count = slab.min(rows - start);
        let hidden = hidden.rows(start, count);
        let block = cpu::product_rows(count, threads, SLAB_ROWS / 2);
        let logits = cpu::build_product(
            hidden,
            words.transposed(),
            stride,
            block,
            |first, logits| {
                let mut found = Vec::new();
                with_simd!(simd => for (row, logits) in (start + first..).zip(logits.chunks_exact_mut(stride)) {
                    let (label, scale) = (labels[row] as usize, scale.map(|scale| scale * weights[row]));
                    found.push(weights[row] * row_loss(simd, logits, vocabulary, label, targets.smoothing, scale));
                });
                losses.lock().expect(UNPOISONED)[start + first..][..found.len()]
                    .copy_from_slice(&found);
            },
        );
        if scale.is_some() {
            let by_row = Matrix::new(&logits, stride).columns(0, vocabulary);
            // The two products are of one size, so half of the threads take each.
            let threads = threads.div_ceil(2);
            let of_hidden = || {
                cpu::build_product(
                    by_row,
                    words,
                    width,
                    cpu::product_rows(count, threads, count),
                    |_, _| (),
                )
            };
            let block = cpu::product_rows(vocabulary, threads, SLAB_ROWS);
            gradient.extend(table.buffer(Quantity::Gradient).write(|all| {
                rayon::join(of_hidden, || {
                    cpu::add_product(&mut all[table.range()], by_row.transposed(), hidden, block)
                })
                .0
            }));
        }
    }
    let losses = losses.into_inner().expect(UNPOISONED);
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
