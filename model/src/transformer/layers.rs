//! The sublayers, each with its norm, dropout and residual connection.

use adapbridge_lab::experiment::{Activation, Model as Shape, NormKind, NormPlacement};
use adapbridge_shaders::{Layout, Linear, Norm, Smooth, Sublayer, activate, layer_norm};
use burn::tensor::Tensor;

use super::pass::Pass;

pub fn norm(layout: &mut Layout, name: &str, shape: &Shape) -> Norm {
    let new = if shape.norm_kind == NormKind::Rms { Norm::rms } else { Norm::new };
    Norm { epsilon: shape.norm_epsilon as f32, ..new(layout, name, shape.width) }
}

/// The norm that a pre-norm model has after a side's last layer.
pub fn last_norm(layout: &mut Layout, side: &str, shape: &Shape) -> Option<Norm> {
    (shape.norm == NormPlacement::Pre).then(|| norm(layout, &format!("{side}.norm"), shape))
}

pub fn linear(
    layout: &mut Layout,
    name: &str,
    [inputs, outputs]: [usize; 2],
    shape: &Shape,
) -> Linear {
    let new = if shape.biases { Linear::new } else { Linear::without_bias };
    new(layout, name, inputs, outputs)
}

/// A sublayer's norm, and where it goes.
struct Residual {
    norm: Norm,
    placement: NormPlacement,
}

impl Residual {
    fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        Self { norm: norm(layout, &format!("{name}.norm"), shape), placement: shape.norm }
    }

    fn sublayer<'a>(&'a self, layers: &'a [Linear; 2], pass: &mut Pass) -> Sublayer<'a> {
        let norm = (self.placement == NormPlacement::Pre).then_some(&self.norm);
        Sublayer { norm, layers, dropout: pass.next_dropout(), precision: pass.precision() }
    }

    /// Takes a sublayer's residual sum through the norm, if that comes after it.
    fn finish(&self, sum: Tensor<2>) -> Tensor<2> {
        if self.placement == NormPlacement::Pre { sum } else { layer_norm(&sum, &self.norm) }
    }
}

pub struct Attention {
    residual: Residual,
    /// The first projects to the queries, and for self-attention to the keys and values too.
    layers: [Linear; 2],
}

impl Attention {
    /// `projected` has a letter for each thing that is projected: `q` or `qkv`.
    pub fn new(layout: &mut Layout, name: &str, projected: &str, shape: &Shape) -> Self {
        let (width, residual) = (shape.width, Residual::new(layout, name, shape));
        let outputs = width + (projected.len() - 1) * shape.key_width();
        let project = linear(layout, &format!("{name}.{projected}"), [width, outputs], shape);
        let out = linear(layout, &format!("{name}.out"), [width, width], shape);
        Self { residual, layers: [project, out] }
    }

    /// `attend` takes the projection to `[rows, width]`.
    pub fn apply(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        attend: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        self.residual.finish(self.residual.sublayer(&self.layers, pass).around(x, attend))
    }

    /// The projection alone.
    pub fn project(&self, x: &Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        self.residual.sublayer(&self.layers, pass).first(x)
    }
}

pub struct FeedForward {
    residual: Residual,
    layers: [Linear; 2],
    /// Without one the activation is a ReLU.
    smooth: Option<Smooth>,
}

impl FeedForward {
    pub fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        let residual = Residual::new(layout, name, shape);
        let up = linear(layout, &format!("{name}.up"), [shape.width, shape.up_width()], shape);
        let down =
            linear(layout, &format!("{name}.down"), [shape.feed_forward, shape.width], shape);
        let smooth = match shape.activation {
            Activation::Relu => None,
            Activation::Gelu => Some(Smooth::Gelu),
            Activation::GeluTanh => Some(Smooth::GeluTanh),
            Activation::Swiglu => Some(Smooth::Swiglu),
        };
        Self { residual, layers: [up, down], smooth }
    }

    pub fn apply(&self, x: &Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        let sublayer = self.residual.sublayer(&self.layers, pass);
        self.residual.finish(match self.smooth {
            None => sublayer.feed_forward(x),
            Some(kind) => sublayer.around(x, |x| activate(x, kind)),
        })
    }
}

/// Self-attention and then a feed-forward sublayer: a layer of an encoder, or of a decoder-only model.
pub struct Block {
    pub self_attention: Attention,
    pub feed_forward: FeedForward,
}

impl Block {
    pub fn new(layout: &mut Layout, name: &str, shape: &Shape) -> Self {
        Self {
            self_attention: Attention::new(layout, &format!("{name}.self"), "qkv", shape),
            feed_forward: FeedForward::new(layout, &format!("{name}.ff"), shape),
        }
    }

    pub fn apply(
        &self,
        x: &Tensor<2>,
        pass: &mut Pass,
        attend: impl FnOnce(&Tensor<2>) -> Tensor<2>,
    ) -> Tensor<2> {
        self.feed_forward.apply(&self.self_attention.apply(x, pass, attend), pass)
    }
}
