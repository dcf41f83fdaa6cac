//! A loss, as replies for the trainer to decode and a target for each of their rows.

use adapbridge_lab::random::{Key, Purpose};
use adapbridge_shaders::{
    Expected, Targets,
    token::{self, Ids},
};
use burn::tensor::Device;

use crate::{
    batch::{Batch, Packed},
    sampler::Mix,
};

/// One reply in a loss. `inputs`, `labels` and `weights` have a value for each of its rows.
#[derive(Clone)]
pub struct Reply {
    /// Its index among the batch's contexts.
    pub context: usize,
    /// The key that its dropout is drawn from.
    pub key: Key,
    /// What the decoder reads, from the start token on.
    pub inputs: Vec<u32>,
    pub labels: Vec<u32>,
    /// What each row's loss is multiplied by.
    pub weights: Vec<f32>,
    /// The share of each label's probability that is spread evenly over the vocabulary.
    pub smoothing: f32,
    /// What its weighted loss is multiplied by in the run's log. 0 leaves it out.
    pub logged: f32,
    /// Who wrote it, as Inspect shows that.
    pub source: &'static str,
    pub earned: Option<Earned>,
}

/// A reply's reward. The trainer logs the rewards' mean, and follows the spread of the advantages.
#[derive(Debug, Clone, Copy)]
pub struct Earned {
    pub reward: f64,
    /// The reward, less what the context's other replies earned on average.
    pub advantage: f64,
}

impl Reply {
    /// Multiplies its loss by `factor`, and leaves what the log shows as it was.
    pub fn scale(&mut self, factor: f64) {
        self.weights.iter_mut().for_each(|weight| *weight *= factor as f32);
        self.logged = if factor == 0.0 { 0.0 } else { self.logged / factor as f32 };
    }
}

/// One batch's loss. The trainer divides its sum by the number of gold tokens in the update.
pub struct Loss {
    /// How the rows are divided into replies.
    pub rows: Packed,
    /// Each reply's index among the batch's contexts.
    pub context_of: Vec<usize>,
    /// The token that the decoder reads in each row.
    pub inputs: Ids,
    /// The key that each row's dropout is drawn from.
    pub dropout_keys: Vec<Key>,
    pub targets: Targets,
    /// The replies in the order of their rows. The usual loss stays on the device, and lists none.
    pub replies: Vec<Reply>,
}

impl Loss {
    /// The usual loss: the negative log-likelihood of the labels, given the sampler's inputs (the
    /// paper's equation 3).
    pub fn usual(batch: &Batch, mix: &Mix, smoothing: f64) -> Self {
        Self {
            rows: batch.replies.clone(),
            context_of: batch.context_of.clone(),
            inputs: mix.inputs.clone(),
            dropout_keys: batch.row_keys(Purpose::Dropout),
            targets: Targets::labels(mix.labels.clone(), mix.weights.clone(), smoothing as f32),
            replies: Vec::new(),
        }
    }

    /// The weighted cross-entropy of `replies`, among which every context of the batch must have one.
    pub fn of(mut replies: Vec<Reply>, device: &Device) -> Self {
        replies.sort_by_key(|reply| reply.context);
        let mut rows = Packed::default();
        let (mut labels, mut weights, mut smoothing) = (Vec::new(), Vec::new(), Vec::new());
        for reply in &replies {
            rows.push(reply.inputs.iter().copied());
            labels.extend(&reply.labels);
            weights.extend(&reply.weights);
            smoothing.resize(labels.len(), reply.smoothing);
        }
        let smoothing = token::floats(smoothing, [labels.len()], device);
        let expected = Expected::Labels { labels: token::ids(&labels, device), smoothing };
        Self {
            context_of: replies.iter().map(|reply| reply.context).collect(),
            inputs: token::ids(&rows.tokens, device),
            dropout_keys: rows.row_keys(|reply| replies[reply].key),
            targets: Targets { expected, weights: token::floats(weights, [labels.len()], device) },
            rows,
            replies,
        }
    }
}
