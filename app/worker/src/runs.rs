//! The list of a comparison's runs: made from a setup, and read back as the engine's jobs.

use std::{cell::RefCell, collections::HashMap, path::Path, rc::Rc, sync::LazyLock};

use adapbridge_app_shared::{
    link::{Setup, memory_needed},
    protocol::{Failure, Position, RUN, RunFile},
};
use adapbridge_engine::{
    Base, Engine, Host, Job, OpenDevice, Request, SavedRun, comparison::Comparison,
};
use adapbridge_files::{Files, blob};
use adapbridge_lab::{
    corpus::{self, Preview, grammar},
    experiment::{DeviceChoice, Experiment, parse_assignment},
};
use adapbridge_model::{ModelError, device, sampler::Registry};
use web_time::Instant;

use crate::{
    error::{Error, Result, refused},
    store::BlobStore,
};

thread_local! {
    /// What the engine has said of the latest comparison's corpus.
    pub static NOTES: RefCell<String> = RefCell::default();
}

/// Seconds since 1970.
pub fn now() -> f64 {
    static START: LazyLock<(f64, Instant)> =
        LazyLock::new(|| (js_sys::Date::now() / 1000.0, Instant::now()));
    START.0 + START.1.elapsed().as_secs_f64()
}

pub fn engine(store: Rc<BlobStore>) -> Engine {
    let note = |note: &str| NOTES.with_borrow_mut(|notes| notes.extend([note, "\n"]));
    Engine::new(store, Host { registry: Registry::standard(), build: "page".into(), now, note })
}

pub fn run_file(engine: &Engine, run: usize) -> Result<RunFile> {
    let file = engine.store.read_if_there(&Path::new(&run.to_string()).join(RUN))?;
    Ok(serde_json::from_slice(&file.ok_or_else(|| refused("there is no such run"))?)?)
}

pub fn run_files(engine: &Engine) -> Result<Vec<RunFile>> {
    let is_there = |run: &usize| engine.store.has(&Path::new(&run.to_string()).join(RUN));
    (0..).take_while(is_there).map(|run| run_file(engine, run)).collect()
}

pub fn job(engine: &Engine, run: usize) -> Result<Job> {
    let (RunFile { name, experiment, .. }, folder) = (run_file(engine, run)?, run.to_string());
    let saved = SavedRun::find(&*engine.store, Path::new(&folder))?;
    Ok(Job::prepare(engine, &name, &experiment, Path::new(&folder), saved)?)
}

/// The runs that a setup describes, seed by seed. `own` names the visitor's files.
pub fn plan(engine: &Engine, setup: &Setup, own: &[String]) -> Result<Vec<RunFile>> {
    let plan = setup.plan(&engine.host.registry.samplers(), own)?;
    let base = Base::preset(&plan.data, Some(&setup.preset))?;
    let request = Request { base, assignments: plan.assignments, variants: plan.variants };
    let comparison = Comparison::new(engine, request, plan.seeds, (Path::new(""), None))?;
    let run = |(name, mut experiment): (&str, Experiment)| {
        setup.add_traces(&mut experiment);
        let position = Position { step: 0, steps: experiment.training.steps };
        RunFile { name: name.into(), experiment, position }
    };
    Ok(comparison.runs().map(run).collect())
}

/// The first rows of the visitor's files. A mistake in a setting is left for [`plan`] to report.
pub fn preview(engine: &Engine, setup: &Setup, own: &[String]) -> Result<Preview> {
    let mut experiment = Experiment::new(own, None)?;
    for (key, value) in setup.settings().filter_map(|line| parse_assignment(line).ok()) {
        _ = experiment.set(&key, value);
    }
    Ok(corpus::preview(own, &experiment.data, |name| engine.store.open_corpus(name)))
}

/// Checks and writes each run's description, and names the corpus files that they read.
pub fn describe(runs: &[RunFile], memory: u64, made: &mut Files) -> Result<Vec<String>> {
    let (registry, mut needs) = (Registry::standard(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        registry.validate(&run.experiment.sampler)?;
        // A worker that runs out of memory dies without a word, and may take the tab with it.
        let [needed, room] = [memory_needed(&run.experiment), memory].map(|it| it as f64 / 1e9);
        if needed > room {
            return Err(Error(Failure::TooLarge(format!(
                "it needs about {needed:.1} GB, and this browser has room for {room:.1} GB"
            ))));
        }
        made.put(index, RUN, blob(serde_json::to_vec(run)?));
        let data = &run.experiment.data;
        let sources = [&data.train, &data.valid, &data.test].into_iter();
        needs.extend(sources.filter(|source| grammar::splits(source).is_none()).flatten().cloned());
    }
    needs.sort_unstable();
    needs.dedup();
    Ok(needs)
}

/// For each run, the later ones that it trains for until their samplers come on, since up to there
/// they make the same updates.
pub fn followers(engine: &Engine) -> Result<Vec<Vec<usize>>> {
    let count = run_files(engine)?.len();
    let (mut followers, mut leaders) = (vec![Vec::new(); count], HashMap::new());
    for run in 0..count {
        let job = job(engine, run)?;
        if let Some(key) = job.start_key().filter(|_| job.saved_step() < job.shared_steps()) {
            let leader = *leaders.entry((key, job.saved_step())).or_insert(run);
            followers[leader].extend((leader != run).then_some(run));
        }
    }
    Ok(followers)
}

pub async fn open_device(gpu: bool) -> Result<OpenDevice> {
    let opened = device::open(if gpu { DeviceChoice::Gpu } else { DeviceChoice::Cpu }).await;
    let (device, report) = opened.map_err(ModelError::from)?;
    Ok(OpenDevice { device, name: report.name })
}
