//! Tables, the report, the rating file and zips.

use std::path::Path;

use adapbridge_app_shared::{
    archive,
    protocol::{CORPUS, EXPORT, Export, OUTCOME, SETUP, ShownResults, ShownTable},
};
use adapbridge_engine::{Engine, comparison::Comparison};
use adapbridge_files::{Files, blob};
use adapbridge_lab::{
    experiment::{
        file::{COMPARISON, run_name},
        shipped::Shipped,
    },
    metrics::outcome::Outcome,
    report::{
        self,
        rating::{self, Sheet},
    },
    table::{self, Table},
};

use crate::{
    blobs,
    error::{Result, refused},
    import::file_name,
    runs,
    store::PAGE_FILES,
};

const REPLIES: usize = 8;

fn outcomes(engine: &Engine) -> Result<Vec<Outcome>> {
    let files =
        (0..runs::run_files(engine)?.len()).map(|run| Path::new(&run.to_string()).join(OUTCOME));
    let finished = files.filter(|file| engine.store.has(file));
    finished.map(|file| Ok(serde_json::from_slice(&engine.store.read(&file)?)?)).collect()
}

pub fn tables(engine: &Engine) -> Result<ShownResults> {
    let outcomes = outcomes(engine)?;
    let mut tables = table::all(&outcomes);
    tables.push((table::REPLIES_TITLE, table::replies(&outcomes, REPLIES)));
    let show = |(title, table): (&str, Table)| ShownTable {
        title: title.into(),
        html: table.to_html(title),
        csv: table.to_csv(),
    };
    let tables = tables.into_iter().map(show).collect();
    Ok(ShownResults {
        conclusion: report::conclusion(&outcomes),
        tables,
        plots: report::plots(&outcomes),
    })
}

pub fn write(export: &Export, engine: &Engine, files: &Files, made: &mut Files) -> Result<()> {
    let file = match export {
        Export::Report(exercise) => blob(report::hand_in(&outcomes(engine)?, exercise)),
        Export::Rating => {
            let seed = runs::run_file(engine, 0)?.experiment.seed;
            blob(Sheet::new(&outcomes(engine)?, rating::CONTEXTS, seed)?.to_json())
        }
        Export::Zip { only, query } => blob(zip(engine, files, *only, query.as_deref())?),
    };
    made.0.insert(EXPORT.into(), file);
    Ok(())
}

/// The runs' folders, and beside them any corpus that the command line does not have. A zip of all
/// runs also lists them in order, and has the form's settings as a `query`.
fn zip(
    engine: &Engine,
    files: &Files,
    only: Option<usize>,
    query: Option<&str>,
) -> Result<Vec<u8>> {
    let (mut entries, runs) = (Vec::new(), runs::run_files(engine)?);
    for (index, run) in
        runs.iter().enumerate().filter(|(index, _)| only.is_none_or(|it| it == *index))
    {
        let folder = run_name(&run.name, run.experiment.seed);
        let own = files.within(index).filter(|(name, _)| !PAGE_FILES.contains(name));
        entries.extend(own.map(|(name, file)| (format!("{folder}/{name}"), file.clone())));
    }
    if entries.is_empty() {
        return Err(refused("there is nothing to download before a run's first step"));
    }
    let own = files.within(CORPUS).filter(|(name, _)| Shipped::find(&[(*name).into()]).is_none());
    entries.extend(own.map(|(name, file)| (file_name(name).into(), file.clone())));
    if only.is_none() {
        let comparison = Comparison::of(runs.iter().map(|run| (&*run.name, &run.experiment)));
        entries.push((COMPARISON.into(), blob(serde_json::to_vec_pretty(&comparison)?)));
        entries.extend(query.map(|query| (SETUP.into(), blob(query))));
    }
    Ok(archive::pack(entries.iter().map(|(path, file)| (path.clone(), blobs::open(file))))?)
}
