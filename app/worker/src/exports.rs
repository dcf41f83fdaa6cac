//! Tables, the report, the rating file and zips.

use adapbridge_app_shared::{
    archive,
    protocol::{CORPUS, EXPORT, Export, FAILURE, OUTCOME, RUN, RunFile, ShownTable},
};
use adapbridge_files::{Files, blob};
use adapbridge_lab::{
    experiment::{file::run_name, shipped::Shipped},
    metrics::outcome::Outcome,
    report::{
        self,
        rating::{self, Sheet},
    },
    table::{self, Table},
};

use crate::{Result, blobs, folders, refused};

const REPLIES: usize = 8;

fn runs(files: &Files) -> impl Iterator<Item = usize> {
    (0..).take_while(|run| files.get(run, RUN).is_some())
}

fn outcomes(files: &Files) -> Result<Vec<Outcome>> {
    let finished = runs(files).filter_map(|run| files.get(run, OUTCOME));
    finished.map(|file| Ok(serde_json::from_slice(&blobs::read(file)?)?)).collect()
}

pub fn tables(files: &Files) -> Result<Vec<ShownTable>> {
    let outcomes = outcomes(files)?;
    let mut tables = table::all(&outcomes);
    tables.push(("Replies to test contexts", table::replies(&outcomes, REPLIES)));
    let show = |(title, table): (&str, Table)| ShownTable {
        title: title.into(),
        html: table.to_html(title),
        csv: table.to_csv(),
    };
    Ok(tables.into_iter().map(show).collect())
}

pub fn write(export: &Export, files: &Files, made: &mut Files) -> Result<()> {
    let file = match export {
        Export::Report(exercise) => blob(report::hand_in(&outcomes(files)?, exercise)),
        Export::Rating => {
            let seed = folders::run_file(files, 0)?.experiment.seed;
            blob(Sheet::new(&outcomes(files)?, rating::CONTEXTS, seed)?.to_json())
        }
        Export::Zip(only) => blob(zip(files, *only)?),
    };
    made.0.insert(EXPORT.into(), file);
    Ok(())
}

/// The runs' folders, and beside them any corpus that the command line does not have.
fn zip(files: &Files, only: Option<usize>) -> Result<Vec<u8>> {
    let mut entries = Vec::new();
    for run in runs(files).filter(|&run| only.is_none_or(|only| only == run)) {
        let RunFile { name, experiment, .. } = folders::run_file(files, run)?;
        let folder = run_name(&name, experiment.seed);
        let shared = files.within(run).filter(|(name, _)| ![RUN, OUTCOME, FAILURE].contains(name));
        entries.extend(shared.map(|(name, file)| (format!("{folder}/{name}"), file)));
    }
    if entries.is_empty() {
        return Err(refused("there is nothing to download before a run's first step"));
    }
    let own = files.within(CORPUS).filter(|(name, _)| Shipped::find(&[(*name).into()]).is_none());
    entries.extend(own.map(|(name, file)| (folders::split(name).1.into(), file)));
    Ok(archive::pack(entries.into_iter().map(|(path, file)| (path, blobs::open(file))))?)
}
