//! Outputs that threads fill a piece each.
//!
//! No sum's order depends on the number of threads, so a run gives the same bits on any number.

use std::mem::{self, MaybeUninit};

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::packed::TALLEST_TILE;

/// Below this many rows, waking a thread costs more than it saves.
const FEWEST_ROWS_TO_SHARE: usize = 32;

/// The size that cuts `rows` into an even number of near-equal blocks of about `most` or fewer.
pub fn block_rows(rows: usize, most: usize) -> usize {
    match rows < FEWEST_ROWS_TO_SHARE {
        true => rows.max(1),
        false => {
            rows.div_ceil(rows.div_ceil(most).next_multiple_of(2)).next_multiple_of(TALLEST_TILE)
        }
    }
}

/// Makes `N` vectors. Task `i` gets the next `pieces[i][n]` values of vector `n`, as zeros.
pub fn build<const N: usize>(
    pieces: &[[usize; N]],
    fill: impl Fn(usize, [&mut [f32]; N]) + Sync,
) -> [Vec<f32>; N] {
    // Each task zeroes its own piece, which leaves it in the cache of the core that fills it.
    // SAFETY: every piece is zeroed.
    unsafe { build_unzeroed(pieces, |index, task| fill(index, task.map(zeroed))) }
}

/// # Safety
///
/// `fill` must write every value of its pieces.
pub(super) unsafe fn build_unzeroed<const N: usize>(
    pieces: &[[usize; N]],
    fill: impl Fn(usize, [&mut [MaybeUninit<f32>]; N]) + Sync,
) -> [Vec<f32>; N] {
    let lengths: [usize; N] = std::array::from_fn(|n| pieces.iter().map(|piece| piece[n]).sum());
    let mut outputs = lengths.map(Vec::<f32>::with_capacity);
    let mut rest = outputs.each_mut().map(|output| output.spare_capacity_mut());
    let mut cut = |piece: &[usize; N]| -> [&mut [MaybeUninit<f32>]; N] {
        std::array::from_fn(|n| {
            let (head, tail) = mem::take(&mut rest[n]).split_at_mut(piece[n]);
            rest[n] = tail;
            head
        })
    };
    let tasks: Vec<_> = pieces.iter().map(&mut cut).collect();
    tasks.into_par_iter().enumerate().for_each(|(index, task)| fill(index, task));
    for (output, length) in outputs.iter_mut().zip(lengths) {
        // SAFETY: the pieces cover the first `length` values, and each was written.
        unsafe { output.set_len(length) };
    }
    outputs
}

pub(super) fn zeroed(values: &mut [MaybeUninit<f32>]) -> &mut [f32] {
    values.fill(MaybeUninit::new(0.0));
    // SAFETY: every value has just been written.
    unsafe { values.assume_init_mut() }
}

pub(super) fn row_pieces(rows: usize, block: usize, columns: usize) -> Vec<[usize; 1]> {
    (0..rows).step_by(block).map(|first| [block.min(rows - first) * columns]).collect()
}

/// Makes a matrix from blocks of up to about `most` rows. `fill` gets a block's first row's index.
pub fn build_rows(
    [rows, columns]: [usize; 2],
    most: usize,
    fill: impl Fn(usize, &mut [f32]) + Sync,
) -> Tensor<2> {
    let block = block_rows(rows, most);
    let [values] =
        build(&row_pieces(rows, block, columns), |index, [values]| fill(index * block, values));
    super::tensor(values, [rows, columns])
}
