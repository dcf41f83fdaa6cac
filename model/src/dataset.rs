//! A corpus as token ids.

use std::{borrow::Cow, fmt, iter, sync::Arc};

use adapbridge_lab::{
    corpus::{ContextSet, Dialogue, Splits, turns},
    experiment::{DataKind, Experiment, PositionKind},
    metrics::{controls::ConstantChooser, outcome::DataFacts},
};
use rayon::prelude::*;

use crate::{
    ModelError,
    token::END,
    vocabulary::{Encoder, UnknownShare, Vocabulary},
};

/// The most tokens of one sentence that evaluation and generation read. Attention's memory grows
/// with the square of this.
pub const LONGEST_SENTENCE: usize = 2048;
/// About the most pairs whose text and tokens are in memory together.
const PAIRS_AT_ONCE: usize = 1 << 15;

/// A context and its replies, with no start or end tokens.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Encoded {
    pub context: Vec<u32>,
    pub replies: Vec<Vec<u32>>,
    /// Pairs are numbered through a split, and random draws go by that number. This is the first's.
    pub first_example: u32,
    /// Whether its replies are passages of a text that goes on, so that no loss is taken on their end.
    pub goes_on: bool,
}

/// A split to measure a model on. No sentence of it is dropped.
pub struct HeldOut {
    /// A context is the turns that the model reads, with spaces between them.
    pub text: Vec<Dialogue>,
    pub encoded: Vec<Encoded>,
    /// The last turn of each context.
    pub last_turns: Vec<String>,
    /// Sentences that were cut to their [`ReadLimits`].
    pub cut: usize,
    /// Contexts that lost their oldest turns to `max_length`, as they would in training.
    pub shortened: usize,
    /// A hash of the whole text, by which results tell whether they share a test set.
    pub hash: String,
    /// Each whole context's [`ContextSet::hash`].
    pub context_hashes: Vec<u64>,
}

/// The most tokens that are read on each side of a pair that is not for training.
#[derive(Clone, Copy)]
pub struct ReadLimits {
    pub context: usize,
    pub reply: usize,
}

impl ReadLimits {
    pub fn of(Experiment { data, model, .. }: &Experiment) -> Self {
        let reply = if data.cut { data.max_length } else { LONGEST_SENTENCE };
        // A prompt for plain text is cut only where it has to be.
        let context = if data.kind == DataKind::Text { LONGEST_SENTENCE } else { reply };
        // Two places are left for the tokens around a context.
        let places = model.max_positions - 2;
        match (model.positions, model.is_decoder_only()) {
            (PositionKind::Learned, true) => {
                Self { context: context.min(places - data.max_length), reply: data.max_length }
            }
            (PositionKind::Learned, false) => {
                Self { context: context.min(places), reply: reply.min(places) }
            }
            _ => Self { context, reply },
        }
    }
}

impl HeldOut {
    pub fn new(
        mut text: Vec<Dialogue>,
        vocabulary: &Vocabulary,
        experiment: &Experiment,
    ) -> Result<Self, ModelError> {
        let context_hashes = text.iter().map(ContextSet::hash).collect();
        let alone = Splits { train: Vec::new(), valid: Vec::new(), test: text.clone() };
        let hash = format!("{:016x}", alone.fingerprint());
        let (mut encoded, lost) = encode(alone.test, vocabulary, experiment)?;
        let cut = cut(&mut encoded, ReadLimits::of(experiment));
        frame(&mut encoded, vocabulary)?;
        for &(place, turns) in &lost {
            let context = &mut text[place].context;
            *context = turns::join(&turns::split(context).skip(turns).collect::<Vec<_>>());
        }
        let last_turn = |it: &Dialogue| turns::split(&it.context).last().unwrap_or_default().into();
        let last_turns = text.iter().map(last_turn).collect();
        for Dialogue { context, .. } in &mut text {
            *context = turns::flatten(context).into_owned();
        }
        Ok(Self { text, encoded, last_turns, cut, shortened: lost.len(), hash, context_hashes })
    }

    /// The unknown tokens of its references, over which perplexity is taken.
    pub fn unknown_tokens(&self, vocabulary: &Vocabulary) -> UnknownShare {
        vocabulary.unknown_tokens(self.encoded.iter().flat_map(|dialogue| &dialogue.replies))
    }
}

