use burn::tensor::Tensor;

use super::Lookup;
use crate::{
    Dropout, Quantity,
    cpu::{self, Matrix, math::add_scaled, with_simd},
    token::Ids,
};

/// `added` is a matrix, and the row of it that is added to each of the result's.
pub fn forward(lookup: &Lookup, added: Option<(Tensor<2>, Ids)>) -> Tensor<2> {
    let ([rows, width], scale, table) = (lookup.shape(), lookup.scale, lookup.table.host());
    let (table, tokens) = (Matrix::new(&table, width), cpu::integers(lookup.tokens));
    let added = added.map(|(matrix, rows)| (cpu::floats(&matrix), cpu::integers(&rows)));
    let dropout = lookup.dropout.map(Dropout::host);
    cpu::build_rows([rows, width], 288, |first, out| {
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            if let Some((matrix, rows)) = &added {
                out.copy_from_slice(Matrix::new(matrix, width).row(rows[row] as usize));
            }
            add_scaled(out, table.row(tokens[row] as usize), scale);
            if let Some(dropout) = &dropout {
                dropout.apply(row, out);
            }
        });
    })
}

pub fn backward(lookup: &Lookup, upstream: &Tensor<2>) {
    let ([_, width], scale) = (lookup.shape(), lookup.scale);
    let (tokens, upstream) = (cpu::integers(lookup.tokens), cpu::floats(upstream));
    let dropout = lookup.dropout.map(Dropout::host);
    let mut kept = vec![0.0; width];
    lookup.table.buffer(Quantity::Gradient).write(|gradient| {
        let table = &mut gradient[lookup.table.range()];
        with_simd!(_ => for (row, upstream) in upstream.chunks_exact(width).enumerate() {
            kept.copy_from_slice(upstream);
            if let Some(dropout) = &dropout {
                dropout.apply(row, &mut kept);
            }
            add_scaled(&mut table[tokens[row] as usize * width..][..width], &kept, scale);
        });
    });
}
