use burn::tensor::Tensor;
use fearless_simd::{f32x4, prelude::*};

use super::{Ancestry, PromptRows};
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
    prompts: Option<(&Tensor<2>, &PromptRows)>,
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
    let padded = padded(length + prompts.map_or(0, |(_, rows)| rows.longest));
    let prompts = prompts.map(|(values, it)| (cpu::floats(values), cpu::integers(&it.rows)));
    cpu::build_rows([rows, width], 96, |first, out| {
        // `past` has the keys and values of each token that a row sees.
        let (mut scores, mut past) = (vec![0.0; heads * padded], Vec::new());
        with_simd!(simd => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            past.clear();
            past.extend(slots[row * length..][..length].iter().map(|&it| cache.row(it as usize)));
            if let Some((values, rows)) = &prompts {
                let prompt = values.chunks_exact(3 * width).skip(rows[2 * row] as usize);
                past.extend(prompt.take(rows[2 * row + 1] as usize).map(|it| &it[width..]));
            }
            for (position, keys) in past.iter().enumerate() {
                let keys = keys.chunks_exact(size);
                for (head, (query, key)) in projected.row(row)[..width].chunks_exact(size).zip(keys).enumerate() {
                    scores[head * padded + position] = dot(simd, query, key) * scale;
                }
            }
            for (head, weights) in scores.chunks_exact_mut(padded).enumerate() {
                softmax(simd, weights, past.len());
                mix(simd, &mut out[head * size..][..size], weights, &past, width + head * size);
            }
        });
    })
}

/// Writes the weighted sum of `rows`, from column `first` on.
#[inline(always)]
fn mix<S: Simd>(simd: S, out: &mut [f32], weights: &[f32], rows: &[&[f32]], first: usize) {
    match out.len().is_multiple_of(S::f32s::LEN) {
        true => mix_in::<S, S::f32s>(simd, out, weights, rows, first),
        false => mix_in::<S, f32x4<S>>(simd, out, weights, rows, first),
    }
}

#[inline(always)]
fn mix_in<S: Simd, V: SimdFloat<S, Element = f32>>(
    simd: S,
    out: &mut [f32],
    weights: &[f32],
    rows: &[&[f32]],
    first: usize,
) {
    for (index, out) in out.chunks_exact_mut(V::LEN).enumerate() {
        let mut sum = V::splat(simd, 0.0);
        for (&weight, row) in weights.iter().zip(rows) {
            let value = V::from_slice(simd, &row[first + index * V::LEN..][..V::LEN]);
            sum = value.mul_add(V::splat(simd, weight), sum);
        }
        sum.store_slice(out);
    }
}
