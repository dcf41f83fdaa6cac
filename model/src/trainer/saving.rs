//! A trainer's checkpoints, and the weights that a finished run settles on.

use std::io::Write;

use adapbridge_lab::{
    event::{Event, Record},
    metrics::outcome::Outcome,
};

use super::{Trainer, ValidationHistory};
use crate::{
    ModelError,
    checkpoint::{self, Checkpoint, Header, Shelf},
};

impl Trainer {
    /// Records the program and the device that are about to train this run.
    pub fn sign(&mut self, build: &str, device: &str) {
        if !self.is_finished() {
            self.makers.add(env!("CARGO_PKG_VERSION"), build, device);
        }
    }

    pub fn standing(&self) -> &ValidationHistory {
        &self.standing
    }

    /// Writes [the model](Self::model) alone, or with `metrics_bytes` all that is needed to resume.
    pub async fn save(
        &mut self,
        out: &mut impl Write,
        metrics_bytes: Option<u64>,
    ) -> Result<(), ModelError> {
        if self.tally.has_unread() {
            // Traces are read in their own step, so no event is lost here.
            let started = (self.now)();
            self.tally.read(&self.model.vocabulary, None).await?;
            self.tally.counters.seconds += (self.now)() - started;
        }
        if metrics_bytes.is_some() {
            let header = self.header(Vec::new(), metrics_bytes);
            return checkpoint::write(out, &header, &self.model.transformer, &self.shelf).await;
        }
        let header = self.header(self.weights_of.clone(), None);
        checkpoint::write(out, &header, &self.model().transformer, &Shelf::new()).await
    }

    /// Writes the weights as they were just validated, whatever `select` says.
    pub async fn save_validated(&self, out: &mut impl Write) -> Result<(), ModelError> {
        let header = self.header(Vec::new(), None);
        checkpoint::write(out, &header, &self.model.transformer, &Shelf::new()).await
    }

    fn header(&self, weights_of: Vec<u64>, metrics_bytes: Option<u64>) -> Header {
        let mut header =
            Header::new(&self.model.experiment, self.dataset.fingerprint, self.tally.counters);
        header.standing = self.standing.clone();
        header.makers = self.makers.clone();
        header.weights_of = weights_of;
        header.metrics_bytes = metrics_bytes;
        header
    }

    /// After a validation, holds on to the weights that `select` may yet take.
    pub(super) async fn shelve(&mut self) -> Result<(), ModelError> {
        let candidates = self.standing.candidates(self.model.experiment.training.select);
        self.shelf.retain(|step, _| candidates.contains(step));
        if candidates.contains(&self.step_count()) {
            let mut bytes = Vec::new();
            self.save_validated(&mut bytes).await?;
            self.shelf.insert(self.step_count(), bytes);
        }
        Ok(())
    }

    /// Once the run is finished, makes the selected weights its model.
    pub(super) fn settle(&mut self) -> Result<(), ModelError> {
        let mut steps = self.standing.selected(self.model.experiment.training.select);
        steps.retain(|step| self.shelf.contains_key(step));
        if self.is_finished() && !steps.is_empty() {
            let all = steps.iter().map(|step| Checkpoint::parse(&self.shelf[step]));
            let (vocabulary, device) = (&self.model.vocabulary, self.model.transformer.device());
            let mut model =
                Checkpoint::mean(&all.collect::<Result<Vec<_>, _>>()?, vocabulary.clone(), device)?;
            model.experiment = self.model.experiment.clone();
            (self.selected, self.weights_of) = (Some(model), steps);
        }
        Ok(())
    }

    /// Scores the model on the test split. `records` are all that the run returned.
    pub async fn outcome(
        &self,
        mut records: Vec<Record>,
        device: &str,
    ) -> Result<Outcome, ModelError> {
        let evaluation = self.model().evaluate(&self.dataset.test).await?;
        self.finite(evaluation.ppl)?;
        records.retain(|record| !matches!(record.event, Event::Trace { .. }));
        Ok(Outcome {
            name: self.model.experiment.sampler.name.clone(),
            experiment: self.model.experiment.clone(),
            summary: self.header(self.weights_of.clone(), None).summary(device, &evaluation),
            records,
            samples: evaluation.samples,
        })
    }
}
