use burn::tensor::Tensor;

use super::Step;
use crate::{
    Dropout,
    dropout::DropoutParams,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
    matmul::{Fused, Matmul},
    norm::{self, Normalised},
};

/// Up to this width a product applies the norm or the dropout to its own operand. Every tile repeats
/// that work, which in a wider model costs more than a launch does.
const NARROW: usize = 128;

shader_struct! {
    struct Params { dropout: DropoutParams, rows: u32, quads: u32 }
}

pub fn forward(
    x: &Tensor<2>,
    step: &Step,
    residual: Option<&Tensor<2>>,
) -> (Tensor<2>, Option<Normalised>) {
    let (gpu, [rows, width], weight) = (Gpu::of(x), x.dims(), &step.layer.weight);
    let (matmul, addend) = (Matmul::new(&gpu, step.precision), residual.map(|it| gpu.floats(it)));
    let fused = Fused {
        bias: step.layer.bias.as_ref(),
        relu: step.relu_after,
        dropout: step.dropout.as_ref(),
        addend: addend.as_ref(),
        ..Fused::default()
    };
    match &step.norm {
        None => (matmul.forward(x, weight, fused, None), None),
        Some(norm)
            if width <= NARROW && norm.bias.is_some() && norm.gain.shares_a_buffer_with(weight) =>
        {
            let (kept, moments) = (gpu.empty(rows * width), gpu.empty(rows * 4));
            let fused = Fused { norm: Some(norm), ..fused };
            let output = matmul.forward(x, weight, fused, Some([&kept, &moments]));
            let moments = gpu.tensor(moments, [rows, 4]);
            (output, Some(Normalised { rows: gpu.tensor(kept, [rows, width]), moments }))
        }
        Some(norm) => {
            let normalised = norm::forward(x, norm);
            (matmul.forward(&normalised.rows, weight, fused, None), Some(normalised))
        }
    }
}

pub fn backward(
    x: &Tensor<2>,
    step: &Step,
    upstream: &Tensor<2>,
    addend: Option<Tensor<2>>,
) -> Tensor<2> {
    let gpu = Gpu::of(x);
    let (upstream, dropout) = match &step.dropout {
        Some(dropout) if upstream.dims()[1] > NARROW => (drop_features(upstream, dropout), None),
        dropout => (upstream.clone(), dropout.as_ref()),
    };
    let addend = addend.map(|it| gpu.floats(&it));
    let fused =
        Fused { gates: step.relu_before, dropout, addend: addend.as_ref(), ..Fused::default() };
    Matmul::new(&gpu, step.precision).backward(x, &step.layer, &upstream, fused)
}

fn drop_features(x: &Tensor<2>, dropout: &Dropout) -> Tensor<2> {
    let (gpu, [rows, width]) = (Gpu::of(x), x.dims());
    let (keys, dropout) = Dropout::launch_arguments(Some(dropout), &gpu);
    let out = gpu.empty(rows * width);
    gpu.launch(
        shader!("../dropout.wgsl", "drop_features.wgsl").declaring::<DropoutParams>(),
        Groups::moving((rows * width / 4).div_ceil(THREADS), 3 * 4 * THREADS),
        &[&gpu.floats(x), &keys, &out],
        Params { dropout, rows: rows as u32, quads: (width / 4) as u32 },
    );
    gpu.tensor(out, [rows, width])
}
