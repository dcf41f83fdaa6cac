//! Choosing between wgpu and the CPU.

use adapbridge_lab::{experiment::DeviceChoice, protocol::DeviceReport};
use burn::{
    backend::DispatchDevice,
    tensor::{Device, ExecutionError, wgpu::wgpu},
};
use futures::lock::Mutex;

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("no GPU can be used: {0}")]
    Unavailable(String),
    #[error("the device failed: {0}")]
    Failed(#[from] ExecutionError),
}

pub fn is_gpu(device: &Device) -> bool {
    !matches!(device.clone().without_autodiff().as_dispatch(), DispatchDevice::Flex(_))
}

/// Opens the device that `choice` asks for, and says which it is and why.
pub async fn open(choice: DeviceChoice) -> Result<(Device, DeviceReport), DeviceError> {
    let cpu = |reason| (Device::flex(), DeviceReport { gpu: false, name: "cpu".into(), reason });
    match choice {
        DeviceChoice::Cpu => Ok(cpu("as asked".into())),
        DeviceChoice::Gpu => open_gpu(true).await.map_err(DeviceError::Unavailable),
        DeviceChoice::Auto => Ok(open_gpu(false).await.unwrap_or_else(cpu)),
    }
}

async fn open_gpu(asked: bool) -> Result<(Device, DeviceReport), String> {
    /// Burn registers an adapter once in a process.
    static OPENED: Mutex<Option<Device>> = Mutex::new(None);

    let info = probe().await?;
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
        None => Device::wgpu_options().init_async().await.map_err(|error| error.to_string())?,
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
