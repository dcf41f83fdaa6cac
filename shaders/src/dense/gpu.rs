use burn::tensor::Tensor;

use super::{Finish, Linear, Relu};
use crate::{
    Dropout, Precision,
    dropout::DropoutParams,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
    matmul::{Epilogue, Extra, Matmul, Operand},
};

shader_struct! {
    struct Params { dropout: DropoutParams, rows: u32, quads: u32 }
}

pub fn forward(
    x: &Tensor<2>,
    layer: &Linear,
    relu: Relu,
    finish: Finish,
    precision: Precision,
) -> Tensor<2> {
    let gpu = Gpu::of(x);
    let shape = [x.dims()[0], layer.bias.count()];
    let epilogue = Epilogue {
        bias: Some(&layer.bias),
        relu: relu.after,
        dropout: finish.dropout,
        extra: finish.residual.map(|residual| Extra::Add(gpu.floats(residual))),
        first_row: 0,
    };
    let out = gpu.empty(shape[0] * shape[1]);
    let x = Operand::new(gpu.floats(x), x.dims());
    Matmul::new(&gpu, precision).product(&out, &x, &Operand::weight(&layer.weight), epilogue);
    gpu.tensor(out, shape)
}

pub fn drop_features(x: &Tensor<2>, dropout: &Dropout) -> Tensor<2> {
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

pub fn backward(
    x: &Tensor<2>,
    layer: &Linear,
    upstream: &Tensor<2>,
    relu: Relu,
    precision: Precision,
) -> Tensor<2> {
    let (gpu, shape) = (Gpu::of(x), x.dims());
    let (x, upstream) = (gpu.floats(x), Operand::new(gpu.floats(upstream), upstream.dims()));
    let matmul = Matmul::new(&gpu, precision);
    matmul.add_gradient(
        &Operand::new(x.clone(), shape),
        &upstream,
        &layer.weight,
        Some(&layer.bias),
    );
    let out = gpu.empty(shape[0] * shape[1]);
    let epilogue = Epilogue { extra: relu.before.then_some(Extra::Gate(x)), ..Default::default() };
    matmul.product(&out, &upstream, &Operand::weight(&layer.weight).transposed(), epilogue);
    gpu.tensor(out, shape)
}
