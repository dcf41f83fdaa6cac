//! Measuring a model on its own prefixes, beside gold ones.

use adapbridge_lab::exposure::{Exposure, GrammarScores};

use crate::{Model, ModelError, dataset::HeldOut};

impl Model {
    pub async fn exposure(&self, _split: &HeldOut) -> Result<Exposure, ModelError> {
        Ok(Exposure::default())
    }

    /// `None` unless the model was trained on a grammar.
    pub async fn grammar_scores(&self) -> Result<Option<GrammarScores>, ModelError> {
        Ok(None)
    }
}
