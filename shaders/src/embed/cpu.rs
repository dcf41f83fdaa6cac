use burn::tensor::Tensor;

use super::Embedding;
use crate::{
    Dropout, Quantity,
    cpu::{self, Matrix, math::add_scaled, with_simd},
};

pub fn forward(embedding: &Embedding) -> Tensor<2> {
    let ([rows, width], scale) = (embedding.shape(), embedding.scale());
    let (table, sinusoids) = (embedding.table.host(), cpu::floats(&embedding.sinusoids));
    let (table, sinusoids) = (Matrix::new(&table, width), Matrix::new(&sinusoids, width));
    let (tokens, positions) =
        (cpu::integers(&embedding.tokens), cpu::integers(&embedding.positions));
    let dropout = embedding.dropout.as_ref().map(Dropout::host);
    cpu::build_rows([rows, width], 288, |first, out| {
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            out.copy_from_slice(sinusoids.row(positions[row] as usize));
            add_scaled(out, table.row(tokens[row] as usize), scale);
            if let Some(dropout) = &dropout {
                dropout.apply(row, out);
            }
        });
    })
}

pub fn backward(embedding: &Embedding, upstream: &Tensor<2>) {
    let ([_, width], scale) = (embedding.shape(), embedding.scale());
    let (tokens, upstream) = (cpu::integers(&embedding.tokens), cpu::floats(upstream));
    let dropout = embedding.dropout.as_ref().map(Dropout::host);
    let mut kept = vec![0.0; width];
    embedding.table.buffer(Quantity::Gradient).write(|gradient| {
        let table = &mut gradient[embedding.table.range()];
        with_simd!(_ => for (row, upstream) in upstream.chunks_exact(width).enumerate() {
            kept.copy_from_slice(upstream);
            if let Some(dropout) = &dropout {
                dropout.apply(row, &mut kept);
            }
            add_scaled(&mut table[tokens[row] as usize * width..][..width], &kept, scale);
        });
    });
}
