//! Measuring a model on its own prefixes, beside gold ones.

mod grammar;
mod grammar_tokens;
mod means;
mod prefixes;
mod truth;
mod wrong_word;

use adapbridge_lab::metrics::exposure::{Exposure, GrammarScores};

use crate::{Model, ModelError, dataset::HeldOut};
use grammar::{Draws, GrammarScorer};
pub(crate) use grammar_tokens::GrammarTokens;
pub use truth::Truth;

impl Model {
    /// How long a wrong word matters on `split`, and G and R if there is a truth. A grammar brings
    /// its own, for which a given `truth` stands in.
    pub async fn exposure(
        &self,
        split: &HeldOut,
        truth: Option<&Truth>,
    ) -> Result<Exposure, ModelError> {
        let wrong_word = self.after_a_wrong_word(&split.encoded).await?;
        let mut exposure = Exposure { wrong_word, ..Exposure::default() };
        if let Some(scorer) = GrammarScorer::of(self)? {
            let measures = scorer.measure(Draws::TEST).await?;
            measures.errors.add_to(&mut exposure);
            exposure.truth = Some("grammar".into());
            exposure.recovery = Some(measures.scores.recovery);
            exposure.valid_greedy = Some(measures.scores.valid_greedy);
            exposure.valid_sampled = Some(measures.scores.valid_sampled);
        }
        if let Some(Truth { model, name, run }) = truth {
            self.errors_against(model, &split.encoded).await?.add_to(&mut exposure);
            (exposure.truth, exposure.truth_run) = (Some(name.clone()), Some(run.clone()));
        }
        Ok(exposure)
    }

    /// The scores of [`Self::exposure`] from fewer replies, to follow a run by. `None` unless the
    /// model was trained on a grammar, with a token for each of its words.
    pub async fn grammar_scores(&self) -> Result<Option<GrammarScores>, ModelError> {
        let Some(scorer) = GrammarScorer::of(self)? else { return Ok(None) };
        Ok(Some(scorer.measure(Draws::VALIDATION).await?.scores))
    }
}
