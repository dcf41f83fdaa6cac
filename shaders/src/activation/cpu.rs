use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;
use fearless_simd::prelude::*;

use super::Smooth;
use crate::cpu::{
    self, Matrix,
    math::{exp, padded},
    with_simd,
};

/// √(2/π).
const ROOT: f32 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// Gives the activation of `x`, or with `upstream` the gradient of `x`.
pub fn apply(x: &Tensor<2>, kind: Smooth, upstream: Option<&Tensor<2>>) -> Tensor<2> {
    let ([rows, inputs], x, upstream) = (x.dims(), cpu::floats(x), upstream.map(cpu::floats));
    let (x, width) = (Matrix::new(&x, inputs), inputs / kind.inputs());
    let columns = if upstream.is_some() { inputs } else { width };
    cpu::build_rows([rows, columns], 48, |first, out| {
        let [mut values, mut slopes] = [(); 2].map(|()| vec![0.0; padded(width)]);
        with_simd!(simd => for (row, out) in (first..).zip(out.chunks_exact_mut(columns)) {
            let (x, factors) = x.row(row).split_at(width);
            values[..width].copy_from_slice(x);
            curve(simd, kind, &mut values, &mut slopes);
            let (out, of_factors) = out.split_at_mut(width);
            out.copy_from_slice(&if upstream.is_some() { &slopes } else { &values }[..width]);
            multiply(out, factors);
            if let Some(upstream) = &upstream {
                multiply(out, &upstream[row * width..]);
                of_factors.copy_from_slice(&values[..factors.len()]);
                multiply(of_factors, &upstream[row * width..]);
            }
        });
    })
}

#[inline(always)]
fn multiply(out: &mut [f32], factors: &[f32]) {
    for (out, factor) in out.iter_mut().zip(factors) {
        *out *= factor;
    }
}

/// Replaces each x of a padded row by x times its gate, and gives the derivative of that in `slopes`.
#[inline(always)]
fn curve<S: Simd>(simd: S, kind: Smooth, values: &mut [f32], slopes: &mut [f32]) {
    let (lanes, one) = (S::f32s::LEN, S::f32s::splat(simd, 1.0));
    for (values, slopes) in values.chunks_exact_mut(lanes).zip(slopes.chunks_exact_mut(lanes)) {
        let x = S::f32s::from_slice(simd, values);
        // These are the gate at −|x|, and its derivative, which is the same on both sides of 0.
        let (tail, rise) = if kind == Smooth::Gelu {
            // This is formula 7.1.26 of Abramowitz and Stegun.
            let (bell, t) = (exp(simd, x * x * -0.5), one / x.abs().mul_add(0.231_641_9, 1.0));
            let mut series = t * 1.061_405_4;
            for coefficient in [-1.453_152, 1.421_413_8, -0.284_496_72, 0.254_829_6] {
                series = (series + coefficient) * t;
            }
            (series * bell * 0.5, bell * (ROOT / 2.0))
        } else {
            let (linear, cubic) =
                if kind == Smooth::Swiglu { (1.0, 0.0) } else { (2.0 * ROOT, 0.089_43 * ROOT) };
            let power = exp(simd, -(x * (x * x).mul_add(cubic, linear)).abs());
            let tail = power / (power + 1.0);
            (tail, tail * (one - tail) * (x * x).mul_add(3.0 * cubic, linear))
        };
        let gate = x.simd_lt(0.0).select(tail, one - tail);
        (x * gate).store_slice(values);
        x.mul_add(rise, gate).store_slice(slopes);
    }
}
