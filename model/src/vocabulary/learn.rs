//! Training the word, character and BPE tokenisers.

use std::cmp::Reverse;

use adapbridge_lab::{
    experiment::{Experiment, TokenizerKind},
    metrics::is_cjk,
    random::Key,
};
use adapbridge_shaders::token::UNKNOWN;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tokenizers::{
    AddedToken, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer, Result,
    SplitDelimiterBehavior, Tokenizer,
    models::{
        bpe::{BPE, BpeTrainer},
        wordlevel::WordLevel,
    },
    normalizers::Lowercase,
    pre_tokenizers::{
        metaspace::{Metaspace, PrependScheme},
        sequence::Sequence,
        split::{Split, SplitPattern},
        whitespace::WhitespaceSplit,
    },
};

use super::{SPACE_MARK, SPECIAL, Spacing};

/// A letter or digit of a script that is written with spaces.
const LETTER: &str = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]";
/// Merges are learnt from this many of the commonest pieces. The trainer keeps about a kilobyte for
/// each, and the rest of a large corpus's long tail occurs too seldom to change many merges.
const MOST_PIECES: usize = 250_000;
/// Bytes. Merging takes time with the square of a piece's length, and no word is near this long.
const LONGEST_PIECE: usize = 4096;
/// Chunks whose pieces are in memory together.
const CHUNKS_AT_ONCE: usize = 1 << 16;

/// Each distinct piece, and how often it occurs.
type Counts = FxHashMap<String, u64>;

pub fn learn<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    experiment: &Experiment,
) -> Result<Tokenizer> {
    let splitter = splitter(Spacing::of(experiment))?;
    let counts = count_pieces(texts, &splitter)?;
    let ceiling = experiment.data.vocabulary;
    let mut tokenizer = match experiment.data.tokenizer {
        TokenizerKind::Word => Tokenizer::new(words(counts, ceiling)?),
        // With no room for a merge, BPE keeps the alphabet alone.
        TokenizerKind::Char => merges(counts, 0)?,
        TokenizerKind::Bpe => merges(counts, ceiling)?,
    };
    tokenizer.with_pre_tokenizer(Some(splitter));
    tokenizer.with_normalizer(experiment.data.lowercase.then_some(Lowercase))?;
    Ok(tokenizer)
}

fn metaspace() -> Metaspace {
    Metaspace::new(SPACE_MARK, PrependScheme::Always, false)
}

fn splitter(spacing: Spacing) -> Result<Sequence> {
    let isolate =
        |pattern| Split::new(SplitPattern::Regex(pattern), SplitDelimiterBehavior::Isolated, false);
    let mut steps = vec![WhitespaceSplit.into()];
    match spacing {
        Spacing::Segmented => {}
        // A number such as 12:30, a word with its apostrophes and hyphens, or any one character.
        Spacing::Prose => steps
            .push(isolate(format!(r"\d+(?:[.,:]\d+)+|{LETTER}+(?:['’-]{LETTER}+)*|\S"))?.into()),
        Spacing::Marked => {
            steps.extend([metaspace().into(), isolate(format!(r"{SPACE_MARK}?(?:\w+|\W)"))?.into()])
        }
    }
    Ok(Sequence::new(steps))
}

fn count_pieces<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    splitter: &Sequence,
) -> Result<Counts> {
    let mut chunks = FxHashMap::<&str, u64>::default();
    for (text, count) in texts {
        text.split_whitespace().for_each(|chunk| *chunks.entry(chunk).or_default() += count);
    }
    let split = |(chunk, count): (&str, u64)| -> Result<(Vec<String>, u64)> {
        let mut chunk = PreTokenizedString::from(chunk);
        splitter.pre_tokenize(&mut chunk)?;
        let pieces = chunk.get_splits(OffsetReferential::Normalized, OffsetType::None);
        Ok((pieces.into_iter().map(|(piece, ..)| piece.to_string()).collect(), count))
    };
    let (mut chunks, mut counts) = (chunks.into_iter(), Counts::default());
    while chunks.len() > 0 {
        let some: Vec<_> = chunks.by_ref().take(CHUNKS_AT_ONCE).collect();
        for (pieces, count) in some.into_par_iter().map(split).collect::<Result<Vec<_>>>()? {
            pieces.into_iter().for_each(|piece| *counts.entry(piece).or_default() += count);
        }
    }
    Ok(counts)
}

/// The commonest words. Where a script's characters alone would pass the ceiling, all are kept.
fn words(counts: Counts, ceiling: usize) -> Result<WordLevel> {
    let mut ranked: Vec<_> =
        counts.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
    ranked.sort_unstable();
    let room = ceiling - SPECIAL.len();
    let is_character = |word: &str| word.parse().is_ok_and(is_cjk);
    let grows = ranked.iter().filter(|(_, word)| is_character(word)).count() > room;
    let ranked = ranked.into_iter().map(|(_, word)| word).enumerate();
    let kept = ranked
        .filter(|(rank, word)| *rank < room || grows && is_character(word))
        .map(|(_, word)| word);
    let vocabulary = SPECIAL.map(String::from).into_iter().chain(kept).zip(0..).collect();
    WordLevel::builder().vocab(vocabulary).unk_token(SPECIAL[UNKNOWN as usize].into()).build()
}

/// The pieces that merges are learnt from. The others give only their characters, so that the
/// alphabet is whole.
fn commonest(counts: Counts) -> Counts {
    // A hash breaks ties, since their text would favour the start of the alphabet.
    let rank = |(piece, count): (String, u64)| {
        (piece.len() > LONGEST_PIECE, Reverse(count), Key::default().with_text(&piece), piece)
    };
    let mut ranked: Vec<_> = counts.into_iter().map(rank).collect();
    ranked.sort_unstable();
    let kept = ranked.partition_point(|(too_long, ..)| !too_long).min(MOST_PIECES);
    let alphabet: FxHashSet<char> =
        ranked[kept..].iter().flat_map(|(.., piece)| piece.chars()).collect();
    let kept = ranked.into_iter().take(kept).map(|(_, Reverse(count), _, piece)| (piece, count));
    alphabet.into_iter().map(|character| (character.into(), 1)).chain(kept).collect()
}

fn merges(counts: Counts, ceiling: usize) -> Result<Tokenizer> {
    let special = SPECIAL.map(|token| AddedToken::from(token, true)).into();
    let trainer = BpeTrainer::builder()
        .vocab_size(ceiling)
        .special_tokens(special)
        .show_progress(false)
        .build();
    let mut model = BPE::builder().unk_token(SPECIAL[UNKNOWN as usize].into()).build()?;
    trainer.do_train(
        &commonest(counts).into_iter().map(|(piece, count)| (piece.into(), count)).collect(),
        &mut model,
    )?;
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_decoder(Some(metaspace()));
    Ok(tokenizer)
}
