//! The encoder-decoder Transformer (Vaswani et al. 2017), written once on the fused operations.

mod init;
mod layers;

use std::{
    ops::Range,
    sync::{Mutex, PoisonError},
};

use adapbridge_lab::{
    experiment::{Model as Shape, NormPlacement},
    random::Key,
};
use adapbridge_shaders::{
    Ancestry, Cache, Embedding, Layout, Norm, Parameters, Span, Spans, Weight, attention,
    cached_attention, dense, embed, layer_norm,
    token::{self, Ids},
};
use burn::tensor::{Device, Tensor};

use crate::batch::Packed;
pub use layers::Pass;
use layers::{DecoderLayer, EncoderLayer};

/// An encoder-decoder on packed rows, with its weights.
pub struct Transformer {
    pub parameters: Parameters,
    /// `[vocabulary, width]`, shared by the encoder, the decoder and the output.
    pub embedding: Weight,
    pub shape: Shape,
    encoder: Vec<EncoderLayer>,
    decoder: Vec<DecoderLayer>,
    /// Under pre-norm, the norms after the encoder's last layer and the decoder's.
    last_norms: Option<[Norm; 2]>,
    /// `[positions, width]`, grown when a longer sentence comes.
    sinusoids: Mutex<Tensor<2>>,
}

/// Encoded contexts, as every decoder layer's keys and values: `[context rows, 2 × width]` each.
pub struct Memory {
    layers: Vec<Tensor<2>>,
    contexts: Vec<Range<usize>>,
}

impl Memory {
    /// The same values, outside the autodiff graph.
    pub fn detached(&self) -> Self {
        let layers = self.layers.iter().map(|layer| layer.clone().without_autodiff()).collect();
        Self { layers, contexts: self.contexts.clone() }
    }

    /// Each run of rows attends to its context. Adjacent runs with one context become one span.
    fn spans(&self, readers: impl IntoIterator<Item = (Range<usize>, usize)>) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for (queries, context) in readers {
            match spans.last_mut() {
                Some(span) if span.keys == self.contexts[context] => span.queries.end = queries.end,
                _ => spans.push(Span { queries, keys: self.contexts[context].clone() }),
            }
        }
        spans
    }
}

impl Transformer {
    /// Lays the weights out without allocating them: initialise or load them next.
    pub fn new(shape: &Shape, vocabulary: usize, device: &Device) -> Self {
        let mut layout = Layout::new(device);
        let [embedding] = layout.add([("embedding".into(), vec![vocabulary, shape.width])]);
        let encoder =
            (0..shape.encoder_layers).map(|n| EncoderLayer::new(&mut layout, n, shape)).collect();
        let decoder =
            (0..shape.decoder_layers).map(|n| DecoderLayer::new(&mut layout, n, shape)).collect();
        let last_norms = (shape.norm == NormPlacement::Pre).then(|| {
            ["encoder.norm", "decoder.norm"].map(|name| Norm::new(&mut layout, name, shape.width))
        });
        let sinusoids = Mutex::new(init::sinusoids(64, shape.width, device));
        Self {
            parameters: layout.finish(),
            embedding,
            shape: shape.clone(),
            encoder,
            decoder,
            last_norms,
            sinusoids,
        }
    }

    pub fn device(&self) -> &Device {
        self.parameters.device()
    }

    /// A pass that learns, with dropout drawn from a key for each row. `side` tells the encoder's
    /// draws from the decoder's.
    pub fn learning(&self, keys: &[Key], side: u32) -> Pass {
        let keys: Vec<u32> = keys.iter().map(|key| key.with(side).0).collect();
        Pass::learning(
            (self.shape.dropout > 0.0)
                .then(|| (self.shape.dropout, token::ids(&keys, self.device()))),
        )
    }

