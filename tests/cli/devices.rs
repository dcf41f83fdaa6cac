//! The binary on a machine whose GPU fails. `tests/mocks/driver.rs` plays that machine.
#![cfg(target_os = "linux")]

use std::{ffi::CStr, fs, path::PathBuf, process::Command, sync::LazyLock};

use crate::rig::*;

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

fn mocked(scratch: &Scratch, arguments: &str) -> Command {
    static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
        let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("driver.so");
        let flags = "tests/mocks/driver.rs --edition 2024 --crate-type cdylib -D warnings \
                     -C link-arg=-Wl,-soname,libvulkan.so.1 -o";
        let built = Command::new("rustc").args(flags.split_whitespace()).arg(&library).status();
        assert!(built.unwrap().success());
        library
    });
    let mut command = scratch.command(arguments);
    command.env("LD_PRELOAD", &*MOCK).env("REAL_LOADER", real_loader());
    command
}

#[test]
fn a_lost_gpu_is_named_and_leaves_a_run_that_resumes() {
    let scratch = Scratch::new();
    let flags = "--steps 60 --set validations=30 --set log_every=1 --set batch_tokens=16";
    let train = format!("train {} {flags} --sampler teacher", SMALL.replace("cpu", "gpu"));
    // The fourth line follows the first validation's save.
    let child = scratch.until_logged(mocked(&scratch, &format!("{train} --out run")), "run", 4);
    scratch.write("unplugged", "");
    let (status, message) = ends(child);
    assert_eq!(status, Some(1), "{message}");
    for part in
        ["GPU stopped working", "saved at step", "`adapbridge train --out run --device gpu`"]
    {
        assert!(message.contains(part) && !message.contains("panicked"), "{message}");
    }

    let resumed = scratch.json("train --out run --device cpu");
    let unbroken = scratch.json(&train.replace("gpu", "cpu"));
    assert!(number(&resumed["resumed_from_step"]) >= 2.0);
    assert!((number(&resumed["ppl"]) / number(&unbroken["ppl"]) - 1.0).abs() < 0.02);
    let devices = resumed["trained_on"].as_str().unwrap();
    assert!(devices.starts_with("gpu") && devices.ends_with("+cpu"), "{devices}");
}

#[test]
fn auto_does_not_take_the_cpu_beside_an_nvidia_gpu_that_vulkan_cannot_reach() {
    let scratch = Scratch::new();
    scratch.write("dev/nvidia0", "");
    let without_vulkan = |arguments: &str| {
        let mut command =
            mocked(&scratch, &format!("{arguments} --preset micro --steps 1 --out run"));
        command.env("VK_ICD_FILENAMES", "none.json").env("VK_DRIVER_FILES", "none.json");
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for command in ["train", "compare"] {
        let (status, message) = without_vulkan(command);
        assert!(status == Some(1) && message.contains("NVIDIA_DRIVER_CAPABILITIES"), "{message}");
        assert!(!scratch.path("run").exists());
    }
    assert_eq!(without_vulkan("train --device cpu").0, Some(0));

    fs::remove_dir_all(scratch.path("run")).unwrap();
    fs::remove_file(scratch.path("dev/nvidia0")).unwrap();
    assert!(without_vulkan("train").1.contains("device: cpu (there is no GPU adapter)"));
}
