//! Sentence similarity from a pretrained BERT (the paper's section 4.4), on the CPU.

use std::sync::Arc;

use adapbridge_lab::{
    experiment::{Activation, Model as Shape, NormPlacement},
    metrics::TextScores,
};
use adapbridge_shaders::{
    Embedding, Layout, Norm, Positions, Spans, Weight, attention, embed, layer_norm, token,
};
use burn::tensor::{Device, Tensor};
use futures::FutureExt;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

use crate::{
    ModelError,
    batch::chunks_by_size,
    pretrained::{Family, Tensors},
    transformer::{
        Pass,
        layers::{Block, norm},
    },
};

/// No BERT has more layers than this.
const MOST_LAYERS: usize = 1000;
/// About how many tokens one thread takes through the layers at once.
const TOKENS_AT_ONCE: usize = 512;

/// Why a model's files cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum BertError {
    #[error("config.json is not a BERT's: {0}")]
    Config(#[from] serde_json::Error),
    #[error("config.json has {key} {found}, and only {supported} is supported")]
    Unsupported { key: &'static str, found: String, supported: &'static str },
    #[error("tokenizer.json: {0}")]
    Tokenizer(#[from] tokenizers::Error),
    #[error("model.safetensors: {0}")]
    Weights(#[from] ModelError),
    #[error("its files are not of one model: {0}")]
    Mismatch(&'static str),
}

#[derive(Deserialize)]
struct Config {
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f64,
}

impl Config {
    fn parse(bytes: &[u8]) -> Result<Self, BertError> {
        let json: serde_json::Value = serde_json::from_slice(bytes)?;
        let required = [
            ("model_type", "bert"),
            ("hidden_act", "gelu"),
            ("position_embedding_type", "absolute"),
        ];
        for (key, supported) in required {
            if let Some(found) = json.get(key).filter(|found| *found != supported) {
                return Err(BertError::Unsupported { key, found: found.to_string(), supported });
            }
        }
        Ok(serde_json::from_value(json)?)
    }
}

/// A pretrained BERT encoder on the CPU, for sentence similarity.
pub struct Bert {
    config: Config,
    /// The unit vector of each text that has been read.
    vectors: FxHashMap<String, Vec<f32>>,
    tokenizer: Tokenizer,
    words: Weight,
    positions: Weight,
    segments: Weight,
    norm: Norm,
    layers: Vec<Block>,
}

impl Bert {
    /// The files that [`Self::new`] takes, as Hugging Face names them.
    pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

    pub fn new([config, tokenizer, weights]: [&[u8]; 3]) -> Result<Self, BertError> {
        let config = Config::parse(config)?;
        let (width, longest) = (config.hidden_size, config.max_position_embeddings);
        if width.checked_rem(config.num_attention_heads) != Some(0) {
            return Err(BertError::Mismatch("the heads do not divide the width"));
        }
        let is_whole = |size: usize| size > 0 && size.is_multiple_of(4);
        if !is_whole(width)
            || !is_whole(config.intermediate_size)
            || config.num_hidden_layers > MOST_LAYERS
        {
            return Err(BertError::Mismatch(
                "its widths must be multiples of 4, in at most 1,000 layers",
            ));
        }
        let tokenizer = tokenizers::from_bytes(tokenizer)?;
        if tokenizer.get_vocab(true).any(|(_, id)| id as usize >= config.vocab_size) {
            return Err(BertError::Mismatch("the tokeniser has more tokens than the embedding"));
        }

        let shape = Shape {
            feed_forward: config.intermediate_size,
            norm: NormPlacement::Post,
            norm_epsilon: config.layer_norm_eps,
            activation: Activation::Gelu,
            ..Shape::sized(width, config.num_hidden_layers, config.num_attention_heads)
        };
        let mut layout = Layout::new(&Device::flex());
        let tables = [
            ("words", config.vocab_size),
            ("positions", longest),
            ("segments", config.type_vocab_size),
        ];
        let [words, positions, segments] =
            layout.add(tables.map(|(name, rows)| (name.into(), vec![rows, width])));
        let norm = norm(&mut layout, "encoder.embedding_norm", &shape);
        let layer = |number| Block::new(&mut layout, &format!("encoder.{number}"), &shape);
        let layers = (0..shape.encoder_layers).map(layer).collect();
        Tensors::new(Family::Bert, [weights])?.load(&layout.finish(), width, &|token| token)?;
        Ok(Self {
            config,
            vectors: FxHashMap::default(),
            tokenizer,
            words,
            positions,
            segments,
            norm,
            layers,
        })
    }

    /// Gives `scores` the replies' mean cosine with their references, and that minus the same with
    /// other contexts' references. A text is read once, however often it is scored.
    pub fn add_scores(
        &mut self,
        scores: &mut TextScores,
        replies: &[String],
        references: &[Vec<String>],
    ) -> Result<(), BertError> {
        let new = self.embed(replies.iter().chain(references.iter().flatten()))?;
        self.vectors.extend(new);
        let of = |text: &String| self.vectors[text].iter().copied().map(f64::from).collect();
        let replies: Vec<Vec<f64>> = replies.iter().map(of).collect();
        let references: Vec<_> =
            references.iter().map(|texts| mean(&Vec::from_iter(texts.iter().map(of)))).collect();
        // A mean of cosines is the dot product of the mean vectors.
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let count = replies.len() as f64;
        let own = replies.iter().zip(&references).map(|(a, b)| dot(a, b)).sum::<f64>() / count;
        let others = (count * dot(&mean(&replies), &mean(&references)) - own) / (count - 1.0);
        (scores.similarity, scores.similarity_relevance) =
            (Some(own), (count > 1.0).then_some(own - others));
        Ok(())
    }

    /// A unit vector for each text that has none yet.
    fn embed<'a>(
        &self,
        texts: impl Iterator<Item = &'a String>,
    ) -> Result<Vec<(String, Vec<f32>)>, BertError> {
        let mut texts: Vec<&str> =
            texts.filter(|it| !self.vectors.contains_key(*it)).map(String::as_str).collect();
        texts.sort_unstable();
        texts.dedup();
        let truncation = TruncationParams::new(self.config.max_position_embeddings);
        let options = EncodeOptions::default().without_padding().with_truncation(truncation);
        let mut sentences = Vec::new();
        for &text in &texts {
            sentences.push(self.tokenizer.encode(text, &options).wait()?[0].ids().to_vec());
        }
        if sentences.iter().any(Vec::is_empty) {
            return Err(BertError::Mismatch("the tokeniser adds no [CLS] token"));
        }
        let batches = Vec::from_iter(chunks_by_size(&sentences, TOKENS_AT_ONCE, Vec::len));
        let vectors: Vec<_> = batches.into_par_iter().flat_map_iter(|it| self.pool(it)).collect();
        Ok(texts.into_iter().map(String::from).zip(vectors).collect())
    }

    /// Each sentence's mean last state, special tokens included, at unit length.
    fn pool(&self, sentences: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let (width, cpu) = (self.config.hidden_size, Device::flex());
        let (mut places, mut spans) = (Vec::new(), Vec::new());
        for sentence in sentences {
            spans.push(places.len()..places.len() + sentence.len());
            places.extend(0..sentence.len() as u32);
        }
        let look_up = |table: &Weight, tokens: &[u32], added, rows: &[u32]| {
            let (tokens, positions) =
                (token::ids(tokens, &cpu), Some((added, token::ids(rows, &cpu))));
            embed(
                Embedding { table: table.clone(), scale: 1.0, tokens, positions, dropout: None },
                false,
            )
        };
        let x = look_up(
            &self.words,
            &sentences.concat(),
            Positions::Learned(self.positions.clone()),
            &places,
        );
        // Every token is in the first segment.
        let rows = Vec::from_iter(0..places.len() as u32);
        let x = look_up(&self.segments, &vec![0; rows.len()], Positions::Fixed(x), &rows);

        let within = Spans::within(spans.iter().cloned(), false, &cpu);
        let states = self.layers.iter().fold(layer_norm(&x, &self.norm), |x, layer| {
            layer.apply(&x, &mut Pass::default(), |qkv| self.attend(qkv, &within))
        });
        let states = values(states);
        let unit_mean = |span: std::ops::Range<usize>| {
            let rows = states[span.start * width..span.end * width].chunks(width);
            let sum =
                Vec::from_iter((0..width).map(|at| rows.clone().map(|row| row[at]).sum::<f32>()));
            let length = sum.iter().map(|it| it * it).sum::<f32>().sqrt();
            sum.iter().map(|it| it / length).collect()
        };
        spans.into_iter().map(unit_mean).collect()
    }

    /// The attention kernel takes a head's width in fours, so other heads are widened with zeros.
    fn attend(&self, qkv: &Tensor<2>, spans: &Arc<Spans>) -> Tensor<2> {
        let (rows, heads) = (qkv.dims()[0], self.config.num_attention_heads);
        let size = self.config.hidden_size / heads;
        let wide = size.next_multiple_of(4);
        if wide == size {
            return attention(qkv, None, spans, heads);
        }
        // This makes up for the kernel's division by the root of the wider size.
        let stretch = (wide as f32 / size as f32).sqrt();
        let mut widened = Vec::new();
        for (number, head) in values(qkv.clone()).chunks(size).enumerate() {
            let factor = if number % (3 * heads) < heads { stretch } else { 1.0 };
            widened.extend(head.iter().map(|value| value * factor));
            widened.resize((number + 1) * wide, 0.0);
        }
        let widened = token::floats(widened, [rows, 3 * heads * wide], &Device::flex());
        let mixed = values(attention(&widened, None, spans, heads));
        let narrowed = mixed.chunks(wide).flat_map(|head| &head[..size]).copied().collect();
        token::floats(narrowed, [rows, heads * size], &Device::flex())
    }
}

fn values(tensor: Tensor<2>) -> Vec<f32> {
    let read = token::read_floats(tensor).now_or_never();
    read.and_then(Result::ok).expect("a read from the CPU neither waits nor fails")
}

fn mean(vectors: &[Vec<f64>]) -> Vec<f64> {
    let feature = |at: usize| vectors.iter().map(|it| it[at]).sum::<f64>() / vectors.len() as f64;
    (0..vectors[0].len()).map(feature).collect()
}
