//! A grammar's contexts and words, in the token ids of one model.

use adapbridge_lab::corpus::grammar::{self, Context, Grammar, Truth};
use adapbridge_shaders::token::{END, UNKNOWN};

use crate::{Model, ModelError};

pub struct GrammarTokens {
    pub(super) contexts: Vec<(Context, Vec<u32>)>,
    /// Each of the grammar's tokens in their order, with the model's id for it.
    pub(super) tokens: Vec<(&'static str, u32)>,
}

impl GrammarTokens {
    /// `None` unless the model was trained on a grammar, with a token for each of its words.
    pub fn of(model: &Model) -> Result<Option<Self>, ModelError> {
        let Some(grammar) = Grammar::find(&model.experiment.data.train) else { return Ok(None) };
        let ids = UNKNOWN + 1..model.vocabulary.size() as u32;
        let id = |word| match word {
            grammar::END => Some((word, END)),
            _ => Some((word, ids.clone().find(|&id| model.vocabulary.piece(id) == word)?)),
        };
        let Some(tokens) = grammar::tokens().map(id).collect() else { return Ok(None) };
        let texts: Vec<_> = grammar.contexts().map(|context| context.text).collect();
        let contexts = grammar.contexts().zip(model.vocabulary.encode(&texts)?).collect();
        Ok(Some(Self { contexts, tokens }))
    }

    /// What is known before the first word of a reply to `context`.
    pub fn truth_for(&self, context: &[u32]) -> Result<Truth, ModelError> {
        let found = self.contexts.iter().find(|(_, ids)| ids == context);
        Ok(found.ok_or(ModelError::NotOfTheGrammar)?.0.truth(&[""; 0]))
    }

    /// The grammar's word with this id, or an empty one if it has none.
    pub fn word(&self, id: u32) -> &'static str {
        self.tokens.iter().find(|token| token.1 == id).map_or("", |token| token.0)
    }

    /// The ids of the tokens that may come next, with their chances.
    pub fn next(&self, truth: &Truth) -> impl Iterator<Item = (u32, f32)> + use<'_> {
        let all = self.tokens.iter().zip(truth.next_without_noise());
        all.map(|(token, chance)| (token.1, chance as f32)).filter(|it| it.1 > 0.0)
    }
}
