//! `adapbridge inspect`: one pair's two passes, as the page's inspector shows them.

use std::path::PathBuf;

use adapbridge_engine::{Engine, Job, SavedRun};
use adapbridge_lab::{
    experiment::{DeviceChoice, Variant},
    metrics::question::{PairChoice, SamplerOverride},
    report,
};
use anyhow::Result;
use clap::Args;

use crate::output;

#[derive(Args)]
pub struct Inspect {
    /// A run folder, finished or not, or a pretrained model
    pub run: PathBuf,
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
    /// A method to try in place of the run's own, such as "adapbridge alpha=1 beta=0.8"
    #[arg(long)]
    sampler: Option<Variant>,
    /// The run that `distil` learns from [default: the inspected run's own truth]
    #[arg(long, value_name = "RUN")]
    pub truth: Option<PathBuf>,
    /// auto, cpu, gpu or gpu:N
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// Print all of it, the similarity matrix included, as one JSON object
    #[arg(long)]
    json: bool,
}

pub async fn run(arguments: Inspect, engine: &Engine) -> Result<()> {
    let saved = SavedRun::with_weights(&*engine.store, &arguments.run)?;
    let device = output::open_device(arguments.device).await?.device;
    // An objective and `rarity` draw on the rest of the corpus.
    let own = &saved.experiment;
    let method = arguments.sampler.as_ref().map_or(&own.sampler.name, |it| &it.sampler);
    let has_objective = engine.host.registry.has_objective(method);
    let typed = arguments.context.as_ref().filter(|_| !has_objective && own.training.rarity == 0.0);
    let typed = typed.map(|_| saved.trainer_without_corpus(engine, &device));
    let mut trainer = match typed.transpose()?.flatten() {
        Some(trainer) => trainer,
        None => {
            let experiment = saved.trained_experiment();
            Job::prepare(engine, "", &experiment, &arguments.run, Some(saved))?
                .trainer(engine, &device)?
        }
    };
    if let Some(truth) = &arguments.truth {
        trainer.learn_from(engine.load_truth(truth, &device)?)?;
    } else if has_objective {
        engine.give_truth(&mut trainer)?;
    }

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
    if arguments.json {
        return output::print_json(&inspection);
    }
    output::print(report::inspection::table(&inspection))?;
    let learned = report::inspection::learned_from(&inspection);
    learned.map_or(Ok(()), |it| {
        output::print(format!("\n{}\n\n{it}", report::inspection::LEARNED_FROM))
    })
}
