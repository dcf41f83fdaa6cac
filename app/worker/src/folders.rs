//! Making a comparison's files, from a setup or from run folders.

use adapbridge_app_shared::{
    archive,
    link::{Setup, memory_needed},
    protocol::{CORPUS, Failure, Position, RUN, Response, RunFile},
};
use adapbridge_files::{Files, blob};
use adapbridge_lab::{
    corpus::grammar,
    experiment::{
        Experiment,
        file::{EXPERIMENT, METRICS, MODEL, SHARED, STATE, SUPERSEDED, TOKENIZER, run_name},
    },
};
use adapbridge_model::{checkpoint::Header, sampler::Registry};
use web_sys::Blob;

use crate::{Error, Result, blobs, refused};

pub fn run_file(files: &Files, run: usize) -> Result<RunFile> {
    let file = files.get(run, RUN).ok_or_else(|| refused("there is no such run"))?;
    Ok(serde_json::from_slice(&blobs::read(file)?)?)
}

/// The resume state, or failing that the finished model.
pub fn checkpoint(files: &Files, folder: impl std::fmt::Display) -> Option<&Blob> {
    files.get(&folder, STATE).or(files.get(&folder, MODEL))
}

pub fn plan(setup: &Setup, own: &[String], memory: u64, made: &mut Files) -> Result<Response> {
    let runs = setup.plan(&Registry::standard().samplers(), own)?;
    let mut needs = describe(&runs, memory, made)?;
    needs.retain(|name| setup.shipped().is_some() || !own.contains(name));
    Ok(Response::Needs(needs))
}

/// Checks and writes each run's description, and names the corpus files that they read.
fn describe(runs: &[RunFile], memory: u64, made: &mut Files) -> Result<Vec<String>> {
    let (registry, mut needs) = (Registry::standard(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        registry.validate(&run.experiment.sampler)?;
        check_size(&run.experiment, memory)?;
        made.put(index, RUN, blob(serde_json::to_vec(run)?));
        let data = &run.experiment.data;
        let sources = [&data.train, &data.valid, &data.test].into_iter();
        needs.extend(sources.filter(|source| grammar::splits(source).is_none()).flatten().cloned());
    }
    needs.sort_unstable();
    needs.dedup();
    Ok(needs)
}

/// A worker that runs out of memory dies without a word, and may take the tab with it.
fn check_size(experiment: &Experiment, memory: u64) -> Result<()> {
    let [needed, room] = [memory_needed(experiment), memory].map(|bytes| bytes as f64 / 1e9);
    match needed <= room {
        true => Ok(()),
        false => Err(Error(Failure::TooLarge(format!(
            "it needs about {needed:.1} GB, and this browser has room for {room:.1} GB"
        )))),
    }
}

/// Takes every folder that has a checkpoint, and any file that their experiments name.
pub fn unpack(given: Files, memory: u64, made: &mut Files) -> Result<Response> {
    let files = unzip(given)?;
    let mut folders: Vec<&str> = files.0.keys().map(|path| split(path).0).collect();
    folders.sort_unstable();
    folders.dedup();
    let mut found = Vec::new();
    for folder in folders.into_iter().filter(|folder| !is_set_aside(folder)) {
        let Some(file) = checkpoint(&files, folder) else { continue };
        let named = |error| refused(format!("{}: {error}", folder.trim_start_matches("./")));
        let header = Header::read(blobs::open(file)).map_err(named)?;
        let (experiment, step) = (header.experiment, header.counters.step);
        let position = Position { step, steps: experiment.training.steps };
        let name = name_of(split(folder).1, &experiment);
        found.push((RunFile { name, experiment, position }, folder, header.metrics_bytes));
    }
    if found.is_empty() {
        return Err(refused(format!(
            "these files hold no run: give a run's folder with its {STATE}, or a zip of it"
        )));
    }
    let samplers = Registry::standard().samplers();
    found.sort_by_key(|(RunFile { experiment, .. }, ..)| {
        let name = &experiment.sampler.name;
        (experiment.seed, samplers.iter().position(|info| info.defaults.name == *name))
    });

    for (index, (_, folder, vouched)) in found.iter().enumerate() {
        for name in [EXPERIMENT, TOKENIZER, MODEL, STATE, METRICS] {
            let Some(file) = files.get(folder, name) else { continue };
            // The steps after the checkpoint run again.
            let end = vouched.filter(|_| name == METRICS).map_or(file.size(), |bytes| bytes as f64);
            made.put(
                index,
                name,
                file.slice_with_f64_and_f64(0.0, end).map_err(|_| refused(name))?,
            );
        }
    }
    let runs: Vec<RunFile> = found.into_iter().map(|(run, ..)| run).collect();
    let mut needs = describe(&runs, memory, made)?;
    needs.retain(|name| {
        let file = files.0.iter().find(|(path, _)| split(path).1 == split(name).1);
        file.map(|(_, file)| made.put(CORPUS, name, file.clone())).is_none()
    });
    Ok(Response::Needs(needs))
}

/// A comparison's common starts, and the runs that it has replaced, are none of its runs.
fn is_set_aside(folder: &str) -> bool {
    let (above, name) = split(folder);
    let (higher, parent) = split(above);
    parent == SHARED && name.starts_with("start") || split(higher).1 == SUPERSEDED
}

/// With each zip's files in its place, and every path in some folder.
fn unzip(given: Files) -> Result<Files> {
    let mut files = Files::default();
    for (path, file) in given.0 {
        if path.to_ascii_lowercase().ends_with(".zip") {
            let take = |inner: &str, bytes: &[u8]| files.put(&path, inner, blob(bytes));
            archive::unpack(blobs::open(&file), take)
                .map_err(|e| refused(format!("{path}: {e}")))?;
        } else {
            files.put(".", &path, file);
        }
    }
    Ok(files)
}

/// A path's folder and name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}

/// A comparison's folders name its variants.
fn name_of(folder: &str, experiment: &Experiment) -> String {
    let name = folder.strip_suffix(&run_name("", experiment.seed)).filter(|name| !name.is_empty());
    name.unwrap_or(&experiment.sampler.name).into()
}
