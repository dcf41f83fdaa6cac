use burn::tensor::Tensor;

use super::{Columns, Lists};
use crate::cpu::{self, math::add_scaled, with_simd};

pub fn add_rows(matrices: &[&Tensor<2>], lists: &Lists, columns: Columns) -> Tensor<2> {
    let Columns { from, to, count, width } = columns;
    let (stride, table) = (matrices[0].dims()[1], cpu::integers(&lists.table));
    let matrices: Vec<_> = matrices.iter().map(|it| cpu::floats(it)).collect();
    let rows: Vec<&[f32]> = matrices.iter().flat_map(|it| it.chunks_exact(stride)).collect();
    cpu::build_rows([lists.rows, width], 288, |first, out| {
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            for &source in &table[table[row] as usize..table[row + 1] as usize] {
                add_scaled(&mut out[to..to + count], &rows[source as usize][from..], 1.0);
            }
        });
    })
}
