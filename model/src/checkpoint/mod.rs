//! `model.safetensors` and the resume state: named tensors, and a header in the metadata.

mod counters;
mod header;
mod history;
mod loss_scale;
mod rewards;

use std::{collections::BTreeMap, io::Write, sync::Arc};

use adapbridge_shaders::{Quantity, Weight};
use burn::tensor::Device;
use safetensors::{
    Dtype, SafeTensors,
    tensor::{Metadata, TensorInfo, TensorView},
};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{
    Model, ModelError,
    pretrained::{Family, Tensors},
    transformer::Transformer,
    vocabulary::Vocabulary,
};
pub use counters::Counters;
pub use header::{Header, Lineage};
pub use history::ValidationHistory;
pub(crate) use history::first_on;
pub use loss_scale::LossScale;
pub use rewards::Rewards;

/// Earlier checkpoints by step, as the bytes of their files. A resume state carries those that
/// `select` may still choose, so that it alone decides how the run ends.
pub(crate) type KeptCheckpoints = BTreeMap<u64, Vec<u8>>;

fn kept_name(step: u64) -> String {
    format!("shelf.{step}")
}

fn tensor_name(weight: &Weight, quantity: Quantity) -> String {
    match quantity {
        Quantity::FirstMoment => format!("adam.first.{}", weight.name),
        Quantity::SecondMoment => format!("adam.second.{}", weight.name),
        _ => weight.name.to_string(),
    }
}

fn broken(reason: impl ToString) -> ModelError {
    ModelError::Checkpoint(reason.to_string())
}

/// Hashes a model's tensors as a checkpoint holds them. It fails at a NaN or an infinity, so that
/// none is ever saved.
async fn hash_tensors(
    model: &Transformer,
    quantities: &[Quantity],
    step: u64,
) -> Result<Box<Xxh3>, ModelError> {
    let (mut hasher, mut finite) = (Box::new(Xxh3::new()), true);
    for &quantity in quantities {
        let add = |_: &Weight, values: &[f32]| {
            finite &= values.iter().fold(true, |all, value| all & value.is_finite());
            hasher.update(bytemuck::cast_slice(values));
        };
        model.parameters.read(quantity, add).await?;
    }
    if finite { Ok(hasher) } else { Err(ModelError::Diverged { step }) }
}

/// Streams a checkpoint to `out`, so that no second copy of a large model is ever in memory.
pub(crate) async fn write(
    out: &mut impl Write,
    mut header: Header,
    model: &Transformer,
    kept: &KeptCheckpoints,
) -> Result<(), ModelError> {
    let mut hasher = hash_tensors(model, header.quantities(), header.counters.step).await?;
    kept.values().for_each(|bytes| hasher.update(bytes));
    header.checksum = Some(format!("{:016x}", hasher.digest()));

    let mut tensors = Vec::new();
    let mut end = 0;
    for &quantity in header.quantities() {
        for weight in model.parameters.weights() {
            let data_offsets = (end, end + 4 * weight.count());
            end = data_offsets.1;
            tensors.push((
                tensor_name(weight, quantity),
                TensorInfo { dtype: Dtype::F32, shape: weight.shape.to_vec(), data_offsets },
            ));
        }
    }
    for (&step, bytes) in kept {
        let data_offsets = (end, end + bytes.len());
        end = data_offsets.1;
        let info = TensorInfo { dtype: Dtype::U8, shape: vec![bytes.len()], data_offsets };
        tensors.push((kept_name(step), info));
    }
    let entry = (header::KEY.to_string(), serde_json::to_string(&header).map_err(broken)?);
    let mut table =
        serde_json::to_vec(&Metadata::new(Some([entry].into()), tensors).map_err(broken)?)
            .map_err(broken)?;
    table.resize(table.len().next_multiple_of(8), b' ');
    out.write_all(&(table.len() as u64).to_le_bytes())?;
    out.write_all(&table)?;

    let mut written = Ok(());
    for &quantity in header.quantities() {
        let write = |_: &Weight, values: &[f32]| {
            if written.is_ok() {
                written = out.write_all(bytemuck::cast_slice(values));
            }
        };
        model.parameters.read(quantity, write).await?;
    }
    written?;
    Ok(kept.values().try_for_each(|bytes| out.write_all(bytes))?)
}

/// A file that has been checked, and whose tensors have not been copied yet.
pub struct Checkpoint<'a> {
    pub header: Header,
    /// A hash of its tensors, which unlike the header hold no times.
    pub hash: String,
    tensors: Stored<'a>,
}

