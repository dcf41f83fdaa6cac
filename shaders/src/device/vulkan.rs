//! What Vulkan knows about a card and wgpu does not pass on.

use burn::tensor::wgpu::wgpu;

/// Each is `None` where the driver does not say, or is not Vulkan.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// Its PCI address. wgpu leaves out those on bus 0, where a virtual machine's cards often are.
    pub address: Option<String>,
    /// Its UUID, as `nvidia-smi` prints it.
    pub uuid: Option<String>,
    /// The bytes of its own memory that this process can still take. A driver may grant more, by
    /// moving buffers to the host's memory, and is then many times slower.
    pub free_bytes: Option<u64>,
}

#[cfg(not(any(target_os = "linux", windows)))]
pub fn facts(_: &wgpu::Adapter) -> Facts {
    Facts::default()
}

#[cfg(any(target_os = "linux", windows))]
pub fn facts(adapter: &wgpu::Adapter) -> Facts {
    use ash::{ext, vk};

    // SAFETY: the handles are only used for queries, while `adapter` keeps them alive.
    let Some(hal) = (unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }) else {
        return Facts::default();
    };
    let (instance, known) = (hal.shared_instance(), hal.physical_device_capabilities());
    if instance.instance_api_version().min(known.properties().api_version) < vk::API_VERSION_1_1 {
        return Facts::default();
    }
    let [has_address, has_budget] =
        [ext::pci_bus_info::NAME, ext::memory_budget::NAME].map(|it| known.supports_extension(it));
    let mut ids = vk::PhysicalDeviceIDProperties::default();
    let mut bus = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
    let mut memory = vk::PhysicalDeviceMemoryProperties2::default();
    if has_address {
        properties = properties.push_next(&mut bus);
    }
    if has_budget {
        memory = memory.push_next(&mut budget);
    }
    let (instance, card) = (instance.raw_instance(), hal.raw_physical_device());
    // SAFETY: both calls are part of Vulkan 1.1, and the card has each extension that is chained.
    unsafe {
        instance.get_physical_device_properties2(card, &mut properties);
        instance.get_physical_device_memory_properties2(card, &mut memory);
    }

    // An integrated GPU may call only a small part of the host's memory its own, and uses the rest as well.
    let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    let heaps = memory.memory_properties;
    let free = (heaps.memory_heaps_as_slice().iter().enumerate())
        .filter(|(_, heap)| !is_discrete || heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
        .map(|(heap, _)| budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap]));
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let uuid = [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&ids.device_uuid[part]));
    Facts {
        address: has_address.then(|| {
            let (domain, function) = (bus.pci_domain, bus.pci_function);
            format!("{domain:04x}:{:02x}:{:02x}.{function}", bus.pci_bus, bus.pci_device)
        }),
        uuid: Some(format!("GPU-{}", uuid.join("-"))),
        free_bytes: free.max().filter(|_| has_budget),
    }
}
