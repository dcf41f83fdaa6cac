//! The machine's GPU adapters, in the order that `gpu:N` counts them.

use std::fmt;

use burn::tensor::{
    Device,
    wgpu::{WgpuSetup, wgpu},
};
use futures::lock::Mutex;

use crate::gpu::Context;

/// The reason to give where a machine has no adapter at all.
pub const NO_ADAPTER: &str = "there is no GPU adapter";

/// The kinds of adapter, with the better ones first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Discrete,
    Integrated,
    Virtual,
    Other,
    Software,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A GPU, or a software stand-in for one, that can be opened.
#[derive(Debug, Clone)]
pub struct Adapter {
    pub info: wgpu::AdapterInfo,
    /// Its N in `gpu:N`, or `None` if it is not allotted to this job.
    pub number: Option<usize>,
    /// Its place among the adapters of its kind as the driver lists them, by which Burn finds it.
    #[cfg(not(target_family = "wasm"))]
    of_kind: usize,
}

impl Adapter {
    pub fn kind(&self) -> Kind {
        match self.info.device_type {
            wgpu::DeviceType::DiscreteGpu => Kind::Discrete,
            wgpu::DeviceType::IntegratedGpu => Kind::Integrated,
            wgpu::DeviceType::VirtualGpu => Kind::Virtual,
            wgpu::DeviceType::Other => Kind::Other,
            wgpu::DeviceType::Cpu => Kind::Software,
        }
    }

    /// Its name, or a description where a browser withholds that.
    pub fn name(&self) -> &str {
        match (&self.info.name[..], self.kind()) {
            ("", Kind::Software) => "software adapter",
            ("", _) => "hardware adapter",
            (name, _) => name,
        }
    }

    /// Opens the adapter, or says why it cannot be used. A process uses one adapter, and opening
    /// that again gives the same device.
    pub async fn open(&self) -> Result<Device, String> {
        /// Burn can register an adapter only once in a process.
        static OPENED: Mutex<Option<(Option<usize>, Device)>> = Mutex::new(None);

        let mut opened = OPENED.lock().await;
        match &*opened {
            Some((number, _)) if *number != self.number => {
                Err("this process already uses another adapter".into())
            }
            Some((_, device)) => match Context::on(device).and_then(|it| it.failure.error()) {
                Some(error) => Err(error.to_string()),
                None => Ok(device.clone()),
            },
            None => {
                let (device, setup) = self.start().await?;
                Context::on(&device).expect("wgpu's devices are GPUs").attach(setup);
                Ok(opened.insert((self.number, device)).1.clone())
            }
        }
    }

    async fn start(&self) -> Result<(Device, WgpuSetup), String> {
        let options = Device::wgpu_options();
        #[cfg(not(target_family = "wasm"))]
        let options = {
            use burn::tensor::{DeviceKind, wgpu::WgpuBackend};
            let options = options.device_kind(match self.kind() {
                Kind::Discrete => DeviceKind::DiscreteGpu(self.of_kind),
                Kind::Integrated => DeviceKind::IntegratedGpu(self.of_kind),
                Kind::Virtual => DeviceKind::VirtualGpu(self.of_kind),
                Kind::Software => DeviceKind::Cpu,
                Kind::Other => DeviceKind::DefaultDevice,
            });
            options.graphics_api(match self.info.backend {
                wgpu::Backend::Vulkan => WgpuBackend::Vulkan,
                wgpu::Backend::Dx12 => WgpuBackend::Dx12,
                _ => WgpuBackend::Auto,
            })
        };
        let (device, setup) = options.init_with_setup_async().await.map_err(|it| it.to_string())?;
        if cfg!(not(target_family = "wasm")) && setup.adapter.get_info() != self.info {
            return Err(format!("Burn opened another adapter than {}", self.name()));
        }
        Ok((device, setup))
    }
}

fn instance(backends: wgpu::Backends) -> wgpu::Instance {
    let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
    wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..defaults })
}

/// Lists the adapters of the first graphics API that has a real GPU, by kind and then by PCI address.
#[cfg(not(target_family = "wasm"))]
pub async fn adapters() -> Vec<Adapter> {
    use wgpu::Backends;

    let mut all: Vec<Adapter> = Vec::new();
    for api in [Backends::METAL, Backends::VULKAN, Backends::DX12] {
        let mut found: Vec<Adapter> = Vec::new();
        for info in instance(api).enumerate_adapters(api).await.iter().map(wgpu::Adapter::get_info)
        {
            let of_kind = found.iter().filter(|it| it.info.device_type == info.device_type).count();
            found.push(Adapter { info, number: None, of_kind });
        }
        if found.iter().any(|adapter| adapter.kind() != Kind::Software) {
            all = found;
            break;
        } else if all.is_empty() {
            all = found;
        }
    }
    all.sort_by_key(|adapter| (adapter.kind(), adapter.info.device_pci_bus_id.clone()));
    let allotted =
        super::allotment::of_this_job(&all.iter().map(|it| &it.info).collect::<Vec<_>>());
    let taken = all.iter_mut().zip(allotted).filter(|(_, allotted)| *allotted);
    taken.enumerate().for_each(|(number, (adapter, _))| adapter.number = Some(number));
    all
}

/// The adapter that the browser offers, unless Burn would panic on it.
#[cfg(target_family = "wasm")]
pub async fn browser_adapter() -> Result<Adapter, String> {
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(NO_ADAPTER.into());
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = instance(wgpu::Backends::PRIMARY).request_adapter(&options).await;
    let adapter = adapter.map_err(|_| NO_ADAPTER)?;
    if !adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        return Err("the WebGPU adapter lacks `timestamp-query`".into());
    }
    Ok(Adapter { info: adapter.get_info(), number: Some(0) })
}
