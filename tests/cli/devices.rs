//! The binary on machines with several GPUs, a small one or one that fails. `tests/mocks/driver.rs` plays them.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::Value;

use crate::{mock, rig::*};

fn mocked(scratch: &Scratch, arguments: &str) -> std::process::Command {
    let mut command = scratch.command(arguments);
    command.envs(mock::variables());
    command
}

/// The exit status, the JSON and the messages of a command on a machine with these `variables`.
fn on_machine(
    scratch: &Scratch,
    variables: &[(&str, &str)],
    arguments: &str,
) -> (Option<i32>, Value, String) {
    let mut command = mocked(scratch, &format!("{arguments} --json"));
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code(), json, String::from_utf8(output.stderr).unwrap())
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
    for command in ["train", "compare", "train --device gpu"] {
        let (status, message) = without_vulkan(command);
        assert!(status == Some(1) && message.contains("NVIDIA_DRIVER_CAPABILITIES"), "{message}");
        assert!(!scratch.path("run").exists());
    }
    assert_eq!(without_vulkan("train --device cpu").0, Some(0));

    fs::remove_dir_all(scratch.path("run")).unwrap();
    fs::remove_file(scratch.path("dev/nvidia0")).unwrap();
    // The driver's own files are there even with no GPU to use.
    scratch.write("dev/nvidiactl", "");
    scratch.write("dev/nvidia-uvm", "");
    assert!(without_vulkan("train").1.contains("device: cpu (there is no GPU adapter)"));
}

#[test]
fn auto_starts_no_long_run_on_the_cpu_beside_an_amd_gpu_or_under_wsl2() {
    for (file, remedy) in [("dev/kfd", "mesa-vulkan-drivers"), ("dev/dxg", "Windows build")] {
        let scratch = Scratch::new();
        scratch.write(file, "");
        for command in ["train", "compare"] {
            let long = format!("{command} --preset base --steps 1000 --out run");
            let (status, _, message) = on_machine(&scratch, &[], &long);
            assert!(status == Some(1) && message.contains("pass `--device cpu`"), "{message}");
            assert!(message.contains(remedy) && !scratch.path("run").exists(), "{message}");
        }
        let (status, _, message) = on_machine(&scratch, &[], "train --preset micro --steps 1");
        assert!(status == Some(0) && message.contains(remedy), "{message}");
    }
}

#[test]
fn the_allotted_card_is_the_one_that_is_opened() {
    for (twice, visible) in [("0", "1"), ("1", "1"), ("0", "GPU-01010101-0101")] {
        let scratch = Scratch::new();
        let machine =
            [("MOCK_GPUS", "3"), ("MOCK_TWICE", twice), ("CUDA_VISIBLE_DEVICES", visible)];
        let train = format!("train {} --steps 1", SMALL.replace("cpu", "auto"));
        let (status, _, message) = on_machine(&scratch, &machine, &train);
        assert_eq!(status, Some(0), "{message}");
        assert_eq!(scratch.names(""), ["card-1", "pairs.tsv", "runs"]);
    }
}

