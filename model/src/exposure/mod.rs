//! Measuring a model on its own prefixes, beside gold ones.

mod grammar;
mod means;
mod prefixes;

use adapbridge_lab::metrics::exposure::{AtPosition, Exposure, GrammarScores};
use adapbridge_shaders::token::END;

use crate::{
    Model, ModelError,
    dataset::{Encoded, HeldOut},
};
use grammar::{Draws, GrammarScorer};
use means::PositionMeans;
use prefixes::Prefix;

/// Accuracy is measured on this many evenly spaced contexts, pairs and positions, at most.
const MOST_CONTEXTS: usize = 256;
const MOST_PAIRS: usize = 1024;
const MOST_POSITIONS: usize = 64;

impl Model {
    /// Accuracy by position on `split`, and for a model of a grammar all that its truth measures.
    pub async fn exposure(&self, split: &HeldOut) -> Result<Exposure, ModelError> {
        let [on_gold, on_own] = self.accuracies(&split.encoded).await?;
        let measures = match GrammarScorer::of(self)? {
            Some(scorer) => Some(scorer.measure(Draws::TEST).await?),
            None => None,
        };
        let at = |(position, replies)| AtPosition {
            replies,
            accuracy_on_gold: on_gold.at(position).unwrap_or_default(),
            accuracy_on_own: on_own.at(position).unwrap_or_default(),
            error_on_gold: measures.as_ref().and_then(|measures| measures.on_gold.at(position)),
            regret: measures.as_ref().and_then(|measures| measures.on_own.at(position)),
        };
        Ok(Exposure {
            accuracy_on_gold: on_gold.overall(),
            accuracy_on_own: on_own.overall(),
            by_position: on_gold.counts().enumerate().map(at).collect(),
            grammar: measures.map(|measures| measures.scores),
        })
    }

    /// The scores of [`Self::exposure`] from fewer replies, to follow a run by. `None` unless the
    /// model was trained on a grammar, with a token for each of its words.
    pub async fn grammar_scores(&self) -> Result<Option<GrammarScores>, ModelError> {
        let Some(scorer) = GrammarScorer::of(self)? else { return Ok(None) };
        Ok(Some(scorer.measure(Draws::VALIDATION).await?.scores))
    }

    /// How often the likeliest token is the reference's, as a percentage: after the reference's
    /// own words, and after as many of the model's. A greedy reply that has ended is wrong.
    async fn accuracies(&self, dialogues: &[Encoded]) -> Result<[PositionMeans; 2], ModelError> {
        let count = dialogues.len().min(MOST_CONTEXTS);
        let dialogues: Vec<_> =
            (0..count).map(|index| &dialogues[index * dialogues.len() / count]).collect();
        let starts: Vec<Prefix> = dialogues.iter().map(|it| (&it.context[..], &[][..])).collect();
        let (mut references, mut asked) = (Vec::new(), Vec::new());
        for (index, dialogue) in dialogues.iter().enumerate() {
            for reply in dialogue.replies.iter().take(MOST_PAIRS / count) {
                references.push((index, reply));
                asked.push((&dialogue.context[..], &reply[..reply.len().min(MOST_POSITIONS - 1)]));
            }
        }
        // One word more than any reference, so that no measured end token is a forced one.
        let longest = asked.iter().map(|(_, words)| words.len() + 1).max().unwrap_or(1);
        let mut own = self.continue_prefixes(&starts, None, longest).await?;
        own.iter_mut().for_each(|reply| reply.push(END));

        let mut means = [PositionMeans::default(), PositionMeans::default()];
        for ((index, reference), on_gold) in
            references.into_iter().zip(self.likeliest(&asked).await?)
        {
            for (means, tokens) in means.iter_mut().zip([&on_gold, &own[index]]) {
                let labels = reference.iter().chain(&[END]).take(MOST_POSITIONS).enumerate();
                means.add(
                    labels.map(|(at, label)| 100.0 * f64::from(tokens.get(at) == Some(label))),
                );
            }
        }
        Ok(means)
    }
}
