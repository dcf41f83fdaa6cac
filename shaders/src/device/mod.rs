//! Finding, opening and checking GPUs. The CPU needs none of this: it is `Device::flex()`.

mod adapters;
#[cfg(not(target_family = "wasm"))]
mod allotment;
mod check;
mod half;
mod memory;
mod nvidia;

use burn::tensor::Device;

#[cfg(not(target_family = "wasm"))]
pub use adapters::adapters;
#[cfg(target_family = "wasm")]
pub use adapters::browser_adapter;
pub use adapters::{Adapter, Kind, NO_ADAPTER};
pub use check::{Agreement, check};
pub use half::{Half, half};
pub use memory::available_memory;
pub use nvidia::nvidia_is_out_of_reach;

use crate::gpu::Context;
pub use crate::{
    error::DeviceError,
    gpu::{is_gpu, read},
};

/// Limits the work in each submission that the calling thread makes to `device`. With a low limit,
/// a small test is cut into dispatches as a large run is.
pub fn limit_submissions(device: &Device, multiply_adds: u64) {
    if let Some(context) = Context::on(device) {
        context.queue(|queue| queue.limit = multiply_adds);
    }
}

/// wgpu's own handles of a GPU that [`Adapter::open`] returned.
#[cfg(not(target_family = "wasm"))]
pub fn wgpu_setup(device: &Device) -> Option<burn::tensor::wgpu::WgpuSetup> {
    Context::on(device)?.setup.get().cloned()
}
