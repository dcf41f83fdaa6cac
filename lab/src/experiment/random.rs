//! Randomness as a function of what it is for, in 32-bit integers so that WGSL computes the same.
//!
//! A draw never depends on a row in a batch or on earlier draws. That gives exact resume, the same
//! batches and dropout for every sampler, and the same run on every device.

/// What a draw is for. The numbers are part of every run's result: never change one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Init = 1,
    Order = 2,
    Dropout = 3,
    Coin = 4,
    Noise = 5,
    Split = 6,
    Significance = 7,
    Cleaning = 8,
    Grammar = 9,
    Exposure = 10,
    Rating = 11,
    Relevance = 12,
    Objective = 13,
}

/// A point in the space of draws. Narrow it with [`Key::with`], then read it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub u32);

/// The multipliers of Chris Wellons's `lowbias32` hash.
pub const MIX: [u32; 2] = [0x7feb_352d, 0x846c_a68b];
/// 2³² over the golden ratio, which spreads consecutive integers apart.
pub const SPREAD: u32 = 0x9e37_79b9;

impl Key {
    pub fn new(seed: u32, purpose: Purpose) -> Self {
        Self(SPREAD).with(seed).with(purpose as u32)
    }

    #[inline(always)]
    pub fn with(self, value: u32) -> Self {
        let mut x = self.0.wrapping_add(value.wrapping_mul(SPREAD));
        x = (x ^ (x >> 16)).wrapping_mul(MIX[0]);
        x = (x ^ (x >> 15)).wrapping_mul(MIX[1]);
        Self(x ^ (x >> 16))
    }

    /// [`Self::with`] for a counter, which may pass 32 bits.
    pub fn with_count(self, count: u64) -> Self {
        match (count >> 32) as u32 {
            0 => self.with(count as u32),
            high => self.with(count as u32).with(high),
        }
    }

    pub fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self, |key, byte| key.with(u32::from(byte) + 1))
    }

    /// Uniform in (0, 1). It takes 23 bits, so that it is exact in `f32` and never rounds to 1.
    #[inline(always)]
    pub fn uniform(self) -> f32 {
        ((self.0 >> 9) as i32 as f32 + 0.5) / (1 << 23) as f32
    }

    /// True with the given probability.
    pub fn coin(self, probability: f64) -> bool {
        f64::from(self.uniform()) < probability
    }
}
