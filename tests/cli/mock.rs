//! Builds `tests/mocks/driver.rs`.
#![cfg(target_os = "linux")]

use std::{ffi::CStr, path::PathBuf, process::Command, sync::LazyLock};

/// The path of the system's Vulkan loader.
fn real_loader() -> String {
    // SAFETY: the names end in 0, and `dladdr` has filled `found` before it is read.
    unsafe {
        let loader = libc::dlopen(c"libvulkan.so.1".as_ptr(), libc::RTLD_NOW);
        let mut found = std::mem::zeroed();
        assert!(libc::dladdr(libc::dlsym(loader, c"vkCreateInstance".as_ptr()), &mut found) != 0);
        CStr::from_ptr(found.dli_fname).to_str().unwrap().into()
    }
}

/// The environment that puts the mock in front of Vulkan.
pub fn variables() -> [(&'static str, String); 2] {
    static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
        let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("driver.so");
        let flags = "tests/mocks/driver.rs --edition 2024 --crate-type cdylib -D warnings \
                     -C link-arg=-Wl,-soname,libvulkan.so.1 -o";
        let built = Command::new("rustc").args(flags.split_whitespace()).arg(&library).status();
        assert!(built.unwrap().success());
        library
    });
    [("LD_PRELOAD", MOCK.display().to_string()), ("REAL_LOADER", real_loader())]
}
