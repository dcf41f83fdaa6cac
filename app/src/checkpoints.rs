//! The saved models that the utility worker holds open, so that it can answer questions about them.

use std::cell::RefCell;

use adapbridge_app_shared::protocol::{Request, Which};
use adapbridge_files::Files;

use crate::{error::PageError, worker::Worker};

const MOST_OPEN: usize = 12;

thread_local! {
    /// Each open model with its worker. The one that was used last comes last.
    static OPEN: RefCell<Vec<(Which, Worker)>> = const { RefCell::new(Vec::new()) };
}

/// Opens a run's checkpoint in `worker`, unless it is open there already.
pub async fn open(worker: &Worker, which: Which, files: &Files) -> Result<(), PageError> {
    let entry = (which, worker.clone());
    if !OPEN.with_borrow(|open| open.contains(&entry)) {
        worker.exchange(Request::Open { which, followers: Vec::new(), gpu: false }, files).await?;
    }
    let oldest = OPEN.with_borrow_mut(|open| {
        open.retain(|other| other.0 != which);
        open.push(entry);
        (open.len() > MOST_OPEN).then(|| open[0].0)
    });
    close(|open| Some(open) == oldest);
    Ok(())
}

/// Closes the models whose checkpoints are out of date.
pub fn close(stale: impl Fn(Which) -> bool) {
    OPEN.with_borrow_mut(|open| {
        for (which, worker) in open.extract_if(.., |(which, _)| stale(*which)) {
            worker.send(&Request::Close(which), &Files::default());
        }
    });
}
