//! The three kinds of number that a product can multiply.
//!
//! An operand is stored in words of 32 bits, which are typed as `f32` whatever they hold. A word
//! holds one f32 or two 16-bit numbers, so one instruction on 16-bit numbers does twice the work.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
#[allow(unused_imports, reason = "only some processors have instructions for 16-bit products")]
use std::mem::transmute_copy as cast;

use fearless_simd::prelude::*;

/// The most words of a sum that one tile adds up in its registers.
pub const WORDS: usize = 256;

pub trait Arithmetic {
    /// How many terms of a sum one word holds.
    const TERMS: usize = 2;
    /// Whether its numbers are integers, with a scale for each row or column of a block.
    const SCALED: bool = false;

    /// Rounds two vectors, which were multiplied by `factor` if they are scaled, into one.
    fn pair<S: Simd>(low: S::f32s, high: S::f32s, factor: S::f32s) -> S::f32s;

    /// Adds to each lane of `sum` the products of the numbers in that lane of `a` and `b`.
    fn add_products<S: Simd>(simd: S, sum: S::f32s, a: S::f32s, b: S::f32s) -> S::f32s;
}

pub struct F32;

impl Arithmetic for F32 {
    const TERMS: usize = 1;

    fn pair<S: Simd>(_: S::f32s, _: S::f32s, _: S::f32s) -> S::f32s {
        unreachable!("an f32 fills its word")
    }

    #[inline(always)]
    fn add_products<S: Simd>(_: S, sum: S::f32s, a: S::f32s, b: S::f32s) -> S::f32s {
        a.mul_add(b, sum)
    }
}

/// The top half of an f32. Without `NATIVE`, f32 instructions stand in for the processor's own.
pub struct Bf16<const NATIVE: bool>;

const HIGH_HALF: u32 = 0xffff_0000;

impl<const NATIVE: bool> Arithmetic for Bf16<NATIVE> {
    #[inline(always)]
    fn pair<S: Simd>(low: S::f32s, high: S::f32s, _: S::f32s) -> S::f32s {
        let (low, high): (S::u32s, S::u32s) = (low.bitcast(), high.bitcast());
        // This rounds to the nearest, and a tie to the even one.
        let low = low + 0x7fff + ((low >> 16) & 1);
        let high = high + 0x7fff + ((high >> 16) & 1);
        ((low >> 16) | (high & HIGH_HALF)).bitcast()
    }

    #[inline(always)]
    fn add_products<S: Simd>(_: S, sum: S::f32s, a: S::f32s, b: S::f32s) -> S::f32s {
        #[cfg(target_arch = "x86_64")]
        if NATIVE {
            // SAFETY: only `multiply_in_bf16` asks for this, with 512-bit vectors.
            return unsafe { cast(&_mm512_dpbf16_ps(cast(&sum), cast(&a), cast(&b))) };
        }
        let (a, b): (S::u32s, S::u32s) = (a.bitcast(), b.bitcast());
        let sum =
            (a & HIGH_HALF).bitcast::<S::f32s>().mul_add((b & HIGH_HALF).bitcast::<S::f32s>(), sum);
        (a << 16).bitcast::<S::f32s>().mul_add((b << 16).bitcast::<S::f32s>(), sum)
    }
}

/// Integers from −[`LARGEST_INTEGER`] to [`LARGEST_INTEGER`], whose sums are exact in 32 bits.
pub struct Int16;

pub const LARGEST_INTEGER: usize = 2047;
const _: () = assert!(2 * WORDS * LARGEST_INTEGER * LARGEST_INTEGER <= i32::MAX as usize);

impl Arithmetic for Int16 {
    const SCALED: bool = true;

    #[inline(always)]
    fn pair<S: Simd>(low: S::f32s, high: S::f32s, factor: S::f32s) -> S::f32s {
        let low: S::u32s = low.mul_add(factor, crate::cpu::math::ROUND).bitcast();
        let high: S::u32s = high.mul_add(factor, crate::cpu::math::ROUND).bitcast();
        ((low & !HIGH_HALF) | (high << 16)).bitcast()
    }

    #[inline(always)]
    fn add_products<S: Simd>(simd: S, sum: S::f32s, a: S::f32s, b: S::f32s) -> S::f32s {
        // SAFETY: each level has its arm's instruction, and vectors of that width.
        let products: S::i32s = match simd.level() {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(_) => unsafe {
                return cast(&_mm512_dpwssd_epi32(cast(&sum), cast(&a), cast(&b)));
            },
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(_) => unsafe {
                cast(&_mm256_madd_epi16(cast(&a), cast(&b)))
            },
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            fearless_simd::Level::WasmSimd128(_) => unsafe {
                cast(&std::arch::wasm32::i32x4_dot_i16x8(cast(&a), cast(&b)))
            },
            #[allow(unreachable_patterns, reason = "WebAssembly has one level")]
            _ => {
                let (a, b): (S::i32s, S::i32s) = (a.bitcast(), b.bitcast());
                (a >> 16) * (b >> 16) + ((a << 16) >> 16) * ((b << 16) >> 16)
            }
        };
        (sum.bitcast::<S::i32s>() + products).bitcast()
    }
}
