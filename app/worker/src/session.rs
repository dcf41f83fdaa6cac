//! One open run: its trainer and its log.

use std::sync::Arc;

use adapbridge_app_shared::protocol::{OUTCOME, Position, RUN, Response, RunFile};
use adapbridge_files::{Files, blob};
use adapbridge_lab::{
    event::{History, Record},
    experiment::file::{EXPERIMENT, METRICS, MODEL, REPORT, STATE, TOKENIZER},
    report,
};
use adapbridge_model::{
    Device, Trainer, checkpoint::Checkpoint, dataset::Dataset, sampler::Registry,
};

use crate::{Result, blobs, folders, timing::now};

/// Questions and a pause wait this long at most, or for one step.
const SECONDS_AT_A_TIME: f64 = 0.1;

pub struct Session {
    pub trainer: Trainer,
    run: RunFile,
    /// The run's folder among the comparison's files.
    folder: usize,
    device_name: String,
    /// The text of `metrics.jsonl`.
    log: Vec<u8>,
}

impl Session {
    pub fn open(
        run: RunFile,
        folder: usize,
        files: &Files,
        dataset: Arc<Dataset>,
        (device, device_name): (Device, String),
    ) -> Result<Self> {
        let state = folders::checkpoint(files, folder).map(blobs::read).transpose()?;
        let state = state.as_deref().map(Checkpoint::parse).transpose()?;
        if let Some(state) = &state {
            state.header.fits(&run.experiment, dataset.fingerprint)?;
        }
        let registry = Registry::standard();
        let mut trainer =
            Trainer::new(&run.experiment, dataset, &registry, state.as_ref(), &device, now)?;
        trainer.sign("page", &device_name);
        let log = files.get(folder, METRICS).map(blobs::read).transpose()?.unwrap_or_default();
        Ok(Self { trainer, run, folder, device_name, log })
    }

    fn position(&self) -> Position {
        Position { step: self.trainer.step_count(), steps: self.trainer.steps() }
    }

    pub fn at(&self, records: Vec<Record>) -> Response {
        Response::At { position: self.position(), records, finished: self.trainer.is_finished() }
    }

    pub async fn advance(&mut self, once: bool) -> Result<Response> {
        let (started, mut records) = (now(), Vec::new());
        while !self.trainer.is_finished() {
            records.extend(self.trainer.step().await?);
            if once || now() - started >= SECONDS_AT_A_TIME {
                break;
            }
        }
        for record in &records {
            serde_json::to_writer(&mut self.log, record)?;
            self.log.push(b'\n');
        }
        Ok(self.at(records))
    }

    /// Writes what the command line's folder holds of an unfinished run.
    pub async fn save(&mut self, made: &mut Files) -> Result<()> {
        let mut state = blobs::Writer::default();
        self.trainer.save(&mut state, Some(self.log.len() as u64)).await?;
        self.run.position = self.position();
        let tokenizer = self.trainer.dataset().vocabulary.to_json()?;
        made.put(self.folder, STATE, state.finish());
        made.put(self.folder, METRICS, blob(&self.log));
        made.put(self.folder, TOKENIZER, blob(tokenizer));
        made.put(self.folder, EXPERIMENT, blob(self.run.experiment.to_toml()));
        made.put(self.folder, RUN, blob(serde_json::to_vec(&self.run)?));
        Ok(())
    }

    pub async fn finish(&mut self, made: &mut Files) -> Result<()> {
        self.save(made).await?;
        let mut history = History::default();
        for record in serde_json::Deserializer::from_slice(&self.log).into_iter() {
            history.push(record?);
        }
        let mut outcome = self.trainer.outcome(history.records(), &self.device_name).await?;
        outcome.name = self.run.name.clone();
        let mut model = blobs::Writer::default();
        self.trainer.save(&mut model, None).await?;
        made.put(self.folder, MODEL, model.finish());
        made.put(self.folder, OUTCOME, blob(serde_json::to_vec(&outcome)?));
        made.put(self.folder, REPORT, blob(report::html(&[outcome])));
        Ok(())
    }
}
