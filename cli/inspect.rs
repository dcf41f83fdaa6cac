//! `adapbridge inspect`: one pair's two passes, as the page's inspector shows them.

use std::{path::PathBuf, sync::Arc};

use adapbridge_lab::{
    corpus::{self, Pair},
    experiment::{DeviceChoice, Variant},
    metrics::question::{PairChoice, SamplerOverride},
    report,
};
use adapbridge_model::{
    Trainer, checkpoint::Header, dataset::Dataset, sampler::Registry, vocabulary::Vocabulary,
};
use anyhow::Result;
use clap::Args;

use crate::{
    folder::{self, MODEL, Stored, TOKENIZER},
    output,
    train::Jobs,
};

#[derive(Args)]
pub struct Inspect {
    /// A run folder, finished or not
    run: PathBuf,
    /// A context of your own, with --reply
    #[arg(long, requires = "reply")]
    context: Option<String>,
    /// Its gold reply
    #[arg(long, requires = "context")]
    reply: Option<String>,
    /// A pair of the next update, or of a finished run's last, counted from 1
    #[arg(long, default_value_t = 1, conflicts_with = "context")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pair: u32,
    /// A sampler to try in place of the run's own, such as "adapbridge alpha=1 beta=0.8"
    #[arg(long)]
    sampler: Option<Variant>,
    /// auto, cpu, gpu or gpu:N
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// Print all of it, the similarity matrix included, as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn run(arguments: Inspect, registry: &Registry) -> Result<()> {
    let (path, name) = (&arguments.run, folder::run_file(&arguments.run)?);
    let bytes = folder::read(path, name)?;
    let checkpoint = folder::parse(path, name, &bytes)?;
    let mut experiment = folder::located(path, &checkpoint.header)?;
    let dataset = match length(&checkpoint.header, name).filter(|_| arguments.context.is_some()) {
        // A typed pair needs the corpus only to tell the run's length.
        Some(steps) => {
            (experiment.training.steps, experiment.training.epochs) = (steps, 0);
            let vocabulary = Vocabulary::from_json(&folder::read(path, TOKENIZER)?, &experiment)?;
            let blank = || vec![Pair { context: String::new(), reply: String::new() }];
            let splits = corpus::split(blank(), Some(blank()), Some(blank()), false)?;
            Arc::new(Dataset::with_vocabulary(splits, Arc::new(vocabulary), &experiment)?)
        }
        None => Jobs::default().prepare(name, &experiment, path, Stored::find(path)?)?.dataset,
    };
    let (device, _) = output::open_device(arguments.device).await?;
    let mut trainer =
        Trainer::new(&experiment, dataset, registry, Some(&checkpoint), &device, || 0.0)?;

    let pair = match arguments.context.zip(arguments.reply) {
        Some((context, reply)) => PairChoice::Typed { context, reply },
        None => PairChoice::Upcoming(arguments.pair as usize - 1),
    };
    let sampler = arguments.sampler.map(|Variant { sampler, settings, .. }| SamplerOverride {
        name: sampler,
        settings: settings.iter().map(|(key, value)| format!("{key}={value}")).collect(),
        draw: 0,
    });
    let inspection = trainer.inspect(&pair, sampler.as_ref()).await?;
    match arguments.json {
        true => output::print_json(&inspection),
        false => output::print(report::inspection::table(&inspection)),
    }
}

/// The updates in the whole run, if the header of its file `name` tells.
fn length(header: &Header, name: &str) -> Option<u64> {
    match header.experiment.training.steps {
        0 => (name == MODEL && !header.standing.stopped_early).then_some(header.counters.step),
        steps => Some(steps),
    }
}
