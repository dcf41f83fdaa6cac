use burn::tensor::Tensor;

use super::Step;
use crate::{
    Dropout, Quantity, Weight,
    cpu::{self, Matrix, math::add_scaled, with_simd},
    norm::{self, Normalised},
};

pub fn forward(
    x: &Tensor<2>,
    step: &Step,
    residual: Option<&Tensor<2>>,
) -> (Tensor<2>, Option<Normalised>) {
    let normalised = step.norm.as_ref().map(|norm| norm::forward(x, norm));
    let (x, layer) = (normalised.as_ref().map_or(x, |it| &it.rows), &step.layer);
    let ([rows, inputs], outputs) = (x.dims(), layer.weight.shape[1]);
    let (x, weight, bias) =
        (cpu::floats(x), layer.weight.host(), layer.bias.as_ref().map(Weight::host));
    let (dropout, residual) = (step.dropout.as_ref().map(Dropout::host), residual.map(cpu::floats));
    let zeros = vec![0.0; if bias.is_some() { 0 } else { outputs }];
    let (bias, residual, relu) =
        (bias.as_deref().unwrap_or(&zeros), residual.as_deref(), step.relu_after);
    let x = Matrix::new(&x, inputs).sparse(step.relu_before);
    let weight = layer.weight.operand(Matrix::new(&weight, outputs), step.precision);
    let out = cpu::build_product(x, &weight, outputs, |first, out| {
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(outputs)) {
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
    });
    (cpu::tensor(out, [rows, outputs]), normalised)
}

fn drop_features(x: &Tensor<2>, dropout: &Dropout) -> Tensor<2> {
    let (shape, x, dropout) = (x.dims(), cpu::floats(x), dropout.host());
    cpu::build_rows(shape, 288, |first, out| {
        out.copy_from_slice(&x[first * shape[1]..][..out.len()]);
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(shape[1])) {
            dropout.apply(row, out);
        });
    })
}

/// Adds the layer's gradients and returns the input's, taken back through its ReLU if it had one.
pub fn backward(
    x: &Tensor<2>,
    step: &Step,
    upstream: &Tensor<2>,
    addend: Option<Tensor<2>>,
) -> Tensor<2> {
    let dropped = step.dropout.as_ref().map(|dropout| drop_features(upstream, dropout));
    let (upstream, layer) = (dropped.as_ref().unwrap_or(upstream), &step.layer);
    let ([rows, inputs], outputs) = (x.dims(), layer.weight.shape[1]);
    let (x, upstream, weight) = (cpu::floats(x), cpu::floats(upstream), layer.weight.host());
    let upstream = Matrix::new(&upstream, outputs).sparse(step.relu_after);
    let weight = Matrix::new(&weight, outputs).transposed().at(step.precision);

    let (out, ()) = layer.weight.buffer(Quantity::Gradient).write(|gradient| {
        let [weight_gradient, bias_gradient] = gradient
            .get_disjoint_mut([
                layer.weight.range(),
                layer.bias.as_ref().map_or(0..0, Weight::range),
            ])
            .expect("a layer's weights share a chunk");
        let of_input = || {
            with_simd!(_ => for row in 0..rows {
                add_scaled(bias_gradient, upstream.row(row), 1.0);
            });
            cpu::build_product(upstream, &weight, inputs, |first, out| {
                if step.relu_before {
                    with_simd!(_ => for (out, x) in out.iter_mut().zip(&x[first * inputs..]) {
                        *out = if *x > 0.0 { *out } else { 0.0 };
                    });
                }
            })
        };
        let x = Matrix::new(&x, inputs).sparse(step.relu_before);
        rayon::join(of_input, || {
            cpu::add_product(weight_gradient, x.transposed(), &upstream.at(step.precision))
        })
    });
    cpu::plus(cpu::tensor(out, [rows, inputs]), addend)
}