enum Stored<'a> {
    Ours(SafeTensors<'a>),
    Pretrained(Tensors<'a>),
}

impl<'a> Checkpoint<'a> {
    /// Checks the header and the checksum. The tensors' shapes are checked when they are loaded.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ModelError> {
        let header = Header::read(bytes)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(broken)?;
        let size: usize = tensors.iter().map(|(_, tensor)| tensor.data().len()).sum();
        let hash = format!("{:016x}", xxh3_64(&bytes[bytes.len() - size..]));
        let whole = match &header.checksum {
            Some(checksum) => *checksum == hash,
            None => tensors.iter().all(|(name, tensor)| is_plausible(name, &tensor)),
        };
        match whole {
            true => Ok(Self { header, hash, tensors: Stored::Ours(tensors) }),
            false => Err(broken("its weights are damaged, and fail their checksum")),
        }
    }

    /// A pretrained model's files of weights, under the [header](Header::pretrained) that stands for it.
    pub fn pretrained(
        header: Header,
        family: Family,
        files: &'a [Vec<u8>],
    ) -> Result<Self, ModelError> {
        let mut hasher = Xxh3::new();
        files.iter().for_each(|file| hasher.update(file));
        let tensors = Stored::Pretrained(Tensors::new(family, files.iter().map(Vec::as_slice))?);
        Ok(Self { header, hash: format!("{:016x}", hasher.digest()), tensors })
    }

    /// The model, to decode with.
    pub fn model(&self, vocabulary: Arc<Vocabulary>, device: &Device) -> Result<Model, ModelError> {
        Self::mean(std::slice::from_ref(self), vocabulary, device)
    }

    /// The model whose weights are the mean of those of one or more checkpoints of a run.
    pub fn mean(
        all: &[Self],
        vocabulary: Arc<Vocabulary>,
        device: &Device,
    ) -> Result<Model, ModelError> {
        let first = all.first().ok_or_else(|| broken("there are no weights to average"))?;
        all.iter().try_for_each(|checkpoint| checkpoint.header.check_tokenizer(&vocabulary))?;
        let experiment = first.header.experiment.clone();
        let transformer = Transformer::new(&experiment.model, vocabulary.size(), device);
        let model =
            Model { experiment, vocabulary, transformer, began_in: first.header.began_in() };
        load(all, &model, &[Quantity::Value])?;
        Ok(model)
    }

    /// Fills a new Transformer, with Adam's moments if this is a resume state.
    pub(crate) fn load(&self, model: &Model) -> Result<(), ModelError> {
        load(std::slice::from_ref(self), model, self.header.quantities())
    }

    pub(crate) fn load_weights(&self, model: &Model) -> Result<(), ModelError> {
        load(std::slice::from_ref(self), model, &[Quantity::Value])
    }

    /// The earlier checkpoint of `step`, if this resume state carries it.
    pub fn kept(&self, step: u64) -> Option<&'a [u8]> {
        self.tensor(&kept_name(step)).map(|tensor| tensor.data())
    }

    fn tensor(&self, name: &str) -> Option<TensorView<'a>> {
        if let Stored::Ours(tensors) = &self.tensors { tensors.tensor(name).ok() } else { None }
    }

    fn values(&self, weight: &Weight, quantity: Quantity) -> Result<&'a [[u8; 4]], ModelError> {
        let name = tensor_name(weight, quantity);
        let tensor = self
            .tensor(&name)
            .filter(|tensor| tensor.dtype() == Dtype::F32 && *tensor.shape() == *weight.shape);
        let missing = || broken(format!("it has no f32 `{name}` of shape {:?}", weight.shape));
        Ok(tensor.ok_or_else(missing)?.data().as_chunks().0)
    }
}

/// The check for a file of version 1, which has no checksum. Training leaves no value that is not
/// finite, and no matrix of weights that is all zeros.
fn is_plausible(name: &str, tensor: &TensorView) -> bool {
    let mut values = tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    let may_be_zero = tensor.shape().len() < 2 || name.starts_with("adam.");
    tensor.dtype() != Dtype::F32
        || values.clone().all(f32::is_finite) && (may_be_zero || values.any(|value| value != 0.0))
}

/// Fills `quantities` with the mean of `all`. Every shape is checked before anything is allocated.
fn load(
    all: &[Checkpoint],
    Model { transformer: model, vocabulary, .. }: &Model,
    quantities: &[Quantity],
) -> Result<(), ModelError> {
    if let [Checkpoint { tensors: Stored::Pretrained(tensors), .. }] = all {
        return tensors
            .load(&model.parameters, model.shape.width, &|token| vocabulary.file_id(token));
    }
    let sources = |weight: &Weight, quantity| -> Result<Vec<_>, _> {
        all.iter().map(|checkpoint| checkpoint.values(weight, quantity)).collect()
    };
    for &quantity in quantities {
        model.parameters.weights().iter().try_for_each(|it| sources(it, quantity).map(drop))?;
    }
    for &quantity in quantities {
        model.parameters.load(quantity, |weight, values| {
            match &sources(weight, quantity).expect("they were checked above")[..] {
                [only] => bytemuck::cast_slice_mut(values).copy_from_slice(only),
                several => values.iter_mut().enumerate().for_each(|(at, value)| {
                    let terms = several.iter().map(|it| f64::from(f32::from_le_bytes(it[at])));
                    *value = (terms.sum::<f64>() / several.len() as f64) as f32;
                }),
            }
        });
    }
    Ok(())
}
