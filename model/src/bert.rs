//! Sentence similarity from a pretrained BERT (the paper's section 4.4), on Burn's stock CPU
//! operations.

use std::collections::BTreeMap;

use adapbridge_lab::metrics::TextScores;
use adapbridge_shaders::token;
use burn::tensor::{
    DType, Device, Tensor, TensorData,
    activation::gelu,
    module::{attention, embedding, layer_norm, linear},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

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
    Weights(#[from] safetensors::SafeTensorError),
    #[error("model.safetensors has no {name} of floats with the shape {shape:?}")]
    Tensor { name: String, shape: Vec<usize> },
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

/// A weight and its bias.
type Affine<const D: usize> = (Tensor<D>, Tensor<1>);

struct Layer {
    query_key_value: [Affine<2>; 3],
    attended: (Affine<2>, Affine<1>),
    inner: Affine<2>,
    outer: (Affine<2>, Affine<1>),
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn get<const D: usize>(&self, name: &str, shape: [usize; D]) -> Result<Tensor<D>, BertError> {
        // Google's own checkpoints have a prefix, and TensorFlow's names for a norm's weights.
        let google = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let names = [name, &google].map(|name| [name.to_owned(), format!("bert.{name}")]);
        let missing = || BertError::Tensor { name: name.into(), shape: shape.into() };
        let found = names.iter().flatten().find_map(|name| self.0.tensor(name).ok());
        let view = found.filter(|view| view.shape() == shape).ok_or_else(missing)?;
        let stored = match view.dtype() {
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            _ => return Err(missing()),
        };
        let data = TensorData::from_bytes_vec(view.data().to_vec(), shape, stored);
        Ok(Tensor::from_data(data, (&Device::flex(), DType::F32)))
    }

    fn dense(&self, name: &str, inputs: usize, outputs: usize) -> Result<Affine<2>, BertError> {
        let weight = self.get(&format!("{name}.weight"), [outputs, inputs])?.transpose();
        Ok((weight, self.get(&format!("{name}.bias"), [outputs])?))
    }

    fn norm(&self, part: &str, width: usize) -> Result<Affine<1>, BertError> {
        let get = |name| self.get(&format!("{part}.LayerNorm.{name}"), [width]);
        Ok((get("weight")?, get("bias")?))
    }

    fn layer(&self, number: usize, config: &Config) -> Result<Layer, BertError> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let named = |part: &str| format!("encoder.layer.{number}.{part}");
        let head = |name| self.dense(&named(&format!("attention.self.{name}")), width, width);
        let output = |part: &str, inputs| -> Result<_, BertError> {
            let dense = self.dense(&named(&format!("{part}.dense")), inputs, width)?;
            Ok((dense, self.norm(&named(part), width)?))
        };
        Ok(Layer {
            query_key_value: [head("query")?, head("key")?, head("value")?],
            attended: output("attention.output", width)?,
            inner: self.dense(&named("intermediate.dense"), width, inner)?,
            outer: output("output", inner)?,
        })
    }
}

/// A pretrained BERT encoder on the CPU, for sentence similarity.
pub struct Bert {
    config: Config,
    /// The unit vector of each text that has been read.
    vectors: FxHashMap<String, Vec<f32>>,
    tokenizer: Tokenizer,
    words: Tensor<2>,
    /// The position embeddings, with the first segment's embedding added.
    positions: Tensor<2>,
    norm: Affine<1>,
    layers: Vec<Layer>,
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
        let tokenizer = tokenizers::from_bytes(tokenizer)?;
        if tokenizer.get_vocab(true).any(|(_, id)| id as usize >= config.vocab_size) {
            return Err(BertError::Mismatch("the tokeniser has more tokens than the embedding"));
        }

        let weights = Weights(SafeTensors::deserialize(weights)?);
        let table = |name, rows| weights.get(&format!("embeddings.{name}.weight"), [rows, width]);
        let segment = table("token_type_embeddings", config.type_vocab_size)?.narrow(0, 0, 1);
        let layers = (0..config.num_hidden_layers).map(|number| weights.layer(number, &config));
        Ok(Self {
            words: table("word_embeddings", config.vocab_size)?,
            positions: table("position_embeddings", longest)? + segment,
            norm: weights.norm("embeddings", width)?,
            layers: layers.collect::<Result<_, _>>()?,
            tokenizer,
            config,
            vectors: FxHashMap::default(),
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

    /// A unit vector for each text that has none yet. Only texts of one length go together, unpadded.
    fn embed<'a>(
        &self,
        texts: impl Iterator<Item = &'a String>,
    ) -> Result<Vec<(String, Vec<f32>)>, BertError> {
        let mut texts: Vec<&str> =
            texts.filter(|it| !self.vectors.contains_key(*it)).map(String::as_str).collect();
        texts.sort_unstable();
        texts.dedup();
        let mut by_length = BTreeMap::<usize, Vec<_>>::new();
        let truncation = TruncationParams::new(self.config.max_position_embeddings);
        let options = EncodeOptions::default().without_padding().with_truncation(truncation);
        for text in texts {
            let ids = self.tokenizer.encode(text, &options).wait()?[0].ids().to_vec();
            by_length.entry(ids.len()).or_default().push((text, ids));
        }
        if by_length.contains_key(&0) {
            return Err(BertError::Mismatch("the tokeniser adds no [CLS] token"));
        }
        let batches: Vec<_> = (by_length.iter())
            .flat_map(|(&length, texts)| texts.chunks(TOKENS_AT_ONCE.div_ceil(length)))
            .collect();
        let vectors = batches.into_par_iter().flat_map_iter(|batch| {
            let ids: Vec<u32> = batch.iter().flat_map(|(_, ids)| ids).copied().collect();
            let pooled: Vec<f32> = self.pool(&ids, batch.len()).into_data().iter().collect();
            let vectors = pooled.chunks(self.config.hidden_size).map(Vec::from);
            batch.iter().map(|&(text, _)| text.to_owned()).zip(vectors).collect::<Vec<_>>()
        });
        Ok(vectors.collect())
    }

    /// `[count, width]`: each sentence's mean last state, special tokens included, at unit length.
    fn pool(&self, ids: &[u32], count: usize) -> Tensor<2> {
        let Config { hidden_size: width, num_attention_heads: heads, .. } = self.config;
        let (rows, length) = (ids.len(), ids.len() / count);
        let dense = |x: Tensor<2>, (weight, bias): &Affine<2>| {
            linear(x, weight.clone(), Some(bias.clone()))
        };
        let norm = |x: Tensor<2>, (gain, bias): &Affine<1>| {
            layer_norm(x, gain.clone(), Some(bias.clone()), self.config.layer_norm_eps)
        };

        let ids = token::ids(ids, &Device::flex()).reshape([count, length]);
        let positions = self.positions.clone().narrow(0, 0, length).unsqueeze::<3>();
        let embedded = embedding(self.words.clone(), ids) + positions;
        let mut states = norm(embedded.reshape([rows, width]), &self.norm);
        for Layer { query_key_value, attended, inner, outer } in &self.layers {
            let [query, key, value] = query_key_value.each_ref().map(|part| {
                let split = [count, length, heads, width / heads];
                dense(states.clone(), part).reshape(split).swap_dims(1, 2)
            });
            let mixed = attention(query, key, value, None, None, Default::default());
            let mixed = mixed.swap_dims(1, 2).reshape([rows, width]);
            states = norm(dense(mixed, &attended.0) + states, &attended.1);
            states = norm(dense(gelu(dense(states.clone(), inner)), &outer.0) + states, &outer.1);
        }
        let mean = states.reshape([count, length, width]).mean_dim(1).reshape([count, width]);
        mean.clone() / (mean.clone() * mean).sum_dim(1).sqrt()
    }
}

fn mean(vectors: &[Vec<f64>]) -> Vec<f64> {
    let feature = |at: usize| vectors.iter().map(|it| it[at]).sum::<f64>() / vectors.len() as f64;
    (0..vectors[0].len()).map(feature).collect()
}
