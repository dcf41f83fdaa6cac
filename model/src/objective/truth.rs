//! The truth that a model is trained towards: another model, or a grammar's exact distribution.

use std::rc::Rc;

use adapbridge_lab::experiment::Model as Shape;
use adapbridge_shaders::{Logits, token::END};

use super::{
    Loss, Reply,
    step::{sampling, written},
};
use crate::{
    Model, ModelError, Truth,
    batch::Batch,
    exposure::GrammarTokens,
    search::{Hypothesis, Query},
    transformer::Pass,
};

/// The logit of a token that cannot come next in a grammar. Reverse KL needs it to be finite.
const NEVER: f32 = -20.0;

/// Says what should follow any words, for an objective that [needs a truth](super::Objective::NEEDS_TRUTH).
#[derive(Clone)]
pub struct TrainingTruth(Source);

#[derive(Clone)]
enum Source {
    Model(Rc<Truth>),
    Grammar { grammar: Rc<GrammarTokens>, vocabulary: usize },
}

impl TrainingTruth {
    pub fn model(truth: Rc<Truth>) -> Self {
        Self(Source::Model(truth))
    }

    /// The truth of the grammar that `model` trains on, if it does.
    pub fn grammar(model: &Model) -> Result<Option<Self>, ModelError> {
        let vocabulary = model.vocabulary.size();
        Ok(GrammarTokens::of(model)?
            .map(|it| Self(Source::Grammar { grammar: it.into(), vocabulary })))
    }

    /// The size of the truth, if it is a model.
    pub(crate) fn shape(&self) -> Option<&Shape> {
        match &self.0 {
            Source::Model(truth) => Some(&truth.model.transformer.shape),
            Source::Grammar { .. } => None,
        }
    }

    /// The truth's logits for the next token, after each row of `loss`.
    pub fn logits(&self, batch: &Batch, loss: &Loss) -> Result<Logits, ModelError> {
        match &self.0 {
            Source::Model(truth) => {
                let model = &truth.model.transformer;
                let memory = model.encode(&batch.contexts, Pass::default());
                let inputs = loss.inputs.clone();
                let hidden =
                    model.decode(inputs, &loss.rows, &loss.context_of, &memory, Pass::default());
                Ok(Logits::Projected { hidden: hidden.into(), table: model.output.clone() })
            }
            Source::Grammar { grammar, vocabulary } => {
                let mut logits = vec![NEVER; loss.rows.tokens.len() * vocabulary];
                for (rows, &context) in loss.rows.sentences.iter().zip(&loss.context_of) {
                    let mut truth = grammar.truth_for(batch.contexts.words(context))?;
                    for row in rows.clone() {
                        if row > rows.start {
                            truth.read(grammar.word(loss.rows.tokens[row]));
                        }
                        for (id, chance) in grammar.next(&truth) {
                            logits[row * vocabulary + id as usize] = chance.ln().max(NEVER);
                        }
                    }
                }
                Ok(Logits::Given(logits))
            }
        }
    }

    /// Like [`Step::sample`](super::Step::sample), with the truth as the writer.
    pub async fn sample(
        &self,
        batch: &Batch<'_>,
        queries: &[Query],
        temperature: f64,
    ) -> Result<Vec<Reply>, ModelError> {
        let found = match &self.0 {
            _ if queries.is_empty() => Vec::new(),
            Source::Model(truth) => {
                let model = &truth.model.transformer;
                let memory = model.encode(&batch.contexts, Pass::default());
                sampling(temperature).run(model, &memory, queries).await?
            }
            Source::Grammar { grammar, .. } => {
                let sample = |query: &Query| {
                    let mut truth = grammar.truth_for(batch.contexts.words(query.context))?;
                    let next = |position| {
                        let key = query.key.with(position as u32);
                        // The best log-probability under Gumbel noise of scale T is a sample at T.
                        let noisy = |(id, chance): (u32, f32)| {
                            (
                                id,
                                chance.ln()
                                    - temperature as f32 * (-key.with(id).uniform().ln()).ln(),
                            )
                        };
                        let best =
                            grammar.next(&truth).map(noisy).max_by(|a, b| a.1.total_cmp(&b.1));
                        let id = best.map(|(id, _)| id).filter(|&id| id != END)?;
                        truth.read(grammar.word(id));
                        Some(id)
                    };
                    Ok(vec![Hypothesis {
                        words: (0..query.longest).map_while(next).collect(),
                        score: 0.0,
                    }])
                };
                queries.iter().map(sample).collect::<Result<_, ModelError>>()?
            }
        };
        Ok(written(queries, found, "the truth"))
    }
}
