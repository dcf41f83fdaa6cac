//! The encoder-decoder of Vaswani et al. (2017).

use adapbridge_lab::experiment::Model as Shape;
use adapbridge_shaders::{
    Layout, Linear, Norm, Spans, Weight, attention, cached_attention, dense, layer_norm, token,
};
use burn::tensor::{Device, Tensor};

use super::{
    architecture::{Architecture, DecoderInputs},
    embedding::InputEmbedding,
    layers::{Attention, Block, FeedForward, last_norm, linear},
    pass::Pass,
};
use crate::batch::Packed;

pub struct EncoderDecoder {
    encoder: Vec<Block>,
    decoder: Vec<DecoderLayer>,
    /// These two have the encoder's, and then the decoder's.
    last_norms: [Option<Norm>; 2],
    embeddings: [InputEmbedding; 2],
    heads: usize,
    device: Device,
}

struct DecoderLayer {
    self_attention: Attention,
    cross_attention: Attention,
    /// Projects the encoder's output to the keys and values that `cross_attention` reads.
    to_memory: Linear,
    feed_forward: FeedForward,
}

impl EncoderDecoder {
    /// Adds the layers' weights to `layout`. Checkpoints depend on their names and their order.
    pub fn new(layout: &mut Layout, table: &Weight, shape: &Shape, device: &Device) -> Self {
        let encoder_layer = |n| Block::new(layout, &format!("encoder.{n}"), shape);
        let encoder = (0..shape.encoder_layers).map(encoder_layer).collect();
        let decoder_layer = |n| {
            let name = |part| format!("decoder.{n}.{part}");
            DecoderLayer {
                self_attention: Attention::new(layout, &name("self"), "qkv", shape),
                cross_attention: Attention::new(layout, &name("cross"), "q", shape),
                to_memory: linear(layout, &name("cross.kv"), [shape.width, 2 * shape.width], shape),
                feed_forward: FeedForward::new(layout, &name("ff"), shape),
            }
        };
        let decoder = (0..shape.decoder_layers).map(decoder_layer).collect();
        let sides = ["encoder", "decoder"];
        let last_norms = sides.map(|side| last_norm(layout, side, shape));
        let embeddings = sides.map(|side| InputEmbedding::new(layout, side, table, shape, device));
        Self {
            encoder,
            decoder,
            last_norms,
            embeddings,
            heads: shape.heads,
            device: device.clone(),
        }
    }
}

impl Architecture for EncoderDecoder {
    /// Each layer's keys and values are `[context rows, 2 × width]`.
    fn encode(&self, contexts: &Packed, pass: &mut Pass) -> Vec<Tensor<2>> {
        let spans = Spans::within(contexts.sentences.iter().cloned(), false, &self.device);
        let tokens = token::ids(&contexts.tokens, &self.device);
        let mut x = self.embeddings[0].apply(tokens, &contexts.positions, pass); // [rows, width]
        for layer in &self.encoder {
            x = layer.apply(&x, pass, |qkv| attention(qkv, None, &spans, self.heads));
        }
        let x = self.last_norms[0].iter().fold(x, |x, norm| layer_norm(&x, norm));
        let memory = |layer: &DecoderLayer| dense(&x, &layer.to_memory, pass.precision());
        self.decoder.iter().map(memory).collect()
    }

    fn decode(&self, inputs: DecoderInputs, pass: &mut Pass) -> Tensor<2> {
        let DecoderInputs { tokens, positions, mut replies, memory, cached } = inputs;
        let own = replies.iter().map(|it| it.queries.clone());
        let own = cached.is_none().then(|| Spans::within(own, true, &self.device));
        // Neighbours with one context share a span.
        replies.dedup_by(|next, span| {
            let shares = next.keys == span.keys;
            span.queries.end = if shares { next.queries.end } else { span.queries.end };
            shares
        });
        let contexts = Spans::new(replies, false, &self.device);

        let mut x = self.embeddings[1].apply(tokens, positions, pass); // [rows, width]
        for (index, (layer, memory)) in self.decoder.iter().zip(memory).enumerate() {
            x = layer.self_attention.apply(&x, pass, |qkv| match cached {
                Some((caches, past)) => {
                    cached_attention(qkv, &caches[index], past, None, self.heads)
                }
                None => attention(qkv, None, own.as_ref().expect("there is no cache"), self.heads),
            });
            let read_context = |q: &Tensor<2>| attention(q, Some(memory), &contexts, self.heads);
            x = layer.cross_attention.apply(&x, pass, read_context);
            x = layer.feed_forward.apply(&x, pass);
        }
        self.last_norms[1].iter().fold(x, |x, norm| layer_norm(&x, norm))
    }
}
