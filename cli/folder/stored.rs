//! What a run folder already holds.

use std::{
    fs::{self, File},
    io::BufReader,
    path::Path,
};

use adapbridge_lab::experiment::{Experiment, shipped::Shipped};
use adapbridge_model::checkpoint::Header;
use anyhow::{Context, Result, bail};

use super::*;

#[derive(Clone)]
pub struct Stored {
    /// With absolute paths.
    pub experiment: Experiment,
    /// The model's, or else the resume state's. A run may have been stopped before it had either.
    pub header: Option<Header>,
    pub finished: bool,
}

impl Stored {
    /// `None` for a folder that is free to use, and an error for one that holds something else.
    pub fn find(path: &Path) -> Result<Option<Self>> {
        let names = contents(path, &RUN_FILES)?;
        let has = |name: &str| names.iter().any(|found| found == name);
        // The log is made first, and is what tells a run from a folder with a settings file in it.
        if names.is_empty() || names == [METRICS] && fs::metadata(path.join(METRICS))?.len() == 0 {
            return Ok(None);
        }
        let saved = [MODEL, STATE].into_iter().find(|name| has(name));
        let header = saved.map(|name| read_header(&path.join(name))).transpose()?;
        let mut experiment = match &header {
            Some(header) if !has(EXPERIMENT) => header.experiment.clone(),
            _ if header.is_some() || has(EXPERIMENT) && has(METRICS) => read_experiment(path)?,
            _ => bail!("{} is not empty and holds no run; choose another --out", path.display()),
        };
        locate_beside(&mut experiment, path)?;
        Ok(Some(Self { experiment, header, finished: has(MODEL) }))
    }

    /// Fails unless this is a run of `experiment`.
    pub fn check(&self, path: &Path, experiment: &Experiment) -> Result<()> {
        let stored = self.header.as_ref().map_or(&self.experiment, |header| &header.experiment);
        match stored.difference(experiment) {
            Some(difference) => bail!(
                "{} holds another experiment ({difference}); choose another --out",
                path.display()
            ),
            None => Ok(()),
        }
    }

    /// Updates that are saved.
    pub fn step(&self) -> u64 {
        self.header.as_ref().map_or(0, |header| header.counters.step)
    }

    /// The builds that trained it, unless `build` is the only one.
    pub fn other_builds(&self, build: &str) -> Option<String> {
        let builds = &self.header.as_ref()?.makers.builds;
        builds.iter().any(|other| other != build).then(|| builds.join("+"))
    }
}

fn read_header(file: &Path) -> Result<Header> {
    let read = || anyhow::Ok(Header::read(BufReader::new(File::open(file)?))?);
    read().with_context(|| format!("cannot load {}", file.display()))
}

pub(super) fn read_experiment(path: &Path) -> Result<Experiment> {
    let file = path.join(EXPERIMENT);
    let read = || anyhow::Ok(Experiment::from_toml(&fs::read_to_string(&file)?)?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

/// Makes an experiment's paths absolute, so that a run folder is good from any working directory.
pub fn locate(
    experiment: &mut Experiment,
    find: impl Fn(&str) -> std::path::PathBuf,
) -> Result<()> {
    let Experiment { data, training, .. } = experiment;
    let sources = [&mut data.train, &mut data.valid, &mut data.test];
    let files = sources.into_iter().filter(|source| Shipped::find(source).is_none()).flatten();
    for name in files.chain([&mut training.from]).filter(|name| !name.is_empty()) {
        *name = std::path::absolute(find(name))?.to_string_lossy().into_owned();
    }
    Ok(())
}

/// The page saves a corpus in its run's folder, or beside the folders of several runs.
pub(super) fn locate_beside(experiment: &mut Experiment, path: &Path) -> Result<()> {
    locate(experiment, |name| {
        let (inside, beside) = (path.join(name), path.join("..").join(name));
        if !inside.exists() && beside.exists() { beside } else { inside }
    })
}
