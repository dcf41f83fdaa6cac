use std::{borrow::Cow, sync::Mutex};

use burn::tensor::Tensor;
use fearless_simd::Simd;

use super::{Expected, Logits, Targets};
use crate::{
    Precision, Quantity, Weight,
    cpu::{
        self, Host, Matrix,
        math::{dot, exponentiate, padded, sum},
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
    precision: Precision,
) -> (Tensor<1>, Option<Tensor<2>>) {
    let ([rows, width], vocabulary) = (hidden.dims(), table.shape[0]);
    let (hidden, words) = (cpu::floats(hidden), table.host());
    let (hidden, words) = (Matrix::new(&hidden, width), Matrix::new(&words, width));
    let weights = cpu::floats(&targets.weights);
    let stride = padded(vocabulary);

    let slab = rows.div_ceil(rows.div_ceil(SLAB_ROWS));
    let losses = Mutex::new(vec![0.0; rows]);
    let mut gradient = Vec::new();
    for start in (0..rows).step_by(slab) {
        let count = slab.min(rows - start);
        let hidden = hidden.rows(start, count);
        let expected = SlabTargets::new(&targets.expected, (start, count), vocabulary);
        let logits = cpu::build_product(
            hidden,
            &table.operand(words.transposed(), precision),
            stride,
            |first, logits| {
                let (mut found, mut scratch) = (Vec::new(), Vec::new());
                with_simd!(simd => for (row, logits) in (first..).zip(logits.chunks_exact_mut(stride)) {
                    let weight = weights[start + row];
                    let scale = scale.map(|scale| scale * weight);
                    found.push(weight * match &expected {
                        SlabTargets::Labels(labels, smoothing) => {
                            cross_entropy(simd, logits, vocabulary, labels[row] as usize, smoothing[row], scale)
                        }
                        SlabTargets::Distributions(theirs, bias, reverse) => {
                            let theirs = (&theirs[row * vocabulary..][..vocabulary], *bias);
                            divergence(simd, logits, theirs, *reverse, scale, &mut scratch)
                        }
                    });
                });
                losses.lock().expect(UNPOISONED)[start + first..][..found.len()]
                    .copy_from_slice(&found);
            },
        );
        if scale.is_some() {
            let by_row = Matrix::new(&logits, stride).columns(0, vocabulary);
            let of_hidden = || cpu::build_product(by_row, &words.at(precision), width, |_, _| ());
            gradient.extend(table.buffer(Quantity::Gradient).write(|all| {
                rayon::join(of_hidden, || {
                    cpu::add_product(
                        &mut all[table.range()],
                        by_row.transposed(),
                        &hidden.at(precision),
                    )
                })
                .0
            }));
        }
    }
    let losses = losses.into_inner().expect(UNPOISONED);
    (cpu::tensor(losses, [rows]), scale.map(|_| cpu::tensor(gradient, [rows, width])))
}

/// One slab's part of [`Expected`], on the host.
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
enum SlabTargets<'a> {
    Labels(Host<u32>, Host<f32>),
    Distributions(Cow<'a, [f32]>, &'a [f32], bool),
}

impl<'a> SlabTargets<'a> {
    fn new(expected: &'a Expected, (start, count): (usize, usize), vocabulary: usize) -> Self {
        match expected {
            Expected::Labels { labels, smoothing } => Self::Labels(
                cpu::integers(labels).narrow(start..start + count),
                cpu::floats(smoothing).narrow(start..start + count),
            ),
            Expected::Distributions { logits: Logits::Given(all), bias, reverse } => {
                Self::Distributions(all[start * vocabulary..].into(), bias, *reverse)
            }
            Expected::Distributions {
                logits: Logits::Projected { hidden, table },
                bias,
                reverse,
            } => {
                let (width, hidden, words) = (table.shape[1], cpu::floats(hidden), table.host());
                let hidden = Matrix::new(&hidden, width).rows(start, count);
                let words = table.operand(Matrix::new(&words, width).transposed(), Precision::F32);
                let logits = cpu::build_product(hidden, &words, vocabulary, |_, _| ());
                Self::Distributions(logits.into(), bias, *reverse)
            }
        }
    }
}

/// One row's loss against a label. With a `scale`, its logits become their gradient.
#[inline(always)]
fn cross_entropy<S: Simd>(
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

/// Like [`cross_entropy`] against a distribution, which is given as logits and their bias.
#[inline(always)]
fn divergence<S: Simd>(
    simd: S,
    logits: &mut [f32],
    (theirs, bias): (&[f32], &[f32]),
    reverse: bool,
    scale: Option<f32>,
    scratch: &mut Vec<f32>,
) -> f32 {
    let vocabulary = theirs.len();
    scratch.resize(logits.len() + vocabulary, 0.0);
    let (target, gaps) = scratch.split_at_mut(logits.len());
    for ((target, theirs), bias) in target.iter_mut().zip(theirs).zip(bias) {
        *target = theirs + bias;
    }
    for ((gap, target), logit) in gaps.iter_mut().zip(&*target).zip(&*logits) {
        *gap = target - logit;
    }
    logits[vocabulary..].fill(f32::NEG_INFINITY);
    target[vocabulary..].fill(f32::NEG_INFINITY);
    let (largest, total) = exponentiate(simd, logits);
    let (their_largest, their_total) = exponentiate(simd, target);

    // For each token, log p − log model is its gap less this.
    let offset = their_largest - largest + (their_total / total).ln();
    let mean_gap = if reverse {
        dot(simd, gaps, logits) / total
    } else {
        dot(simd, gaps, target) / their_total
    };
    if let Some(scale) = scale {
        let (ours, theirs) = (scale / total, scale / their_total);
        for ((value, gap), target) in logits.iter_mut().zip(&*gaps).zip(&*target) {
            let ours = *value * ours;
            *value = if reverse { ours * (mean_gap - gap) } else { ours - target * theirs };
        }
    }
    if reverse { offset - mean_gap } else { mean_gap - offset }
}
