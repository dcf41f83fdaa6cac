//! Notices an NVIDIA GPU that wgpu cannot reach, as in a container made for CUDA alone.

use std::path::Path;

use burn::tensor::wgpu::wgpu::{AdapterInfo, DeviceType};

const VENDOR: u32 = 0x10de;

/// Whether `devices`, Linux's `/dev`, holds an NVIDIA GPU that `adapter` is no match for.
pub fn is_out_of_reach(devices: &Path, adapter: Option<&AdapterInfo>) -> bool {
    // `nvidiactl` and the like are there wherever the driver is, even with no GPU to use.
    let is_gpu = |name: &str| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
    let as_good =
        |it: &AdapterInfo| it.vendor == VENDOR || it.device_type == DeviceType::DiscreteGpu;
    let mut entries = devices.read_dir().into_iter().flatten().flatten();
    !adapter.is_some_and(as_good)
        && entries.any(|entry| is_gpu(&entry.file_name().to_string_lossy()))
}
