//! The one owner of a model's weights, gradients and optimiser moments, all flat.

use std::{
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use burn::tensor::{Device, Tensor};

use crate::{
    buffer::Buffer, cpu::Host, error::DeviceError, gpu::Gpu, matmul::Parts, token::read_floats,
};

/// The number of floats in WebGPU's baseline binding of 128 MiB.
pub(crate) const BINDING_FLOATS: usize = 32 << 20;
/// The number of floats in the 256 bytes that each range is aligned to.
const ALIGNMENT: usize = 64;

/// One of the values that are kept for every weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Value,
    Gradient,
    /// Adam's mean of gradients.
    FirstMoment,
    /// Adam's mean of squared gradients.
    SecondMoment,
}

/// A chunk holds as many weights as fit in one GPU binding.
/// A quantity takes memory only once it is used, so a model
/// that only decodes has no gradients or moments.
pub(crate) struct Chunk {
    len: OnceLock<usize>,
    quantities: [OnceLock<Buffer>; 4],
    /// On a GPU, parts of the gradient that have yet to be added to it.
    parts: Mutex<Option<Parts>>,
    device: Device,
}

impl Chunk {
    pub fn len(&self) -> usize {
        *self.len.get().expect("weights are used only after their layout is finished")
    }

    pub fn quantity(&self, quantity: Quantity) -> &Buffer {
        self.quantities[quantity as usize]
            .get_or_init(|| Buffer::new(vec![0.0; self.len()], &self.device))
    }

    /// Like [`Self::quantity`] for one who reads the gradient, and so needs all of it.
    pub fn complete(&self, quantity: Quantity) -> &Buffer {
        let buffer = self.quantity(quantity);
        if let Some(parts) = self.waiting_parts().take_if(|_| quantity == Quantity::Gradient) {
            parts.add_up(&Gpu::of(&buffer.tensor()), &buffer.handle());
        }
        buffer
    }

    pub fn waiting_parts(&self) -> MutexGuard<'_, Option<Parts>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A named range of a [`Parameters`].
#[derive(Clone)]
pub struct Weight {
    pub name: Arc<str>,
    pub shape: Arc<[usize]>,
    pub(crate) offset: usize,
    pub(crate) chunk: Arc<Chunk>,
}

impl Weight {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// This weight's part of `quantity`, for plain tensor code.
    pub fn tensor<const D: usize>(&self, quantity: Quantity) -> Tensor<D> {
        let shape: [usize; D] = self.shape[..].try_into().expect("the weight has D dimensions");
        self.chunk.complete(quantity).part(self.range(), shape)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.count()
    }

    /// The buffer of the whole chunk, in which this weight is [`Self::range`].
    pub(crate) fn buffer(&self, quantity: Quantity) -> &Buffer {
        self.chunk.quantity(quantity)
    }

    pub(crate) fn shares_a_buffer_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.chunk, &other.chunk)
    }

    pub(crate) fn host(&self) -> Host<f32> {
        self.buffer(Quantity::Value).read().narrow(self.range())
    }
}

/// Hands out ranges while a model is being built.
pub struct Layout {
    parameters: Parameters,
    used: usize,
    capacity: usize,
}

impl Layout {
    pub fn new(device: &Device) -> Self {
        Self::with_chunk_capacity(device, BINDING_FLOATS)
    }

    pub fn with_chunk_capacity(device: &Device, capacity: usize) -> Self {
        let parameters = Parameters { chunks: vec![], weights: vec![], device: device.clone() };
        Self { parameters, used: 0, capacity }
    }

    /// Adds named weights that one kernel reads together, and so must share a chunk.
    pub fn add<const N: usize>(&mut self, group: [(String, Vec<usize>); N]) -> [Weight; N] {
        let room = |shape: &[usize]| shape.iter().product::<usize>().next_multiple_of(ALIGNMENT);
        let needed: usize = group.iter().map(|(_, shape)| room(shape)).sum();
        if self.parameters.chunks.is_empty() || self.used + needed > self.capacity {
            self.close_chunk();
            let device = self.parameters.device.clone();
            let (len, quantities, parts) = Default::default();
            let chunk = Chunk { len, quantities, parts, device };
            self.parameters.chunks.push(Arc::new(chunk));
        }
        group.map(|(name, shape)| {
            let chunk = self.parameters.chunks.last().expect("a chunk is open").clone();
            let offset = self.used;
            self.used += room(&shape);
            let weight = Weight { name: name.into(), shape: shape.into(), offset, chunk };
            self.parameters.weights.push(weight.clone());
            weight
        })
    }

    /// Every quantity starts as zeros, unless it is [loaded](Parameters::load) first.
    pub fn finish(mut self) -> Parameters {
        self.close_chunk();
        self.parameters
    }

    fn close_chunk(&mut self) {
        if let Some(chunk) = self.parameters.chunks.last() {
            chunk.len.get_or_init(|| self.used);
        }
        self.used = 0;
    }
}

/// All the weights of a model, with their gradients and moments.
pub struct Parameters {
    pub(crate) chunks: Vec<Arc<Chunk>>,
    weights: Vec<Weight>,
    device: Device,
}

impl Parameters {
    pub fn weights(&self) -> &[Weight] {
        &self.weights
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The bytes of the quantities that training needs and that have taken no memory yet.
    pub fn unallocated_bytes(&self) -> u64 {
        let unused =
            |chunk: &Chunk| chunk.quantities.iter().filter(|it| it.get().is_none()).count();
        self.chunks.iter().map(|chunk| 4 * (unused(chunk) * chunk.len()) as u64).sum()
    }

    /// Lets `change` rewrite the gradient on the host, a chunk at a time.
    pub async fn change_gradient(
        &self,
        mut change: impl FnMut(&mut [f32]),
    ) -> Result<(), DeviceError> {
        for chunk in &self.chunks {
            match chunk.complete(Quantity::Gradient) {
                buffer @ Buffer::Cpu(_) => buffer.write(&mut change),
                buffer => {
                    let mut values = read_floats(buffer.tensor()).await?;
                    change(&mut values);
                    Gpu::of(&buffer.tensor()).write(&buffer.handle(), values);
                }
            }
        }
        Ok(())
    }

    /// Gives a quantity that has not been used yet its first values, a weight at a time.
    pub fn load(&self, quantity: Quantity, mut fill: impl FnMut(&Weight, &mut [f32])) {
        for chunk in &self.chunks {
            let mut values = vec![0.0; chunk.len()];
            for weight in self.weights_in(chunk) {
                fill(weight, &mut values[weight.range()]);
            }
            let fresh =
                chunk.quantities[quantity as usize].set(Buffer::new(values, &self.device)).is_ok();
            assert!(fresh, "{quantity:?} was loaded after it was first used");
        }
    }

    /// Shows each weight's part of `quantity` to `visit`, in order.
    pub async fn read(
        &self,
        quantity: Quantity,
        mut visit: impl FnMut(&Weight, &[f32]),
    ) -> Result<(), DeviceError> {
        for chunk in &self.chunks {
            let mut visit_all = |values: &[f32]| {
                self.weights_in(chunk).for_each(|weight| visit(weight, &values[weight.range()]));
            };
            match chunk.complete(quantity) {
                buffer @ Buffer::Cpu(_) => visit_all(&buffer.read()),
                buffer => visit_all(&read_floats(buffer.tensor()).await?),
            }
        }
        Ok(())
    }

    fn weights_in<'a>(&'a self, chunk: &'a Arc<Chunk>) -> impl Iterator<Item = &'a Weight> {
        self.weights.iter().filter(|weight| Arc::ptr_eq(&weight.chunk, chunk))
    }
}
