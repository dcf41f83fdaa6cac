//! Losses and sampler counts. They stay on the device for several steps and are then read at once,
//! so that a step never waits for the GPU.

use adapbridge_lab::event::{Event, Levels, Progress, Rates, TracedSentence, TracedToken};
use adapbridge_shaders::{device::DeviceError, token::NONE};
use burn::tensor::{Tensor, TensorData, Transaction};
use serde::{Deserialize, Serialize};

use crate::{
    ModelError,
    batch::{Batch, Packed},
    sampler::Mix,
    vocabulary::Vocabulary,
};

/// A run's totals, which its resume state keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub step: u64,
    /// In training steps alone.
    pub seconds: f64,
    /// Target tokens, and those of them that are words and not end tokens.
    pub tokens: u64,
    pub words: u64,
    pub accepted: u64,
    pub changed: u64,
    pub new: u64,
    /// The loss and the tokens since the last progress event.
    pub recent_loss: f64,
    pub recent_tokens: u64,
}

impl Counters {
    pub(crate) fn rates(&self) -> Rates {
        let percent = |count: u64| 100.0 * count as f64 / self.words.max(1) as f64;
        Rates {
            accepted: percent(self.accepted),
            changed: percent(self.changed),
            new: percent(self.new),
        }
    }

    pub(super) fn progress(&mut self, steps: u64, levels: Levels) -> Progress {
        let loss =
            std::mem::take(&mut self.recent_loss) / std::mem::take(&mut self.recent_tokens) as f64;
        Progress {
            step: self.step,
            steps,
            loss,
            tokens: self.tokens,
            rates: self.rates(),
            levels,
            skipped: 0,
        }
    }
}

/// A batch whose results have not been read yet.
struct Unread {
    step: u64,
    losses: Tensor<1>,
    mix: Mix,
    replies: Packed,
    /// Each reply's context, if the step is traced.
    contexts: Option<Vec<Vec<u32>>>,
}

pub struct Tally {
    pub counters: Counters,
    unread: Vec<Unread>,
}

impl Tally {
    pub fn new(counters: Counters) -> Self {
        Self { counters, unread: Vec::new() }
    }

    pub fn note(&mut self, batch: &Batch, losses: Tensor<1>, mix: Mix, traced: bool) {
        let contexts =
            traced.then(|| batch.examples.iter().map(|it| it.dialogue.context.clone()).collect());
        self.unread.push(Unread {
            step: self.counters.step + 1,
            losses,
            mix,
            replies: batch.replies.clone(),
            contexts,
        });
    }

    pub fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Brings the counters up to date, and returns the trace of a traced step that mixed anything.
    pub async fn read(&mut self, vocabulary: &Vocabulary) -> Result<Vec<Event>, ModelError> {
        let mut transaction = Transaction::default();
        for Unread { losses, mix, .. } in &self.unread {
            transaction = transaction.register(losses.clone());
            if let Some(trace) = mix.trace.clone() {
                transaction = transaction
                    .register(mix.inputs.clone())
                    .register(trace.predicted)
                    .register(trace.accepted);
                transaction = trace.similarity.into_iter().fold(transaction, Transaction::register);
            }
        }
        let mut results = transaction.execute_async().await.map_err(DeviceError::from)?.into_iter();
        let mut next = || results.next().expect("a result for each registered tensor");

        let mut sentences = Vec::new();
        for unread in std::mem::take(&mut self.unread) {
            let loss: f64 = next().iter::<f32>().map(f64::from).sum();
            if !loss.is_finite() {
                return Err(ModelError::Diverged { step: unread.step });
            }
            let (tokens, counters) = (unread.replies.tokens.len() as u64, &mut self.counters);
            counters.recent_loss += loss;
            counters.recent_tokens += tokens;
            counters.tokens += tokens;
            counters.words += tokens - unread.replies.sentences.len() as u64;
            if let Some(trace) = &unread.mix.trace {
                let ids = |data: TensorData| data.iter::<i32>().map(|id| id as u32).collect();
                let (inputs, predicted, accepted) = (ids(next()), ids(next()), ids(next()));
                let similarity = trace.similarity.as_ref().map(|_| next().iter::<f32>().collect());
                let rows = Rows { inputs, predicted, accepted, similarity };
                sentences.extend(rows.count(&unread, counters, vocabulary));
            }
        }
        let step = self.counters.step;
        Ok(if sentences.is_empty() { Vec::new() } else { vec![Event::Trace { step, sentences }] })
    }
}

/// A sampler's trace, on the host.
struct Rows {
    inputs: Vec<u32>,
    predicted: Vec<u32>,
    accepted: Vec<u32>,
    similarity: Option<Vec<f32>>,
}

impl Rows {
    /// Adds to the counters. In a traced step it also describes each reply that has a prediction.
    fn count(
        &self,
        unread: &Unread,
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
