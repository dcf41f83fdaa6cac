//! Answers about one pair or one prefix. None changes the run.

mod passes;
mod similarity;

use adapbridge_lab::{
    experiment::{ExperimentError, parse_assignment, require},
    metrics::question::{Answer, Inspection, PairChoice, Question, Trial},
    random::Purpose,
    schedule::Time,
};

use crate::{
    Model, ModelError, Trainer,
    batch::{Batch, Unit},
    dataset::Encoded,
    sampler::Registry,
    transformer::Pass,
};
use passes::Mixing;

/// The most tokens of a typed reply. Its matrix has the square of this many cells.
const LONGEST_TYPED: usize = 256;

impl Trainer {
    /// Answers a question about the model as it stands, and changes nothing.
    pub async fn answer(&mut self, question: &Question) -> Result<Answer, ModelError> {
        Ok(match question {
            Question::Reply { context } => Answer::Reply(self.model.reply(context).await?),
            Question::Continue { context, prefixes } => {
                Answer::Continued(self.model.rests(context, prefixes).await?)
            }
            Question::Nearest { token } => Answer::Nearest(self.model.nearest(token).await?),
            Question::Inspect { pair, trial } => {
                Answer::Inspection(Box::new(self.inspect(pair, trial.as_ref()).await?))
            }
        })
    }

    /// Takes a pair through the next update, or through a finished run's last.
    pub async fn inspect(
        &mut self,
        pair: &PairChoice,
        trial: Option<&Trial>,
    ) -> Result<Inspection, ModelError> {
        let (dataset, steps) = (self.dataset.clone(), self.steps());
        let step = self.step_count().min(steps - 1);
        let typed;
        let (unit, reply, place) = match pair {
            PairChoice::Upcoming(number) => {
                let units = self.plan.update(&dataset.train, step);
                let (unit, reply, place) = nth(&units, *number, |unit| unit.replies.len());
                (unit.clone(), reply, Some(place))
            }
            PairChoice::Training(number) => {
                let (dialogue, reply, place) = nth(&dataset.train, *number, |d| d.replies.len());
                (Unit::new(dialogue, vec![reply]), 0, Some(place))
            }
            PairChoice::Typed { context, reply } => {
                typed = self.model.typed_pair(context, reply)?;
                (Unit::new(&typed, vec![0]), 0, None)
            }
        };

        let Model { experiment, transformer, .. } = &self.model;
        let draws = trial.map_or(step, |trial| trial.draw.into());
        let batch = Batch::new(&[unit], experiment.seed, draws, transformer.device());
        let pass = match pair {
            PairChoice::Upcoming(_) => {
                transformer.learning(&batch.context_row_keys(Purpose::Dropout), 0)
            }
            _ => Pass::default(),
        };
        let memory = transformer.encode(&batch.contexts, pass);

        let (tried, choice);
        let mixing = match trial {
            Some(trial) => {
                let registry = Registry::standard();
                let mut chosen = registry.defaults(&trial.sampler)?;
                let settings = trial.settings.iter().map(|setting| parse_assignment(setting));
                chosen.settings.extend(settings.collect::<Result<Vec<_>, ExperimentError>>()?);
                (tried, choice) = (registry.build(&chosen)?, chosen);
                let done = step as f64 / steps as f64;
                let time = Some(Time { done, epoch: experiment.clock.span * done });
                Mixing { sampler: &*tried, choice: &choice, time }
            }
            None => Mixing {
                sampler: &*self.sampler,
                choice: &experiment.sampler,
                time: experiment.clock.time(step, steps),
            },
        };
        let inspection =
            self.model.inspect(&batch, reply, &memory, mixing, &dataset.frequencies).await?;
        Ok(Inspection { step: self.step_count(), place, ..inspection })
    }
}

impl Model {
    fn typed_pair(&self, context: &str, reply: &str) -> Result<Encoded, ModelError> {
        let context = self.read(&[context])?.0.concat();
        let replies = self.vocabulary.encode(&[reply])?;
        require("the reply's tokens", replies[0].len(), 1..=LONGEST_TYPED)?;
        Ok(Encoded { context, replies, first_example: 0 })
    }

    async fn rests(
        &self,
        context: &str,
        prefixes: &[String],
    ) -> Result<Vec<Vec<String>>, ModelError> {
        let context = self.read(&[context])?.0.concat();
        let prefixes = self.read(&prefixes.iter().map(String::as_str).collect::<Vec<_>>())?.0;
        let prefixes: Vec<_> = prefixes.iter().map(|words| (&context[..], &words[..])).collect();
        let replies = self.continue_prefixes(&prefixes, None, self.experiment.data.max_length);
        let rest = |(reply, (_, prefix)): (Vec<u32>, &(_, &[u32]))| {
            reply.into_iter().skip(prefix.len()).map(|id| self.written(id)).collect()
        };
        Ok(replies.await?.into_iter().zip(&prefixes).map(rest).collect())
    }
}

/// The group that holds pair `number`, the pair's index in it, and its index among how many in all.
fn nth<T>(groups: &[T], number: usize, size: impl Fn(&T) -> usize) -> (&T, usize, (usize, usize)) {
    let count: usize = groups.iter().map(&size).sum();
    let mut pairs = groups.iter().flat_map(|group| (0..size(group)).map(move |at| (group, at)));
    let (group, at) = pairs.nth(number % count).expect("the number is below the count");
    (group, at, (number % count, count))
}
