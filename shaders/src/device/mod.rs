//! Choosing between wgpu and the CPU.

mod adapters;
#[cfg(not(target_family = "wasm"))]
mod allotment;
mod check;
pub(crate) mod failure;
mod memory;
mod nvidia;

use std::{env, path::Path};

use adapbridge_lab::experiment::{DeviceChoice, DeviceReport};
use burn::{
    backend::DispatchDevice,
    tensor::{Device, ExecutionError, wgpu::WgpuSetup},
};
use futures::lock::Mutex;

use crate::gpu::Gpu;
pub use crate::gpu::work::limit_submissions;
#[cfg(not(target_family = "wasm"))]
pub use adapters::adapters;
pub use adapters::{Adapter, Kind, choose};
pub use check::{Agreement, check};
pub use failure::read;
pub use memory::room;

/// The process's one GPU, as wgpu knows it.
#[cfg(not(target_family = "wasm"))]
pub(crate) static SETUP: std::sync::OnceLock<WgpuSetup> = std::sync::OnceLock::new();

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

/// Makes `setup` the process's one GPU, whose failures [`read`] reports. [`open`] does this.
pub fn adopt(setup: WgpuSetup) {
    failure::watch(&setup.device);
    #[cfg(not(target_family = "wasm"))]
    SETUP.get_or_init(|| setup);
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
    let (adapter, asked) = (decide(choice, devices).await?, choice != DeviceChoice::Auto);
    match async { open_gpu(adapter?, asked).await }.await {
        Err(reason) if asked && choice != DeviceChoice::Cpu => {
            Err(DeviceError::Unavailable(reason))
        }
        opened => Ok(opened.unwrap_or_else(|reason| (Device::flex(), DeviceReport::cpu(reason)))),
    }
}

/// What [`DeviceChoice::Auto`] would take, without opening it.
pub async fn auto_choice() -> Result<String, DeviceError> {
    Ok(match decide(DeviceChoice::Auto, Path::new("/dev")).await? {
        Ok(_) => DeviceChoice::Numbered(0).to_string(),
        Err(reason) => format!("cpu ({reason})"),
    })
}

/// The adapter to open, or the reason why there is none.
async fn decide(
    choice: DeviceChoice,
    devices: &Path,
) -> Result<Result<Adapter, String>, DeviceError> {
    if choice == DeviceChoice::Cpu {
        return Ok(Err("as asked".into()));
    }
    let (adapter, auto) = (choose(choice).await, choice == DeviceChoice::Auto);
    // A run meant for that GPU would take weeks without it. `gpu` still takes any adapter there is.
    let found = adapter.as_ref().ok().map(|adapter| &adapter.info);
    let judged = auto || (choice == DeviceChoice::Gpu && found.is_none());
    if judged && nvidia::is_out_of_reach(devices, found, env::var(nvidia::VISIBLE).ok()) {
        return Err(DeviceError::NvidiaWithoutVulkan);
    }
    Ok(adapter.and_then(|adapter| match auto && adapter.kind() == Kind::Software {
        true => Err("the only GPU adapter is a software one, which is slower".into()),
        false => Ok(adapter),
    }))
}

async fn open_gpu(adapter: Adapter, asked: bool) -> Result<(Device, DeviceReport), String> {
    /// Burn registers an adapter once in a process.
    static OPENED: Mutex<Option<(Option<usize>, Device)>> = Mutex::new(None);

    if let Some(error) = failure::happened() {
        return Err(error.to_string());
    }
    let mut opened = OPENED.lock().await;
    let device = match &*opened {
        Some((number, device)) if *number == adapter.number => device.clone(),
        Some(_) => return Err("this process already uses another adapter".into()),
        None => {
            let (device, setup) = adapter.start().await?;
            adopt(setup);
            opened.insert((adapter.number, device)).1.clone()
        }
    };
    let reason = if asked { "as asked" } else { "a real GPU adapter is present" }.into();
    Ok((device, DeviceReport { gpu: true, name: format!("gpu ({})", adapter.name()), reason }))
}
