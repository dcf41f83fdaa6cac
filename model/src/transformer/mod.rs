//! The Transformer: its weights, and the passes that training and decoding make through them.
//!
//! How the layers are arranged is left to an architecture, which is a file beside
//! `encoder_decoder.rs` that implements the trait in `architecture.rs`.

mod architecture;
mod embedding;
mod encoder_decoder;
mod init;
mod layers;
mod pass;

use std::{ops::Range, sync::Arc};

use adapbridge_lab::{experiment::Model as Shape, random::Key};
use adapbridge_shaders::{
    Ancestry, Cache, Layout, Parameters, Precision, Span, Spans, Weight,
    token::{self, Ids},
};
use burn::tensor::{Device, Tensor};

use crate::batch::Packed;
use architecture::{Architecture, DecoderInputs, Past};
use encoder_decoder::EncoderDecoder;
pub use pass::Pass;

/// The sides of the model, whose numbers keep their dropout apart in [`Transformer::learning`].
pub const ENCODER: u32 = 0;
pub const DECODER: u32 = 1;

/// A Transformer on packed rows, with its weights.
pub struct Transformer {
    pub parameters: Parameters,
    /// The token embedding, `[vocabulary, width]`, which is also the output projection.
    pub embedding: Weight,
    pub shape: Shape,
    architecture: Box<dyn Architecture>,
}

/// Encoded contexts, as every decoder layer's keys and values: `[context rows, 2 × width]` each.
pub struct Memory {
    layers: Vec<Tensor<2>>,
    contexts: Vec<Range<usize>>,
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

    /// Lets each range of rows attend to its context. Neighbours with one context share a span.
    fn spans(
        &self,
        readers: impl IntoIterator<Item = (Range<usize>, usize)>,
        device: &Device,
    ) -> Arc<Spans> {
        let mut spans: Vec<Span> = Vec::new();
        for (queries, context) in readers {
            match spans.last_mut() {
                Some(span) if span.keys == self.contexts[context] => span.queries.end = queries.end,
                _ => spans.push(Span { queries, keys: self.contexts[context].clone() }),
            }
        }
        Spans::new(spans, false, device)
    }
}

impl Transformer {
    /// Lays the weights out without allocating them: initialise or load them next.
    pub fn new(shape: &Shape, vocabulary: usize, device: &Device) -> Self {
        let mut layout = Layout::new(device);
        let [embedding] = layout.add([("embedding".into(), vec![vocabulary, shape.width])]);
        let architecture = Box::new(EncoderDecoder::new(&mut layout, &embedding, shape, device));
        Self { parameters: layout.finish(), embedding, shape: shape.clone(), architecture }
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
        Memory { layers, contexts: contexts.sentences.clone(), precision: pass.precision() }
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
        let rows = || replies.sentences.iter().cloned();
        let inputs = DecoderInputs {
            tokens,
            positions: &replies.positions,
            past: Past::Rows(Spans::within(rows(), true, self.device())),
            memory: &memory.layers,
            memory_spans: memory.spans(rows().zip(context_of.iter().copied()), self.device()),
        };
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
        let readers = context_of.iter().enumerate().map(|(row, &context)| (row..row + 1, context));
        let inputs = DecoderInputs {
            tokens,
            positions: &vec![ancestry.length as u32 - 1; context_of.len()],
            past: Past::Cached(caches, ancestry),
            memory: &memory.layers,
            memory_spans: memory.spans(readers, self.device()),
        };
        self.architecture.decode(inputs, &mut memory.inference_pass())
    }
}
