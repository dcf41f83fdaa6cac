use burn::tensor::Tensor;

use super::Targets;
use crate::{
    Precision, Weight,
    gpu::{Gpu, Groups, shader, shader_struct},
    matmul::Matmul,
};

shader_struct! {
    struct Params { first_row: u32, vocabulary: u32, learn: u32, smoothing: f32, scale: f32 }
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
    let (labels, weights) = (gpu.ids(&targets.labels), gpu.floats(&targets.weights));
    let losses = gpu.empty(rows);
    let gradient = scale.map(|_| gpu.empty(rows * width));
    let matmul = Matmul::new(&gpu, precision);
    for slab in matmul.logit_slabs(hidden, table) {
        let (first, count) = (slab.rows.start, slab.rows.len());
        gpu.launch(
            shader!("loss.wgsl"),
            Groups::moving(count, 6 * vocabulary),
            &[&slab.logits, &labels, &weights, &losses],
            Params {
                first_row: first as u32,
                vocabulary: vocabulary as u32,
                learn: scale.is_some().into(),
                smoothing: targets.smoothing,
                scale: scale.unwrap_or(0.0),
            },
        );
        if let Some(gradient) = &gradient {
            matmul.logits_backward(&slab, hidden, table, gradient);
        }
    }
    (gpu.tensor(losses, [rows]), gradient.map(|gradient| gpu.tensor(gradient, [rows, width])))
}
