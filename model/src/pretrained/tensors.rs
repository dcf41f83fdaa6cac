//! A pretrained model's weights, from its `safetensors` files into our layout.

use adapbridge_shaders::{Parameters, Quantity, Weight};
use burn::tensor::{bf16, f16};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use super::{
    Family,
    names::{Rows, outputs_of},
    unusable,
};
use crate::ModelError;

/// The rows of ours that one task fills. A line of the cache holds as many floats.
const BAND: usize = 16;

pub struct Tensors<'a> {
    family: Family,
    shards: Vec<SafeTensors<'a>>,
}

/// Reads the values of `tensor` from number `first` on.
fn read(tensor: &TensorView, first: usize, out: &mut [f32]) {
    fn convert<const N: usize>(
        bytes: &[u8],
        first: usize,
        out: &mut [f32],
        to: impl Fn([u8; N]) -> f32,
    ) {
        out.iter_mut().zip(&bytes.as_chunks().0[first..]).for_each(|(out, it)| *out = to(*it));
    }
    match tensor.dtype() {
        Dtype::BF16 => convert(tensor.data(), first, out, |it| bf16::from_le_bytes(it).to_f32()),
        Dtype::F16 => convert(tensor.data(), first, out, |it| f16::from_le_bytes(it).to_f32()),
        _ => convert(tensor.data(), first, out, f32::from_le_bytes),
    }
}

impl<'a> Tensors<'a> {
    pub fn new(
        family: Family,
        files: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<Self, ModelError> {
        let damaged = |error| unusable(format!("its weights are damaged or cut short: {error}"));
        let shards = files.into_iter().map(|file| SafeTensors::deserialize(file).map_err(damaged));
        Ok(Self { family, shards: shards.collect::<Result<_, _>>()? })
    }

    fn find(&self, name: &str) -> Option<TensorView<'a>> {
        // Tied weights are saved once, under any of their names.
        let tied = name.replace(".shared.", ".decoder.embed_tokens.");
        // Google's own BERTs have TensorFlow's names for a norm's weights.
        let google = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let names =
            [name, &tied, &google].map(|it| [it, it.trim_start_matches(self.family.prefix())]);
        names
            .iter()
            .flatten()
            .find_map(|name| self.shards.iter().find_map(|it| it.tensor(name).ok()))
    }

    /// The tensors that make up `weight`, with their shapes checked.
    fn of(&self, weight: &Weight, width: usize) -> Result<(Vec<TensorView<'a>>, Rows), ModelError> {
        let (names, rows) = self.family.tensors(&weight.name);
        let outputs = outputs_of(names.len(), weight.shape[weight.shape.len() - 1], width);
        let tensor = |(name, outputs): (&String, usize)| {
            let shape = match (&weight.shape[..], rows) {
                (&[inputs, _], Rows::Transposed) => vec![outputs, inputs],
                (&[positions, _], Rows::After(skipped)) => vec![positions + skipped, outputs],
                (&[count, _], _) => vec![count, outputs],
                _ => vec![outputs],
            };
            let fits = |it: &TensorView| {
                it.shape() == shape && matches!(it.dtype(), Dtype::F32 | Dtype::F16 | Dtype::BF16)
            };
            let missing =
                || unusable(format!("it has no `{name}` of floats with the shape {shape:?}"));
            self.find(name).filter(fits).ok_or_else(missing)
        };
        Ok((names.iter().zip(outputs).map(tensor).collect::<Result<_, _>>()?, rows))
    }

    /// Fills the new `parameters` of a model of this `width`. `file_id` gives a token's row in the
    /// files. Every shape is checked before anything is allocated.
    pub fn load(
        &self,
        parameters: &Parameters,
        width: usize,
        file_id: &(dyn Fn(u32) -> u32 + Sync),
    ) -> Result<(), ModelError> {
        parameters.weights().iter().try_for_each(|it| self.of(it, width).map(drop))?;
        if self.find("final_logits_bias").is_some_and(|it| it.data().iter().any(|&byte| byte != 0))
        {
            return Err(unusable("its `final_logits_bias` is not 0, which is not supported"));
        }
        parameters.load(Quantity::Value, |weight, values| {
            let (tensors, rows) = self.of(weight, width).expect("they were checked above");
            let columns = weight.shape[weight.shape.len() - 1];
            values.par_chunks_mut(BAND * columns).enumerate().for_each(|(band, values)| {
                if rows == Rows::Transposed {
                    return transpose(&tensors, band * BAND, values, columns);
                }
                for (row, mut values) in (band * BAND..).zip(values.chunks_mut(columns)) {
                    let row = match rows {
                        Rows::ByToken => file_id(row as u32) as usize,
                        Rows::After(skipped) => row + skipped,
                        _ => row,
                    };
                    for tensor in &tensors {
                        let length = tensor.shape()[tensor.shape().len() - 1];
                        read(
                            tensor,
                            row * length,
                            values.split_off_mut(..length).expect("it fits"),
                        );
                    }
                }
            });
        });
        Ok(())
    }
}

/// Fills some rows of `columns` values, from row `first` on, with those columns of `tensors`.
fn transpose(tensors: &[TensorView], first: usize, values: &mut [f32], columns: usize) {
    let line = &mut [0.0; BAND][..values.len() / columns];
    let lines = tensors.iter().flat_map(|it| (0..it.shape()[0]).map(move |line| (it, line)));
    for (column, (tensor, their_row)) in lines.enumerate() {
        read(tensor, their_row * tensor.shape()[1] + first, line);
        line.iter().enumerate().for_each(|(row, value)| values[row * columns + column] = *value);
    }
}
