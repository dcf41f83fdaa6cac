//! Cuts an update into passes that fit the device, which changes nothing but rounding.

use adapbridge_lab::experiment::Model as Shape;
use adapbridge_shaders::device::{self, is_gpu};

use super::{Trainer, ranks};
use crate::{
    Model,
    batch::Unit,
    objective::{TrainingTruth, longest_reply},
    plan::cut_evenly,
};

/// The most floats in one activation. It is 3/4 of a binding, as passes are only nearly equal.
const GPU_FLOATS: usize = 24 << 20;
/// The most memory that a slab of logits takes.
const SLAB_BYTES: u64 = 64 << 20;
/// The size of a page in the device's memory pool.
const PAGE_BYTES: u64 = 128 << 20;
/// The CPU counts one in this many of the rows that an objective may add. It has the memory for all
/// of them, and samples faster for many contexts at once.
const CPU_DISCOUNT: usize = 16;
/// The discount is for models whose rows take no more memory than those of `base` do.
const SMALL_ROW_BYTES: u64 = 640 << 10;
/// Shorter passes than this save no memory worth having.
const FEWEST_ROWS: usize = 32;

impl Trainer {
    /// About the most rows in one pass through the model. A larger batch is cut into several, with
    /// the same update. On a GPU the first call finds out how much memory is free.
    pub async fn most_rows(&mut self) -> usize {
        match self.most_rows {
            Some(most) => most,
            None => {
                let most = self.rows_that_fit().await;
                *self.most_rows.insert(most)
            }
        }
    }

    /// Overrules [`Self::most_rows`].
    pub fn limit_rows(&mut self, most: usize) {
        self.most_rows = Some(most.max(1));
    }

    /// Takes this process's share of an update's `units`, and cuts it into passes.
    pub(super) fn passes<'a>(
        &self,
        mut units: Vec<Unit<'a>>,
        most: usize,
        has_objective: bool,
    ) -> Vec<Vec<Unit<'a>>> {
        let Model { experiment, transformer, .. } = &self.model;
        let objective = self.method.objective.as_ref().filter(|_| has_objective);
        let added_rows = |unit: &Unit| {
            let added = objective.map_or(0, |it| it.added_replies(unit.replies.len()));
            let rows = added * (longest_reply(unit.dialogue, experiment) + 1)
                + transformer.copied_rows(unit.dialogue.context.len(), unit.replies.len() + added);
            // A large model's activations would outgrow its weights.
            let is_small = transformer.shape.bytes_a_row() <= SMALL_ROW_BYTES;
            if is_gpu(transformer.device()) || !is_small { rows } else { rows / CPU_DISCOUNT }
        };
        let mut batches = self.model.experiment.training.accumulation;
        if let Some(ranks) = self.ranks() {
            units = ranks::share(units, &self.model.transformer, ranks);
            batches = batches.div_ceil(ranks.count());
        }
        let batches = cut_evenly(&units.iter().map(Unit::tokens).collect::<Vec<_>>(), batches);
        batches.into_iter().flat_map(|batch| cut(&units[batch], most, added_rows)).collect()
    }

    async fn rows_that_fit(&self) -> usize {
        let Model { experiment, transformer: model, .. } = &self.model;
        if !is_gpu(model.device()) {
            return Shape::CPU_ROWS;
        }
        let (shape, each) = (&model.shape, model.shape.bytes_a_row());
        let shapes = [shape].into_iter().chain(self.truth.as_ref().and_then(TrainingTruth::shape));
        let bound = shapes
            .map(|it| GPU_FLOATS / it.up_width().max(3 * it.width))
            .fold(usize::MAX, usize::min);
        let replies = 1 + self.method.objective.as_ref().map_or(0, |it| it.added_replies(1));
        // Contexts may be longer than their replies.
        let wanted = bound
            .min(replies * (2 * experiment.training.batch_tokens + experiment.data.max_length));
        let weights =
            4 * model.parameters.weights().iter().map(|it| it.count() as u64).sum::<u64>();
        let slab = SLAB_BYTES.min(4 * wanted as u64 * model.embedding.shape[0] as u64);
        // Besides the slab, this allows for the parts of a gradient and for pages that are partly used.
        let fixed = model.parameters.unallocated_bytes()
            + slab
            + SLAB_BYTES
            + 2 * PAGE_BYTES.min(weights.max(slab));
        let room = device::available_memory(model.device(), fixed + each * wanted as u64).await;
        ((room.saturating_sub(fixed) / each) as usize).max(FEWEST_ROWS)
    }
}

/// Cuts a batch into passes. None has over 4/3 of `most` rows with those that an objective adds,
/// unless one unit alone does.
fn cut<'a>(
    units: &[Unit<'a>],
    most: usize,
    added_rows: impl Fn(&Unit) -> usize,
) -> Vec<Vec<Unit<'a>>> {
    let units: Vec<Unit> = units.iter().flat_map(|unit| unit.pieces(most)).collect();
    let rows: Vec<usize> = units.iter().map(|unit| unit.rows() + added_rows(unit)).collect();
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
                ..Encoded::default()
            };
            let dialogues: Vec<_> = lengths.iter().zip(0..).map(dialogue).collect();
            let whole = |it| Unit::new(it, (0..it.replies.len()).rev().collect());
            let units: Vec<_> = dialogues.iter().map(whole).collect();
            let pairs = |units: &[Unit]| -> Vec<_> {
                let pairs = |it: &Unit| it.replies.iter().map(|&r| (it.dialogue.first_example, it.keyed_by, r)).collect::<Vec<_>>();
                units.iter().flat_map(pairs).collect()
            };
            let passes = cut(&units, most, |_| 0);
            prop_assert_eq!(pairs(&passes.concat()), pairs(&units));
            for pass in passes {
                let rows: usize = pass.iter().map(Unit::rows).sum();
                prop_assert!(3 * rows <= 4 * most || (pass.len() == 1 && rows <= 60));
            }
        }
    }
}
