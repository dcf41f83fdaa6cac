//! What a checkpoint says of itself.

use std::io::Read;

use adapbridge_lab::{
    corpus::ContextSet,
    experiment::{Experiment, Precision},
    metrics::outcome::{DataFacts, Outcome, Provenance, Summary},
};
use adapbridge_shaders::Quantity;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Counters, ValidationHistory, broken, hash_tensors};
use crate::{Model, ModelError, Test, dataset::Dataset, vocabulary::Vocabulary};

/// The version that checkpoints are written in. Version 1 lacks the hashes and the pair counts, and
/// has other names for two fields.
const FORMAT: u64 = 2;
/// The metadata entry that holds the header as JSON.
pub(super) const KEY: &str = "adapbridge";
/// The `safetensors` format's own limit on its table.
const LONGEST_TABLE: u64 = 100_000_000;

/// The experiment, how far it has come, and what the weights belong to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: u64,
    pub experiment: Experiment,
    /// [`Dataset::fingerprint`], in hexadecimal.
    pub data: String,
    /// [`Vocabulary::hash`].
    #[serde(default)]
    pub tokenizer: Option<String>,
    /// A hash of all the file's tensors.
    #[serde(default)]
    pub checksum: Option<String>,
    #[serde(default)]
    training_pairs: usize,
    #[serde(default)]
    dropped_pairs: usize,
    /// The data's position follows from the step.
    pub counters: Counters,
    /// The length of `metrics.jsonl` at this step. Only the resume state has it, and the moments.
    pub metrics_bytes: Option<u64>,
    #[serde(default, alias = "standing")]
    pub validations: ValidationHistory,
    #[serde(default, alias = "makers")]
    pub lineage: Lineage,
    /// The steps whose weights these are the mean of. Empty stands for the counters' step.
    #[serde(default)]
    pub weights_of: Vec<u64>,
}

/// Everything that has trained a run, in order of first appearance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub versions: Vec<String>,
    pub builds: Vec<String>,
    pub devices: Vec<String>,
    /// A hash of the weights that a fork began with.
    pub forked_from: Option<String>,
    /// A hash of the weights of the truth that it learns from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distilled_from: Option<String>,
    /// The ranks that made the last update, if there were several.
    #[serde(default)]
    pub ranks: Option<u32>,
    /// What a CPU multiplied in, if one has trained the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_precision: Option<Precision>,
}

impl Lineage {
    pub(crate) fn add(&mut self, version: &str, build: &str, device: &str) {
        let lists = [&mut self.versions, &mut self.builds, &mut self.devices];
        for (list, name) in lists.into_iter().zip([version, build, device]) {
            if !list.iter().any(|known| known == name) {
                list.push(name.into());
            }
        }
    }
}

impl Header {
    pub(crate) fn new(experiment: &Experiment, dataset: &Dataset, counters: Counters) -> Self {
        let DataFacts { training_pairs, dropped_pairs, .. } = dataset.facts();
        Self {
            data: format!("{:016x}", dataset.fingerprint),
            tokenizer: Some(dataset.vocabulary.hash()),
            training_pairs,
            dropped_pairs,
            counters,
            ..Self::pretrained(experiment)
        }
    }

    /// What a CPU must multiply in to go on with this run. A `mixed` run that names nothing was
    /// trained on a GPU, or in f32 by version 0.2.0.
    pub(crate) fn began_in(&self) -> Option<Precision> {
        let is_mixed = self.experiment.training.precision == Precision::Mixed;
        self.lineage
            .cpu_precision
            .or((is_mixed && self.counters.step > 0).then_some(Precision::F32))
    }

    /// The header of weights that have made no update here, on any data.
    pub fn pretrained(experiment: &Experiment) -> Self {
        Self {
            format: FORMAT,
            experiment: experiment.clone(),
            data: String::new(),
            tokenizer: None,
            checksum: None,
            training_pairs: 0,
            dropped_pairs: 0,
            counters: Counters::default(),
            metrics_bytes: None,
            validations: ValidationHistory::default(),
            lineage: Lineage::default(),
            weights_of: Vec::new(),
        }
    }

