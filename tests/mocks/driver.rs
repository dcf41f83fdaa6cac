//! A machine whose GPU fails, for `tests/cli/devices.rs`. Preloaded into the binary, this library
//! stands in front of the Vulkan loader that `REAL_LOADER` names.
//!
//! - Once the working directory has a file `unplugged`, the device is lost.
//! - If it has a folder `dev`, that is listed in place of `/dev`.

use std::{
    env,
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem::transmute,
    path::Path,
    sync::OnceLock,
};

type Handle = *const c_void;
type Find = unsafe extern "C" fn(Handle, *const c_char) -> Handle;
type Submit = unsafe extern "C" fn(Handle, u32, Handle, u64) -> i32;

const RTLD_NOW: c_int = 2;
const RTLD_NEXT: Handle = -1_isize as Handle;
const VK_ERROR_DEVICE_LOST: i32 = -4;

static FIND_IN_DEVICE: OnceLock<Find> = OnceLock::new();
static SUBMIT: OnceLock<Submit> = OnceLock::new();

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

#[unsafe(export_name = "vkGetInstanceProcAddr")]
unsafe extern "C" fn find_in_instance(instance: Handle, name: *const c_char) -> Handle {
    let loader = CString::new(env::var("REAL_LOADER").unwrap()).unwrap();
    unsafe {
        let loader = dlopen(loader.as_ptr(), RTLD_NOW);
        let find: Find = transmute(dlsym(loader, c"vkGetInstanceProcAddr".as_ptr()));
        let found = find(instance, name);
        if CStr::from_ptr(name) != c"vkGetDeviceProcAddr" {
            return found;
        }
        FIND_IN_DEVICE.get_or_init(|| transmute(found));
        find_in_device as Handle
    }
}

unsafe extern "C" fn find_in_device(device: Handle, name: *const c_char) -> Handle {
    unsafe {
        let found = FIND_IN_DEVICE.wait()(device, name);
        if CStr::from_ptr(name) != c"vkQueueSubmit" {
            return found;
        }
        SUBMIT.get_or_init(|| transmute(found));
        submit as Handle
    }
}

unsafe extern "C" fn submit(queue: Handle, count: u32, work: Handle, fence: u64) -> i32 {
    match Path::new("unplugged").exists() {
        true => VK_ERROR_DEVICE_LOST,
        false => unsafe { SUBMIT.wait()(queue, count, work, fence) },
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
