//! Making comparisons of the run folders that a visitor brings, loose or zipped.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    rc::Rc,
};

use adapbridge_app_shared::{
    archive,
    protocol::{CORPUS, Import, Position, RunFile, SETUP},
};
use adapbridge_engine::{
    SavedRun, Store,
    comparison::{Comparison, gather},
    find_file,
};
use adapbridge_files::{Files, blob};
use adapbridge_lab::experiment::{Experiment, file::*};

use crate::{
    blobs,
    error::{Result, refused},
    runs,
    store::{BlobStore, PAGE_FILES},
};

/// A run of an imported comparison. One that has not begun has no folder.
struct Imported {
    name: String,
    experiment: Experiment,
    saved: Option<SavedRun>,
}

impl Imported {
    fn saved(name: String, saved: SavedRun) -> Self {
        let experiment =
            saved.header.as_ref().map_or(&saved.experiment, |it| &it.experiment).clone();
        Self { name, experiment, saved: Some(saved) }
    }
}

/// Puts the files of the K-th comparison in `made`, under the folder `K`.
pub fn unpack(given: Files, memory: u64, made: &mut Files) -> Result<Vec<Import>> {
    let files = unzip(given)?;
    let blobs = Rc::new(BlobStore::new(files.clone()));
    let store: Rc<dyn Store> = blobs.clone();
    let folders_with = |names: &[&str]| -> BTreeSet<PathBuf> {
        let paths =
            files.0.keys().map(Path::new).filter(|it| names.iter().any(|name| it.ends_with(name)));
        paths
            .filter_map(Path::parent)
            .filter(|folder| !is_set_aside(folder))
            .map(PathBuf::from)
            .collect()
    };

    let (mut comparisons, mut loose) = (Vec::new(), folders_with(&[MODEL, STATE]));
    for folder in folders_with(&[COMPARISON]) {
        let Some(comparison) = Comparison::read(&*store, &folder)? else { continue };
        let mut runs = Vec::new();
        for (name, experiment) in comparison.runs() {
            let run = folder.join(run_name(name, experiment.seed));
            let saved = if loose.remove(&run) { SavedRun::find(&*store, &run)? } else { None };
            saved.iter().try_for_each(|saved| saved.check(&experiment))?;
            runs.push(Imported { name: name.into(), experiment, saved });
        }
        comparisons.push((folder, runs));
    }
    let loose = loose.iter().filter_map(|folder| SavedRun::find(&*store, folder).transpose());
    for group in gather(loose.collect::<std::result::Result<_, _>>()?) {
        let folder = group[0].folder.clone();
        comparisons.push((
            folder,
            group.into_iter().map(|run| Imported::saved(run.name(), run)).collect(),
        ));
    }
    if comparisons.is_empty() {
        return Err(refused(format!(
            "these files hold no run: give a run's folder with its {STATE}, or a zip of it"
        )));
    }

    let import = |(place, (folder, runs)): (usize, (PathBuf, Vec<Imported>))| {
        let mut own = Files::default();
        let mut needs =
            runs::describe(&Vec::from_iter(runs.iter().map(run_file)), memory, &mut own)?;
        for (index, saved) in
            runs.iter().enumerate().filter_map(|(at, it)| Some((at, it.saved.as_ref()?)))
        {
            let prefix = saved.folder.join("").to_string_lossy().into_owned();
            let inside =
                files.0.iter().filter_map(|(path, file)| Some((path.strip_prefix(&prefix)?, file)));
            for (name, file) in inside.filter(|(name, _)| !PAGE_FILES.contains(name)) {
                // The steps after the resume state run again.
                let logged = saved
                    .header
                    .as_ref()
                    .and_then(|it| it.metrics_bytes)
                    .filter(|_| name == METRICS);
                let part =
                    file.slice_with_f64_and_f64(0.0, logged.map_or(file.size(), |it| it as f64));
                own.put(index, name, part.map_err(|_| refused(name))?);
            }
        }
        // Two zips may each have a corpus of one name, so the nearest is taken first.
        needs.retain(|name| {
            let anywhere = || {
                files.0.keys().find(|path| file_name(path) == file_name(name)).map(PathBuf::from)
            };
            let file = find_file(&*store, name, &folder)
                .or_else(anywhere)
                .and_then(|path| blobs.blob(&path));
            file.map(|file| own.put(CORPUS, name, file)).is_none()
        });
        own.0.into_iter().for_each(|(path, file)| made.put(place, &path, file));
        let query = store.read_if_there(&folder.join(SETUP))?;
        Ok(Import {
            needs,
            query: query.map(|bytes| String::from_utf8_lossy(&bytes).trim().into()),
        })
    };
    comparisons.into_iter().enumerate().map(import).collect()
}

fn run_file(Imported { name, experiment, saved }: &Imported) -> RunFile {
    let position = Position {
        step: saved.as_ref().map_or(0, SavedRun::step),
        steps: experiment.training.steps,
    };
    RunFile { name: name.clone(), experiment: experiment.clone(), position }
}

/// A comparison's common starts, and the runs that it has replaced, are none of its runs.
fn is_set_aside(folder: &Path) -> bool {
    let name = |up: usize| folder.ancestors().nth(up).and_then(|it| it.file_name()?.to_str());
    name(1) == Some(SHARED) && name(0).is_some_and(|name| name.starts_with("start"))
        || name(2) == Some(SUPERSEDED)
}

/// Replaces each zip by a folder of its files.
fn unzip(given: Files) -> Result<Files> {
    let mut files = Files::default();
    for (path, file) in given.0 {
        if path.to_ascii_lowercase().ends_with(".zip") {
            let take = |inner: &str, bytes: &[u8]| files.put(&path, inner, blob(bytes));
            archive::unpack(blobs::open(&file), take)
                .map_err(|e| refused(format!("{path}: {e}")))?;
        } else {
            files.0.insert(path.trim_start_matches('/').into(), file);
        }
    }
    Ok(files)
}

/// The last part of a path that was written on any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
