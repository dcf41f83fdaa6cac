//! `adapbridge compare`: a run folder for each variant and seed, and one report over them all.

mod work;

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use adapbridge_engine::{
    Engine, Results,
    comparison::{Comparison, OtherBuilds, Schedule},
};
use adapbridge_lab::{
    experiment::{Sweep, Variant, file::SUPERSEDED},
    table,
};
use anyhow::{Context, Result};
use clap::Args;

use crate::{
    args::{self, Training},
    interrupt,
    lock::Lock,
    output::{self, note},
    ranks::Team,
    session::Session,
};
use work::Work;

/// How long to leave another process that is training a shared start, before looking again.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Compare {
    #[arg(long, value_name = "A,B", help = format!(
        "Any of {}, or a sampler with an objective, such as noise+reward. The first is the baseline for p-values [default: teacher,adapbridge]",
        args::samplers().join(", ")
    ))]
    samplers: Vec<String>,
    /// One more to compare, with any settings of its own: "strict=adapbridge gamma=0.95 w=20"
    #[arg(long, value_name = "NAME=SAMPLER KEY=VALUE..")]
    variant: Vec<Variant>,
    /// A variant for each value of a setting, and a plot against it: "beta=0.5,0.7,0.9"
    #[arg(long, value_name = "KEY=A,B")]
    sweep: Vec<Sweep>,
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
        let mut named = [Variant::list(&self.samplers.join(","))?, self.variant.clone()].concat();
        let registered: Vec<_> =
            engine.host.registry.samplers().into_iter().map(|it| it.defaults).collect();
        for sweep in &self.sweep {
            // With no name given it sweeps the default pair, and never an earlier sweep's variants.
            let earlier = stored.filter(|_| !named.is_empty());
            let (variants, count) = Comparison::variants(named, earlier);
            named = sweep.apply(&variants[..count], &registered)?;
        }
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
    let lock = flags.out.as_deref().map(Lock::wait_for).transpose()?;
    let stored =
        lock.as_ref().map_or(Ok(None), |it| Comparison::find(&*engine.store, &it.folder))?;
    let session = Session::open(engine, flags.common.device, team).await?;
    let engine = &flags.testing.engine(engine, &session.device)?;
    let reading = output::busy("reading the data");
    let mut comparison = arguments.comparison(engine, stored.as_ref())?;
    let lock = lock.map_or_else(|| Lock::for_data(&comparison.arms[0].experiment), Ok)?;
    let out = &lock.folder.clone();
    let others = OtherBuilds { retrain: retrain.as_deref(), reuse: *reuse };
    let mut schedule = Schedule::new(engine, &comparison, out, &others)?;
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

    // Other processes may add to the comparison and train its runs, so it is read again after each round.
    let (mut work, mut lock) = (Work::new(engine, &session), lock);
    while schedule.has_work() {
        drop(lock);
        if !Box::pin(work.train_what_is_free(&schedule)).await? {
            thread::sleep(PAUSE);
        }
        lock = Lock::wait_for(out)?;
        comparison = Comparison::find(&*engine.store, out)?
            .context("the comparison's folder has been emptied")?;
        schedule =
            Schedule::new(engine, &comparison, out, &OtherBuilds { retrain: None, reuse: *reuse })?;
        set_aside(&schedule.superseded, out)?;
        if let elsewhere @ [_, ..] = &work::left_to_others(&schedule)[..] {
            note(format!(
                "other processes are training {}. The last to finish writes the tables",
                elsewhere.join(", ")
            ));
            return match flags.common.json {
                true => output::print_json(&serde_json::json!({ "unfinished": elsewhere })),
                false => Ok(()),
            };
        }
    }

    let outcomes = Box::pin(work.outcomes(&schedule)).await?;
    let results = Results::All { rated_contexts: comparison.rate_contexts };
    if comparison.finished {
        note(format!("the comparison in {} is already finished", out.display()));
        output::note_restored(results.restore(engine, out, &outcomes)?);
    } else {
        results.write(engine, out, &outcomes)?;
        comparison.finished = true;
        comparison.write(engine, out)?;
    }
    drop(lock);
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
