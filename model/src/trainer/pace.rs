//! How long a run will take, from a little work that is thrown away.

use std::{ops::Range, rc::Rc, sync::Arc};

use adapbridge_lab::experiment::Experiment;
use burn::tensor::Device;

use super::Trainer;
use crate::{
    ModelError, Truth,
    dataset::{Dataset, Encoded},
    evaluation::further_contexts,
    plan::Plan,
    sampler::Registry,
};

/// A larger update is timed at this many target tokens.
const TIMED_TOKENS: usize = 1024;
/// The first updates compile shaders, or wait for a browser to optimise the kernels. So each kind
/// is timed at least twice, and up to this often while that takes under a second.
const ROUNDS: usize = 6;
/// A split is timed on one context in this many, and on no fewer than this many.
const SAMPLED: usize = 50;

/// Seconds for each part of a run.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    /// An update under teacher forcing.
    pub plain: f64,
    /// An update half-way through the sampler's part of the run.
    pub mixing: f64,
    pub validation: f64,
    /// The test set, at the end.
    pub scoring: f64,
}

impl Costs {
    /// Seconds for the updates `part` of a run of `steps`, with their validations, and with the
    /// final scoring if they end the run.
    pub fn of(&self, experiment: &Experiment, steps: u64, part: Range<u64>) -> f64 {
        let updates = part.end.saturating_sub(part.start) as f64;
        let window = experiment.clock.window(steps);
        let mixed = part.end.min(window.end).saturating_sub(part.start.max(window.start)) as f64;
        let validated = |step| experiment.training.validations_by(step, steps);
        let validations = validated(part.end).saturating_sub(validated(part.start)) as f64;
        self.plain * (updates - mixed)
            + self.mixing * mixed
            + self.validation * validations
            + self.scoring * f64::from(!part.is_empty() && part.end == steps)
    }
}

/// Evenly spaced contexts, and how many each stands for.
fn sample(split: &[Encoded]) -> (Vec<Encoded>, f64) {
    let stride = (split.len() / SAMPLED).clamp(1, SAMPLED);
    (split.iter().step_by(stride).cloned().collect(), stride as f64)
}

impl Trainer {
    /// The updates in a whole run.
    pub fn length(experiment: &Experiment, dataset: &Dataset) -> u64 {
        Plan::new(&dataset.train, experiment).steps
    }

    /// Times a few updates, and a sample of the validation and the test set.
    pub async fn rehearse(
        experiment: &Experiment,
        dataset: Arc<Dataset>,
        (registry, truth): (&Registry, Option<Rc<Truth>>),
        device: &Device,
        now: fn() -> f64,
    ) -> Result<Costs, ModelError> {
        let mut light = experiment.clone();
        let training = &mut light.training;
        let tokens = training.batch_tokens * training.accumulation;
        (training.batch_tokens, training.accumulation) = (tokens.min(TIMED_TOKENS), 1);
        // A rate that diverges is for the run itself to report.
        (training.learning_rate, training.trace_every) = (training.learning_rate.min(1e-3), 0);
        let larger = tokens as f64 / training.batch_tokens as f64;
        let mut trainer = Self::empty(&light, dataset.clone(), registry, device, now)?;
        truth.map_or(Ok(()), |truth| trainer.learn_from(truth))?;
        // An untrained model never ends a reply, and a trained one does about where references do.
        let (test, test_weight) = sample(&dataset.test.encoded);
        let lengths: Vec<usize> = test.iter().flat_map(|it| &it.replies).map(Vec::len).collect();
        let usual = lengths.iter().sum::<usize>().div_ceil(lengths.len().max(1));
        trainer.model.experiment.data.max_length = usual.clamp(1, experiment.data.max_length);

        let (clock, steps, began) = (experiment.clock, trainer.steps(), now());
        trainer.model.transformer.initialise(experiment.seed);
        let window = clock.window(steps);
        let middle = clock.time(window.start.midpoint(window.end), steps);
        let [mut plain, mut mixing] = [f64::INFINITY; 2];
        for _ in (0..ROUNDS).take_while(|&round| round < 2 || now() - began < 1.0) {
            for (least, time) in [(&mut plain, None), (&mut mixing, middle)] {
                let started = now();
                trainer.update(time).await?;
                trainer.tally.read(&trainer.model.vocabulary, None).await?;
                *least = least.min(larger * (now() - started));
            }
        }

        let (model, (valid, weight)) = (&trainer.model, sample(&dataset.valid.encoded));
        let started = now();
        model.perplexity(&valid).await?;
        let validation = weight * (now() - started);

        let contexts: Vec<_> = test.iter().map(|it| it.context.clone()).collect();
        model.generate(&contexts[..contexts.len().min(1)], 1, 0).await?;
        let started = now();
        model.perplexity(&test).await?;
        model.generate(&contexts, 1, 0).await?;
        let scoring = (now() - started)
            * (test_weight
                + further_contexts(dataset.test.encoded.len()) as f64 / test.len() as f64);
        Ok(Costs { plain, mixing, validation, scoring })
    }
}
