//! `adapbridge train`, and the machinery that `compare` shares.

mod job;
mod live;
mod session;

use adapbridge_lab::{experiment::Variant, table};
use adapbridge_model::sampler::Registry;
use anyhow::{Result, ensure};

pub use job::{Job, Jobs};
pub use live::has_reached;
pub use session::{Role, Session, build};

use crate::{
    args,
    folder::{Lock, Stored},
    interrupt,
    output::{self, note},
    ranks::Team,
    settings,
};

pub async fn run(arguments: args::Train, registry: &Registry, team: Option<&Team>) -> Result<()> {
    let (build, flags) = (build()?, &arguments.run);
    interrupt::install();
    let lock = flags.out.as_deref().map(Lock::take).transpose()?;
    let stored = lock.as_ref().map_or(Ok(None), |lock| Stored::find(&lock.folder))?;
    let mut experiment = match &stored {
        Some(stored) if arguments.sampler.is_none() && !flags.changes_anything() => {
            stored.experiment.clone()
        }
        _ => {
            let variant = arguments.sampler.as_deref().map(Variant::of);
            settings::resolve(flags, variant.as_slice(), None, registry)?.runs.remove(0).experiment
        }
    };
    let lock = lock.map_or_else(|| Lock::unused(&experiment), Ok)?;
    let (out, shown) = (&lock.folder, lock.folder.display());
    if let Some(stored) = &stored {
        let checked = stored.check(out, &experiment);
        // With no --data the flags stand for a run on the default corpus, which was hardly meant.
        ensure!(
            checked.is_ok() || flags.names_an_experiment(),
            "{shown} holds another experiment than these flags give; --out with no other setting \
             resumes an unfinished one, and --from starts a new run from it"
        );
        checked?;
        ensure!(
            !stored.finished,
            "the run in {shown} is already finished; `adapbridge evaluate` scores it again, and \
             --from starts a new run from it"
        );
        // The page asks for traces, which a command that matches it otherwise need not repeat.
        if experiment.training.trace_every == 0 {
            experiment.training.trace_every = stored.experiment.training.trace_every;
        }
        if let Some(others) = stored.other_builds(&build) {
            note(format!("{shown} was trained by build {others}, and now also by {build}"));
        }
    }

    let session = Session::open(flags.common.device, registry, build, team).await?;
    let job = Jobs::default().prepare(&experiment.sampler.name, &experiment, out, stored)?;
    interrupt::resumed_by("train", out, flags.common.device);
    let outcome = session.train(&job, Role::Alone).await?;
    match flags.common.json {
        true => output::print_json(&table::summary_json(&outcome)),
        false => output::print_tables(&[outcome], Some(out)),
    }
}
