//! Training the word, character and BPE tokenisers.

use std::cmp::Reverse;

use adapbridge_lab::{
    experiment::{Experiment, TokenizerKind},
    metrics::is_cjk,
};
use adapbridge_shaders::token::UNKNOWN;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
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

use super::{SPACE_MARK, SPECIAL, Spacing, count_chunks};

/// A letter or digit of a script that is written with spaces.
const LETTER: &str = r"[\w&&[^\p{Han}\p{Hiragana}\p{Katakana}]]";

pub fn learn(texts: &[&str], experiment: &Experiment) -> Result<Tokenizer> {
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

fn count_pieces(texts: &[&str], splitter: &Sequence) -> Result<FxHashMap<String, u64>> {
    let split = |(chunk, count): (&str, u64)| -> Result<(Vec<String>, u64)> {
        let mut chunk = PreTokenizedString::from(chunk);
        splitter.pre_tokenize(&mut chunk)?;
        let pieces = chunk.get_splits(OffsetReferential::Normalized, OffsetType::None);
        Ok((pieces.into_iter().map(|(piece, ..)| piece.to_string()).collect(), count))
    };
    let chunks: Vec<_> = count_chunks(texts).into_par_iter().map(split).collect::<Result<_>>()?;
    let mut counts = FxHashMap::default();
    for (pieces, count) in chunks {
        pieces.into_iter().for_each(|piece| *counts.entry(piece).or_default() += count);
    }
    Ok(counts)
}

/// The commonest words. Where a script's characters alone would pass the ceiling, all are kept.
fn words(counts: FxHashMap<String, u64>, ceiling: usize) -> Result<WordLevel> {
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

fn merges(counts: FxHashMap<String, u64>, ceiling: usize) -> Result<Tokenizer> {
    let special = SPECIAL.map(|token| AddedToken::from(token, true)).into();
    let trainer = BpeTrainer::builder()
        .vocab_size(ceiling)
        .special_tokens(special)
        .show_progress(false)
        .build();
    let mut model = BPE::builder().unk_token(SPECIAL[UNKNOWN as usize].into()).build()?;
    trainer.do_train(
        &counts.into_iter().map(|(piece, count)| (piece.into(), count)).collect(),
        &mut model,
    )?;
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_decoder(Some(metaspace()));
    Ok(tokenizer)
}
