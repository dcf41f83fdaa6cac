//! Cuts a batch into passes that fit the device, which changes nothing but rounding.

use adapbridge_lab::experiment::{Experiment, Model as Shape};
use adapbridge_shaders::device::{self, is_gpu};

use crate::{batch::Unit, plan::cut_evenly, transformer::Transformer};

/// Three quarters of a binding, as passes are only nearly equal.
const GPU_FLOATS: usize = 24 << 20;
/// The most that a slab of logits takes, and a page of the device's pool.
const SLAB_BYTES: u64 = 64 << 20;
const PAGE_BYTES: u64 = 128 << 20;
/// Shorter passes than this save no memory worth having.
const FEWEST_ROWS: usize = 32;

/// About the most rows that the encoder or the decoder takes in one pass.
pub(super) async fn most_rows(experiment: &Experiment, model: &Transformer) -> usize {
    if !is_gpu(model.device()) {
        return Shape::CPU_ROWS;
    }
    let (shape, each) = (&model.shape, model.shape.bytes_a_row());
    let bound = GPU_FLOATS / shape.feed_forward.max(3 * shape.width);
    // Contexts may be longer than their replies.
    let wanted = bound.min(2 * experiment.training.batch_tokens + experiment.data.max_length);
    let weights = 4 * model.parameters.weights().iter().map(|it| it.count() as u64).sum::<u64>();
    let slab = SLAB_BYTES.min(4 * wanted as u64 * model.embedding.shape[0] as u64);
    // Besides the slab, the parts of a gradient and the pages that are only partly used.
    let fixed = model.parameters.unallocated_bytes()
        + slab
        + SLAB_BYTES
        + 2 * PAGE_BYTES.min(weights.max(slab));
    let room = device::room(model.device(), fixed + each * wanted as u64).await;
    ((room.saturating_sub(fixed) / each) as usize).max(FEWEST_ROWS)
}

/// The passes of `units`. None has over 4/3 of `most` rows, unless one pair alone does.
pub(super) fn cut<'a>(units: &[Unit<'a>], most: usize) -> Vec<Vec<Unit<'a>>> {
    let units: Vec<Unit> = units.iter().flat_map(|unit| unit.pieces(most)).collect();
    let rows: Vec<usize> = units.iter().map(Unit::rows).collect();
    let mut count = rows.iter().sum::<usize>().div_ceil(most);
    loop {
        let passes = cut_evenly(&rows, count);
        let fits = |rows: &[usize]| rows.len() == 1 || 3 * rows.iter().sum::<usize>() <= 4 * most;
        if passes.iter().all(|pass| fits(&rows[pass.clone()])) {
            return passes.into_iter().map(|pass| units[pass].to_vec()).collect();
        }
        count += 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::dataset::Encoded;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn passes_hold_every_pair_in_order_and_within_the_limit(
            lengths in prop::collection::vec((0..60usize, prop::collection::vec(0..60usize, 1..30)), 0..20),
            most in 1..300usize,
        ) {
            let dialogue = |((context, replies), n): (&(usize, Vec<usize>), u32)| Encoded {
                context: vec![4; *context],
                replies: replies.iter().map(|&length| vec![4; length]).collect(),
                first_example: 100 * n,
            };
            let dialogues: Vec<_> = lengths.iter().zip(0..).map(dialogue).collect();
            let whole = |it| Unit::new(it, (0..it.replies.len()).rev().collect());
            let units: Vec<_> = dialogues.iter().map(whole).collect();
            let pairs = |units: &[Unit]| -> Vec<_> {
                let pairs = |it: &Unit| it.replies.iter().map(|&r| (it.dialogue.first_example, it.keyed_by, r)).collect::<Vec<_>>();
                units.iter().flat_map(pairs).collect()
            };
            let passes = cut(&units, most);
            prop_assert_eq!(pairs(&passes.concat()), pairs(&units));
            for pass in passes {
                let rows: usize = pass.iter().map(Unit::rows).sum();
                prop_assert!(3 * rows <= 4 * most || (pass.len() == 1 && rows <= 60));
            }
        }
    }
}
