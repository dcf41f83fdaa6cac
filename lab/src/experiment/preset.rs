//! Model sizes, and the settings that an experiment starts from.

use super::*;
use crate::shipped::Shipped;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    pub width: usize,
    /// Layers in the encoder, and as many in the decoder.
    pub layers: usize,
    pub heads: usize,
    pub vocabulary: usize,
    pub batch_tokens: usize,
    pub learning_rate: f64,
    pub warmup: u32,
}

impl Preset {
    #[rustfmt::skip]
    pub const ALL: [Self; 5] = [
        Self { name: "micro",  width: 32,  layers: 1, heads: 2, vocabulary: 256,    batch_tokens: 256,  learning_rate: 0.01,   warmup: 20 },
        Self { name: "tiny",   width: 64,  layers: 2, heads: 4, vocabulary: 1_000,  batch_tokens: 512,  learning_rate: 0.005,  warmup: 50 },
        Self { name: "small",  width: 128, layers: 2, heads: 4, vocabulary: 4_000,  batch_tokens: 1100, learning_rate: 0.003,  warmup: 200 },
        Self { name: "medium", width: 256, layers: 3, heads: 4, vocabulary: 8_000,  batch_tokens: 2048, learning_rate: 0.0015, warmup: 400 },
        Self { name: "base",   width: 512, layers: 6, heads: 8, vocabulary: 11_527, batch_tokens: 8192, learning_rate: 0.0007, warmup: 4000 },
    ];

    pub fn named(name: &str) -> Result<Self, ExperimentError> {
        let found = Self::ALL.into_iter().find(|preset| preset.name == name);
        found.ok_or_else(|| ExperimentError::UnknownName {
            kind: "preset",
            name: name.into(),
            known: Self::ALL.map(|preset| preset.name).join(", "),
        })
    }
}

impl Experiment {
    /// Teacher forcing on `data`. A shipped corpus brings its own preset, tokeniser and length;
    /// other data gets `small` for 8 epochs.
    pub fn new(data: &[String], preset: Option<&str>) -> Result<Self, ExperimentError> {
        let shipped = Shipped::find(data);
        let preset = Preset::named(preset.unwrap_or(shipped.map_or("small", |s| s.preset)))?;
        let paper = preset.name == "base";
        let mut experiment = Self {
            format: FORMAT,
            seed: 1,
            data: Data {
                train: data.to_vec(),
                valid: Vec::new(),
                test: Vec::new(),
                encoding: "utf-8".into(),
                columns: Vec::new(),
                tokenizer: shipped.map_or(TokenizerKind::Bpe, |s| s.tokenizer),
                vocabulary: preset.vocabulary,
                lowercase: shipped.is_some(),
                max_length: if shipped.is_some() { 48 } else { 128 },
                cut: false,
                rules: Rules::None,
                valid_size: 0,
                test_size: 0,
                split_seed: 0,
            },
            model: Model {
                width: preset.width,
                encoder_layers: preset.layers,
                decoder_layers: preset.layers,
                heads: preset.heads,
                feed_forward: preset.width * if preset.name == "micro" { 2 } else { 4 },
                norm: if paper { NormPlacement::Post } else { NormPlacement::Pre },
                dropout: 0.1,
                init: if paper { Init::Uniform } else { Init::Scaled },
            },
            training: Training {
                steps: shipped.map_or(0, |s| s.steps),
                epochs: if shipped.is_some() { 0 } else { 8 },
                batch_tokens: preset.batch_tokens,
                accumulation: 1,
                replies_together: 5,
                learning_rate: preset.learning_rate,
                warmup: preset.warmup,
                decay: if paper { Decay::InverseSqrt } else { Decay::Linear },
                clip: 1.0,
                label_smoothing: 0.1,
                adam_beta1: 0.9,
                adam_beta2: 0.98,
                adam_epsilon: 1e-8,
                log_every: 10,
                validations: 8,
                trace_every: 0,
                keep: Training::usual_keep(),
                patience: 0,
                select: Select::Last,
                best_from: BestFrom::Sampler,
            },
            clock: Clock { span: 64.0, start: 0.25, stop: 1.0 },
            sampler: SamplerChoice { name: "teacher".into(), settings: Table::new() },
            decoding: Decoding {
                beam: if paper { 5 } else { 1 },
                length_penalty: 1.0,
                temperature: 0.0,
                tokenize: Tokenize::Mteval13a,
            },
        };
        for assignment in shipped.into_iter().flat_map(|shipped| shipped.settings) {
            let (key, value) = parse_assignment(assignment)?;
            experiment.set(&key, value)?;
        }
        Ok(experiment)
    }
}
