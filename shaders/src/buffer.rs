//! Device memory that kernels change in place, which a Burn tensor does not allow.

use std::{
    ops::Range,
    sync::{PoisonError, RwLock, RwLockWriteGuard},
};

use burn::{
    backend::{Cube, Flex, Slice, flex::FlexTensor, ops::FloatTensorOps, wgpu::CubeTensor},
    cubecl::server::Handle,
    tensor::{Device, Tensor},
};

use crate::{
    cpu,
    gpu::{self, is_gpu},
    token::floats,
};

pub(crate) enum Buffer {
    Cpu(RwLock<FlexTensor>),
    Gpu(Box<CubeTensor>),
}

impl Buffer {
    pub fn new(values: Vec<f32>, device: &Device) -> Self {
        let shape = [values.len()];
        Self::holding(floats(values, shape, device))
    }

    pub fn holding(tensor: Tensor<1>) -> Self {
        match is_gpu(&tensor.device()) {
            true => Self::Gpu(Box::new(gpu::primitive(&tensor))),
            false => Self::Cpu(RwLock::new(cpu::primitive(&tensor))),
        }
    }

    /// A view for plain tensor code. Drop it before the next write: Flex would copy the buffer.
    pub fn tensor(&self) -> Tensor<1> {
        match self {
            Self::Cpu(lock) => Tensor::from_primitive::<Flex>(Self::share(lock)),
            Self::Gpu(tensor) => Tensor::from_primitive::<Cube>(CubeTensor::clone(tensor)),
        }
    }

    /// A part of [`Self::tensor`]. This and [`Self::extended`] call the backends directly:
    /// `Tensor`'s own methods would link quantisation and reductions into the page's worker.
    pub fn part<const D: usize>(&self, range: Range<usize>, shape: [usize; D]) -> Tensor<D> {
        let (slices, shape) = ([Slice::from(range)], shape.into());
        match self {
            Self::Cpu(lock) => {
                let part = Flex::float_slice(Self::share(lock), &slices);
                Tensor::from_primitive::<Flex>(Flex::float_reshape(part, shape))
            }
            Self::Gpu(tensor) => {
                let part = Cube::float_slice(CubeTensor::clone(tensor), &slices);
                Tensor::from_primitive::<Cube>(Cube::float_reshape(part, shape))
            }
        }
    }

    /// Makes a copy that is longer by `more` values, whose contents are unspecified.
    pub fn extended(&self, more: usize) -> Self {
        match self {
            Self::Cpu(_) => {
                let old = self.read();
                let mut values = vec![0.0; old.len() + more];
                values[..old.len()].copy_from_slice(&old);
                Self::new(values, &Device::flex())
            }
            Self::Gpu(tensor) => {
                let more = Tensor::<1>::empty([more], &self.tensor().device());
                let both = vec![CubeTensor::clone(tensor), gpu::primitive(&more)];
                Self::Gpu(Box::new(Cube::float_cat(both, 0)))
            }
        }
    }

    pub fn read(&self) -> cpu::Host<f32> {
        cpu::Host::new(Self::share(self.lock()))
    }

    pub fn write<R>(&self, change: impl FnOnce(&mut [f32]) -> R) -> R {
        change(self.lock_to_write().storage_mut())
    }

    pub fn lock_to_write(&self) -> RwLockWriteGuard<'_, FlexTensor> {
        self.lock().write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn handle(&self) -> Handle {
        match self {
            Self::Gpu(tensor) => tensor.handle.clone(),
            Self::Cpu(_) => panic!("a GPU kernel was given a buffer on the CPU"),
        }
    }

    fn lock(&self) -> &RwLock<FlexTensor> {
        match self {
            Self::Cpu(lock) => lock,
            Self::Gpu(_) => panic!("a CPU kernel was given a buffer on the GPU"),
        }
    }

    fn share(lock: &RwLock<FlexTensor>) -> FlexTensor {
        lock.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