/// A corpus as tokens, in its three splits. Runs share one behind an [`Arc`].
pub struct Dataset {
    pub vocabulary: Arc<Vocabulary>,
    pub train: Vec<Encoded>,
    /// For each token, its share of the training labels, end tokens included.
    pub frequencies: Vec<f32>,
    pub valid: HeldOut,
    pub test: HeldOut,
    pub constant: ConstantChooser,
    /// A hash of all three splits' text, so that a run is never resumed on other data.
    pub fingerprint: u64,
    /// The contexts of the training split. Whoever forks a run adds those of its ancestors.
    pub trained_contexts: ContextSet,
    /// The `max_length` that 99 training pairs in 100 would fit into.
    pub usual_length: usize,
    dropped: usize,
    cut: usize,
    shortened: usize,
}

impl Dataset {
    /// Learns the tokeniser from the training split, and encodes all three.
    pub fn new(splits: Splits, experiment: &Experiment) -> Result<Self, ModelError> {
        // A context counts once for each of its pairs, as it does in the file.
        let texts = splits.train.iter().flat_map(|Dialogue { context, replies }| {
            let context = (&**context, replies.len() as u64);
            iter::once(context).chain(replies.iter().map(|reply| (&**reply, 1)))
        });
        let vocabulary = Vocabulary::learn_counted(texts, experiment)?;
        Self::with_vocabulary(splits, Arc::new(vocabulary), experiment)
    }

    /// Encodes the splits with a saved run's tokeniser.
    pub fn with_vocabulary(
        splits: Splits,
        vocabulary: Arc<Vocabulary>,
        experiment: &Experiment,
    ) -> Result<Self, ModelError> {
        let (data, fingerprint) = (&experiment.data, splits.fingerprint());
        let constant = ConstantChooser::on_validation(&splits);
        let mut trained_contexts = ContextSet::of(&splits.train);
        trained_contexts.complete = experiment.training.from.is_empty();
        let (mut train, shortened) = encode(splits.train, &vocabulary, experiment)?;
        let (pairs, usual_length) = (count_pairs(&train), usual_length(&train));
        let limits = ReadLimits { context: data.max_length, reply: data.max_length };
        let cut = if data.cut { cut(&mut train, limits) } else { 0 };
        train.retain_mut(|dialogue| {
            dialogue.replies.retain(|reply| reply.len() <= data.max_length);
            dialogue.context.len() <= data.max_length && !dialogue.replies.is_empty()
        });
        if train.is_empty() {
            return Err(ModelError::NothingToTrainOn { max_length: data.max_length, usual_length });
        }
        frame(&mut train, &vocabulary)?;
        let valid = HeldOut::new(splits.valid, &vocabulary, experiment)?;
        let test = HeldOut::new(splits.test, &vocabulary, experiment)?;
        let (dropped, cut) = (pairs - count_pairs(&train), cut + valid.cut + test.cut);
        let shortened = shortened.len() + valid.shortened + test.shortened;
        let frequencies = frequencies(&train, vocabulary.size());
        Ok(Self {
            vocabulary,
            train,
            frequencies,
            valid,
            test,
            constant,
            fingerprint,
            trained_contexts,
            usual_length,
            dropped,
            cut,
            shortened,
        })
    }

    /// The pairs that it trains on, and those that it dropped for their length.
    pub fn facts(&self) -> DataFacts {
        let (training_pairs, dropped_pairs) = (count_pairs(&self.train), self.dropped);
        DataFacts { training_pairs, dropped_pairs, ..DataFacts::default() }
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [train, valid, test] =
            [&self.train, &self.valid.encoded, &self.test.encoded].map(|s| count_pairs(s));
        write!(out, "{train} training, {valid} validation and {test} test pairs")?;
        write!(out, "; a vocabulary of {}", self.vocabulary.size())?;
        if self.dropped > 0 {
            write!(out, "; {} training pairs dropped as over `max_length`", self.dropped)?;
        }
        if self.shortened > 0 {
            write!(out, "; {} contexts lost their oldest turns to `max_length`", self.shortened)?;
        }
        if self.cut > 0 {
            write!(out, "; {} long sentences cut", self.cut)?;
        }
        Ok(())
    }
}

fn count_pairs(dialogues: &[Encoded]) -> usize {
    dialogues.iter().map(|dialogue| dialogue.replies.len()).sum()
}

fn usual_length(dialogues: &[Encoded]) -> usize {
    let lengths = dialogues.iter().flat_map(|Encoded { context, replies, .. }| {
        replies.iter().map(|reply| reply.len().max(context.len()) as u32)
    });
    let mut lengths: Vec<u32> = lengths.collect();
    let Some(last) = lengths.len().checked_sub(1) else { return 0 };
    *lengths.select_nth_unstable(last - last / 100).1 as usize
}

