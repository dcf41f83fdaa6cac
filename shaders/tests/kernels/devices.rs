//! Checking a GPU, keeping its submissions short, and losing it.

use std::{env, process::Command, sync::Mutex, thread};

use adapbridge_shaders::{
    Linear,
    Precision::F32,
    dense,
    device::{self, Capacity, DeviceError},
    token,
};
use burn::tensor::Device;
use futures::{executor::block_on, future};

use crate::rig::*;

/// Runs the calling test again in a process of its own. True in that process.
fn alone() -> bool {
    if env::var_os("ALONE").is_some() {
        return true;
    }
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    let output = test.env("ALONE", "1").output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(said.contains("1 passed") && !said.contains("panicked"), "{said}");
    false
}

/// The workgroups in each submission, from wgpu's own log.
struct Submissions(Mutex<Vec<usize>>);

impl log::Log for Submissions {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let (call, mut groups) = (record.args().to_string(), self.0.lock().unwrap());
        if let Some(sizes) = call.strip_prefix("ComputePass::dispatch [") {
            let across: usize = sizes.split(',').next().unwrap().parse().unwrap();
            *groups.last_mut().unwrap() += across;
        } else if call == "Queue::submit" || groups.is_empty() {
            groups.push(0);
        }
    }

    fn flush(&self) {}
}

#[test]
fn wgpu_is_given_no_more_work_at_once_than_the_limit() {
    static SUBMISSIONS: Submissions = Submissions(Mutex::new(Vec::new()));
    if !alone() {
        return;
    }
    let [_, gpu] = devices();
    let (_parameters, layer) = parameters(&gpu, |layout| Linear::new(layout, "layer", 64, 64));
    let (tile, limit) = (64 * 64 * 64, 1 << 22);
    device::assume(&gpu, Some(Capacity { submission: limit as u64, workgroups: 2 }));
    log::set_logger(&SUBMISSIONS).unwrap();
    log::set_max_level(log::LevelFilter::Trace);

    // One product of 40 tiles must be cut, and twenty of 2 tiles must not all wait together.
    values(dense(&matrix("long", [2560, 64], &gpu), &layer, F32));
    values((0..20).fold(matrix("short", [128, 64], &gpu), |x, _| dense(&x, &layer, F32)));
    let submissions = SUBMISSIONS.0.lock().unwrap().clone();
    assert_eq!(submissions.iter().sum::<usize>(), 80);
    let most = submissions.iter().max().unwrap() * tile;
    assert!(limit / 2 < most && most <= limit, "{submissions:?}");
}

#[test]
fn a_lost_gpu_fails_every_read_and_leaves_the_cpu_working() {
    if !alone() {
        return;
    }
    let gpu = open_gpu().unwrap();
    let run = |device: &Device| {
        let (_parameters, layer) = parameters(device, |layout| Linear::new(layout, "layer", 8, 8));
        let output = dense(&matrix("x", [300, 8], device), &layer, F32);
        block_on(token::read_floats(output))
    };
    run(&gpu).unwrap();

    // After a driver's reset, wgpu never answers a read that was under way.
    let waiting = gpu.clone();
    let waiting = thread::spawn(move || block_on(device::read::<()>(&waiting, future::pending())));
    device::wgpu_setup(&gpu).unwrap().device.destroy();
    device::assume(&gpu, Some(Capacity { submission: 1, workgroups: 1 }));
    for _ in 0..2 {
        let failed = run(&gpu);
        assert!(matches!(failed, Err(DeviceError::Lost(_))), "{failed:?}");
    }
    assert!(matches!(waiting.join().unwrap(), Err(DeviceError::Lost(_))));
    assert!(open_gpu().is_err());
    run(&Device::flex()).unwrap();
}

#[test]
fn the_check_passes_every_kernel_and_finds_f16_coarser() {
    let [_, gpu] = devices();
    device::assume(&gpu, None);
    let checked = block_on(device::check(&gpu)).unwrap();
    assert!(checked.iter().all(device::Agreement::holds), "{checked:?}");
    let error = |name| checked.iter().find(|it| it.kernel == name).unwrap().error.unwrap();
    assert!(error("dense in f16") > 100.0 * error("dense") && error("dense") > 0.0, "{checked:?}");
}
