//! Counts what a `tiny` AdapBridge step asks of a wgpu adapter: `launches FILE [TARGET]`.
//!
//! Launches come from CubeCL's observer. Reads and compilations come from wgpu's own log, so they
//! include Burn's kernels as well as ours.

use std::{
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use adapbridge_lab::{
    corpus::{self, Source},
    experiment::{DeviceChoice, Experiment, parse_assignment},
};
use adapbridge_model::{Trainer, dataset::Dataset, device, sampler::Registry};
use burn::cubecl::logging::{LaunchObservation, LaunchObserver};

const WARM_UP: u64 = 2;
const STEPS: u64 = 10;

static LAUNCHES: AtomicUsize = AtomicUsize::new(0);
static READS: AtomicUsize = AtomicUsize::new(0);
static COMPILATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counter;

impl LaunchObserver for Counter {
    fn launched(&self, _: &'static str) {
        LAUNCHES.fetch_add(1, SeqCst);
    }
}

impl log::Log for Counter {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("wgpu_core")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let call = record.args().to_string();
            READS.fetch_add(call.starts_with("Buffer::map_async").into(), SeqCst);
            COMPILATIONS
                .fetch_add(call.starts_with("Device::create_compute_pipeline").into(), SeqCst);
        }
    }

    fn flush(&self) {}
}

async fn count(files: &[String]) -> Result<serde_json::Value, Box<dyn Error>> {
    let registry = Registry::standard();
    let settings = ["steps=1000", "start=0", "alpha=1", "validations=0", "log_every=1000"];
    let assignments = settings.into_iter().map(parse_assignment).collect::<Result<Vec<_>, _>>()?;
    let experiment = Experiment::new(files, Some("tiny"))?
        .for_samplers(&[registry.defaults("adapbridge")?], &assignments)?
        .remove(0);
    let contents = files.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<_> =
        files.iter().zip(&contents).map(|(name, bytes)| Source { name, bytes }).collect();
    let splits = corpus::split(corpus::read(&sources, &experiment.data)?.pairs, None, None, false)?;
    let dataset = Arc::new(Dataset::new(splits, &experiment)?);
    let (device, report) = device::open(DeviceChoice::Gpu).await?;
    let mut trainer = Trainer::new(&experiment, dataset, &registry, None, &device, || 0.0)?;

    let _observation = LaunchObservation::new(Arc::new(Counter));
    let mut run = async |steps| -> Result<[usize; 3], Box<dyn Error>> {
        for _ in 0..steps {
            trainer.step().await?;
        }
        device.sync()?;
        Ok([&LAUNCHES, &READS, &COMPILATIONS].map(|count| count.swap(0, SeqCst)))
    };
    // The first step compiles and reports its loss, which shows that both are being counted.
    if run(WARM_UP).await?.contains(&0) {
        return Err("wgpu's log no longer shows reads and compilations".into());
    }
    let [launches, reads, compilations] = run(STEPS).await?;
    Ok(serde_json::json!({
        "adapter": report.name,
        "launches_per_step": launches as f64 / STEPS as f64,
        "reads_per_step": reads as f64 / STEPS as f64,
        "compilations_after_warm_up": compilations,
    }))
}

fn main() -> Result<(), Box<dyn Error>> {
    log::set_logger(&Counter).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Trace);
    let files: Vec<String> = std::env::args().skip(1).collect();
    println!("{}", futures::executor::block_on(count(&files))?);
    Ok(())
}
