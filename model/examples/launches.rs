//! Counts what training and decoding ask of a large card, on any wgpu adapter:
//! `launches PRESET SAMPLER FILE [TARGET]`. `scripts/gpu-counts` runs it.
//!
//! The counts come from wgpu's own log, so they include Burn's kernels as well as ours.

use std::{
    error::Error,
    sync::{Arc, Mutex},
};

use adapbridge_lab::{
    corpus::{self, Source},
    experiment::{DeviceChoice, Experiment, parse_assignment},
};
use adapbridge_model::{
    Device, Trainer,
    batch::Packed,
    dataset::Dataset,
    device::{self, Capacity, Dispatched},
    lab::random::Key,
    sampler::Registry,
    search::{Query, Search},
    transformer::Pass,
};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

const WARM_UP: usize = 2;
const STEPS: usize = 5;
/// The length of each reply that is decoded.
const TOKENS: usize = 16;
/// A dispatch counts as large if it holds this share of a step's arithmetic.
const LARGE: f64 = 0.02;
/// How wgpu's log begins a dispatch, a submission, a read and a compilation.
const CALLS: [&str; 4] = [
    "ComputePass::dispatch",
    "Queue::submit",
    "Buffer::map_async",
    "Device::create_compute_pipeline",
];

static COUNTS: Mutex<[usize; 4]> = Mutex::new([0; 4]);

struct Counter;

impl log::Log for Counter {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("wgpu_core")
    }

    fn log(&self, record: &log::Record) {
        let line = if self.enabled(record.metadata()) { record.args().to_string() } else { return };
        let is_it = |call: &&str| line.starts_with(call) && !line.contains("returned");
        if let Some(call) = CALLS.iter().position(is_it) {
            COUNTS.lock().expect("counting does not panic")[call] += 1;
        }
    }

    fn flush(&self) {}
}

/// Each of [`CALLS`] since this was last called, divided by `parts`.
fn counted(device: &Device, parts: usize) -> Outcome<[f64; 4]> {
    device.sync()?;
    Ok(std::mem::take(&mut *COUNTS.lock()?).map(|count| count as f64 / parts as f64))
}

fn trainer(preset: &str, sampler: &str, files: &[String], device: &Device) -> Outcome<Trainer> {
    let registry = Registry::standard();
    let settings = "steps=1000 start=0 validations=0 log_every=1000 tokenizer=word".split(' ');
    let mixing = (sampler == "adapbridge").then_some("alpha=1");
    let assignments =
        settings.chain(mixing).map(parse_assignment).collect::<Result<Vec<_>, _>>()?;
    let experiment = Experiment::new(files, Some(preset))?
        .for_samplers(&[registry.defaults(sampler)?], &assignments)?
        .remove(0);
    let contents = files.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let sources: Vec<_> =
        files.iter().zip(&contents).map(|(name, bytes)| Source { name, bytes }).collect();
    let splits = corpus::split(corpus::read(&sources, &experiment.data)?.pairs, None, None, false)?;
    let dataset = Arc::new(Dataset::new(splits, &experiment)?);
    Ok(Trainer::new(&experiment, dataset, &registry, None, device, || 0.0)?)
}

/// The reads for each token of a few replies, or `None` if the adapter decodes nothing.
async fn reads_for_a_token(trainer: &Trainer, beam: usize) -> Outcome<Option<f64>> {
    let model = &trainer.model().transformer;
    let contexts = trainer.dataset().test.encoded.iter().take(4).map(|it| &it.context[..]);
    let memory = model.encode(&Packed::contexts(contexts), Pass::default());
    let queries = [0, 1, 2, 3].map(|context| Query {
        context,
        key: Key(0),
        shortest: TOKENS,
        longest: TOKENS,
    });
    counted(model.device(), 1)?;
    let found =
        Search { beam, length_penalty: 1.0, noise: 0.0 }.run(model, &memory, &queries).await?;
    let [_, _, reads, _] = counted(model.device(), TOKENS)?;
    Ok(found[0].first().filter(|reply| reply.words.len() == TOKENS).map(|_| reads))
}

async fn count(preset: &str, sampler: &str, files: &[String]) -> Outcome<Value> {
    let (device, report) = device::open(DeviceChoice::Gpu).await?;
    device::assume(&device, Some(Capacity::LARGE_CARD));
    let mut trainer = trainer(preset, sampler, files, &device)?;
    for _ in 0..WARM_UP {
        trainer.step().await?;
    }
    // The first step compiles and reports its loss, which shows that all four are being counted.
    if counted(&device, 1)?.contains(&0.0) {
        return Err("wgpu's log no longer shows each kind of call".into());
    }

    let mut large: Vec<Dispatched> = Vec::new();
    for _ in 0..STEPS {
        device::start_record(&device, false);
        trainer.step().await?;
        let step = device::end_record(&device);
        let all = step.iter().map(|it| it.multiply_adds).sum::<u64>() as f64;
        // Where no dispatch holds that share, those count that hold half as much as the largest.
        let largest = step.iter().map(|it| it.multiply_adds).max().unwrap_or(0) as f64;
        let least = (LARGE * all).min(largest / 2.0);
        large.extend(step.into_iter().filter(|it| it.multiply_adds as f64 >= least));
    }
    let [dispatches, submissions, reads, compilations] = counted(&device, STEPS)?;
    Ok(json!({
        "adapter": report.name,
        "vocabulary": trainer.dataset().vocabulary.size(),
        "dispatches": dispatches,
        "submissions": submissions,
        "reads": reads,
        "compilations": compilations,
        "fewest_workgroups": large.iter().map(|it| it.workgroups).min(),
        "fewest_multiply_adds": large.iter().map(|it| it.multiply_adds / it.workgroups as u64).min(),
        "greedy_reads": reads_for_a_token(&trainer, 1).await?,
        "beam_reads": reads_for_a_token(&trainer, 5).await?,
    }))
}

fn main() -> Outcome<()> {
    log::set_logger(&Counter).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Trace);
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [preset, sampler, files @ ..] = &arguments[..] else {
        return Err("usage: launches PRESET SAMPLER FILE [TARGET]".into());
    };
    println!("{}", futures::executor::block_on(count(preset, sampler, files))?);
    Ok(())
}
