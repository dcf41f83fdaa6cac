//! The encoder-decoder of Vaswani et al. (2017).

use adapbridge_lab::experiment::{Model as Shape, NormPlacement};
use adapbridge_shaders::{
    Layout, Linear, Norm, Spans, Weight, attention, dense, layer_norm, token,
};
use burn::tensor::{Device, Tensor};

use super::{
    architecture::{Architecture, DecoderInputs},
    embedding::InputEmbedding,
    layers::{Attention, FeedForward},
    pass::Pass,
};
use crate::batch::Packed;

pub struct EncoderDecoder {
    embedding: InputEmbedding,
    encoder: Vec<EncoderLayer>,
    decoder: Vec<DecoderLayer>,
    /// Pre-norm has one more norm after the encoder's last layer, and one after the decoder's.
    last_norms: Option<[Norm; 2]>,
    heads: usize,
    device: Device,
}

struct EncoderLayer {
    self_attention: Attention,
    feed_forward: FeedForward,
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
        let encoder_layer = |n| EncoderLayer {
            self_attention: Attention::new(layout, &format!("encoder.{n}.self"), "qkv", shape),
            feed_forward: FeedForward::new(layout, &format!("encoder.{n}.ff"), shape),
        };
        let encoder = (0..shape.encoder_layers).map(encoder_layer).collect();
        let decoder_layer = |n| {
            let name = |part| format!("decoder.{n}.{part}");
            DecoderLayer {
                self_attention: Attention::new(layout, &name("self"), "qkv", shape),
                cross_attention: Attention::new(layout, &name("cross"), "q", shape),
                to_memory: Linear::new(layout, &name("cross.kv"), shape.width, 2 * shape.width),
                feed_forward: FeedForward::new(layout, &name("ff"), shape),
            }
        };
        let decoder = (0..shape.decoder_layers).map(decoder_layer).collect();
        let last_norms = (shape.norm == NormPlacement::Pre).then(|| {
            ["encoder.norm", "decoder.norm"].map(|name| Norm::new(layout, name, shape.width))
        });
        let embedding = InputEmbedding::new(table.clone(), device);
        Self { embedding, encoder, decoder, last_norms, heads: shape.heads, device: device.clone() }
    }
}

impl Architecture for EncoderDecoder {
    fn encode(&self, contexts: &Packed, pass: &mut Pass) -> Vec<Tensor<2>> {
        let spans = Spans::within(contexts.sentences.iter().cloned(), false, &self.device);
        let tokens = token::ids(&contexts.tokens, &self.device);
        let mut x = self.embedding.apply(tokens, &contexts.positions, pass); // [rows, width]
        for layer in &self.encoder {
            x = layer
                .self_attention
                .apply(&x, pass, |qkv| attention(qkv, None, &spans, self.heads));
            x = layer.feed_forward.apply(&x, pass);
        }
        if let Some([norm, _]) = &self.last_norms {
            x = layer_norm(&x, norm);
        }
        let memory = |layer: &DecoderLayer| dense(&x, &layer.to_memory, pass.precision());
        self.decoder.iter().map(memory).collect()
    }

    fn decode(&self, inputs: DecoderInputs, pass: &mut Pass) -> Tensor<2> {
        let DecoderInputs { tokens, positions, past, memory, memory_spans } = inputs;
        let mut x = self.embedding.apply(tokens, positions, pass); // [rows, width]
        for (index, (layer, memory)) in self.decoder.iter().zip(memory).enumerate() {
            x = layer.self_attention.apply(&x, pass, |qkv| past.attend(index, qkv, self.heads));
            let read_context =
                |q: &Tensor<2>| attention(q, Some(memory), &memory_spans, self.heads);
            x = layer.cross_attention.apply(&x, pass, read_context);
            x = layer.feed_forward.apply(&x, pass);
        }
        match &self.last_norms {
            Some([_, norm]) => layer_norm(&x, norm),
            None => x,
        }
    }
}
