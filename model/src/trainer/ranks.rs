//! Data-parallel training: processes that each learn from a share of every update.

use std::collections::BinaryHeap;

use crate::{batch::Unit, transformer::Transformer};

/// Ranks are even once their work differs by one part in this many.
const EVEN_WITHIN: u64 = 200;

/// The processes that train one run together. Each must make the same calls in the same order, and
/// a sum must give every one of them the same bits.
pub trait Ranks: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;
    /// The number of processes, this one included.
    fn count(&self) -> usize;
    /// Replaces each value with its sum over the ranks.
    fn sum(&self, values: &mut [f32]);
    /// Does what [`Self::sum`] does, for counts and losses.
    fn total(&self, values: &mut [f64]);
}

/// Returns this rank's units of an update, in their order. Each rank gets about as much work, and
/// one may get none.
pub(super) fn share<'a>(
    units: Vec<Unit<'a>>,
    model: &Transformer,
    ranks: &dyn Ranks,
) -> Vec<Unit<'a>> {
    let (shape, vocabulary) = (&model.shape, model.embedding.shape[0]);
    // These count the multiply-adds of a row, divided by the width.
    let layer = 4 * shape.width + 2 * shape.feed_forward;
    let (reading, crossing) = match shape.is_decoder_only() {
        true => (shape.decoder_layers, 0),
        false => (shape.encoder_layers, 2 * shape.width * shape.decoder_layers),
    };
    let read = (layer * reading + crossing) as u64;
    let written = (layer * shape.decoder_layers + crossing + vocabulary) as u64;
    let cost = |unit: &Unit| {
        read * (unit.dialogue.context.len() + 1) as u64 + written * unit.tokens() as u64
    };
    let owners = assign(&units.iter().map(cost).collect::<Vec<_>>(), ranks.count());
    let owned = units.into_iter().zip(owners).filter(|&(_, owner)| owner == ranks.rank());
    owned.map(|(unit, _)| unit).collect()
}

/// Gives each cost a rank. The largest go first, each to the idlest rank. Then the busiest and the
/// idlest trade, which a short update needs: it has few units to even things out with.
fn assign(costs: &[u64], ranks: usize) -> Vec<usize> {
    let mut waiting: BinaryHeap<_> = costs.iter().copied().zip(0..).collect();
    let (mut loads, mut owners) = (vec![0; ranks], vec![0; costs.len()]);
    let idlest = |loads: &[u64]| (0..ranks).min_by_key(|&rank| loads[rank]).unwrap_or(0);
    while let Some((cost, item)) = waiting.pop() {
        owners[item] = idlest(&loads);
        loads[owners[item]] += cost;
    }
    loop {
        let (idle, busy) =
            (idlest(&loads), (0..ranks).max_by_key(|&rank| loads[rank]).unwrap_or(0));
        let gap = loads[busy] - loads[idle];
        if gap <= loads[busy] / EVEN_WITHIN {
            return owners;
        }
        let held = |rank| (0..costs.len()).filter(|&item| owners[item] == rank).collect::<Vec<_>>();
        let (given, taken) = (held(busy), held(idle));
        let trades = given.iter().flat_map(|&give| taken.iter().map(move |&take| (give, take)));
        let moved = |(give, take): (usize, usize)| costs[give].saturating_sub(costs[take]);
        let left = |trade| gap.abs_diff(2 * moved(trade));
        let Some(trade) = trades.min_by_key(|&it| left(it)).filter(|&it| left(it) < gap) else {
            return owners;
        };
        (loads[busy], loads[idle]) = (loads[busy] - moved(trade), loads[idle] + moved(trade));
        owners.swap(trade.0, trade.1);
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_rank_is_a_whole_unit_ahead_of_another(
            costs in prop::collection::vec(1..1000u64, 0..60),
            ranks in 1..9usize,
        ) {
            let (owners, mut loads) = (assign(&costs, ranks), vec![0; ranks]);
            costs.iter().zip(&owners).for_each(|(cost, &owner)| loads[owner] += cost);
            loads.sort_unstable();
            prop_assert!(loads[ranks - 1] - loads[0] <= costs.iter().copied().max().unwrap_or(0));
        }
    }

    #[test]
    fn a_trade_evens_out_what_dealing_in_order_leaves() {
        assert_eq!(assign(&[3, 3, 2, 2, 2], 2), [1, 1, 0, 0, 0]);
    }
}
