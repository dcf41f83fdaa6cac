//! The two passes of a training step on one reply, with no update.

use std::ops::Range;

use adapbridge_lab::{
    event::Levels,
    metrics::question::{self, Coin, Inspection, NextToken, Origin, Word},
    schedule::Time,
};
use adapbridge_shaders::{
    Allowed, Choice, Pick, Targets, cross_entropy, rank,
    token::{self, END, Ids, NONE},
};
use burn::tensor::Tensor;

use crate::{
    Model, ModelError, Trainer,
    batch::Batch,
    sampler::{Explanation, Method, Mix, Probe},
    transformer::{Memory, Pass},
};

/// The number of likeliest tokens that are listed at each position.
const LIKELIEST: usize = 6;

/// What a sampler did at each row of a batch.
struct Decisions {
    /// The sampler's candidate, or the model's likeliest word where it had none.
    predicted: Vec<u32>,
    origins: Vec<Option<Origin>>,
    accepted: Vec<bool>,
    /// Whether the candidate went through the similarity mask.
    masked: Vec<bool>,
}

impl Decisions {
    /// Reads a sampler's result from the device, and finds each candidate in its explanation.
    async fn read(
        batch: &Batch<'_>,
        probe: &Probe<'_>,
        mix: &Mix,
        explanation: &Explanation,
    ) -> Result<Self, ModelError> {
        let rows = batch.rows();
        let (mut candidates, mut accepted) = (vec![NONE; rows], vec![false; rows]);
        if let Some(trace) = mix.trace.clone() {
            candidates = token::read_ids(trace.predicted).await?;
            accepted = token::read_ids(trace.accepted).await?.iter().map(|&it| it != 0).collect();
        }
        // The inputs are what the decoder reads, even where a sampler's trace omits them.
        for (row, input) in token::read_ids(mix.inputs.clone()).await?.into_iter().enumerate() {
            if input != batch.replies.tokens[row] {
                (candidates[row], accepted[row]) = (input, true);
            }
        }

        let holds_candidate = async |ids: &Ids| -> Result<Vec<bool>, ModelError> {
            let ids = token::read_ids(ids.clone()).await?;
            Ok(ids.iter().zip(&candidates).map(|(&id, &it)| id == it && id != NONE).collect())
        };
        let mut origins: Vec<_> =
            candidates.iter().map(|&id| (id != NONE).then_some(Origin::Unstated)).collect();
        for (ids, origin) in &explanation.candidates {
            let rows = origins.iter_mut().zip(holds_candidate(ids).await?);
            rows.filter(|(_, holds)| *holds).for_each(|(row, _)| *row = Some(*origin));
        }
        let masked = match &explanation.masked {
            Some(ids) => holds_candidate(ids).await?,
            None => vec![false; rows],
        };

        let likeliest = token::read_ids(probe.predict(&vec![true; rows], 0.0)).await?;
        let or_likeliest = |(id, likeliest)| if id == NONE { likeliest } else { id };
        let predicted = candidates.into_iter().zip(likeliest).map(or_likeliest).collect();
        Ok(Self { predicted, origins, accepted, masked })
    }
}

impl Trainer {
    /// Describes reply number `reply` of `batch`, whose contexts are encoded in `memory`. With no
    /// `method` the step is teacher forcing.
    pub(super) async fn inspect_reply(
        &self,
        batch: &Batch<'_>,
        reply: usize,
        memory: &Memory,
        method: Option<(&Method, Time)>,
    ) -> Result<Inspection, ModelError> {
        let model = self.model();
        let probe = Probe::new(&model.transformer, batch, memory, &self.dataset.frequencies);
        probe.begin_explanation(reply);
        if method.is_none() {
            probe.explain(|it| it.coin = Coin::None);
        }
        let levels = method.map(|(method, time)| method.sampler.levels(time)).unwrap_or_default();
        let mix = self.mix(batch, &probe, method).await?;
        let learned_from = match self.loss(batch, &mix, &probe, method).await {
            Err(error @ (ModelError::NoTruth | ModelError::NotOfTheGrammar)) => {
                probe.explain(|it| it.notes.push(format!("The objective is not shown: {error}.")));
                Vec::new()
            }
            loss => model.describe_loss(loss?, memory).await?,
        };
        let passes = model.two_passes(batch, reply, memory, &probe, &mix).await?;
        Ok(Inspection { levels, learned_from, ..passes })
    }
}

