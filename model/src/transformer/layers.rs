//! The sublayers, each with its norm, dropout and residual connection.

use adapbridge_lab::experiment::{Model as Shape, NormPlacement};
use adapbridge_shaders::{Dropout, Layout, Linear, Norm, dense, layer_norm, token::Ids};
use burn::tensor::Tensor;

/// How one pass through the encoder or the decoder runs. The default has no gradient or dropout.
#[derive(Default)]
pub struct Pass {
    learns: bool,
    /// The rate, and a key for each row.
    dropout: Option<(f64, Ids)>,
    sites: u32,
}

impl Pass {
    pub(super) fn learning(dropout: Option<(f64, Ids)>) -> Self {
        Self { learns: true, dropout, sites: 0 }
    }

    pub(super) fn learns(&self) -> bool {
        self.learns
    }

    pub(super) fn next_dropout(&mut self) -> Option<Dropout> {
        self.sites += 1;
        self.dropout.clone().map(|(rate, keys)| Dropout { rate, keys, site: self.sites })
    }
}

/// A sublayer's norm, and where it goes.
struct Residual {
    norm: Norm,
    placement: NormPlacement,
}

impl Residual {
    fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        Self {
            norm: Norm::new(layout, &format!("{name}.norm"), shape.width),
            placement: shape.norm,
        }
    }

    /// `x` + dropout of `last` applied to `inner(x)`, with the norm before `inner` or after the sum.
    fn around(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        inner: impl FnOnce(Tensor<2>) -> Tensor<2>,
        last: &[Linear],
    ) -> Tensor<2> {
        let before = self.placement == NormPlacement::Pre;
        let input = if before { layer_norm(x, &self.norm) } else { x.clone() };
        let sum = dense(&inner(input), last, pass.next_dropout(), Some(x));
        if before { sum } else { layer_norm(&sum, &self.norm) }
    }
}

pub struct Attention {
    residual: Residual,
    /// To the queries, and for self-attention to the keys and values too.
    project: [Linear; 1],
    out: [Linear; 1],
}

impl Attention {
    /// `projected` has a letter for each thing that is projected: `q` or `qkv`.
    fn new(layout: &mut Layout, name: &str, projected: &str, shape: &Shape) -> Self {
        let width = shape.width;
        Self {
            residual: Residual::new(layout, name, shape),
            project: [Linear::new(
                layout,
                &format!("{name}.{projected}"),
                width,
                projected.len() * width,
            )],
            out: [Linear::new(layout, &format!("{name}.out"), width, width)],
        }
    }

    /// `attend` takes the projection to `[rows, width]`.
    pub fn apply(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        attend: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        self.residual.around(x, pass, |x| attend(&dense(&x, &self.project, None, None)), &self.out)
    }
}

pub struct FeedForward {
    residual: Residual,
    layers: [Linear; 2],
}

impl FeedForward {
    fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        let residual = Residual::new(layout, name, shape);
        let up = Linear::new(layout, &format!("{name}.up"), shape.width, shape.feed_forward);
        let down = Linear::new(layout, &format!("{name}.down"), shape.feed_forward, shape.width);
        Self { residual, layers: [up, down] }
    }

    pub fn apply(&self, x: &Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        self.residual.around(x, pass, |x| x, &self.layers)
    }
}

pub struct EncoderLayer {
    pub attend: Attention,
    pub feed_forward: FeedForward,
}

impl EncoderLayer {
    pub fn new(layout: &mut Layout, index: usize, shape: &Shape) -> Self {
        Self {
            attend: Attention::new(layout, &format!("encoder.{index}.self"), "qkv", shape),
            feed_forward: FeedForward::new(layout, &format!("encoder.{index}.ff"), shape),
        }
    }
}

pub struct DecoderLayer {
    pub attend: Attention,
    pub cross: Attention,
    /// From the encoder's output to the keys and values that `cross` reads.
    pub memory: [Linear; 1],
    pub feed_forward: FeedForward,
}

impl DecoderLayer {
    pub fn new(layout: &mut Layout, index: usize, shape: &Shape) -> Self {
        let name = |part| format!("decoder.{index}.{part}");
        Self {
            attend: Attention::new(layout, &name("self"), "qkv", shape),
            cross: Attention::new(layout, &name("cross"), "q", shape),
            memory: [Linear::new(layout, &name("cross.kv"), shape.width, 2 * shape.width)],
            feed_forward: FeedForward::new(layout, &name("ff"), shape),
        }
    }
}
