//! A task whose true next-token distribution is known for every prefix.
//!
//! Each of 24 contexts has K equally likely replies. A reply is 4 phrases from a shared pool of 24,
//! a phrase is 3 to 5 slots from a shared pool of 48, and a slot holds 1 to 3 equally likely
//! synonyms. A punctuation mark counts as a word.

mod tables;
mod truth;

pub use tables::{PHRASES, SLOTS};
pub use truth::{END, NOISE, Truth, tokens};

use crate::{
    corpus::{Dialogue, Splits},
    random::{Key, Purpose},
};

/// Pairs for each context in the training, validation and test split. A model that met the same
/// few wordings again and again would learn their chance frequencies instead of the truth.
const PAIRS: [usize; 3] = [512, 8, 32];

/// The synonyms that may fill one place in a reply.
pub type Slot = &'static [&'static str];
pub type Phrase = &'static [Slot];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grammar {
    pub name: &'static str,
    /// K, the replies to each context.
    pub replies: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Context {
    pub text: &'static str,
    pub replies: &'static [Reply],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reply(pub [Phrase; 4]);

/// The three splits, if `source` names a grammar. Every context is in each.
pub fn splits(source: &[String]) -> Option<Splits> {
    let grammar = Grammar::find(source)?;
    let [train, valid, test] = [0, 1, 2].map(|split| {
        let key = Key::new(0, Purpose::Grammar).with(split as u32);
        let dialogue = |context: Context| Dialogue {
            context: context.text.into(),
            replies: context.draw(PAIRS[split], key).map(|words| sentence(&words)).collect(),
        };
        grammar.contexts().map(dialogue).collect()
    });
    Some(Splits { train, valid, test })
}

/// Every word that a reply can hold, slot by slot.
pub fn vocabulary() -> impl Iterator<Item = &'static str> {
    SLOTS.iter().flat_map(|slot| slot.iter().copied())
}

/// Words as running text, with no space before a punctuation mark.
pub fn sentence(words: &[impl AsRef<str>]) -> String {
    let mut text = String::new();
    for word in words.iter().map(AsRef::as_ref) {
        if !text.is_empty() && !word.starts_with(is_mark) {
            text.push(' ');
        }
        text.push_str(word);
    }
    text
}

/// The reverse of [`sentence`].
pub fn words(text: &str) -> Vec<&str> {
    let pieces = text.split_whitespace().flat_map(|chunk| chunk.split_inclusive(is_mark));
    let halves = pieces.map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    halves.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty()).collect()
}

fn is_mark(letter: char) -> bool {
    matches!(letter, '.' | ',' | '?')
}

impl Grammar {
    /// Like dialogue: a context has several right replies.
    pub const DIALOGUE: Self = Self { name: "grammar", replies: 4 };
    /// Like translation: each context keeps only its first reply.
    pub const SINGLE: Self = Self { name: "grammar-single", replies: 1 };

    /// The grammar that a data source names, if it names one.
    pub fn find(source: &[String]) -> Option<Self> {
        [Self::DIALOGUE, Self::SINGLE].into_iter().find(|grammar| source == [grammar.name])
    }

    pub fn contexts(self) -> impl ExactSizeIterator<Item = Context> + Clone {
        (tables::CONTEXTS.iter())
            .map(move |(text, replies)| Context { text, replies: &replies[..self.replies] })
    }

    pub fn context(self, text: &str) -> Option<Context> {
        self.contexts().find(|context| context.text == text)
    }
}

impl Context {
    /// `count` true replies: each of the K in turn, in a random wording.
    pub fn draw(self, count: usize, key: Key) -> impl Iterator<Item = Vec<&'static str>> {
        let key = key.with_text(self.text);
        let replies = self.replies.iter().cycle().take(count);
        replies.zip(0..).map(move |(reply, draw)| reply.wording(key.with(draw)))
    }

    /// Whether `words` are a whole, valid reply.
    pub fn allows(self, words: &[impl AsRef<str>]) -> bool {
        self.departure(words).is_none()
    }

    /// The index of the first word that no valid reply has after the words before it, or the
    /// number of words if they stop too soon. `None` for a valid reply.
    pub fn departure(self, words: &[impl AsRef<str>]) -> Option<usize> {
        let departures = self.replies.iter().map(|reply| reply.departure(words, None));
        departures.reduce(|one, other| Some(one?.max(other?))).flatten()
    }

    /// Whether `words` are a valid reply but for the word at index `swapped`.
    pub fn recovers(self, words: &[impl AsRef<str>], swapped: usize) -> bool {
        self.replies.iter().any(|reply| reply.departure(words, Some(swapped)).is_none())
    }
}

impl Reply {
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        self.0.into_iter().flatten().copied()
    }

    /// The wording with the first of every slot's synonyms.
    pub fn plain(&self) -> Vec<&'static str> {
        self.slots().map(|slot| slot[0]).collect()
    }

    pub fn wording(&self, key: Key) -> Vec<&'static str> {
        self.slots().zip(0..).map(|(slot, place)| pick(slot, key.with(place))).collect()
    }

    /// Where `words` first differ from every wording of this reply. Any word may stand at `free`.
    pub fn departure(&self, words: &[impl AsRef<str>], free: Option<usize>) -> Option<usize> {
        let fits = |(place, (slot, word)): &(usize, (Slot, &str))| {
            free == Some(*place) || slot.contains(word)
        };
        let pairs = self.slots().zip(words.iter().map(AsRef::as_ref));
        let fitting = pairs.enumerate().take_while(fits).count();
        (fitting < words.len().max(self.slots().count())).then_some(fitting)
    }
}

/// One of `items`, each as likely as another.
pub fn pick<T: Copy>(items: &[T], key: Key) -> T {
    items[key.0 as usize % items.len()]
}
