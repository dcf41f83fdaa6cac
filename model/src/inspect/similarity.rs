//! Cosines between tokens, from the similarity mask's own kernel.

use std::ops::Range;

use adapbridge_lab::metrics::question::SimilarityTest;
use adapbridge_shaders::{
    References, Scope, Sentence, similarity_mask,
    token::{self, FIRST_WORD},
};

use crate::{
    Model, ModelError,
    batch::Batch,
    sampler::{Explanation, Probe},
};

const NEIGHBOURS: usize = 8;

/// What the similarity mask finds for one word. The fields are those of
/// [`Word`](adapbridge_lab::metrics::question::Word).
pub(super) struct Similarity {
    /// The positions of the reply that are in the mask's scope.
    pub in_scope: Range<usize>,
    pub cosines: Vec<Option<f32>>,
    pub best: Option<f32>,
    pub identical: bool,
    pub passes: bool,
}

impl Model {
    /// The similarity test that `explanation` records, and its result for each word of the
    /// inspected reply. `predicted` has a token for each row of the batch.
    pub(super) async fn similarities(
        &self,
        batch: &Batch<'_>,
        probe: &Probe<'_>,
        predicted: &[u32],
        explanation: &Explanation,
    ) -> Result<(Option<SimilarityTest>, Vec<Similarity>), ModelError> {
        let (scope, threshold) = explanation.mask.unwrap_or((Scope::Reference, 1.0));
        let ids = token::ids(predicted, self.transformer.device());
        let masked = probe.similarity_mask(&ids, scope, threshold);
        let best = token::read_floats(masked.similarity).await?;
        let passes = token::read_ids(masked.accepted).await?;
        // No cosine is over 1, so only a word that is itself in scope passes that threshold.
        let identical = token::read_ids(probe.similarity_mask(&ids, scope, 1.0).accepted).await?;

        let gold = batch.examples[explanation.reply].words();
        let first = batch.replies.sentences[explanation.reply].start + 1;
        let cosines = self.cosines(&predicted[first..first + gold.len()], gold).await?;
        let similarity = |(at, cosines): (usize, Vec<f32>)| {
            let row = first + at;
            let known = |(cosine, &id): (f32, &u32)| (id >= FIRST_WORD).then_some(cosine);
            Similarity {
                in_scope: match scope {
                    Scope::Reference | Scope::AllReferences => 0..gold.len(),
                    Scope::Prefix => 0..at + 1,
                    Scope::Aligned => at..at + 1,
                },
                cosines: cosines.into_iter().zip(gold).map(known).collect(),
                // The mask gives −1 where no word in scope is in the vocabulary.
                best: Some(best[row]).filter(|&best| best > -1.0),
                identical: identical[row] != 0,
                passes: passes[row] != 0,
            }
        };
        let compared_with = match scope {
            Scope::Reference => "every word of the gold reply",
            Scope::AllReferences => "every word of this and the context's other training replies",
            Scope::Prefix => "the gold words up to and including its own position",
            Scope::Aligned => "the gold word at its own position alone",
        };
        let test = explanation.mask.map(|_| SimilarityTest {
            compared_with: compared_with.into(),
            threshold,
            feeds: explanation.feeds,
        });
        Ok((test, cosines.into_iter().enumerate().map(similarity).collect()))
    }

    /// The cosine of each token of `rows` with each token of `columns`.
    ///
    /// The mask keeps only a maximum. So each row is fed as a whole sentence of one repeated
    /// prediction, under the scope that compares a prediction with one word.
    async fn cosines(&self, rows: &[u32], columns: &[u32]) -> Result<Vec<Vec<f32>>, ModelError> {
        let sentence = Sentence { own: 0..columns.len(), all: 0..0 };
        let references =
            References { words: columns.to_vec(), sentences: vec![sentence; rows.len()] };
        let repeated: Vec<u32> = rows.iter().flat_map(|&id| vec![id; columns.len() + 1]).collect();
        // The ids are uploaded twice, because WebGPU refuses one buffer in two writable bindings.
        let [gold, predicted] = [(); 2].map(|()| token::ids(&repeated, self.transformer.device()));
        let table = &self.transformer.embedding;
        let masked = similarity_mask(table, &gold, &predicted, &references, Scope::Aligned, 1.0);
        let cosines = token::read_floats(masked.similarity).await?;
        // A sentence's first row is its start token's.
        Ok(cosines.chunks(columns.len() + 1).map(|row| row[1..].to_vec()).collect())
    }

    /// The tokens closest to `token`, with their cosines. An unknown token has none.
    pub(super) async fn nearest(&self, token: &str) -> Result<Vec<(String, f32)>, ModelError> {
        let words = FIRST_WORD..self.vocabulary.size() as u32;
        let (same, others): (Vec<u32>, Vec<u32>) =
            words.partition(|&id| self.vocabulary.piece(id) == token);
        if same.is_empty() {
            return Ok(Vec::new());
        }
        let cosines = self.cosines(&same[..1], &others).await?.concat();
        let mut nearest: Vec<_> = others.into_iter().zip(cosines).collect();
        nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
        let named = |(id, cosine)| (self.vocabulary.piece(id).to_owned(), cosine);
        Ok(nearest.into_iter().take(NEIGHBOURS).map(named).collect())
    }
}
