//! Answers to read-only requests about a model: one pair's training step, a reply, or a token's
//! neighbours.

mod objective;
mod passes;
mod similarity;

use adapbridge_lab::{
    experiment::{ExperimentError, parse_assignment},
    metrics::question::{Answer, Inspection, PairChoice, Question, SamplerOverride},
    random::Purpose,
    schedule::Time,
};
use adapbridge_shaders::token::UNKNOWN;

use crate::{
    Model, ModelError, Trainer,
    batch::{Batch, Example, Unit},
    dataset::{Encoded, ReadLimits, cut_sentences},
    transformer::{ENCODER, Pass},
};

/// The most tokens that a typed reply may have. Its matrix has the square of this many cells.
const LONGEST_TYPED: usize = 256;

impl Trainer {
    /// Answers a question about [`Self::model`], and leaves the run as it was.
    pub async fn answer(&mut self, question: &Question) -> Result<Answer, ModelError> {
        Ok(match question {
            Question::Reply { context } => Answer::Reply(self.model().reply(context).await?),
            Question::Continue { context, prefixes } => {
                Answer::Continued(self.model().continuations(context, prefixes).await?)
            }
            Question::Nearest { token } => Answer::Nearest(self.model().nearest(token).await?),
            Question::Inspect { pair, sampler } => {
                Answer::Inspection(Box::new(self.inspect(pair, sampler.as_ref()).await?))
            }
        })
    }

    /// Takes a pair through the next update, or through a finished run's last, under `sampler` or
    /// else the run's own.
    pub async fn inspect(
        &mut self,
        pair: &PairChoice,
        sampler: Option<&SamplerOverride>,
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
                typed = self.model().typed_pair(context, reply)?;
                (Unit::new(&typed, vec![0]), 0, None)
            }
        };

        let model @ Model { experiment, transformer, .. } = self.model();
        let draws = sampler.map_or(step, |sampler| sampler.draw.into());
        let batch = Batch::new(&[unit], experiment.seed, draws, transformer.device());
        let pass = match pair {
            PairChoice::Upcoming(_) => {
                transformer.learning(&batch.context_row_keys(Purpose::Dropout), ENCODER)
            }
            _ => Pass::default(),
        };
        let memory = transformer.encode(&batch.contexts, pass);

        let built;
        let mixing = match sampler {
            Some(SamplerOverride { name, settings, .. }) => {
                let mut choice = self.registry.defaults(name)?;
                let settings = settings.iter().map(|setting| parse_assignment(setting));
                choice.settings.extend(settings.collect::<Result<Vec<_>, ExperimentError>>()?);
                built = self.registry.build(&choice)?;
                let done = step as f64 / steps as f64;
                Some((&built, Time { done, epoch: experiment.clock.span * done }))
            }
            None => experiment.clock.time(step, steps).map(|time| (&self.method, time)),
        };
        let mut inspection = self.inspect_reply(&batch, reply, &memory, mixing).await?;
        inspection.notes.extend(model.notes_on_pair(pair, &batch.examples[reply])?);

        let window = experiment.clock.window(steps);
        let acts = self.levels(window.start).alpha > 0.0 || self.method.objective.is_some();
        if mixing.is_none() && acts {
            inspection.notes.push(format!(
                "The run's method is on only in updates {} to {}, as `start` and `stop` set.",
                window.start + 1,
                window.end
            ));
        }
        let selected = if self.is_finished() { &self.weights_of[..] } else { &[] };
        if let [first, .., last] = selected {
            inspection.notes.push(format!(
                "These weights are the mean of {} checkpoints, from step {first} to step {last}.",
                selected.len()
            ));
        }
        let step = selected.last().copied().unwrap_or(self.step_count());
        Ok(Inspection { step, place, ..inspection })
    }
}

impl Model {
    fn typed_pair(&self, context: &str, reply: &str) -> Result<Encoded, ModelError> {
        let context = self.read(&[context])?.0.concat();
        let replies = self.vocabulary.encode_replies(&[reply])?;
        match replies[0].len() {
            1..=LONGEST_TYPED => Ok(Encoded { context, replies, ..Encoded::default() }),
            tokens => Err(ModelError::ReplyLength { tokens, most: LONGEST_TYPED }),
        }
    }

    /// Says how the tokens that the model reads differ from the pair's text.
    fn notes_on_pair(
        &self,
        pair: &PairChoice,
        example: &Example,
    ) -> Result<Vec<String>, ModelError> {
        let (mut notes, mut lacking) = (Vec::new(), "a word of this pair".to_owned());
        if let PairChoice::Typed { context, reply } = pair {
            if self.read(&[context])?.1 > 0 {
                let kept = example.dialogue.context.len();
                notes.push(format!("The context is too long, so it is cut to {kept} tokens."));
            }
            let unknown = self.vocabulary.unknown_pieces(&format!("{context} {reply}"));
            lacking = format!("“{}”", unknown.join("”, “"));
        }
        let mut tokens = example.dialogue.context.iter().chain(example.words());
        if tokens.any(|&id| self.vocabulary.is_unknown(id)) {
            notes.push(format!(
                "The vocabulary lacks {lacking}, so the model reads the unknown token {} instead. \
                 No candidate is compared with that token.",
                self.vocabulary.piece(UNKNOWN)
            ));
        }
        Ok(notes)
    }

    /// The tokens that greedy decoding adds to each of `prefixes`.
    async fn continuations(
        &self,
        context: &str,
        prefixes: &[String],
    ) -> Result<Vec<Vec<String>>, ModelError> {
        let context = self.read(&[context])?.0.concat();
        let prefixes: Vec<_> = prefixes.iter().map(String::as_str).collect();
        let mut prefixes = self.vocabulary.encode_replies(&prefixes)?;
        cut_sentences(&mut prefixes, ReadLimits::of(&self.experiment).reply);
        let prefixes: Vec<_> = prefixes.iter().map(|words| (&context[..], &words[..])).collect();
        let replies = self.continue_prefixes(&prefixes, None, self.experiment.data.max_length);
        let rest = |(reply, (_, prefix)): (Vec<u32>, &(_, &[u32]))| {
            reply.into_iter().skip(prefix.len()).map(|id| self.token_text(id)).collect()
        };
        Ok(replies.await?.into_iter().zip(&prefixes).map(rest).collect())
    }
}

/// Finds pair `number` among groups of pairs. Returns its group, its index in that group, and its
/// index among all the pairs with their count.
fn nth<T>(groups: &[T], number: usize, size: impl Fn(&T) -> usize) -> (&T, usize, (usize, usize)) {
    let count: usize = groups.iter().map(&size).sum();
    let mut pairs = groups.iter().flat_map(|group| (0..size(group)).map(move |at| (group, at)));
    let (group, at) = pairs.nth(number % count).expect("the number is below the count");
    (group, at, (number % count, count))
}
