//! What the CPU kernels share: views of Flex tensors, parallel outputs, products and SIMD maths.

mod blocks;
mod few_rows;
mod kept;
pub mod math;
mod matrix;
pub mod pack;
mod packed;
mod product;
mod sparse;
pub mod tile;

use std::{
    marker::PhantomData,
    ops::{Deref, Range},
};

use burn::{
    backend::{Flex, flex::FlexTensor, ops::FloatTensorOps},
    tensor::{DType, Tensor, TensorData},
};

pub use blocks::{block_rows, build, build_rows};
pub use kept::KeptOperands;
pub use matrix::Matrix;
pub use packed::cpu_half;
pub use product::{Right, add_product, build_product};

use crate::token::Ids;

/// Compiles `$body` for each SIMD level, and runs the widest that the processor has. Whatever it
/// calls must be `#[inline(always)]`, or that part is compiled for the narrowest.
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use with_simd;

/// A Flex tensor's values as a slice.
pub struct Host<T> {
    tensor: FlexTensor,
    range: Range<usize>,
    element: PhantomData<T>,
}

impl<T> Host<T> {
    pub fn new(tensor: FlexTensor) -> Self {
        match tensor.layout().contiguous_offsets() {
            Some((start, end)) => Self { tensor, range: start..end, element: PhantomData },
            None => Self::new(tensor.to_contiguous()),
        }
    }

    pub fn narrow(self, range: Range<usize>) -> Self {
        Self { range: self.range.start + range.start..self.range.start + range.end, ..self }
    }
}

impl<T: bytemuck::Pod> Deref for Host<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(self.tensor.bytes())[self.range.clone()]
    }
}

pub fn primitive<const D: usize>(tensor: &Tensor<D>) -> FlexTensor {
    tensor.clone().without_autodiff().try_into_primitive::<Flex>().expect("a tensor on the CPU")
}

pub fn floats<const D: usize>(tensor: &Tensor<D>) -> Host<f32> {
    Host::new(primitive(tensor))
}

pub fn integers(ids: &Ids) -> Host<u32> {
    Host::new(ids.clone().cast(DType::I32).try_into_primitive::<Flex>().expect("ids on the CPU"))
}

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
    Tensor::from_primitive::<Flex>(FlexTensor::from_data(TensorData::new(values, shape)))
}

/// Adds `addend`, if there is one, to `x`.
pub fn plus(x: Tensor<2>, addend: Option<Tensor<2>>) -> Tensor<2> {
    let Some(addend) = addend else { return x };
    let x = x.try_into_primitive::<Flex>().expect("a tensor on the CPU");
    Tensor::from_primitive::<Flex>(Flex::float_add(x, primitive(&addend)))
}
