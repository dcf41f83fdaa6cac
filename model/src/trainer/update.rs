//! The training step: from a batch of pairs to new weights.

use adapbridge_lab::{random::Purpose, schedule::Time};
use adapbridge_shaders::{
    Adam, Precision, adam, backpropagate,
    token::{self, Ids},
};

use super::Trainer;
use crate::{
    ModelError,
    batch::{Batch, Unit},
    checkpoint::Rewards,
    objective::{Earned, Loss, Step, weigh_by_rarity},
    sampler::{Method, Mix, Probe},
    transformer::{DECODER, ENCODER},
};

impl Trainer {
    /// Makes one update, which is teacher-forced if there is no `time`. Returns a flag on the
    /// device that is 1 if the gradient was not finite, in which case no weight has changed, and the
    /// run's rewards with this update's added.
    async fn try_update(
        &mut self,
        time: Option<Time>,
        precision: Precision,
        loss_scale: f64,
    ) -> Result<(Ids, Option<Rewards>), ModelError> {
        let (step, most_rows) = (self.step_count(), self.most_rows().await);
        let (experiment, model) = (&self.model.experiment, &self.model.transformer);
        let has_objective = time.is_some() && self.method.objective.is_some();
        let mut earned = [0.0; 3];

        // 1. Take the update's pairs. The loss is a mean over all their tokens, so the gradients
        //    of several passes, or of several processes, only need adding.
        let units = self.plan.update(&self.dataset.train, step);
        let scale = loss_scale as f32 / units.iter().map(Unit::tokens).sum::<usize>() as f32;
        for units in self.passes(units, most_rows, has_objective) {
            let batch = Batch::new(&units, experiment.seed, step, model.device());

            // 2. Encode each context once.
            let pass = model.learning(&batch.context_row_keys(Purpose::Dropout), ENCODER);
            let memory = model.encode(&batch.contexts, pass.with_precision(precision));

            // 3. The sampler chooses what the decoder reads, and the objective what the loss is.
            //    Both may ask the model for predictions, which take no gradient.
            let probe = Probe::new(model, &batch, &memory, &self.dataset.frequencies);
            let mix = self.mix(&batch, &probe, time.map(|time| (&self.method, time))).await?;
            let Loss { rows, context_of, inputs, dropout_keys, targets, replies } =
                self.loss(&batch, &mix, &probe, time.map(|time| (&self.method, time))).await?;
            for Earned { reward, advantage } in replies.iter().filter_map(|reply| reply.earned) {
                earned = [earned[0] + 1.0, earned[1] + reward, earned[2] + advantage * advantage];
            }

            // 4. Decode, and add the loss's gradient to that of the earlier passes.
            let pass = model.learning(&dropout_keys, DECODER).with_precision(precision);
            let hidden = model.decode(inputs, &rows, &context_of, &memory, pass);
            // The backward pass can then free each layer's keys and values as it goes.
            drop((probe, memory));
            let (losses, _) = backpropagate(hidden, &model.output, &targets, scale, precision);
            self.tally.add_batch(&batch, (losses, &replies), mix, self.traces(step + 1));
        }

        // 5. Add the other processes' gradients, so that all of them make the same update.
        if let Some(ranks) = self.ranks() {
            model.parameters.change_gradient(|gradient| ranks.sum(gradient)).await?;
            if has_objective {
                ranks.total(&mut earned);
            }
        }

        // 6. Clip the gradient, and let Adam move the weights.
        let training = &experiment.training;
        let settings = Adam {
            update: step + 1,
            rate: training.rate(step, self.plan.steps),
            beta1: training.adam_beta1,
            beta2: training.adam_beta2,
            epsilon: training.adam_epsilon,
            clip: training.clip,
            loss_scale,
        };
        Ok((adam(&model.parameters, &settings), Rewards::add(self.tally.counters.rewards, earned)))
    }

    /// What the decoder reads and how much each gold label counts. With no `method` that is teacher
    /// forcing.
    pub(crate) async fn mix(
        &self,
        batch: &Batch<'_>,
        model: &Probe<'_>,
        method: Option<(&Method, Time)>,
    ) -> Result<Mix, ModelError> {
        let Some((method, time)) = method else { return Ok(Mix::gold(batch)) };
        let mix = method.sampler.mix(batch, time, model).await?;
        Ok(weigh_by_rarity(mix, batch, model.frequencies, self.model.experiment.training.rarity))
    }

    /// The loss of the method's objective, or else the usual one.
    pub(crate) async fn loss(
        &self,
        batch: &Batch<'_>,
        mix: &Mix,
        model: &Probe<'_>,
        method: Option<(&Method, Time)>,
    ) -> Result<Loss, ModelError> {
        let (experiment, dataset, truth) =
            (&self.model.experiment, &*self.dataset, self.truth.as_ref());
        let Some((Method { objective: Some(objective), .. }, time)) = method else {
            return Ok(Loss::usual(batch, mix, experiment.training.label_smoothing));
        };
        let usual_spread = self.tally.counters.rewards.map(Rewards::usual_spread);
        objective
            .loss(&Step { batch, mix, time, model, experiment, dataset, truth, usual_spread })
            .await
    }

    /// Makes one update at the experiment's precision.
    ///
    /// Under mixed precision an update that overflows is made again at half the loss scale, so no
    /// batch is lost. One that fails even at a scale of 1 is skipped, and leaves the scale as it was.
    pub(super) async fn update(&mut self, time: Option<Time>) -> Result<(), ModelError> {
        let precision = self.model.precision();
        let mixed = precision == Precision::F16;
        let mut scale = mixed.then(|| self.tally.counters.loss_scale.unwrap_or_default());
        loop {
            let factor = scale.map_or(1.0, |scale| scale.factor());
            let (skipped, rewards) = self.try_update(time, precision, factor).await?;
            if let Some(tried) = scale {
                if token::read_ids(skipped.clone()).await? == [0] {
                    self.tally.counters.loss_scale = Some(tried.after_success());
                } else if let lower @ Some(_) = tried.halved() {
                    self.tally.forget_update();
                    scale = lower;
                    continue;
                }
            }
            self.tally.counters.rewards = rewards;
            self.tally.end_update(skipped);
            return Ok(());
        }
    }
}
