//! Data-parallel training: processes that each learn from a share of every update.

use std::collections::BinaryHeap;

use crate::{batch::Unit, transformer::Transformer};

/// The processes that train one run together. Each must make the same calls in the same order, and
/// a sum must give every one of them the same bits.
pub trait Ranks: Send + Sync {
    /// This one's number, from 0.
    fn rank(&self) -> usize;
    fn count(&self) -> usize;
    /// Replaces each value with its sum over the ranks.
    fn sum(&self, values: &mut [f32]);
    /// Likewise for counts and losses.
    fn total(&self, values: &mut [f64]);
}

/// One rank's units of an update, in their order. The dearest go first, each to the rank with the
/// least work, so that none waits long for another. A rank may get none.
pub(super) fn share<'a>(
    units: Vec<Unit<'a>>,
    model: &Transformer,
    ranks: &dyn Ranks,
) -> Vec<Unit<'a>> {
    let (shape, vocabulary) = (&model.shape, model.embedding.shape[0]);
    // Multiply-adds for a row, over the width.
    let layer = 4 * shape.width + 2 * shape.feed_forward;
    let crossing = 2 * shape.width * shape.decoder_layers;
    let read = (layer * shape.encoder_layers + crossing) as u64;
    let written = (layer * shape.decoder_layers + crossing + vocabulary) as u64;
    let cost = |unit: &Unit| {
        read * (unit.dialogue.context.len() + 1) as u64 + written * unit.tokens() as u64
    };
    let owners = deal(&units.iter().map(cost).collect::<Vec<_>>(), ranks.count());
    let owned = units.into_iter().zip(owners).filter(|&(_, owner)| owner == ranks.rank());
    owned.map(|(unit, _)| unit).collect()
}

/// The rank of each cost.
fn deal(costs: &[u64], ranks: usize) -> Vec<usize> {
    let mut waiting: BinaryHeap<_> = costs.iter().copied().zip(0..).collect();
    let (mut loads, mut owners) = (vec![0; ranks], vec![0; costs.len()]);
    while let Some((cost, item)) = waiting.pop() {
        let idlest = (0..ranks).min_by_key(|&rank| loads[rank]).unwrap_or(0);
        loads[idlest] += cost;
        owners[item] = idlest;
    }
    owners
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_rank_could_hand_on_a_unit_and_shorten_the_update(
            costs in prop::collection::vec(1..1000u64, 0..60),
            ranks in 1..9usize,
        ) {
            let (owners, mut loads) = (deal(&costs, ranks), vec![0; ranks]);
            costs.iter().zip(&owners).for_each(|(cost, &owner)| loads[owner] += cost);
            let least = *loads.iter().min().unwrap();
            prop_assert!(costs.iter().zip(&owners).all(|(cost, &owner)| loads[owner] - cost <= least));
        }
    }
}
