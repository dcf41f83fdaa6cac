//! Dense products in f32, bf16 or 16-bit integers, on operands that are packed for one inner loop.
//!
//! A value's sum has the same order whatever else is computed with it, so no bit of a product
//! depends on how threads share it.

mod arithmetic;
mod operands;
mod tiles;

use std::cell::RefCell;

use arithmetic::{Arithmetic, Bf16, F32, Int16, WORDS};
use operands::{PANEL_VECTORS, ROW_WORDS, pack_panel, pack_rows, words};
use rayon::prelude::*;
pub use tiles::{Place, TALLEST_TILE};

use super::{Matrix, math::lanes, pack::Aligned, with_simd};
use crate::Precision;

/// One task packs this many rows.
pub const BLOCK_ROWS: usize = 8 * TALLEST_TILE;
/// One task packs this many columns.
const STRIP_COLUMNS: usize = 64;

thread_local! {
    /// Room for a packed operand, and for its values before they are rounded.
    static SCRATCH: RefCell<[Aligned; 2]> = RefCell::default();
}

/// Runs `$body` with `$A` as the arithmetic of `$precision`.
macro_rules! with_arithmetic {
    ($precision:expr, $A:ident => $body:expr) => {
        match $precision {
            Precision::F32 | Precision::F16 => {
                type $A = F32;
                $body
            }
            Precision::Bf16 => {
                type $A = Bf16<false>;
                $body
            }
            Precision::Int16 => {
                type $A = Int16;
                $body
            }
        }
    };
}

/// The 16-bit numbers that this processor multiplies faster than f32, if any.
pub fn cpu_half() -> Option<Precision> {
    #[cfg(target_arch = "x86_64")]
    if lanes() > 4 {
        // Intel's instruction for bf16 is slower than its f32 ones, and its integer one is not.
        let is_amd = std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Auth";
        return Some(if is_amd && has_bf16() { Precision::Bf16 } else { Precision::Int16 });
    }
    cfg!(target_arch = "wasm32").then_some(Precision::Int16)
}

#[cfg(target_arch = "x86_64")]
fn has_bf16() -> bool {
    fearless_simd::Level::new().as_avx512().is_some() && is_x86_feature_detected!("avx512bf16")
}

/// A run of the terms of a product's sums, which a tile adds up at once.
#[derive(Clone, Copy)]
struct Block {
    first: usize,
    terms: usize,
    words: usize,
    precision: Precision,
}

impl Block {
    fn all(terms: usize, precision: Precision) -> impl Iterator<Item = Self> {
        let most = WORDS * with_arithmetic!(precision, A => A::TERMS);
        (0..terms).step_by(most).map(move |first| {
            let terms = most.min(terms - first);
            let words = with_arithmetic!(precision, A => words::<A>(terms));
            Self { first, terms, words, precision }
        })
    }

    /// The floats that `rows` packed rows take.
    fn room_for_rows(rows: usize) -> usize {
        rows.next_multiple_of(TALLEST_TILE) * ROW_WORDS
    }

    fn room_for_columns(self, columns: usize) -> usize {
        columns.next_multiple_of(PANEL_VECTORS * lanes()) * (self.words + 1)
    }

    fn pack_rows(self, out: &mut [f32], left: Matrix, scratch: &mut Aligned) {
        let left = left.columns(self.first, self.terms);
        with_arithmetic!(self.precision, A => {
            with_simd!(simd => pack_rows::<_, A>(simd, out, left, scratch))
        });
        out[left.rows * ROW_WORDS..].fill(0.0);
    }

    /// Packs the columns of `right` from `first` on, until `out` is full.
    fn pack_columns(self, out: &mut [f32], right: Matrix, first: usize, scratch: &mut Aligned) {
        let (right, width) = (right.rows(self.first, self.terms), PANEL_VECTORS * lanes());
        let panels = out.chunks_exact_mut(width * (self.words + 1));
        for (out, first) in panels.zip((first..).step_by(width)) {
            let right = right.columns(first, width.min(right.columns - first));
            with_arithmetic!(self.precision, A => {
                with_simd!(simd => pack_panel::<_, A>(simd, out, right, scratch))
            });
        }
    }

