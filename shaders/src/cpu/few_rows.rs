//! Products of a few rows with a large matrix, as when a pretrained model decodes. Their time goes
//! on reading that matrix, so the threads share it, and each part is read once.

use super::{
    Matrix, Right,
    blocks::build,
    math::{add_scaled, dot},
    with_simd,
};
use crate::Precision;

/// Up to this many rows are multiplied as the matrix streams by, without packing it.
const STREAMED_ROWS: usize = 4;
/// The number of tasks does not depend on the threads, and so neither does any bit of the result.
const TASKS: usize = 8;

/// Whether this is a pretrained model's matrix in f32, which is too large to keep a packed copy of.
pub fn is_streamed(right: &Right) -> bool {
    let Matrix { rows, columns, .. } = right.matrix;
    rows > 512
        && rows * columns > 1 << 18
        && matches!(right.precision, Precision::F32 | Precision::F16)
}

pub fn suits(left: Matrix, right: &Right) -> bool {
    is_streamed(right)
        && left.rows <= STREAMED_ROWS
        && left.column_stride == 1
        && left.columns.is_multiple_of(4)
}

/// Makes `left` × `right`, in rows of `stride` that end in zeros.
pub fn product(left: Matrix, right: Matrix, stride: usize) -> Vec<f32> {
    let mut out = vec![0.0; left.rows * stride];
    if right.column_stride == 1 {
        for part in parts_of_the_sum(left, right).chunks(left.rows * right.columns) {
            let rows = out.chunks_mut(stride).zip(part.chunks(right.columns));
            rows.for_each(|(out, part)| add_scaled(out, part, 1.0));
        }
        return out;
    }
    let block = right.columns.div_ceil(TASKS).next_multiple_of(16);
    for (index, part) in blocks_of_columns(left, right, block).chunks(left.rows * block).enumerate()
    {
        for (out, part) in out.chunks_mut(stride).zip(part.chunks(part.len() / left.rows)) {
            out[index * block..][..part.len()].copy_from_slice(part);
        }
    }
    out
}

/// Each task takes some rows of `right`, four at a time.
fn parts_of_the_sum(left: Matrix, right: Matrix) -> Vec<f32> {
    let terms = right.rows.div_ceil(TASKS).next_multiple_of(4);
    let [parts] = build(&[[left.rows * right.columns]; TASKS], |task, [out]| {
        with_simd!(_ => for term in (task * terms..right.rows.min((task + 1) * terms)).step_by(4) {
            let lines = [term, term + 1, term + 2, term + 3].map(|line| right.row(line));
            for (row, out) in out.chunks_exact_mut(right.columns).enumerate() {
                let x: [f32; 4] = left.row(row)[term..term + 4].try_into().expect("there are four");
                let lines = lines[0].iter().zip(lines[1]).zip(lines[2].iter().zip(lines[3]));
                for (out, ((a, b), (c, d))) in out.iter_mut().zip(lines) {
                    *out += (x[0] * a + x[1] * b) + (x[2] * c + x[3] * d);
                }
            }
        });
    });
    parts
}

/// Each task makes the product with `block` columns of `right`.
fn blocks_of_columns(left: Matrix, right: Matrix, block: usize) -> Vec<f32> {
    let size = |first: usize| [left.rows * block.min(right.columns - first)];
    let pieces: Vec<_> = (0..right.columns).step_by(block).map(size).collect();
    let columns = |task: usize| right.columns(task * block, pieces[task][0] / left.rows);
    let [blocks] = build(&pieces, |task, [out]| {
        let lines = columns(task).transposed();
        with_simd!(simd => for line in 0..lines.rows {
            for row in 0..left.rows {
                out[row * lines.rows + line] = dot(simd, left.row(row), lines.row(line));
            }
        });
    });
    blocks
}
