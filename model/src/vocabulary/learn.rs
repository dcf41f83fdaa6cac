//! Training the word, character and BPE tokenisers.

use std::cmp::Reverse;

use adapbridge_lab::{
    experiment::{Experiment, TokenizerKind},
    metrics::is_cjk,
};
use adapbridge_shaders::token::UNKNOWN;
use serde_json::{Map, Value, json};
use tk_train::BpeTrainer;
use tokenizers::{Result, vocab::AddedToken};

use super::{
    SPECIAL,
    count::{Counts, commonest, count_pieces},
    pieces::{self, Splitter, metaspace},
};

/// Merges are learnt from this many of the commonest pieces. The trainer keeps about a kilobyte for
/// each, and the rest of a large corpus's long tail occurs too seldom to change many merges.
const MOST_PIECES: usize = 250_000;

/// Returns a `tokenizer.json`, in version 1.0 of that format.
pub fn learn<'a>(
    texts: impl Iterator<Item = (&'a str, u64)>,
    experiment: &Experiment,
) -> Result<Value> {
    let (steps, ceiling) = (pieces::steps(experiment), experiment.data.vocabulary);
    let splitter = Splitter::new(&steps).expect("these are our own steps");
    let counts = count_pieces(texts, &splitter, ceiling.max(MOST_PIECES));
    let (model, decoder) = match experiment.data.tokenizer {
        TokenizerKind::Word => (words(counts, ceiling), None),
        // With no room for a merge, BPE keeps the alphabet alone.
        TokenizerKind::Char => (merges(counts, 0)?, Some(metaspace())),
        TokenizerKind::Bpe => (merges(counts, ceiling)?, Some(metaspace())),
        TokenizerKind::Pretrained => {
            return Err("a pretrained one needs its model, in `from`".into());
        }
    };
    let normalizer = splitter.normalizer(experiment.data.lowercase);
    Ok(json!({
        "version": "1.0", "truncation": null, "padding": null, "added_tokens": [],
        "normalizer": normalizer, "pre_tokenizer": steps, "post_processor": null,
        "decoder": decoder, "model": model,
    }))
}

fn numbered(tokens: impl Iterator<Item = String>) -> Map<String, Value> {
    tokens.zip((0u32..).map(Value::from)).collect()
}

/// The commonest words. Where a script's characters alone would pass the ceiling, all are kept.
fn words(counts: Counts, ceiling: usize) -> Value {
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
    let vocabulary = numbered(SPECIAL.map(String::from).into_iter().chain(kept));
    json!({"type": "WordLevel", "vocab": vocabulary, "unk_token": SPECIAL[UNKNOWN as usize]})
}

fn merges(counts: Counts, ceiling: usize) -> Result<Value> {
    let special = SPECIAL.map(|token| AddedToken::from(token, true)).into();
    let trainer = BpeTrainer::builder()
        .vocab_size(ceiling)
        .special_tokens(special)
        .show_progress(false)
        .build();
    let (ids, merges, _) =
        trainer.do_train(&commonest(counts, MOST_PIECES).into_iter().collect())?;
    let mut tokens = Vec::from_iter(ids);
    tokens.sort_unstable_by_key(|&(_, id)| id);
    Ok(json!({
        "type": "BPE", "dropout": null, "unk_token": SPECIAL[UNKNOWN as usize],
        "continuing_subword_prefix": null, "end_of_word_suffix": null,
        "fuse_unk": false, "byte_fallback": false, "ignore_merges": false,
        "vocab": numbered(tokens.into_iter().map(|(token, _)| token)), "merges": merges,
    }))
}
