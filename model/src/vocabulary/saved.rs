//! Reading back a `tokenizer.json` of our own.
//!
//! `tokenizers` reads every kind of model, normaliser and decoder, which would add to the download
//! of the page's worker.

use adapbridge_lab::experiment::TokenizerKind;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use tokenizers::{
    ModelWrapper, PreTokenizerWrapper, Result, Tokenizer,
    models::{bpe::BPE, wordlevel::WordLevel},
    normalizers::Lowercase,
    pre_tokenizers::{sequence::Sequence, split::SplitPattern, whitespace::WhitespaceSplit},
};

use super::pieces::{isolate, metaspace};

pub const FOREIGN: &str = "it is not one of AdapBridge's";

#[derive(Deserialize)]
struct Saved<M> {
    model: M,
    normalizer: Option<Part>,
    pre_tokenizer: Steps,
    decoder: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Steps {
    pretokenizers: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: String,
    pattern: Option<SplitPattern>,
}

pub fn read(json: &[u8], kind: TokenizerKind) -> Result<Tokenizer> {
    match kind {
        TokenizerKind::Word => read_with::<WordLevel>(json),
        TokenizerKind::Char | TokenizerKind::Bpe => read_with::<BPE>(json),
    }
}

fn read_with<M: DeserializeOwned + Into<ModelWrapper>>(json: &[u8]) -> Result<Tokenizer> {
    let saved: Saved<M> = serde_json::from_slice(json)?;
    if saved.normalizer.as_ref().is_some_and(|part| part.kind != "Lowercase") {
        return Err(FOREIGN.into());
    }
    let steps = saved.pre_tokenizer.pretokenizers.into_iter().map(step);
    let mut tokenizer = Tokenizer::new(saved.model);
    tokenizer.with_pre_tokenizer(Some(Sequence::new(steps.collect::<Result<_>>()?)));
    tokenizer.with_normalizer(saved.normalizer.is_some().then_some(Lowercase))?;
    tokenizer.with_decoder(saved.decoder.is_some().then(metaspace));
    Ok(tokenizer)
}

fn step(Part { kind, pattern }: Part) -> Result<PreTokenizerWrapper> {
    match (kind.as_str(), pattern) {
        ("WhitespaceSplit", _) => Ok(WhitespaceSplit.into()),
        ("Metaspace", _) => Ok(metaspace().into()),
        ("Split", Some(SplitPattern::Regex(pattern))) => isolate(pattern),
        _ => Err(FOREIGN.into()),
    }
}
