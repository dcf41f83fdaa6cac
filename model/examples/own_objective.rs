// Adds an objective of one's own, which rewards short replies, and compares it with teacher forcing.

use std::{error::Error, fs::File, sync::Arc};

use adapbridge_model::{
    ModelError, Trainer,
    dataset::Dataset,
    device,
    lab::{
        corpus,
        experiment::{DeviceChoice, Experiment},
        table,
    },
    objective::{Earned, Loss, Objective, Step},
    sampler::Registry,
};
use serde::{Deserialize, Serialize};

/// Its fields are its settings.
#[derive(Serialize, Deserialize)]
struct Brief {
    cost_of_a_word: f64,
}

impl Default for Brief {
    fn default() -> Self {
        Self { cost_of_a_word: 0.1 }
    }
}

impl Objective for Brief {
    const NAME: &'static str = "brief";
    const ABOUT: &'static str = "The model samples two replies, and learns to prefer the shorter.";

    fn added_replies(&self, _gold: usize) -> usize {
        2
    }

    async fn loss(&self, step: &Step<'_>) -> Result<Loss, ModelError> {
        let queries = step.batch.prompts.iter().flat_map(|prompt| {
            [0, 1].map(|draw| step.query(prompt.context, prompt.dialogue, prompt.key.with(draw)))
        });
        let mut own = step.sample(&queries.collect::<Vec<_>>(), 1.0).await?;
        for pair in own.chunks_mut(2) {
            let rewards = [0, 1].map(|it| -self.cost_of_a_word * pair[it].labels.len() as f64);
            for (place, reply) in pair.iter_mut().enumerate() {
                let (reward, other) = (rewards[place], rewards[1 - place]);
                // A negative weight on a reply's own words makes it less likely.
                reply.scale(reward - other);
                reply.earned = Some(Earned { reward, advantage: reward - other });
            }
        }
        Ok(step.loss_of([step.gold_replies().await?, own].concat()))
    }
}

async fn compare() -> Result<(), Box<dyn Error>> {
    let registry = Registry::standard().with_objective::<Brief>();
    let base = Experiment::new(&["grammar".into()], Some("micro"))?;
    let splits = corpus::load(&base.data, |path| Ok(Box::new(File::open(path)?)), |_| ())?;
    let dataset = Arc::new(Dataset::new(splits, &base)?);
    let (device, report) = device::open(DeviceChoice::Auto).await?;
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();

    let methods = [registry.defaults("teacher")?, registry.defaults("brief")?];
    let mut outcomes = Vec::new();
    for experiment in base.for_samplers(&methods, &[])? {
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

fn main() -> Result<(), Box<dyn Error>> {
    futures::executor::block_on(compare())
}
