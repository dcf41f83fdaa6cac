//! `adapbridge evaluate`: scores a run, or every run of a comparison, with no training.

use std::path::Path;

use adapbridge_engine::{Engine, LoadedModel, Results, SavedRun, Stage};
use adapbridge_lab::{
    experiment::{file::run_name, short_name},
    metrics::{controls::TestSet, outcome::Outcome},
    table,
};
use adapbridge_model::bert::Bert;
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    args::{self, Common, ModelChoice, Testing},
    bert::Similarity,
    lock::Lock,
    output::{self, note},
    settings::{self, Assignments},
};

/// The folder of a comparison in which each evaluation gets a new folder for its tables.
const EVALUATIONS: &str = "evaluations";

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    pub model: ModelChoice,
    /// The run's training data, if it has moved
    #[arg(long, num_args = 1.., value_name = "FILE")]
    data: Vec<String>,
    /// The run's validation pairs, if they have moved
    #[arg(long, num_args = 1.., value_name = "FILE")]
    valid: Vec<String>,
    #[command(flatten)]
    pub testing: Testing,
    #[command(flatten)]
    similarity: Similarity,
    #[command(flatten)]
    common: Common,
}

pub async fn run(arguments: Evaluate, engine: &Engine) -> Result<()> {
    let Evaluate { model, data, valid, testing, similarity, common } = &arguments;
    let comparison = args::comparison_in(engine, &model.run)?;
    let device = output::open_device(common.device).await?;
    let engine = &testing.engine(engine, &device)?;
    let mut changes = settings::sources([("data.train", data), ("data.valid", valid)])?;
    changes.extend(testing.assignments()?.into_iter().chain(common.assignments()));
    let mut bert = similarity.open()?;

    let mut score = async |folder: &Path, is_for_a_report: bool| -> Result<Outcome> {
        let mut loaded = LoadedModel::load(engine, folder, model.checkpoint, &device.device)?;
        let experiment = &mut loaded.model.experiment;
        let own_test = experiment.data.test.clone();
        settings::change_trained(experiment, changes.clone())?;
        let own_test_set = experiment.data.test == own_test;
        let data = experiment.data.clone();
        loaded.follow(engine, if data.test.is_empty() { &data.train } else { &data.test })?;
        let mut outcome = loaded.evaluate(engine, own_test_set, &device.name).await?;
        if is_for_a_report {
            outcome.records = loaded.records(engine)?;
        }
        bert.as_mut().map_or(Ok(()), |bert| add_similarity(bert, &mut outcome))?;
        Ok(outcome)
    };
    let Some(comparison) = comparison else {
        note("scoring the test set");
        let outcome = score(&model.run, false).await?;
        return match common.json {
            true => output::print_json(&table::summary_json(&outcome)),
            false => output::print_tables(&[outcome], None),
        };
    };

    ensure!(
        changes.iter().all(|(key, _)| key != "seed"),
        "a comparison's runs keep their own seeds, by which they are paired"
    );
    let runs: Vec<_> = comparison
        .runs()
        .map(|(name, it)| (name, model.run.join(run_name(name, it.seed))))
        .collect();
    for (_, folder) in &runs {
        let is_finished =
            SavedRun::find(&*engine.store, folder)?.is_some_and(|it| it.stage == Stage::Finished);
        ensure!(
            is_finished,
            "{} is not finished; `adapbridge compare --out {}` goes on with it",
            folder.display(),
            model.run.display()
        );
    }
    let mut outcomes = Vec::new();
    for (name, folder) in runs {
        note(format!("{}: scoring the test set", folder.display()));
        outcomes.push(Outcome { name: name.into(), ..score(&folder, true).await? });
    }
    let lock = Lock::unused(&model.run.join(EVALUATIONS), &folder_name(&changes))?;
    Results::All { rated_contexts: comparison.rate_contexts }.write(
        engine,
        &lock.folder,
        &outcomes,
    )?;
    match common.json {
        true => output::print_json(&table::comparison_json(&outcomes)),
        false => output::print_tables(&outcomes, Some(&lock.folder)),
    }
}

/// Says how the decoding was changed, as in `beam=5`.
fn folder_name(changes: &Assignments) -> String {
    let numbers = changes.iter().filter(|(_, value)| value.is_integer() || value.is_float());
    let parts: Vec<_> =
        numbers.map(|(key, value)| format!("{}={value}", short_name(key))).collect();
    if parts.is_empty() { "scores".into() } else { parts.join(",") }
}

fn add_similarity(bert: &mut Bert, outcome: &mut Outcome) -> Result<()> {
    let (replies, last_turns): (Vec<_>, Vec<_>) =
        outcome.samples.iter().map(|it| (it.reply.clone(), it.echo())).unzip();
    let references = outcome.references();
    bert.add_scores(&mut outcome.summary.text, &replies, &references)?;
    let test = TestSet { references: &references, last_turns: &last_turns };
    Ok(outcome
        .summary
        .controls
        .add_scores(test, |scores, replies, others| bert.add_scores(scores, replies, others))?)
}
