//! A trainer's checkpoints, and the weights that `select` makes a finished run's model.

use std::io::Write;

use adapbridge_lab::{
    event::{Event, Record},
    metrics::outcome::Outcome,
};

use super::Trainer;
use crate::{
    ModelError, Test, Truth,
    checkpoint::{self, Checkpoint, Header, KeptCheckpoints, ValidationHistory},
};

impl Trainer {
    /// Records the program and the device that are about to train this run.
    pub fn record_build(&mut self, build: &str, device: &str) {
        if !self.is_finished() {
            self.lineage.add(env!("CARGO_PKG_VERSION"), build, device);
        }
    }

    pub fn validations(&self) -> &ValidationHistory {
        &self.validations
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
            return checkpoint::write(out, header, &self.model.transformer, &self.kept).await;
        }
        let header = self.header(self.weights_of.clone(), None);
        checkpoint::write(out, header, &self.model().transformer, &KeptCheckpoints::new()).await
    }

    /// Writes the weights as they were just validated, whatever `select` says.
    pub async fn save_validated(&self, out: &mut impl Write) -> Result<(), ModelError> {
        let header = self.header(Vec::new(), None);
        checkpoint::write(out, header, &self.model.transformer, &KeptCheckpoints::new()).await
    }

    fn header(&self, weights_of: Vec<u64>, metrics_bytes: Option<u64>) -> Header {
        let mut header = Header::new(&self.model.experiment, &self.dataset, self.tally.counters);
        header.validations = self.validations.clone();
        header.lineage = self.lineage.clone();
        header.lineage.cpu_precision = self.model.cpu_precision().or(self.model.began_in);
        header.weights_of = weights_of;
        header.metrics_bytes = metrics_bytes;
        header
    }

    /// After a validation, holds on to the weights that `select` may yet take.
    pub(super) async fn keep_candidates(&mut self) -> Result<(), ModelError> {
        let candidates = self.validations.candidates(self.model.experiment.training.select);
        self.kept.retain(|step, _| candidates.contains(step));
        if candidates.contains(&self.step_count()) {
            let mut bytes = Vec::new();
            self.save_validated(&mut bytes).await?;
            self.kept.insert(self.step_count(), bytes);
        }
        Ok(())
    }

    /// Once the run is finished, makes the selected weights its model.
    pub(super) fn select_weights(&mut self) -> Result<(), ModelError> {
        let mut steps = self.validations.selected(self.model.experiment.training.select);
        steps.retain(|step| self.kept.contains_key(step));
        if self.is_finished() && !steps.is_empty() {
            let all = steps.iter().map(|step| Checkpoint::parse(&self.kept[step]));
            let (vocabulary, device) = (&self.model.vocabulary, self.model.transformer.device());
            let mut model =
                Checkpoint::mean(&all.collect::<Result<Vec<_>, _>>()?, vocabulary.clone(), device)?;
            model.experiment = self.model.experiment.clone();
            (self.selected, self.weights_of) = (Some(model), steps);
        }
        Ok(())
    }

    /// Scores the model on the test split. `records` are all that the run returned.
    pub async fn outcome(&self, records: Vec<Record>, device: &str) -> Result<Outcome, ModelError> {
        self.outcome_against(None, records, device).await
    }

    /// Like [`Self::outcome`], with G and R against a `truth` that has the same tokeniser.
    pub async fn outcome_against(
        &self,
        truth: Option<&Truth>,
        mut records: Vec<Record>,
        device: &str,
    ) -> Result<Outcome, ModelError> {
        let (header, dataset) = (self.header(self.weights_of.clone(), None), &self.dataset);
        let test = Test { split: &dataset.test, constant: Some(&dataset.constant), truth };
        let outcome = header.score(self.model(), test, &dataset.trained_contexts, device);
        records.retain(|record| !matches!(record.event, Event::Trace { .. }));
        Ok(Outcome { records, ..outcome.await? })
    }
}