fn frequencies(dialogues: &[Encoded], vocabulary: usize) -> Vec<f32> {
    let mut counts = vec![0u64; vocabulary];
    let replies = dialogues.iter().flat_map(|dialogue| &dialogue.replies);
    replies.flat_map(|words| words.iter().chain(&[END])).for_each(|&id| counts[id as usize] += 1);
    let total = counts.iter().sum::<u64>() as f64;
    counts.into_iter().map(|count| (count as f64 / total) as f32).collect()
}

/// The place of a context that lost its oldest turns to fit into `max_length`, and how many.
type LostTurns = (usize, usize);

/// Frees the text as it goes.
fn encode(
    dialogues: Vec<Dialogue>,
    vocabulary: &Vocabulary,
    Experiment { data, .. }: &Experiment,
) -> Result<(Vec<Encoded>, Vec<LostTurns>), ModelError> {
    let (mut encoder, mut encoded) =
        (Encoder::new(vocabulary), Vec::with_capacity(dialogues.len()));
    let (mut dialogues, mut examples, mut shortened) = (dialogues.into_iter(), 0, Vec::new());
    while dialogues.len() > 0 {
        let (mut part, mut pairs) = (Vec::new(), 0);
        while let Some(dialogue) = (pairs < PAIRS_AT_ONCE).then(|| dialogues.next()).flatten() {
            pairs += dialogue.replies.len();
            part.push(dialogue);
        }
        let texts = part.iter().flat_map(|Dialogue { context, replies }| {
            let turns = turns::split(context).map(Cow::Borrowed);
            turns.chain(replies.iter().map(|reply| vocabulary.as_a_reply(reply)))
        });
        let texts: Vec<_> = texts.collect();
        let mut sentences =
            encoder.encode(&texts.iter().map(|it| &**it).collect::<Vec<_>>())?.into_iter();
        for Dialogue { context, replies } in &part {
            let turns: Vec<_> = sentences.by_ref().take(turns::split(context).count()).collect();
            let latest = latest_turns(
                &turns,
                data.max_length
                    .saturating_sub(vocabulary.between_turns().len() * (turns.len() - 1)),
            );
            let lost = turns.len() - latest.len();
            shortened.extend((lost > 0).then_some((encoded.len(), lost)));
            let mut words = Vec::with_capacity(replies.len());
            words.extend(sentences.by_ref().take(replies.len()).map(|it| vocabulary.opened(it)));
            encoded.push(Encoded {
                context: latest.join(vocabulary.between_turns()),
                replies: words,
                first_example: examples,
                goes_on: data.kind == DataKind::Text,
            });
            examples += replies.len() as u32;
        }
    }
    Ok((encoded, shortened))
}

/// As many of the latest turns as fit into `limit` tokens, and always the last.
fn latest_turns(mut turns: &[Vec<u32>], limit: usize) -> &[Vec<u32>] {
    let mut tokens: usize = turns.iter().map(Vec::len).sum();
    while tokens > limit && turns.len() > 1 {
        tokens -= turns[0].len();
        turns = &turns[1..];
    }
    turns
}

/// Gives each context the tokens that the model expects around it.
fn frame(dialogues: &mut [Encoded], vocabulary: &Vocabulary) -> Result<(), ModelError> {
    dialogues.par_iter_mut().try_for_each(|it| vocabulary.frame(&mut it.context))
}

/// Cuts every sentence to its limit, and counts those that were longer. The context of a passage
/// keeps its end, since the passage goes on from there.
fn cut(dialogues: &mut [Encoded], limits: ReadLimits) -> usize {
    let cut = |Encoded { context, replies, goes_on, .. }: &mut Encoded| {
        let excess = context.len().saturating_sub(limits.context);
        context.drain(if *goes_on { 0..excess } else { context.len() - excess..context.len() });
        usize::from(excess > 0) + cut_sentences(replies, limits.reply)
    };
    dialogues.iter_mut().map(cut).sum()
}

pub(crate) fn cut_sentences<'a>(
    sentences: impl IntoIterator<Item = &'a mut Vec<u32>>,
    limit: usize,
) -> usize {
    let mut count = 0;
    for sentence in sentences {
        count += usize::from(sentence.len() > limit);
        sentence.truncate(limit);
    }
    count
}
