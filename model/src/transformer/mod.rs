//! The Transformer: its weights, and the passes that training and decoding make through them.
//!
//! How the layers are arranged is left to an architecture, which is a file beside
//! `encoder_decoder.rs` that implements the trait in `architecture.rs`.

mod architecture;
mod decoder_only;
mod embedding;
mod encoder_decoder;
mod init;
pub(crate) mod layers;
mod pass;

use std::ops::Range;

use adapbridge_lab::{
    experiment::{Model as Shape, Opening},
    random::Key,
};
use adapbridge_shaders::{
    Ancestry, Cache, Layout, Parameters, Precision, Span, Weight,
    token::{self, END, Ids, START},
};
use burn::tensor::{Device, Tensor};

use crate::batch::Packed;
use architecture::{Architecture, DecoderInputs};
use decoder_only::DecoderOnly;
pub(crate) use embedding::sinusoid_values;
use encoder_decoder::EncoderDecoder;
pub use pass::Pass;

/// The sides of the model, whose numbers keep their dropout apart in [`Transformer::learning`].
pub const ENCODER: u32 = 0;
pub const DECODER: u32 = 1;

/// A Transformer on packed rows, with its weights.
pub struct Transformer {
    pub parameters: Parameters,
    /// The token embedding, `[vocabulary, width]`.
    pub embedding: Weight,
    /// The projection to the logits. It is the embedding, unless `tie_embedding` is off.
    pub output: Weight,
    pub shape: Shape,
    architecture: Box<dyn Architecture>,
}

/// Encoded contexts, as every decoder layer's keys and values.
pub struct Memory {
    layers: Vec<Tensor<2>>,
    /// For each context, the rows that its replies attend to, and the token that they read first.
    contexts: Vec<(Range<usize>, u32)>,
    /// The precision of the pass that encoded them. Predictions from them are made at the same.
    pub precision: Precision,
}

impl Memory {
    /// The same values, outside the autodiff graph.
    pub fn detached(&self) -> Self {
        let layers = self.layers.iter().map(|layer| layer.clone().without_autodiff()).collect();
        Self { layers, contexts: self.contexts.clone(), precision: self.precision }
    }

    /// A pass for making predictions from these contexts, with no gradient or dropout.
    pub fn inference_pass(&self) -> Pass {
        Pass::default().with_precision(self.precision)
    }

    /// Puts each context's own first token where its replies have the start token.
    fn open(
        &self,
        tokens: Ids,
        positions: &[u32],
        replies: &[Range<usize>],
        context_of: &[usize],
    ) -> Ids {
        let mut changes = vec![0; positions.len()];
        for (rows, &context) in
            replies.iter().zip(context_of).filter(|it| positions[it.0.start] == 0)
        {
            changes[rows.start] = self.contexts[context].1.wrapping_sub(START);
        }
        match changes.iter().all(|&change| change == 0) {
            true => tokens,
            false => token::ids(&changes, &tokens.device()) + tokens,
        }
    }

    fn inputs<'a>(
        &'a self,
        tokens: Ids,
        positions: &'a [u32],
        replies: &[Range<usize>],
        context_of: &[usize],
    ) -> DecoderInputs<'a> {
        let span = |(rows, &context): (&Range<usize>, &usize)| Span {
            queries: rows.clone(),
            keys: self.contexts[context].0.clone(),
        };
        DecoderInputs {
            tokens: self.open(tokens, positions, replies, context_of),
            positions,
            replies: replies.iter().zip(context_of).map(span).collect(),
            memory: &self.layers,
            cached: None,
        }
    }
}

impl Transformer {
    /// Lays the weights out without allocating them: initialise or load them next.
    pub fn new(shape: &Shape, vocabulary: usize, device: &Device) -> Self {
        let mut layout = Layout::new(device);
        let embedding = layout.table("embedding", [vocabulary, shape.width]);
        let architecture: Box<dyn Architecture> = match shape.is_decoder_only() {
            true => Box::new(DecoderOnly::new(&mut layout, &embedding, shape, device)),
            false => Box::new(EncoderDecoder::new(&mut layout, &embedding, shape, device)),
        };
        let output = match shape.tie_embedding {
            true => embedding.clone(),
            false => layout.table("output", [vocabulary, shape.width]),
        };
        Self { parameters: layout.finish(), embedding, output, shape: shape.clone(), architecture }
    }

    /// What a decoder-only model's copies of a context of `tokens` for some `replies` add to a pass,
    /// counted in its other rows.
    pub(crate) fn copied_rows(&self, tokens: usize, replies: usize) -> usize {
        if self.shape.is_decoder_only() { tokens * replies / 2 } else { 0 }
    }

    pub fn device(&self) -> &Device {
        self.parameters.device()
    }

    /// A pass that records gradients, with dropout drawn from a key for each row. `side` is
    /// [`ENCODER`] or [`DECODER`].
    pub fn learning(&self, keys: &[Key], side: u32) -> Pass {
        let keys: Vec<u32> = keys.iter().map(|key| key.with(side).0).collect();
        let rate = self.shape.dropout;
        Pass::learning((rate > 0.0).then(|| (rate, token::ids(&keys, self.device()))))
    }

    /// Reads the contexts once, for any number of replies to each.
    pub fn encode(&self, contexts: &Packed, mut pass: Pass) -> Memory {
        let layers = self.architecture.encode(contexts, &mut pass);
        let opened = |rows: &Range<usize>| match self.shape.opening {
            // The end token is not read, unless the context has no other.
            Opening::Prompt if self.shape.is_decoder_only() => {
                let last = rows.start.max(rows.end.saturating_sub(2));
                (rows.start..last, contexts.tokens[last])
            }
            Opening::Bart => (rows.clone(), END),
            _ => (rows.clone(), START),
        };
        Memory {
            layers,
            contexts: contexts.sentences.iter().map(opened).collect(),
            precision: pass.precision(),
        }
    }

    /// Returns the hidden states, `[rows, width]`, of `tokens` laid out as `replies`. Each row sees
    /// the rows before it in its reply, and context `context_of[reply]`.
    pub fn decode(
        &self,
        tokens: Ids,
        replies: &Packed,
        context_of: &[usize],
        memory: &Memory,
        mut pass: Pass,
    ) -> Tensor<2> {
        let inputs = memory.inputs(tokens, &replies.positions, &replies.sentences, context_of);
        self.architecture.decode(inputs, &mut pass)
    }

    /// Like [`Self::decode`] for one new token of each hypothesis, whose past is in `caches`.
    pub fn decode_next(
        &self,
        tokens: Ids,
        context_of: &[usize],
        memory: &Memory,
        caches: &[Cache],
        ancestry: &Ancestry,
    ) -> Tensor<2> {
        let rows: Vec<_> = (0..context_of.len()).map(|row| row..row + 1).collect();
        let positions = vec![ancestry.length as u32 - 1; rows.len()];
        let inputs = memory.inputs(tokens, &positions, &rows, context_of);
        let inputs = DecoderInputs { cached: Some((caches, ancestry)), ..inputs };
        self.architecture.decode(inputs, &mut memory.inference_pass())
    }
}
