//! A machine with other GPUs than this one's, for the tests of the binary. Preloaded into it, this
//! library stands in front of the Vulkan loader that `REAL_LOADER` names.
//!
//! - `MOCK_GPUS=N` shows the adapter as N discrete NVIDIA cards.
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
const VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: u32 = 2;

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
        *total = setting("MOCK_GPUS").unwrap() as u32;
        if !all.is_null() {
            std::slice::from_raw_parts_mut(all, *total as usize).fill(found);
        }
    }
    0
}

/// The vendor is the third word of `facts`, and the kind the fifth.
unsafe extern "C" fn describe(device: Handle, facts: *mut u32) {
    unsafe {
        real!(c"vkGetPhysicalDeviceProperties"(device: Handle, facts: *mut u32) -> ());
        (*facts.add(2), *facts.add(4)) = (0x10de, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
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
