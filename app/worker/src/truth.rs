//! Measuring a finished run against another, which stands in for the truth.

use std::{path::Path, rc::Rc};

use adapbridge_app_shared::protocol::{OUTCOME, Response, TRUTH};
use adapbridge_engine::{Engine, Results};
use adapbridge_files::Files;
use adapbridge_lab::metrics::outcome::Outcome;
use adapbridge_model::Device;

use crate::{error::Result, runs, store::BlobStore};

/// Puts the run's new outcome and report in `made`.
pub async fn measure(
    engine: &Engine,
    files: Files,
    run: usize,
    truth: Option<&str>,
    made: &mut Files,
) -> Result<Response> {
    let (store, device) = (Rc::new(BlobStore::new(files)), Device::flex());
    let mut engine = engine.on(store.clone());
    let job = runs::job(&engine, run)?;
    if let Some(truth) = truth {
        engine = engine.against(&Path::new(TRUTH).join(truth), &device)?;
    }
    let file = job.folder.join(OUTCOME);
    let mut outcome: Outcome = serde_json::from_slice(&engine.store.read(&file)?)?;
    job.measure(&engine, &mut outcome.summary.exposure, &device).await?;
    engine.store.write(&file, serde_json::to_vec(&outcome)?)?;
    Results::ReportOnly.write(&engine, &job.folder, &[outcome])?;
    Ok(Response::Saved { removed: store.take_changes(made) })
}
