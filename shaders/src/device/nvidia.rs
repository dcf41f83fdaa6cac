//! Notices an NVIDIA GPU that wgpu cannot reach, as in a container made for CUDA alone.

use std::path::Path;

use burn::tensor::wgpu::wgpu::{AdapterInfo, DeviceType};

pub const VENDOR: u32 = 0x10de;
/// The variable in which a scheduler or a user lists the GPUs that a job may use.
pub const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

/// Whether such a list is one of the ways to say "none". The last is Slurm's.
pub fn names_none(list: &str) -> bool {
    ["", "-1", "NoDevFiles"].contains(&list.trim())
}

/// Whether `devices`, Linux's `/dev`, holds an NVIDIA GPU that `adapter` is no match for, and
/// that `visible` does not rule out.
pub fn is_out_of_reach(
    devices: &Path,
    adapter: Option<&AdapterInfo>,
    visible: Option<String>,
) -> bool {
    // `nvidiactl` and the like are there wherever the driver is, even with no GPU to use.
    let is_gpu = |name: &str| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
    let as_good =
        |it: &AdapterInfo| it.vendor == VENDOR || it.device_type == DeviceType::DiscreteGpu;
    let mut entries = devices.read_dir().into_iter().flatten().flatten();
    !adapter.is_some_and(as_good)
        && !visible.is_some_and(|list| names_none(&list))
        && entries.any(|entry| is_gpu(&entry.file_name().to_string_lossy()))
}
