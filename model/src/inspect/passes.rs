//! One pair's two passes, as a training step makes them, with no update.

use std::ops::Range;

use adapbridge_lab::{
    event::Levels,
    experiment::SamplerChoice,
    metrics::question::{self, Coin, Forecast, Inspection, Word},
    random::{Key, Purpose},
    schedule::Time,
};
use adapbridge_shaders::{
    Choice, Ending, Pick, Scope, Targets, choose, cross_entropy,
    token::{self, END, Ids, NONE},
};

use crate::{
    Model, ModelError,
    batch::Batch,
    sampler::{AnySampler, Mix, Probe},
    transformer::{Memory, Pass},
};

/// The next words that a forecast lists.
const LIKELIEST: usize = 6;

/// The sampler to apply, and when. With no time it is teacher forcing.
pub struct Mixing<'a> {
    pub sampler: &'a dyn AnySampler,
    pub choice: &'a SamplerChoice,
    pub time: Option<Time>,
}

impl Model {
    /// Describes `batch`'s reply number `reply`, whose contexts are encoded in `memory`.
    pub(super) async fn inspect(
        &self,
        batch: &Batch<'_>,
        reply: usize,
        memory: &Memory,
        Mixing { sampler, choice, time }: Mixing<'_>,
        frequencies: &[f32],
    ) -> Result<Inspection, ModelError> {
        let probe = Probe::new(&self.transformer, batch, memory, frequencies);
        let (levels, mix) = match time {
            Some(time) => (sampler.levels(time), sampler.mix(batch, time, &probe).await?),
            None => (Levels::default(), Mix::gold(batch)),
        };
        let mut predicted = token::read_ids(probe.predict(&vec![true; batch.rows()], 0.0)).await?;
        let mut accepted = vec![0; batch.rows()];
        if let Some(trace) = mix.trace {
            let own = predicted.iter_mut().zip(token::read_ids(trace.predicted).await?);
            own.filter(|&(_, id)| id != NONE).for_each(|(likeliest, id)| *likeliest = id);
            accepted = token::read_ids(trace.accepted).await?;
        }

        let scope = choice.settings.get("scope").and_then(|scope| scope.clone().try_into().ok());
        let masked = probe.similarity_mask(
            &token::ids(&predicted, self.transformer.device()),
            scope.unwrap_or(Scope::Reference),
            levels.beta.unwrap_or(1.0) as f32,
        );
        let best = token::read_floats(masked.similarity).await?;
        let passes = token::read_ids(masked.accepted).await?;

        let (example, rows) = (&batch.examples[reply], batch.replies.sentences[reply].clone());
        let inputs = rows.start + 1..rows.end;
        let cosines = self.cosines(&predicted[inputs.clone()], example.words()).await?;
        let words = inputs.zip(cosines).map(|(row, cosines)| Word {
            gold: self.written(batch.replies.tokens[row]),
            predicted: self.written(predicted[row]),
            accepted: accepted[row] != 0,
            cosines,
            best: best[row],
            passes: passes[row] != 0,
        });
        let memory = memory.detached();
        Ok(Inspection {
            step: 0,
            context: self.vocabulary.decode(&example.dialogue.context),
            reply: self.vocabulary.decode(example.words()),
            place: None,
            levels,
            coin: match levels {
                Levels { beta: Some(_), .. } => {
                    Coin::Sentence(batch.key(Purpose::Coin, reply).uniform())
                }
                Levels { alpha: 0.0, .. } => Coin::None,
                _ => Coin::EachWord,
            },
            words: words.collect(),
            on_gold: self.forecasts(batch, batch.gold.clone(), &memory, rows.clone()).await?,
            on_fed: self.forecasts(batch, mix.inputs, &memory, rows).await?,
        })
    }

    /// What the decoder expects in each of `rows`, given `inputs`.
    async fn forecasts(
        &self,
        batch: &Batch<'_>,
        inputs: Ids,
        memory: &Memory,
        rows: Range<usize>,
    ) -> Result<Vec<Forecast>, ModelError> {
        let (model, device) = (&self.transformer, self.transformer.device());
        let hidden =
            model.decode(inputs, &batch.replies, &batch.context_of, memory, Pass::default());
        let weights = token::floats(vec![1.0; batch.rows()], [batch.rows()], device);
        let targets = Targets { labels: batch.labels.clone(), weights, smoothing: 0.0 };
        let losses = token::read_floats(cross_entropy(&hidden, &model.embedding, &targets)).await?;

        let pick = |(slot, row)| Pick { row, slot, key: Key::default(), ending: Ending::Allowed };
        let picks: Vec<Pick> = rows.clone().enumerate().map(pick).collect();
        let choice =
            Choice { picks: &picks, slots: picks.len(), best: LIKELIEST, noise: 0.0, scored: true };
        let chosen = choose(&hidden, &model.embedding, &choice);
        let tokens = token::read_ids(chosen.tokens).await?;
        let scores = token::read_floats(chosen.scores).await?;

        let chosen: Vec<(u32, f32)> = tokens.into_iter().zip(scores).collect();
        let forecast = |(chosen, loss): (&[(u32, f32)], &f32)| {
            let found = chosen.iter().filter(|&&(id, _)| id != NONE);
            let likeliest = found.map(|&(id, score)| (self.written(id), score.exp())).collect();
            Forecast { likeliest, label: (-loss).exp() }
        };
        Ok(chosen.chunks(LIKELIEST).zip(&losses[rows]).map(forecast).collect())
    }

    pub(super) fn written(&self, id: u32) -> String {
        if id == END { question::END } else { self.vocabulary.piece(id) }.into()
    }
}
