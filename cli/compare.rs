//! `adapbridge compare`: a run folder for each sampler and seed, and one report over them all.

use std::path::Path;

use adapbridge_lab::{experiment::Experiment, report, table};
use adapbridge_model::sampler::Registry;
use anyhow::{Context, Result, bail, ensure};

use crate::{
    args, folder, output, settings,
    train::{Session, Start},
};

pub async fn run(arguments: args::Compare, registry: &Registry) -> Result<()> {
    let names = &arguments.samplers;
    if let Some(twice) =
        names.iter().find(|name| names.iter().filter(|other| other == name).count() > 1)
    {
        bail!("--samplers names `{twice}` twice");
    }
    let first_seed = settings::experiments(&arguments.run, names, registry)?;
    let seed = first_seed[0].seed;
    let seeds = seed..=seed
        .checked_add(arguments.seeds - 1)
        .context("--seed is too large for so many --seeds")?;
    let reseeded =
        |seed| first_seed.iter().map(move |experiment| Experiment { seed, ..experiment.clone() });
    let experiments: Vec<Experiment> = seeds.flat_map(reseeded).collect();
    let out = arguments.run.out.clone().unwrap_or_else(|| folder::unused(&experiments[0]));
    check(&out, &experiments)?;

    let session = Session::open(&experiments[0], &arguments.run, registry, &out).await?;
    let mut outcomes = Vec::new();
    for experiments in experiments.chunks(names.len()) {
        let mut start = if names.len() > 1 { Start::ToShare } else { Start::Alone };
        for experiment in experiments {
            outcomes.push(
                session.train(experiment, &out.join(run_name(experiment)), &mut start).await?,
            );
        }
    }
    folder::write(&out, folder::REPORT, &report::html(&outcomes)).await?;
    match arguments.run.common.json {
        true => output::print_json(&table::comparison_json(&outcomes)),
        false => output::print_tables(&outcomes, Some(&out)),
    }
}

fn run_name(experiment: &Experiment) -> String {
    format!("{}-seed{}", experiment.sampler.name, experiment.seed)
}

/// Fails unless `out` is empty or holds a part of this comparison. More samplers or seeds may be
/// added to a finished one.
fn check(out: &Path, experiments: &[Experiment]) -> Result<()> {
    let entries = folder::entries(out)?;
    let is_run = |name: &_| experiments.iter().any(|experiment| *name == *run_name(experiment));
    let has_runs = entries.iter().any(is_run);
    if let Some(other) =
        entries.iter().find(|name| !(is_run(name) || has_runs && *name == folder::REPORT))
    {
        bail!(
            "{} holds {}, which is no part of this comparison; choose another --out",
            out.display(),
            other.display()
        );
    }
    let mut finished = out.join(folder::REPORT).exists();
    for experiment in experiments {
        finished &= folder::check(&out.join(run_name(experiment)), experiment)?;
    }
    ensure!(
        !finished,
        "the comparison in {} is already finished; see its {}",
        out.display(),
        folder::REPORT
    );
    Ok(())
}
