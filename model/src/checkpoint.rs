//! `model.safetensors` and the resume state: named tensors, and a header in the metadata.

use std::{io::Write, sync::Arc};

use adapbridge_lab::experiment::Experiment;
use adapbridge_shaders::{Plane, Weight};
use burn::tensor::Device;
use safetensors::{
    Dtype, SafeTensors,
    tensor::{Metadata, TensorInfo},
};
use serde::{Deserialize, Serialize};

use crate::{Counters, Model, ModelError, transformer::Transformer, vocabulary::Vocabulary};

/// The version of both files.
const FORMAT: u64 = 1;
/// The metadata entry that holds the header as JSON.
const HEADER_KEY: &str = "adapbridge";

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
}

impl Header {
    pub(crate) fn new(
        experiment: &Experiment,
        fingerprint: u64,
        counters: Counters,
        metrics_bytes: Option<u64>,
    ) -> Self {
        Self {
            format: FORMAT,
            experiment: experiment.clone(),
            data: format!("{fingerprint:016x}"),
            counters,
            metrics_bytes,
        }
    }

    pub fn was_trained_on(&self, fingerprint: u64) -> bool {
        u64::from_str_radix(&self.data, 16) == Ok(fingerprint)
    }

    fn planes(&self) -> &'static [Plane] {
        match self.metrics_bytes {
            Some(_) => &[Plane::Value, Plane::FirstMoment, Plane::SecondMoment],
            None => &[Plane::Value],
        }
    }
}

fn tensor_name(weight: &Weight, plane: Plane) -> String {
    match plane {
        Plane::FirstMoment => format!("adam.first.{}", weight.name),
        Plane::SecondMoment => format!("adam.second.{}", weight.name),
        _ => weight.name.to_string(),
    }
}

fn broken(reason: impl ToString) -> ModelError {
    ModelError::Checkpoint(reason.to_string())
}

/// Streams a checkpoint to `out`, so that no second copy of a large model is ever in memory.
pub(crate) async fn write(
    out: &mut impl Write,
    header: &Header,
    model: &Transformer,
) -> Result<(), ModelError> {
    let mut tensors = Vec::new();
    let mut end = 0;
    for &plane in header.planes() {
        for weight in model.parameters.weights() {
            let data_offsets = (end, end + 4 * weight.count());
            end = data_offsets.1;
            tensors.push((
                tensor_name(weight, plane),
                TensorInfo { dtype: Dtype::F32, shape: weight.shape.to_vec(), data_offsets },
            ));
        }
    }
    let entry = (HEADER_KEY.to_string(), serde_json::to_string(header).map_err(broken)?);
    let mut table =
        serde_json::to_vec(&Metadata::new(Some([entry].into()), tensors).map_err(broken)?)
            .map_err(broken)?;
    table.resize(table.len().next_multiple_of(8), b' ');
    out.write_all(&(table.len() as u64).to_le_bytes())?;
    out.write_all(&table)?;

    let (mut written, mut finite) = (Ok(()), true);
    for &plane in header.planes() {
        let write = |_: &Weight, values: &[f32]| {
            finite &= values.iter().fold(true, |all, value| all & value.is_finite());
            if written.is_ok() {
                written = out.write_all(bytemuck::cast_slice(values));
            }
        };
        model.parameters.read(plane, write).await?;
    }
    if finite { Ok(written?) } else { Err(ModelError::Diverged { step: header.counters.step }) }
}

/// A file that has been checked, and whose tensors have not been copied yet.
pub struct Checkpoint<'a> {
    pub header: Header,
    tensors: SafeTensors<'a>,
}

impl<'a> Checkpoint<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ModelError> {
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(broken)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header: serde_json::Value =
            serde_json::from_str(header.ok_or_else(|| broken("it has no header"))?)
                .map_err(broken)?;
        if header["format"] != FORMAT {
            return Err(broken(format!(
                "it has format {}, and this release reads format {FORMAT}",
                header["format"]
            )));
        }
        let header: Header = serde_json::from_value(header).map_err(broken)?;
        header.experiment.validate()?;
        Ok(Self { header, tensors: SafeTensors::deserialize(bytes).map_err(broken)? })
    }

    /// The model, to decode with.
    pub fn model(&self, vocabulary: Arc<Vocabulary>, device: &Device) -> Result<Model, ModelError> {
        let experiment = self.header.experiment.clone();
        let transformer = Transformer::new(&experiment.model, vocabulary.size(), device);
        self.load(&transformer)?;
        Ok(Model { experiment, vocabulary, transformer })
    }

    /// Fills a new Transformer. Every shape is checked before anything is allocated.
    pub(crate) fn load(&self, model: &Transformer) -> Result<(), ModelError> {
        let bytes = |weight: &Weight, plane| {
            let name = tensor_name(weight, plane);
            let tensor = self.tensors.tensor(&name).ok();
            let tensor = tensor
                .filter(|tensor| tensor.dtype() == Dtype::F32 && *tensor.shape() == *weight.shape);
            tensor.map(|tensor| tensor.data()).ok_or_else(|| {
                broken(format!("it has no f32 `{name}` of shape {:?}", weight.shape))
            })
        };
        for &plane in self.header.planes() {
            model
                .parameters
                .weights()
                .iter()
                .try_for_each(|weight| bytes(weight, plane).map(drop))?;
        }
        for &plane in self.header.planes() {
            model.parameters.load(plane, |weight, values| {
                bytemuck::cast_slice_mut(values)
                    .copy_from_slice(bytes(weight, plane).expect("it was checked above"));
            });
        }
        Ok(())
    }
}