    /// # Safety
    ///
    /// As for [`tiles::multiply`].
    unsafe fn multiply(self, out: Place, rows: &[f32], panels: &[f32]) {
        let out = Place { add: out.add || self.first > 0, ..out };
        // SAFETY: the caller vouches for `out`, and an earlier block has initialised it.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if self.precision == Precision::Bf16 && has_bf16() {
                return multiply_in_bf16(out, rows, panels, self.words);
            }
            with_arithmetic!(self.precision, A => {
                with_simd!(simd => tiles::multiply::<_, A>(simd, out, rows, panels, self.words))
            });
        }
    }
}

/// # Safety
///
/// As for [`tiles::multiply`], on a processor that [`has_bf16`].
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bf16,adx,aes,avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,\
    avx512ifma,avx512vbmi,avx512vbmi2,avx512vl,avx512vnni,avx512vpopcntdq,bmi1,bmi2,cmpxchg16b,\
    fma,fxsr,gfni,lzcnt,movbe,pclmulqdq,popcnt,rdrand,rdseed,sha,vaes,vpclmulqdq,xsave,xsavec,\
    xsaveopt,xsaves")]
unsafe fn multiply_in_bf16(out: Place, rows: &[f32], panels: &[f32], words: usize) {
    // The features after the first are this level's, so its operations are inlined here.
    let simd = fearless_simd::Level::new().as_avx512().expect("the processor has AVX-512");
    // SAFETY: the caller vouches for `out`.
    unsafe { tiles::multiply::<_, Bf16<true>>(simd, out, rows, panels, words) }
}

/// A right operand, packed whole for all the tasks that multiply by it.
pub struct Packed {
    blocks: Vec<(Block, Aligned)>,
    columns: usize,
}

impl Packed {
    pub fn new(right: Matrix, precision: Precision) -> Self {
        let pack = |block: Block| {
            let mut panels = Aligned::default();
            let strips = panels
                .floats(block.room_for_columns(right.columns))
                .par_chunks_mut(block.room_for_columns(STRIP_COLUMNS));
            strips.enumerate().for_each(|(index, out)| {
                SCRATCH.with_borrow_mut(|[_, scratch]| {
                    block.pack_columns(out, right, index * STRIP_COLUMNS, scratch);
                });
            });
            (block, panels)
        };
        let blocks: Vec<Block> = Block::all(right.rows, precision).collect();
        Self { blocks: blocks.into_par_iter().map(pack).collect(), columns: right.columns }
    }

    /// Multiplies up to [`BLOCK_ROWS`] by this, on the calling thread.
    ///
    /// # Safety
    ///
    /// As for [`tiles::multiply`].
    pub unsafe fn multiply(&self, out: Place, left: Matrix) {
        assert!(out.rows == left.rows && out.columns == self.columns);
        SCRATCH.with_borrow_mut(|[rows, scratch]| {
            let rows = rows.floats(Block::room_for_rows(left.rows));
            for (block, panels) in &self.blocks {
                block.pack_rows(rows, left, scratch);
                // SAFETY: the caller vouches for `out`.
                unsafe { block.multiply(out, rows, panels.as_slice()) };
            }
        });
    }
}

/// Multiplies with a task for each strip of columns, so that a large `right` is read once and
/// never copied whole.
///
/// # Safety
///
/// As for [`tiles::multiply`].
pub unsafe fn multiply_by_strips(out: Place, left: Matrix, right: Matrix, precision: Precision) {
    let (mut rows, room) = (Aligned::default(), Block::room_for_rows(BLOCK_ROWS));
    let rows = rows.floats(Block::room_for_rows(left.rows));
    for block in Block::all(left.columns, precision) {
        rows.par_chunks_mut(room).enumerate().for_each(|(index, rows)| {
            let first = index * BLOCK_ROWS;
            let left = left.rows(first, BLOCK_ROWS.min(left.rows - first));
            SCRATCH.with_borrow_mut(|[_, scratch]| block.pack_rows(rows, left, scratch));
        });
        (0..right.columns).into_par_iter().step_by(STRIP_COLUMNS).for_each(|column| {
            SCRATCH.with_borrow_mut(|[panels, scratch]| {
                let columns = STRIP_COLUMNS.min(right.columns - column);
                let panels = panels.floats(block.room_for_columns(columns));
                block.pack_columns(panels, right, column, scratch);
                for (index, rows) in rows.chunks(room).enumerate() {
                    let out = out.part([index * BLOCK_ROWS, column], [BLOCK_ROWS, columns]);
                    // SAFETY: no other task has these columns.
                    unsafe { block.multiply(out, rows, panels) };
                }
            });
        });
    }
}
