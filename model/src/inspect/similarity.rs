//! Cosines between tokens, from the similarity mask's own kernel.

use adapbridge_shaders::{
    References, Scope, Sentence, similarity_mask,
    token::{self, FIRST_WORD},
};

use crate::{Model, ModelError};

const NEIGHBOURS: usize = 8;

impl Model {
    /// For each of `rows`, its cosine with each of `columns`.
    ///
    /// The mask keeps only a maximum. So each row is fed as a whole sentence of one repeated
    /// prediction, under the scope that compares a prediction with one word.
    pub(super) async fn cosines(
        &self,
        rows: &[u32],
        columns: &[u32],
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let sentence = Sentence { own: 0..columns.len(), all: 0..0 };
        let references =
            References { words: columns.to_vec(), sentences: vec![sentence; rows.len()] };
        let repeated: Vec<u32> = rows.iter().flat_map(|&id| vec![id; columns.len() + 1]).collect();
        // Two copies, since WebGPU refuses one buffer in two writable bindings.
        let [gold, predicted] = [(); 2].map(|()| token::ids(&repeated, self.transformer.device()));
        let table = &self.transformer.embedding;
        let masked = similarity_mask(table, &gold, &predicted, &references, Scope::Aligned, 1.0);
        let cosines = token::read_floats(masked.similarity).await?;
        // A sentence's first row is its start token's.
        Ok(cosines.chunks(columns.len() + 1).map(|row| row[1..].to_vec()).collect())
    }

    /// Empty for a token that is not in the vocabulary.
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
