//! Model sizes, and the settings that an experiment starts from.

use super::*;
use crate::experiment::shipped::Shipped;

/// A model size, with the settings that suit it.
#[derive(Debug, Clone, Copy)]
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
    /// Makes any further changes to the defaults.
    adjust: fn(&mut Experiment),
}

/// The paper's model and decoding, with fairseq's choices where it is silent.
fn paper_model(experiment: &mut Experiment) {
    (experiment.model.norm, experiment.model.init) = (NormPlacement::Post, Init::Uniform);
    (experiment.training.decay, experiment.decoding.beam) = (Decay::InverseSqrt, 5);
}

/// The paper's run on one corpus, with the pairs that it holds out for validation and the test.
/// "8,192 tokens, update frequency 2, 4 GPUs" is 8 batches an update, of freely shuffled pairs.
fn paper_run(experiment: &mut Experiment, rules: Rules, held_out: (usize, usize)) {
    paper_model(experiment);
    let Experiment { data, training, clock, .. } = experiment;
    (data.rules, (data.valid_size, data.test_size)) = (rules, held_out);
    (training.steps, training.epochs, training.validations) = (0, 64, 64);
    (training.accumulation, training.replies_together) = (8, 1);
    (training.clip, clock.start) = (0.0, 0.0);
}

impl Preset {
    /// The sizes.
    #[rustfmt::skip]
    pub const ALL: [Self; 5] = [
        Self { name: "micro",  width: 32,  layers: 1, heads: 2, vocabulary: 256,   batch_tokens: 256,  learning_rate: 0.01,   warmup: 20,  adjust: |it| it.model.feed_forward = 64 },
        Self { name: "tiny",   width: 64,  layers: 2, heads: 4, vocabulary: 1_000, batch_tokens: 512,  learning_rate: 0.005,  warmup: 50,  adjust: |_| () },
        Self { name: "small",  width: 128, layers: 2, heads: 4, vocabulary: 4_000, batch_tokens: 1100, learning_rate: 0.003,  warmup: 200, adjust: |_| () },
        Self { name: "medium", width: 256, layers: 3, heads: 4, vocabulary: 8_000, batch_tokens: 2048, learning_rate: 0.0015, warmup: 400, adjust: |_| () },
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
        adjust: paper_model,
    };

    /// The paper's runs on each of its corpora, which the user brings.
    pub const PAPER: [Self; 3] = [
        Self {
            name: "stc",
            vocabulary: 10_599,
            adjust: |it| {
                paper_run(it, Rules::Stc, (23_039, 20_749));
                (it.data.tokenizer, it.decoding.tokenize) = (TokenizerKind::Word, Tokenize::Space);
            },
            ..Self::BASE
        },
        Self {
            name: "reddit",
            adjust: |it| {
                paper_run(it, Rules::Reddit, (23_183, 12_429));
                // Sentences of 64 words must survive BPE.
                it.data.max_length = 256;
            },
            ..Self::BASE
        },
        Self {
            name: "wmt14",
            vocabulary: 40_000,
            adjust: |it| {
                paper_run(it, Rules::Wmt14, (39_414, 3003));
                it.data.max_length = 250;
            },
            ..Self::BASE
        },
    ];

    /// Whether `name` is one of [`Self::PAPER`].
    pub fn is_the_papers(name: Option<&str>) -> bool {
        Self::PAPER.iter().any(|preset| Some(preset.name) == name)
    }

    pub fn every() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain(Self::PAPER)
    }

    pub fn named(name: &str) -> Result<Self, ExperimentError> {
        Self::every().find(|preset| preset.name == name).ok_or_else(|| {
            let known = Self::every().map(|preset| preset.name).collect::<Vec<_>>().join(", ");
            ExperimentError::UnknownName { kind: "preset", name: name.into(), known }
        })
    }

    /// Changes the samplers' defaults to this preset's. `wmt14` has the released OR-NMT recipe.
    pub fn tune(&self, samplers: &mut [SamplerChoice]) {
        for sampler in samplers.iter_mut().filter(|_| self.name == "wmt14") {
            if let Some(mu) = sampler.settings.get_mut("mu") {
                *mu = 50.0.into();
            }
            if sampler.name == "word-oracle" {
                sampler.settings.insert("noise".into(), 0.8.into());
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
                header: HasHeader::Auto,
                separator: Separator::Auto,
                turns: String::new(),
                literal: false,
                kind: DataKind::Pairs,
                start_token: String::new(),
                end_token: String::new(),
                chat_template: String::new(),
                tokenizer: shipped.map_or(TokenizerKind::Bpe, |s| s.tokenizer),
                vocabulary: preset.vocabulary,
                lowercase: shipped.is_some(),
                max_length: if shipped.is_some() { 48 } else { 128 },
                cut: false,
                rules: Rules::None,
                valid_size: 0,
                test_size: shipped.map_or(0, |s| s.test_size),
                split_seed: 0,
            },
            model: Model::sized(preset.width, preset.layers, preset.heads),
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
                rarity: 0.0,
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
                pretrained: String::new(),
                truth: String::new(),
                precision: Precision::Auto,
            },
            clock: Clock { span: 64.0, start: 0.25, stop: 1.0 },
            sampler: SamplerChoice::teacher(),
            decoding: Decoding::default(),
        };
        (preset.adjust)(&mut experiment);
        if shipped.is_none() && experiment.decoding.tokenize == Tokenize::Mteval13a {
            experiment.decoding.tokenize = Tokenize::Auto;
        }
        // Label smoothing would itself cause most of the error that such a task measures.
        if shipped.is_some_and(|shipped| shipped.truth_is_known) {
            (experiment.training.label_smoothing, experiment.model.dropout) = (0.0, 0.0);
        }
        if shipped.is_some_and(|shipped| shipped.name == Shipped::TEXT) {
            experiment.model.architecture = ArchitectureKind::Decoder;
            experiment.read_as(DataKind::Text);
        }
        Ok(experiment)
    }

    /// Sets `kind`, and what goes with it.
    pub fn read_as(&mut self, kind: DataKind) {
        self.data.kind = kind;
        if kind == DataKind::Text {
            self.data.cut = true;
            let is_new = self.training.from.is_empty() && self.training.pretrained.is_empty();
            if is_new && self.model.is_decoder_only() {
                self.model.opening = Opening::Prompt;
            }
        }
    }
}
