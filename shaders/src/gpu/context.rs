//! All that this crate keeps about a GPU between launches.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    thread::{self, ThreadId},
};

use burn::{
    backend::{CubeDevice, DispatchDevice},
    cubecl::server::Handle,
    tensor::{Device, ExecutionError, wgpu::WgpuSetup},
};

use super::{
    failure::Failure,
    work::{Capacity, Queue},
};
use crate::error::DeviceError;

/// One GPU's state. Every launch and read goes through the context of its tensors' device.
#[derive(Default)]
pub struct Context {
    pub failure: Arc<Failure>,
    /// wgpu's own handles, which only a GPU that this crate opened has.
    pub setup: OnceLock<WgpuSetup>,
    pub capacity: OnceLock<Capacity>,
    pub is_software: OnceLock<bool>,
    pub tensor_cores: OnceLock<Option<TensorCores>>,
    streams: Mutex<HashMap<ThreadId, Stream>>,
    #[cfg(not(target_family = "wasm"))]
    record: Mutex<Option<super::Record>>,
}

/// The units that multiply small matrices in f16 and sum in f32.
#[derive(Debug, Clone, Copy)]
pub struct TensorCores {
    /// The rows, and the columns, of such a matrix.
    pub fragment: usize,
    /// The most threads that work on one together.
    pub subgroup: usize,
}

/// What each thread has of its own, as it does in CubeCL.
#[derive(Default)]
pub struct Stream {
    pub queue: Queue,
    /// A capacity that stands in for the GPU's own.
    pub assumed: Option<Capacity>,
    /// Small buffers for the bindings that a launch does not use.
    pub spares: Vec<Handle>,
}

impl Context {
    /// A Burn tensor carries only its device's name, so the context has to be looked up by that.
    pub fn of(device: &CubeDevice) -> Arc<Self> {
        static CONTEXTS: Mutex<Vec<(CubeDevice, Arc<Context>)>> = Mutex::new(Vec::new());

        let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, context)) = contexts.iter().find(|(known, _)| known == device) {
            return context.clone();
        }
        let context = Arc::<Self>::default();
        contexts.push((device.clone(), context.clone()));
        context
    }

    /// The context of `device`, or `None` for the CPU.
    pub fn on(device: &Device) -> Option<Arc<Self>> {
        match device.clone().without_autodiff().as_dispatch() {
            DispatchDevice::Cube(device) => Some(Self::of(device)),
            _ => None,
        }
    }

    /// Takes wgpu's handles of a GPU that was just opened, and starts to watch it for failures.
    pub fn attach(&self, setup: WgpuSetup) {
        self.failure.watch(&setup.device);
        self.setup.get_or_init(|| setup);
    }

    /// Lets `change` use the calling thread's stream.
    pub fn stream<T>(&self, change: impl FnOnce(&mut Stream) -> T) -> T {
        let mut streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        change(streams.entry(thread::current().id()).or_default())
    }

    pub fn capacity(&self) -> Capacity {
        self.stream(|stream| stream.assumed).or(self.capacity.get().copied()).unwrap_or_default()
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn record(&self) -> std::sync::MutexGuard<'_, Option<super::Record>> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether `device` is a wgpu adapter, even a software one.
pub fn is_gpu(device: &Device) -> bool {
    !matches!(device.clone().without_autodiff().as_dispatch(), DispatchDevice::Flex(_))
}

/// Awaits a read from `device`. Every read goes through here, or a lost GPU could hang it.
pub fn read<T>(
    device: &Device,
    read: impl Future<Output = Result<T, ExecutionError>>,
) -> impl Future<Output = Result<T, DeviceError>> {
    // Burn's futures are large, and unboxed they would be copied into every caller's own.
    let (context, read) = (Context::on(device), Box::pin(read));
    async move {
        match context {
            Some(context) => context.failure.interrupting(read).await,
            None => Ok(read.await?),
        }
    }
}
