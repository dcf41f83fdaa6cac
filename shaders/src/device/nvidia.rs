//! Notices an NVIDIA GPU that wgpu cannot reach, as in a container made for CUDA alone.

use std::{env, fs};

use burn::tensor::wgpu::wgpu::{AdapterInfo, DeviceType};

pub const VENDOR: u32 = 0x10de;
/// The variable in which a scheduler or a user lists the GPUs that a job may use.
pub const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

/// Whether such a list is one of the ways to say "none". The last is Slurm's.
pub fn names_none(list: &str) -> bool {
    ["", "-1", "NoDevFiles"].contains(&list.trim())
}

/// Whether Linux's `/dev` holds an NVIDIA GPU that this job may use, while the best `adapter` that
/// wgpu found is neither that GPU nor as good.
pub fn nvidia_is_out_of_reach(adapter: Option<&AdapterInfo>) -> bool {
    // `nvidiactl` and the like are there wherever the driver is, even with no GPU to use.
    let is_gpu = |name: &str| name.strip_prefix("nvidia").is_some_and(|n| n.parse::<u32>().is_ok());
    let as_good =
        |it: &AdapterInfo| it.vendor == VENDOR || it.device_type == DeviceType::DiscreteGpu;
    let mut entries = fs::read_dir("/dev").into_iter().flatten().flatten();
    !adapter.is_some_and(as_good)
        && !env::var(VISIBLE).is_ok_and(|list| names_none(&list))
        && entries.any(|entry| is_gpu(&entry.file_name().to_string_lossy()))
}