#[test]
fn devices_checks_each_allotted_adapter_and_leaves_the_others_alone() {
    let machine = [("MOCK_GPUS", "3"), ("CUDA_VISIBLE_DEVICES", "2,0")];
    let (status, listing, message) = on_machine(&Scratch::new(), &machine, "devices");
    assert_eq!((status, &listing["auto"]), (Some(0), &"gpu:0".into()), "{message}");
    let summary =
        |it: &Value| format!("{} {}", it["device"], it["kernels"].as_array().unwrap().len());
    let adapters: Vec<_> = listing["adapters"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(adapters, ["\"gpu:0\" 15", "null 0", "\"gpu:1\" 15"]);
    assert_eq!(listing["adapters"][2]["address"], "0003:00:00.0");
    // The driver behind the mock is far slower than any card, whatever it is called.
    assert!(number(&listing["adapters"][0]["submission_multiply_adds"]) < 2f64.powi(33));
}

#[test]
fn devices_fails_on_a_driver_that_computes_wrongly() {
    let (status, listing, message) = on_machine(&Scratch::new(), &[("MOCK_IDLE", "1")], "devices");
    assert!(
        status == Some(1) && message.contains("gpu:0: wrong results from embed, norm"),
        "{message}"
    );
    assert!(listing["adapters"][0]["failure"].is_string());
}

#[test]
fn a_numbered_gpu_is_taken_if_it_exists_and_none_that_is_not_allotted() {
    let scratch = Scratch::new();
    scratch.write("dev/nvidia0", "");
    let train = |visible, device| {
        let machine = [("MOCK_GPUS", "2"), ("CUDA_VISIBLE_DEVICES", visible)];
        let train = format!("train {} --steps 1 --sampler teacher", SMALL.replace("cpu", device));
        let (_, result, message) = on_machine(&scratch, &machine, &train);
        result["device"].as_str().map_or(message.clone(), |device| format!("{device}: {message}"))
    };
    assert!(train("0,1", "gpu:1").starts_with("gpu ("));
    assert!(
        train("1", "gpu:1")
            .contains("there is no gpu:1; the last that `adapbridge devices` lists is gpu:0")
    );
    assert!(train("", "auto").starts_with("cpu: device: cpu (no GPU is allotted to this job)"));
    scratch.refuses("train --device gpu:first", &["gpu:N"]);
}

/// A command whose one pass over all 12,200 tokens would keep 0.1 GB in each of `layers`.
fn train_on_long_replies(scratch: &Scratch, layers: u32) -> String {
    let pair = |n| format!("{n}\t{}\n", format!("{n} a b ").repeat(20));
    scratch.write("long.tsv", (0..200).map(pair).collect::<String>());
    scratch.write("few.tsv", "1\t1 a b\n");
    format!(
        "train --data long.tsv --valid few.tsv --test few.tsv --columns 1,2 --preset micro --steps 1 \
         --sampler teacher --set tokenizer=word --set batch_tokens=16384 --set width=4 \
         --set heads=1 --set feed_forward=2048 --set decoder_layers={layers} --set validations=0"
    )
}

fn pass_rows(message: &str) -> u32 {
    let (_, rest) = message.split_once("passes of about ").expect(message);
    rest.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_batch_too_large_for_the_gpus_memory_is_split_with_the_same_update() {
    let scratch = Scratch::new();
    // A software adapter takes a minute for each layer, so the deep model only takes its memory.
    let machine = [("MOCK_GPUS", "1"), ("MOCK_IDLE", "1"), ("MOCK_MEGABYTES", "700")];
    let (_, _, message) = on_machine(&scratch, &machine, &train_on_long_replies(&scratch, 8));
    assert!(pass_rows(&message) < 6000 && !message.contains("out of memory"), "{message}");

    let train = train_on_long_replies(&scratch, 1);
    let machine = [("MOCK_GPUS", "1"), ("MOCK_BUDGET", "200")];
    let (status, _, message) = on_machine(&scratch, &machine, &format!("{train} --out gpu"));
    assert!(status == Some(0) && pass_rows(&message) < 6000, "{message}");
    scratch.run(&format!("{train} --device cpu --out cpu")).success();
    scratch.assert_alike("gpu/resume.safetensors", "cpu/resume.safetensors");
}

#[test]
fn passes_keep_within_the_drivers_budget_and_an_integrated_gpu_may_use_gigabytes() {
    let rows = |setting: (&str, &str)| {
        let scratch = Scratch::new();
        let machine = [("MOCK_GPUS", "1"), ("MOCK_IDLE", "1"), setting];
        let (_, _, message) = on_machine(&scratch, &machine, &train_on_long_replies(&scratch, 12));
        pass_rows(&message)
    };
    // These rows fill a buffer, and 2.6 GB in all.
    assert_eq!(rows(("MOCK_INTEGRATED", "1")), 12_288);
    assert!((2000..4000).contains(&rows(("MOCK_BUDGET", "800"))));
}

#[test]
fn a_profile_counts_and_times_each_kernel() {
    let scratch = Scratch::new();
    let train = format!("train {SMALL} --steps 2 --set validations=0 --profile");
    scratch.refuses(&train, &["--profile", "on the CPU"]);
    let result = scratch.json(&train.replace("cpu", "gpu"));
    let kernels = result["kernels"].as_array().unwrap();
    let cost = |name: &str| kernels.iter().find(|it| it["kernel"] == name).unwrap();
    assert!(kernels.iter().all(|it| number(&it["seconds"]) > 0.0), "{kernels:?}");
    // `micro` has 4 dense layers in its encoder and 7 in its decoder, and each has two gradients.
    let [forward, backward] = ["dense/forward", "dense/backward"].map(cost);
    assert_eq!(number(&forward["dispatches"]), 11.0);
    assert_eq!(number(&backward["multiply_adds"]), 2.0 * number(&forward["multiply_adds"]));
}

#[test]
fn mixed_precision_says_what_the_device_makes_of_it() {
    let scratch = Scratch::new();
    let train = format!("train {SMALL} --steps 2 --set precision=mixed");
    assert!(scratch.stderr(&train).contains("precision: "));
    let integers = train.replace("mixed", "int16");
    assert!(scratch.stderr(&integers).contains("precision: 16-bit integer products"));
    assert!(scratch.stderr(&integers.replace("cpu", "gpu")).contains("precision: f32, as this"));
    assert!(scratch.stderr(&train.replace("cpu", "gpu")).contains("precision: mixed"));
}
