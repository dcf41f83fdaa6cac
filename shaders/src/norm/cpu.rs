use burn::tensor::Tensor;

use super::Norm;
use crate::{
    Quantity, Weight,
    cpu::{
        self, Matrix,
        math::{add_scaled, dot, sum},
        with_simd,
    },
};

/// The rows in a block, and how many each block has.
fn blocks(rows: usize) -> (usize, impl Iterator<Item = usize>) {
    let block = cpu::block_rows(rows, 144);
    (block, (0..rows).step_by(block).map(move |first| block.min(rows - first)))
}

pub fn forward(x: &Tensor<2>, norm: &Norm) -> (Tensor<2>, Tensor<2>) {
    let ([rows, width], x, gain, bias) =
        (x.dims(), cpu::floats(x), norm.gain.host(), norm.bias.as_ref().map(Weight::host));
    let (x, gain, bias) = (Matrix::new(&x, width), &gain[..], bias.as_deref());
    let (block, counts) = blocks(rows);
    let pieces: Vec<_> = counts.map(|count| [count * width, count * 2]).collect();
    let [out, moments] = cpu::build(&pieces, |index, [out, moments]| {
        let outputs = out.chunks_exact_mut(width).zip(moments.as_chunks_mut::<2>().0);
        with_simd!(simd => for (row, (out, moments)) in (index * block..).zip(outputs) {
            let mean = if bias.is_some() { sum(simd, x.row(row)) / width as f32 } else { 0.0 };
            for (out, x) in out.iter_mut().zip(x.row(row)) {
                *out = x - mean;
            }
            let scale = 1.0 / (dot(simd, out, out) / width as f32 + norm.epsilon).sqrt();
            for (out, gain) in out.iter_mut().zip(gain) {
                *out = *out * scale * gain;
            }
            add_scaled(out, bias.unwrap_or_default(), 1.0);
            *moments = [mean, scale];
        });
    });
    (cpu::tensor(out, [rows, width]), cpu::tensor(moments, [rows, 2]))
}

pub fn backward(
    x: &Tensor<2>,
    norm: &Norm,
    moments: &Tensor<2>,
    upstream: &Tensor<2>,
) -> Tensor<2> {
    let ([rows, width], x, upstream) = (x.dims(), cpu::floats(x), cpu::floats(upstream));
    let (x, upstream) = (Matrix::new(&x, width), Matrix::new(&upstream, width));
    let (gain, moments) = (norm.gain.host(), cpu::floats(moments));
    let (gain, moments) = (&gain[..], moments.as_chunks::<2>().0);
    let (block, counts) = blocks(rows);
    let pieces: Vec<_> = counts.map(|count| [count * width, width, width]).collect();
    let [out, gains, biases] = cpu::build(&pieces, |index, [out, gain_sum, bias_sum]| {
        let mut normal = vec![0.0; width];
        with_simd!(simd => for (row, out) in (index * block..).zip(out.chunks_exact_mut(width)) {
            let ([mean, scale], upstream) = (moments[row], upstream.row(row));
            for (normal, x) in normal.iter_mut().zip(x.row(row)) {
                *normal = (x - mean) * scale;
            }
            for ((sum, normal), upstream) in gain_sum.iter_mut().zip(&normal).zip(upstream) {
                *sum += normal * upstream;
            }
            add_scaled(bias_sum, upstream, 1.0);
            for ((out, gain), upstream) in out.iter_mut().zip(gain).zip(upstream) {
                *out = gain * upstream;
            }
            let shift = if norm.bias.is_some() { sum(simd, out) / width as f32 } else { 0.0 };
            let stretch = dot(simd, out, &normal) / width as f32;
            for (out, normal) in out.iter_mut().zip(&normal) {
                *out = (*out - shift - normal * stretch) * scale;
            }
        });
    });
    norm.gain.buffer(Quantity::Gradient).write(|gradient| {
        for (weight, sums) in [&norm.gain].into_iter().chain(&norm.bias).zip([gains, biases]) {
            sums.chunks(width).for_each(|sum| add_scaled(&mut gradient[weight.range()], sum, 1.0));
        }
    });
    cpu::tensor(out, [rows, width])
}
