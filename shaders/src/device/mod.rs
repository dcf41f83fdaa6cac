//! Choosing between wgpu and the CPU.

pub(crate) mod failure;
mod nvidia;

use std::path::Path;

use adapbridge_lab::{experiment::DeviceChoice, protocol::DeviceReport};
use burn::{
    backend::DispatchDevice,
    tensor::{Device, ExecutionError, wgpu::wgpu},
};
use futures::lock::Mutex;

pub use crate::gpu::work::limit_submissions;
pub use failure::{read, watch};

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("no GPU can be used: {0}")]
    Unavailable(String),
    #[error(
        "an NVIDIA GPU is present, but Vulkan cannot reach it. Start a container with `graphics` in \
         NVIDIA_DRIVER_CAPABILITIES (`-e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics`), and \
         install the Vulkan loader (`libvulkan1`) and NVIDIA's ICD (`nvidia_icd.json`, from its \
         driver). To do without the GPU, pass `--device cpu`"
    )]
    NvidiaWithoutVulkan,
    /// All that was on it is gone, and this process cannot use it again.
    #[error("the GPU stopped working: {0}")]
    Lost(String),
    #[error("the device failed: {0}")]
    Failed(#[from] ExecutionError),
}

pub fn is_gpu(device: &Device) -> bool {
    !matches!(device.clone().without_autodiff().as_dispatch(), DispatchDevice::Flex(_))
}

/// Opens the device that `choice` asks for, and says which it is and why.
pub async fn open(choice: DeviceChoice) -> Result<(Device, DeviceReport), DeviceError> {
    open_among(choice, Path::new("/dev")).await
}

/// [`open`], with the folder that lists the machine's devices.
pub async fn open_among(
    choice: DeviceChoice,
    devices: &Path,
) -> Result<(Device, DeviceReport), DeviceError> {
    let cpu = |reason| (Device::flex(), DeviceReport { gpu: false, name: "cpu".into(), reason });
    if choice == DeviceChoice::Cpu {
        return Ok(cpu("as asked".into()));
    }
    let (adapter, asked) = (probe().await, choice == DeviceChoice::Gpu);
    // A run meant for that GPU would take weeks without it. `gpu` still takes any adapter there is.
    if !(asked && adapter.is_ok()) && nvidia::is_out_of_reach(devices, adapter.as_ref().ok()) {
        return Err(DeviceError::NvidiaWithoutVulkan);
    }
    let opened = async { open_gpu(adapter?, asked).await }.await;
    if asked { opened.map_err(DeviceError::Unavailable) } else { Ok(opened.unwrap_or_else(cpu)) }
}

async fn open_gpu(info: wgpu::AdapterInfo, asked: bool) -> Result<(Device, DeviceReport), String> {
    /// Burn registers an adapter once in a process.
    static OPENED: Mutex<Option<Device>> = Mutex::new(None);

    if let Some(error) = failure::happened() {
        return Err(error.to_string());
    }
    let software = info.device_type == wgpu::DeviceType::Cpu;
    // Browsers keep the adapter's name to themselves.
    let unnamed = if software { "software adapter" } else { "hardware adapter" };
    let name = if info.name.is_empty() { unnamed } else { &info.name };
    if software && !asked {
        return Err("the only GPU adapter is a software one, which is slower".into());
    }
    let mut opened = OPENED.lock().await;
    let device = match &*opened {
        Some(device) => device.clone(),
        None => {
            let started = Device::wgpu_options().init_with_setup_async().await;
            let (device, setup) = started.map_err(|error| error.to_string())?;
            failure::watch(&setup.device);
            device
        }
    };
    let reason = if asked { "as asked" } else { "a real GPU adapter is present" }.into();
    let report = DeviceReport { gpu: true, name: format!("gpu ({name})"), reason };
    Ok((opened.insert(device).clone(), report))
}

/// Looks at the adapter before Burn does, because Burn panics on one that it cannot use.
async fn probe() -> Result<wgpu::AdapterInfo, String> {
    let absent = || "there is no GPU adapter".to_string();
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::PRIMARY;
    #[cfg(target_family = "wasm")]
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(absent());
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let instance = wgpu::Instance::new(descriptor);
    let adapter = instance.request_adapter(&options).await.map_err(|_| absent())?;
    let timed = adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    if cfg!(target_family = "wasm") && !timed {
        return Err("the WebGPU adapter lacks `timestamp-query`".into());
    }
    Ok(adapter.get_info())
}
