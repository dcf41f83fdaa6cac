//! `adapbridge devices`: the GPU adapters, and whether each computes what the CPU does.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use adapbridge_lab::{experiment::DeviceChoice, table::Table};
use adapbridge_model::device::{self, Adapter, Agreement, Half};
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::output::{self, note};

#[derive(Args)]
pub struct Devices {
    /// Check only this adapter, such as gpu:1, and show each kernel
    #[arg(long, value_name = "gpu:N")]
    device: Option<DeviceChoice>,
    /// Write the WGSL of each kernel that is checked into this folder
    #[arg(long, value_name = "DIR", requires = "device")]
    shaders: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, Deserialize)]
struct Listing {
    cpu_threads: usize,
    /// What `--device auto` takes, or why it fails.
    auto: String,
    adapters: Vec<Checked>,
}

#[derive(Serialize, Deserialize)]
struct Checked {
    /// What `--device` calls it. `None` if it is not allotted to this job, and so is left alone.
    device: Option<String>,
    name: String,
    kind: String,
    driver: String,
    address: String,
    mixed_precision: Option<Half>,
    /// The most work that it is given at once, which follows from its measured speed.
    submission_multiply_adds: Option<u64>,
    kernels: Vec<Agreement>,
    failure: Option<String>,
}

impl Checked {
    fn of(adapter: &Adapter) -> Self {
        let info = &adapter.info;
        Self {
            device: adapter.number.map(|number| DeviceChoice::Numbered(number).to_string()),
            name: adapter.name().into(),
            kind: adapter.kind().to_string(),
            driver: format!("{} {}", info.backend, info.driver_info).trim().into(),
            address: info.device_pci_bus_id.clone(),
            mixed_precision: None,
            submission_multiply_adds: None,
            kernels: Vec::new(),
            failure: None,
        }
    }

    async fn check(&mut self, choice: DeviceChoice, shaders: Option<&Path>) -> Result<()> {
        let (gpu, _) = device::open(choice).await?;
        self.mixed_precision = Some(device::half(&gpu));
        self.submission_multiply_adds = device::capacity(&gpu).map(|it| it.submission);
        device::start_record(&gpu, false);
        self.kernels = device::check(&gpu).await?;
        if let Some(folder) = shaders {
            let write = |(name, text)| fs::write(folder.join::<String>(name), text);
            let mut sources = device::end_record(&gpu).into_iter().map(|it| it.source());
            (fs::create_dir_all(folder).and_then(|()| sources.try_for_each(write)))
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }
        let wrong: Vec<_> =
            self.kernels.iter().filter(|it| !it.holds()).map(|it| &*it.kernel).collect();
        ensure!(wrong.is_empty(), "wrong results from {}", wrong.join(", "));
        Ok(())
    }

    /// A process can open one GPU, and a faulty driver may crash it, so each gets its own.
    fn check_apart(&mut self, choice: &str) -> Result<()> {
        let child = Command::new(env::current_exe()?)
            .args(["devices", "--json", "--device", choice])
            .output()?;
        let listing = serde_json::from_slice::<Listing>(&child.stdout).ok();
        let said = String::from_utf8_lossy(&child.stderr);
        *self = (listing.and_then(|mut listing| listing.adapters.pop()))
            .with_context(|| format!("its check ended with {}: {}", child.status, said.trim()))?;
        Ok(())
    }

    fn row(&self) -> Vec<String> {
        let half = self.mixed_precision.map_or("", |half| match half {
            Half::Absent => "no",
            Half::Shader => "yes",
            Half::TensorCores => "tensor cores",
        });
        let verdict = match (&self.device, &self.failure) {
            (None, _) => "not allotted".into(),
            (_, Some(_)) => "FAILED".into(),
            _ => format!("{} agree", self.kernels.len()),
        };
        let device = self.device.as_deref().unwrap_or("-");
        [device, &self.name, &self.kind, &self.driver, half, &verdict].map(String::from).into()
    }
}

pub async fn run(arguments: Devices) -> Result<()> {
    let (adapters, mut checked) = (device::adapters().await, Vec::new());
    let auto = device::auto_choice().await.unwrap_or_else(|error| format!("nothing: {error}"));
    if let Some(choice) = arguments.device {
        let adapter = match choice {
            DeviceChoice::Auto | DeviceChoice::Cpu => {
                bail!("name an adapter to check, such as gpu:0")
            }
            choice => device::choose(choice).await.map_err(anyhow::Error::msg)?,
        };
        let mut one = Checked::of(&adapter);
        one.failure = one
            .check(choice, arguments.shaders.as_deref())
            .await
            .err()
            .map(|error| format!("{error:#}"));
        checked.push(one);
    } else {
        for mut one in adapters.iter().map(Checked::of) {
            if let Some(choice) = one.device.clone() {
                note(format!("checking {choice}"));
                if let Err(error) = one.check_apart(&choice) {
                    one.failure = Some(format!("{error:#}"));
                }
            }
            checked.push(one);
        }
    }
    let listing = Listing { cpu_threads: rayon::current_num_threads(), auto, adapters: checked };
    match arguments.json {
        true => output::print_json(&listing)?,
        false => print(&listing, arguments.device.is_some())?,
    }
    let failed = |it: &Checked| Some(format!("{}: {}", it.device.as_ref()?, it.failure.as_ref()?));
    let failures: Vec<_> = listing.adapters.iter().filter_map(failed).collect();
    ensure!(failures.is_empty(), "{}", failures.join("; "));
    Ok(())
}

fn print(listing: &Listing, each_kernel: bool) -> Result<()> {
    let table = |header: &[&str], rows: Vec<Vec<String>>| Table::new(header.iter().copied(), rows);
    let cpu = ["cpu", &format!("{} threads", listing.cpu_threads), "", "", "no", "the reference"];
    let rows = listing.adapters.iter().map(Checked::row).chain([cpu.map(String::from).into()]);
    output::print(table(&["device", "name", "kind", "driver", "f16", "kernels"], rows.collect()))?;
    for adapter in listing.adapters.iter().filter(|_| each_kernel) {
        let row = |it: &Agreement| {
            let error = it.error.map_or("not finite".into(), |error| format!("{error:.1e}"));
            vec![it.kernel.clone(), error, format!("{:.0e}", it.limit)]
        };
        let kernels = adapter.kernels.iter().map(row).collect();
        output::print(format!("\n{}", table(&["kernel", "relative error", "limit"], kernels)))?;
    }
    output::print(format!("\n`--device auto` takes {}", listing.auto))
}
