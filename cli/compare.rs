//! `adapbridge compare`: a run folder for each variant and seed, and one report over them all.

use std::{
    fs,
    path::{Path, PathBuf},
    slice,
};

use adapbridge_engine::{
    Engine, Job, OpenRun, Results,
    comparison::{Comparison, OtherBuilds, Schedule},
};
use adapbridge_lab::{
    experiment::{Variant, file::SUPERSEDED},
    metrics::outcome::Outcome,
    table,
};
use anyhow::{Context, Result};
use clap::Args;

use crate::{
    args::{self, Training},
    interrupt,
    lock::Lock,
    output::{self, note},
    progress::Forecast,
    ranks::Team,
    session::Session,
};

#[derive(Args)]
pub struct Compare {
    #[arg(long, value_name = "A,B", help = format!(
        "Any of {}. The first is the baseline for p-values [default: teacher,adapbridge]",
        args::samplers().join(", ")
    ))]
    samplers: Vec<String>,
    /// One more to compare, with any settings of its own: "strict=adapbridge gamma=0.95 w=20"
    #[arg(long, value_name = "NAME=SAMPLER KEY=VALUE..")]
    variant: Vec<Variant>,
    /// How many seeds to run, counting up from --seed
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// Train again the runs in --out that are of another build or cannot go on, or only those of
    /// these names. The old ones are kept
    #[arg(long, num_args = 0.., value_delimiter = ',', value_name = "NAME")]
    retrain: Option<Vec<String>>,
    /// Take the runs of another build in --out as they are
    #[arg(long)]
    reuse: bool,
    /// Test contexts to put in rating.json [default: 300]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate_contexts: Option<u32>,
    #[command(flatten)]
    pub flags: Training,
}

impl Compare {
    /// What the flags ask for, added to what `--out` holds.
    fn comparison(&self, engine: &Engine, stored: Option<&Comparison>) -> Result<Comparison> {
        let named = [Variant::list(&self.samplers.join(","))?, self.variant.clone()].concat();
        let all = Comparison::variants(named.clone(), stored).0;
        let mut request = self.flags.request(engine, all, None, stored.map(|it| &it.base))?;
        request.variants = named;
        let out = self.flags.out.as_deref().unwrap_or(Path::new(""));
        let mut comparison = Comparison::new(engine, request, self.seeds, (out, stored))?;
        if let Some(count) = self.rate_contexts.map(|count| count as usize) {
            comparison.finished &= count == comparison.rate_contexts;
            comparison.rate_contexts = count;
        }
        Ok(comparison)
    }
}

pub async fn run(arguments: Compare, engine: &Engine, team: Option<&Team>) -> Result<()> {
    let Compare { flags, retrain, reuse, .. } = &arguments;
    interrupt::install();
    let lock = flags.out.as_deref().map(Lock::take).transpose()?;
    let stored =
        lock.as_ref().map_or(Ok(None), |it| Comparison::find(&*engine.store, &it.folder))?;
    let session = Session::open(engine, flags.common.device, team).await?;
    let reading = output::busy("reading the data");
    let mut comparison = arguments.comparison(engine, stored.as_ref())?;
    let lock = lock.map_or_else(|| Lock::unused(&comparison.arms[0].experiment), Ok)?;
    let out = &lock.folder;
    let others = OtherBuilds { retrain: retrain.as_deref(), reuse: *reuse };
    let schedule = Schedule::new(engine, &comparison, out, &others)?;
    drop(reading);
    session.check_device(schedule.runs.iter().map(|(job, _)| job))?;

    comparison.finished &= !schedule.has_work();
    if stored.as_ref() != Some(&comparison) || !comparison.finished {
        comparison.write(engine, out)?;
    }
    set_aside(&schedule.superseded, out)?;
    let command = if *reuse { "compare --reuse" } else { "compare" };
    interrupt::resumed_by(command, out, flags.common.device);
    name_what_is_reused(&schedule, &engine.host.build);

    let outcomes = Box::pin(train_all(engine, &schedule, &session)).await?;
    let results = Results::All { rated_contexts: comparison.rate_contexts };
    if comparison.finished {
        note(format!("the comparison in {} is already finished", out.display()));
        output::note_restored(results.restore(engine, out, &outcomes)?);
    } else {
        results.write(engine, out, &outcomes)?;
        comparison.finished = true;
        comparison.write(engine, out)?;
    }
    match flags.common.json {
        true => output::print_json(&table::comparison_json(&outcomes)),
        false => output::print_tables(&outcomes, Some(out)),
    }
}

