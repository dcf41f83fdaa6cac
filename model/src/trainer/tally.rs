//! Losses and sampler counts. They stay on the device for several steps and are then read at once,
//! so that a step never waits for the GPU.

use std::{
    iter::{repeat, repeat_n},
    mem::take,
};

use adapbridge_lab::event::{Event, Levels, Progress, TracedSentence, TracedToken};
use adapbridge_shaders::{
    device,
    token::{Ids, NONE},
};
use burn::tensor::{Tensor, TensorData, Transaction};

use super::Ranks;
use crate::{
    ModelError,
    batch::{Batch, Packed},
    checkpoint::{Counters, Rewards},
    objective::Reply,
    sampler::Mix,
    vocabulary::Vocabulary,
};

/// A run has diverged once this many updates in a row have had to be skipped.
const MOST_SKIPPED_IN_A_ROW: u64 = 10;

impl Counters {
    /// Reports the updates since the last report, or `None` if every one of them was skipped.
    pub(super) fn progress(&mut self, steps: u64, levels: Levels) -> Option<Progress> {
        let (loss, tokens) = (take(&mut self.recent_loss), take(&mut self.recent_tokens));
        let reward = self.rewards.as_mut().and_then(Rewards::take_recent);
        (tokens > 0).then(|| Progress {
            step: self.step,
            steps,
            loss: loss / tokens as f64,
            reward,
            tokens: self.tokens,
            rates: self.rates(),
            levels,
            skipped: self.skipped,
        })
    }

    /// Adds the totals of `read`, and those that the other `ranks` have read.
    fn add(&mut self, read: Self, ranks: Option<&dyn Ranks>) {
        let counts = [read.tokens, read.words, read.accepted, read.changed, read.new];
        let [tokens, words, accepted, changed, new] = counts.map(|count| count as f64);
        let mut sums = [read.recent_loss, tokens, words, accepted, changed, new];
        if let Some(ranks) = ranks {
            ranks.total(&mut sums);
        }
        let [loss, counts @ ..] = sums;
        self.recent_loss += loss;
        self.recent_tokens += counts[0] as u64;
        let Self { tokens, words, accepted, changed, new, .. } = self;
        for (total, count) in [tokens, words, accepted, changed, new].into_iter().zip(counts) {
            *total += count as u64;
        }
    }

    fn count_update(&mut self, step: u64, skipped: bool) -> Result<(), ModelError> {
        self.skipped += u64::from(skipped);
        self.skipped_in_a_row = if skipped { self.skipped_in_a_row + 1 } else { 0 };
        match self.skipped_in_a_row {
            ..MOST_SKIPPED_IN_A_ROW => Ok(()),
            count => Err(ModelError::Diverged { step: step + 1 - count }),
        }
    }
}

/// A batch whose results have not been read yet.
struct UnreadBatch {
    step: u64,
    losses: Tensor<1>,
    /// What each row's loss is multiplied by in the log. It is 1 past the end of this list.
    logged: Vec<f32>,
    mix: Mix,
    replies: Packed,
    /// Each reply's context, if the step is traced.
    contexts: Option<Vec<Vec<u32>>>,
}

/// Keeps the [`Counters`] up to date, without making each step wait for the device.
pub struct Tally {
    pub counters: Counters,
    unread: Vec<UnreadBatch>,
    /// For each update of those batches, 1 if it was skipped.
    skips: Vec<Ids>,
}

impl Tally {
    pub fn new(counters: Counters) -> Self {
        Self { counters, unread: Vec::new(), skips: Vec::new() }
    }

    /// `replies` are those of the objective's loss, if there is one.
    pub fn add_batch(
        &mut self,
        batch: &Batch,
        (losses, replies): (Tensor<1>, &[Reply]),
        mix: Mix,
        traced: bool,
    ) {
        let contexts =
            traced.then(|| batch.examples.iter().map(|it| it.dialogue.context.clone()).collect());
        self.unread.push(UnreadBatch {
            step: self.counters.step + 1,
            losses,
            logged: replies.iter().flat_map(|it| repeat_n(it.logged, it.inputs.len())).collect(),
            mix,
            replies: batch.replies.clone(),
            contexts,
        });
    }

    pub fn end_update(&mut self, skipped: Ids) {
        self.skips.push(skipped);
        self.counters.step += 1;
    }

