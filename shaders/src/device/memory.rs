//! How much memory a GPU has left.

use burn::tensor::Device;

/// The most that a GPU is asked for when nothing is known of its memory, as behind a browser.
const MOST_UNKNOWN: u64 = 3 << 29;

/// Returns as many of `wanted` bytes as the GPU can still give.
#[cfg(not(target_family = "wasm"))]
pub async fn available_memory(device: &Device, wanted: u64) -> u64 {
    use burn::tensor::wgpu::wgpu;

    const BLOCK: u64 = 64 << 20;
    let gpu = crate::gpu::Gpu::on(device);
    let Some(setup) = gpu.context.setup.get() else { return wanted.min(MOST_UNKNOWN) };
    gpu.trim();
    // A tenth is left for the driver and for other programs.
    let budget = super::vulkan::facts(&setup.adapter).free_bytes.map(|free| free / 10 * 9);
    let most = match setup.adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => budget.unwrap_or(u64::MAX),
        // Any other shares the host's memory, and would swap before it refused.
        _ => {
            budget.into_iter().chain(host_memory().map(|all| all / 2)).min().unwrap_or(MOST_UNKNOWN)
        }
    };

    // Not every driver has a budget, so the memory is also asked for.
    let (wanted, usage, mut blocks) = (wanted.min(most), wgpu::BufferUsages::STORAGE, Vec::new());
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

/// The bytes of memory that this machine has.
#[cfg(unix)]
pub fn host_memory() -> Option<u64> {
    // SAFETY: `sysconf` only reads a setting.
    let setting = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
    Some(setting(libc::_SC_PHYS_PAGES)? * setting(libc::_SC_PAGESIZE)?)
}

/// Windows gives every GPU a budget.
#[cfg(windows)]
pub fn host_memory() -> Option<u64> {
    None
}

#[cfg(target_family = "wasm")]
pub async fn available_memory(_: &Device, wanted: u64) -> u64 {
    wanted.min(MOST_UNKNOWN)
}
