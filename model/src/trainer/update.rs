//! One update: its passes, the sum over ranks, and the optimiser.

use adapbridge_lab::{experiment::Precision, random::Purpose, schedule::Time};
use adapbridge_shaders::{
    Adam, Targets, adam, backpropagate,
    token::{self, Ids},
};

use super::{Trainer, passes, ranks};
use crate::{
    Model, ModelError,
    batch::{Batch, Unit},
    plan::cut_evenly,
    sampler::{Mix, Probe},
};

impl Trainer {
    /// With no `time` the update is teacher-forced.
    ///
    /// Under mixed precision an update that overflows is made again at half the loss scale, so no
    /// batch is lost. One that fails at a scale of 1 is skipped, and the scale was not to blame.
    pub(super) async fn update(&mut self, time: Option<Time>) -> Result<(), ModelError> {
        let mixed = self.model.experiment.training.precision == Precision::Mixed;
        let mut scale = mixed.then(|| self.tally.counters.loss_scale.unwrap_or_default());
        loop {
            self.model.transformer.parameters.multiply_in_half(mixed);
            let skipped = self.try_update(time, scale.map_or(1.0, |it| it.factor())).await;
            self.model.transformer.parameters.multiply_in_half(false);
            let skipped = skipped?;
            if let Some(tried) = scale {
                if token::read_ids(skipped.clone()).await? == [0] {
                    self.tally.counters.loss_scale = Some(tried.after_success());
                } else if let lower @ Some(_) = tried.halved() {
                    self.tally.forget_update();
                    scale = lower;
                    continue;
                }
            }
            self.tally.end_update(skipped);
            return Ok(());
        }
    }

    /// Returns whether Adam skipped it. Every rank has the same gradient by then, so they agree.
    async fn try_update(&mut self, time: Option<Time>, loss_scale: f64) -> Result<Ids, ModelError> {
        let (step, dataset) = (self.step_count(), self.dataset.clone());
        let mut units = self.plan.update(&dataset.train, step);
        // Over the whole update's tokens, so that the shares' gradients only need adding.
        let scale = loss_scale as f32 / units.iter().map(Unit::tokens).sum::<usize>() as f32;
        let mut batches = self.model.experiment.training.accumulation;
        if let Some(ranks) = self.ranks() {
            units = ranks::share(units, &self.model.transformer, ranks);
            batches = batches.div_ceil(ranks.count());
        }
        let most = self.most_rows().await;
        for batch in cut_evenly(&units.iter().map(Unit::tokens).collect::<Vec<_>>(), batches) {
            for pass in passes::cut(&units[batch], most) {
                self.learn(&pass, time, scale).await?;
            }
        }
        let (training, parameters) =
            (&self.model.experiment.training, &self.model.transformer.parameters);
        if let Some(ranks) = self.ranks() {
            parameters.change_gradient(|gradient| ranks.sum(gradient)).await?;
        }
        let settings = Adam {
            update: step + 1,
            rate: training.rate(step, self.plan.steps),
            beta1: training.adam_beta1,
            beta2: training.adam_beta2,
            epsilon: training.adam_epsilon,
            clip: training.clip,
            loss_scale,
        };
        Ok(adam(parameters, &settings))
    }

    /// About the most rows in one pass through the model. A larger batch is cut into several, with
    /// the same update. On a GPU the first call finds out how much memory is free.
    pub async fn most_rows(&mut self) -> usize {
        match self.most_rows {
            Some(most) => most,
            None => {
                let most = passes::most_rows(&self.model.experiment, &self.model.transformer).await;
                *self.most_rows.insert(most)
            }
        }
    }

    /// Overrules [`Self::most_rows`].
    pub fn limit_rows(&mut self, most: usize) {
        self.most_rows = Some(most.max(1));
    }

    /// Adds one batch's gradient: encode once, let the sampler mix the inputs, then decode them.
    async fn learn(
        &mut self,
        units: &[Unit<'_>],
        time: Option<Time>,
        scale: f32,
    ) -> Result<(), ModelError> {
        let (Model { experiment, transformer: model, .. }, step) = (&self.model, self.step_count());
        let batch = Batch::new(units, experiment.seed, step, model.device());
        let memory = model
            .encode(&batch.contexts, model.learning(&batch.context_row_keys(Purpose::Dropout), 0));
        let mix = match time {
            Some(time) => {
                let probe = Probe::new(model, &batch, &memory, &self.dataset.frequencies);
                self.sampler.mix(&batch, time, &probe).await?
            }
            None => Mix::gold(&batch),
        };
        let pass = model.learning(&batch.row_keys(Purpose::Dropout), 1);
        let hidden =
            model.decode(mix.inputs.clone(), &batch.replies, &batch.context_of, &memory, pass);
        drop(memory);

        let smoothing = experiment.training.label_smoothing as f32;
        let targets =
            Targets { labels: mix.labels.clone(), weights: mix.weights.clone(), smoothing };
        let (losses, _) = backpropagate(hidden, &model.embedding, &targets, scale);
        self.tally.note(&batch, losses, mix, self.traces(step + 1));
        Ok(())
    }
}
