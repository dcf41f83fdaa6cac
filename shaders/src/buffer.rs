//! Device memory that kernels change in place, which a Burn tensor does not allow.

use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use burn::{
    backend::{Cube, Flex, flex::FlexTensor, wgpu::CubeTensor},
    cubecl::server::Handle,
    tensor::{Device, Tensor},
};

use crate::{cpu, device::is_gpu, gpu, token::floats};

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
