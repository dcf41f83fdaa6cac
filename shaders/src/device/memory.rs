//! How much memory a GPU has left. wgpu does not say, so it is asked for some.

use burn::tensor::Device;

/// The most that a GPU is asked for if it shares the host's memory or is behind a browser. Those
/// seldom refuse: they swap.
const MOST_SHARED: u64 = 3 << 29;

/// Returns as many of `wanted` bytes as the GPU can still give.
#[cfg(not(target_family = "wasm"))]
pub async fn available_memory(device: &Device, wanted: u64) -> u64 {
    use burn::tensor::wgpu::wgpu;

    const BLOCK: u64 = 64 << 20;
    let gpu = crate::gpu::Gpu::on(device);
    let Some(setup) = gpu.context.setup.get() else { return wanted.min(MOST_SHARED) };
    let discrete = setup.adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    let wanted = if discrete { wanted } else { wanted.min(MOST_SHARED) };
    gpu.trim();
    let (usage, mut blocks) = (wgpu::BufferUsages::STORAGE, Vec::new());
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: BLOCK, usage, mapped_at_creation: false };
    while BLOCK * (blocks.len() as u64) < wanted {
        let scope = setup.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let block = setup.device.create_buffer(&descriptor);
        if scope.pop().await.is_some() {
            break;
        }
        blocks.push(block);
    }
    blocks.iter().for_each(wgpu::Buffer::destroy);
    wanted.min(BLOCK * blocks.len() as u64)
}

#[cfg(target_family = "wasm")]
pub async fn available_memory(_: &Device, wanted: u64) -> u64 {
    wanted.min(MOST_SHARED)
}