    /// Reads the beginning of a checkpoint, and none of its tensors.
    pub fn read(mut file: impl Read) -> Result<Self, ModelError> {
        let (mut length, mut table) = ([0; 8], Vec::new());
        file.read_exact(&mut length).map_err(broken)?;
        let length = u64::from_le_bytes(length);
        if length > LONGEST_TABLE {
            return Err(broken("it is no safetensors file"));
        }
        file.take(length).read_to_end(&mut table).map_err(broken)?;
        let table: Value = serde_json::from_slice(&table).map_err(broken)?;
        let text = table["__metadata__"][KEY].as_str().ok_or_else(|| broken("it has no header"))?;

        let header: Value = serde_json::from_slice(text.as_bytes()).map_err(broken)?;
        if !matches!(header["format"].as_u64(), Some(1..=FORMAT)) {
            return Err(broken(format!(
                "it has format {}, and this release reads formats up to {FORMAT}",
                header["format"]
            )));
        }
        let mut header: Self = serde_json::from_slice(text.as_bytes()).map_err(broken)?;
        header.experiment.validate()?;
        if header.lineage.builds.is_empty() && header.counters.step > 0 {
            header.lineage.add("unknown", "unknown", "unknown");
        }
        Ok(header)
    }

    /// The steps whose weights the file holds the mean of.
    pub fn steps(&self) -> Vec<u64> {
        if self.weights_of.is_empty() { vec![self.counters.step] } else { self.weights_of.clone() }
    }

    /// Whether the data had this [fingerprint](Dataset::fingerprint). A pretrained model goes with any.
    pub fn was_trained_on(&self, fingerprint: u64) -> bool {
        self.data.is_empty() || u64::from_str_radix(&self.data, 16) == Ok(fingerprint)
    }

    /// Fails if the weights name another tokeniser.
    pub fn check_tokenizer(&self, vocabulary: &Vocabulary) -> Result<(), ModelError> {
        match &self.tokenizer {
            Some(hash) if *hash != vocabulary.hash() => Err(ModelError::OtherTokenizer),
            _ => Ok(()),
        }
    }

    /// Fails unless this is a state of `experiment` on the data of that fingerprint, wherever the
    /// data now lies.
    pub fn fits(&self, experiment: &Experiment, fingerprint: u64) -> Result<(), ModelError> {
        match self.experiment.difference(experiment) {
            Some(difference) => Err(ModelError::OtherExperiment(Box::new(difference))),
            None if self.was_trained_on(fingerprint) => Ok(()),
            None => Err(ModelError::OtherData),
        }
    }

    /// Scores this checkpoint's `model` on `test`. The result says what made it, and how many of
    /// the test's contexts are among the `trained` ones.
    pub async fn score(
        &self,
        model: &Model,
        test: Test<'_>,
        trained: &ContextSet,
        device: &str,
    ) -> Result<Outcome, ModelError> {
        let Self { counters, lineage, .. } = self;
        let weights = hash_tensors(&model.transformer, &[Quantity::Value], counters.step).await?;
        let evaluation = Box::pin(model.evaluate(test)).await?;
        let test = test.split;
        if !evaluation.ppl.is_finite() {
            return Err(ModelError::Diverged { step: counters.step });
        }
        let steps: Vec<String> = self.steps().iter().map(u64::to_string).collect();
        let summary = Summary {
            device: device.into(),
            ranks: lineage.ranks.unwrap_or(1),
            steps: counters.step,
            resumed_from_step: None,
            target_tokens_per_second: counters.tokens as f64 / counters.seconds.max(1e-9),
            ppl: evaluation.ppl,
            text: evaluation.text,
            rates: counters.rates(),
            exposure: evaluation.exposure,
            controls: evaluation.controls,
            temperatures: evaluation.temperatures,
            replies_at_limit: evaluation.replies_at_limit,
            data: DataFacts {
                training_pairs: self.training_pairs,
                dropped_pairs: self.dropped_pairs,
                test_contexts_in_training: trained.count(&test.context_hashes),
                unknown_tokens: test.unknown_tokens(&model.vocabulary).percent(),
            },
            provenance: Provenance {
                version: lineage.versions.join("+"),
                build: lineage.builds.join("+"),
                data_hash: self.data.clone(),
                trained_on: lineage.devices.join("+"),
                weights: match &steps[..] {
                    [step] => format!("step {step}"),
                    steps => format!("the mean of steps {}", steps.join(", ")),
                },
                weights_hash: format!("{:016x}", weights.digest()),
                tokenizer_hash: model.vocabulary.hash(),
                test_hash: test.hash.clone(),
            },
        };
        let (experiment, samples) = (model.experiment.clone(), evaluation.samples);
        let name = experiment.sampler.name.clone();
        Ok(Outcome { name, experiment, summary, records: Vec::new(), samples })
    }

    pub(super) fn quantities(&self) -> &'static [Quantity] {
        match self.metrics_bytes {
            Some(_) => &[Quantity::Value, Quantity::FirstMoment, Quantity::SecondMoment],
            None => &[Quantity::Value],
        }
    }
}
