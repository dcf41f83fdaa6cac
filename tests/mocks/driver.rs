//! A machine with other GPUs than this one's, for the tests of the binary. Preloaded into it, this
//! library stands in front of the Vulkan loader that `REAL_LOADER` names.
//!
//! - `MOCK_GPUS=N` shows the adapter as N discrete NVIDIA cards, the last one first. As on Azure, each is
//!   on bus 0 of its own PCI domain. Card 2 has the UUID `GPU-02020202-…`, and opening it writes `card-2`.
//! - `MOCK_TWICE` lists each of them twice, as two drivers would.
//! - `MOCK_INTEGRATED` makes them integrated.
//! - `MOCK_BUDGET=N` reports N megabytes as free, and grants more.
//! - `MOCK_MEGABYTES=N` refuses memory beyond that.
//! - `MOCK_IDLE` runs no shader.
//! - Once the working directory has a file `unplugged`, the device is lost.
//! - If it has a folder `dev`, that is listed in place of `/dev`.

use std::{
    collections::BTreeMap,
    env,
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem::transmute,
    path::Path,
    sync::Mutex,
};

type Handle = *const c_void;
type Find = unsafe extern "C" fn(Handle, *const c_char) -> Handle;

const RTLD_NOW: c_int = 2;
const RTLD_NEXT: Handle = -1_isize as Handle;
const VK_ERROR_OUT_OF_DEVICE_MEMORY: i32 = -2;
const VK_ERROR_DEVICE_LOST: i32 = -4;
const VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: u32 = 1;
const VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: u32 = 2;
const VK_STRUCTURE_TYPE_ID_PROPERTIES: u32 = 1_000_071_004;
const VK_STRUCTURE_TYPE_PCI_BUS_INFO: u32 = 1_000_212_000;
const VK_STRUCTURE_TYPE_MEMORY_BUDGET: u32 = 1_000_237_000;
/// The extensions that the cards have and the real driver may lack.
const ADDED: [&CStr; 2] = [c"VK_EXT_pci_bus_info", c"VK_EXT_memory_budget"];

/// A copy of what the loader's handle of the adapter points to, which makes a handle of its own.
#[repr(C)]
struct Card {
    loaders: [usize; 4],
    number: u8,
}

/// The functions that ours stand in front of, by name.
static REAL: Mutex<BTreeMap<CString, usize>> = Mutex::new(BTreeMap::new());
/// The size of each allocation.
static HELD: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok()?.parse().ok()
}

/// Calls the real function of a name.
macro_rules! real {
    ($name:literal($($argument:ident: $type:ty),*) -> $result:ty) => {{
        let function = REAL.lock().unwrap()[$name];
        transmute::<usize, unsafe extern "C" fn($($type),*) -> $result>(function)($($argument),*)
    }};
}

fn stand_in(name: &CStr, found: Handle) -> Handle {
    let ours = match name.to_bytes() {
        _ if found.is_null() => return found,
        b"vkGetDeviceProcAddr" => find_in_device as Handle,
        b"vkQueueSubmit" => submit as Handle,
        b"vkAllocateMemory" => allocate as Handle,
        b"vkFreeMemory" => free as Handle,
        b"vkCmdDispatch" if setting("MOCK_IDLE").is_some() => idle as Handle,
        _ if setting("MOCK_GPUS").is_none() => return found,
        b"vkEnumeratePhysicalDevices" => enumerate as Handle,
        b"vkGetPhysicalDeviceProperties" => describe as Handle,
        b"vkGetPhysicalDeviceProperties2" => identify as Handle,
        b"vkGetPhysicalDeviceMemoryProperties2" => budget as Handle,
        b"vkEnumerateDeviceExtensionProperties" => extensions as Handle,
        b"vkCreateDevice" => open as Handle,
        _ => return found,
    };
    REAL.lock().unwrap().insert(name.into(), found as usize);
    ours
}

#[unsafe(export_name = "vkGetInstanceProcAddr")]
unsafe extern "C" fn find_in_instance(instance: Handle, name: *const c_char) -> Handle {
    let loader = CString::new(env::var("REAL_LOADER").unwrap()).unwrap();
    unsafe {
        let loader = dlopen(loader.as_ptr(), RTLD_NOW);
        let find: Find = transmute(dlsym(loader, c"vkGetInstanceProcAddr".as_ptr()));
        stand_in(CStr::from_ptr(name), find(instance, name))
    }
}

unsafe extern "C" fn find_in_device(device: Handle, name: *const c_char) -> Handle {
    unsafe {
        let found = real!(c"vkGetDeviceProcAddr"(device: Handle, name: *const c_char) -> Handle);
        stand_in(CStr::from_ptr(name), found)
    }
}

unsafe extern "C" fn submit(queue: Handle, count: u32, work: Handle, fence: u64) -> i32 {
    if Path::new("unplugged").exists() {
        return VK_ERROR_DEVICE_LOST;
    }
    unsafe { real!(c"vkQueueSubmit"(queue: Handle, count: u32, work: Handle, fence: u64) -> i32) }
}

extern "C" fn idle() {}

