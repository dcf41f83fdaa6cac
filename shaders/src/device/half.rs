//! Whether a device can multiply in f16.

use burn::tensor::Device;

use crate::gpu::{Gpu, is_gpu};

/// What multiplies matrices under mixed precision.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Half {
    /// The device has no f16, and stays with f32.
    Absent,
    Shader,
    TensorCores,
}

pub fn half(device: &Device) -> Half {
    match is_gpu(device).then(|| Gpu::on(device)).filter(Gpu::has_f16) {
        Some(gpu) if gpu.has_tensor_cores() => Half::TensorCores,
        Some(_) => Half::Shader,
        None => Half::Absent,
    }
}
