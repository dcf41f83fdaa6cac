//! Reductions and transcendental functions on portable SIMD.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::with_simd;

/// Adding this rounds to an integer, and leaves that integer in the low bits.
pub const ROUND: f32 = 12_582_912.0;

/// Floats in the processor's widest vector.
pub fn lanes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }
    with_simd!(simd => of(simd))
}

/// `count` rounded up to whole vectors: the length of a padded row.
pub fn padded(count: usize) -> usize {
    count.next_multiple_of(lanes())
}

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let (a, b) = (a.chunks_exact(S::f32s::LEN), b[..a.len()].chunks_exact(S::f32s::LEN));
    let rest: f32 = a.remainder().iter().zip(b.remainder()).map(|(a, b)| a * b).sum();
    let mut sums = S::f32s::splat(simd, 0.0);
    for (a, b) in a.zip(b) {
        sums = S::f32s::from_slice(simd, a).mul_add(S::f32s::from_slice(simd, b), sums);
    }
    sums.reduce_sum() + rest
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (lanes, mut sums) = (S::f32s::LEN, [S::f32s::splat(simd, 0.0); 2]);
    let pairs = values.chunks_exact(2 * lanes);
    let rest: f32 = pairs.remainder().iter().sum();
    for pair in pairs {
        sums[0] += S::f32s::from_slice(simd, &pair[..lanes]);
        sums[1] += S::f32s::from_slice(simd, &pair[lanes..]);
    }
    (sums[0] + sums[1]).reduce_sum() + rest
}

/// Replaces each x of a row, padded with −∞, by e^(x − the largest). Returns the largest, and the
/// new sum.
#[inline(always)]
pub fn exponentiate<S: Simd>(simd: S, row: &mut [f32]) -> (f32, f32) {
    let mut largest = S::f32s::splat(simd, f32::NEG_INFINITY);
    for values in row.chunks_exact(S::f32s::LEN) {
        largest = largest.max(S::f32s::from_slice(simd, values));
    }
    let (largest, mut sums) = (largest.reduce_max(), S::f32s::splat(simd, 0.0));
    for values in row.chunks_exact_mut(S::f32s::LEN) {
        let powers = exp(simd, S::f32s::from_slice(simd, values) - largest);
        powers.store_slice(values);
        sums += powers;
    }
    (largest, sums.reduce_sum())
}

/// Softmax of the first `count` values of a padded row; the rest become 0.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, row: &mut [f32], count: usize) {
    let mut places = S::f32s::from_fn(simd, |lane| lane as f32);
    let hidden = S::f32s::splat(simd, f32::NEG_INFINITY);
    for values in row.chunks_exact_mut(S::f32s::LEN) {
        let seen = places.simd_lt(count as f32);
        seen.select(S::f32s::from_slice(simd, values), hidden).store_slice(values);
        places += S::f32s::LEN as f32;
    }
    let scale = 1.0 / exponentiate(simd, row).1;
    for values in row.chunks_exact_mut(S::f32s::LEN) {
        (S::f32s::from_slice(simd, values) * scale).store_slice(values);
    }
}

/// e^x for x ≤ 0, as 2^n × e^r with a Taylor polynomial for |r| ≤ ln 2 / 2.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    /// Smaller results count as 0, so that nothing downstream is a slow subnormal.
    const FLOOR: f32 = -50.0;
    let rounded = x.mul_add(LOG2_E, ROUND);
    let r = (rounded - ROUND).mul_add(-LN_2, x);
    let mut power = S::f32s::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        power = power.mul_add(r, coefficient);
    }
    let two_to_n: S::f32s = ((rounded.bitcast::<S::u32s>() << 23) + 1f32.to_bits()).bitcast();
    x.simd_lt(FLOOR).select(S::f32s::splat(simd, 0.0), power * two_to_n)
}

/// ln x for a positive normal x.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // x = 2^n × m with m in [√½, √2), and ln m = 2 artanh((m − 1) / (m + 1)).
    let bits: S::i32s = x.bitcast();
    let n = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m: S::f32s = (bits - (n << 23)).bitcast();
    let s = (m - 1.0) / (m + 1.0);
    let mut series = S::f32s::splat(simd, 2.0 / 7.0);
    for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
        series = series.mul_add(s * s, coefficient);
    }
    n.to_float::<S::f32s>().mul_add(LN_2, s * series)
}

/// `out` += `scale` × `values`.
#[inline(always)]
pub fn add_scaled(out: &mut [f32], values: &[f32], scale: f32) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += scale * value;
    }
}
