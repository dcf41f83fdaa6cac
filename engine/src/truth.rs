//! The run that stands in for the truth when G and R are measured.

use std::{path::Path, rc::Rc};

use adapbridge_model::{Device, Truth, vocabulary::Vocabulary};

use crate::{
    context::Engine,
    error::{EngineError, Result, cannot},
    weights::{LoadedModel, Parent},
};

impl Engine {
    /// The same engine, measuring every run against the model in the run folder `truth`.
    pub fn against(&self, truth: &Path, device: &Device) -> Result<Self> {
        let name = Parent::load(self, truth).map_err(cannot("take the truth from", truth))?.hash;
        let model = LoadedModel::load(self, truth, None, device)?.model;
        Ok(Self { truth: Some(Rc::new(Truth { model, name })), ..self.clone() })
    }

    /// The truth for a model with this `vocabulary`, which it must share.
    pub(crate) fn truth_for(&self, vocabulary: &Vocabulary) -> Result<Option<&Truth>> {
        match self.truth.as_deref() {
            Some(Truth { model, .. }) if model.vocabulary.hash() != vocabulary.hash() => {
                let data = &model.experiment.data;
                let kind = format!("{:?}", data.tokenizer).to_lowercase();
                Err(EngineError::Refused(format!(
                    "the truth has another tokeniser than this model, so their predictions cannot be \
                     compared. Train both on the same data, with the truth's tokenizer={kind}, \
                     vocabulary={} and lowercase={}",
                    data.vocabulary, data.lowercase
                )))
            }
            truth => Ok(truth),
        }
    }
}
