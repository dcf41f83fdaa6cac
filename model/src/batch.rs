//! Sentences packed end to end, a row for each token, with no padding.

use std::ops::Range;

use adapbridge_lab::random::{Key, Purpose};
use adapbridge_shaders::{
    References, Sentence,
    token::{self, END, Ids, START},
};
use burn::tensor::Device;

use crate::dataset::Encoded;

/// Sentences end to end, a row for each token.
#[derive(Debug, Clone, Default)]
pub struct Packed {
    pub tokens: Vec<u32>,
    /// Each token's place in its sentence.
    pub positions: Vec<u32>,
    /// Each sentence's rows.
    pub sentences: Vec<Range<usize>>,
}

impl Packed {
    /// Contexts as the encoder reads them. The end token gives even an empty one a row.
    pub fn contexts<'a>(contexts: impl IntoIterator<Item = &'a [u32]>) -> Self {
        let mut packed = Self::default();
        contexts.into_iter().for_each(|words| packed.push(words.iter().copied().chain([END])));
        packed
    }

    pub fn push(&mut self, sentence: impl IntoIterator<Item = u32>) {
        let first = self.tokens.len();
        self.tokens.extend(sentence);
        self.positions.extend(0..(self.tokens.len() - first) as u32);
        self.sentences.push(first..self.tokens.len());
    }

    /// The words of one of some [contexts](Self::contexts), without its end token.
    pub fn words(&self, context: usize) -> &[u32] {
        let rows = &self.sentences[context];
        &self.tokens[rows.start..rows.end - 1]
    }

    /// The number of rows in the longest sentence.
    pub fn longest(&self) -> usize {
        self.sentences.iter().map(Range::len).max().unwrap_or(0)
    }

    /// A key for each row, from a key for each sentence.
    pub fn row_keys(&self, sentence_key: impl Fn(usize) -> Key) -> Vec<Key> {
        let keys = self.sentences.iter().enumerate().flat_map(|(index, rows)| {
            let key = sentence_key(index);
            (0..rows.len() as u32).map(move |position| key.with(position))
        });
        keys.collect()
    }
}

/// Some replies to one context, which travel together and share its encoding.
#[derive(Debug, Clone)]
pub struct Unit<'a> {
    pub dialogue: &'a Encoded,
    /// Indices into the dialogue's replies.
    pub replies: Vec<usize>,
    /// The context's dropout is drawn from this reply's key. It is the first before any split.
    pub(crate) keyed_by: usize,
    /// The number of replies before any split.
    unsplit: usize,
}

impl Encoded {
    /// The target tokens of some replies, end tokens included.
    pub fn tokens(&self, replies: &[usize]) -> usize {
        replies.iter().map(|&reply| self.replies[reply].len() + 1).sum()
    }
}

impl<'a> Unit<'a> {
    /// `replies` are indices into the dialogue's replies.
    pub fn new(dialogue: &'a Encoded, replies: Vec<usize>) -> Self {
        Self {
            dialogue,
            keyed_by: replies.first().copied().unwrap_or(0),
            unsplit: replies.len(),
            replies,
        }
    }

    /// Splits this into units of at most `most` target tokens, or of one reply, with the same gradient.
    pub(crate) fn pieces(&self, most: usize) -> impl Iterator<Item = Self> {
        let chunks = chunks_by_size(&self.replies, most, |&reply| self.dialogue.tokens(&[reply]));
        chunks.into_iter().map(|replies| Self { replies: replies.to_vec(), ..*self })
    }

    pub fn tokens(&self) -> usize {
        self.dialogue.tokens(&self.replies)
    }

    /// The rows that it adds to the encoder or to the decoder, whichever is more.
    pub fn rows(&self) -> usize {
        self.tokens().max(self.dialogue.context.len() + 1)
    }
}

/// One pair of a batch.
#[derive(Debug, Clone)]
pub struct Example<'a> {
    pub dialogue: &'a Encoded,
    /// Its index among the dialogue's replies.
    pub reply: usize,
}

impl<'a> Example<'a> {
    /// The reply's tokens, with no start or end.
    pub fn words(&self) -> &'a [u32] {
        &self.dialogue.replies[self.reply]
    }
}

/// A context of an update, for an objective that has the model reply to it.
pub struct Prompt<'a> {
    pub dialogue: &'a Encoded,
    /// Its index among the batch's contexts.
    pub context: usize,
    /// The number of its gold replies in this update, which may be spread over several batches.
    pub replies: usize,
    /// The key of its draws in this update.
    pub key: Key,
}

