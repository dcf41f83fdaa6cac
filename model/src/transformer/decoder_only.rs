//! A decoder-only Transformer, as GPT-2 and Llama are. A context is a prompt that its replies go on from.

use adapbridge_lab::experiment::{Model as Shape, PositionKind};
use adapbridge_shaders::{
    Layout, Norm, PromptRows, Prompted, Rotation, Spans, Weight, attention, cached_attention,
    layer_norm, token,
};
use burn::tensor::{Device, Tensor};

use super::{
    architecture::{Architecture, DecoderInputs},
    embedding::InputEmbedding,
    layers::{Block, last_norm},
    pass::Pass,
};
use crate::batch::Packed;

/// Takes a layer's number and its queries, keys and values to the result of its attention.
type Attend<'a> = Box<dyn Fn(usize, &Tensor<2>) -> Tensor<2> + 'a>;

pub struct DecoderOnly {
    embedding: InputEmbedding,
    layers: Vec<Block>,
    last_norm: Option<Norm>,
    shape: Shape,
    device: Device,
}

impl DecoderOnly {
    /// Adds the layers' weights to `layout`. Checkpoints depend on their names and their order.
    pub fn new(layout: &mut Layout, table: &Weight, shape: &Shape, device: &Device) -> Self {
        let embedding = InputEmbedding::new(layout, "decoder", table, shape, device);
        let layer = |n| Block::new(layout, &format!("decoder.{n}"), shape);
        let layers = (0..shape.decoder_layers).map(layer).collect();
        let last_norm = last_norm(layout, "decoder", shape);
        Self { embedding, layers, last_norm, shape: shape.clone(), device: device.clone() }
    }

    /// Returns what takes a layer's projection to `[rows, 3 × width]` of queries, keys and values.
    fn turner(&self, positions: &[u32]) -> impl Fn(&Tensor<2>) -> Tensor<2> + use<> {
        let shape @ &Shape { width, heads, rotary_base, .. } = &self.shape;
        let sizes = [heads, shape.key_heads(), width / heads];
        let rotation = (shape.positions == PositionKind::Rotary)
            .then(|| Rotation::new(positions, rotary_base, sizes, &self.device));
        move |projected| {
            rotation.as_ref().map_or_else(|| projected.clone(), |it| it.apply(projected))
        }
    }
}

impl Architecture for DecoderOnly {
    /// Each layer's queries, keys and values are `[context rows, 3 × width]`.
    fn encode(&self, contexts: &Packed, pass: &mut Pass) -> Vec<Tensor<2>> {
        let spans = Spans::within(contexts.sentences.iter().cloned(), true, &self.device);
        let (tokens, turn) =
            (token::ids(&contexts.tokens, &self.device), self.turner(&contexts.positions));
        let mut x = self.embedding.apply(tokens, &contexts.positions, pass); // [rows, width]
        let (mut memory, (last, others)) =
            (Vec::new(), self.layers.split_last().expect("it has layers"));
        for layer in others {
            x = layer.apply(&x, pass, |qkv| {
                memory.push(turn(qkv));
                attention(&memory[memory.len() - 1], None, &spans, self.shape.heads)
            });
        }
        // No loss is taken on a prompt, so nothing needs the last layer's output.
        memory.push(turn(&last.self_attention.project(&x, pass)));
        memory
    }

    fn decode(&self, inputs: DecoderInputs, pass: &mut Pass) -> Tensor<2> {
        let DecoderInputs { tokens, positions, replies, memory, cached } = inputs;
        let after_prompt = replies.iter().flat_map(|reply| {
            positions[reply.queries.clone()].iter().map(|it| it + reply.keys.len() as u32)
        });
        let (positions, heads) = (Vec::from_iter(after_prompt), self.shape.heads);
        let attend: Attend = match cached {
            Some((caches, past)) => {
                let rows = PromptRows::new(replies.iter().map(|it| it.keys.clone()), &self.device);
                Box::new(move |layer, qkv| {
                    cached_attention(
                        qkv,
                        &caches[layer],
                        past,
                        Some((&memory[layer], &rows)),
                        heads,
                    )
                })
            }
            None => {
                let prompted = Prompted::new(&replies, memory[0].dims()[0], &self.device);
                Box::new(move |layer, qkv| prompted.attend(qkv, &memory[layer], heads))
            }
        };
        let turn = self.turner(&positions);
        let mut x = self.embedding.apply(tokens, &positions, pass); // [rows, width]
        for (index, layer) in self.layers.iter().enumerate() {
            x = layer.apply(&x, pass, |qkv| attend(index, &turn(qkv)));
        }
        self.last_norm.iter().fold(x, |x, norm| layer_norm(&x, norm))
    }
}
