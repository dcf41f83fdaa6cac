//! The hash behind dropout and sampling noise. `common.wgsl` has the same one, so every device draws
//! the same values from the same 32-bit key.

/// Derives a new key from `key` and `value`, with Chris Wellons's `lowbias32`.
#[inline(always)]
pub fn hash(key: u32, value: u32) -> u32 {
    let mut x = key.wrapping_add(value.wrapping_mul(0x9e37_79b9));
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// Reads a key as a number in (0, 1). It takes 23 bits, so the number never rounds to 1.
#[inline(always)]
pub fn uniform(key: u32) -> f32 {
    ((key >> 9) as i32 as f32 + 0.5) / (1 << 23) as f32
}
