//! The decoder, a token at a time, with the keys and values of the tokens so far.

use adapbridge_shaders::{
    Ancestry, Cache,
    token::{self, Ids},
};
use burn::tensor::Tensor;

use super::Inputs;

/// The cache starts with room for replies of this many tokens.
const USUAL_LENGTH: usize = 16;

/// A reply under way, as the decoder sees it.
#[derive(Clone)]
pub struct Row {
    pub query: usize,
    /// The cache slots of the tokens that the decoder has read, from the start token on.
    pub slots: Vec<u32>,
}

pub struct Steps<'a> {
    inputs: Inputs<'a>,
    caches: Vec<Cache>,
    used: usize,
}

impl<'a> Steps<'a> {
    pub fn new(inputs: Inputs<'a>, beam: usize) -> Self {
        let Inputs { model, queries, .. } = inputs;
        let slots = queries.iter().map(|it| beam * (it.longest + 1).min(USUAL_LENGTH)).sum();
        let cache = |_| Cache::new(slots, model.shape.width, model.device());
        Self { inputs, caches: (0..model.shape.decoder_layers).map(cache).collect(), used: 0 }
    }

    /// Has the decoder read one more of `tokens` for each of `rows`, and returns their hidden states.
    pub fn read<'r>(&mut self, tokens: Ids, rows: impl Iterator<Item = &'r mut Row>) -> Tensor<2> {
        let Inputs { model, memory, queries, .. } = self.inputs;
        let (first_slot, mut slots, mut contexts) = (self.used, Vec::new(), Vec::new());
        for row in rows {
            row.slots.push(self.used as u32);
            self.used += 1;
            slots.extend(&row.slots);
            contexts.push(queries[row.query].context);
        }
        self.caches.iter_mut().for_each(|cache| cache.reserve(self.used));
        let length = slots.len() / contexts.len();
        let ancestry = Ancestry { slots: token::ids(&slots, model.device()), length, first_slot };
        model.decode_next(tokens, &contexts, memory, &self.caches, &ancestry)
    }
}
