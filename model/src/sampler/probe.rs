//! A sampler's handle on the model: no gradient, no dropout, and the batch's contexts encoded once.

use adapbridge_lab::random::Purpose;
use adapbridge_shaders::{
    Choice, Ending, Masked, Pick, Quantity, Scope, choose, similarity_mask,
    token::{self, Ids, NONE},
};
use burn::tensor::{Tensor, activation::log_softmax};

use crate::{
    ModelError,
    batch::{Batch, Packed},
    search::{Hypothesis, Query, Search},
    transformer::{Memory, Pass, Transformer},
};

/// What a sampler may ask of the model, any number of times in a step.
pub struct Probe<'a> {
    model: &'a Transformer,
    batch: &'a Batch<'a>,
    memory: Memory,
    /// As in [`Dataset`](crate::dataset::Dataset).
    pub frequencies: &'a [f32],
}

impl<'a> Probe<'a> {
    /// `memory` is the encoding of the batch's contexts.
    pub fn new(
        model: &'a Transformer,
        batch: &'a Batch<'a>,
        memory: &Memory,
        frequencies: &'a [f32],
    ) -> Self {
        Self { model, batch, memory: memory.detached(), frequencies }
    }

    /// The model's word for each `wanted` input row, given the gold words before it: the argmax of
    /// the logits plus `noise` × Gumbel noise, and never padding, start or end. Other rows hold
    /// [`NONE`], as do start rows. Only as much of each reply is decoded as that needs.
    pub fn predict(&self, wanted: &[bool], noise: f32) -> Ids {
        let (batch, device) = (self.batch, self.model.device());
        let keys = batch.row_keys(Purpose::Noise);
        let (mut prefixes, mut context_of, mut picks) = (Packed::default(), Vec::new(), Vec::new());
        for (rows, &context) in batch.replies.sentences.iter().zip(&batch.context_of) {
            let slots = (rows.start + 1..rows.end).filter(|&row| wanted[row]);
            let Some(last) = slots.clone().next_back() else { continue };
            // The prediction made at one row is the input of the next.
            let row = |slot| prefixes.tokens.len() + (slot - rows.start) - 1;
            picks.extend(slots.map(|slot| Pick {
                row: row(slot),
                slot,
                key: keys[slot],
                ending: Ending::Banned,
            }));
            prefixes.push(batch.replies.tokens[rows.start..last].iter().copied());
            context_of.push(context);
        }
        if picks.is_empty() {
            return token::ids(&vec![NONE; batch.rows()], device);
        }
        let inputs = token::ids(&prefixes.tokens, device);
        let hidden =
            self.model.decode(inputs, &prefixes, &context_of, &self.memory, Pass::default());
        let choice = Choice { picks: &picks, slots: batch.rows(), best: 1, noise, scored: false };
        choose(&hidden, &self.model.embedding, &choice).tokens
    }

    /// `[rows, vocabulary]`: the log-probabilities of each row's label, given any `inputs`.
    pub fn log_probabilities(&self, inputs: Ids) -> Tensor<2> {
        let Batch { replies, context_of, .. } = self.batch;
        let hidden = self.model.decode(inputs, replies, context_of, &self.memory, Pass::default());
        log_softmax(hidden.matmul(self.embedding().transpose()), 1)
    }

    /// The number of tokens, special ones included.
    pub fn vocabulary(&self) -> usize {
        self.model.embedding.shape[0]
    }

    /// `[vocabulary, width]`. Do not keep it past the step.
    pub fn embedding(&self) -> Tensor<2> {
        self.model.embedding.tensor(Quantity::Value)
    }

    /// Searches from the start token. A query's context is an index into the batch's contexts.
    pub async fn search(
        &self,
        search: Search,
        queries: &[Query],
    ) -> Result<Vec<Vec<Hypothesis>>, ModelError> {
        search.run(self.model, &self.memory, queries).await
    }

    /// Keeps the predictions that are close enough to a gold word in `scope`.
    pub fn similarity_mask(&self, predicted: &Ids, scope: Scope, threshold: f32) -> Masked {
        let references = self.batch.references(scope == Scope::AllReferences);
        similarity_mask(
            &self.model.embedding,
            &self.batch.gold,
            predicted,
            &references,
            scope,
            threshold,
        )
    }
}
