//! Finding, opening, checking and profiling GPUs. The CPU needs none of this: it is `Device::flex()`.

mod adapters;
#[cfg(not(target_family = "wasm"))]
mod allotment;
mod capacity;
mod check;
mod half;
mod hidden;
mod memory;
mod open;
#[cfg(not(target_family = "wasm"))]
mod vulkan;

#[cfg(not(target_family = "wasm"))]
pub use adapters::adapters;
#[cfg(target_family = "wasm")]
pub use adapters::browser_adapter;
pub use adapters::{Adapter, Kind, NO_ADAPTER};
pub use capacity::{assume, capacity};
pub use check::{Agreement, check};
pub use half::{Half, half};
pub use hidden::HiddenGpu;
pub use memory::available_memory;
#[cfg(not(target_family = "wasm"))]
pub use memory::host_memory;
pub use open::close;

#[cfg(not(target_family = "wasm"))]
pub use crate::gpu::{Dispatched, end_record, start_record};
pub use crate::{
    cpu::cpu_half,
    error::DeviceError,
    gpu::{Capacity, is_gpu, read},
};

/// wgpu's own handles of a GPU that [`Adapter::open`] returned.
pub fn wgpu_setup(device: &burn::tensor::Device) -> Option<burn::tensor::wgpu::WgpuSetup> {
    crate::gpu::Context::on(device)?.setup.get().cloned()
}
