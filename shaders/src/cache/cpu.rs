use burn::tensor::Tensor;
use fearless_simd::{f32x4, prelude::*};

use super::Ancestry;
use crate::{
    buffer::Buffer,
    cpu::{
        self, Matrix,
        math::{dot, padded, softmax},
        with_simd,
    },
};

pub fn attend(
    projected: &Tensor<2>,
    cache: &Buffer,
    ancestry: &Ancestry,
    heads: usize,
    scale: f32,
) -> Tensor<2> {
    let (rows, width) = (projected.dims()[0], projected.dims()[1] / 3);
    let (size, length) = (width / heads, ancestry.length);
    let (projected, slots) = (cpu::floats(projected), cpu::integers(&ancestry.slots));
    let projected = Matrix::new(&projected, 3 * width);
    cache.write(|cache| {
        let fresh = cache[ancestry.first_slot * 2 * width..][..rows * 2 * width]
            .chunks_exact_mut(2 * width);
        fresh
            .enumerate()
            .for_each(|(row, slot)| slot.copy_from_slice(&projected.row(row)[width..]));
    });

    let cache = cache.read();
    let cache = Matrix::new(&cache, 2 * width);
    let padded = padded(length);
    cpu::build_rows([rows, width], 96, |first, out| {
        let mut scores = vec![0.0; heads * padded];
        with_simd!(simd => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            let slots = &slots[row * length..][..length];
            for (position, &slot) in slots.iter().enumerate() {
                let keys = cache.row(slot as usize).chunks_exact(size);
                for (head, (query, key)) in projected.row(row)[..width].chunks_exact(size).zip(keys).enumerate() {
                    scores[head * padded + position] = dot(simd, query, key) * scale;
                }
            }
            for (head, weights) in scores.chunks_exact_mut(padded).enumerate() {
                softmax(simd, weights, length);
                let values = cache.columns(width + head * size, size);
                let out = &mut out[head * size..][..size];
                mix(simd, out, weights, values, slots);
            }
        });
    })
}

/// Writes the weighted sum of the rows `slots` of `values`.
#[inline(always)]
fn mix<S: Simd>(simd: S, out: &mut [f32], weights: &[f32], values: Matrix, slots: &[u32]) {
    match out.len().is_multiple_of(S::f32s::LEN) {
        true => mix_in::<S, S::f32s>(simd, out, weights, values, slots),
        false => mix_in::<S, f32x4<S>>(simd, out, weights, values, slots),
    }
}

#[inline(always)]
fn mix_in<S: Simd, V: SimdFloat<S, Element = f32>>(
    simd: S,
    out: &mut [f32],
    weights: &[f32],
    values: Matrix,
    slots: &[u32],
) {
    for (index, out) in out.chunks_exact_mut(V::LEN).enumerate() {
        let mut sum = V::splat(simd, 0.0);
        for (&weight, &slot) in weights.iter().zip(slots) {
            let value = V::from_slice(simd, &values.row(slot as usize)[index * V::LEN..][..V::LEN]);
            sum = value.mul_add(V::splat(simd, weight), sum);
        }
        sum.store_slice(out);
    }
}
