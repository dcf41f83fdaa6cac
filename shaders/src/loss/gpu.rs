use burn::tensor::Tensor;

use super::{Expected, Logits, Targets};
use crate::{
    Precision, Weight,
    gpu::{Gpu, Groups, shader, shader_struct},
    matmul::Matmul,
};

shader_struct! {
    struct Params { first_row: u32, vocabulary: u32, learn: u32, reverse: u32, scale: f32 }
}

/// Returns the losses, and with a `scale` the gradient of `hidden`.
pub fn loss(
    hidden: &Tensor<2>,
    table: &Weight,
    targets: &Targets,
    scale: Option<f32>,
    precision: Precision,
) -> (Tensor<1>, Option<Tensor<2>>) {
    let (gpu, [rows, width], vocabulary) = (Gpu::of(hidden), hidden.dims(), table.shape[0]);
    let (weights, losses) = (gpu.floats(&targets.weights), gpu.empty(rows));
    let gradient = scale.map(|_| gpu.empty(rows * width));
    let matmul = Matmul::new(&gpu, precision);
    // The slabs of both models have the same rows, since their vocabularies are of one size.
    let mut their_slabs = match &targets.expected {
        Expected::Distributions { logits: Logits::Projected { hidden, table }, .. } => {
            Some(matmul.logit_slabs(hidden, table))
        }
        _ => None,
    };
    let upload_padded = |rows: &[f32]| {
        let padding = &[0.0; 3][..vocabulary.next_multiple_of(4) - vocabulary];
        gpu.upload(
            &rows.chunks(vocabulary).flat_map(|row| [row, padding]).collect::<Vec<_>>().concat(),
        )
    };
    for slab in matmul.logit_slabs(hidden, table) {
        let (first, count) = (slab.rows.start, slab.rows.len());
        let (shader, expected, reverse) = match &targets.expected {
            Expected::Labels { labels, smoothing } => (
                shader!("shared.wgsl", "loss.wgsl"),
                [gpu.ids(labels), gpu.floats(smoothing)],
                false,
            ),
            Expected::Distributions { logits, bias, reverse } => {
                let theirs = match logits {
                    Logits::Given(all) => {
                        upload_padded(&all[first * vocabulary..][..count * vocabulary])
                    }
                    Logits::Projected { .. } => {
                        their_slabs.iter_mut().flatten().next().expect("as many slabs").logits
                    }
                };
                (shader!("shared.wgsl", "divergence.wgsl"), [theirs, upload_padded(bias)], *reverse)
            }
        };
        gpu.launch(
            shader,
            Groups::moving(count, 6 * vocabulary),
            &[&slab.logits, &expected[0], &expected[1], &weights, &losses],
            Params {
                first_row: first as u32,
                vocabulary: vocabulary as u32,
                learn: scale.is_some().into(),
                reverse: reverse.into(),
                scale: scale.unwrap_or(0.0),
            },
        );
        if let Some(gradient) = &gradient {
            matmul.logits_backward(&slab, hidden, table, gradient);
        }
    }
    (gpu.tensor(losses, [rows]), gradient.map(|gradient| gpu.tensor(gradient, [rows, width])))
}
