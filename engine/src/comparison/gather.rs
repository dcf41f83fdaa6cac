//! Finding the comparison in a folder, and making comparisons of runs that came without one.

use std::path::Path;

use adapbridge_lab::experiment::{Experiment, SamplerChoice, file::*};

use super::plan::Comparison;
use crate::{
    error::{EngineError, Result},
    saved::SavedRun,
    store::Store,
};

impl Comparison {
    /// `None` for a folder that is free to use, and an error for one that holds something else. A
    /// folder with only runs and their data is the comparison of those runs.
    pub fn find(store: &(dyn Store + 'static), folder: &Path) -> Result<Option<Self>> {
        if let Some(mut stored) = Self::read(store, folder)? {
            stored.locate_data(store, folder);
            return Ok(Some(stored));
        }
        let (mut runs, mut others) = (Vec::new(), Vec::new());
        for entry in store.names(folder)? {
            let run = SavedRun::find(store, &folder.join(&entry)).ok().flatten();
            match run.filter(|run| entry == run_name(&run.name(), run.experiment.seed)) {
                Some(run) => runs.push(run),
                None => others.push(entry),
            }
        }
        let belongs = |entry: &str| {
            let data = runs.iter().map(|run| &run.experiment.data);
            let mut files = data.flat_map(|data| [&data.train, &data.valid, &data.test]).flatten();
            files.any(|file| entry == REPORT || Path::new(file).ends_with(entry))
        };
        let shown = folder.display();
        if let Some(other) = others.iter().find(|entry| !belongs(entry)) {
            let reason = format!("{shown} holds {other}, which is no part of this comparison");
            return Err(EngineError::Occupied(reason));
        }
        match &gather(runs)[..] {
            [] => Ok(None),
            [runs] => {
                let names: Vec<String> = runs.iter().map(SavedRun::name).collect();
                Ok(Self::of(
                    names.iter().map(|name| &**name).zip(runs.iter().map(|run| &run.experiment)),
                ))
            }
            _ => Err(EngineError::Occupied(format!("{shown} holds runs of several experiments"))),
        }
    }
}

impl SavedRun {
    /// The variant that its folder is named for in a comparison, or else its sampler.
    pub fn name(&self) -> String {
        let folder = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let name = folder.strip_suffix(&run_name("", self.experiment.seed));
        name.filter(|name| !name.is_empty()).unwrap_or(&self.experiment.sampler.name).into()
    }

    /// Whether both can be rows, or seeds of one row, in the same table.
    fn belongs_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.experiment, &other.experiment);
        let data = |run: &Self| run.header.as_ref().map(|header| header.data.clone());
        let same_data = data(self).zip(data(other)).is_none_or(|(ours, theirs)| ours == theirs);
        let differs = |sampler: &SamplerChoice| {
            let reseeded =
                Experiment { seed: ours.seed, sampler: sampler.clone(), ..theirs.clone() };
            !same_data || ours.difference(&reseeded).is_some()
        };
        match self.name() == other.name() {
            true => ours.seed != theirs.seed && !differs(&theirs.sampler),
            // The variants in one folder may differ in anything.
            false => self.folder.parent() == other.folder.parent() || !differs(&ours.sampler),
        }
    }
}

/// Sorts runs into comparisons. Within each they go seed by seed, with teacher forcing first.
pub fn gather(runs: Vec<SavedRun>) -> Vec<Vec<SavedRun>> {
    let mut groups: Vec<Vec<SavedRun>> = Vec::new();
    for run in runs {
        // A name's first run stands for its other seeds, in all but the seed.
        let takes_it = |group: &&mut Vec<SavedRun>| {
            let seeds = [group[0].experiment.seed, run.experiment.seed];
            let relevant = group.iter().filter(|other| seeds.contains(&other.experiment.seed));
            relevant
                .chain(group.iter().find(|other| other.name() == run.name()))
                .all(|other| run.belongs_with(other))
        };
        match groups.iter_mut().find(takes_it) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    for group in &mut groups {
        group.sort_by_key(|run| (run.experiment.seed, run.experiment.sampler.name != "teacher"));
    }
    groups
}