/// Moves what is to be trained again out of the way. Nothing is deleted.
fn set_aside(folders: &[(PathBuf, String)], out: &Path) -> Result<()> {
    for (path, build) in folders {
        drop(Lock::take(path)?);
        // A build's name comes from a file, and must stay one part of a path.
        let build = build.replace(|it: char| !it.is_ascii_alphanumeric() && it != '+', "_");
        let folder = out.join(SUPERSEDED).join(&build[..build.len().min(100)]);
        let name = path.file_name().unwrap_or_default().display().to_string();
        let numbered = (2_u64..).map(|number| format!("{name}-{number}"));
        let mut targets = [name.clone()].into_iter().chain(numbered).map(|it| folder.join(it));
        let target = targets.find(|target| !target.exists()).expect("some number is free");
        (fs::create_dir_all(&folder).and_then(|()| fs::rename(path, &target)))
            .with_context(|| format!("cannot move {} aside", path.display()))?;
        note(format!("{}: moved to {}", path.display(), target.display()));
    }
    Ok(())
}

fn name_what_is_reused(schedule: &Schedule, build: &str) {
    for job in schedule.starts.iter().chain(schedule.runs.iter().map(|(job, _)| job)) {
        let Some(saved) = job.saved.as_ref().filter(|saved| saved.header.is_some()) else {
            continue;
        };
        let what = match job.is_finished() {
            true => "this finished run".into(),
            false => format!("its first {} steps", saved.step()),
        };
        let by = saved.other_builds(build).map(|other| format!(", from another build ({other})"));
        note(format!("{}: reusing {what}{}", job.folder.display(), by.unwrap_or_default()));
    }
}

async fn train_all(
    engine: &Engine,
    schedule: &Schedule,
    session: &Session<'_>,
) -> Result<Vec<Outcome>> {
    let device = &session.device;
    let mut forecast = Forecast::new(engine, schedule, &device.device).await?;
    let is_trained =
        |start: &Job| start.header().is_some() && start.saved_step() == start.shared_steps();
    let (mut outcomes, mut trained) =
        (Vec::new(), Vec::from_iter(schedule.starts.iter().map(is_trained)));
    for (job, place) in &schedule.runs {
        let start = place.map(|place| &schedule.starts[place]);
        let _start_lock = start.map(|start| Lock::take(&start.folder)).transpose()?;
        if let Some((start, place)) = start.zip(*place).filter(|&(_, place)| !trained[place]) {
            let train = async {
                let mut run = OpenRun::open(engine, start.clone(), device).await?;
                session.advance(&mut run, start.shared_steps(), Some(&mut forecast)).await
            };
            train.await.map_err(|error| interrupt::explain(error, engine, &start.folder))?;
            trained[place] = true;
        }

        let _lock = Lock::take(&job.folder)?;
        let train = async {
            let mut run = match start {
                _ if job.is_finished() => return finished(engine, job, session).await,
                Some(start) => OpenRun::from_start(engine, start, job.clone(), device).await?,
                None => OpenRun::open(engine, job.clone(), device).await?,
            };
            session.advance(&mut run, u64::MAX, Some(&mut forecast)).await?;
            Ok(run.finish(Results::ReportOnly).await?)
        };
        outcomes.push(train.await.map_err(|error| interrupt::explain(error, engine, &job.folder))?);
    }
    Ok(outcomes)
}

async fn finished(engine: &Engine, job: &Job, session: &Session<'_>) -> Result<Outcome> {
    let outcome = job.outcome(engine, &session.device).await?;
    if Results::are_incomplete(engine, &job.folder) {
        Results::ReportOnly.restore(engine, &job.folder, slice::from_ref(&outcome))?;
    }
    Ok(outcome)
}
