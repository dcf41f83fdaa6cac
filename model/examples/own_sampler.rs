// Adds a sampler of one's own, and compares it with teacher forcing on a made-up grammar.

use std::{error::Error, fs::File, sync::Arc};

use adapbridge_model::{
    ModelError, Trainer,
    batch::Batch,
    dataset::Dataset,
    device,
    lab::{
        corpus,
        experiment::{DeviceChoice, Experiment},
        random::Purpose,
        schedule::Time,
        table,
    },
    sampler::{Mix, Probe, Registry, Sampler},
};
use serde::{Deserialize, Serialize};

/// Its fields are its settings.
#[derive(Serialize, Deserialize)]
struct Hot {
    share: f64,
    temperature: f32,
}

impl Default for Hot {
    fn default() -> Self {
        Self { share: 0.2, temperature: 4.0 }
    }
}

impl Sampler for Hot {
    const NAME: &'static str = "hot";
    const ABOUT: &'static str = "Feeds some words that the model samples at a high temperature.";

    async fn mix(&self, batch: &Batch<'_>, _: Time, model: &Probe<'_>) -> Result<Mix, ModelError> {
        // A coin for each row but a reply's first, which holds the start token.
        let rows = batch.row_keys(Purpose::Coin).into_iter().zip(&batch.replies.positions);
        let take: Vec<bool> = rows.map(|(key, &place)| place > 0 && key.coin(self.share)).collect();
        Ok(Mix::replacing(batch, model.predict(&take, self.temperature), &take))
    }
}

async fn compare() -> Result<(), Box<dyn Error>> {
    let registry = Registry::standard().with::<Hot>();
    let base = Experiment::new(&["grammar".into()], Some("micro"))?;
    let splits = corpus::load(&base.data, |path| Ok(Box::new(File::open(path)?)), |_| ())?;
    let dataset = Arc::new(Dataset::new(splits, &base)?);
    let (device, report) = device::open(DeviceChoice::Auto).await?;

    let samplers = [registry.defaults("teacher")?, registry.defaults("hot")?];
    let mut outcomes = Vec::new();
    for experiment in base.for_samplers(&samplers, &[])? {
        let mut trainer =
            Trainer::new(&experiment, dataset.clone(), &registry, None, &device, now)?;
        let mut records = Vec::new();
        while !trainer.is_finished() {
            records.extend(trainer.step().await?);
        }
        outcomes.push(trainer.outcome(records, &report.name).await?);
    }
    for (title, table) in table::all(&outcomes) {
        println!("{title}\n\n{table}\n");
    }
    Ok(())
}

/// The library reads no clock of its own.
fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

fn main() -> Result<(), Box<dyn Error>> {
    futures::executor::block_on(compare())
}