    /// Drops the batches of the update under way, which is to be made again.
    pub fn forget_update(&mut self) {
        self.unread.retain(|unread| unread.step <= self.counters.step);
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Brings the counters up to date, and returns the trace of a traced step that mixed anything.
    pub async fn read(
        &mut self,
        vocabulary: &Vocabulary,
        ranks: Option<&dyn Ranks>,
    ) -> Result<Vec<Event>, ModelError> {
        let Some(device) = self.skips.first().map(Ids::device) else { return Ok(Vec::new()) };
        let mut transaction =
            self.skips.iter().cloned().fold(Transaction::default(), Transaction::register);
        for UnreadBatch { losses, mix, .. } in &self.unread {
            transaction = transaction.register(losses.clone());
            if let Some(trace) = mix.trace.clone() {
                transaction = transaction
                    .register(mix.inputs.clone())
                    .register(trace.predicted)
                    .register(trace.accepted);
                transaction = trace.similarity.into_iter().fold(transaction, Transaction::register);
            }
        }
        let mut results = device::read(&device, transaction.execute_async()).await?.into_iter();
        let mut next = || results.next().expect("a result for each registered tensor");

        let first = self.counters.step + 1 - self.skips.len() as u64;
        let skipped: Vec<bool> =
            self.skips.drain(..).map(|_| next().iter::<i32>().any(|flag| flag != 0)).collect();
        for (step, &skipped) in (first..).zip(&skipped) {
            self.counters.count_update(step, skipped)?;
        }

        let (mut sentences, mut read, mut diverged) = (Vec::new(), Counters::default(), None);
        for unread in take(&mut self.unread) {
            let logged = unread.logged.iter().copied().chain(repeat(1.0));
            let loss: f64 = next()
                .iter::<f32>()
                .zip(logged)
                .map(|(loss, factor)| f64::from(loss * factor))
                .sum();
            let rows = unread.mix.trace.as_ref().map(|trace| {
                let ids = |data: TensorData| data.iter::<i32>().map(|id| id as u32).collect();
                let (inputs, predicted, accepted) = (ids(next()), ids(next()), ids(next()));
                let similarity = trace.similarity.as_ref().map(|_| next().iter::<f32>().collect());
                HostTrace { inputs, predicted, accepted, similarity }
            });
            if skipped[(unread.step - first) as usize] {
                continue;
            }
            diverged = diverged.or((!loss.is_finite()).then_some(unread.step));
            let tokens = unread.replies.tokens.len() as u64;
            read.recent_loss += loss;
            read.tokens += tokens;
            read.words += tokens - unread.replies.sentences.len() as u64;
            sentences
                .extend(rows.iter().flat_map(|rows| rows.count(&unread, &mut read, vocabulary)));
        }
        self.counters.add(read, ranks);
        let step = self.counters.step;
        if !self.counters.recent_loss.is_finite() {
            return Err(ModelError::Diverged { step: diverged.unwrap_or(step) });
        }
        Ok(if sentences.is_empty() { Vec::new() } else { vec![Event::Trace { step, sentences }] })
    }
}

/// A sampler's trace, on the host.
struct HostTrace {
    inputs: Vec<u32>,
    predicted: Vec<u32>,
    accepted: Vec<u32>,
    similarity: Option<Vec<f32>>,
}

impl HostTrace {
    /// Adds to the counters. In a traced step it also describes each reply that has a prediction.
    fn count(
        &self,
        unread: &UnreadBatch,
        counters: &mut Counters,
        vocabulary: &Vocabulary,
    ) -> Vec<TracedSentence> {
        let (gold, mut sentences) = (&unread.replies.tokens, Vec::new());
        for (reply, rows) in unread.replies.sentences.iter().enumerate() {
            let words = rows.start + 1..rows.end;
            if self.predicted[words.clone()].iter().all(|&token| token == NONE) {
                continue;
            }
            let mut tokens = Vec::new();
            for row in words.clone() {
                let (input_id, predicted) =
                    (self.inputs[row], Some(self.predicted[row]).filter(|&id| id != NONE));
                let accepted = self.accepted[row] != 0;
                let changed = accepted && input_id != gold[row];
                let new = changed && !gold[words.clone()].contains(&input_id);
                counters.accepted += u64::from(accepted);
                counters.changed += u64::from(changed);
                counters.new += u64::from(new);
                tokens.extend(unread.contexts.as_ref().map(|_| TracedToken {
                    gold: vocabulary.piece(gold[row]).into(),
                    predicted: predicted.map_or("", |id| vocabulary.piece(id)).into(),
                    input_id,
                    similarity: self.similarity.as_ref().map(|similarity| similarity[row]),
                    accepted,
                    changed,
                    new,
                }));
            }
            let context =
                unread.contexts.as_ref().map(|contexts| vocabulary.decode(&contexts[reply]));
            sentences.extend(context.map(|context| TracedSentence { context, tokens }));
        }
        sentences
    }
}