    /// Runs the encoder, and projects its output for each of the decoder's layers.
    pub fn encode(&self, contexts: &Packed, mut pass: Pass) -> Memory {
        let tokens = token::ids(&contexts.tokens, self.device());
        let mut x = self.embed(tokens, &contexts.positions, &mut pass); // [context rows, width]
        let own = Spans::within(contexts.sentences.iter().cloned(), false);
        for layer in &self.encoder {
            x = layer
                .attend
                .apply(&x, &mut pass, |qkv| attention(qkv, None, &own, self.shape.heads));
            x = layer.feed_forward.apply(&x, &mut pass);
        }
        if let Some([norm, _]) = &self.last_norms {
            x = layer_norm(&x, norm);
        }
        let layers =
            self.decoder.iter().map(|layer| dense(&x, &layer.memory, None, None)).collect();
        Memory { layers, contexts: contexts.sentences.clone() }
    }

    /// The hidden states, `[rows, width]`, for `inputs` laid out as `replies`. Each row sees the
    /// rows before it in its reply, and context `context_of[reply]`.
    pub fn decode(
        &self,
        inputs: Ids,
        replies: &Packed,
        context_of: &[usize],
        memory: &Memory,
        mut pass: Pass,
    ) -> Tensor<2> {
        let x = self.embed(inputs, &replies.positions, &mut pass);
        let own = Spans::within(replies.sentences.iter().cloned(), true);
        let cross = memory.spans(replies.sentences.iter().cloned().zip(context_of.iter().copied()));
        self.run_decoder(x, memory, cross, pass, |_, qkv| {
            attention(qkv, None, &own, self.shape.heads)
        })
    }

    /// Like [`Self::decode`] for one new token of each hypothesis, whose past is in `caches`.
    pub fn decode_next(
        &self,
        inputs: &[u32],
        context_of: &[usize],
        memory: &Memory,
        caches: &[Cache],
        ancestry: &Ancestry,
    ) -> Tensor<2> {
        let mut pass = Pass::default();
        let positions = vec![ancestry.length as u32 - 1; inputs.len()];
        let x = self.embed(token::ids(inputs, self.device()), &positions, &mut pass);
        let cross = memory
            .spans(context_of.iter().enumerate().map(|(row, &context)| (row..row + 1, context)));
        self.run_decoder(x, memory, cross, pass, |layer, qkv| {
            cached_attention(qkv, &caches[layer], ancestry, self.shape.heads)
        })
    }

    fn run_decoder(
        &self,
        mut x: Tensor<2>,
        memory: &Memory,
        cross: Vec<Span>,
        mut pass: Pass,
        attend_to_past: impl Fn(usize, &Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        let cross = Spans::new(cross, false);
        for (index, (layer, memory)) in self.decoder.iter().zip(&memory.layers).enumerate() {
            x = layer.attend.apply(&x, &mut pass, |qkv| attend_to_past(index, qkv));
            x = layer
                .cross
                .apply(&x, &mut pass, |q| attention(q, Some(memory), &cross, self.shape.heads));
            x = layer.feed_forward.apply(&x, &mut pass);
        }
        match &self.last_norms {
            Some([_, norm]) => layer_norm(&x, norm),
            None => x,
        }
    }

    fn embed(&self, tokens: Ids, positions: &[u32], pass: &mut Pass) -> Tensor<2> {
        let needed = positions.iter().max().map_or(0, |&last| last as usize + 1);
        let mut sinusoids = self.sinusoids.lock().unwrap_or_else(PoisonError::into_inner);
        if sinusoids.dims()[0] < needed {
            *sinusoids =
                init::sinusoids(needed.next_power_of_two(), self.shape.width, self.device());
        }
        let embedding = Embedding {
            table: self.embedding.clone(),
            sinusoids: sinusoids.clone(),
            tokens,
            positions: token::ids(positions, self.device()),
            dropout: pass.next_dropout(),
        };
        drop(sinusoids);
        embed(embedding, pass.learns())
    }
}
