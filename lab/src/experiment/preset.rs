//! Model sizes, and the settings that an experiment starts from.

use super::*;
use crate::experiment::shipped::Shipped;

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
    /// Further settings, as `key=value` with spaces between, applied in order.
    settings: &'static [&'static str],
    /// Changes to the samplers' defaults, as `key=value` or `SAMPLER.key=value`.
    samplers: &'static str,
}

/// The paper's model and decoding, with fairseq's choices where it is silent.
const PAPER_MODEL: &str = "norm=post init=uniform decay=inverse-sqrt beam=5";
/// "8,192 tokens, update frequency 2, 4 GPUs" is 8 batches an update, of freely shuffled pairs.
const PAPER_RUN: &str = "epochs=64 accumulation=8 replies_together=1 clip=0 start=0 validations=64";

impl Preset {
    /// The sizes.
    #[rustfmt::skip]
    pub const ALL: [Self; 5] = [
        Self { name: "micro",  width: 32,  layers: 1, heads: 2, vocabulary: 256,   batch_tokens: 256,  learning_rate: 0.01,   warmup: 20,  settings: &["feed_forward=64"], samplers: "" },
        Self { name: "tiny",   width: 64,  layers: 2, heads: 4, vocabulary: 1_000, batch_tokens: 512,  learning_rate: 0.005,  warmup: 50,  settings: &[], samplers: "" },
        Self { name: "small",  width: 128, layers: 2, heads: 4, vocabulary: 4_000, batch_tokens: 1100, learning_rate: 0.003,  warmup: 200, settings: &[], samplers: "" },
        Self { name: "medium", width: 256, layers: 3, heads: 4, vocabulary: 8_000, batch_tokens: 2048, learning_rate: 0.0015, warmup: 400, settings: &[], samplers: "" },
        Self::BASE,
    ];

    const BASE: Self = Self {
        name: "base",
        width: 512,
        layers: 6,
        heads: 8,
        vocabulary: 11_527,
        batch_tokens: 8192,
        learning_rate: 0.0007,
        warmup: 4000,
        settings: &[PAPER_MODEL],
        samplers: "",
    };

    /// The paper's runs on each of its corpora, which the user brings.
    pub const PAPER: [Self; 3] = [
        Self {
            name: "stc",
            vocabulary: 10_599,
            settings: &[
                PAPER_MODEL,
                PAPER_RUN,
                "rules=stc tokenizer=word tokenize=space valid_size=23039 test_size=20749",
            ],
            ..Self::BASE
        },
        Self {
            name: "reddit",
            // Sentences of 64 words must survive BPE.
            settings: &[
                PAPER_MODEL,
                PAPER_RUN,
                "rules=reddit max_length=256 valid_size=23183 test_size=12429",
            ],
            ..Self::BASE
        },
        Self {
            name: "wmt14",
            vocabulary: 40_000,
            settings: &[
                PAPER_MODEL,
                PAPER_RUN,
                "rules=wmt14 max_length=250 valid_size=39414 test_size=3003",
            ],
            // The released OR-NMT recipe.
            samplers: "mu=50.0 word-oracle.noise=0.8",
            ..Self::BASE
        },
    ];

    pub fn every() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain(Self::PAPER)
    }

    pub fn named(name: &str) -> Result<Self, ExperimentError> {
        Self::every().find(|preset| preset.name == name).ok_or_else(|| {
            let known = Self::every().map(|preset| preset.name).collect::<Vec<_>>().join(", ");
            ExperimentError::UnknownName { kind: "preset", name: name.into(), known }
        })
    }

    /// Changes the samplers' defaults to this preset's.
    pub fn tune(&self, samplers: &mut [SamplerChoice]) {
        for (key, value) in self.samplers.split(' ').flat_map(parse_assignment) {
            for SamplerChoice { name, settings } in &mut *samplers {
                let key = key.strip_prefix(&format!("{name}.")).unwrap_or(&key);
                if let Some(setting) = settings.get_mut(key) {
                    *setting = value.clone();
                }
            }
        }
    }
}

impl Experiment {
    /// Teacher forcing on `data`. A shipped corpus brings its own preset, tokeniser and length;
    /// other data gets `small` for 8 epochs.
    pub fn new(data: &[String], preset: Option<&str>) -> Result<Self, ExperimentError> {
        let shipped = Shipped::find(data);
        let preset = Preset::named(preset.unwrap_or(shipped.map_or("small", |s| s.preset)))?;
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
                feed_forward: 4 * preset.width,
                norm: NormPlacement::Pre,
                dropout: 0.1,
                init: Init::Scaled,
            },
            training: Training {
                steps: shipped.map_or(0, |s| s.steps),
                epochs: if shipped.is_some() { 0 } else { 8 },
                batch_tokens: preset.batch_tokens,
                accumulation: 1,
                replies_together: 5,
                learning_rate: preset.learning_rate,
                warmup: preset.warmup,
                decay: Decay::Linear,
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
                from: String::new(),
                precision: Precision::F32,
            },
            clock: Clock { span: 64.0, start: 0.25, stop: 1.0 },
            sampler: SamplerChoice::teacher(),
            decoding: Decoding {
                beam: 1,
                length_penalty: 1.0,
                temperature: 0.0,
                tokenize: Tokenize::Mteval13a,
            },
        };
        let further = preset.settings.iter().flat_map(|text| text.split(' '));
        for assignment in further.chain(shipped.iter().flat_map(|it| it.settings).copied()) {
            let (key, value) = parse_assignment(assignment)?;
            experiment.set(&key, value)?;
        }
        Ok(experiment)
    }
}
