//! Whether a device can multiply in f16.

use burn::tensor::{
    Device,
    wgpu::wgpu::{Backend, CooperativeScalarType, Features},
};

use super::{Adapter, hidden::NVIDIA};
use crate::gpu::{Gpu, TensorCores, is_gpu};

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
        Some(gpu) if gpu.tensor_cores().is_some() => Half::TensorCores,
        Some(_) => Half::Shader,
        None => Half::Absent,
    }
}

/// The adapter's tensor cores, if it has any that suit us and they are switched on.
pub fn tensor_cores(adapter: &Adapter) -> Option<TensorCores> {
    let switch = std::env::var("ADAPBRIDGE_TENSOR_CORES");
    let needed =
        Features::EXPERIMENTAL_COOPERATIVE_MATRIX | Features::SUBGROUP | Features::SHADER_F16;
    // NVIDIA's are the only ones that have been seen to be right and faster.
    let by_default = cfg!(feature = "tensor-cores") || adapter.info.vendor == NVIDIA;
    if !switch.map_or(by_default, |switch| switch == "1")
        || !adapter.handle.features().contains(needed)
    {
        return None;
    }
    let types = (CooperativeScalarType::F16, CooperativeScalarType::F32);
    let shapes = adapter.handle.cooperative_matrix_properties().into_iter();
    let shapes =
        shapes.filter(|it| (it.ab_type, it.cr_type) == types && !it.saturating_accumulation);
    let squares = shapes.filter(|it| it.m_size == it.n_size && it.m_size == it.k_size);
    let subgroup = adapter.info.subgroup_max_size as usize;
    let fragment = squares.map(|it| it.m_size as usize).max()?;
    // Metal cannot load a fragment from an array of quads.
    let suits = adapter.info.backend == Backend::Vulkan
        && subgroup <= 64
        && adapter.handle.limits().max_compute_workgroup_storage_size as usize
            >= workgroup_bytes(fragment);
    suits.then_some(TensorCores { fragment, subgroup })
}

/// The size of `slabs` and `strips` in `tensor_cores.wgsl`, for its largest tile.
fn workgroup_bytes(fragment: usize) -> usize {
    20_480 + 1_088 * fragment
}
