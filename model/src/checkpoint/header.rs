//! What a checkpoint says of itself.

use std::io::Read;

use adapbridge_lab::{
    experiment::Experiment,
    metrics::outcome::{Provenance, Summary},
};
use adapbridge_shaders::Quantity;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::broken;
use crate::{Counters, Evaluation, ModelError, trainer::ValidationHistory};

/// The version of every checkpoint.
const FORMAT: u64 = 1;
/// The metadata entry that holds the header as JSON.
pub(super) const KEY: &str = "adapbridge";
/// The `safetensors` format's own limit on its table.
const LONGEST_TABLE: u64 = 100_000_000;

/// The experiment, and how far it has come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    format: u64,
    pub experiment: Experiment,
    /// [`Dataset::fingerprint`](crate::dataset::Dataset), in hexadecimal.
    data: String,
    /// The data's position follows from the step.
    pub counters: Counters,
    /// The length of `metrics.jsonl` at this step. Only the resume state has it, and the moments.
    pub metrics_bytes: Option<u64>,
    #[serde(default)]
    pub standing: ValidationHistory,
    #[serde(default)]
    pub makers: Makers,
    /// The steps whose weights these are the mean of. Empty stands for the counters' step.
    #[serde(default)]
    pub weights_of: Vec<u64>,
}

/// Everything that has trained a run, in order of first appearance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Makers {
    pub versions: Vec<String>,
    pub builds: Vec<String>,
    pub devices: Vec<String>,
    /// A hash of the weights that a fork began with.
    pub forked_from: Option<String>,
    /// The ranks that made the last update, if there were several.
    #[serde(default)]
    pub ranks: Option<u32>,
}

impl Makers {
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
    pub(crate) fn new(experiment: &Experiment, fingerprint: u64, counters: Counters) -> Self {
        Self {
            format: FORMAT,
            experiment: experiment.clone(),
            data: format!("{fingerprint:016x}"),
            counters,
            metrics_bytes: None,
            standing: ValidationHistory::default(),
            makers: Makers::default(),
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
        if header["format"] != FORMAT {
            return Err(broken(format!(
                "it has format {}, and this release reads format {FORMAT}",
                header["format"]
            )));
        }
        let mut header: Self = serde_json::from_slice(text.as_bytes()).map_err(broken)?;
        header.experiment.validate()?;
        if header.makers.builds.is_empty() && header.counters.step > 0 {
            header.makers.add("unknown", "unknown", "unknown");
        }
        Ok(header)
    }

    /// Whether the data had this [fingerprint](crate::dataset::Dataset::fingerprint).
    pub fn was_trained_on(&self, fingerprint: u64) -> bool {
        u64::from_str_radix(&self.data, 16) == Ok(fingerprint)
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

    /// What `--json` prints of this checkpoint's model.
    pub fn summary(&self, device: &str, evaluation: &Evaluation) -> Summary {
        let Self { counters, makers, .. } = self;
        let steps: Vec<String> = self.weights_of.iter().map(u64::to_string).collect();
        Summary {
            device: device.into(),
            ranks: makers.ranks.unwrap_or(1),
            steps: counters.step,
            resumed_from_step: None,
            target_tokens_per_second: counters.tokens as f64 / counters.seconds.max(1e-9),
            ppl: evaluation.ppl,
            text: evaluation.text,
            rates: counters.rates(),
            exposure: evaluation.exposure.clone(),
            data: Default::default(),
            replies_at_limit: evaluation.replies_at_limit,
            provenance: Provenance {
                version: makers.versions.join("+"),
                build: makers.builds.join("+"),
                data_hash: self.data.clone(),
                trained_on: makers.devices.join("+"),
                weights: match &steps[..] {
                    [] => format!("step {}", counters.step),
                    [step] => format!("step {step}"),
                    steps => format!("the mean of steps {}", steps.join(", ")),
                },
                ..Provenance::default()
            },
        }
    }

    pub(super) fn quantities(&self) -> &'static [Quantity] {
        match self.metrics_bytes {
            Some(_) => &[Quantity::Value, Quantity::FirstMoment, Quantity::SecondMoment],
            None => &[Quantity::Value],
        }
    }
}
