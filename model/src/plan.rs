//! Which examples each update holds, as a function of the seed and the step.

use std::ops::Range;

use adapbridge_lab::{
    experiment::Experiment,
    random::{Key, Purpose},
};

use crate::{batch::Unit, dataset::Encoded};

/// Shuffles the training pairs once an epoch, and cuts them into updates.
pub struct Plan {
    seed: u32,
    batch_tokens: usize,
    replies_together: usize,
    updates_per_epoch: u64,
    pub steps: u64,
    epoch: Option<Epoch>,
}

struct Epoch {
    number: u64,
    /// Each dialogue's replies in this epoch's order, end to end.
    replies: Vec<usize>,
    /// The units, in the order that they are trained on.
    units: Vec<PlannedUnit>,
    updates: Vec<Range<usize>>,
}

/// A unit in 16 bytes, since an epoch may have millions.
struct PlannedUnit {
    draw: Key,
    dialogue: u32,
    /// Its part of the epoch's `replies`.
    replies: Range<u32>,
}

impl PlannedUnit {
    fn replies<'a>(&self, all: &'a [usize]) -> &'a [usize] {
        &all[self.replies.start as usize..self.replies.end as usize]
    }
}

impl Plan {
    pub fn new(dialogues: &[Encoded], experiment: &Experiment) -> Self {
        let training = &experiment.training;
        let mut plan = Self {
            seed: experiment.seed,
            batch_tokens: training.batch_tokens,
            replies_together: training.replies_together,
            updates_per_epoch: 0,
            steps: training.steps,
            epoch: None,
        };
        let tokens: usize =
            dialogues.iter().flat_map(|d| &d.replies).map(|reply| reply.len() + 1).sum();
        let units: usize =
            dialogues.iter().map(|d| d.replies.len().div_ceil(plan.together(d))).sum();
        plan.updates_per_epoch =
            tokens.div_ceil(training.batch_tokens * training.accumulation).min(units) as u64;
        if plan.steps == 0 {
            plan.steps = plan.updates_per_epoch * u64::from(training.epochs);
        }
        plan
    }

    /// The units of the update that follows `step` finished ones. Updates hold `batch_tokens` ×
    /// `accumulation` target tokens or a little under, on average, and are never empty.
    pub fn update<'a>(&mut self, dialogues: &'a [Encoded], step: u64) -> Vec<Unit<'a>> {
        let number = step / self.updates_per_epoch;
        let epoch = self.epoch.take().filter(|epoch| epoch.number == number);
        let epoch = epoch.unwrap_or_else(|| self.shuffle(dialogues, number));
        let epoch = self.epoch.insert(epoch);
        let units = &epoch.units[epoch.updates[(step % self.updates_per_epoch) as usize].clone()];
        let unit = |unit: &PlannedUnit| {
            Unit::new(&dialogues[unit.dialogue as usize], unit.replies(&epoch.replies).to_vec())
        };
        units.iter().map(unit).collect()
    }

    /// How many replies each of a dialogue's units holds. Only a lone reply may exceed a batch's size.
    fn together(&self, dialogue: &Encoded) -> usize {
        let longest = dialogue.replies.iter().map(|reply| reply.len() + 1).max().unwrap_or(1);
        (self.batch_tokens / longest).clamp(1, self.replies_together)
    }

    fn shuffle(&self, dialogues: &[Encoded], number: u64) -> Epoch {
        let key = Key::new(self.seed, Purpose::Order).with_count(number);
        let (mut replies, mut units) = (Vec::new(), Vec::new());
        for (dialogue, index) in dialogues.iter().zip(0..) {
            let draw = |reply: usize| key.with(dialogue.first_example + reply as u32);
            let (first, together) = (replies.len(), self.together(dialogue));
            replies.extend(0..dialogue.replies.len());
            replies[first..].sort_unstable_by_key(|&reply| draw(reply));
            units.extend((first..replies.len()).step_by(together).map(|start| PlannedUnit {
                // Without a second hash, each dialogue's first unit would come early in the epoch.
                draw: draw(replies[start]).with(0),
                dialogue: index,
                replies: start as u32..replies.len().min(start + together) as u32,
            }));
        }
        // The hash is one-to-one and every pair has its own number, so there are no ties.
        units.sort_unstable_by_key(|unit| unit.draw);
        let tokens =
            |unit: &PlannedUnit| dialogues[unit.dialogue as usize].tokens(unit.replies(&replies));
        let updates = cut_evenly(
            &units.iter().map(tokens).collect::<Vec<_>>(),
            self.updates_per_epoch as usize,
        );
        Epoch { number, replies, units, updates }
    }
}

/// Cuts a list into `parts` ranges of near-equal size, none empty, or into single items if it is
/// shorter than that.
pub fn cut_evenly(sizes: &[usize], parts: usize) -> Vec<Range<usize>> {
    let (parts, total) =
        (parts.min(sizes.len()), sizes.iter().map(|&size| size as u64).sum::<u64>());
    let (mut end, mut taken) = (0, 0);
    let mut next = |part: usize| {
        let (start, goal) = (end, total * part as u64 / parts as u64);
        let last = sizes.len() - (parts - part);
        while end == start || (end < last && taken + sizes[end] as u64 / 2 < goal) {
            taken += sizes[end] as u64;
            end += 1;
        }
        start..end
    };
    (1..=parts).map(&mut next).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_sentence_far_over_the_budget_has_an_update_to_itself() {
        let dialogue = |n| Encoded {
            context: vec![4],
            replies: vec![vec![4; if n == 0 { 100 } else { 4 }]],
            first_example: n,
            ..Encoded::default()
        };
        let dialogues: Vec<_> = (0..60).map(dialogue).collect();
        let mut experiment = Experiment::new(&["booking".into()], None).unwrap();
        experiment.training.batch_tokens = 20;
        let mut plan = Plan::new(&dialogues, &experiment);
        let updates: Vec<_> =
            (0..5 * plan.updates_per_epoch).map(|step| plan.update(&dialogues, step)).collect();
        let long = updates.iter().filter(|units| units.iter().any(|unit| unit.tokens() > 20));
        assert_eq!(long.map(Vec::len).collect::<Vec<_>>(), [1; 5]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_epoch_holds_every_pair_once_in_updates_near_the_budget(
            lengths in prop::collection::vec(prop::collection::vec(1..30usize, 1..12), 1..40),
            budget in 1..200usize,
            epoch in 0..3u64,
        ) {
            let dialogues: Vec<_> = (lengths.iter().zip(0..))
                .map(|(lengths, n)| Encoded {
                    context: vec![4],
                    replies: lengths.iter().map(|&length| vec![4; length]).collect(),
                    first_example: 100 * n,
                    ..Encoded::default()
                })
                .collect();
            let mut experiment = Experiment::new(&["booking".into()], None).unwrap();
            experiment.training.batch_tokens = budget;
            let mut plan = Plan::new(&dialogues, &experiment);

            let mut seen = Vec::new();
            for step in epoch * plan.updates_per_epoch..(epoch + 1) * plan.updates_per_epoch {
                let units = plan.update(&dialogues, step);
                let tokens: usize = units.iter().map(Unit::tokens).sum();
                prop_assert!(tokens > 0 && tokens <= 2 * budget.max(30) + 1);
                seen.extend(units.iter().flat_map(|u| u.replies.iter().map(|&r| u.dialogue.first_example as usize + r)));
            }
            seen.sort_unstable();
            let all = lengths.iter().enumerate().flat_map(|(n, replies)| 100 * n..100 * n + replies.len());
            prop_assert_eq!(seen, all.collect::<Vec<_>>());
        }
    }
}
