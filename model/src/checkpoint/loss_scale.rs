//! Loss scaling, which lifts small gradients into the range of f16.

use serde::{Deserialize, Serialize};

/// The scale doubles after this many updates without an overflow. It starts and grows as PyTorch's.
const GROWTH_INTERVAL: u32 = 2000;
const FIRST_POWER: u8 = 16;
const HIGHEST_POWER: u8 = 24;

/// The loss scale. It is a power of two, so that scaling and unscaling round nothing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LossScale {
    power: u8,
    /// The updates since the scale last changed.
    #[serde(rename = "calm")]
    good_updates: u32,
}

impl Default for LossScale {
    fn default() -> Self {
        Self { power: FIRST_POWER, good_updates: 0 }
    }
}

impl LossScale {
    /// What the loss is multiplied by.
    pub fn factor(self) -> f64 {
        f64::from(1u32 << self.power.min(HIGHEST_POWER))
    }

    /// The scale to try after an overflow, unless this is already 1.
    pub(crate) fn halved(self) -> Option<Self> {
        Some(Self { power: self.power.min(HIGHEST_POWER).checked_sub(1)?, good_updates: 0 })
    }

    /// The scale after an update that went well.
    pub(crate) fn after_success(self) -> Self {
        match self.good_updates < GROWTH_INTERVAL - 1 {
            true => Self { good_updates: self.good_updates + 1, ..self },
            false => Self { power: self.power.min(HIGHEST_POWER - 1) + 1, good_updates: 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_doubles_after_a_calm_stretch_and_stays_within_its_bounds() {
        let after = |updates| (0..updates).fold(LossScale::default(), |it, _| it.after_success());
        assert_eq!(
            [1999, 2000, 100_000].map(|n| after(n).factor()),
            [65536.0, 131072.0, 16777216.0]
        );
        let falling = std::iter::successors(Some(after(1999)), |it| it.halved());
        assert_eq!(falling.last(), Some(LossScale { power: 0, good_updates: 0 }));
    }
}
