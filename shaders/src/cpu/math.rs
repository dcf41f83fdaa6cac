//! Reductions and transcendental functions on portable SIMD.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{f32x8, i32x8, prelude::*, u32x8};

/// Rows given to [`exponentiate`] are padded with −∞ to a multiple of this.
pub const LANES: usize = 8;

#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = f32x8::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums = f32x8::load_array_ref(simd, a).mul_add(f32x8::load_array_ref(simd, b), sums);
    }
    let mut sum = sums.reduce_sum();
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum += a * b;
    }
    sum
}

#[inline(always)]
pub fn sum<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (wide, rest) = values.as_chunks::<{ 2 * LANES }>();
    let mut sums = [f32x8::splat(simd, 0.0); 2];
    for values in wide {
        sums[0] += f32x8::from_slice(simd, &values[..LANES]);
        sums[1] += f32x8::from_slice(simd, &values[LANES..]);
    }
    (sums[0] + sums[1]).reduce_sum() + rest.iter().sum::<f32>()
}

/// The largest value of a padded row.
#[inline(always)]
pub fn largest<S: Simd>(simd: S, row: &[f32]) -> f32 {
    let mut largest = f32x8::splat(simd, f32::NEG_INFINITY);
    for values in row.as_chunks::<LANES>().0 {
        largest = largest.max(f32x8::load_array_ref(simd, values));
    }
    largest.reduce_max()
}

/// Replaces each x of a padded row with e^(x − the largest). Returns the largest, and the new sum.
#[inline(always)]
pub fn exponentiate<S: Simd>(simd: S, row: &mut [f32]) -> (f32, f32) {
    let largest = largest(simd, row);
    let mut sums = f32x8::splat(simd, 0.0);
    for values in row.as_chunks_mut::<LANES>().0 {
        let powers = exp(simd, f32x8::load_array_ref(simd, values) - largest);
        powers.store_array(values);
        sums += powers;
    }
    (largest, sums.reduce_sum())
}

/// Softmax of the first `count` values of a row of whole lanes; the rest become 0.
#[inline(always)]
pub fn softmax<S: Simd>(simd: S, row: &mut [f32], count: usize) {
    let lane = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
    let hidden = f32x8::splat(simd, f32::NEG_INFINITY);
    for (index, values) in row.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let seen = (lane + (index * LANES) as u32).simd_lt(count as u32);
        seen.select(f32x8::load_array_ref(simd, values), hidden).store_array(values);
    }
    let scale = 1.0 / exponentiate(simd, row).1;
    for values in row.as_chunks_mut::<LANES>().0 {
        (f32x8::load_array_ref(simd, values) * scale).store_array(values);
    }
}

/// e^x for x ≤ 0, as 2^n × e^r with a Taylor polynomial for |r| ≤ ln 2 / 2.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    /// Adding this rounds to an integer, and leaves that integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    /// Smaller powers count as 0, so that nothing downstream is a slow subnormal.
    const FLOOR: f32 = -50.0;
    let rounded = x.mul_add(LOG2_E, ROUND);
    let r = (rounded - ROUND).mul_add(-LN_2, x);
    let mut power = f32x8::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        power = power.mul_add(r, coefficient);
    }
    let two_to_n: f32x8<S> = ((rounded.bitcast::<u32x8<S>>() << 23) + 1f32.to_bits()).bitcast();
    x.simd_lt(FLOOR).select(f32x8::splat(simd, 0.0), power * two_to_n)
}

/// ln x for a positive normal x.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    // x = 2^n × m with m in [√½, √2), and ln m = 2 artanh((m − 1) / (m + 1)).
    let bits: i32x8<S> = x.bitcast();
    let n = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m: f32x8<S> = (bits - (n << 23)).bitcast();
    let s = (m - 1.0) / (m + 1.0);
    let mut series = f32x8::splat(simd, 2.0 / 7.0);
    for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
        series = series.mul_add(s * s, coefficient);
    }
    n.to_float::<f32x8<S>>().mul_add(LN_2, s * series)
}

/// `out` += `scale` × `values`.
#[inline(always)]
pub fn add_scaled(out: &mut [f32], values: &[f32], scale: f32) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += scale * value;
    }
}
