use burn::tensor::Tensor;

use super::Targets;
use crate::{
    Weight,
    gpu::{Gpu, Groups, Params, matmul::Operand, shader},
};

/// Returns the losses, and with a `scale` the gradient of `hidden`.
pub fn loss(
    hidden: &Tensor<2>,
    table: &Weight,
    targets: &Targets,
    scale: Option<f32>,
) -> (Tensor<1>, Option<Tensor<2>>) {
    let (gpu, [rows, width], vocabulary) = (Gpu::of(hidden), hidden.dims(), table.shape[0]);
    let (labels, weights) = (gpu.ids(&targets.labels), gpu.floats(&targets.weights));
    let losses = gpu.empty(rows);
    let gradient = scale.map(|_| gpu.empty(rows * width));
    for slab in gpu.logit_slabs(hidden, table) {
        let (first, count) = (slab.rows.start, slab.rows.len());
        gpu.launch(
            shader!("loss.wgsl"),
            Groups::moving(count, 6 * vocabulary),
            &[&slab.logits, &labels, &weights, &losses],
            Params::default()
                .sizes([first, vocabulary, scale.is_some().into()])
                .floats([targets.smoothing, scale.unwrap_or(0.0)]),
        );
        if let Some(gradient) = &gradient {
            let by_row = Operand::new(slab.logits, [count, vocabulary]);
            gpu.long_product(gradient, &by_row, &Operand::weight(table), first);
            gpu.add_gradient(&by_row, &slab.hidden, table, None);
        }
    }
    (gpu.tensor(losses, [rows]), gradient.map(|gradient| gpu.tensor(gradient, [rows, width])))
}
