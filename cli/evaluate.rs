//! `adapbridge evaluate`.

use adapbridge_engine::{Engine, LoadedModel};
use adapbridge_lab::table;
use anyhow::Result;
use clap::Args;

use crate::{
    args::{Common, ModelChoice, Testing},
    bert::Similarity,
    output, settings,
};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    model: ModelChoice,
    /// The run's training data, if it has moved
    #[arg(long, num_args = 1..=2, value_names = ["FILE", "TARGET"])]
    data: Vec<String>,
    /// The run's validation pairs, if they have moved
    #[arg(long, num_args = 1..=2, value_names = ["FILE", "TARGET"])]
    valid: Vec<String>,
    #[command(flatten)]
    testing: Testing,
    #[command(flatten)]
    similarity: Similarity,
    #[command(flatten)]
    common: Common,
}

pub async fn run(arguments: Evaluate, engine: &Engine) -> Result<()> {
    let Evaluate { model, data, valid, testing, similarity, common } = arguments;
    let device = output::open_device(common.device).await?;
    let mut loaded = LoadedModel::load(engine, &model.run, model.checkpoint, &device.device)?;
    let experiment = &mut loaded.model.experiment;
    let own_test = experiment.data.test.clone();
    let mut changes = settings::sources([("data.train", &data), ("data.valid", &valid)])?;
    changes.extend(testing.assignments()?.into_iter().chain(common.assignments()));
    settings::change_trained(experiment, changes)?;
    let own_test_set = experiment.data.test == own_test;

    let bert = similarity.open()?;
    let mut outcome = loaded.evaluate(engine, own_test_set, &device.name).await?;
    if let Some(bert) = bert {
        let samples = outcome.samples.iter().cloned();
        let (replies, references): (_, Vec<_>) =
            samples.map(|it| (it.reply, it.references)).unzip();
        outcome.summary.text.similarity = bert.similarities(&[replies], &references)?.pop();
    }
    match common.json {
        true => output::print_json(&table::summary_json(&outcome)),
        false => output::print_tables(&[outcome], None),
    }
}
