//! The machine's GPU adapters, in the order that `gpu:N` counts them.

use std::fmt;

use burn::tensor::wgpu::wgpu;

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
    pub(super) instance: wgpu::Instance,
    pub(super) handle: wgpu::Adapter,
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
}

fn instance(backends: wgpu::Backends) -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = backends;
    // DirectX then refuses memory that it would have to page. Vulkan's budget is read instead,
    // since there wgpu would also refuse uploads that outgrow the card's small window for them.
    if backends == wgpu::Backends::DX12 {
        descriptor.memory_budget_thresholds.for_resource_creation = Some(95);
    }
    wgpu::Instance::new(descriptor)
}

/// Lists the adapters of the first graphics API that has a real GPU, by kind and then by PCI address.
#[cfg(not(target_family = "wasm"))]
pub async fn adapters() -> Vec<Adapter> {
    use wgpu::Backends;

    use super::{allotment, vulkan};

    let mut all = Vec::new();
    for api in [Backends::METAL, Backends::VULKAN, Backends::DX12] {
        let instance = instance(api);
        let describe = |handle: wgpu::Adapter| {
            let (mut info, facts) = (handle.get_info(), vulkan::facts(&handle));
            info.device_pci_bus_id = facts.address.unwrap_or(info.device_pci_bus_id);
            let adapter = Adapter { info, number: None, instance: instance.clone(), handle };
            (adapter, facts.uuid.unwrap_or_default())
        };
        let found: Vec<_> =
            instance.enumerate_adapters(api).await.into_iter().map(describe).collect();
        if found.iter().any(|(adapter, _)| adapter.kind() != Kind::Software) {
            all = found;
            break;
        } else if all.is_empty() {
            all = found;
        }
    }
    let address = |adapter: &Adapter| adapter.info.device_pci_bus_id.clone();
    all.sort_by_key(|(adapter, _)| (adapter.kind(), address(adapter)));
    // Two drivers may list one card. DirectX gives all cards of one model the same address.
    all.dedup_by(|(a, _), (b, _)| {
        a.info.backend == wgpu::Backend::Vulkan
            && !address(a).is_empty()
            && address(a) == address(b)
    });
    let cards: Vec<_> =
        all.iter().map(|(adapter, uuid)| (adapter.info.vendor, &uuid[..])).collect();
    let allotted = allotment::of_this_job(&cards);
    let taken = all.iter_mut().zip(allotted).filter(|(_, allotted)| *allotted);
    taken.enumerate().for_each(|(number, ((adapter, _), _))| adapter.number = Some(number));
    all.into_iter().map(|(adapter, _)| adapter).collect()
}

/// The adapter that the browser offers.
#[cfg(target_family = "wasm")]
pub async fn browser_adapter() -> Result<Adapter, String> {
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(NO_ADAPTER.into());
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let instance = instance(wgpu::Backends::PRIMARY);
    let handle = instance.request_adapter(&options).await.map_err(|_| NO_ADAPTER)?;
    Ok(Adapter { info: handle.get_info(), number: Some(0), instance, handle })
}
