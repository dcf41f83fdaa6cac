//! A corpus as token ids.

use std::{fmt, iter, sync::Arc};

use adapbridge_lab::{
    corpus::{Dialogue, Splits},
    experiment::{Data, Experiment},
};

use crate::{ModelError, vocabulary::Vocabulary};

/// The most tokens of one sentence that evaluation and generation read. Attention's memory grows
/// with the square of this.
pub const LONGEST_SENTENCE: usize = 2048;

/// A context and its replies, with no start or end tokens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Encoded {
    pub context: Vec<u32>,
    pub replies: Vec<Vec<u32>>,
    /// Pairs are numbered through a split, and random draws go by that number. This is the first's.
    pub first_example: u32,
}

/// A split to measure a model on. No sentence of it is dropped.
pub struct HeldOut {
    pub text: Vec<Dialogue>,
    pub encoded: Vec<Encoded>,
    /// Sentences that were cut to [`read_limit`].
    pub cut: usize,
}

/// The most tokens of a sentence that is not for training.
pub fn read_limit(data: &Data) -> usize {
    if data.cut { data.max_length } else { LONGEST_SENTENCE }
}

impl HeldOut {
    pub fn new(
        text: Vec<Dialogue>,
        vocabulary: &Vocabulary,
        data: &Data,
    ) -> Result<Self, ModelError> {
        let mut encoded = encode(&text, vocabulary)?;
        let cut = cut(&mut encoded, read_limit(data));
        Ok(Self { text, encoded, cut })
    }
}

pub struct Dataset {
    pub vocabulary: Arc<Vocabulary>,
    pub train: Vec<Encoded>,
    pub valid: HeldOut,
    pub test: HeldOut,
    /// Of the text, so that a run is never resumed on other data.
    pub fingerprint: u64,
    dropped: usize,
    cut: usize,
}

impl Dataset {
    /// Learns the tokeniser from the training split, and encodes all three.
    pub fn new(splits: Splits, experiment: &Experiment) -> Result<Self, ModelError> {
        let (data, fingerprint) = (&experiment.data, splits.fingerprint());
        // A context counts once for each of its pairs, as it does in the file.
        let pairs =
            splits.train.iter().flat_map(|d| d.replies.iter().map(|reply| [&d.context[..], reply]));
        let vocabulary = Vocabulary::learn(&pairs.flatten().collect::<Vec<_>>(), experiment)?;

        let mut train = encode(&splits.train, &vocabulary)?;
        let pairs = count_pairs(&train);
        let cut = if data.cut { cut(&mut train, data.max_length) } else { 0 };
        train.retain_mut(|dialogue| {
            dialogue.replies.retain(|reply| reply.len() <= data.max_length);
            dialogue.context.len() <= data.max_length && !dialogue.replies.is_empty()
        });
        if train.is_empty() {
            return Err(ModelError::NothingToTrainOn { max_length: data.max_length });
        }
        let valid = HeldOut::new(splits.valid, &vocabulary, data)?;
        let test = HeldOut::new(splits.test, &vocabulary, data)?;
        let (dropped, cut) = (pairs - count_pairs(&train), cut + valid.cut + test.cut);
        Ok(Self { vocabulary: Arc::new(vocabulary), train, valid, test, fingerprint, dropped, cut })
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
        if self.cut > 0 {
            write!(out, "; {} long sentences cut", self.cut)?;
        }
        Ok(())
    }
}

fn count_pairs(dialogues: &[Encoded]) -> usize {
    dialogues.iter().map(|dialogue| dialogue.replies.len()).sum()
}

fn encode(dialogues: &[Dialogue], vocabulary: &Vocabulary) -> Result<Vec<Encoded>, ModelError> {
    let texts = dialogues.iter().flat_map(|d| iter::once(&d.context).chain(&d.replies));
    let mut sentences =
        vocabulary.encode(&texts.map(String::as_str).collect::<Vec<_>>())?.into_iter();
    let mut examples = 0;
    let encoded = dialogues.iter().map(|dialogue| {
        let (context, first_example) = (sentences.next().unwrap_or_default(), examples);
        examples += dialogue.replies.len() as u32;
        Encoded {
            context,
            replies: sentences.by_ref().take(dialogue.replies.len()).collect(),
            first_example,
        }
    });
    Ok(encoded.collect())
}

/// Cuts every sentence at `limit`, and counts those that were longer.
fn cut(dialogues: &mut [Encoded], limit: usize) -> usize {
    let sentences =
        dialogues.iter_mut().flat_map(|d| iter::once(&mut d.context).chain(&mut d.replies));
    cut_sentences(sentences, limit)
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
