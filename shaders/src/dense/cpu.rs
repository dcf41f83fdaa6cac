use burn::tensor::Tensor;
use rayon::prelude::*;

use super::{Finish, Linear};
use crate::{
    Dropout, Plane,
    cpu::{self, Matrix, math::add_scaled, widest},
};

/// Rows in a task. Each task streams the whole weight, so wider layers take more.
fn task_rows(layer: &Linear) -> usize {
    if layer.weight.count() > 1 << 17 { 288 } else { 144 }
}

pub fn forward(x: &Tensor<2>, layer: &Linear, finish: Finish) -> Tensor<2> {
    let ([rows, inputs], outputs) = (x.dims(), layer.bias.count());
    let (x, weight, bias) = (cpu::floats(x), layer.weight.host(), layer.bias.host());
    let (relu, dropout, residual) = match finish {
        Finish::Relu => (true, None, None),
        Finish::Last { dropout, residual } => {
            (false, dropout.map(Dropout::host), residual.map(cpu::floats))
        }
    };
    let (bias, residual) = (&bias[..], residual.as_deref());
    cpu::build_rows([rows, outputs], task_rows(layer), |first, out| {
        let x = Matrix::new(&x, inputs).rows(first, out.len() / outputs);
        cpu::product(out, outputs, x, Matrix::new(&weight, outputs));
        widest!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(outputs)) {
            for (out, bias) in out.iter_mut().zip(bias) {
                let value = *out + bias;
                *out = if relu && value < 0.0 { 0.0 } else { value };
            }
            if let Some(dropout) = &dropout {
                dropout.apply(row, out);
            }
            if let Some(residual) = residual {
                add_scaled(out, &residual[row * outputs..], 1.0);
            }
        });
    })
}

pub fn drop_features(x: &Tensor<2>, dropout: &Dropout) -> Tensor<2> {
    let (shape, x, dropout) = (x.dims(), cpu::floats(x), dropout.host());
    cpu::build_rows(shape, 288, |first, out| {
        out.copy_from_slice(&x[first * shape[1]..][..out.len()]);
        widest!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(shape[1])) {
            dropout.apply(row, out);
        });
    })
}

/// Adds the layer's gradients and returns the input's, taken back through its ReLU if `after_relu`.
pub fn backward(
    x: &Tensor<2>,
    layer: &Linear,
    upstream: &Tensor<2>,
    after_relu: bool,
) -> Tensor<2> {
    let ([rows, inputs], outputs) = (x.dims(), layer.bias.count());
    let (x, upstream, weight) = (cpu::floats(x), cpu::floats(upstream), layer.weight.host());
    let upstream = Matrix::new(&upstream, outputs);

    let input_gradient = || {
        cpu::build_rows([rows, inputs], task_rows(layer), |first, out| {
            let upstream = upstream.rows(first, out.len() / inputs);
            cpu::product(out, inputs, upstream, Matrix::new(&weight, outputs).transposed());
            if after_relu {
                widest!(_ => for (out, x) in out.iter_mut().zip(&x[first * inputs..]) {
                    *out = if *x > 0.0 { *out } else { 0.0 };
                });
            }
        })
    };
    layer.weight.buffer(Plane::Gradient).write(|gradient| {
        let [weight, bias] = gradient
            .get_disjoint_mut([layer.weight.range(), layer.bias.range()])
            .expect("a layer's weights share a chunk");
        let layer_gradient = || {
            let block = if inputs > 128 { cpu::block_rows(inputs, 132) } else { inputs };
            weight.par_chunks_mut(block * outputs).enumerate().for_each(|(index, out)| {
                let x =
                    Matrix::new(&x, inputs).transposed().rows(index * block, out.len() / outputs);
                cpu::add_product(out, outputs, x, upstream);
            });
        };
        let rest = || {
            widest!(_ => for row in 0..rows {
                add_scaled(bias, upstream.row(row), 1.0);
            });
            input_gradient()
        };
        rayon::join(layer_gradient, rest).1
    })
}