/// The size is the third word of `info`.
unsafe extern "C" fn allocate(device: Handle, info: *const u64, by: Handle, out: *mut u64) -> i32 {
    let (mut held, size) = (HELD.lock().unwrap(), unsafe { *info.add(2) });
    if setting("MOCK_MEGABYTES").is_some_and(|most| held.values().sum::<u64>() + size > most << 20) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    unsafe {
        let result = real!(
            c"vkAllocateMemory"(device: Handle, info: *const u64, by: Handle, out: *mut u64) -> i32
        );
        held.insert(*out, size);
        result
    }
}

unsafe extern "C" fn free(device: Handle, memory: u64, by: Handle) {
    HELD.lock().unwrap().remove(&memory);
    unsafe { real!(c"vkFreeMemory"(device: Handle, memory: u64, by: Handle) -> ()) }
}

unsafe extern "C" fn enumerate(instance: Handle, total: *mut u32, all: *mut Handle) -> i32 {
    let (mut one, mut found) = (1, std::ptr::null());
    let (count, first) = (&raw mut one, &raw mut found);
    unsafe {
        real!(c"vkEnumeratePhysicalDevices"(instance: Handle, count: *mut u32, first: *mut Handle) -> i32);
        let copies = 1 + setting("MOCK_TWICE").unwrap_or(0);
        *total = (setting("MOCK_GPUS").unwrap() * copies) as u32;
        for place in (0..*total).filter(|_| !all.is_null()) {
            let number = (u64::from(*total - 1 - place) / copies) as u8;
            let card = Card { loaders: *found.cast(), number };
            *all.add(place as usize) = Box::into_raw(Box::new(card)).cast();
        }
    }
    0
}

/// The vendor is the third word of `facts`, and the kind the fifth.
unsafe extern "C" fn describe(device: Handle, facts: *mut u32) {
    let kind = match setting("MOCK_INTEGRATED") {
        Some(_) => VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        None => VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
    };
    unsafe {
        real!(c"vkGetPhysicalDeviceProperties"(device: Handle, facts: *mut u32) -> ());
        (*facts.add(2), *facts.add(4)) = (0x10de, kind);
    }
}

/// The fields of the structure of one `kind` in a chain. Each starts with its kind and the next.
unsafe fn in_chain<T>(mut link: *mut usize, kind: u32) -> Option<*mut T> {
    unsafe {
        while !link.is_null() && *link.cast::<u32>() != kind {
            link = *link.add(1) as *mut usize;
        }
        (!link.is_null()).then(|| link.add(2).cast())
    }
}

unsafe extern "C" fn identify(card: *const Card, chain: *mut usize) {
    unsafe {
        real!(c"vkGetPhysicalDeviceProperties2"(card: *const Card, chain: *mut usize) -> ());
        if let Some(uuid) = in_chain(chain, VK_STRUCTURE_TYPE_ID_PROPERTIES) {
            *uuid = [(*card).number; 16];
        }
        if let Some(address) = in_chain(chain, VK_STRUCTURE_TYPE_PCI_BUS_INFO) {
            *address = [u32::from((*card).number) + 1, 0, 0, 0];
        }
    }
}

unsafe extern "C" fn budget(card: Handle, chain: *mut usize) {
    unsafe {
        real!(c"vkGetPhysicalDeviceMemoryProperties2"(card: Handle, chain: *mut usize) -> ());
        if let Some(budget_and_usage) = in_chain(chain, VK_STRUCTURE_TYPE_MEMORY_BUDGET) {
            *budget_and_usage = [[setting("MOCK_BUDGET").unwrap_or(24_000) << 20; 16], [0; 16]];
        }
    }
}

/// An extension is a name of 256 bytes and a version.
type Extension = [u8; 260];

unsafe extern "C" fn extensions(card: Handle, layer: Handle, count: *mut u32, all: *mut Extension) -> i32 {
    unsafe {
        real!(c"vkEnumerateDeviceExtensionProperties"(card: Handle, layer: Handle, count: *mut u32, all: *mut Extension) -> i32);
        for name in ADDED.map(CStr::to_bytes) {
            if !all.is_null() {
                *all.add(*count as usize) = std::array::from_fn(|at| *name.get(at).unwrap_or(&0));
            }
            *count += 1;
        }
    }
    0
}

/// The seventh word of `info` counts the extensions to enable, and the eighth points to their names.
unsafe extern "C" fn open(card: *const Card, info: *const [usize; 9], by: Handle, out: Handle) -> i32 {
    unsafe {
        std::fs::write(format!("card-{}", (*card).number), "").unwrap();
        let mut info = *info;
        let asked = std::slice::from_raw_parts(info[7] as *const *const c_char, info[6] as u32 as usize);
        let real: Vec<_> = asked.iter().copied().filter(|&it| !ADDED.contains(&CStr::from_ptr(it))).collect();
        (info[6], info[7]) = (real.len(), real.as_ptr() as usize);
        let info = &raw const info;
        real!(c"vkCreateDevice"(card: *const Card, info: *const [usize; 9], by: Handle, out: Handle) -> i32)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> Handle {
    unsafe {
        let open: unsafe extern "C" fn(*const c_char) -> Handle =
            transmute(dlsym(RTLD_NEXT, c"opendir".as_ptr()));
        let stands_in = CStr::from_ptr(path) == c"/dev" && Path::new("dev").exists();
        open(if stands_in { c"dev".as_ptr() } else { path })
    }
}
