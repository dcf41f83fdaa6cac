//! Training the word, character and BPE tokenisers.

use std::cmp::Reverse;

use adapbridge_lab::{
    experiment::{Experiment, TokenizerKind},
    metrics::is_cjk,
};
use adapbridge_shaders::token::UNKNOWN;
use tokenizers::{
    AddedToken, Result, Tokenizer,
    models::{
        bpe::{BPE, BpeTrainer},
        wordlevel::WordLevel,
    },
    normalizers::Lowercase,
};

use super::{
    SPECIAL,
    count::{Counts, commonest, count_pieces},
    pieces::{self, Splitter, metaspace},
};

/// Merges are learnt from this many of the commonest pieces. The trainer keeps about a kilobyte for
/// each, and the rest of a large corpus's long tail occurs too seldom to change many merges.
const MOST_PIECES: usize = 250_000;

pub fn learn<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    experiment: &Experiment,
) -> Result<Tokenizer> {
    let (steps, ceiling) = (pieces::steps(experiment)?, experiment.data.vocabulary);
    let splitter = Splitter::new(&steps).expect("these are our own steps");
    let counts = count_pieces(texts, &splitter, ceiling.max(MOST_PIECES));
    let mut tokenizer = match experiment.data.tokenizer {
        TokenizerKind::Word => Tokenizer::new(words(counts, ceiling)?),
        // With no room for a merge, BPE keeps the alphabet alone.
        TokenizerKind::Char => merges(counts, 0)?,
        TokenizerKind::Bpe => merges(counts, ceiling)?,
    };
    tokenizer.with_pre_tokenizer(Some(steps));
    tokenizer.with_normalizer(experiment.data.lowercase.then_some(Lowercase))?;
    Ok(tokenizer)
}

/// The commonest words. Where a script's characters alone would pass the ceiling, all are kept.
fn words(counts: Counts, ceiling: usize) -> Result<WordLevel> {
    let mut ranked: Vec<_> =
        counts.into_iter().map(|(word, count)| (Reverse(count), word.into_string())).collect();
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

fn merges(counts: Counts, ceiling: usize) -> Result<Tokenizer> {
    let special = SPECIAL.map(|token| AddedToken::from(token, true)).into();
    let trainer = BpeTrainer::builder()
        .vocab_size(ceiling)
        .special_tokens(special)
        .show_progress(false)
        .build();
    let mut model = BPE::builder().unk_token(SPECIAL[UNKNOWN as usize].into()).build()?;
    trainer.do_train(&commonest(counts, MOST_PIECES).into_iter().collect(), &mut model)?;
    let mut tokenizer = Tokenizer::new(model);
    tokenizer.with_decoder(Some(metaspace()));
    Ok(tokenizer)
}
