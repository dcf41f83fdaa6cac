//! The one owner of a model's weights, gradients and optimiser moments, all flat.

use std::{
    ops::Range,
    slice,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use burn::tensor::{Device, Tensor};

use crate::{
    Precision,
    buffer::Buffer,
    cpu::{Host, KeptOperands, Matrix, Right},
    error::DeviceError,
    gpu::{Gpu, is_gpu},
    matmul::Parts,
    token::read_floats,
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
    /// On a CPU, packed copies of the values.
    pub kept: KeptOperands,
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
    /// The runs of rows that a [table](Layout::table) is split into. Most weights have none.
    pieces: Arc<[Weight]>,
}

impl Weight {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// This weight's part of `quantity`, for plain tensor code.
    pub fn tensor<const D: usize>(&self, quantity: Quantity) -> Tensor<D> {
        if self.is_split() {
            return Tensor::cat(self.pieces.iter().map(|it| it.tensor(quantity)).collect(), 0);
        }
        let shape: [usize; D] = self.shape[..].try_into().expect("the weight has D dimensions");
        self.chunk.complete(quantity).part(self.range(), shape)
    }

    pub(crate) fn is_split(&self) -> bool {
        !self.pieces.is_empty()
    }

    /// The weights that a GPU binds for this one, each with the number of its first row.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (usize, &Self)> {
        let pieces = if self.is_split() { &self.pieces } else { slice::from_ref(self) };
        (0..).step_by(pieces[0].shape[0]).zip(pieces)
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

    /// Makes `matrix` the right operand of a product on the CPU. It must be this weight, turned
    /// the same way at every call.
    pub(crate) fn operand<'a>(&'a self, matrix: Matrix<'a>, precision: Precision) -> Right<'a> {
        Right { matrix, precision, kept: Some((&self.chunk.kept, self.offset)) }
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
        if self.parameters.chunks.is_empty() || self.used > 0 && self.used + needed > self.capacity
        {
            self.open_chunk();
        }
        group.map(|(name, shape)| {
            let chunk = self.parameters.chunks.last().expect("a chunk is open").clone();
            let offset = self.used;
            self.used += room(&shape);
            let weight =
                Weight { name: name.into(), shape: shape.into(), offset, chunk, pieces: [].into() };
            self.parameters.weights.push(weight.clone());
            weight
        })
    }

    /// Adds a table with a row for each token. A GPU keeps one that is too large for a binding in
    /// several chunks.
    pub fn table(&mut self, name: &str, shape: [usize; 2]) -> Weight {
        self.table_in_pieces(name, shape, self.capacity / shape[1])
    }

    /// Like [`Self::table`], with about `most` rows in a piece at most.
    pub fn table_in_pieces(
        &mut self,
        name: &str,
        [rows, width]: [usize; 2],
        most: usize,
    ) -> Weight {
        // A piece's rows are a whole number of quads among the logits.
        let most = if is_gpu(&self.parameters.device) { (most / 4).max(1) * 4 } else { rows };
        let piece = |first: usize| {
            // The mask binds two pieces at once, which must then be in different buffers.
            if first > 0 {
                self.open_chunk();
            }
            let [piece] = self.add([(name.into(), vec![most.min(rows - first), width])]);
            self.parameters.weights.pop();
            piece
        };
        let pieces: Vec<Weight> = (0..rows).step_by(most).map(piece).collect();
        let mut table = Weight { shape: [rows, width].into(), ..pieces[0].clone() };
        if pieces.len() > 1 {
            table.pieces = pieces.into();
        }
        self.parameters.weights.push(table.clone());
        table
    }

    /// Every quantity starts as zeros, unless it is [loaded](Parameters::load) first.
    pub fn finish(mut self) -> Parameters {
        self.close_chunk();
        self.parameters
    }

    fn open_chunk(&mut self) {
        self.close_chunk();
        let (len, quantities, parts, kept) = Default::default();
        let chunk = Chunk { len, quantities, parts, kept, device: self.parameters.device.clone() };
        self.parameters.chunks.push(Arc::new(chunk));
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
        let mut whole = Vec::new();
        for chunk in &self.chunks {
            let mut values = vec![0.0; chunk.len()];
            for (weight, first, piece) in self.pieces_in(chunk) {
                let values = &mut values[piece.range()];
                if !weight.is_split() {
                    fill(weight, values);
                    continue;
                }
                if first == 0 {
                    whole = vec![0.0; weight.count()];
                    fill(weight, &mut whole);
                }
                values.copy_from_slice(&whole[first * weight.shape[1]..][..values.len()]);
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
        let mut whole = Vec::new();
        for chunk in &self.chunks {
            let mut visit_all = |values: &[f32]| {
                for (weight, _, piece) in self.pieces_in(chunk) {
                    if !weight.is_split() {
                        visit(weight, &values[piece.range()]);
                        continue;
                    }
                    whole.extend_from_slice(&values[piece.range()]);
                    if whole.len() == weight.count() {
                        visit(weight, &std::mem::take(&mut whole));
                    }
                }
            };
            match chunk.complete(quantity) {
                buffer @ Buffer::Cpu(_) => visit_all(&buffer.read()),
                buffer => visit_all(&read_floats(buffer.tensor()).await?),
            }
        }
        Ok(())
    }

    /// The pieces in `chunk`, each after its weight and its first row.
    fn pieces_in<'a>(
        &'a self,
        chunk: &'a Arc<Chunk>,
    ) -> impl Iterator<Item = (&'a Weight, usize, &'a Weight)> {
        let of = |weight: &'a Weight| weight.pieces().map(move |(first, it)| (weight, first, it));
        self.weights.iter().flat_map(of).filter(|(.., piece)| Arc::ptr_eq(&piece.chunk, chunk))
    }
}
