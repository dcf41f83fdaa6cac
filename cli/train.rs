//! `adapbridge train`.

use std::slice;

use adapbridge_engine::{Base, Engine, Job, OpenRun, Results, SavedRun, Stage};
use adapbridge_lab::{
    experiment::{Experiment, Preset, Variant},
    report::rating,
    table,
};
use adapbridge_model::device::is_gpu;
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    args::{self, Training},
    interrupt,
    lock::Lock,
    output::{self, note},
    profile::Profile,
    ranks::Team,
    session::Session,
};

const RESULTS: Results = Results::All { rated_contexts: rating::CONTEXTS };
const THE_PAPERS_SAMPLER: &str = "adapbridge";

#[derive(Args)]
pub struct Train {
    #[arg(long, help = format!(
        "{}; or a sampler with an objective, such as noise+reward [default: teacher, or adapbridge under the paper's presets]",
        args::samplers().join(", ")
    ))]
    sampler: Option<String>,
    /// Time each kernel on the GPU, and print the times. This slows the run
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    pub flags: Training,
}

impl Train {
    fn experiment(&self, engine: &Engine, saved: Option<&SavedRun>) -> Result<Experiment> {
        let Self { sampler, flags, .. } = self;
        let trained = saved.map(SavedRun::trained_experiment);
        // A run that is under way keeps the default that it began with.
        let began_so = trained.as_ref().is_some_and(|it| it.sampler.name == THE_PAPERS_SAMPLER);
        let is_the_papers = began_so || Preset::is_the_papers(flags.preset.as_deref());
        let default = if is_the_papers { THE_PAPERS_SAMPLER } else { "teacher" };
        let variants = sampler.iter().map(|name| Variant::of(name)).collect();

        let resumed =
            saved.filter(|_| sampler.is_none() && flags.names_only_files().unwrap_or(false));
        let base = resumed.map(|saved| Base::of(&saved.experiment));
        let request = flags.request(engine, variants, Some(default), base.as_ref())?;
        let mut asked = request.resolve(engine, trained.as_ref())?.1.remove(0).experiment;
        if let Some(saved) = saved {
            asked.sampler = resumed.map_or(asked.sampler, |_| saved.experiment.sampler.clone());
            // The page asks for traces, which a command that matches it otherwise need not repeat.
            if asked.training.trace_every == 0 {
                asked.training.trace_every = saved.experiment.training.trace_every;
            }
        }
        Ok(asked)
    }
}

pub async fn run(arguments: Train, engine: &Engine, team: Option<&Team>) -> Result<()> {
    let flags = &arguments.flags;
    interrupt::install();
    let lock = flags.out.as_deref().map(Lock::take).transpose()?;
    let saved = lock.as_ref().map_or(Ok(None), |it| SavedRun::find(&*engine.store, &it.folder))?;
    let mut session = Session::open(engine, flags.common.device, team).await?;
    ensure!(
        !arguments.profile || is_gpu(&session.device.device),
        "--profile times a GPU's kernels, and this run is on the CPU"
    );
    session.profile = arguments.profile.then(Profile::default);
    let engine = &flags.testing.engine(engine, &session.device)?;
    let reading = output::busy("reading the data");
    let experiment = arguments.experiment(engine, saved.as_ref())?;
    let lock = lock.map_or_else(|| Lock::for_data(&experiment), Ok)?;
    let (out, shown) = (&lock.folder, lock.folder.display());

    if let Some(saved) = &saved {
        let checked = saved.check(&experiment);
        // With no --data the flags stand for a run on the default corpus, which was hardly meant.
        ensure!(
            checked.is_ok() || flags.names_an_experiment(),
            "{shown} holds another experiment than these flags give; --out with no other setting \
             resumes an unfinished one, and --from starts a new run from it"
        );
        checked?;
        ensure!(
            saved.stage != Stage::Finished || Results::are_incomplete(engine, out),
            "the run in {shown} is already finished; `adapbridge evaluate` scores it again, and \
             --from starts a new run from it"
        );
        let build = &engine.host.build;
        if let Some(others) = saved.other_builds(build).filter(|_| saved.stage != Stage::Finished) {
            note(format!("{shown} was trained by build {others}, and now also by {build}"));
        }
    }
    let job = Job::prepare(engine, &experiment.sampler.name, &experiment, out, saved)?;
    drop(reading);
    session.check_device([&job])?;

    interrupt::resumed_by("train", out, flags.common.device);
    let outcome = if job.is_finished() {
        let outcome = job.outcome(engine, &session.device).await?;
        output::note_restored(RESULTS.restore(engine, out, slice::from_ref(&outcome))?);
        outcome
    } else {
        let train = async {
            let mut run = OpenRun::open(engine, job, &session.device).await?;
            session.advance(&mut run, u64::MAX, None).await?;
            Ok(run.finish(RESULTS).await?)
        };
        train.await.map_err(|error| interrupt::explain(error, engine, out))?
    };
    if flags.common.json {
        let mut summary = table::summary_json(&outcome);
        if let Some(profile) = &session.profile {
            summary["kernels"] = serde_json::to_value(profile.costs())?;
        }
        return output::print_json(&summary);
    }
    output::print_tables(&[outcome], Some(out))?;
    session
        .profile
        .map_or(Ok(()), |it| output::print(format!("\nKernels, in a step\n\n{}", it.table())))
}
