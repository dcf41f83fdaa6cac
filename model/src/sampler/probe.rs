//! A method's handle on the model: no gradient, no dropout, and the batch's contexts encoded once.

use std::cell::RefCell;

use adapbridge_lab::{metrics::question::Origin, random::Purpose};
use adapbridge_shaders::{
    Allowed, Choice, Masked, Pick, Quantity, References, Scope, Sentence, Targets, choose,
    cross_entropy, similarity_mask,
    token::{self, Ids, NONE},
};
use burn::tensor::{Tensor, activation::log_softmax};

use super::{Mix, explanation::Explanation};
use crate::{
    ModelError,
    batch::{Batch, Packed},
    search::{Hypothesis, Query, Search},
    transformer::{Memory, Transformer},
};

/// What a sampler or an objective may ask of the model, any number of times in a step.
pub struct Probe<'a> {
    model: &'a Transformer,
    batch: &'a Batch<'a>,
    memory: Memory,
    /// Each token's share of the training labels, as in [`Dataset`](crate::dataset::Dataset).
    pub frequencies: &'a [f32],
    /// The record of the sampler's decisions, which is kept only while a reply is inspected.
    explanation: RefCell<Option<Explanation>>,
}

impl<'a> Probe<'a> {
    /// `memory` is the encoding of the batch's contexts.
    pub fn new(
        model: &'a Transformer,
        batch: &'a Batch<'a>,
        memory: &Memory,
        frequencies: &'a [f32],
    ) -> Self {
        Self {
            model,
            batch,
            memory: memory.detached(),
            frequencies,
            explanation: RefCell::default(),
        }
    }

    /// Adds to the account that Inspect gives of this step. In training `write` is never called, so
    /// it costs nothing. It must not use the probe.
    pub fn explain(&self, write: impl FnOnce(&mut Explanation)) {
        if let Some(explanation) = &mut *self.explanation.borrow_mut() {
            write(explanation);
        }
    }

    pub(crate) fn begin_explanation(&self, reply: usize) {
        self.explanation.replace(Some(Explanation { reply, ..Explanation::default() }));
    }

    pub(crate) fn end_explanation(&self) -> Explanation {
        self.explanation.take().unwrap_or_default()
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
                key: keys[slot].0,
                allowed: Allowed::Words,
            }));
            prefixes.push(batch.replies.tokens[rows.start..last].iter().copied());
            context_of.push(context);
        }
        if picks.is_empty() {
            return token::ids(&vec![NONE; batch.rows()], device);
        }
        let inputs = token::ids(&prefixes.tokens, device);
        let pass = self.memory.inference_pass();
        let hidden = self.model.decode(inputs, &prefixes, &context_of, &self.memory, pass);
        let predicted = self.choose(&hidden, &picks, noise);
        let origin =
            if noise > 0.0 { Origin::Sample { temperature: noise } } else { Origin::Argmax };
        self.explain(|it| it.candidates(predicted.clone(), origin));
        predicted
    }

    /// Like [`Self::predict`], given the `inputs` before each row in place of the gold words.
    pub fn predict_after(&self, inputs: Ids, wanted: &[bool], noise: f32) -> Ids {
        let (keys, positions) =
            (self.batch.row_keys(Purpose::Noise), &self.batch.replies.positions);
        let pick =
            |slot: usize| Pick { row: slot - 1, slot, key: keys[slot].0, allowed: Allowed::Words };
        let picks: Vec<Pick> =
            (0..wanted.len()).filter(|&row| wanted[row] && positions[row] > 0).map(pick).collect();
        if picks.is_empty() {
            return token::ids(&vec![NONE; wanted.len()], self.model.device());
        }
        let predicted = self.choose(&self.hidden_states(inputs), &picks, noise);
        self.explain(|it| it.candidates(predicted.clone(), Origin::AfterMixed));
        predicted
    }

    fn choose(&self, hidden: &Tensor<2>, picks: &[Pick], noise: f32) -> Ids {
        let (slots, precision) = (self.batch.rows(), self.memory.precision);
        choose(
            hidden,
            &self.model.output,
            &Choice { slots, noise, precision, ..Choice::greedy(picks) },
        )
    }

    fn hidden_states(&self, inputs: Ids) -> Tensor<2> {
        let Batch { replies, context_of, .. } = self.batch;
        self.model.decode(inputs, replies, context_of, &self.memory, self.memory.inference_pass())
    }

    /// `[rows, vocabulary]`: the log-probabilities of each row's label, given any `inputs`.
    pub fn log_probabilities(&self, inputs: Ids) -> Tensor<2> {
        let output: Tensor<2> = self.model.output.tensor(Quantity::Value);
        log_softmax(self.hidden_states(inputs).matmul(output.transpose()), 1)
    }

    /// The probability of each row's gold label, given the gold words before it.
    pub async fn label_probabilities(&self) -> Result<Vec<f32>, ModelError> {
        let Mix { inputs, labels, weights, .. } = Mix::gold(self.batch);
        let targets = Targets::labels(labels, weights, 0.0);
        let losses = cross_entropy(&self.hidden_states(inputs), &self.model.output, &targets);
        Ok(token::read_floats(losses).await?.into_iter().map(|loss| (-loss).exp()).collect())
    }

    /// For each pair of texts, how well the second covers the first, from 0 to 1. That is the mean,
    /// over the first one's words, of their best cosine in the similarity mask with the second one's.
    pub async fn coverage(&self, pairs: &[(&[u32], &[u32])]) -> Result<Vec<f64>, ModelError> {
        let (mut references, mut rows) = (References::default(), Packed::default());
        for (covered, covering) in pairs {
            let start = references.words.len();
            references.words.extend(*covering);
            // Under this scope the mask takes only a number of rows from `own`.
            let all = start..references.words.len();
            references.sentences.push(Sentence { own: 0..covered.len(), all });
            rows.push([NONE].iter().chain(*covered).copied());
        }
        let ids = || token::ids(&rows.tokens, self.model.device());
        let masked = similarity_mask(
            &self.model.embedding,
            &ids(),
            &ids(),
            &references,
            Scope::AllReferences,
            1.0,
        );
        let cosines = token::read_floats(masked.similarity).await?;
        let mean = |rows: &std::ops::Range<usize>| {
            let sum: f32 = cosines[rows.clone()].iter().map(|cosine| cosine.max(0.0)).sum();
            f64::from(sum) / (rows.len() - 1).max(1) as f64
        };
        Ok(rows.sentences.iter().map(mean).collect())
    }

    /// The number of tokens, special ones included.
    pub fn vocabulary(&self) -> usize {
        self.model.embedding.shape[0]
    }

    /// The embedding table, of shape `[vocabulary, width]`. Do not keep it past the step.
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
        self.explain(|it| {
            (it.mask, it.masked) = (Some((scope, threshold)), Some(predicted.clone()))
        });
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