/// The pairs of one pass through the model.
///
/// A reply of n words has n + 1 rows. Its inputs are the start token and the words; its labels are
/// the words and the end token.
pub struct Batch<'a> {
    /// Each context once, however many of its replies are here.
    pub contexts: Packed,
    /// The replies as teacher forcing feeds them to the decoder.
    pub replies: Packed,
    /// For each reply, its index in `contexts`. The replies to one context are adjacent.
    pub context_of: Vec<usize>,
    /// The pair of each reply.
    pub examples: Vec<Example<'a>>,
    /// The gold inputs and labels, on the device.
    pub gold: Ids,
    pub labels: Ids,
    /// The contexts whose first reply of the update is here, so that each is in one batch alone.
    pub prompts: Vec<Prompt<'a>>,
    /// For each context, the number of the example that keys its dropout.
    context_examples: Vec<u32>,
    seed: u32,
    step: u64,
}

impl<'a> Batch<'a> {
    /// The batch's random draws depend on `seed` and on `step`, the number of updates done so far.
    pub fn new(units: &[Unit<'a>], seed: u32, step: u64, device: &Device) -> Self {
        let contexts = Packed::contexts(units.iter().map(|unit| &unit.dialogue.context[..]));
        let (mut replies, mut labels) = (Packed::default(), Vec::new());
        let (mut context_of, mut examples) = (Vec::new(), Vec::new());
        for (context, unit) in units.iter().enumerate() {
            for &reply in &unit.replies {
                let example = Example { dialogue: unit.dialogue, reply };
                replies.push([START].iter().chain(example.words()).copied());
                labels.extend(example.words().iter().chain(&[END]));
                context_of.push(context);
                examples.push(example);
            }
        }
        let (gold, labels) = (token::ids(&replies.tokens, device), token::ids(&labels, device));
        let context_examples: Vec<u32> =
            units.iter().map(|unit| unit.dialogue.first_example + unit.keyed_by as u32).collect();
        let key = Key::new(seed, Purpose::Objective).with_count(step);
        let prompt = |(context, unit): (usize, &Unit<'a>)| {
            let (dialogue, key) = (unit.dialogue, key.with(context_examples[context]));
            (unit.replies.first() == Some(&unit.keyed_by)).then_some(Prompt {
                dialogue,
                context,
                replies: unit.unsplit,
                key,
            })
        };
        let prompts = units.iter().enumerate().filter_map(prompt).collect();
        Self {
            contexts,
            replies,
            context_of,
            examples,
            gold,
            labels,
            prompts,
            context_examples,
            seed,
            step,
        }
    }

    /// The number of target tokens.
    pub fn rows(&self) -> usize {
        self.replies.tokens.len()
    }

    /// What each row's loss counts for: 1, or 0 for the end token of a passage that goes on.
    pub fn weights(&self) -> Vec<f32> {
        let mut weights = vec![1.0; self.rows()];
        for (rows, example) in self.replies.sentences.iter().zip(&self.examples) {
            weights[rows.end - 1] = (!example.dialogue.goes_on).into();
        }
        weights
    }

    /// The key of one reply's draws in this update, wherever in a batch it stands.
    pub fn key(&self, purpose: Purpose, reply: usize) -> Key {
        let Example { dialogue, reply } = self.examples[reply];
        self.example_key(purpose, dialogue.first_example + reply as u32)
    }

    fn example_key(&self, purpose: Purpose, example: u32) -> Key {
        Key::new(self.seed, purpose).with_count(self.step).with(example)
    }

    /// A key for each row of the replies.
    pub fn row_keys(&self, purpose: Purpose) -> Vec<Key> {
        self.replies.row_keys(|reply| self.key(purpose, reply))
    }

    /// A key for each row of the contexts, from the first reply that each came with.
    pub fn context_row_keys(&self, purpose: Purpose) -> Vec<Key> {
        self.contexts.row_keys(|context| self.example_key(purpose, self.context_examples[context]))
    }

    /// The gold words. With `all`, each context's other training replies are there too.
    pub fn references(&self, all: bool) -> References {
        let mut references = References::default();
        let mut others = 0..0;
        for (index, example) in self.examples.iter().enumerate() {
            let start = references.words.len();
            if all && (index == 0 || self.context_of[index - 1] != self.context_of[index]) {
                references.words.extend(example.dialogue.replies.iter().flatten());
                others = start..references.words.len();
            }
            let start = references.words.len();
            references.words.extend(example.words());
            references
                .sentences
                .push(Sentence { own: start..references.words.len(), all: others.clone() });
        }
        references
    }
}

/// Cuts `items` into chunks whose sizes add up to `most` or less. A larger item is a chunk alone.
pub fn chunks_by_size<T>(items: &[T], most: usize, size: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let (mut chunks, mut start, mut total) = (Vec::new(), 0, 0);
    for (index, item) in items.iter().enumerate() {
        total += size(item);
        if total > most && index > start {
            chunks.push(&items[start..index]);
            (start, total) = (index, size(item));
        }
    }
    chunks.extend(Some(&items[start..]).filter(|chunk| !chunk.is_empty()));
    chunks
}