impl Model {
    async fn two_passes(
        &self,
        batch: &Batch<'_>,
        reply: usize,
        memory: &Memory,
        probe: &Probe<'_>,
        mix: &Mix,
    ) -> Result<Inspection, ModelError> {
        let explanation = probe.end_explanation();
        let decisions = Decisions::read(batch, probe, mix, &explanation).await?;
        let (similarity_test, similarities) =
            self.similarities(batch, probe, &decisions.predicted, &explanation).await?;

        let memory = memory.detached();
        let decode = |inputs: &Ids| {
            let Batch { replies, context_of, .. } = batch;
            self.transformer.decode(inputs.clone(), replies, context_of, &memory, Pass::default())
        };
        let (on_gold, on_fed) = (decode(&batch.gold), decode(&mix.inputs));
        // The candidate for a row's input is predicted at the row before it.
        let shifted = [&decisions.predicted[1..], &[NONE]].concat();
        let shifted = token::ids(&shifted, self.transformer.device());
        let logs = self.logs_of(shifted, &on_gold).await?;

        let (example, rows) = (&batch.examples[reply], batch.replies.sentences[reply].clone());
        let words = (rows.start + 1..rows.end).zip(similarities).map(|(row, similarity)| Word {
            gold: self.token_text(batch.replies.tokens[row]),
            predicted: self.token_text(decisions.predicted[row]),
            origin: decisions.origins[row],
            probability: logs[row - 1].exp(),
            accepted: decisions.accepted[row],
            compared: decisions.masked[row].then_some(similarity.in_scope),
            cosines: similarity.cosines,
            best: similarity.best,
            identical: similarity.identical,
            passes: similarity.passes,
        });
        let mut notes = explanation.notes;
        notes.extend(notes_on_loss(batch, mix, rows.clone()).await?);
        Ok(Inspection {
            step: 0,
            context: self.vocabulary.decode(&example.dialogue.context),
            reply: self.vocabulary.decode(example.words()),
            place: None,
            levels: Levels::default(),
            learned_from: Vec::new(),
            coin: explanation.coin,
            similarity_test,
            notes,
            words: words.collect(),
            on_gold: self.next_tokens(batch, &on_gold, rows.clone()).await?,
            on_fed: self.next_tokens(batch, &on_fed, rows).await?,
        })
    }

    /// The log-probability of one token for each row of the decoder's output `hidden`.
    async fn logs_of(&self, tokens: Ids, hidden: &Tensor<2>) -> Result<Vec<f32>, ModelError> {
        let [rows] = tokens.dims();
        let weights = token::floats(vec![1.0; rows], [rows], self.transformer.device());
        let targets = Targets::labels(tokens, weights, 0.0);
        let losses = cross_entropy(hidden, &self.transformer.output, &targets);
        Ok(token::read_floats(losses).await?.into_iter().map(|loss| -loss).collect())
    }

    /// The distribution over the next token at each of `rows` of the decoder's output `hidden`.
    async fn next_tokens(
        &self,
        batch: &Batch<'_>,
        hidden: &Tensor<2>,
        rows: Range<usize>,
    ) -> Result<Vec<NextToken>, ModelError> {
        let labels = self.logs_of(batch.labels.clone(), hidden).await?;
        let pick = |(slot, row)| Pick { row, slot, key: 0, allowed: Allowed::WordsAndEnd };
        let picks: Vec<Pick> = rows.clone().enumerate().map(pick).collect();
        let chosen =
            rank(hidden, &self.transformer.output, &Choice::greedy(&picks), LIKELIEST).await?;
        let next_token = |(chosen, &log_probability): (&[(u32, f32)], &f32)| {
            let found = chosen.iter().filter(|&&(id, _)| id != NONE);
            let likeliest = found.map(|&(id, score)| (self.token_text(id), score.exp())).collect();
            NextToken { likeliest, label: log_probability.exp(), log_probability }
        };
        Ok(chosen.chunks(LIKELIEST).zip(&labels[rows]).map(next_token).collect())
    }

    pub(super) fn token_text(&self, id: u32) -> String {
        if id == END { question::END } else { self.vocabulary.piece(id) }.into()
    }
}

/// Says so if a sampler changed the labels or the loss weights of `rows`, which no figure shows.
async fn notes_on_loss(
    batch: &Batch<'_>,
    mix: &Mix,
    rows: Range<usize>,
) -> Result<Vec<String>, ModelError> {
    let mut notes = Vec::new();
    let gold = token::read_ids(batch.labels.clone()).await?;
    if token::read_ids(mix.labels.clone()).await?[rows.clone()] != gold[rows.clone()] {
        notes.push("The sampler also changes the labels. The gold ones are shown here.".into());
    }
    let weights = &token::read_floats(mix.weights.clone()).await?[rows.clone()];
    if *weights != batch.weights()[rows] {
        let shown: Vec<String> = weights.iter().map(|weight| format!("{weight:.2}")).collect();
        notes.push(format!(
            "`rarity` or the sampler also weights each word's loss, by {} in turn.",
            shown.join(", ")
        ));
    }
    Ok(notes)
}
