//! What a run folder already holds.

use std::{
    iter,
    path::{Path, PathBuf},
};

use adapbridge_lab::experiment::{Data, Experiment, file::*};
use adapbridge_model::{checkpoint::Header, pretrained::Family};

use crate::{
    error::{EngineError, Result, cannot},
    pretrained::is_pretrained,
    store::Store,
};

/// How far the run in a folder has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// It was stopped before it saved any weights.
    Unsaved,
    Resumable,
    /// It has checkpoints, but the resume state is gone.
    CheckpointsOnly,
    Finished,
}

#[derive(Clone)]
pub struct SavedRun {
    pub folder: PathBuf,
    pub stage: Stage,
    /// The experiment in `experiment.toml`, with the data where it now lies.
    pub experiment: Experiment,
    /// The header of the first of its files of weights that has a readable one.
    pub header: Option<Header>,
    /// Its files of weights: the model, the resume state, and the checkpoints from the latest back.
    /// For a pretrained model they are the files that its one set of weights is spread over.
    pub(crate) files: Vec<PathBuf>,
    /// Its family, if it is no run but a pretrained model.
    pub(crate) family: Option<Family>,
}

impl SavedRun {
    /// `None` for a folder that is free to use, and an error for one that holds something else.
    pub fn find(store: &(dyn Store + 'static), folder: &Path) -> Result<Option<Self>> {
        if is_pretrained(store, folder) {
            return Err(EngineError::Occupied(format!(
                "{} holds a pretrained model",
                folder.display()
            )));
        }
        let has = |name: &str| store.has(&folder.join(name));
        // The log is made first, and is what tells a run from a folder with a settings file in it.
        match &store.names(folder)?[..] {
            [] => return Ok(None),
            [only] if only == METRICS && store.size(&folder.join(only)) == Some(0) => {
                return Ok(None);
            }
            _ => {}
        }
        let checkpoints = checkpoint_steps(store, folder)?.into_iter().rev();
        let files: Vec<PathBuf> = ([MODEL, STATE].into_iter().filter(|name| has(name)))
            .map(|name| folder.join(name))
            .chain(checkpoints.map(|step| checkpoint_path(folder, step)))
            .collect();
        let stage = match files.is_empty() {
            true if has(EXPERIMENT) && has(METRICS) => Stage::Unsaved,
            true => {
                let occupied = format!("{} is not empty and holds no run", folder.display());
                return Err(EngineError::Occupied(occupied));
            }
            false if has(MODEL) => Stage::Finished,
            false if has(STATE) => Stage::Resumable,
            false => Stage::CheckpointsOnly,
        };
        // One damaged file must not hide the others.
        let header = files.iter().find_map(|file| read_header(store, file).ok());
        let mut experiment = match (read_experiment(store, &folder.join(EXPERIMENT)), &header) {
            (_, None) if !files.is_empty() => read_header(store, &files[0])?.experiment,
            (Err(_), Some(header)) => header.experiment.clone(),
            (experiment, _) => experiment?,
        };
        locate_data(store, &mut experiment.data, folder);
        Ok(Some(Self { folder: folder.into(), stage, experiment, header, files, family: None }))
    }

    /// The run in a folder, which must have weights, or the pretrained model there.
    pub fn with_weights(store: &(dyn Store + 'static), folder: &Path) -> Result<Self> {
        if is_pretrained(store, folder) {
            return Self::of_pretrained(store, folder);
        }
        let shown = folder.display();
        let reason = match Self::find(store, folder) {
            Ok(Some(run)) if run.header.is_some() => return Ok(run),
            Ok(Some(_)) => format!("the run in {shown} has saved no weights yet; resume it first"),
            Ok(None) | Err(EngineError::Occupied(_)) => {
                let mut runs = store.names(folder)?.into_iter().map(|name| folder.join(name));
                match runs.find(|run| store.has(&run.join(EXPERIMENT))) {
                    Some(run) => {
                        format!("{shown} is a folder of runs; name one, such as {}", run.display())
                    }
                    None => format!(
                        "there is no run in {shown}: it has no {MODEL}. A model on Hugging Face is \
                         named with its owner, as distilbert/distilgpt2 is"
                    ),
                }
            }
            Err(error) => return Err(error),
        };
        Err(EngineError::Refused(reason))
    }

    /// The experiment that made its weights, with the data where it now lies.
    pub fn trained_experiment(&self) -> Experiment {
        let mut trained =
            self.header.as_ref().map_or(&self.experiment, |it| &it.experiment).clone();
        trained.data.take_files_from(&self.experiment.data);
        trained
    }

    /// Fails unless this is a run of `experiment`.
    pub fn check(&self, experiment: &Experiment) -> Result<()> {
        self.trained_experiment().difference(experiment).map_or(Ok(()), |difference| {
            let shown = self.folder.display();
            Err(EngineError::Occupied(format!("{shown} holds another experiment ({difference})")))
        })
    }

    /// Updates that are saved.
    pub fn step(&self) -> u64 {
        self.header.as_ref().map_or(0, |header| header.counters.step)
    }

    /// The builds that trained it, unless `build` is the only one.
    pub fn other_builds(&self, build: &str) -> Option<String> {
        let builds = &self.header.as_ref()?.lineage.builds;
        builds.iter().any(|other| other != build).then(|| builds.join("+"))
    }
}

pub(crate) fn read_header(store: &dyn Store, file: &Path) -> Result<Header> {
    Header::read(store.open(file).map_err(cannot("read", file))?).map_err(cannot("load", file))
}

fn read_experiment(store: &(dyn Store + 'static), file: &Path) -> Result<Experiment> {
    let text = String::from_utf8(store.read(file)?).map_err(cannot("read", file))?;
    Experiment::from_toml(&text).map_err(cannot("read", file))
}

pub(crate) fn checkpoint_path(folder: &Path, step: u64) -> PathBuf {
    folder.join(CHECKPOINTS).join(checkpoint_name(step))
}

/// The steps of the files in a run's `checkpoints/`, in order. A file of any other name is not ours.
pub(crate) fn checkpoint_steps(store: &(dyn Store + 'static), folder: &Path) -> Result<Vec<u64>> {
    let names = store.names(&folder.join(CHECKPOINTS))?;
    let mut steps: Vec<u64> = names.iter().filter_map(|name| checkpoint_step(name)).collect();
    steps.sort_unstable();
    Ok(steps)
}

/// Follows data that has moved with its run's `folder`. Its hash then tells if it is the same.
pub(crate) fn locate_data(store: &(dyn Store + 'static), data: &mut Data, folder: &Path) {
    for name in data.files() {
        if let Some(found) = find_file(store, name, folder) {
            *name = found.to_string_lossy().into_owned();
        }
    }
}

/// Looks for a file that a run names: where it says, and then for the end of that path in the run's
/// folder, in each folder above it and in the working directory.
pub fn find_file(store: &(dyn Store + 'static), name: &str, folder: &Path) -> Option<PathBuf> {
    let (folder, working) = (store.absolute(folder), store.absolute(Path::new(".")));
    // The run may have been made on a system with the other separator.
    let parts: Vec<&str> = name.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let endings = || (0..parts.len()).map(|first| PathBuf::from_iter(&parts[first..]));
    let places = folder.ancestors().chain([&*working]);
    let moved = places.flat_map(|place| endings().map(move |ending| place.join(ending)));
    iter::once(folder.join(name)).chain(moved).find(|path| store.has(path))
}
